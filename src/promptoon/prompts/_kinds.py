"""Which rule renders a class. Both renderers and the template check ask here."""

import dataclasses
import sys
from collections.abc import Callable, Mapping, Sequence, Set
from datetime import date, time
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from pathlib import PurePath
from types import NoneType
from typing import Any, Final, Literal, TypeAlias, TypeVar
from uuid import UUID

from promptoon.prompts._errors import PromptError
from promptoon.prompts._prompt import Prompt
from promptoon.prompts._promptable import Promptable
from promptoon.prompts._untrusted import Untrusted
from promptoon.toon import read_field

T = TypeVar("T")

Kind: TypeAlias = Literal[
    "untrusted", "prompt", "custom", "scalar", "secret", "record", "mapping", "set", "sequence", "unknown"
]

SCALARS: Final = (NoneType, Enum, str, int, float, Decimal, date, time, UUID, PurePath)
MASK: Final = "**********"
BINARY: Final = (bytes, bytearray, memoryview)

_FIXED: Final = (object, NoneType, bool, int, float, Decimal, str, list, dict, Untrusted, Prompt)
_renderers: Final[dict[type, Callable[[Any], Promptable]]] = {}


def register_renderer(cls: type[T], renderer: Callable[[T], Promptable], /) -> None:
    """Render instances of `cls`, and of its subclasses, as whatever `renderer` returns for them.

    This is `__prompt__` for a class that you can't edit.

    >>> from fractions import Fraction
    >>> from promptoon import prompt
    >>> register_renderer(Fraction, lambda f: f"{f.numerator}/{f.denominator}")
    >>> prompt("Use {share}.", share=Fraction(1, 3)).text
    'Use 1/3.'
    """
    if not isinstance(cls, type) or not callable(renderer):
        raise TypeError("register_renderer() takes a class and a function")
    if cls in _FIXED:
        raise PromptError(f"The rendering of {cls.__name__} can't be replaced.")
    _renderers[cls] = renderer
    kind_of_class.cache_clear()


def kind_of(value: object) -> Kind:
    cls: type = type(value)
    return kind_of_class(cls)


@lru_cache(maxsize=1024)
def kind_of_class(cls: type) -> Kind:
    if cls is Untrusted:
        return "untrusted"
    if cls is Prompt:
        return "prompt"
    if _renderer_of(cls):
        return "custom"
    if issubclass(cls, SCALARS):
        return "scalar"
    if callable(getattr(cls, "get_secret_value", None)):
        return "secret"
    if is_record(cls):
        return "record"
    if issubclass(cls, Mapping):
        return "mapping"
    if issubclass(cls, Set):
        return "set"
    if issubclass(cls, Sequence) and not issubclass(cls, BINARY):
        return "sequence"
    return "unknown"


def stand_in(value: object) -> object:
    """What a value of the "custom" kind is rendered as."""
    renderer = _renderer_of(type(value))
    assert renderer is not None
    return renderer(value)


def _renderer_of(cls: type) -> Callable[[Any], object] | None:
    """The nearest class wins, and on one class a registered renderer beats `__prompt__`."""
    for base in cls.__mro__:
        if base in _renderers:
            return _renderers[base]
        if "__prompt__" in vars(base):
            return lambda value: value.__prompt__()
    return None


def is_record(cls: type) -> bool:
    return (
        dataclasses.is_dataclass(cls) or is_model(cls) or (issubclass(cls, tuple) and hasattr(cls, "_fields"))
    )


def is_model(cls: type) -> bool:
    # No model can exist before Pydantic is imported, so there is no need to import it.
    pydantic = sys.modules.get("pydantic.main")
    return pydantic is not None and issubclass(cls, pydantic.BaseModel)


def declared_fields(cls: Any) -> dict[str, bool]:
    """A record's field names in declaration order, each with whether prompts show it."""
    if issubclass(cls, tuple):
        return dict.fromkeys(cls._fields, True)
    infos = getattr(cls, "__pydantic_fields__", {})
    shown = {name: info.repr and not info.exclude for name, info in infos.items()}
    if dataclasses.is_dataclass(cls):
        return {field.name: field.repr and shown.get(field.name, True) for field in dataclasses.fields(cls)}
    return shown


def shown_fields(record: Any) -> list[tuple[str, object]]:
    """The names and values that prompts show of a record. A model's extra and computed fields come last."""
    cls = type(record)
    fields = [(name, read_field(record, name)) for name, shown in declared_fields(cls).items() if shown]
    if infos := getattr(cls, "__pydantic_fields__", None):
        fields = [(name, value) for name, value in fields if not _excluded(infos.get(name), value)]
    if is_model(cls):
        fields += (record.model_extra or {}).items()
        fields += [
            (name, getattr(record, name)) for name, info in cls.model_computed_fields.items() if info.repr
        ]
    return fields


def _excluded(info: object, value: object) -> bool:
    condition = getattr(info, "exclude_if", None)
    return condition is not None and bool(condition(value))
