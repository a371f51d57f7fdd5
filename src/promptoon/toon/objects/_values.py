"""Any supported Python value to plain data."""

import math
from collections import deque
from collections.abc import Collection, ItemsView, KeysView, Mapping, Set, ValuesView
from decimal import Decimal
from typing import Any, Final

from .._errors import excerpt
from .._limits import MAX_DEPTH, MAX_SIZE, out_of_stack, too_deep, too_large
from .._scalars import Numeral
from ._conversions import UNSUPPORTED, Conversion, find_conversion

_FINISHED: Final = frozenset({str, int, bool, type(None), Numeral})
_SEQUENCES: Final = (list, tuple, deque, KeysView, ValuesView, ItemsView)


def normalize(value: object) -> object:
    """Convert a value to dict, list, str, int, float, Decimal, bool and None.

    An object that occurs twice may give the same container twice, so treat the result as read-only.
    """
    return Normalizer().run(value)


class Normalizer:
    """One walk over a value. `level` is the nesting level that a container there has, 1 at the root."""

    def __init__(
        self, default: Conversion | None = None, max_depth: int = MAX_DEPTH, max_size: int = MAX_SIZE
    ) -> None:
        self.default = default
        self.max_depth = max_depth
        self.max_size = max_size
        self.conversions: dict[type, Conversion | None] = {}
        self.path: list[str | int] = []
        self.ancestors: set[int] = set()
        # Shared references can describe far more values than memory holds. Each container is walked once
        # for each level it occurs at, and counted every time. It is kept so that its id stays its own.
        self.seen: dict[tuple[int, int], tuple[object, object, int]] = {}
        self.total = 0

    def run(self, value: object) -> object:
        try:
            return self.value(value, 1)
        except RecursionError:
            raise out_of_stack() from None

    def where(self) -> str:
        steps = (f".{step}" if str(step).isidentifier() else f"[{step!r}]" for step in self.path)
        return "$" + "".join(steps)

    def count(self, size: int) -> None:
        self.total += size
        if self.total > self.max_size:
            raise too_large(self.max_size)

    def value(self, value: Any, level: int) -> object:
        kind = type(value)
        if kind in _FINISHED:
            return value
        if kind is float:
            return value if math.isfinite(value) else None
        if kind is Decimal:
            return value if value.is_finite() else None
        identity = id(value)
        if known := self.seen.get((identity, level)):
            self.count(known[2])
            return known[1]
        if identity in self.ancestors:
            raise self.cycle(value)
        self.ancestors.add(identity)
        before = self.total
        simpler = value if kind is dict or kind is list else self.simplify(value)
        result: object
        if type(simpler) is dict:
            result = self.mapping(simpler.items(), level)
        elif type(simpler) is list:
            result = self.sequence(simpler, level)
        elif type(simpler) is _Items:
            result = self.mapping(simpler, level)
        elif type(simpler) is _Members:
            result = sorted(self.sequence(simpler, level), key=_sort_key)
        else:
            result = self.value(simpler, level)
        self.ancestors.remove(identity)
        if self.total > before:
            self.seen[identity, level] = (value, result, self.total - before)
        return result

    def simplify(self, value: Any) -> object:
        """Take an object one step toward plain data."""
        kind = type(value)
        if not getattr(kind, "__toon_refuse__", None):
            if kind not in self.conversions:
                self.conversions[kind] = find_conversion(kind, self.max_size)
            if conversion := self.conversions[kind]:
                if (simpler := self.convert(conversion, value)) is not UNSUPPORTED:
                    return simpler
            elif isinstance(value, _SEQUENCES):
                return list(value)
            elif isinstance(value, Mapping):
                return _Items(value.items())
            elif isinstance(value, Set):
                return _Members(value)
        return self.replace(value)

    def convert(self, conversion: Conversion, value: object) -> object:
        """Add the path to a refusal by `default` or by a model's serializer."""
        try:
            return conversion(value)
        except TypeError as error:
            raise self.refusal(value, str(error)) from error

    def replace(self, value: object) -> object:
        if self.default is not None:
            return self.convert(self.default, value)
        raise self.refusal(value, getattr(type(value), "__toon_refuse__", None) or "convert it with default=")

    def refusal(self, value: object, reason: str) -> Exception:
        return TypeError(f"can't write the {type(value).__qualname__} at {self.where()} as TOON: {reason}")

    def cycle(self, value: object) -> Exception:
        return ValueError(f"circular reference at {self.where()}")

    def enter(self, length: int, level: int) -> None:
        if level > self.max_depth:
            raise too_deep(self.max_depth)
        # The least that the document grows by: each value but the first needs a separator and a character.
        if length > 1:
            self.count(2 * (length - 1))

    def sequence(self, items: list[Any], level: int) -> list[object]:
        self.enter(len(items), level)
        result = list(items)
        for index, item in enumerate(items):
            if type(item) not in _FINISHED and not (type(item) is float and math.isfinite(item)):
                self.path.append(index)
                result[index] = self.value(item, level + 1)
                self.path.pop()
        return result

    def mapping(self, items: Collection[tuple[Any, Any]], level: int) -> dict[str, object]:
        self.enter(len(items), level)
        result: dict[str, object] = {}
        for key, item in items:
            if type(key) is not str:
                key = self.key(key, level)
            if key in result:
                raise ValueError(f"two keys at {self.where()} both become the string {excerpt(key)}")
            if type(item) not in _FINISHED and not (type(item) is float and math.isfinite(item)):
                self.path.append(key)
                item = self.value(item, level + 1)
                self.path.pop()
            result[key] = item
        return result

    def key(self, key: object, level: int) -> str:
        return str(key) if type(key) in (float, Decimal) else _key_text(self.value(key, level))


class _Items(list[tuple[Any, Any]]):
    """The entries of a mapping, whose keys may yet collide."""


class _Members(list[Any]):
    """The members of a set, to be sorted once they are plain."""


def _key_text(key: object) -> str:
    if isinstance(key, (list, dict)):
        return ",".join(map(_key_text, key.values() if isinstance(key, dict) else key))
    if key is None:
        return "null"
    return str(key).lower() if isinstance(key, bool) else str(key)


def _sort_key(value: Any) -> tuple[Any, ...]:
    if value is None:
        return (0,)
    if isinstance(value, str):
        return (3, value)
    if isinstance(value, list):
        return (4, list(map(_sort_key, value)))
    if isinstance(value, dict):
        return (5, [(key, _sort_key(item)) for key, item in value.items()])
    return (1 if isinstance(value, bool) else 2, value)
