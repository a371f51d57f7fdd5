"""What the lines of a text say for and against the rows of a list, and the list itself."""

import re
from collections import Counter, defaultdict
from typing import Final

from promptoon.evidence._examining import Examiner
from promptoon.evidence.confidence._signals import Finding, Findings, shown
from promptoon.shapes import Path

_AMOUNT: Final = re.compile(r"\d[.,]\d\d\b")

_Row = dict[Path, Finding]
"""By each cell's path within the row."""


def weigh_rows(findings: Findings, examiner: Examiner) -> None:
    line, lines = examiner.alignment.line, examiner.index.text.split("\n")
    lists = defaultdict[Path, dict[object, _Row]](dict)
    for path, finding in findings.items():
        if ends := [at for at, step in enumerate(path) if isinstance(step, int)]:
            end = ends[-1]
            lists[path[:end]].setdefault(path[end], {})[path[end + 1 :]] = finding
    taken = {line(each.span.start) for each in findings.values() if each.span}
    for path, by_number in lists.items():
        rows = list(by_number.values())
        homes = [{line(each.span.start) for each in row.values() if each.span} for row in rows]
        _note_repeats(rows)
        _note_order(rows)
        for row in rows:
            _note_neighbours(list(row.values()), examiner)
        if left := _row_left(lines, homes, taken):
            findings[path].note("rows_left", reason=f"a row may be missing: {shown(left)}")


def _note_repeats(rows: list[_Row]) -> None:
    keys = [([c.span.start for c in row.values() if c.span], [c.value for c in row.values()]) for row in rows]
    counts = Counter(map(repr, keys))
    for row, key in zip(rows, keys, strict=True):
        for cell in row.values() if key[0] and counts[repr(key)] > 1 else ():
            cell.note("row_twice")


def _note_order(rows: list[_Row]) -> None:
    """A table's columns stand in one order."""
    numbers = [
        {at: c.span.start for at, c in row.items() if c.span and "number" in c.signals} for row in rows
    ]
    orders = [tuple(sorted(each, key=each.__getitem__)) for each in numbers]
    counts = Counter(orders)
    usual = {frozenset(order): order for order, _ in reversed(counts.most_common())}
    for row, order in zip(rows, orders, strict=True):
        for ours, theirs in zip(order, usual[frozenset(order)], strict=True):
            row[ours].note("column_moved", ours != theirs and counts[usual[frozenset(order)]] > 1)


def _note_neighbours(cells: list[Finding], examiner: Examiner) -> None:
    """A model that misreads one cell has often lost its place in the row."""
    numbers = [each for each in cells if "number" in each.signals]
    places = Counter(each.span for each in numbers if each.span)
    lines = Counter(examiner.alignment.line(each.span.start) for each in numbers if each.span)
    absent = sum("absent" in each.signals for each in cells)
    for cell in cells:
        cell.note("row_absent", absent > ("absent" in cell.signals))
    for cell in numbers:
        if cell.span:
            cell.note("place_shared", places[cell.span] > 1)
            cell.note("off_row", lines[examiner.alignment.line(cell.span.start)] < max(lines.values()))


def _row_left(lines: list[str], rows: list[set[int]], taken: set[int]) -> str:
    """A line among or beside the rows that no value is from, though it has their pattern."""
    homes = sorted({line for each in rows for line in each})
    counts = Counter(_pattern(lines[line]) for line in homes)
    usual = {each for each, count in counts.items() if each.count("9") > 1 and 4 * count >= len(rows)}
    near = {line + step for line in homes for step in (-2, -1, 1, 2)} - taken
    left = (lines[line] for line in sorted(near) if 0 <= line < len(lines))
    return next((line for line in left if _pattern(line) in usual), "") if usual else ""


def _pattern(line: str) -> str:
    """The order of a line's words, amounts and other numbers."""
    cells = line[:400].split()
    kinds = ("9." if _AMOUNT.search(each) else "9" if each[0].isdigit() else "a" for each in cells)
    return re.sub("a+", "a", "".join(kinds))
