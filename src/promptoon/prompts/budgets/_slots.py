"""A Trim once it is rendered: the units that it is cut by, and the note that says what was left out."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any, Final, TypeAlias

from promptoon.prompts.budgets._trim import Keep, Trim
from promptoon.prompts.formats import estimate

# A full stop ends no sentence after an initial, a title or a list's number.
_SENTENCE_END: Final = (
    r"(?:(?<!\b[^\W\d])(?<!\b(?:Mr|Ms|Dr|St|vs|No))(?<!\bMrs)(?<!\bProf)(?<!^\d)(?<!^\d\d)\.|[!?…؟।])"
    r"""["'\u201d\u2019»)\]]{0,3}\s+|[。\uff01\uff1f]+[」』\u201d\uff09]*\s*"""
)
_END: Final = re.compile(rf"(?=[.!?…؟।。\uff01\uff1f\n])(?:{_SENTENCE_END}|\n(?:[^\S\n]*\n)*)", re.MULTILINE)
_GAP: Final = "[…] "
_FEW: Final = 30


@dataclass(frozen=True, eq=False, repr=False)
class Slot:
    units: Sequence[Any]
    noun: str
    join: Callable[[list[Any]], Any]
    """Makes a value of some units."""
    keep: Keep
    priority: float
    path: str = ""
    """Where it is inside a placeholder's value."""
    gap: str = ""
    """A unit that stands for a missing middle."""

    @staticmethod
    def of(
        trim: Trim[Any], units: Sequence[Any], noun: str, join: Any, path: str = "", gap: str = ""
    ) -> "Slot":
        return Slot(units, noun, join, trim._keep, trim._priority, path, gap)

    @staticmethod
    def of_data(trim: Trim[Any], data: list[Any] | dict[str, Any], path: str) -> "Slot":
        if isinstance(data, dict):
            return Slot.of(trim, list(data.items()), "entries", dict, path)
        first = data[0] if data else None
        is_turn = isinstance(first, dict) and {"role", "content"} <= first.keys()
        noun = "turns" if is_turn else "rows" if isinstance(first, dict | list) else "items"
        return Slot.of(trim, data, noun, list, path)

    @staticmethod
    def of_text(trim: Trim[Any], text: str, path: str, finish: Callable[[str], str] = str) -> "Slot":
        ends = dict.fromkeys([0, *(match.end() for match in _END.finditer(text)), len(text)])
        units = [text[start:end] for start, end in pairwise(ends)]
        is_lines = len(units) > 1 and all(unit.endswith("\n") for unit in units[:-1])
        join = partial(_join_text, finish, text)
        return Slot.of(trim, units, "lines" if is_lines else "sentences", join, path, _GAP)

    def left_out(self, kept: int) -> range:
        first = {"start": kept, "end": 0, "both": (kept + 1) // 2}[self.keep]
        return range(first, first + len(self.units) - kept)

    def value(self, kept: int) -> Any:
        out = self.left_out(kept)
        gap = [self.gap] if self.gap and out and out.start > 0 and out.stop < len(self.units) else []
        return self.join([*self.units[: out.start], *gap, *self.units[out.stop :]])

    def note(self, kept: int) -> str:
        out, total = self.left_out(kept), len(self.units)
        share = f"{len(out):,} of {total:,} {self.noun}"
        if kept and out.start and out.stop < total:
            share += f", after the first {out.start:,}"
        elif kept:
            share = f"the {'last' if out.start else 'first'} {share}"
        return f"(Left out{f' of {self.path}' if self.path else ''}: {share}.)"

    @property
    def is_worth_cutting(self) -> bool:
        """Whether it is longer than the note that would stand for it."""
        if len(self.units) > _FEW or isinstance(self.units, range):
            return bool(self.units)
        return estimate("".join(map(str, self.units))) + len(self.units) > estimate(self.note(0))


Kept: TypeAlias = Mapping[Slot, int]
"""How many units each shortened slot keeps."""


def _join_text(finish: Callable[[str], str], whole: str, units: list[str]) -> str:
    text = "".join(units)
    return finish(text if text == whole else text.rstrip())
