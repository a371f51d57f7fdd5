"""What a command line needs from DSPy: a model from its name, token counts, and errors in plain words."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Final

import dspy

from promptoon.integrations.dspy._local import PREFIX, LocalLM

# DSPy has a class for each of these causes, but which failures get it depends on its version and the server.
_NO_KEY: Final = re.compile(r"no API key|Missing credentials|Missing \w+ API Key")
_TOO_LONG: Final = re.compile(r"context (length|size|window)|(prompt|input) is too long")
_LITELLM_PREFIXES: Final = re.compile(r"^((litellm\.)?\w+Error: )+(\w+Exception - )?")


def is_local(model: str | None) -> bool:
    return model is None or model.startswith(PREFIX)


def make_lm(model: str | None, api_base: str | None = None, **options: Any) -> dspy.LM:
    """Build the LM for `PROVIDER/NAME` or `local:NAME`, or the default local one for `None`."""
    if model is None or is_local(model):
        if api_base is not None:
            raise ValueError("a server's address needs the name of a model that it serves")
        return LocalLM(**options) if model is None else LocalLM(model, **options)
    if api_base is not None:
        # A server's own names, such as "meta-llama/Llama-3.1-8B", don't begin with a provider.
        model = f"openai/{model.removeprefix('openai/')}"
        options |= {
            "api_base": api_base,
            # The client insists on a key, though local servers seldom ask for one.
            "api_key": os.environ.get("OPENAI_API_KEY") or "none",
            # Left to itself, DSPy 3.5 would speak the Responses API, which most local servers lack.
            "model_type": "chat",
        }
    return dspy.LM(model, **options)


@dataclass
class TokenCount:
    prompt: int = 0
    reply: int = 0


@contextmanager
def count_tokens() -> Iterator[TokenCount]:
    """Count the tokens of this thread's calls in the block, even if it raises. Cached replies cost none."""
    count = TokenCount()
    with dspy.track_usage() as tracker:
        try:
            yield count
        finally:
            for usage in tracker.get_total_tokens().values():
                count.prompt += usage.get("prompt_tokens") or 0
                count.reply += usage.get("completion_tokens") or 0


@dataclass(frozen=True)
class Failure:
    cause: str
    permanent: bool  # It has to do with the setup, so that any other input would fail too.


def explain(error: Exception) -> Failure | None:
    """Name the cause of a failed model call in one line, or return `None` for any other error."""
    if isinstance(error, ImportError):
        return Failure(f"this model needs another package: {_first_line(str(error))}", permanent=True)
    if not isinstance(error, dspy.LMError):
        return None
    detail = _LITELLM_PREFIXES.sub("", _first_line(error.message))
    if _NO_KEY.search(detail):
        variable = re.search(r"\w+_API_KEY", detail)
        return Failure(
            f"the API key is missing: {f'set {variable[0]}' if variable else detail}", permanent=True
        )
    if isinstance(error, dspy.LMAuthError):
        return Failure(f"the server refused the API key: {detail}", permanent=True)
    if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedModelError) or error.status == 404:
        return Failure(f"the model isn't available: {detail}", permanent=True)
    if isinstance(error, dspy.ContextWindowExceededError) or _TOO_LONG.search(detail):
        return Failure(f"the input is too long for the model: {detail}", permanent=False)
    if isinstance(error, dspy.LMTransportError):
        return Failure(f"can't reach the server: {detail}", permanent=False)
    return Failure(f"the model call failed: {detail}", permanent=False)


def _first_line(text: str) -> str:
    return text.strip().partition("\n")[0]
