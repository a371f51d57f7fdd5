"""A JSON Schema of a layout, for servers that take no grammar.

It holds structure, types and choices. Descriptions and bounds are in the layout, and some providers would
bill them twice.
"""

from typing import Any, Final, Literal

from promptoon.replies.layouts import Plan, can_be_filled
from promptoon.shapes import Choice, Columns, Cycle, Items, Map, Record, Scalar, Shape, Union

Dialect = Literal["any", "openai", "anthropic"]
Schema = dict[str, Any]

_TYPES: Final = {"decimal": "number", **{kind: kind for kind in ("integer", "number", "boolean", "null")}}
_LABEL_TYPES: Final = {str: "string", bool: "boolean", int: "integer", float: "number", type(None): "null"}
# The formats time and date-time demand a UTC offset, which would make a model invent one.
_FORMATS: Final = ("date", "uuid")
_OPENAI_LIMITS: Final = {"levels": 10, "properties": 5000, "choices": 1000, "characters": 120_000}


class _Inexpressible(Exception):
    """The dialect would rule out a value of the type."""


def json_schema(plan: Plan, dialect: Dialect) -> Schema | None:
    if not plan.is_json or (dialect != "any" and not plan.wrapper and not isinstance(plan.root, Record)):
        return None
    writer = _Writer(plan, dialect)
    try:
        schema = writer.value(plan.root, 1)
    except _Inexpressible:
        return None
    if plan.wrapper:
        schema = _object({plan.wrapper: schema}, [plan.wrapper], False)
    if dialect == "openai" and any(writer.sizes[name] > most for name, most in _OPENAI_LIMITS.items()):
        return None
    return schema | ({"$defs": writer.definitions} if writer.definitions else {})


class _Writer:
    def __init__(self, plan: Plan, dialect: Dialect) -> None:
        self._plan = plan
        self._dialect = dialect
        self._is_strict = dialect != "any"
        self._names: dict[Shape, str] = {}
        self._records: dict[Shape, Schema] = {}
        self.definitions: dict[str, Schema] = {}
        self.sizes = dict.fromkeys(_OPENAI_LIMITS, 0)

    def value(self, shape: Shape, level: int) -> Schema:
        if isinstance(shape, Scalar):
            format_ = {"format": shape.kind} if shape.kind in _FORMATS else {}
            return {"type": _TYPES.get(shape.kind, "string"), **format_}
        if isinstance(shape, Choice):
            return self._choice([option.label for option in shape.options])
        if isinstance(shape, Union):
            return _any_of([self.value(each, level) for each in shape.branches])
        if isinstance(shape, Cycle):
            return self._cycle(shape.target(), level)
        self.sizes["levels"] = max(self.sizes["levels"], level + bool(self._plan.wrapper))
        if isinstance(shape, Items):
            return self._list(shape, level)
        if isinstance(shape, Record):
            return self._record(shape, level)
        if self._is_strict:
            raise _Inexpressible
        if isinstance(shape, Map):
            return {"type": "object", "additionalProperties": self.value(shape.value, level + 1)}
        # Some servers take an empty schema for an object.
        return {"type": ["object", "array", "string", "number", "boolean", "null"]}

    def _choice(self, labels: list[object]) -> Schema:
        self.sizes["choices"] += len(labels)
        self.sizes["characters"] += sum(len(str(label)) for label in labels)
        by_type: dict[str, list[object]] = {}
        for label in labels:
            if type(label) not in _LABEL_TYPES:
                raise _Inexpressible
            by_type.setdefault(_LABEL_TYPES[type(label)], []).append(label)
        return _any_of([{"type": name, "enum": each} for name, each in by_type.items()])

    def _cycle(self, target: Shape, level: int) -> Schema:
        if self._dialect == "anthropic":
            raise _Inexpressible
        if target not in self._names:
            name = self._names[target] = f"part{len(self._names)}"
            self.definitions[name] = self.value(target, level)
        return {"$ref": f"#/$defs/{self._names[target]}"}

    def _row(self, header: Columns, level: int) -> Schema:
        return self._tuple(
            [
                self._row(group, level + 1) if group else self.value(each.shape, level + 1)
                for each, group in header
            ]
        )

    def _tuple(self, cells: list[Schema]) -> Schema:
        """The strict dialects can't type a position, so there the reader alone checks each cell's type."""
        items = {"items": _any_of(cells)} if self._is_strict and cells else {"prefixItems": cells}
        if self._is_strict and not cells:
            raise _Inexpressible
        width = {} if self._dialect == "anthropic" else {"minItems": len(cells), "maxItems": len(cells)}
        return {"type": "array", **items, **width}

    def _list(self, shape: Items, level: int) -> Schema:
        if header := self._plan.header(shape):
            return {"type": "array", "items": self._row(header, level + 1)}
        cells = [self.value(each, level + 1) for each in shape.members]
        return {"type": "array", "items": _any_of(cells)} if shape.item else self._tuple(cells)

    def _record(self, shape: Record, level: int) -> Schema:
        needs_all = self._dialect == "openai"
        if (needs_all and not all(map(can_be_filled, shape.fields))) or (self._is_strict and shape.extra):
            raise _Inexpressible
        if shape in self._records:
            return self._shared(shape)
        self.sizes["properties"] += len(shape.fields)
        self.sizes["characters"] += sum(len(each.key) for each in shape.fields)
        properties = {each.key: self.value(each.shape, level + 1) for each in shape.fields}
        required = [each.key for each in shape.fields if each.required or needs_all]
        extra = self.value(shape.extra, level + 1) if shape.extra else False
        self._records[shape] = _object(properties, required, extra)
        return self._records[shape]

    def _shared(self, shape: Record) -> Schema:
        """A record that is used again is defined once, so that the schema grows no faster than the type."""
        name = self._names.setdefault(shape, f"part{len(self._names)}")
        self.definitions[name] = self._records[shape]
        return {"$ref": f"#/$defs/{name}"}


def _object(properties: dict[str, Schema], required: list[str], extra: Schema | bool) -> Schema:
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": extra}


def _any_of(schemas: list[Schema]) -> Schema:
    unique: list[Schema] = []
    for each in (option for schema in schemas for option in schema.get("anyOf", [schema])):
        # Compared as text, since Python holds 1 and True to be equal.
        if all(repr(each) != repr(other) for other in unique):
            unique.append(each)
    return unique[0] if len(unique) == 1 else {"anyOf": unique}
