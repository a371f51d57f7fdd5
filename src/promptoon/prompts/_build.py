"""`prompt`, `system` and `assistant`: a template and its values become a Prompt."""

import sys
from typing import Any, TypeAlias

from typing_extensions import LiteralString

from promptoon.prompts._data import render_data
from promptoon.prompts._errors import ENDLESS, PromptError, cannot_render
from promptoon.prompts._fences import Fenced, Piece
from promptoon.prompts._parse import conversion_problem, name_problems, parse, unused_problem
from promptoon.prompts._prompt import Part, Prompt, Role
from promptoon.prompts._promptable import Promptable
from promptoon.prompts._text import render_text
from promptoon.prompts._untrusted import Untrusted

if sys.version_info >= (3, 14):
    from string.templatelib import Template

    Text: TypeAlias = LiteralString | Template
else:
    Text: TypeAlias = LiteralString


def prompt(text: Text, /, **values: Promptable) -> Prompt:
    """A user message, from literal text with `{name}` placeholders or, on Python 3.14, a t-string.

    A placeholder may carry a format: `{rows:toon}`, `{price:.2f}` or `{day:%d %B}`. Write literal
    braces as `{{` and `}}`. Values are rendered at once, and never read as templates.

    >>> prompt("Refund {amount:.2f} for {items}.", amount=12.5, items=["tea", "jam"]).text
    'Refund 12.50 for ["tea", "jam"].'
    """
    return _build("user", text, values)


def system(text: Text, /, **values: Promptable) -> Prompt:
    """A system message. It takes what `prompt` takes."""
    return _build("system", text, values)


def assistant(text: Text, /, **values: Promptable) -> Prompt:
    """An assistant message, for few-shot turns. It takes what `prompt` takes."""
    return _build("assistant", text, values)


def _build(role: Role, text: object, values: dict[str, Any]) -> Prompt:
    if isinstance(text, str):
        parsed = parse(str.__str__(text))
        if parsed.names != values.keys():
            raise PromptError(" ".join(name_problems(parsed, values)))
        rendered = [_render(values[name], name, spec) for name, spec in parsed.placeholders]
        return Prompt(Part(role, parsed.strings, tuple(rendered)))
    if sys.version_info >= (3, 14) and isinstance(text, Template):
        if values:
            raise PromptError(unused_problem(values))
        for hole in text.interpolations:
            if hole.conversion:
                raise PromptError(conversion_problem(hole.expression))
        rendered = [_render(hole.value, hole.expression, hole.format_spec) for hole in text.interpolations]
        return Prompt(Part(role, text.strings, tuple(rendered)))
    raise PromptError(
        f"Expected literal text or a t-string as the template, found {type(text).__name__}. "
        'Pass it as a value: prompt("{text}", text=...).'
    )


def _render(value: object, name: str, spec: str) -> tuple[Piece, ...]:
    if type(value) is str and not spec:
        return (value,)
    if type(value) is Untrusted and type(value.value) is str and not spec:
        return (Fenced(value.value),)
    try:
        return tuple(render_data(value, name) if spec == "toon" else render_text(value, name, spec))
    except RecursionError:
        # A `__prompt__` that puts its own object in a new prompt starts a new walk each time.
        raise cannot_render(value, name, ENDLESS) from None
