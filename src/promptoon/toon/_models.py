"""Pydantic models and dataclasses to plain containers, without importing Pydantic."""

import dataclasses
from collections import deque
from collections.abc import Mapping, Set
from typing import Any, Final

from ._scalars import SCALAR_TYPES

_SEQUENCES: Final = (list, tuple, deque)


def is_model(kind: type) -> bool:
    """Whether Pydantic serializes this class: a model or a Pydantic dataclass."""
    return hasattr(kind, "__pydantic_serializer__") and hasattr(kind, "__pydantic_fields__")


def dump_dataclass(value: Any, for_prompt: bool) -> dict[str, Any]:
    fields = dataclasses.fields(value)
    return {field.name: getattr(value, field.name) for field in fields if field.repr or not for_prompt}


def dump_model(model: Any, for_prompt: bool) -> object:
    """Dump in Python mode, which leaves unknown objects for `default` and secrets in their wrappers."""
    if hasattr(type(model), "model_dump"):
        dumped = model.model_dump()
    else:
        dumped = model.__pydantic_serializer__.to_python(model)
    if not for_prompt and type(dumped) is dict and SCALAR_TYPES.issuperset(map(type, dumped.values())):
        return dumped
    return _restore_fields(model, dumped, for_prompt)


def _restore(original: Any, dumped: Any, for_prompt: bool) -> object:
    """Put back what Pydantic's dump forgets, by walking it beside the value that it came from.

    It forgets the names in a named tuple, which objects refuse to be written, and `repr=False`.
    """
    if dumped is original or type(dumped) in SCALAR_TYPES:
        return dumped
    kind = type(original)
    if getattr(kind, "__toon_refuse__", None):
        return original
    if is_model(kind) or dataclasses.is_dataclass(kind):
        return _restore_fields(original, dumped, for_prompt)
    if isinstance(original, _SEQUENCES) and isinstance(dumped, _SEQUENCES) and len(original) == len(dumped):
        items = [_restore(*pair, for_prompt) for pair in zip(original, dumped, strict=True)]
        names = getattr(kind, "_fields", None)
        return dict(zip(names, items, strict=True)) if names and isinstance(dumped, tuple) else items
    if isinstance(original, Set) and isinstance(dumped, Set) and original == dumped:
        return original
    if isinstance(original, Mapping) and isinstance(dumped, dict) and original.keys() >= dumped.keys():
        return {key: _restore(original[key], item, for_prompt) for key, item in dumped.items()}
    return _without(dumped, _hidden_keys(original)) if for_prompt else dumped


def _restore_fields(original: Any, dumped: Any, for_prompt: bool) -> object:
    if getattr(type(original), "__pydantic_root_model__", False):
        return _restore(original.root, dumped, for_prompt)
    if not isinstance(dumped, dict):
        return _without(dumped, _hidden_keys(original)) if for_prompt else dumped
    fields = _fields_by_key(type(original))
    extras = getattr(original, "__pydantic_extra__", None) or {}
    result = {}
    for key, item in dumped.items():
        name, shown = fields.get(key, (None, True))
        if for_prompt and not shown:
            continue
        if type(item) in SCALAR_TYPES:
            result[key] = item
        elif name is not None:
            result[key] = _restore(_read_field(original, name), item, for_prompt)
        elif key in extras:
            result[key] = _restore(extras[key], item, for_prompt)
        else:
            result[key] = _without(item, _hidden_keys(original)) if for_prompt else item
    return result


def _read_field(record: Any, name: str) -> object:
    # Reading a deprecated field as an attribute would warn.
    stored = getattr(record, "__dict__", {})
    return stored[name] if name in stored else getattr(record, name, None)


def _hidden_keys(value: object) -> set[str]:
    """Every key that stands for a `repr=False` field anywhere in the value.

    When a serializer has rearranged a value, its dump can't be paired with it, and all of these go.
    """
    hidden: set[str] = set()
    seen: dict[int, object] = {}
    pending = [value]
    while pending:
        if id(item := pending.pop()) in seen:
            continue
        seen[id(item)] = item
        if is_model(type(item)) or dataclasses.is_dataclass(type(item)):
            fields = _fields_by_key(type(item))
            hidden.update(key for key, (_, shown) in fields.items() if not shown)
            pending += [_read_field(item, name) for name in {name for name, _ in fields.values()}]
        elif isinstance(item, (*_SEQUENCES, Set, Mapping)):
            pending += item.values() if isinstance(item, Mapping) else item
    return hidden


def _without(dumped: Any, keys: set[str]) -> object:
    if keys and isinstance(dumped, dict):
        return {key: _without(item, keys) for key, item in dumped.items() if key not in keys}
    if keys and isinstance(dumped, _SEQUENCES):
        return [_without(item, keys) for item in dumped]
    return dumped


def _fields_by_key(kind: Any) -> dict[str, tuple[str, bool]]:
    """Map each key that a field may be dumped under to the field's name and its `repr` flag."""
    if not is_model(kind):
        return {field.name: (field.name, field.repr) for field in dataclasses.fields(kind)}
    infos = dict(kind.__pydantic_fields__)
    infos.update({name: found.info for name, found in kind.__pydantic_decorators__.computed_fields.items()})
    config = getattr(kind, "model_config", None) or getattr(kind, "__pydantic_config__", {})
    by_name = {name: (name, info.repr) for name, info in infos.items()}
    by_alias = {
        getattr(info, "serialization_alias", None) or info.alias or name: by_name[name]
        for name, info in infos.items()
    }
    return by_name | by_alias if config.get("serialize_by_alias") else by_alias | by_name
