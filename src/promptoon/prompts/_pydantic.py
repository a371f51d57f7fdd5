"""Untrusted as a Pydantic type. Imported only once Pydantic asks for it."""

from functools import cache
from typing import Any, get_args

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, SchemaSerializer, core_schema

from promptoon.prompts._saved import load, save
from promptoon.prompts._untrusted import Untrusted


def untrusted_schema(source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
    """Validates from a T, an Untrusted or the saved form. The JSON schema is that of T."""
    arguments = get_args(source)
    inner = handler.generate_schema(arguments[0]) if arguments else core_schema.any_schema()
    # DSPy's own adapters dump a lone value through `TypeAdapter(type(value))` and send the result.
    alone = not arguments and handler.field_name is None
    return core_schema.no_info_wrap_validator_function(
        _validate, inner, serialization=_serialization(inner, alone=alone)
    )


@cache
def untyped_serializer() -> SchemaSerializer:
    return SchemaSerializer(core_schema.any_schema(serialization=_serialization(core_schema.any_schema())))


def _validate(value: object, validate: core_schema.ValidatorFunctionWrapHandler) -> Untrusted[Any]:
    untrusted = value if isinstance(value, Untrusted) else load(value)
    return Untrusted(validate(value if untrusted is None else untrusted.value))


def _serialization(inner: CoreSchema, *, alone: bool = False) -> core_schema.SerSchema:
    def serialize(
        value: object, dump: core_schema.SerializerFunctionWrapHandler, info: core_schema.SerializationInfo
    ) -> object:
        if not info.mode_is_json():
            return value
        saved = save(dump(value.value if isinstance(value, Untrusted) else value))
        return saved.popitem()[1] if alone else saved

    as_it_is = core_schema.any_schema(serialization=core_schema.to_string_ser_schema(when_used="json"))
    return core_schema.wrap_serializer_function_ser_schema(
        serialize,
        schema=inner,
        info_arg=True,
        return_schema=core_schema.union_schema([core_schema.dict_schema(), as_it_is]),
    )
