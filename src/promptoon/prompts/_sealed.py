"""The base of Untrusted and Prompt: immutable, and never taken apart by someone else's serializer."""

import sys
from traceback import walk_stack
from typing import TYPE_CHECKING, Final

# Where DSPy's optimizers turn examples into text, for the model that proposes instructions.
_OPTIMIZER_STEPS: Final = (
    ("dspy.propose.utils", "create_example_string"),
    ("dspy.propose.dataset_summary_generator", "create_dataset_summary"),
    ("dspy.teleprompt.gepa.gepa_utils", "make_reflective_dataset"),
)
# The functions through which an Example, a dataclass or a model shows its fields.
_SHOWING: Final = ("__str__", "__format__", "__repr__", "__repr_str__", "<genexpr>", "wrapper")


class _Serializer:
    """Pydantic looks for a serializer on any object that it meets in an untyped list, dict or field."""

    def __get__(self, instance: object, owner: type) -> object:
        if instance is None:
            raise AttributeError("__pydantic_serializer__")
        from promptoon.prompts._pydantic import untyped_serializer

        return untyped_serializer(owner)


class Sealed:
    """A frozen dataclass wouldn't do, because serializers write out a dataclass's fields."""

    __slots__ = ()

    # Python, Pydantic and DSPy look these up by name. They are hidden from type checkers, which would
    # otherwise accept assignment to any attribute.
    if not TYPE_CHECKING:
        __pydantic_serializer__ = _Serializer()

        def __setattr__(self, name, value):
            raise AttributeError(f"{type(self).__name__} is immutable")

        def __delattr__(self, name):
            raise AttributeError(f"{type(self).__name__} is immutable")

        @classmethod
        def __get_pydantic_core_schema__(cls, source, handler):
            from promptoon.prompts._pydantic import schema

            return schema(cls, source, handler)

        def toDict(self):
            """The saved form, which `dspy.Example` asks for when a program is saved as JSON."""
            return self.__pydantic_serializer__.to_python(self, mode="json")


def keep_from_model(redacted: str) -> str:
    """A redacted repr, or TypeError if one of DSPy's own adapters is about to send it as the value.

    They fall back to `str()` of a container that they can't serialize, and offer no hook to stop that.
    """
    module = sys.modules.get("dspy.adapters.utils")
    if module and any(frame.f_globals is vars(module) for frame, _ in walk_stack(sys._getframe())):
        raise TypeError(f"this DSPy adapter would send {redacted} in place of the value: use ToonAdapter")
    return redacted


def is_optimizer_asking() -> bool:
    """Whether the text being made is for one of DSPy's optimizers, which use `str()` and offer no hook.

    Only the direct caller counts, so a metric or a program that an optimizer runs gets no exemption.
    """
    for frame, _ in walk_stack(sys._getframe(1)):
        if frame.f_code.co_name not in _SHOWING:
            return (frame.f_globals.get("__name__"), frame.f_code.co_name) in _OPTIMIZER_STEPS
    return False
