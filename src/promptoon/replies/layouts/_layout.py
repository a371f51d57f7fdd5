"""The instructions for a reply: its layout with placeholders or types, and only the rules that it needs.

Layouts hold no sample values and no sample counts, because models copy them.
"""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Final

from promptoon.replies.layouts._plan import Plan
from promptoon.shapes import (
    Anything,
    Choice,
    Columns,
    Cycle,
    Field,
    Items,
    Map,
    Record,
    Scalar,
    Shape,
    Union,
    branches,
    choice_names,
    columns,
    descriptions,
    holds_text,
    is_kind,
    is_nullable,
    is_primitive,
    leaves,
    limit_words,
    omission_words,
    sole_branch,
    spell,
    type_words,
    value_words,
)
from promptoon.toon import Fields, encode_key, format_fields, quote

_SHOWN_IN_FULL: Final = 2
"""How often a named type is spelt out before the layout refers back to it."""
_TYPE_NAMES: Final = {"text": "string", "boolean": "boolean"}
_SPELT_AS_STRINGS: Final = ("date", "time", "datetime", "duration", "uuid")


@dataclass(frozen=True)
class Layout:
    text: str
    shown: frozenset[str] = frozenset()
    """Each placeholder, as the text has it."""
    words: frozenset[str] = frozenset()
    """What models make their own placeholders from: the names of fields and types, and descriptions."""
    has_rows: bool = False
    """It asks for some record's values by position."""
    glossary: str = ""
    """A line for each field whose description was taken out of the text."""


def layout(plan: Plan) -> Layout:
    return _json_layout(plan) if plan.is_json else _toon_layout(plan.root, plan.exact_counts)


def _toon_layout(shape: Shape, exact_counts: bool) -> Layout:
    writer = _ToonWriter(shape)
    lines = writer.value(shape, None, "")
    rules = ["N is the number of items."] if exact_counts and writer.has_lists else []
    # As a sentence of its own, this rule makes small models quote their whole input.
    quoting = " (a value with a comma needs quotes)" if writer.has_text_cells else ""
    return writer.layout([*rules, f"Reply in this format{quoting}:"], lines)


def _json_layout(plan: Plan) -> Layout:
    writer = _TypeWriter(plan) if plan.shows_types else _JsonWriter(plan)
    line = writer.value(plan.root, None, plan.wrapper)
    line = f'{{"{plan.wrapper}": {line}}}' if plan.wrapper else line
    if plan.output_format == "json":
        return writer.layout(["Reply in this JSON format:"], [line])
    return replace(writer.layout(["Reply in JSON:", line], []), glossary="\n".join(writer.glossary))


def header_fields(header: Columns) -> Fields:
    return [(each.key, header_fields(group) if group else None) for each, group in header]


def _is_single(shape: Shape) -> bool:
    return is_primitive(shape) or any(isinstance(branch, Anything) for branch in branches(shape))


def _within(path: str, key: str) -> str:
    return f"{path}.{key}" if path else key


class _Writer:
    """What both syntaxes share: placeholders, notes on containers, and references to earlier parts."""

    has_rows = False

    def __init__(self, shape: Shape) -> None:
        self._names = choice_names(shape)
        self._marks: set[str] = set()
        self._words = {"null"}
        self._notes = [f"({name} is one of {words})" for words, name in self._names.items()]
        self._first_path: dict[str | None, str] = {}
        self._shown: Counter[str | None] = Counter()

    def layout(self, rules: list[str], lines: list[str]) -> Layout:
        text = "\n".join([*dict.fromkeys(self._notes), " ".join(rules), *lines])
        return Layout(text, frozenset(self._marks), frozenset(self._words), self.has_rows)

    def _mark(self, words: str) -> str:
        self._marks.add(f"<{words}>")
        return f"<{words}>"

    def _constant(self, value: object) -> str:
        return spell(value)

    def _placeholder(self, shape: Shape, field: Field | None, label: str = "") -> str:
        words = ", ".join([value_words(shape, self._names), *omission_words(field)])
        if isinstance(shape, Choice) and len(shape.options) == 1 and not shape.description:
            return self._constant(shape.options[0].label)
        self._words.update([words, *map(type_words, branches(shape)), *descriptions(shape)])
        self._words.update([field.key] if field else [])
        if label:
            self._mark(words)
            words = label if words == "text" else f"{label}: {words}"
        return self._mark("; ".join([words, *descriptions(shape)]))

    def _note(self, shape: Shape, field: Field | None, path: str) -> None:
        """A container has no placeholder of its own to be described in."""
        facts = [shape.description, *limit_words(shape), *omission_words(field)]
        facts += ["may be null"] if isinstance(shape, Union) and is_nullable(shape) else []
        if said := "; ".join(fact.removesuffix(".") for fact in facts if fact):
            self._notes.append(f"({path}: {said})" if path else f"({said})")

    def _note_columns(self, record: Shape, header: Columns, path: str) -> None:
        self._note(record, None, path)
        for each, group in header:
            if group:
                self._note_columns(each.shape, group, _within(path, each.key))

    def _reference(self, shape: Shape, path: str) -> str | None:
        """A placeholder that points to where this type was spelt out, unless it should be spelt out here."""
        first = self._first_path.setdefault(shape.ref, path)
        self._shown[shape.ref] += 1
        if isinstance(shape, Cycle) or (shape.ref and self._shown[shape.ref] > _SHOWN_IN_FULL):
            return self._mark(f"same format as {first or 'the whole reply'}")
        return None


