"""Templates: their syntax, and matching placeholders to values. The mypy plugin uses this too."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from typing import Final, NamedTuple

from promptoon.prompts._errors import PromptError, suggest

_TOKEN: Final = re.compile(r"\{\{|\}\}|\{([^{}]*)\}|[{}]")
_EXPRESSION: Final = re.compile(r"[^\W\d]\w*[.\[(!=]")
_DOUBLE: Final = "For literal braces, as in JSON, double them: {{ and }}."


class Placeholder(NamedTuple):
    name: str
    spec: str


class Parsed(NamedTuple):
    """A template's own strings, and the placeholder between each two of them."""

    strings: tuple[str, ...]
    placeholders: tuple[Placeholder, ...]
    names: frozenset[str]


@lru_cache(maxsize=2048)
def parse(text: str) -> Parsed:
    strings = []
    placeholders = []
    literal = []
    position = 0
    for token in _TOKEN.finditer(text):
        literal.append(text[position : token.start()])
        position = token.end()
        if token[0] in ("{{", "}}"):
            literal.append(token[0][0])
        else:
            placeholders.append(_placeholder(token))
            strings.append("".join(literal))
            literal = []
    strings.append("".join(literal) + text[position:])
    return Parsed(tuple(strings), tuple(placeholders), frozenset(name for name, _ in placeholders))


def _placeholder(token: re.Match[str]) -> Placeholder:
    name, _, spec = (token[1] or "").partition(":")
    if name.isidentifier():
        # Python normalizes keyword names in the same way.
        return Placeholder(unicodedata.normalize("NFKC", name), spec)
    before = token.string[: token.start()].split("\n")
    where = f"line {len(before)}, column {len(before[-1]) + 1}"
    if _EXPRESSION.match(name):
        raise PromptError(
            f"{token[0]} at {where} isn't a placeholder: it must be a bare name, with no attribute, "
            f"index, call or conversion. Pass the value itself by name. {_DOUBLE}"
        )
    raise PromptError(
        f"Stray {token[0][0]!r} at {where}: a placeholder is {{name}} or {{name:format}}. {_DOUBLE}"
    )


def name_problems(parsed: Parsed, given: Collection[str]) -> list[str]:
    """A message for each placeholder with no value, and each value with no placeholder."""
    wanted = dict.fromkeys(name for name, _ in parsed.placeholders)
    missing = [name for name in wanted if name not in given]
    unused = [name for name in given if name not in wanted]
    return [
        f"No value for placeholder {name!r}.{suggest(name, unused) or suggest(name, given) or ' ' + _DOUBLE}"
        for name in missing
    ] + [
        f"No placeholder for value {name!r}.{suggest(name, missing) or suggest(name, wanted)}"
        for name in unused
    ]


def conversion_problem(expression: str) -> str:
    return f"Values are never rendered by str() or repr(): remove the !r, !s, !a or = after {expression!r}."


def unused_problem(names: Collection[str]) -> str:
    return f"A t-string holds its own values, so these are unused: {', '.join(names)}."
