"""Applies a shape to what a reply says, giving the data that Pydantic validates."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, Final

from pydantic import ValidationError

from promptoon.replies.reading._errors import ReplyError, excerpt, format_path
from promptoon.replies.reading._nodes import Array, Node, Object, Table, Text, Token, check_depth, line_of
from promptoon.replies.reading._placeholders import Placeholders
from promptoon.replies.reading._plain import plain_column
from promptoon.replies.reading._rows import check_row, repeats_header
from promptoon.replies.reading._scalars import NOTHING, plain_value, read_choice, read_scalar
from promptoon.replies.reading._tokens import (
    cells,
    check_free_key,
    parse_brackets,
    parse_cells,
    parse_json,
    unquote,
)
from promptoon.shapes import (
    Anything,
    Choice,
    Cycle,
    Field,
    Items,
    Map,
    Record,
    Scalar,
    Shape,
    Union,
    branches,
    is_kind,
    is_nullable,
    is_primitive,
    sole_branch,
    type_words,
)
from promptoon.toon import QUOTED, Fields, find_unquoted

Path = tuple[str | int, ...]

_ANY: Final = Anything()
_ANY_LIST: Final = Items(_ANY)
_ANY_MAP: Final = Map(Scalar("text"), _ANY)
_THOUSANDS: Final = re.compile(r"-?[1-9][0-9]{0,2},0[0-9]{2}(?:\.[0-9]+)?")


@dataclass
class Binder:
    placeholders: Placeholders
    check_counts: bool
    restore: Callable[[str], str]
    """Undoes the escaping of fenced input that the model copied."""
    departures: list[tuple[int | None, str]] = field(default_factory=list)
    _tried: dict[tuple[Node, Shape], tuple[object, bool] | ReplyError] = field(default_factory=dict)

    def data(self, node: Node, shape: Shape, path: Path) -> object:
        try:
            check_depth(len(path), node.line)
            return self._data(node, shape, path)
        except ReplyError as error:
            error.line, error.path = error.line or node.line, error.path or format_path(path)
            raise

    def _data(self, node: Node, shape: Shape, path: Path) -> object:
        if isinstance(shape, Cycle):
            return self._data(node, shape.target(), path)
        if isinstance(shape, Scalar | Choice):
            return self._primitive(node, shape)
        if isinstance(node, Token) and node.raw.startswith(("[", "{")) and not is_primitive(shape):
            node = self._opened(node, shape)
        if isinstance(shape, Union):
            return self._union(node, shape, path)
        if isinstance(node, Token | Text) and not isinstance(shape, Anything):
            node = self._unwrapped(node)
        if isinstance(node, Table):
            if (rows := self._flat_table(node, shape, path)) is not None:
                return rows
            node = self.unfold(node, range(len(node.rows)))
        if isinstance(node, Object | Array):
            self._check_count(node.count, len(node.entries if isinstance(node, Object) else node.items))
        if isinstance(shape, Anything):
            if isinstance(node, Token | Text):
                return plain_value(*self._text(node))
            shape = _ANY_MAP if isinstance(node, Object) else _ANY_LIST
        if isinstance(shape, Items):
            return self._items(self._as_array(node, shape, path), shape, path)
        if isinstance(shape, Record) and shape.positional and isinstance(node, Array):
            return self._items(node, Items(None, tuple(each.shape for each in shape.fields)), path)
        if isinstance(node, Object):
            return (
                self._record(node, shape, path) if isinstance(shape, Record) else self._map(node, shape, path)
            )
        raise self._mismatch(node, shape)

    def _opened(self, token: Token, shape: Shape) -> Node:
        try:
            node = parse_brackets(token.raw, token.line)
        except ReplyError:
            if "\n" in token.raw or not any(is_kind(branch, "text") for branch in branches(shape)):
                raise
            return token
        if token.raw != "[]":
            self.departures.append((token.line, "a value in JSON or in brackets"))
        return node

    def _unwrapped(self, node: Token | Text) -> Node:
        """The object or list that a string holds as JSON, where no string can stand."""
        if isinstance(node, Token) and not QUOTED.fullmatch(node.raw):
            return node
        text = unquote(node.raw)[0] if isinstance(node, Token) else "\n".join(node.lines)
        if not text.startswith(("[", "{")):
            return node
        self.departures.append((node.line, "JSON inside a string"))
        return parse_json(text, node.line)

    def _mismatch(self, node: Node, shape: Shape) -> ReplyError:
        if isinstance(node, Token | Text):
            got = excerpt(self._text(node)[0])
        elif isinstance(node, Object):
            got = "fields" if node.entries else "nothing"
        else:
            got = "a list"
        return ReplyError(f"expected {type_words(shape)}, got {got}")

    def _check_count(self, declared: int | None, found: int) -> None:
        if declared is not None and declared != found:
            if self.check_counts:
                raise ReplyError(f"the count is {declared} but {found} follow")
            self.departures.append((None, f"a count of {declared} for {found}"))

    def _text(self, node: Token | Text) -> tuple[str, bool]:
        text, quoted = unquote(node.raw) if isinstance(node, Token) else ("\n".join(node.lines), True)
        self.placeholders.check(text, quoted)
        return self.restore(text), quoted

    def _primitive(self, node: Node, shape: Scalar | Choice) -> object:
        if isinstance(node, Object) and not node.entries and is_kind(shape, "null") and node.count is None:
            node = Token("None", node.line)
        if not isinstance(node, Token | Text):
            raise self._mismatch(node, shape)
        text, quoted = self._text(node)
        value, plain = (
            read_scalar(text, quoted, shape)
            if isinstance(shape, Scalar)
            else read_choice(text, quoted, shape)
        )
        if not plain or (not quoted and text.startswith('"')):
            self.departures.append((node.line, f"{excerpt(text)} read as {type_words(shape)}"))
        return value

    def _as_array(self, node: Node, shape: Items, path: Path) -> Array:
        if isinstance(node, Array):
            return node
        if path and isinstance(node, Object) and not node.entries and node.count is None:
            self.departures.append((node.line, "nothing read as an empty list"))
            return Array(node.line)
        is_flat = all(map(is_primitive, shape.members))
        if isinstance(node, Token) and is_flat and node.raw.strip('"').lower() not in ("", "-", *NOTHING):
            # With no key before it, any sentence would pass for a list of text.
            if not path and any(is_kind(kind, "text") for each in shape.members for kind in branches(each)):
                raise ReplyError(f"expected a list that starts with [N]:, got {excerpt(node.raw)}")
            if QUOTED.fullmatch(node.raw) and "," in node.raw:
                raise ReplyError(f"{excerpt(node.raw)} could be one item or several; write [N] after the key")
            self.departures.append((node.line, "a list with no header"))
            return parse_cells(node.raw, ",", None, node.line)
        raise self._mismatch(node, shape)

    def _items(self, node: Array, shape: Items, path: Path) -> list[object]:
        if shape.item is None and len(node.items) > len(shape.fixed):
            raise ReplyError(f"expected {len(shape.fixed)} values, got {len(node.items)}")
        data = [
            self.item(item, shape.at(index) or _ANY, (*path, index), counted=node.count is not None)
            for index, item in enumerate(node.items)
        ]
        for (one, other), value in zip(pairwise(node.items), data[1:], strict=True):
            if isinstance(value, str) or not (isinstance(one, Token) and isinstance(other, Token)):
                continue
            if one.line == other.line and _THOUSANDS.fullmatch(pair := f"{one.raw},{other.raw}"):
                raise ReplyError(f"{pair} could be one number or two; write no commas in a number")
        return data

    def item(self, item: Node, shape: Shape, path: Path, *, counted: bool) -> object:
        if not counted and isinstance(item, Token) and item.raw in ("...", "…"):
            raise ReplyError("'...' is a placeholder from the layout; write every item", line=item.line)
        return self.data(item, shape, path)

    def _record(self, node: Object, shape: Record, path: Path) -> dict[Any, object]:
        data: dict[Any, Any] = {}
        seen: set[Field | str] = set()
        for key, value in node.entries:
            found = shape.find(key)
            if found is None and shape.extra is None:
                known = ", ".join(each.key for each in shape.fields)
                raise ReplyError(f"unexpected field {excerpt(key)}; the fields are {known}", line=value.line)
            if (found or key) in seen:
                raise ReplyError(f"the field {excerpt(key)} is given twice", line=value.line)
            seen.add(found or key)
            *outer, last = found.path if found else (key,)
            target = data
            for step in outer:
                target = target.setdefault(step, {})
            target[last] = self.data(value, found.shape if found else shape.extra or _ANY, (*path, key))
        missing = [each.key for each in shape.fields if each.required and each not in seen]
        if missing and not shape.lenient:
            raise ReplyError(f"missing {', '.join(missing)}")
        return data

    def _map(self, node: Object, shape: Shape, path: Path) -> dict[object, object]:
        assert isinstance(shape, Map)
        data: dict[object, object] = {}
        key_is_text = is_kind(shape.key, "text")
        for key, value in node.entries:
            written = (
                Text([key], value.line) if key_is_text or key.startswith('"') else Token(key, value.line)
            )
            typed = self.data(written, shape.key, path)
            if typed in data:
                raise ReplyError(f"the key {excerpt(key)} is given twice", line=value.line)
            data[typed] = self.data(value, shape.value, (*path, key))
        if not key_is_text or shape.key.altered:
            keys = {validated(key, node, shape.key, path) for key in data}
            if len(keys) < len(data):
                raise ReplyError("two keys mean the same")
        return data

    def _union(self, node: Node, shape: Union, path: Path) -> object:
        if isinstance(node, Token) and node.raw in ("", "null", "<null>") and is_nullable(shape):
            if node.raw != "null":
                self.departures.append((node.line, f"{node.raw or 'an empty cell'} read as null"))
            return None
        candidates = self._candidates(node, shape)
        tried = [self._try(node, branch, path, sole_branch(shape) is None) for branch in candidates]
        fits = [each for each in tried if isinstance(each, tuple)]
        for data, plain in fits:
            if plain:
                return data
        if not fits:
            errors = [each for each in tried if isinstance(each, ReplyError)]
            if sole_branch(shape) or len(errors) == 1:
                raise errors[0]
            deepest = max(errors, key=lambda error: len(error.path))
            raise deepest if isinstance(node, Object | Array | Table) else self._mismatch(node, shape)
        if any(data != fits[0][0] for data, _ in fits):
            raise ReplyError(f"this could be more than one of {type_words(shape)}; follow the layout exactly")
        self.departures.append((node.line, f"a loosely written value read as {type_words(shape)}"))
        return fits[0][0]

    def _candidates(self, node: Node, shape: Union) -> list[Shape]:
        """The branches worth trying, most specific first and null last."""
        found = sorted(branches(shape), key=lambda each: is_kind(each, "null") - is_kind(each, "integer"))
        if isinstance(node, Token) and any(is_kind(each, "text") for each in found):
            return [each for each in found if not isinstance(each, Items)]
        if isinstance(node, Object) and node.entries:
            return [each for each in found if self._tags_fit(node, each)] or found
        return found

    def _tags_fit(self, node: Object, shape: Shape) -> bool:
        if not isinstance(shape, Record):
            return isinstance(shape, Map | Anything)
        tags = [(value, found.shape) for key, value in node.entries if (found := shape.find(key))]
        return all(
            isinstance(self._try(*tag, (), False), tuple) for tag in tags if isinstance(tag[1], Choice)
        )

    def _try(self, node: Node, shape: Shape, path: Path, check: bool) -> tuple[object, bool] | ReplyError:
        """The data and whether it was written plainly. Remembered, or nested unions would take forever."""
        if (node, shape) not in self._tried:
            before = len(self.departures)
            try:
                data = self.data(node, shape, path)
                # Left to itself, Pydantic could fall back to a branch that drops some of the fields.
                if check and (isinstance(shape, Record) or not shape.altered):
                    value = validated(data, node, shape, path)
                    data = value if isinstance(shape, Scalar) else data
                self._tried[node, shape] = data, len(self.departures) == before
            except ReplyError as error:
                self._tried[node, shape] = error
            del self.departures[before:]
        return self._tried[node, shape]

    def unfold(self, table: Table, indexes: range) -> Array | Object:
        """These rows of a table, as the objects that they stand for."""
        entries: list[tuple[str, Node]] = []
        names = list(_leaf_names(table.fields))
        for index in indexes:
            line = table.row_lines[index]
            try:
                key, values = self._row(table, table.rows[index], names)
            except ReplyError as error:
                error.line = line
                raise
            entries.append((key, _row_object(table.fields, iter(values), line)))
        if table.keyed:
            return Object(table.line, entries, len(entries) if table.count is None else table.count)
        return Array(table.line, [row for _, row in entries], table.count)

    def _row(self, table: Table, row: str, names: list[str]) -> tuple[str, list[str]]:
        key = ""
        if table.keyed:
            if (colon := find_unquoted(row, ":")) < 0:
                raise ReplyError(f"expected a key and a colon before {excerpt(row)}")
            check_free_key(row, None)
            key, row = unquote(row[:colon].rstrip(" "))[0], row[colon + 1 :].lstrip(" ")
        elif row.startswith("- "):
            self.departures.append((table.line, "a dash before a row"))
            row = row[2:]
        values = cells(row, table.delimiter)
        check_row(row, values, names, table)
        if "<" in row and (filled := list(map(self.placeholders.filled_in, values, names))) != values:
            self.departures.append((table.line, "a value inside its column's placeholder"))
            return key, filled
        return key, values

    def _flat_table(self, table: Table, shape: Shape, path: Path) -> list[dict[Any, object]] | None:
        """A fast path, a column at a time, for a table that holds nothing unusual."""
        if not (isinstance(shape, Items) and isinstance(shape.item, Record)) or shape.fixed or table.keyed:
            return None
        names = [name for name, group in table.fields if not group]
        fields = shape.item.fields
        if len(names) < len(table.fields) or [(name,) for name in names] != [each.path for each in fields]:
            return None
        delimiter = table.delimiter
        try:
            rows = [cells(row, delimiter) if '"' in row else row.split(delimiter) for row in table.rows]
        except ReplyError:
            return None
        if set(map(len, rows)) != {len(names)} or repeats_header(table.rows, names, delimiter):
            return None
        found = [
            plain_column(column, each.shape)
            for column, each in zip(zip(*rows, strict=True), fields, strict=True)
        ]
        if any(column is None for column in found):
            return None
        self._check_count(table.count, len(rows))
        return [dict(zip(names, row, strict=False)) for row in zip(*found, strict=True)]


def validated(data: object, node: Node, shape: Shape, path: Path) -> Any:
    try:
        return shape.validate(data)
    except ValidationError as error:
        raise _explain(error, node, path) from error
    except Exception as error:
        # Pydantic lets most of a validator's exceptions through, such as a KeyError for a missing field.
        cause = f"a validator failed on this value with {type(error).__name__}: {error}"
        raise ReplyError(cause, line=node.line, path=format_path(path)) from error


def _explain(error: ValidationError, node: Node, path: Path) -> ReplyError:
    first = error.errors(include_url=False)[0]
    cause = first["msg"].removeprefix("Value error, ")
    if isinstance(first["input"], str | int | float):
        cause += f", got {excerpt(str(first['input']))}"
    return ReplyError(cause, line=line_of(node, first["loc"]), path=format_path((*path, *first["loc"])))


def _leaf_names(fields: Fields) -> Iterator[str]:
    for name, group in fields:
        yield from _leaf_names(group) if group else [name]


def _row_object(fields: Fields, values: Iterator[str], line: int) -> Object:
    return Object(
        line,
        [
            (name, _row_object(group, values, line) if group else Token(next(values), line))
            for name, group in fields
        ],
    )
