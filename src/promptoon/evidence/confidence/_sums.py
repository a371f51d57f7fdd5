"""Numbers that are each other's sum or product, or a column and its total, weren't picked by chance."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import combinations
from typing import Final

from promptoon.evidence._examining import Examiner
from promptoon.evidence._index import typed
from promptoon.evidence.confidence._signals import Finding, Findings
from promptoon.shapes import Path

_MOST: Final = 12
"""How many of a record's numbers, or of a line's, are looked at."""

_Numbers = list[tuple[Decimal, Finding]]


def weigh_sums(findings: Findings, examiner: Examiner) -> None:
    records = defaultdict[Path, _Numbers](list)
    columns = defaultdict[tuple[Path, Path], _Numbers](list)
    for path, finding in findings.items():
        number = typed(finding.value) if "number" in finding.signals else None
        if isinstance(number, Decimal) and _counts(number):
            records[path[:-1]].append((number, finding))
            if len(path) > 2 and isinstance(path[-2], int):
                columns[path[:-3], (path[-3], path[-1])].append((number, finding))
    groups: list[Sequence[tuple[Decimal, Finding]]] = [
        trio
        for numbers in records.values()
        for trio in combinations(numbers[:_MOST], 3)
        if _adds_up([number for number, _ in trio]) and _has_own_places([each for _, each in trio])
    ]
    for (record, _), cells in columns.items():
        total = sum(number for number, _ in cells)
        groups += [[each, *cells] for each in records.get(record, ()) if each[0] == total and len(cells) > 1]
    for _, finding in (each for group in groups for each in group):
        finding.note("adds_up")
    _note_missed_sums(records, examiner)


def _note_missed_sums(records: dict[Path, _Numbers], examiner: Examiner) -> None:
    """Where the text's own numbers add up, on the lines that a record's are from, and the record's don't."""
    line, on_line = examiner.alignment.line, defaultdict[int, list[Decimal]](list)
    wanted = {path: numbers for path, numbers in records.items() if len(numbers) >= 3}
    for token in examiner.index.scan.tokens[Decimal] if wanted else ():
        if token.unit != "%":
            on_line[line(token.start)] += [e for e in token.readings if isinstance(e, Decimal) and _counts(e)]
    for numbers in wanted.values():
        if left := [each for _, each in numbers if "adds_up" not in each.signals]:
            lines = sorted({line(each.span.start) for _, each in numbers[:_MOST] if each.span})
            steps = (0,) if "in_row" in left[0].signals else (0, -1, 1)
            near = [at + step for step in steps for at in lines]
            printed = [each for at in dict.fromkeys(near) for each in on_line.get(at, ())[-_MOST:]][:_MOST]
            if any(_adds_up(trio) and min(trio) != 1 for trio in combinations(printed, 3)):
                for finding in left:
                    finding.note("sum_missed")


def _counts(number: Decimal) -> bool:
    return bool(number) and abs(number.adjusted()) < 20


def _adds_up(trio: Sequence[Decimal]) -> bool:
    low, middle, high = sorted(map(abs, trio))
    return low + middle == high or min(abs(low * middle - high), abs(low * high - middle)) < 0.006


def _has_own_places(trio: Sequence[Finding]) -> bool:
    """A price that is given as the amount too makes a product with a count of 1."""
    return len({each.span for each in trio}) == 3