class _ToonWriter(_Writer):
    """Each method gives lines that start right after the key; the caller puts the key or dash before them."""

    has_lists = False
    has_text_cells = False

    def value(self, shape: Shape, field: Field | None, path: str, key: str = "") -> list[str]:
        colon = f"{key}: " if key else ""
        if _is_single(shape):
            return [colon + self._placeholder(shape, field)]
        self._note(shape, field, path)
        if reference := self._reference(shape, path):
            return [colon + reference]
        if isinstance(shape, Union):
            forms = [
                self.value(each, None, path, key) for each in shape.branches if not is_kind(each, "null")
            ]
            return [line for form in forms for line in ["(or)", *form]][1:]
        if isinstance(shape, Items):
            return self._list(shape, path, key)
        lines = self._fields(shape, path)
        return [f"{key}:", *_indented(lines)] if key else lines or ["{}"]

    def _fields(self, shape: Shape, path: str) -> list[str]:
        if isinstance(shape, Map):
            key = self._placeholder(shape.key, None, "key")
            return [*self.value(shape.value, None, _within(path, "*"), key), "..."]
        assert isinstance(shape, Record)
        lines = [
            line
            for each in shape.fields
            for line in self.value(each.shape, each, _within(path, each.key), encode_key(each.key))
        ]
        return lines + (self.value(shape.extra, None, path, self._mark("other key")) if shape.extra else [])

    def _list(self, shape: Items, path: str, key: str) -> list[str]:
        self.has_lists = True
        more = ["..."] if shape.item else []
        if all(map(is_primitive, shape.members)):
            values = [self._cell(each, None) for each in shape.members]
            return [f"{key}[N]: {','.join(values + more)}" if values else f"{key}: []".removeprefix(": ")]
        if shape.item and not shape.fixed and (header := columns(shape.item)):
            self._first_path.setdefault(shape.item.ref, f"{path}[]")
            self._note_columns(shape.item, header, f"{path}[]")
            row = ",".join(self._cell(each.shape, each) for each in leaves(header))
            return [f"{key}[N]{format_fields(header_fields(header))}:", *_indented([row, *more])]
        items = [line for each in shape.members for line in _dashed(self.value(each, None, f"{path}[]"))]
        return [f"{key}[N]:", *_indented(items + more)]

    def _cell(self, shape: Shape, field: Field | None) -> str:
        self.has_text_cells |= holds_text(shape)
        return self._placeholder(shape, field, field.key if field else "")


