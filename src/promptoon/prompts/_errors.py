"""The error that prompts raise."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Final

ENDLESS: Final = "it contains itself, or is nested too deeply."
REMEDY: Final = "Convert it, give its class a __prompt__ method, or call register_renderer()."


class PromptError(ValueError):
    """A wrong placeholder, a value with no renderer, or an invalid conversation."""


def suggest(name: str, candidates: Iterable[str]) -> str:
    """A sentence that offers the candidate nearest to `name`, or nothing if none is near."""
    nearest = get_close_matches(name, list(candidates), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""


def cannot_render(value: object, path: str, reason: str = f"it has no renderer. {REMEDY}") -> PromptError:
    where = f" at {path.removeprefix('.')}" if path else ""
    return PromptError(f"Can't render the {type(value).__name__}{where}: {reason}")
