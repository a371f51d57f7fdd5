"""Whether every value of a declared type has a renderer."""

import sys
from collections.abc import Iterator
from types import SimpleNamespace, UnionType
from typing import Annotated, Any, Final, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

from typing_extensions import is_typeddict

from promptoon.prompts._errors import REMEDY, PromptError
from promptoon.prompts._kinds import declared_fields, is_model, kind_of_class

if sys.version_info >= (3, 14):
    from annotationlib import Format, get_annotations

    def own_annotations(owner: Any) -> dict[str, Any]:
        return get_annotations(owner, format=Format.FORWARDREF)

else:
    from inspect import get_annotations

    def own_annotations(owner: Any) -> dict[str, Any]:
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
    return get_type_hints(SimpleNamespace(__annotations__={"it": annotation}), outer, inner)["it"]


def check_fields(record: type) -> bool:
    """Raise PromptError for a field with no renderer. False if a forward reference hid some field."""
    check = _Check()
    check.fields(record, record.__name__)
    return check.complete


class _Check:
    def __init__(self) -> None:
        self.complete = True
        self._seen: set[object] = set()

    def fields(self, record: type, path: str) -> None:
        if self._is_new(record):
            for name, annotation, owner in _annotated_fields(record):
                try:
                    self._type(resolve(annotation, owner), f"{path}.{name}")
                except NameError:
                    self.complete = False

    def _is_new(self, definition: object) -> bool:
        new = definition not in self._seen
        self._seen.add(definition)
        return new

    def _type(self, annotation: Any, path: str) -> None:
        origin = get_origin(annotation) or annotation
        inner = list(get_args(annotation))
        if origin is Annotated:
            inner = inner[:1]
        elif origin is Literal:
            inner = [type(value) for value in inner]
        elif isinstance(origin, TypeVar):
            inner = [origin.__bound__, *origin.__constraints__]
        elif hasattr(origin, "__supertype__"):
            inner = [origin.__supertype__]
        elif type(origin).__name__ == "TypeAliasType":
            inner += [resolve(origin.__value__, origin)] if self._is_new(origin) else []
        elif origin not in (Any, Union, UnionType) and isinstance(origin, type):
            kind = kind_of_class(origin)
            if kind in ("custom", "secret") or _is_marker(origin):
                return
            if kind == "unknown":
                raise PromptError(f"Field {path} holds a {origin.__name__}, which has no renderer. {REMEDY}")
            if kind == "record" or is_typeddict(origin):
                self.fields(origin, path)
        for argument in inner:
            self._type(argument, path)


def _is_marker(cls: type) -> bool:
    return cls.__name__ in _PYDANTIC_MARKERS and cls.__module__.startswith("pydantic.")


def _annotated_fields(record: Any) -> Iterator[tuple[str, object, type]]:
    """Each shown field's name and annotation, and the class in whose scope that was written."""
    names = own_annotations(record) if is_typeddict(record) else None
    declared = {
        name: (annotation, base)
        for base in reversed(record.__mro__)
        for name, annotation in own_annotations(base).items()
    }
    for name in names or [name for name, shown in declared_fields(record).items() if shown]:
        annotation, owner = declared.get(name, (Any, record))
        # Pydantic has already resolved local names and filled in type arguments.
        yield name, record.model_fields[name].annotation if is_model(record) else annotation, owner
