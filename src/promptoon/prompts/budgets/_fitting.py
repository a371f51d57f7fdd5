"""The search for how much of each slot to keep."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby
from operator import attrgetter, itemgetter

from promptoon.prompts.budgets._slots import Kept, Slot


def search(slots: Iterable[Slot], size: Callable[[Kept], int], whole: int, limit: int) -> tuple[Kept, int]:
    """What to keep, and its size. That is over the limit only if nothing is left to cut."""
    priority = attrgetter("priority")
    ranked = sorted((slot for slot in dict.fromkeys(slots) if slot.is_worth_cutting), key=priority)
    levels = [list(level) for _, level in groupby(ranked, priority)]
    sizes = {0: whole}

    def emptied(count: int) -> dict[Slot, int]:
        return {slot: 0 for level in levels[:count] for slot in level}

    def fits_without(count: int) -> bool:
        sizes[count] = size(emptied(count))
        return sizes[count] <= limit

    # Each of a thousand documents may have a priority of its own, so these are bisected too.
    last = bisect_right(range(1, len(levels) + 1), False, key=fits_without) + 1
    if last > len(levels):
        return emptied(len(levels)), sizes[len(levels)]
    gone = emptied(last)
    # Slots of one priority keep the same share of their units. In a tie, the earlier slot comes first.
    shares = [
        (index / len(slot.units), slot) for slot in levels[last - 1] for index in range(len(slot.units))
    ]
    order = [slot for _, slot in sorted(shares, key=itemgetter(0))]

    def keeping(units: int) -> Kept:
        return gone | dict(Counter(order[:units]))

    # A first guess on the high side spares the counting of prompts that are far too long.
    low, high, found = 0, len(order), sizes[last]
    guess = 2 * len(order) * (limit - found) // max(1, sizes[last - 1] - found) + 1
    middle = min(guess, high // 2)
    while high - low > 1:
        if (measured := size(keeping(middle))) <= limit:
            low, found = middle, measured
        else:
            high = middle
        middle = (low + high) // 2
    return keeping(low), found
