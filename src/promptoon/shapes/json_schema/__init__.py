"""A JSON Schema as a reply type. Importing this needs the `schema` extra."""

from promptoon.shapes.json_schema._type import schema_type

__all__ = ["schema_type"]
