"""Data frames, their columns and cells, and database rows. A library is known only once it is loaded."""

import math
import struct
import sys
from collections.abc import Callable, Hashable, Iterable
from datetime import timedelta
from functools import partial
from importlib import import_module
from typing import Any, Final, Literal, TypeAlias

from .._limits import too_large
from ._durations import format_duration

TableKind: TypeAlias = Literal["table", "row", "cell"]

# How `struct` packs each short float, and the digits that it always holds.
_SHORT_FLOATS: Final = {"Float32": ("f", 6), "Float16": ("e", 3)}


def table_kind(cls: type) -> TableKind | None:
    """Whether this is the class of a frame or a column, of a database row, or of a library's own scalar."""
    found = _find(cls)
    return found[0] if found else None


def table_conversion(cls: type, max_size: int) -> Callable[[Any], object] | None:
    if (found := _find(cls)) is None:
        return None
    kind, convert = found

    def convert_if_small(table: Any) -> object:
        # A column of one repeated value can have far more cells than memory.
        if math.prod(getattr(table, "shape", None) or [len(table)]) > max_size:
            raise too_large(max_size)
        return convert(table)

    return convert_if_small if kind == "table" else convert


def _find(cls: type) -> tuple[TableKind, Callable[[Any], object]] | None:
    for module, names, kind, convert in _CLASSES:
        if loaded := sys.modules.get(module):
            classes = [getattr(loaded, name, None) for name in names.split()]
            if any(isinstance(each, type) and issubclass(cls, each) for each in classes):
                return kind, convert
    return None


def distinct(names: Iterable[Hashable]) -> list[Any]:
    """Names for columns, of which a join may have two alike. The second `id` becomes `id_2`."""
    given = list(names)
    taken = set(given)
    if len(taken) == len(given):
        return given
    last: dict[Hashable, int] = {}
    for index, name in enumerate(given):
        number = last.get(name, 0) + 1
        while number > 1 and f"{name}_{number}" in taken:
            number += 1
        last[name] = number
        if number > 1:
            given[index] = f"{name}_{number}"
    return given


def _records(names: Iterable[Hashable], columns: Iterable[Any]) -> list[dict[Any, Any]]:
    keys = distinct(names)
    return [dict(zip(keys, row, strict=True)) for row in zip(*map(_cells, columns), strict=True)]


def _cells(native: Any) -> list[Any]:
    """A column's values, with every digit that they have and no more, and None for NaN."""
    # By name, or a type checker that reads the codec would go on to read every library of frames.
    column = import_module("narwhals").from_native(native, series_only=True)
    dtype, cells = column.dtype, column.to_list()
    if getattr(dtype, "time_unit", None) == "ns" and column.implementation.is_polars():
        return _with_nanoseconds(column, cells)
    if shorten := _shortener(dtype):
        cells = list(map(shorten, cells))
    return [None if isinstance(cell, float) and cell != cell else cell for cell in cells]


def _with_nanoseconds(column: Any, cells: list[Any]) -> list[Any]:
    """Polars gives Python's own times, which stop at microseconds."""
    if any(isinstance(cell, timedelta) for cell in cells):
        counts = column.dt.total_nanoseconds().to_list()
        return [None if count is None else format_duration(count) for count in counts]
    for index, count in enumerate(column.dt.nanosecond().to_list() if any(cells) else ()):
        if count and count % 1000:
            text = cells[index].isoformat(timespec="microseconds")
            cells[index] = f"{text[:20]}{count:09}{text[26:]}"
    return cells


def _shortener(dtype: Any) -> Callable[[Any], Any] | None:
    """For a type that holds short floats: Python widens 0.1 in 32 bits to 0.10000000149011612."""
    if form := _SHORT_FLOATS.get(type(dtype).__name__):
        return partial(_shortest, *form)
    if hasattr(dtype, "inner") and (inner := _shortener(dtype.inner)):
        return lambda cell: list(map(inner, cell)) if isinstance(cell, list) else cell
    fields = {each.name: found for each in getattr(dtype, "fields", ()) if (found := _shortener(each.dtype))}
    if fields:
        return lambda cell: (
            cell | {name: shorten(cell[name]) for name, shorten in fields.items()}
            if isinstance(cell, dict)
            else cell
        )
    return None


