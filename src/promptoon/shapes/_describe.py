"""Walks Pydantic's core schema of a type into a Shape."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from enum import Enum
from functools import cache
from typing import Any, Final

from pydantic import PydanticUndefinedAnnotation, PydanticUserError, TypeAdapter
from pydantic_core import SchemaValidator, core_schema

from promptoon.shapes._shape import (
    Anything,
    Choice,
    Cycle,
    Field,
    Items,
    Kind,
    Map,
    Option,
    Record,
    Scalar,
    Shape,
    Union,
    is_kind,
    is_primitive,
)

Schema = Mapping[str, Any]
StandIn = Callable[[type], object | None]

_KINDS: Final[dict[str, Kind]] = {
    "str": "text",
    "bytes": "text",
    "int": "integer",
    "float": "number",
    "decimal": "decimal",
    "bool": "boolean",
    "none": "null",
    "date": "date",
    "time": "time",
    "datetime": "datetime",
    "timedelta": "duration",
    "uuid": "uuid",
}
_WRITTEN_AS_TEXT: Final = {
    "url": "URL",
    "multi-host-url": "URL",
    "json": "JSON",
    "complex": "complex number",
    "fraction": "fraction",
}
_WRAPPED: Final = {
    "custom-error": "schema",
    "lax-or-strict": "lax_schema",
    "json-or-python": "json_schema",
}
# A constraint that follows a validator is only in the schema's metadata, under either name.
_LIMITS: Final = {
    "ge": ("minimum",),
    "gt": ("exclusiveMinimum",),
    "le": ("maximum",),
    "lt": ("exclusiveMaximum",),
    "multiple_of": ("multipleOf",),
    "min_length": ("minLength", "minItems"),
    "max_length": ("maxLength", "maxItems"),
    "pattern": (),
    "max_digits": (),
    "decimal_places": (),
    "tz_constraint": (),
}
_REWRITES: Final = ("strip_whitespace", "to_lower", "to_upper")


def describe(type_: Any, stand_in: StandIn) -> Shape:
    """The shape of a type. `stand_in` may name a simpler type to ask for in place of a model."""
    # Pydantic would take a dict for a schema of its own, and evaluate a function's annotations.
    if isinstance(type_, dict) or inspect.isfunction(type_):
        raise TypeError(f"can't ask a model for {type_!r}: it is a {type(type_).__name__}, not a type")
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(type_)
        adapter.rebuild(raise_errors=True)
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        raise TypeError(f"can't ask a model for {type_!r}: {error.message.split('. ')[0]}") from error
    shape = _Describer(stand_in).shape(adapter.core_schema, {}, getattr(type_, "__name__", "the reply"))
    if shape.omittable:  # There is nothing to leave it out of.
        return replace(shape, omittable=False)
    # The reader has checked strict types already, and gives lists for tuples and text for dates.
    return replace(shape, validate=lambda data: adapter.validate_python(data, strict=False))


class _Describer:
    def __init__(self, stand_in: StandIn) -> None:
        self._stand_in = stand_in
        self._definitions: dict[str, Any] = {}
        self._named: dict[str, Shape | None] = {}

    def shape(self, schema: Schema, config: Any, path: str) -> Shape:
        ref = schema.get("ref")
        if ref is None:
            return self._annotated(self._bare(schema, config, path), schema, config)
        if ref not in self._named:
            self._named[ref] = None
            shape = self._annotated(self._bare(schema, config, path), schema, config)
            self._named[ref] = replace(shape, ref=ref)
        return self._named[ref] or Cycle(lambda: self._named[ref] or Anything(), ref=ref)

    def _annotated(self, shape: Shape, schema: Schema, config: Any) -> Shape:
        stated = {**schema.get("metadata", {}).get("pydantic_js_updates", {}), **schema}
        limits = {
            name: stated[key]
            for name, others in _LIMITS.items()
            for key in (name, *others)
            if stated.get(key) is not None
        }

        @cache
        def validator() -> SchemaValidator:
            others = [each for ref, each in self._definitions.items() if ref != schema.get("ref")]
            own = self._raising(schema) if shape.omittable else schema
            return SchemaValidator(core_schema.definitions_schema(own, others), config)

        return replace(
            _with_description(shape, schema),
            limits={**shape.limits, **limits},
            validate=lambda data: validator().validate_python(data, strict=False),
        )

    def _raising(self, schema: Schema) -> Schema:
        """The schema without the `OnErrorOmit` that stands for it as a whole."""
        if schema["type"] == "definition-ref":
            return self._raising(self._definitions[schema["schema_ref"]])
        own = {key: value for key, value in schema.items() if key != "ref"}
        if own.get("on_error") == "omit":
            return own | {"on_error": "raise"}
        return own | {"schema": self._raising(own["schema"])} if "schema" in own else schema

    def _bare(self, schema: Schema, config: Any, path: str) -> Shape:
        def inner(key: str, step: str = "") -> Shape:
            return self.shape(schema[key], config, path + step) if key in schema else Anything()

        kind = schema["type"]
        if kind in _KINDS:
            altered = kind == "bytes" or any(schema.get(key) or config.get(f"str_{key}") for key in _REWRITES)
            strict = bool(schema.get("strict", config.get("strict")))
            return Scalar(_KINDS[kind], strict, altered=altered)
        if kind in _WRITTEN_AS_TEXT:
            return Scalar("text", limits={"format": _WRITTEN_AS_TEXT[kind]}, altered=True)
        if kind in _WRAPPED:
            return inner(_WRAPPED[kind])
        match kind:
            case "any":
                return Anything()
            case "default":
                shape = inner("schema")
                return replace(shape, omittable=shape.omittable or schema.get("on_error") == "omit")
            case "definitions":
                self._definitions |= {each["ref"]: each for each in schema["definitions"]}
                return inner("schema")
            case "definition-ref":
                return self.shape(self._definitions[schema["schema_ref"]], config, path)
            case "function-after":
                return replace(inner("schema"), altered=True)
            case "function-before" | "function-wrap" | "function-plain":
                key = "json_schema_input_schema" if "json_schema_input_schema" in schema else "schema"
                return replace(inner(key), altered=True, lenient=True)
            case "chain":
                steps = [self.shape(step, config, path) for step in schema["steps"]]
                limits = {name: limit for step in steps for name, limit in step.limits.items()}
                return replace(steps[0], limits=limits, altered=True)
            case "literal":
                return _by_member(_choice(schema["expected"]))
            case "enum":
                lenient = schema["cls"]._missing_.__func__ is not vars(Enum)["_missing_"].__func__
                choice = replace(_choice(schema["members"]), name=schema["cls"].__name__)
                return replace(choice, description=_doc(schema["cls"]), lenient=lenient)
            case "nullable":
                shape = inner("schema")
                return replace(_union([shape, Scalar("null")]), omittable=shape.omittable)
            case "union" | "tagged-union":
                return self._choices(schema, config, path)
            case "list" | "set" | "frozenset" | "generator" | "deque":
                return Items(inner("items_schema", "[]"))
            case "tuple":
                items = [self.shape(each, config, f"{path}[]") for each in schema["items_schema"]]
                repeated = items.pop() if "variadic_item_index" in schema else None
                return Items(repeated, tuple(items))
            case "dict" | "frozendict" | "ordered-dict" | "counter":
                key_shape = inner("keys_schema")
                if not (is_primitive(key_shape) or isinstance(key_shape, Anything)):
                    raise TypeError(f"can't ask a model for {path}: its keys aren't single values")
                key_shape = Scalar("text") if isinstance(key_shape, Anything) else key_shape
                return Map(key_shape, inner("values_schema", "[]"))
            case "model" | "dataclass":
                return self._instance(schema, path)
            case "model-fields" | "typed-dict":
                return self._record(schema, schema["fields"].items(), schema.get("config", config), path)
            case "dataclass-args" | "named-tuple":
                fields = [(each["name"], each) for each in schema["fields"] if each.get("init", True)]
                return replace(self._record(schema, fields, config, path), positional=kind == "named-tuple")
            case "call":  # Pydantic would call it with the model's values.
                raise TypeError(f"can't ask a model for {path}: it is a function, not a type")
        name = getattr(schema.get("cls"), "__name__", kind)
        raise TypeError(f"can't ask a model for {path}: {name} can't be written as text")

    def _instance(self, schema: Schema, path: str) -> Shape:
        if (simpler := self._stand_in(schema["cls"])) is not None:
            return describe(simpler, self._stand_in)
        shape = self.shape(schema["schema"], schema.get("config", {}), path)
        return replace(shape, description=_doc(schema["cls"]) or shape.description)

    def _choices(self, schema: Schema, config: Any, path: str) -> Shape:
        tagged = schema["type"] == "tagged-union"
        choices = schema["choices"].values() if tagged else schema["choices"]
        unique: list[Schema] = []
        for choice in choices:
            choice = choice[0] if isinstance(choice, tuple) else choice
            if choice not in unique and choice["type"] != "missing-sentinel":
                unique.append(choice)
        # Pydantic spells types such as Path as "an instance, or text to make one from".
        writable = [each for each in unique if not _is_instance_check(each)] or unique
        return _union([self.shape(each, config, path) for each in writable], tagged=tagged)

    def _record(self, schema: Schema, fields: Iterable[tuple[str, Schema]], config: Any, path: str) -> Record:
        extra: Shape | None = None
        if schema.get("extra_behavior", config.get("extra_fields_behavior")) == "allow":
            extra = self.shape(schema.get("extras_schema", {"type": "any"}), config, path)
        return Record(
            [self._field(name, each, config, f"{path}.{name}") for name, each in fields],
            extra,
            description=_doc(schema["cls"]) if "cls" in schema else "",
        )

    def _field(self, name: str, schema: Schema, config: Any, path: str) -> Field:
        alias = schema.get("validation_alias")
        if not alias or config.get("validate_by_alias") is False:
            alias = name
        paths = [[alias]] if isinstance(alias, str) else alias if isinstance(alias[0], list) else [alias]
        aliases = [each[0] for each in paths if len(each) == 1]
        has_default = bool(schema["schema"].keys() & {"default", "default_factory"})
        return Field(
            key=aliases[0] if aliases else name,
            spellings=(name, *aliases, schema.get("serialization_alias") or name),
            path=tuple(aliases[:1] or paths[0]),
            shape=_with_description(self.shape(schema["schema"], config, path), schema),
            required=schema.get("required", True) and not has_default,
            has_default=has_default,
            default=schema["schema"].get("default"),
        )


def _is_instance_check(schema: Schema) -> bool:
    return bool(schema.get("json_schema", schema)["type"] == "is-instance")


def _with_description(shape: Shape, schema: Schema) -> Shape:
    text = " ".join(schema.get("metadata", {}).get("pydantic_js_updates", {}).get("description", "").split())
    if not text or text in shape.description:
        return shape
    return replace(shape, description="; ".join(filter(None, [text, shape.description])))


def _doc(cls: type) -> str:
    """The docstring that the class's author wrote, not one that Python generated."""
    text = " ".join(inspect.cleandoc(vars(cls).get("__doc__") or "").split())
    return "" if text.startswith(f"{cls.__name__}(") or text == "An enumeration." else text


def _choice(members: Iterable[object]) -> Choice:
    options = []
    for member in members:
        label: object
        if isinstance(member, Enum):
            # A name tells the model more than a number does.
            label = member.value if isinstance(member.value, str) else member.name
            options.append(Option(label, member.value, member, (member.value, member.name)))
        else:
            label = member.decode() if isinstance(member, bytes) else member
            options.append(Option(label, member, member, (label,)))
    return Choice(options)


def _union(shapes: list[Shape], *, tagged: bool = False) -> Shape:
    if len(shapes) == 1:
        return shapes[0]
    if sum(not is_kind(shape, "null") for shape in shapes) > 1:
        # An enum's bare value could be taken for another branch.
        shapes = [_by_member(shape) if isinstance(shape, Choice) else shape for shape in shapes]
    return Union(shapes, tagged)


def _by_member(choice: Choice) -> Choice:
    return replace(choice, options=[replace(each, value=each.member) for each in choice.options])
