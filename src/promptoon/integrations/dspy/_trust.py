"""Marks as Untrusted the plain values that were passed where a type says Untrusted."""

import dataclasses
import logging
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import dspy
from pydantic import BaseModel
from typing_extensions import is_typeddict

from promptoon.prompts import Untrusted


def _is_fair_warning(record: logging.LogRecord) -> bool:
    """DSPy can't check a value against `Untrusted[T]`, and would warn of a mismatch on every call.

    The warning stays for a plain value under another adapter, which sends it with no fence.
    """
    arguments = record.args if isinstance(record.args, tuple) else ()
    marks = ["Untrusted(", *(["Untrusted["] if hasattr(dspy.settings.adapter, "fence_tool_results") else [])]
    is_fenced = any(mark in repr(each) for each in arguments[1:] for mark in marks)
    return not (str(record.msg).startswith("Type mismatch") and is_fenced)


logging.getLogger("dspy.predict.predict").addFilter(_is_fair_warning)


def distrust(value: Any, annotation: Any) -> object:
    """The value with an Untrusted wherever the annotation has one."""
    if value is None or isinstance(value, Untrusted) or not _mentions_untrusted(annotation, set()):
        return value
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Untrusted:
        return Untrusted(value)
    if origin is Annotated:
        return distrust(value, arguments[0])
    if origin in (Union, UnionType):
        for branch in arguments:
            value = distrust(value, branch)
        return value
    if fields := _fields(origin):
        if isinstance(value, dict):
            return {key: distrust(item, fields.get(key)) for key, item in value.items()}
        return (
            _distrust_record(value, fields)
            if isinstance(origin, type) and type(value) is not str
            else Untrusted(value)
        )
    if isinstance(value, dict) and len(arguments) == 2:
        if _mentions_untrusted(arguments[0], set()):
            return Untrusted(value)
        return {key: distrust(item, arguments[1]) for key, item in value.items()}
    if isinstance(value, list | tuple) and arguments:
        kinds = (
            arguments if origin is tuple and len(arguments) == len(value) and ... not in arguments else None
        )
        if kinds or len(arguments) == 1 or ... in arguments:
            return [
                distrust(item, kinds[index] if kinds else arguments[0]) for index, item in enumerate(value)
            ]
    # Where the value doesn't follow its type, fencing too much is the safe mistake.
    return Untrusted(value)


def _distrust_record(value: Any, fields: dict[str, Any]) -> object:
    marked = {
        name: distrust(getattr(value, name), kind) for name, kind in fields.items() if hasattr(value, name)
    }
    if isinstance(value, BaseModel):
        return value.model_copy(update=marked)
    if dataclasses.is_dataclass(value):
        return {
            each.name: marked[each.name]
            for each in dataclasses.fields(value)
            if each.repr and each.name in marked
        }
    return marked if hasattr(value, "_fields") else Untrusted(value)


def _fields(kind: Any) -> dict[str, Any]:
    if not isinstance(kind, type):
        return {}
    if issubclass(kind, BaseModel):
        return {name: info.annotation for name, info in kind.model_fields.items()}
    if dataclasses.is_dataclass(kind) or is_typeddict(kind) or hasattr(kind, "_fields"):
        try:
            return get_type_hints(kind)
        except NameError:  # written as text, with names that were local to a function
            hints = kind.__annotations__.items()
            return {name: Untrusted if "Untrusted" in str(hint) else Any for name, hint in hints}
    return {}


def _mentions_untrusted(annotation: Any, seen: set[int]) -> bool:
    origin = get_origin(annotation) or annotation
    if origin is Untrusted:
        return True
    if origin is str or id(annotation) in seen:
        return False
    inner = [*get_args(annotation), *_fields(origin).values()]
    if type(origin).__name__ == "TypeAliasType":
        inner.append(origin.__value__)
    if isinstance(annotation, type) or type(annotation).__name__ == "TypeAliasType":
        seen.add(id(annotation))
    return any(_mentions_untrusted(each, seen) for each in inner)
