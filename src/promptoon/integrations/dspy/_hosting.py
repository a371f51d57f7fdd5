"""What prompts need in a process that runs DSPy, under any adapter. `prompts` looks this module up by name.

DSPy turns values into text with `str()` and offers no hook, so the stack has to tell who is asking.
"""

import logging
import sys
from collections.abc import Iterator
from traceback import walk_stack
from typing import Any, Final

import dspy

from promptoon.integrations.dspy._inputs import render_type
from promptoon.prompts import Fences, Prompt, write_data


def _render_tool(tool: Any) -> Any:
    return {"name": tool.name, "description": (tool.desc or "").strip(), "args": tool.args or {}}


RENDERERS: Final = {
    dspy.Type: render_type,
    dspy.Tool: _render_tool,
    dspy.Example: lambda example: dict(example.items()),
}

# Where DSPy's optimizers turn examples into text, for the model that proposes instructions.
_OPTIMIZER_STEPS: Final = (
    ("dspy.propose.utils", "create_example_string"),
    ("dspy.propose.dataset_summary_generator", "create_dataset_summary"),
    ("dspy.teleprompt.gepa.gepa_utils", "make_reflective_dataset"),
)
# The functions through which an Example, a dataclass or a model shows its fields.
_SHOWING: Final = ("__str__", "__format__", "__repr__", "__repr_str__", "<genexpr>", "wrapper")
_PREDICT: Final = "dspy.predict.predict"


def _callers() -> Iterator[tuple[str, str]]:
    """The module and the function of whoever asked for a value's text, and then of their callers."""
    for frame, _ in walk_stack(sys._getframe()):
        module = frame.f_globals.get("__name__", "")
        if module != __name__ and frame.f_code.co_name not in _SHOWING:
            yield module, frame.f_code.co_name


def _fenced_for_optimizer(value: object) -> str | None:
    # Only the direct caller counts, so a metric or a program that an optimizer runs gets no exemption.
    if next(_callers(), None) not in _OPTIMIZER_STEPS:
        return None
    return value.text if isinstance(value, Prompt) else write_data(value, Fences())


def stringify(untrusted: object) -> str | None:
    """`str()` of an Untrusted: its fence for an optimizer, its repr for DSPy's warnings, and else nothing."""
    if next((module for module, _ in _callers() if "logging" not in module), None) == _PREDICT:
        return repr(untrusted)
    return _fenced_for_optimizer(untrusted)


def represent(value: object, redacted: str) -> str:
    """`repr()` of an Untrusted or a Prompt."""
    if (text := _fenced_for_optimizer(value)) is not None:
        return text
    # DSPy's own adapters fall back to `str()` of a container that they can't serialize.
    if any(module == "dspy.adapters.utils" for module, _ in _callers()):
        raise TypeError(f"this DSPy adapter would send {redacted} in place of the value: use ToonAdapter")
    return redacted


def quiet_type_warnings() -> None:
    """DSPy can't check a value against `Untrusted[T]`, and would warn of a mismatch on every call."""
    logging.getLogger(_PREDICT).addFilter(_is_fair_warning)


def _is_fair_warning(record: logging.LogRecord) -> bool:
    """The warning stays for a plain value under another adapter, which sends it with no fence."""
    arguments: Any = record.args if isinstance(record.args, tuple) else ()
    marks = ["Untrusted(", *(["Untrusted["] if hasattr(dspy.settings.adapter, "fence_tool_results") else [])]
    is_fenced = any(mark in repr(each) for each in arguments[1:] for mark in marks)
    return not (str(record.msg).startswith("Type mismatch") and is_fenced)
