"""The static type of what a prompt can hold."""

from collections.abc import ItemsView, Iterator, Set
from dataclasses import Field
from datetime import date, time
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, TypeAlias, TypeVar
from uuid import UUID

from typing_extensions import TypeAliasType

from promptoon.prompts._prompt import Prompt
from promptoon.prompts._untrusted import Untrusted

T_co = TypeVar("T_co", covariant=True)


class _Sequence(Protocol[T_co]):
    """A `Sequence` other than bytes and bytearray, whose `__contains__` doesn't take any object."""

    def __contains__(self, value: object, /) -> bool: ...
    def __getitem__(self, index: int, /) -> T_co: ...
    def __reversed__(self) -> Iterator[T_co]: ...


class _Mapping(Protocol[T_co]):
    """A `Mapping` that is covariant in its keys too."""

    def items(self) -> ItemsView[T_co, T_co]: ...


class _TypedDict(Protocol):
    __required_keys__: ClassVar[frozenset[str]]


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]


class _Model(Protocol):
    @property
    def model_fields_set(self) -> set[str]: ...


class _Secret(Protocol):
    def get_secret_value(self) -> object: ...


class _Custom(Protocol):
    def __prompt__(self) -> "Promptable": ...


if TYPE_CHECKING:
    _Scalar: TypeAlias = str | int | float | Decimal | date | time | UUID | PurePath | Enum | None
    _Opaque: TypeAlias = Prompt | _TypedDict | _Dataclass | _Model | _Secret | _Custom

    Promptable: TypeAlias = (
        _Scalar
        | _Opaque
        | Untrusted["Promptable"]
        | tuple["Promptable", ...]
        | Set["Promptable"]
        | _Sequence["Promptable"]
        | _Mapping["Promptable"]
    )
    """Any value that has a renderer, as far as a type checker can tell."""
else:
    # Tools that read annotations, such as Pydantic, can't use the protocols. Rendering checks the value.
    Promptable = TypeAliasType("Promptable", Any)
