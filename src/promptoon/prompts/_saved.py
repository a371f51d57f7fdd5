"""The JSON form of an Untrusted: fenced for a model to read, and exact for a program to load.

The form is an object, because any string could be forged by the text that it is meant to hold.
"""

import json
from typing import Any, Final

from promptoon.prompts._escape import unescape
from promptoon.prompts._fences import Fenced, Fences, merge
from promptoon.prompts._prompt import Part, Prompt
from promptoon.prompts._untrusted import Untrusted

TEXT_KEY: Final = "untrusted"
JSON_KEY: Final = "untrusted_json"
PROMPT_KEY: Final = "fenced_prompt"


def save(data: object) -> dict[str, str]:
    """The saved form of an Untrusted whose value is `data` in JSON."""
    if isinstance(data, str):
        return {TEXT_KEY: Fences().wrap(data)}
    return {JSON_KEY: Fences().wrap(json.dumps(data, ensure_ascii=False, separators=(",", ":")))}


def save_prompt(prompt: Prompt) -> object:
    """The saved form of a prompt that is a value: its text, with any fences kept apart."""
    turns = prompt._turns()
    pieces = merge(turns[0][1]) if len(turns) == 1 else []
    if len(pieces) < 2:
        return prompt.text
    return {PROMPT_KEY: [piece if isinstance(piece, str) else save(piece.text) for piece in pieces]}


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
    """`data` as loaded from JSON, with the saved forms in it turned back into Untrusted and Prompt."""
    if (untrusted := load(data)) is not None:
        return Untrusted(revive(untrusted.value))
    if type(data) is dict:
        revived = {key: revive(value) for key, value in data.items()}
        prompt = _as_prompt(revived)
        return prompt if prompt and save_prompt(prompt) == data else revived
    if type(data) is list:
        return [revive(item) for item in data]
    return data


def _as_prompt(revived: dict[object, object]) -> Prompt | None:
    items = revived.get(PROMPT_KEY)
    if len(revived) != 1 or not isinstance(items, list):
        return None
    texts = [item.value if isinstance(item, Untrusted) else item for item in items]
    if not all(isinstance(text, str) for text in texts):
        return None
    pieces = tuple(Fenced(item.value) if isinstance(item, Untrusted) else item for item in items)
    return Prompt(Part("user", ("", ""), (pieces,)))
