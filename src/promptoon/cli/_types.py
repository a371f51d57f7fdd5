"""Load the type that `--type` names: from a Python file, a module or a JSON Schema."""

import importlib
import json
import os
import sys
import traceback
from contextlib import redirect_stdout
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any, Final

import click

from ._files import FileError, read_text
from ._json import format_json, read_json

# Not the file's own name, which may be that of a module in use, such as `types` or `email`.
_MODULE: Final = "_promptoon_type"
_SCHEMA_KEYS: Final = ("type", "properties", "enum", "$ref", "allOf", "anyOf", "oneOf")


def load_type(reference: str) -> Any:
    if reference.lower().endswith(".json"):
        return _from_schema(reference)
    source, _, name = reference.rpartition(":")
    if not source or not name:
        raise click.ClickException(
            f"--type takes FILE.py:NAME, MODULE:NAME or SCHEMA.json, but got {reference!r}"
        )
    module = _import(source)
    try:
        return attrgetter(name)(module)
    except AttributeError:
        raise FileError(source, f"defines nothing named {name!r}") from None


def _import(source: str) -> ModuleType:
    code = read_text(source) if source.endswith(".py") else None
    # Last on the path, so that the type's neighbours can be imported but can't hide a library.
    sys.path.append(os.getcwd() if code is None else str(Path(source).resolve().parent))
    try:
        with redirect_stdout(sys.stderr):  # Standard output is for results alone.
            if code is None:
                return importlib.import_module(source)
            module = sys.modules[_MODULE] = ModuleType(_MODULE)
            module.__file__ = source
            exec(compile(code, source, "exec"), vars(module))
            return module
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
        place = f"line {frames[-1].lineno}: " if frames else ""
        raise FileError(source, place + describe(error)) from error


def _from_schema(path: str) -> Any:
    try:
        import datamodel_code_generator as generator
    except ImportError:
        raise click.ClickException(
            'a JSON Schema needs datamodel-code-generator. In a checkout, run: pip install ".[schema]"'
        ) from None
    schema = json.loads(format_json(read_json(path)))  # The generator takes floats, not Decimals.
    if not isinstance(schema, dict) or not schema.keys() & _SCHEMA_KEYS:
        raise FileError(path, f"expected a JSON Schema: an object with one of {', '.join(_SCHEMA_KEYS)}")
    config = generator.GenerateConfig(
        input_file_type=generator.InputFileType.JsonSchema,
        output_model_type=generator.DataModelType.PydanticV2BaseModel,
        class_name="Reply",
        allow_remote_refs=False,
        field_constraints=True,
        strict_nullable=True,
        use_schema_description=True,
    )
    try:
        return generator.generate_dynamic_models(schema, config=config)["Reply"]
    except Exception as error:
        raise FileError(path, f"can't make a type of this schema: {describe(error)}") from error


def describe(error: Exception) -> str:
    """An error from code that isn't ours, on one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split())}"
