"""Pydantic models to plain containers, without importing Pydantic."""

import dataclasses
from collections import deque
from collections.abc import Mapping, Set
from typing import Any, Final

from .._scalars import SCALAR_TYPES
from ._tables import table_kind

SEQUENCES: Final = (list, tuple, deque)


def is_model(kind: type) -> bool:
    """Whether Pydantic serializes this class: a model or a Pydantic dataclass."""
    return hasattr(kind, "__pydantic_serializer__") and hasattr(kind, "__pydantic_fields__")


def dump_model(model: Any) -> object:
    dumped = serialize(model)
    if type(dumped) is dict and SCALAR_TYPES.issuperset(map(type, dumped.values())):
        return dumped
    return Restorer().record(model, dumped)


def serialize(model: Any) -> object:
    """Dump in Python mode, which leaves unknown objects for `default` and secrets in their wrappers."""
    if hasattr(type(model), "model_dump"):
        return model.model_dump()
    return model.__pydantic_serializer__.to_python(model)


class Restorer:
    """Puts back what Pydantic's dump forgets, by walking it beside the value that it came from.

    It forgets the names in a named tuple or a database row, and which objects refuse to be written.
    """

    # A dump of one of these types stands, whatever it was made from.
    final_types: frozenset[type] = SCALAR_TYPES

    def value(self, original: Any, dumped: Any) -> object:
        if dumped is original or type(dumped) in self.final_types:
            return dumped
        kind = type(original)
        if self.keeps(original) or (type(dumped) is tuple and table_kind(kind) == "row"):
            return original
        if is_model(kind) or dataclasses.is_dataclass(kind):
            return self.record(original, dumped)
        if isinstance(original, SEQUENCES) and isinstance(dumped, SEQUENCES) and len(original) == len(dumped):
            items = list(map(self.value, original, dumped))
            names = getattr(kind, "_fields", None)
            return dict(zip(names, items, strict=True)) if names and isinstance(dumped, tuple) else items
        if isinstance(original, Set) and isinstance(dumped, Set) and original == dumped:
            return original
        if isinstance(original, Mapping) and isinstance(dumped, dict) and original.keys() >= dumped.keys():
            return {key: self.value(original[key], item) for key, item in dumped.items()}
        return self.rearranged(original, dumped)

    def record(self, original: Any, dumped: Any) -> object:
        if getattr(type(original), "__pydantic_root_model__", False):
            return self.value(original.root, dumped)
        if not isinstance(dumped, dict):
            return self.rearranged(original, dumped)
        fields = fields_by_key(type(original))
        extras = getattr(original, "__pydantic_extra__", None) or {}
        result = {}
        for key, item in dumped.items():
            if type(item) in self.final_types:
                result[key] = item
            elif key in fields:
                result[key] = self.value(read_field(original, fields[key][0], None), item)
            elif key in extras:
                result[key] = self.value(extras[key], item)
            else:
                result[key] = self.rearranged(original, item)
        return result

    def keeps(self, original: object) -> bool:
        """Whether an object is written in place of its dump."""
        return bool(getattr(type(original), "__toon_refuse__", None))

    def rearranged(self, original: object, dumped: object) -> object:
        """What is written for a dump that a serializer made, whose parts can't be paired with the value's."""
        return dumped


def read_field(record: Any, name: str, *default: object) -> object:
    # Reading a deprecated field as an attribute would warn.
    stored = getattr(record, "__dict__", {})
    return stored[name] if name in stored else getattr(record, name, *default)


def fields_by_key(kind: Any) -> dict[str, tuple[str, bool]]:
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
