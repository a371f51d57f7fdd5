"""What a task is, and the two splits. They share no type."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, create_model


@dataclass(frozen=True)
class Group:
    """Tasks of one type. Each case is a text and its right answer."""

    name: str
    instructions: str
    type: type[BaseModel]
    cases: list[tuple[str, dict[str, Any]]]
    is_table: bool = False
    """The type holds a list of flat records."""


def record(title: str, /, **fields: Any) -> type[BaseModel]:
    return create_model(title, **fields)


def records(title: str, /, **fields: Any) -> Any:
    return list[record(title, **fields)]  # type: ignore[misc]


def rows(columns: str, *values: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [dict(zip(columns.split(), row, strict=True)) for row in values]


def public_groups(split: str, folder: Path) -> Iterator[Group]:
    """The first tasks of each public file."""
    if split == "tune":
        yield bookings(folder, 8)
        yield _mentions(folder / "mentions.jsonl", 12, "artist band album song genre")
    else:
        yield _slots(folder / "ratings.jsonl", 10, "rating", "book rating", "title kind rating out_of unit")
        yield _mentions(folder / "literature.jsonl", 14, "writer book poem award magazine genre country")


def bookings(folder: Path, count: int) -> Group:
    slots = "party_size restaurant_name restaurant_type cuisine city state country time"
    return _slots(folder / "bookings.jsonl", count, "booking", "restaurant booking", slots)


def _slots(path: Path, count: int, key: str, subject: str, slots: str) -> Group:
    return Group(
        path.stem,
        f"Extract the {subject}, copying words from the text. Use null for what it doesn't say.",
        record(key.title(), **dict.fromkeys(slots.split(), str | None)),
        [(text, expected[key]) for text, expected in _read(path, count)],
    )


def _mentions(path: Path, count: int, kinds: str) -> Group:
    *most, last = names = kinds.split()
    return Group(
        path.stem,
        f"List every {', '.join(most)} and {last} that the text mentions.",
        record("Mentions", mentions=records("Mention", name=str, kind=Literal[tuple(names)])),
        _read(path, count),
        is_table=True,
    )


def _read(path: Path, count: int) -> list[tuple[str, dict[str, Any]]]:
    lines = map(json.loads, path.read_bytes().splitlines()[:count])
    return [(line["text"], line["expected"]) for line in lines]
