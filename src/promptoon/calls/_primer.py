"""A worked example that shows a small model how a layout is filled in.

It is a whole earlier exchange: inside the request itself, models copy an example's values. Its table has
as many columns as the reply's, of like types, since models also copy an example's width.
"""

import re
from functools import lru_cache
from types import GenericAlias
from typing import Any, Final, Literal, NamedTuple

from typing_extensions import TypedDict

from promptoon.prompts import Fences, Message
from promptoon.replies import Form, ReplyError, form_for
from promptoon.shapes import (
    Choice,
    Items,
    Record,
    Scalar,
    Shape,
    columns,
    is_nullable,
    leaves,
    sole_branch,
    walk,
)


class _Column(NamedTuple):
    key: str
    type: Any
    values: tuple[object, object]
    phrase: str
    """How the text says it. The name needs none."""


_NAME: Final = _Column("name", str, ("Rex", "Tweety, Jr."), "")
_PET_NAMES: Final = re.compile(r"\b(?:Rex|Tweety)\b")
_COLUMNS: Final = [
    _NAME,
    _Column("legs", int, (4, 2), "has {} legs"),
    _Column("species", Literal["bird", "cat", "dog"], ("dog", "bird"), "is a {}"),
    _Column("colour", str, ("brown", "yellow"), "is {}"),
    _Column("age", int, (7, 1), "is aged {}"),
    _Column("food", str, ("meat", "seeds"), "eats {}"),
]


def primer_turns(form: Form) -> list[Message]:
    """One exchange if the reply can hold a list or a null, and otherwise none."""
    example = _example(form.shape)
    if example is None:
        return []
    text, kind, answer = example
    shown = form_for(kind, form.style)
    return [
        {"role": "user", "content": f"text: {text}\n\n{shown.instructions}"},
        {"role": "assistant", "content": shown.example(answer)},
    ]


def check_not_copied(reply: str, fences: Fences) -> None:
    """Refuse a reply that names one of the example's pets, unless the rest of the request does too."""
    for name in _PET_NAMES.findall(reply):
        if not fences.mentions(name):
            raise ReplyError(f"{name} is from the example; use only what this request says", reply=reply)


@lru_cache(maxsize=256)
def _example(shape: Shape) -> tuple[str, Any, object] | None:
    """A text, a type, and the value that the text gives."""
    parts = list(walk(shape))
    has_null = any(map(is_nullable, parts))
    lists = [part for part in parts if isinstance(part, Items)]
    header = next(filter(None, (columns(each.item) for each in lists)), [])
    if not lists:
        pet = {"name": "Rex", "breed": None, "colour": None}
        kind = _record({"pet": _record(dict.fromkeys(pet, str | None))})
        return ("My dog is called Rex.", kind, {"pet": pet}) if has_null else None

    table = _like_columns([each.shape for each in leaves(header)])
    text = " ".join(_sentence(table, row) for row in (0, 1))
    fields: dict[str, tuple[Any, object]] = {}
    if sum(len(part.fields) for part in parts if isinstance(part, Record)) > len(header) + 1:
        text, fields["owner"] = f"Ann has two pets. {text}", (str, "Ann")
    if has_null:
        fields["phone"] = str | None, None
    item = _record({each.key: each.type for each in table}) if table else str
    rows = [{each.key: each.values[row] for each in table} or _NAME.values[row] for row in (0, 1)]
    fields["pets"] = GenericAlias(list, item), rows
    types, values = ({key: pair[side] for key, pair in fields.items()} for side in (0, 1))
    return text, _record(types), values


def _like_columns(shapes: list[Shape]) -> list[_Column]:
    unused, found = list(_COLUMNS), []
    for shape in shapes[: len(unused)]:
        branch = sole_branch(shape)
        is_number = isinstance(branch, Scalar) and branch.kind in ("integer", "number", "decimal")
        wanted = _COLUMNS[2].type if isinstance(branch, Choice) else int if is_number else str
        found.append(next((each for each in unused if each.type == wanted), unused[0]))
        unused.remove(found[-1])
    return found


def _sentence(table: list[_Column], row: int) -> str:
    facts = [each.phrase.format(each.values[row]) for each in table if each.phrase]
    return f"{_NAME.values[row]} {' and '.join(facts) or 'is a pet'}."


def _record(fields: dict[str, Any]) -> Any:
    return TypedDict("Example", fields)  # type: ignore[operator]