class _JsonWriter(_Writer):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan.root)
        self._plan = plan
        self.glossary: list[str] = []

    def _constant(self, value: object) -> str:
        return quote(value) if isinstance(value, str) else spell(value)

    def value(self, shape: Shape, field: Field | None, path: str) -> str:
        if _is_single(shape):
            return self._placeholder(shape, field)
        self._note(shape, field, path)
        if reference := self._reference(shape, path):
            return reference
        if isinstance(shape, Union):
            return " or ".join(
                self.value(each, None, path) for each in shape.branches if not is_kind(each, "null")
            )
        if isinstance(shape, Items) and shape.item and (header := self._plan.header(shape)):
            self.has_rows = True
            self._note_columns(shape.item, header, f"{path}[]")
            return f"[{self._row(header, f'{path}[]')}, ...]"
        if isinstance(shape, Items):
            items = [self.value(each, None, f"{path}[]") for each in shape.members]
            return f"[{', '.join(items + (['...'] if shape.item else []))}]"
        if isinstance(shape, Map):
            key = self._placeholder(shape.key, None, "key")
            return f'{{"{key}": {self.value(shape.value, None, _within(path, "*"))}, ...}}'
        assert isinstance(shape, Record)
        pairs = [
            f"{quote(each.key)}: {self.value(each.shape, each, _within(path, each.key))}"
            for each in shape.fields
        ]
        pairs += (
            [f'"{self._mark("other key")}": {self.value(shape.extra, None, path)}'] if shape.extra else []
        )
        return f"{{{', '.join(pairs)}}}"

    def _row(self, header: Columns, path: str, prefix: str = "") -> str:
        cells = [
            self._row(group, _within(path, each.key), f"{prefix}{each.key}.")
            if group
            else self._cell(each, prefix + each.key, _within(path, each.key))
            for each, group in header
        ]
        return f"[{', '.join(cells)}]"

    def _cell(self, field: Field, label: str, path: str) -> str:
        """With no key to name it, a value is named in its placeholder."""
        inner = sole_branch(field.shape)
        if not isinstance(inner, Items):
            return self._placeholder(field.shape, field, label)
        self._note(field.shape, field, path)
        if inner is not field.shape:
            self._note(inner, None, path)
        items = [self._placeholder(each, None, label) for each in inner.members]
        return f"[{', '.join(items + (['...'] if inner.item else []))}]"


class _TypeWriter(_JsonWriter):
    """Gives each value's type much as TypeScript would, and labels the cells of a row."""

    _choices = 0
    """How many unions or tuples of containers it is within. There a path may name several fields."""

    def value(self, shape: Shape, field: Field | None, path: str) -> str:
        said = descriptions(shape) if self._plan.has_glossary and field and not self._choices else []
        if said and _is_single(shape):
            self.glossary.append(f"{path}: {'; '.join(said)}")
            return self._types(shape, field, [])
        members = shape.members if isinstance(shape, Items) else branches(shape)
        has_choice = sum(not is_primitive(each) for each in members) > 1
        self._choices += has_choice
        written = super().value(shape, field, path)
        self._choices -= has_choice
        return written

    def _placeholder(self, shape: Shape, field: Field | None, label: str = "") -> str:
        if label:  # A dict's key, which has no place for a type.
            return super()._placeholder(shape, field, label)
        return self._types(shape, field, descriptions(shape))

    def _types(self, shape: Shape, field: Field | None, said: list[str]) -> str:
        self._words.update([field.key] if field else [])
        about = [*omission_words(field), *said]
        if not isinstance(shape, Union):
            return self._type(shape, about)
        types = dict.fromkeys(self._type(each, []) for each in branches(shape))
        return " | ".join(types) + _aside([*limit_words(shape), *about])

    def _type(self, shape: Shape, about: list[str]) -> str:
        words, facts = type_words(shape), [*limit_words(shape), *about]
        if isinstance(shape, Choice):
            words = self._names.get(words) or " | ".join(self._constant(each.label) for each in shape.options)
        elif isinstance(shape, Scalar) and shape.kind in _SPELT_AS_STRINGS:
            words, facts = "string", [words, *facts]
        elif isinstance(shape, Scalar):
            words = _TYPE_NAMES.get(shape.kind, words)
        return words + _aside(facts)

    def _row(self, header: Columns, path: str, prefix: str = "") -> str:
        cells = []
        for each, group in header:
            inner = _within(path, each.key)
            cell = self._row(group, inner) if group else self.value(each.shape, each, inner)
            cells.append(f"{encode_key(each.key)}: {cell}")
        return f"[{', '.join(cells)}]"


def _aside(facts: list[str]) -> str:
    return f" ({'; '.join(facts)})" if facts else ""


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _dashed(lines: list[str]) -> list[str]:
    """A list item, or one for each of its alternatives."""
    found, starts, is_list = [], True, False
    for line in lines:
        if line == "(or)":
            found.append(line)
        elif starts:
            found.append(f"- {line}")
            is_list = line.startswith("[")
        else:
            found.append(line if is_list else f"  {line}")
        starts = line == "(or)"
    return found
