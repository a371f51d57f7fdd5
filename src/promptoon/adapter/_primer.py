"""Worked examples that show a small model how a layout is filled in.

Each is a whole earlier exchange. Inside the request itself, models copy an example's values.
"""

from functools import cache
from typing import Any, Final, Literal

from typing_extensions import TypedDict

from promptoon.prompts._prompt import Message
from promptoon.replies import ReplyFormat
from promptoon.replies._format import Counts, OutputFormat
from promptoon.replies._shape import Items, columns, is_nullable, walk


class _Row(TypedDict):
    name: str
    species: Literal["bird", "cat", "dog"]


class _Pets(TypedDict):
    pets: list[_Row]


class _Facts(TypedDict):
    name: str | None
    breed: str | None
    colour: str | None


class _Pet(TypedDict):
    pet: _Facts


_EXAMPLES: Final = {
    _Pet: ("My dog is called Rex.", {"pet": {"name": "Rex", "breed": None, "colour": None}}),
    _Pets: (
        "Rex is my dog, and I have a kitten called Tom, Jr.",
        {"pets": [{"name": "Rex", "species": "dog"}, {"name": "Tom, Jr.", "species": "cat"}]},
    ),
}


def primer_turns(reply: ReplyFormat[Any], counts: Counts, output_format: OutputFormat) -> list[Message]:
    """An exchange if the reply can hold a null, and one if it holds a table."""
    parts = list(walk(reply._shape))
    needed = {
        _Pet: any(map(is_nullable, parts)),
        _Pets: any(isinstance(part, Items) and columns(part.item) for part in parts),
    }
    return [turn for kind in _EXAMPLES if needed[kind] for turn in _exchange(kind, counts, output_format)]


@cache
def _exchange(kind: Any, counts: Counts, output_format: OutputFormat) -> list[Message]:
    text, answer = _EXAMPLES[kind]
    reply = ReplyFormat(kind, counts=counts, output_format=output_format)
    return [
        {"role": "user", "content": f"text: {text}\n\n{reply.instructions}"},
        {"role": "assistant", "content": reply._example(answer)},
    ]
