"""A grammar for the replies of a shape. It fixes structure, types and choices, and never a count:
made to fit a count, models drop or invent rows."""

import json
from collections.abc import Callable
from functools import partial
from typing import Final

from promptoon.replies.grammars._notation import Rules, Syntax, either, literal, optional, repeated, sequence
from promptoon.replies.grammars._terminals import first_word, map_key, primitive
from promptoon.replies.layouts import Plan, header_fields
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
    columns,
    is_primitive,
    leaves,
    sole_branch,
)
from promptoon.toon import encode_key, format_fields

_TEXT: Final = Scalar("text")
_COMMA: Final = '"," " "?'
_ANY: Final = Anything()
_ANY_PRIMITIVE: Final = Union([_TEXT, Scalar("number"), Scalar("boolean"), Scalar("null")])
_ANY_LIST: Final = Items(_ANY)
_ANY_MAP: Final = Map(_TEXT, _ANY)
_UNROLLED_LEVELS: Final = 10
"""A grammar can't count spaces, so below this indentation Any or a recursive type goes on in JSON."""


def grammar(plan: Plan, syntax: Syntax) -> str:
    rules = Rules()
    json_rules = _Json(rules, plan)
    start = (
        json_rules.reply() if plan.is_json else _Toon(rules, json_rules, plan.exact_counts).reply(plan.root)
    )
    return rules.write(sequence(start, optional(rules.token(literal("\n")))), syntax)


def text_grammar(syntax: Syntax) -> str:
    rules = Rules()
    return rules.write(rules.token(r"[^\x00]+"), syntax)


def _split(shape: Shape) -> tuple[Shape | None, list[Shape]]:
    """The single values that a shape allows, and its containers."""
    found = branches(shape)
    if any(isinstance(branch, Anything) for branch in found):
        return _ANY_PRIMITIVE, [_ANY_LIST, _ANY_MAP]
    singles: list[Shape] = [branch for branch in found if isinstance(branch, Scalar | Choice)]
    return Union(singles) if singles else None, [branch for branch in found if branch not in singles]


def _listed(parts: list[str], more: str, separator: str) -> str:
    """Fixed parts, then any number of `more`; at least one in all."""
    first, *others = parts or [more]
    tail = repeated(sequence(separator, more)) if more else ""
    return sequence(first, *(sequence(separator, part) for part in others), tail)


def _sequenced(shape: Items, members: list[str], separator: str) -> str:
    """A list's values, given an expression for each of its members."""
    return _listed(members[: len(shape.fixed)], members[-1] if shape.item else "", separator)


def _may_be_empty(shape: Shape) -> bool:
    if isinstance(shape, Record):
        return not any(each.required for each in shape.fields)
    return not shape.limits.get("min_length") and not (isinstance(shape, Items) and shape.fixed)


def _members(rules: Rules, record: Record, firsts: list[str], laters: list[str]) -> str:
    """A record's fields in order, one at least. A field is spelt one way when first, another when later."""
    required = [each.required for each in record.fields]
    laters = [
        later if needed else optional(later) for later, needed in zip(laters, required, strict=False)
    ] + [repeated(later) for later in laters[len(required) :]]
    forms, tail = [], ""
    for index in reversed(range(len(firsts))):
        extra = laters[index] if index == len(required) else ""
        if not any(required[:index]):
            forms.append(sequence(firsts[index], extra, tail))
        tail = sequence(laters[index], tail)
        if not any(required[: index + 1]):
            tail = rules.rule(tail, tail.__str__)
    return either(*reversed(forms))


