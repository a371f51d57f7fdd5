"""Opens `$ref`, `allOf`, `anyOf` and `oneOf` into the forms that a value can take."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Final

from promptoon.shapes.json_schema._document import Document

Part = dict[str, Any]

_MOST_FORMS: Final = 64
"""Where unions would multiply past this, the later ones are left to the validator."""
_APPLYING: Final = {"$ref", "allOf", "anyOf", "oneOf"}
_NOTES: Final = {"description", "title", "default"}
_SHAPING: Final = _APPLYING | {"type", "enum", "const", "properties", "items", "prefixItems"}


@dataclass(frozen=True)
class Form:
    """Each part is a schema, and its keywords."""

    parts: tuple[tuple[Any, Part], ...] = ()
    """All of these hold."""
    maybe: tuple[Any, ...] = ()
    """Schemas that hold under a condition. Their properties are asked for, and the validator judges."""
    rivals: tuple[Any, ...] = ()
    """The other branches of its unions, which say how to read a key that it leaves open."""

    def __add__(self, other: "Form") -> "Form":
        known = {id(schema) for schema, _ in self.parts}
        parts = self.parts + tuple(each for each in other.parts if id(each[0]) not in known)
        return Form(parts, self.maybe + other.maybe, self.rivals + other.rivals)

    @property
    def identity(self) -> tuple[frozenset[int], ...]:
        """Equal for two forms that differ only in the way that led to them."""
        own = [schema for schema, part in self.parts if part.keys() - _APPLYING - _NOTES]
        return tuple(frozenset(map(id, each)) for each in (own, self.maybe, self.rivals))

    def all(self, keyword: str) -> list[Any]:
        return [part[keyword] for _, part in self.parts if keyword in part]

    def of_key(self, key: str | None) -> list[Any]:
        """The schemas of a property. `None` is a key that no name or pattern matches."""
        found = []
        for _, part in self.parts:
            own = [part["properties"][key]] if key in part.get("properties", ()) else []
            patterns = part.get("patternProperties", {}).items()
            own += [each for pattern, each in patterns if key is not None and re.search(pattern, key)]
            found += own or [part.get("additionalProperties", True)]
        return found

    def of_item(self, index: int) -> list[Any]:
        return [(first[index:] or [rest])[0] for first, rest in self.positions()]

    def positions(self) -> list[tuple[list[Any], Any]]:
        """For each part, the schemas of the first items and of the rest, in any draft's spelling."""
        return [
            (part["items"], part.get("additionalItems", True))
            if isinstance(part.get("items"), list)
            else (part.get("prefixItems", []), part.get("items", True))
            for _, part in self.parts
        ]


def forms(document: Document, schemas: Iterable[Any]) -> list[Form]:
    """The ways to keep all these schemas. Between them they allow every valid value, and maybe more."""
    found = [Form()]
    for schema in schemas:
        found = _combined(found, _own_forms(document, schema), [schema])
    return found


def _own_forms(document: Document, schema: Any) -> list[Form]:
    if not isinstance(schema, dict):
        return [Form()] if schema else []
    part = document.keywords(schema)
    dependent = [each for key in ("dependentSchemas", "dependencies") for each in part.get(key, {}).values()]
    maybe = [each for each in (*map(part.get, ("then", "else")), *dependent) if isinstance(each, dict)]
    found = [Form(((schema, part),), tuple(maybe))]
    for each in [part.get("$ref", True), *part.get("allOf", ())]:
        found = _combined(found, _own_forms(document, each), [each])
    for branches in filter(None, map(part.get, ("anyOf", "oneOf"))):
        if not any(isinstance(each, dict) and each.keys() & _SHAPING for each in branches):
            found = [each + Form(maybe=tuple(branches)) for each in found]
            continue
        options = [(each, form) for each in branches for form in _own_forms(document, each)]
        records = [each for each, form in options if form.all("properties")]
        rivalled = [
            replace(form, rivals=(*form.rivals, *(each for each in records if each is not branch)))
            for branch, form in options
        ]
        found = _combined(found, rivalled, branches)
    return found


def _combined(found: list[Form], others: list[Form], schemas: list[Any]) -> list[Form]:
    if min(len(found), len(others)) > 1 and len(found) * len(others) > _MOST_FORMS:
        others = [Form(maybe=tuple(schemas))]
    return [one + other for one in found for other in others]
