"""Whether every value of a declared type has a renderer."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from types import NoneType, UnionType
from typing import Annotated, Any, Final, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from typing_extensions import is_typeddict

from promptoon.prompts._errors import REMEDY, PromptError
from promptoon.prompts._kinds import declared_fields, is_model, kind_of_class
from promptoon.prompts._untrusted import Untrusted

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


def untrusted_fields(record: type) -> list[str]:
    """The fields that are declared `Untrusted[T]`, alone or with None."""
    names = []
    for name, declared in _field_types(record):
        options = get_args(declared) if get_origin(declared) in (Union, UnionType) else [declared]
        if {get_origin(option) or option for option in options} - {NoneType} == {Untrusted}:
            names.append(name)
    return names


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
    elif type(origin).__name__ == "TypeAliasType" and origin not in seen:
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
