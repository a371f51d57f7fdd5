"""Joins what a document's chunks gave: lists in order, and one value for each field."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from promptoon.extraction.proof import Path, Source, Span, align, leaves, words_of
from promptoon.extraction.running._chunks import Chunk


@dataclass(frozen=True, slots=True)
class Placed:
    """A leaf, which carries its place in the whole document wherever joining moves it."""

    value: Any
    span: Span | None
    is_label: bool


class Told(NamedTuple):
    """What one chunk told of a part of the type, with its leaves placed."""

    chunk: Chunk
    data: Any


def told(source: Source, chunk: Chunk, data: Any, labels: Collection[str]) -> Told:
    spans = align(source, data, labels)

    def place(part: Any, path: Path, name: str) -> Any:
        if isinstance(part, dict):
            keys = {key: str(getattr(key, "value", key)) for key in part}
            return {key: place(part[key], (*path, step), step) for key, step in keys.items()}
        if isinstance(part, list):
            return [place(item, (*path, index), name) for index, item in enumerate(part)]
        if span := spans.get(path):
            span = replace(span, start=span.start + chunk[0], end=span.end + chunk[0])
        return None if part is None else Placed(part, span, name in labels)

    return Told(chunk, place(data, (), ""))


def plain(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: plain(value) for key, value in data.items()}
    return list(map(plain, data)) if isinstance(data, list) else data and data.value


def join(parts: list[Told], conflicts: dict[Path, list[Any]], path: Path = ()) -> Any:
    """The parts as one. Where they disagree it holds null, and `conflicts` gets their values."""
    given = [each for each in parts if not _is_empty(each.data)]
    if not given:
        return next((each.data for each in parts if isinstance(each.data, list | Placed)), None)
    if all(isinstance(each.data, dict) for each in given):
        by_key: defaultdict[Any, list[Told]] = defaultdict(list)
        for chunk, data in given:
            for key, value in data.items():
                by_key[key].append(Told(chunk, value))
        return {key: join(each, conflicts, (*path, str(key))) for key, each in by_key.items()}
    if all(isinstance(each.data, list) for each in given):
        return list(_rows(given))
    distinct: dict[object, Any] = {}
    for each in given:
        distinct.setdefault(_meaning(each.data), each.data)
    if len(distinct) == 1:
        return given[0].data
    conflicts[path] = [plain(each) for each in distinct.values()]
    return None


def _is_empty(data: Any) -> bool:
    if isinstance(data, dict):
        return all(map(_is_empty, data.values()))
    return not data or (isinstance(data, Placed) and isinstance(data.value, str) and not data.value.strip())


def _meaning(data: Any) -> frozenset[tuple[Path, object]]:
    """Equal for values that differ in letter case and spacing alone."""
    return frozenset(
        (path, words_of(leaf.value) if isinstance(leaf.value, str) else leaf.value)
        for path, leaf in leaves(data)
    )


def _rows(lists: list[Told]) -> Iterator[Any]:
    """Every row, but for one that was read before from text that its chunk shares with earlier ones."""
    recent: list[Told] = []
    for (start, end), rows in lists:
        recent = [each for each in recent if each.chunk[1] > start]
        shared = start, max((each.chunk[1] for each in recent), default=start)
        earlier = [row for each in recent for row in each.data][::-1]
        seen = Counter(_meaning(earlier[index]) for index in _within(earlier, shared))
        again = set(_within(rows, shared)) if seen else set()
        recent.append(Told((start, end), []))
        for index, row in enumerate(rows):
            if index in again and seen[meaning := _meaning(row)]:
                seen[meaning] -= 1
            else:
                recent[-1].data.append(row)
                yield row


def _within(rows: list[Any], shared: Chunk) -> Iterator[int]:
    """The rows that stand in the shared text. One with no place counts, until one is met that lies beyond."""
    is_near = True
    for index, row in enumerate(rows):
        spans = [leaf.span for _, leaf in leaves(row) if leaf.span and not leaf.is_label]
        if any(shared[0] <= span.start and span.end <= shared[1] for span in spans):
            yield index
        elif spans:
            is_near = False
        elif is_near:
            yield index
