"""What a record's declared types say: whether each has a renderer, and where values must be untrusted."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import repeat
from types import NoneType, UnionType
from typing import Annotated, Any, Final, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from typing_extensions import NotRequired, ReadOnly, Required, is_typeddict

from promptoon.prompts._errors import REMEDY, PromptError
from promptoon.prompts._kinds import declared_fields, is_model, kind_of, kind_of_class
from promptoon.prompts._untrusted import Untrusted
from promptoon.toon import read_field

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    def _own_annotations(owner: Any) -> dict[str, Any]:
        return get_annotations(owner, format=Format.FORWARDREF)

else:
    from inspect import get_annotations

    def _own_annotations(owner: Any) -> dict[str, Any]:
        return get_annotations(owner)


# Classes that only mark a constraint: the field holds a plain str or date.
_PYDANTIC_MARKERS: Final = frozenset(
    {"EmailStr", "AwareDatetime", "NaiveDatetime", "PastDate", "FutureDate", "PastDatetime", "FutureDatetime"}
)


def resolve(annotation: object, owner: Any) -> Any:
    """`annotation` as `owner` meant it, or NameError if it names something not yet defined."""
    module = sys.modules.get(getattr(owner, "__module__", ""))
    outer = getattr(owner, "__globals__", vars(module) if module else {})
    inner = {parameter.__name__: parameter for parameter in getattr(owner, "__type_params__", ())}
    if isinstance(owner, type):
        inner[owner.__name__] = owner
        inner |= {name: value for name, value in vars(owner).items() if isinstance(value, type)}
    holder = type("Holder", (), {"__annotations__": {"it": annotation}})
    try:
        return get_type_hints(holder, outer, inner)["it"]
    except (AttributeError, TypeError) as error:
        # A name in a module that is still being imported, or a spelling that only type checkers can read.
        raise NameError(str(error)) from error


def check_fields(record: type, type_arguments: tuple[object, ...]) -> None:
    """Raise PromptError for a field with no renderer. A field whose type isn't defined yet is passed over."""
    _check_fields(record, record.__name__, set())
    for argument in type_arguments:
        _check_type(argument, f"{record.__name__}[...]", set())


class TrustCheck:
    """Refuses a plain value wherever a record's types, at any depth, say Untrusted."""

    def __init__(self) -> None:
        self._fields: dict[type, list[tuple[str, Any]]] = {}

    def check(self, value: Any, declared: Any, path: str, seen: set[tuple[int, int]]) -> None:
        if value is None or isinstance(value, Untrusted):
            return
        origin, arguments = get_origin(declared) or declared, get_args(declared)
        if origin is Untrusted:
            raise PromptError(
                f"Field {path} is declared Untrusted but holds a plain {type(value).__name__}, "
                "which wouldn't be fenced. Wrap it in Untrusted()."
            )
        if kind_of(value) in ("record", "mapping", "set", "sequence"):
            # A cycle is left for rendering to report.
            if (id(value), id(declared)) in seen:
                return
            seen.add((id(value), id(declared)))
        for step, item, inner in self._inside(value, origin, arguments):
            self.check(item, inner, path + step, seen)

    def _inside(self, value: Any, origin: Any, arguments: tuple[Any, ...]) -> list[tuple[str, Any, Any]]:
        """The step to each part of the value, the part, and its declared type."""
        if origin in (Final, NotRequired, ReadOnly, Required) and arguments:
            return [("", value, arguments[0])]
        if _is_alias(origin):
            with suppress(NameError):
                return [("", value, origin.__value__)]
        if origin in (Union, UnionType):
            options = [option for option in arguments if option is not NoneType]
            # With a real choice, such as `Untrusted[str] | str`, a plain value may be meant.
            if len(options) == 1 or all((get_origin(each) or each) is Untrusted for each in options):
                return [("", value, options[0])]
        kind = kind_of(value)
        if kind == "record":
            return [
                (f".{name}", read_field(value, name, None), inner) for name, inner in self._types(type(value))
            ]
        if kind == "mapping" and is_typeddict(origin):
            return [(f".{name}", value.get(name), inner) for name, inner in self._types(origin)]
        if kind not in ("mapping", "set", "sequence") or not arguments or not isinstance(origin, type):
            return []
        if kind == "mapping":
            return [
                ("[...]", *pair) for entry in value.items() for pair in zip(entry, arguments, strict=False)
            ]
        types = arguments if origin is tuple and ... not in arguments else repeat(arguments[0])
        return [(f"[{index}]", *pair) for index, pair in enumerate(zip(value, types, strict=False))]

    def _types(self, record: type) -> list[tuple[str, Any]]:
        if record not in self._fields:
            self._fields[record] = list(_field_types(record))
        return self._fields[record]


def _check_fields(record: type, path: str, seen: set[object]) -> None:
    if record not in seen:
        seen.add(record)
        for name, declared in _field_types(record):
            _check_type(declared, f"{path}.{name}", seen)


def _check_type(declared: Any, path: str, seen: set[object]) -> None:
    origin = get_origin(declared) or declared
    inner = list(get_args(declared))
    if origin is Annotated:
        inner = inner[:1]
    elif origin is Literal:
        inner = [type(value) for value in inner]
    elif isinstance(origin, TypeVar):
        inner = [origin.__bound__, *origin.__constraints__]
    elif hasattr(origin, "__supertype__"):
        inner = [origin.__supertype__]
    elif _is_alias(origin) and origin not in seen:
        seen.add(origin)
        with suppress(NameError):
            inner.append(resolve(origin.__value__, origin))
    elif isinstance(origin, type) and origin not in (Any, Union, UnionType):
        kind = kind_of_class(origin)
        if kind in ("custom", "secret") or _is_marker(origin):
            return
        if kind == "unknown":
            raise PromptError(f"Field {path} holds a {origin.__name__}, which has no renderer. {REMEDY}")
        if kind == "record" or is_typeddict(origin):
            _check_fields(origin, path, seen)
    for argument in inner:
        _check_type(argument, path, seen)


def _is_alias(origin: object) -> bool:
    # `typing` and `typing_extensions` may each have a class of this name.
    return type(origin).__name__ == "TypeAliasType"


def _is_marker(cls: type) -> bool:
    return cls.__name__ in _PYDANTIC_MARKERS and cls.__module__.startswith("pydantic.")


def _field_types(record: Any) -> Iterator[tuple[str, Any]]:
    """The name and type of each field that prompts show, if its annotation can be resolved yet."""
    written = {
        name: (annotation, base)
        for base in reversed(record.__mro__)
        for name, annotation in _own_annotations(base).items()
    }
    fields = dict.fromkeys(written, True) if is_typeddict(record) else declared_fields(record)
    for name, shown in fields.items():
        annotation, owner = written.get(name, (Any, record))
        if is_model(record):
            # Pydantic has already resolved local names and filled in type arguments.
            annotation = record.model_fields[name].annotation
        with suppress(NameError):
            if shown:
                yield name, resolve(annotation, owner)
