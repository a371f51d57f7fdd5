"""Writes a value as a model should have written it, for few-shot examples."""

from promptoon.replies._shape import Choice, Items, Map, Record, Shape, branches, is_kind, sole_branch
from promptoon.toon import dumps


def conform(data: object, shape: Shape) -> object:
    """Plain data, respelt with the keys and labels that the layout shows and without computed fields."""
    branch = sole_branch(shape) or _likeliest(data, shape)
    if data is None or branch is None:
        return data
    if isinstance(branch, Record) and isinstance(data, dict):
        found = {each: value for key, value in data.items() if (each := branch.find(key))}
        extra = {key: value for key, value in data.items() if branch.extra and not branch.find(key)}
        return {each.key: conform(found[each], each.shape) for each in branch.fields if each in found} | extra
    if isinstance(branch, Map) and isinstance(data, dict):
        return {key: conform(value, branch.value) for key, value in data.items()}
    if isinstance(branch, Items) and isinstance(data, list):
        return [
            conform(item, inner) if (inner := branch.at(index)) else item for index, item in enumerate(data)
        ]
    if isinstance(branch, Choice):
        return next((each.label for each in branch.options if each.spellings[0] == data), data)
    if is_kind(branch, "text") and not isinstance(data, str):
        return dumps(data)
    return data


def _likeliest(data: object, shape: Shape) -> Shape | None:
    """The branch of a union that a container belongs to."""
    found = branches(shape)
    if isinstance(data, list):
        return next((each for each in found if isinstance(each, Items)), None)
    if not isinstance(data, dict) or any(isinstance(each, Map) for each in found):
        return None
    records = [each for each in found if isinstance(each, Record)]
    return max(records, key=lambda record: sum(record.find(key) is not None for key in data), default=None)
