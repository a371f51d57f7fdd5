"""Validates what the reader gives, for a whole type or any part of it.

The reader has checked strict types already, and gives lists for tuples and text for dates, so Pydantic runs
in lax mode. Where that would differ from its validation of JSON, a part of the core schema is swapped.
"""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, Final

from pydantic_core import SchemaValidator, core_schema

from promptoon.shapes._context import CONTEXT

Schema = Mapping[str, Any]

_YEAR: Final = re.compile("[0-9]{4}")
_NOT_VALIDATED: Final = ("metadata", "serialization", "default", "expected", "members", "config")


class Validators:
    def __init__(self) -> None:
        self.definitions: dict[str, Any] = {}
        self.swaps: dict[int, Callable[[Any], Schema]] = {}
        """What to make of a part of the schema, by its id."""

    def of(self, schema: Schema, config: Any, *, omittable: bool) -> Callable[[object], object]:
        @cache
        def validator() -> SchemaValidator:
            own = self._raising(schema) if omittable else self._swapped(schema)
            others = [self._swapped(each) for ref, each in self.definitions.items() if ref != own.get("ref")]
            whole = own if own["type"] == "definitions" else core_schema.definitions_schema(own, others)
            # A model's own validator would be used in place of its schema, and knows of no swaps.
            return SchemaValidator(whole, config, _use_prebuilt=not self.swaps)

        return lambda data: validator().validate_python(data, strict=False, context=CONTEXT.get())

    def _raising(self, schema: Schema) -> Any:
        """The schema without the `OnErrorOmit` that stands for it as a whole."""
        if schema["type"] == "definition-ref":
            return self._raising(self.definitions[schema["schema_ref"]])
        own = {key: value for key, value in self._swapped(schema).items() if key != "ref"}
        if own.get("on_error") == "omit":
            return own | {"on_error": "raise"}
        if own["type"] == "union":
            choices = (each[0] if isinstance(each, tuple) else each for each in schema["choices"])
            return own | {"choices": list(map(self._raising, choices))}
        wraps = own["type"].startswith(("function", "default", "definitions", "nullable")) and "schema" in own
        return own | {"schema": self._raising(schema["schema"])} if wraps else own

    def _swapped(self, part: Any) -> Any:
        if not self.swaps:
            return part
        if type(part) in (list, tuple):
            return type(part)(map(self._swapped, part))
        if not isinstance(part, dict):
            return part
        kept = _NOT_VALIDATED if isinstance(part.get("type"), str) else ()
        copy = {key: value if key in kept else self._swapped(value) for key, value in part.items()}
        if id(part) not in self.swaps:
            return copy
        ref = {"ref": copy.pop("ref")} if "ref" in copy else {}
        return {**self.swaps[id(part)](copy), **ref}


def guard_for(kind: str, strict: bool) -> Callable[[Any], Schema] | None:
    """The swap that keeps lax mode from converting what this kind of scalar must refuse."""
    is_dated = kind in ("date", "datetime")
    is_text = is_dated or kind in ("time", "timedelta")
    if not (is_dated or (strict and (is_text or kind in ("int", "float", "bool", "str")))):
        return None

    def check(value: object) -> object:
        if is_dated and isinstance(value, int | str) and _YEAR.fullmatch(str(value)):
            raise ValueError("expected a whole date")  # Pydantic would take it for seconds since 1970.
        if strict and not (is_text and isinstance(value, str)):
            _strict_validator(kind).validate_python(value)
        return value

    return partial(core_schema.no_info_before_validator_function, check)


@cache
def _strict_validator(kind: str) -> SchemaValidator:
    return SchemaValidator({"type": kind, "strict": True})


def eagerly(schema: Any) -> Schema:
    """A generator whose items are checked now, while the reply can still be refused."""
    return core_schema.chain_schema([schema | {"type": "list"}, core_schema.generator_schema()])