class _Json:
    """One line. A space may follow a comma or a colon: a model that is denied it writes nonsense instead."""

    def __init__(self, rules: Rules, plan: Plan) -> None:
        self._rules = rules
        self._plan = plan
        self._comma = rules.token(_COMMA)
        self._colon = rules.token('":" " "?')

    def reply(self) -> str:
        root, key = self._plan.root, self._plan.wrapper
        return self.value(Record([Field(key, (key,), (key,), root, True)]) if key else root)

    def value(self, shape: Shape) -> str:
        single, containers = _split(shape)
        forms = [primitive(self._rules, single, "json")] if single else []
        return either(*forms, *map(self.container, containers))

    def container(self, shape: Shape) -> str:
        return self._rules.rule(("json", shape), lambda: self._container(shape))

    def _container(self, shape: Shape) -> str:
        inside, ends = "", "{}"
        if isinstance(shape, Items):
            ends = "[]"
            if header := self._plan.header(shape):
                inside = _listed([], self._rules.rule(("row", shape), lambda: self._row(header)), self._comma)
            elif shape.members:
                inside = _sequenced(shape, [self.value(each) for each in shape.members], self._comma)
        elif isinstance(shape, Map):
            inside = _listed(
                [], self._pair(map_key(self._rules, shape.key, bare=False), shape.value), self._comma
            )
        elif isinstance(shape, Record) and (shape.fields or shape.extra):
            keys = [
                self._rules.token(literal(json.dumps(each.key, ensure_ascii=False))) for each in shape.fields
            ]
            pairs = [self._pair(key, each.shape) for key, each in zip(keys, shape.fields, strict=True)]
            pairs += [self._pair(map_key(self._rules, _TEXT, bare=False), shape.extra)] if shape.extra else []
            inside = _members(self._rules, shape, pairs, [sequence(self._comma, pair) for pair in pairs])
        opening, closing = (self._rules.token(literal(end)) for end in ends)
        return sequence(opening, optional(inside) if inside and _may_be_empty(shape) else inside, closing)

    def _row(self, header: Columns) -> str:
        cells = [self._row(group) if group else self.value(each.shape) for each, group in header]
        opening, closing = (self._rules.token(literal(end)) for end in "[]")
        return sequence(opening, _listed(cells, "", self._comma), closing)

    def _pair(self, key: str, value: Shape) -> str:
        return sequence(key, self._colon, self.value(value))


