"""Gathers a value's constraints, keeping the stronger of any two."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from promptoon.shapes._shape import Scalar, Shape, Union, is_kind

_STRONGER: Final = {
    **dict.fromkeys(["ge", "gt", "min_length"], max),
    **dict.fromkeys(["le", "lt", "max_length", "max_digits", "decimal_places"], min),
}


def limited(shape: Shape, limits: Mapping[str, Any]) -> Shape:
    """The shape under these limits as well. A union's go to its branches, where grammars look for them."""
    if not limits or is_kind(shape, "null"):
        return shape
    if isinstance(shape, Union):
        return replace(shape, branches=[limited(each, limits) for each in shape.branches])
    if isinstance(shape, Scalar) and shape.kind != "text":  # It is the length of what a validator made.
        limits = {name: limit for name, limit in limits.items() if not name.endswith("_length")}
    found = {**shape.limits, **limits}
    with suppress(TypeError):  # A validator between two bounds may change the value's type.
        for name in _STRONGER.keys() & limits.keys() & shape.limits.keys():
            found[name] = _STRONGER[name](shape.limits[name], limits[name])
        for closed, open_, sign, inward in (("ge", "gt", 1, math.ceil), ("le", "lt", -1, math.floor)):
            if closed in found and open_ in found:
                inside = found[closed] > found[open_] if sign > 0 else found[closed] < found[open_]
                del found[open_ if inside else closed]
            for name in {closed, open_} & found.keys():
                if found[name] == -sign * math.inf:
                    del found[name]
                elif is_kind(shape, "integer") and found[name] % 1 > 0:
                    found[closed] = inward(found.pop(name))
    return replace(shape, limits=found)
