"""A reusable prompt, checked when it is defined."""

import inspect
import sys
from collections.abc import Callable
from functools import update_wrapper
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Final, Generic, SupportsIndex, TypeVar, get_args, get_origin

from promptoon.prompts._annotations import TrustCheck, check_fields, resolve
from promptoon.prompts._errors import ENDLESS, PromptError, cannot_render
from promptoon.prompts._kinds import is_record
from promptoon.prompts._prompt import Prompt

P_contra = TypeVar("P_contra", contravariant=True)

_RECORD: Final = "one dataclass, named tuple or Pydantic model"

if sys.version_info >= (3, 14):
    from annotationlib import Format

    _UNEVALUATED: dict[str, Any] = {"annotation_format": Format.FORWARDREF}
else:
    _UNEVALUATED: dict[str, Any] = {}


class PromptTemplate(Generic[P_contra]):
    """A function from one typed record to a Prompt.

    Defining it checks that every field's type has a renderer. Forward references wait for first use.

    >>> from typing import NamedTuple
    >>> from promptoon import prompt
    >>> class Order(NamedTuple):
    ...     items: list[str]
    >>> @PromptTemplate
    ... def summary(p: Order) -> Prompt:
    ...     return prompt("Summarize {items}.", items=p.items)
    >>> summary(Order(["tea"])).text
    'Summarize ["tea"].'
    """

    def __init__(self, function: Callable[[P_contra], Prompt]) -> None:
        update_wrapper(self, function, ("__module__", "__name__", "__qualname__", "__doc__"), ())
        self._function = function
        self._name: str = getattr(function, "__name__", type(function).__name__)
        self._checked: set[type] = set()
        self._annotation = self._only_parameter().annotation
        self._check_declared()

    def __call__(self, parameters: P_contra, /) -> Prompt:
        record = type(parameters)
        if record not in self._checked:
            self._check_first_use(record)
        try:
            TrustCheck().visit(parameters, record, record.__name__)
        except RecursionError:
            raise cannot_render(parameters, "", ENDLESS) from None
        result = self._function(parameters)
        if not isinstance(result, Prompt):
            raise PromptError(f"{self._name} must return a Prompt, found {type(result).__name__}.")
        return result

    def __repr__(self) -> str:
        return f"PromptTemplate({self._name})"

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        # As a decorator it takes its function's name, so pickle can't find that function any more.
        named: object = getattr(sys.modules.get(self.__module__), self._name, None)
        return self._name if named is self else super().__reduce_ex__(protocol)

    def _only_parameter(self) -> inspect.Parameter:
        parameters = list(inspect.signature(self._function, **_UNEVALUATED).parameters.values())
        if len(parameters) != 1 or parameters[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD:
            raise PromptError(f"{self._name} must take exactly {_RECORD}, as a positional parameter.")
        return parameters[0]

    def _check_declared(self) -> type | None:
        """Check the declared record and return it, or None if its name is missing or not yet defined."""
        if self._annotation is inspect.Parameter.empty:
            return None
        try:
            annotation = resolve(self._annotation, inspect.unwrap(self._function))
        except NameError:
            return None
        return self._check_record(annotation)

    def _check_first_use(self, record: type) -> None:
        declared = self._check_declared()
        if declared is None:
            self._check_record(record)
        elif not issubclass(record, declared):
            raise PromptError(f"{self._name} takes a {declared.__name__}, found {record.__name__}.")
        self._checked.add(record)

    def _check_record(self, annotation: object) -> type:
        cls = get_origin(annotation) or annotation
        if not isinstance(cls, type) or not is_record(cls):
            raise PromptError(f"{self._name} must take {_RECORD}, found {getattr(cls, '__name__', cls)}.")
        check_fields(cls, get_args(annotation))
        return cls

    # `PromptTemplate[Order](lambda p: ...)` learns its record when the alias sets `__orig_class__`.
    # Unlike typing's alias, the built-in one lets the check's error through.
    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)

        def _take_alias(self, alias):
            [self._annotation] = get_args(alias)
            self._check_declared()

        __orig_class__ = property(fset=_take_alias)