class _Toon:
    """Each line is one token that begins with its line break. `lead` is all that precedes a key or value."""

    def __init__(self, rules: Rules, json_rules: _Json, exact_counts: bool) -> None:
        self._rules = rules
        self._json = json_rules
        self._count = '("0" | [1-9] [0-9]{0,8})' if exact_counts else '"N"'

    def reply(self, shape: Shape) -> str:
        return self._keyless(shape, "", 0, 0)

    def _line(self, *parts: str) -> str:
        return self._rules.token(*parts)

    def _keyless(self, shape: Shape, lead: str, level: int, field_level: int) -> str:
        """The whole reply, or a list item."""
        single, containers = _split(shape)
        forms = [self._line(lead, primitive(self._rules, single, "item"))] if single else []
        for each in containers:
            if _is_too_deep(shape, level) or each in (_ANY_LIST, _ANY_MAP):
                forms.append(sequence(self._line(lead) if lead else "", self._json.container(each)))
            if _is_too_deep(shape, level):
                continue
            if isinstance(each, Items):
                forms += self._list(each, lead, level, tables=not lead)
                forms += [self._line(lead, '"[]"')] if _may_be_empty(each) else []
                forms += [self._line(lead, '"["', self._count, '"]:"')] if _may_be_empty(each) else []
            else:
                forms += self._object(each, lead, field_level)
                forms += [] if lead else self._keyed_table(each, lead, level)
                if _may_be_empty(each):
                    forms += [self._line(lead, '"{}"')]
                    forms += [self._line(_new_line(level), '"-"')] if lead else []
        return either(*forms)

    def _field(self, shape: Shape, key: str, level: int) -> str:
        return self._rules.rule(("field", shape, key, level), lambda: self._field_forms(shape, key, level))

    def _field_forms(self, shape: Shape, key: str, level: int) -> str:
        single, containers = _split(shape)
        forms = [self._line(key, '": "', primitive(self._rules, single, "field"))] if single else []
        for each in containers:
            if _is_too_deep(shape, level) or each in (_ANY_LIST, _ANY_MAP):
                forms.append(sequence(self._line(key, '": "'), self._json.container(each)))
            if _is_too_deep(shape, level):
                continue
            if isinstance(each, Items):
                forms += self._list(each, key, level, tables=True)
                forms += [self._line(key, '": []"')] if _may_be_empty(each) else []
                forms += self._headless(each, key, level) if sole_branch(shape) is each else []
            else:
                bodies = self._object(each, _new_line(level + 1), level + 1)
                forms += [sequence(self._line(key, '":"'), body) for body in bodies]
                forms += self._keyed_table(each, key, level)
                forms += [self._line(key, '":" " {}"?')] if _may_be_empty(each) else []
        return either(*forms)

    def _object(self, shape: Shape, lead: str, level: int) -> list[str]:
        """Its forms with one field at least."""
        if isinstance(shape, Map):
            key = map_key(self._rules, shape.key, bare=True)
            first, later = (
                self._field(shape.value, sequence(each, key), level) for each in (lead, _new_line(level))
            )
            return [sequence(first, repeated(later))]
        assert isinstance(shape, Record)
        keyed = [(literal(encode_key(each.key)), each.shape) for each in shape.fields]
        keyed += [(map_key(self._rules, _TEXT, bare=True), shape.extra)] if shape.extra else []
        firsts, laters = (
            [self._field(value, sequence(start, key), level) for key, value in keyed]
            for start in (lead, _new_line(level))
        )
        return [_members(self._rules, shape, firsts, laters)] if keyed else []

    def _list(self, shape: Items, key: str, level: int, *, tables: bool) -> list[str]:
        """Its forms with a header."""
        if not shape.members:
            return []
        bracket = sequence(key, '"["', self._count, '"]"')
        singles = [_split(each)[0] for each in shape.members]
        cells = [primitive(self._rules, each, "cell") for each in singles if each]
        inline = (
            [self._line(bracket, '": "', _alike(partial(_sequenced, shape, cells)))] if all(singles) else []
        )
        if all(map(is_primitive, shape.members)):
            return inline
        if tables and not shape.fixed and (header := columns(shape.item)):
            # A model that starts a row with a dash must not be left to make a negative number of it.
            return [self._table(shape, bracket, header, sequence(_new_line(level + 1), '"- "?'))]
        dash = sequence(_new_line(level + 1), '"- "')
        items = [self._item(each, dash, level + 1) for each in shape.members]
        return [*inline, sequence(self._line(bracket, '":"'), _sequenced(shape, items, ""))]

    def _headless(self, shape: Items, key: str, level: int) -> list[str]:
        """Without these, a model that leaves out `[N]` could only go on with `[]`, and lose every item."""
        if not shape.item or shape.fixed:
            return []
        item = self._item(shape.item, sequence(_new_line(level + 1), '"- "'), level + 1)
        forms = [sequence(self._line(key, '":"'), item, repeated(item))]
        if first := first_word(self._rules, shape.item):
            more = primitive(self._rules, shape.item, "cell")
            forms.append(self._line(key, '": "', _alike(partial(_listed, [first], more))))
        return forms

    def _item(self, shape: Shape, dash: str, level: int) -> str:
        return self._rules.rule(("item", shape, level), lambda: self._keyless(shape, dash, level, level + 1))

    def _keyed_table(self, shape: Shape, key: str, level: int) -> list[str]:
        if not isinstance(shape, Map) or not (header := columns(shape.value)):
            return []
        row_key = sequence(_new_line(level + 1), map_key(self._rules, shape.key, bare=True), '": "')
        return [self._table(shape, sequence(key, '"["', self._count, '":]"'), header, row_key)]

    def _table(self, shape: Shape, bracket: str, header: Columns, row_lead: str) -> str:
        cells = [primitive(self._rules, each.shape, "cell") for each in leaves(header)]
        head = self._line(bracket, literal(f"{format_fields(header_fields(header))}:"))

        def rows(comma: str) -> str:
            row = self._line(row_lead, _listed(cells, "", comma))
            return sequence(row, repeated(row))

        return sequence(head, optional(_alike(rows)) if _may_be_empty(shape) else _alike(rows))


def _alike(joined: Callable[[str], str]) -> str:
    """Values whose commas all have a space after them, or none. In a mix, those that do read as text."""
    return either(joined('","'), joined('", "'))


def _new_line(level: int) -> str:
    return literal("\n" + "  " * level)


def _is_too_deep(shape: Shape, level: int) -> bool:
    if isinstance(shape, Union):
        return any(_is_too_deep(branch, level) for branch in shape.branches)
    return level >= _UNROLLED_LEVELS and isinstance(shape, Cycle | Anything)
