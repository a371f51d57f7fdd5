"""Make a Pydantic model of a JSON Schema."""

import json
import warnings
from typing import Any, Final
from urllib.parse import unquote

import click
from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer

from ._files import FileError, blame, describe
from ._json import format_json, read_json

# If the schema had a definition of this name, the generator would rename the root.
_ROOT: Final = "PromptoonRoot"
_SCHEMA_KEYS: Final = ("type", "properties", "enum", "$ref", "allOf", "anyOf", "oneOf")
_TYPES: Final = ("array", "boolean", "integer", "null", "number", "object", "string")
# The generator's types for other formats rewrite the text (uri), hide it (password) or need a package.
_KEPT_FORMATS: Final = ("date", "date-time", "time", "duration")


class Record(BaseModel):
    """The generator makes an optional property nullable. Null may break the schema, so it is left out."""

    @model_serializer(mode="wrap")
    def _without_absent(self, serialize: SerializerFunctionWrapHandler) -> Any:
        fields = type(self).model_fields.items()
        optional = {field.alias or name for name, field in fields if not field.is_required()}
        pairs = serialize(self).items()
        return {key: value for key, value in pairs if value is not None or key not in optional}


def load_schema(path: str) -> Any:
    warnings.filterwarnings("ignore", "Running datamodel-code-generator on Python 3.10", FutureWarning)
    try:
        import datamodel_code_generator as generator
    except ImportError:
        raise click.ClickException(
            'a JSON Schema needs datamodel-code-generator. In a checkout, run: pip install ".[schema]"'
        ) from None
    schema = json.loads(format_json(read_json(path)))  # The generator takes floats, not Decimals.
    if not isinstance(schema, dict) or not schema.keys() & _SCHEMA_KEYS:
        raise FileError(path, f"expected a JSON Schema: an object with one of {', '.join(_SCHEMA_KEYS)}")
    with blame(path):
        _prepare(schema, "#", schema)
    config = generator.GenerateConfig(
        input_file_type=generator.InputFileType.JsonSchema,
        output_model_type=generator.DataModelType.PydanticV2BaseModel,
        base_class=f"{__name__}.{Record.__name__}",
        class_name=_ROOT,
        formatters=[],
        allow_remote_refs=False,
        field_constraints=True,
        strict_nullable=True,
        use_schema_description=True,
    )
    try:
        return generator.generate_dynamic_models(schema, config=config)[_ROOT]
    except Exception as error:
        raise FileError(path, f"can't make a type of this schema: {describe(error)}") from error


def _prepare(schema: Any, place: str, root: Any) -> None:
    """Drop formats that would change text, and refuse what the generator would silently misread."""
    if isinstance(schema, list):
        for index, each in enumerate(schema):
            _prepare(each, f"{place}/{index}", root)
    if not isinstance(schema, dict):
        return
    types = schema.get("type", [])
    for name in types if isinstance(types, list) else [types]:
        if name not in _TYPES:
            raise ValueError(f"{place}: expected a type among {', '.join(_TYPES)}, but got {name!r}")
    _check_reference(str(schema.get("$ref", "#")), place, root)
    if schema.get("format") not in _KEPT_FORMATS:
        schema.pop("format", None)
    for key, inner in schema.items():
        if key in ("properties", "patternProperties", "$defs", "definitions") and isinstance(inner, dict):
            for name, each in inner.items():
                _prepare(each, f"{place}/{key}/{name}", root)
        elif key in ("items", "prefixItems", "additionalProperties", "allOf", "anyOf", "oneOf"):
            _prepare(inner, f"{place}/{key}", root)


def _check_reference(reference: str, place: str, root: Any) -> None:
    if not reference.startswith("#"):
        raise ValueError(f"{place}: $ref points outside the file; copy that schema into $defs")
    target = root
    try:
        for step in unquote(reference).split("/")[1:]:
            key = step.replace("~1", "/").replace("~0", "~")
            target = target[int(key) if isinstance(target, list) else key]
    except (LookupError, TypeError, ValueError):
        raise ValueError(f"{place}: $ref points to {reference}, which isn't defined") from None
