"""The JSON form of an Untrusted: fenced for a model to read, and exact for a program to load.

The form is an object, because any string could be forged by the text that it is meant to hold.
"""

import json
from typing import Any, Final

from promptoon.prompts._escape import unescape
from promptoon.prompts._fences import Fences
from promptoon.prompts._untrusted import Untrusted

TEXT_KEY: Final = "untrusted"
JSON_KEY: Final = "untrusted_json"


def compact_json(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))


def save(data: object) -> dict[str, str]:
    """The saved form of an Untrusted whose value is `data` in JSON."""
    if isinstance(data, str):
        return {TEXT_KEY: Fences().wrap(data)}
    return {JSON_KEY: Fences().wrap(compact_json(data))}


def load(saved: object) -> Untrusted[Any] | None:
    """What `saved` holds, if it is exactly what `save` writes. A near miss is someone's own data."""
    if not isinstance(saved, dict) or len(saved) != 1:
        return None
    [(key, fence)] = saved.items()
    if key not in (TEXT_KEY, JSON_KEY) or not isinstance(fence, str):
        return None
    text = unescape(fence.partition("\n")[2].rpartition("\n")[0])
    try:
        data = text if key == TEXT_KEY else json.loads(text)
        return Untrusted(data) if save(data) == saved else None
    except (ValueError, RecursionError):
        return None


def revive(data: object) -> Any:
    """`data` as loaded from JSON, with each saved form in its dicts and lists an Untrusted again."""
    if (untrusted := load(data)) is not None:
        return Untrusted(revive(untrusted.value))
    if type(data) is dict:
        return {key: revive(value) for key, value in data.items()}
    if type(data) is list:
        return [revive(item) for item in data]
    return data
