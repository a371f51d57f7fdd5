"""The base of the two immutable classes."""

from typing import TYPE_CHECKING


class Frozen:
    """Refuses assignment. A frozen dataclass won't do: serializers would walk its fields."""

    __slots__ = ()

    # Hidden from type checkers, which would otherwise accept assignment to any name.
    if not TYPE_CHECKING:

        def __setattr__(self, name: str, value: object) -> None:
            raise AttributeError(f"{type(self).__name__} is immutable")

        def __delattr__(self, name: str) -> None:
            raise AttributeError(f"{type(self).__name__} is immutable")
