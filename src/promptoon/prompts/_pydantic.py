"""Untrusted and Prompt as Pydantic types. Imported only once Pydantic asks for them."""

from functools import cache
from typing import Any, get_args

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, PydanticSerializationUnexpectedValue, SchemaSerializer, core_schema

from promptoon.prompts._prompt import Prompt
from promptoon.prompts._saved import load, save, save_prompt
from promptoon.prompts._untrusted import Untrusted


def schema(cls: type, source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
    """An `Untrusted[T]` validates from a T, an Untrusted or its saved form, and has T's JSON schema.

    A Prompt validates only from a Prompt, so that no input can become a trusted one.
    """
    arguments = get_args(source)
    # DSPy's own adapters dump a lone value through `TypeAdapter(type(value))`, and send the result.
    alone = not arguments and handler.field_name is None
    if cls is Prompt:
        return core_schema.is_instance_schema(
            Prompt,
            serialization=_serialization(cls, core_schema.any_schema(), alone),
            metadata={"pydantic_js_functions": [lambda *_: {"type": "string"}]},
        )
    inner = handler.generate_schema(arguments[0]) if arguments else core_schema.any_schema()
    return core_schema.no_info_wrap_validator_function(
        _validate, inner, serialization=_serialization(cls, inner, alone)
    )


@cache
def untyped_serializer(cls: type) -> SchemaSerializer:
    serialization = _serialization(cls, core_schema.any_schema(), alone=False)
    return SchemaSerializer(core_schema.any_schema(serialization=serialization))


def _validate(value: object, validate: core_schema.ValidatorFunctionWrapHandler) -> Untrusted[Any]:
    untrusted = value if isinstance(value, Untrusted) else load(value)
    return Untrusted(validate(value if untrusted is None else untrusted.value))


def _serialization(cls: type, inner: CoreSchema, alone: bool) -> core_schema.SerSchema:
    def serialize(
        value: object, dump: core_schema.SerializerFunctionWrapHandler, info: core_schema.SerializationInfo
    ) -> object:
        if cls is Untrusted and info.mode_is_json():
            # A plain value that was assigned to the field, without validation, is fenced as well.
            saved = save(dump(value.value if isinstance(value, Untrusted) else value))
            return saved.popitem()[1] if alone else saved
        if not isinstance(value, cls):
            # In a union, Pydantic goes on to the next member.
            raise PydanticSerializationUnexpectedValue(f"Expected {cls.__name__}")
        if isinstance(value, Prompt) and info.mode_is_json():
            return value.text if alone else save_prompt(value)
        return value

    # In Python mode this hands the object over as it is. With no schema, Pydantic would serialize it again.
    as_it_is = core_schema.any_schema(serialization=core_schema.to_string_ser_schema(when_used="json"))
    return core_schema.wrap_serializer_function_ser_schema(
        serialize,
        schema=inner,
        info_arg=True,
        return_schema=core_schema.union_schema([core_schema.dict_schema(), as_it_is]),
    )
