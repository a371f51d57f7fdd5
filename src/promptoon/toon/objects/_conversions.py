"""One step from a Python object toward plain data. Third-party types are known without importing them."""

import dataclasses
import ipaddress
import sys
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from itertools import accumulate
from operator import attrgetter, mul
from pathlib import PurePath
from typing import Any, Final, TypeAlias
from uuid import UUID

from .._limits import too_large
from ._durations import format_duration, format_timedelta
from ._models import dump_model, is_model
from ._tables import table_conversion

Conversion: TypeAlias = Callable[[Any], object]

UNSUPPORTED: Final = object()

_TEXT_TYPES: Final = (
    UUID,
    PurePath,
    ipaddress.IPv4Address,
    ipaddress.IPv6Address,
    ipaddress.IPv4Network,
    ipaddress.IPv6Network,
)
# `str` of a secret is its mask.
_PYDANTIC_TEXT_TYPES: Final = {
    "pydantic.types": ("Secret", "SecretStr"),
    "pydantic.networks": ("AnyUrl", "_BaseMultiHostUrl", "NameEmail"),
    "pydantic_core": ("Url", "MultiHostUrl"),
}
# The base class's own method, because a subclass may override it.
_SCALAR_BASES: Final[dict[type, Conversion]] = {
    str: str.__str__,
    int: int.__int__,
    float: float.__float__,
    Decimal: Decimal,
}


def find_conversion(kind: type, max_size: int) -> Conversion | None:
    """Give the function that simplifies instances of `kind`. It may still answer UNSUPPORTED."""
    if issubclass(kind, Enum):
        return attrgetter("value")
    if conversion := table_conversion(kind, max_size):
        return conversion
    if is_model(kind):
        return dump_model
    if issubclass(kind, getattr(sys.modules.get("pydantic.types"), "SecretBytes", ())):
        return lambda secret: str(secret)[2:-1]  # Its mask is a bytes literal.
    if issubclass(kind, _TEXT_TYPES) or _is_pydantic_text(kind):
        return str
    if dataclasses.is_dataclass(kind):
        return lambda value: {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return lambda value: dict(zip(value._fields, value, strict=True))
    if issubclass(kind, (date, time)):
        return lambda moment: moment.isoformat()
    if issubclass(kind, timedelta):
        return format_timedelta
    for base, conversion in _SCALAR_BASES.items():
        if issubclass(kind, base):
            return conversion
    if numpy := sys.modules.get("numpy"):
        if issubclass(kind, numpy.ndarray):
            return lambda array: _convert_array(array, max_size)
        if issubclass(kind, numpy.generic):
            return _convert_numpy_scalar
    return None


def _is_pydantic_text(kind: type) -> bool:
    return any(
        issubclass(kind, getattr(sys.modules.get(module), name, ()))
        for module, names in _PYDANTIC_TEXT_TYPES.items()
        for name in names
    )


def _convert_array(array: Any, max_size: int) -> object:
    # A broadcast view can have far more elements than memory.
    if max(accumulate(array.shape, mul), default=0) > max_size:
        raise too_large(max_size)
    numpy = sys.modules["numpy"]
    if array is getattr(sys.modules.get("numpy.ma"), "masked", None):
        return None
    if array.ndim == 0:
        return array[()]
    if isinstance(array, numpy.matrix):  # Its rows are matrices again, without end.
        return numpy.asarray(array)
    # `tolist` would widen short floats, turn fine times into integers and drop a record's field names.
    return array.tolist() if array.dtype.kind in "biuU" or array.dtype == numpy.float64 else list(array)


def _convert_numpy_scalar(value: Any) -> object:
    numpy = sys.modules["numpy"]
    code = value.dtype.kind
    if code in "biu":
        return value.item()
    if code == "f":
        return Decimal(numpy.format_float_scientific(value))
    if code in "mM" and numpy.isnat(value):
        return None
    if code == "M":
        return str(value)
    if code == "m" and numpy.datetime_data(value.dtype)[0] == "ns":
        return format_duration(int(value.astype("timedelta64[ns]").item()))
    if code == "m" and isinstance(value.item(), timedelta):
        return value.item()
    if value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    return UNSUPPORTED
