"""A reusable prompt, checked when it is defined."""

import inspect
import sys
from collections.abc import Callable
from functools import update_wrapper
from types import GenericAlias
from typing import TYPE_CHECKING, Any, Final, Generic, TypeVar, get_args, get_origin

from promptoon.prompts._annotations import check_fields, resolve
from promptoon.prompts._errors import PromptError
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
        update_wrapper(
            self, function, assigned=("__module__", "__name__", "__qualname__", "__doc__"), updated=()
        )
        self._function = function
        self._name: str = getattr(function, "__name__", type(function).__name__)
        self._record: type | None = None
        self._checked = False
        self._annotation = self._only_parameter().annotation
        self._check()

    def __call__(self, parameters: P_contra, /) -> Prompt:
        if not self._checked:
            self._check()
            if self._record is None:
                # The annotation is missing or local to a function, so only the argument can tell.
                check_fields(self._as_record(type(parameters)))
            self._checked = True
        if not (isinstance(parameters, self._record) if self._record else is_record(type(parameters))):
            expected = f"a {self._record.__name__}" if self._record else _RECORD
            raise PromptError(f"{self._name} takes {expected}, found {type(parameters).__name__}.")
        result = self._function(parameters)
        if not isinstance(result, Prompt):
            raise PromptError(f"{self._name} must return a Prompt, found {type(result).__name__}.")
        return result

    def __repr__(self) -> str:
        return f"PromptTemplate({self._name})"

    def _only_parameter(self) -> inspect.Parameter:
        parameters = list(inspect.signature(self._function, **_UNEVALUATED).parameters.values())
        if len(parameters) != 1 or parameters[0].kind > inspect.Parameter.POSITIONAL_OR_KEYWORD:
            raise PromptError(f"{self._name} must take exactly {_RECORD}, as a positional parameter.")
        return parameters[0]

    def _check(self) -> None:
        if self._annotation is inspect.Parameter.empty:
            return
        try:
            annotation = resolve(self._annotation, inspect.unwrap(self._function))
        except NameError:
            return
        self._record = self._as_record(get_origin(annotation) or annotation)
        self._checked = check_fields(self._record)

    def _as_record(self, cls: object) -> type:
        if not isinstance(cls, type) or not is_record(cls):
            raise PromptError(f"{self._name} must take {_RECORD}, found {getattr(cls, '__name__', cls)}.")
        return cls

    # `PromptTemplate[Order](lambda p: ...)` learns its record when the alias sets `__orig_class__`.
    # Unlike typing's alias, the built-in one lets the check's error through.
    if not TYPE_CHECKING:
        __class_getitem__ = classmethod(GenericAlias)

        def _take_alias(self, alias):
            [self._annotation] = get_args(alias)
            self._check()

        __orig_class__ = property(fset=_take_alias)
