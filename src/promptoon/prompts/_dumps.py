"""A model's dump under the rules of prompts: its serializers apply, but can't unfence, unmask or unhide."""

from collections.abc import Iterator
from dataclasses import is_dataclass
from typing import Any, Final, NamedTuple

from promptoon.prompts._fences import Fenced
from promptoon.prompts._kinds import MASK, kind_of
from promptoon.prompts._untrusted import Untrusted
from promptoon.toon import SEQUENCES, Restorer, fields_by_key, is_model, read_field, serialize

_OWN_RULE: Final = ("untrusted", "prompt", "custom", "secret")


def dump_for_prompt(model: object) -> object:
    return _PromptRestorer().record(model, serialize(model))


class _Contents(NamedTuple):
    """What a value holds, at any depth, that its dump must not give away."""

    owner: object  # Kept so that its id stays its own.
    fenced: bool
    secrets: list[Any]
    hidden_keys: set[str]


class _PromptRestorer(Restorer):
    final_types = frozenset()

    def __init__(self) -> None:
        self._surveyed: dict[int, _Contents] = {}

    def keeps(self, original: object) -> bool:
        return kind_of(original) in _OWN_RULE

    def record(self, original: Any, dumped: Any) -> object:
        if isinstance(dumped, dict) and not getattr(original, "__pydantic_root_model__", False):
            fields = fields_by_key(type(original))
            dumped = {key: item for key, item in dumped.items() if key not in fields or fields[key][1]}
        return super().record(original, dumped)

    def rearranged(self, original: object, dumped: object) -> object:
        """Any part of the dump may be any part of the value, so the strictest rule covers all of it."""
        if id(original) not in self._surveyed:
            self._surveyed[id(original)] = _survey(original)
        contents = self._surveyed[id(original)]
        dumped = _without(dumped, contents.hidden_keys)
        if any(_holds(part, secret) for secret in contents.secrets for part in _walk(dumped, {})):
            return MASK
        return Untrusted(dumped) if contents.fenced else dumped


def _survey(value: object) -> _Contents:
    parts = list(_walk(value, {}))
    secrets = [part.get_secret_value() for part in parts if kind_of(part) == "secret"]
    hidden = {key for part in parts for key, (_, shown) in _fields(part).items() if not shown}
    return _Contents(value, any(map(_is_fenced, parts)), [secret for secret in secrets if secret], hidden)


def _walk(value: Any, seen: dict[int, object]) -> Iterator[Any]:
    """The value and everything in it, hidden fields included."""
    if id(value) in seen:
        return
    seen[id(value)] = value
    yield value
    kind = kind_of(value)
    if fields := _fields(value):
        extras = getattr(value, "__pydantic_extra__", None)
        value = [*(read_field(value, name, None) for name, _ in fields.values()), extras]
    elif kind == "mapping":
        value = [*value.keys(), *value.values()]
    elif kind not in ("set", "sequence") and not isinstance(value, tuple):
        return
    for item in value:
        yield from _walk(item, seen)


def _fields(value: object) -> dict[str, tuple[str, bool]]:
    kind = type(value)
    return fields_by_key(kind) if is_model(kind) or is_dataclass(kind) else {}


def _is_fenced(value: Any) -> bool:
    if kind_of(value) == "prompt":
        return any(isinstance(piece, Fenced) for _, pieces in value._turns() for piece in pieces)
    return isinstance(value, Untrusted)


def _holds(part: Any, secret: Any) -> bool:
    if type(part) is not type(secret):
        return False
    return bool(secret in part if isinstance(part, str | bytes) else secret == part)


def _without(dumped: Any, keys: set[str]) -> object:
    if keys and isinstance(dumped, dict):
        return {key: _without(item, keys) for key, item in dumped.items() if key not in keys}
    if keys and isinstance(dumped, SEQUENCES):
        return [_without(item, keys) for item in dumped]
    return dumped