def _shortest(code: str, least: int, number: Any) -> Any:
    if isinstance(number, float) and math.isfinite(number):
        for digits in range(least, 10):
            short = float(f"{number:.{digits}g}")
            try:
                if struct.pack(code, short) == struct.pack(code, number):
                    return short
            except OverflowError:
                continue
    return number


def _frame(frame: Any) -> object:
    return _records(frame.columns, frame.iter_columns())


def _arrow_table(table: Any) -> object:
    return _records(table.schema.names, map(_chunked, table.columns))


def _chunked(array: Any) -> Any:
    pyarrow = sys.modules["pyarrow"]
    return array if isinstance(array, pyarrow.ChunkedArray) else pyarrow.chunked_array([array])


def _pandas_frame(frame: Any) -> object:
    names = [_flat(name) for name in frame.columns]
    columns = [column for _, column in frame.items()]
    index = frame.index
    # Sorting and concatenating leave row numbers behind. Any other numbers may be years or ids.
    if index.name is None and index.dtype.kind in "iu" and index.isin(range(len(index))).all():
        return _records(names, columns)
    levels = {}
    for number, name in enumerate(index.names):
        level = index.get_level_values(number).to_series()
        if name is None:
            name = "index" if index.nlevels == 1 else f"level_{number}"
        elif name in names and level.array.equals(columns[names.index(name)].array):
            continue
        levels[number] = _flat(name), level
    # The index comes first, but in a clash it is the column that keeps its name.
    keys = distinct([*names, *(name for name, _ in levels.values())])
    return _records(keys[len(names) :] + keys[: len(names)], [each for _, each in levels.values()] + columns)


def _flat(name: Any) -> Any:
    """The name of a column under several headers, as `groupby().agg()` makes them."""
    return ".".join(str(part) for part in name if part != "") if isinstance(name, tuple) else name


def _pandas_series(series: Any) -> object:
    index = series.index
    if index.name is None and index.nlevels == 1:
        if index.equals(sys.modules["pandas"].RangeIndex(len(index))):
            return _cells(series)
        if index.is_unique:
            return dict(zip(_cells(index.to_series()), _cells(series), strict=True))
    return _pandas_frame(series.to_frame("value" if series.name is None else series.name))


def _pandas_array(array: Any) -> object:
    return _cells(sys.modules["pandas"].Series(array.to_flat_index() if hasattr(array, "levels") else array))


def _narwhals(wrapper: Any) -> object:
    return wrapper.to_native()


def _lazy(frame: Any) -> object:
    raise TypeError("it is a query that hasn't run: call collect() first")


_CLASSES: Final[tuple[tuple[str, str, TableKind, Callable[[Any], object]], ...]] = (
    ("pandas", "DataFrame", "table", _pandas_frame),
    ("pandas", "Series", "table", _pandas_series),
    ("pandas", "Index", "table", _pandas_array),
    ("pandas.api.extensions", "ExtensionArray", "table", _pandas_array),
    ("pandas._libs.missing", "NAType", "cell", lambda _: None),
    ("pandas._libs.tslibs.nattype", "NaTType", "cell", lambda _: None),
    ("pandas", "Period Interval", "cell", str),
    ("polars", "DataFrame", "table", _frame),
    ("polars", "Series", "table", _cells),
    ("polars", "LazyFrame", "cell", _lazy),
    ("pyarrow", "Table RecordBatch", "table", _arrow_table),
    ("pyarrow", "Array ChunkedArray", "table", lambda array: _cells(_chunked(array))),
    ("pyarrow", "Scalar", "cell", lambda one: _cells(_chunked(sys.modules["pyarrow"].repeat(one, 1)))[0]),
    ("narwhals", "DataFrame Series", "table", _narwhals),
    ("sqlite3", "Row", "row", lambda row: dict(zip(distinct(row.keys()), row, strict=True))),
    ("sqlalchemy.engine", "Row", "row", lambda row: dict(zip(distinct(row._fields), row, strict=True))),
)
