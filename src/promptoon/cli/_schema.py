"""Load a JSON Schema file as a type."""

from typing import Any

import click

from ._files import blame
from ._json import format_json, read_json


def load_schema(path: str) -> Any:
    try:
        from promptoon.shapes.json_schema import schema_type
    except ImportError:
        raise click.ClickException(
            'a JSON Schema needs jsonschema. In a checkout, run: pip install ".[schema]"'
        ) from None
    schema = read_json(path)
    with blame(path):
        return schema_type(format_json(schema))
