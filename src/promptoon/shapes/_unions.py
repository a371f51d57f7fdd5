"""Builds choices and unions, so that a reply can say which branch it means."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum
from functools import cache

from promptoon.shapes._shape import Choice, Cycle, Field, Option, Record, Scalar, Shape, Union, is_kind


def choice(members: Iterable[object]) -> Choice:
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


def literal(members: list[object]) -> Shape:
    others = [each for each in members if each is not None]
    found: list[Shape] = [_by_member(choice(others))] if others else []
    return union(found + [Scalar("null")] * (len(others) < len(members)))


def union(shapes: list[Shape], *, tagged: bool = False) -> Shape:
    if len(shapes) == 1:
        return shapes[0]
    if sum(not is_kind(shape, "null") for shape in shapes) > 1:
        # An enum's bare value could be taken for another branch.
        shapes = [_by_member(shape) if isinstance(shape, Choice) else shape for shape in shapes]
    return Union(shapes, tagged, omittable=any(shape.omittable for shape in shapes))


def _by_member(shape: Choice) -> Choice:
    return replace(shape, options=[replace(each, value=each.member) for each in shape.options])


def with_tag(shape: Shape, names: set[str] | None) -> Shape:
    """The branch with these fields required, whatever their defaults. `None` means all its constants."""
    if isinstance(shape, Cycle):
        return replace(shape, target=cache(lambda: with_tag(shape.target(), names)))
    if isinstance(shape, Union):
        return replace(shape, branches=[with_tag(each, names) for each in shape.branches])
    if not isinstance(shape, Record):
        return shape
    tags = [
        each
        for each in (*shape.fields, *shape.hidden)
        if not each.required and (_is_constant(each) if names is None else names.intersection(each.spellings))
    ]
    if not tags:
        return shape
    fields = [each for each in tags if each in shape.hidden] + shape.fields
    return replace(
        shape,
        fields=[replace(each, required=True) if each in tags else each for each in fields],
        hidden=tuple(each for each in shape.hidden if each not in tags),
        ref=shape.ref and f"{shape.ref} tagged",
    )


def told_apart(shapes: list[Shape]) -> list[Shape]:
    """A plain union's branches, with a constant required wherever nothing else tells two records apart."""
    keys = {shape: {each.key for each in shape.fields} for shape in shapes if isinstance(shape, Record)}

    def has_twin(record: Record) -> bool:
        return any(
            all(
                each.key in keys[other] & keys[record]
                for each in (*record.fields, *other.fields)
                if each.required
            )
            for other in keys
            if other is not record
        )

    return [with_tag(each, None) if isinstance(each, Record) and has_twin(each) else each for each in shapes]


def _is_constant(field: Field) -> bool:
    return isinstance(field.shape, Choice) and len(field.shape.options) == 1
