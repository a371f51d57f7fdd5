"""Values as TOON or compact JSON, with real fences where they hold untrusted ones.

The codec writes a token in the place of each fence, and the text is then split at the tokens.
"""

import hashlib
import json
import os
import re
from decimal import Decimal
from typing import Any, Final

from promptoon.prompts._dumps import dump_for_prompt
from promptoon.prompts._errors import ENDLESS, PromptError, cannot_render
from promptoon.prompts._fences import Fenced, Fences, Piece, flatten
from promptoon.prompts._kinds import MASK, kind_of, shown_fields, stand_in
from promptoon.toon import MAX_DEPTH, MAX_SIZE, Normalizer, is_model, write

_TOKEN: Final = re.compile(r"(untrusted_[0-9a-f]{64})")
_json_scalar: Final = json.JSONEncoder(ensure_ascii=False).encode


def write_data(value: object, fences: Fences, *, as_json: bool = False) -> str:
    """`value` as TOON or compact JSON, fenced through `fences` in reading order, with no notice."""
    return fences.write(render_data(value, "", as_json=as_json))


def render_data(value: object, name: str, *, as_json: bool = False, keep_nan: bool = False) -> list[Piece]:
    """`value` as it stands in a `:toon` placeholder. `name` starts the path in errors.

    With `keep_nan`, NaN and the infinities are written as words, where TOON has null.
    """
    data = _Data(name, as_json, keep_nan)
    try:
        text = data.write(data.value(value, 1))
    except PromptError:
        raise
    except RecursionError:
        raise cannot_render(value, name, ENDLESS) from None
    except ValueError as error:
        # The codec's paths start at `$`.
        reason = str(error).replace(" at $", f" at {name or '$'}", 1)
        raise cannot_render(value, name, f"{reason}.") from error
    return [data.fenced.get(chunk, chunk) for chunk in _TOKEN.split(text)] if data.fenced else [text]


class _Data(Normalizer):
    """The codec's walk, with the rules of prompts applied first."""

    def __init__(self, name: str, as_json: bool, keep_nan: bool, *, in_fence: bool = False) -> None:
        super().__init__(None, MAX_DEPTH, MAX_SIZE, None)
        self.name = name
        self.as_json = as_json
        self.keep_nan = keep_nan
        self.in_fence = in_fence
        self.fenced: dict[str, Fenced] = {}
        self.nonce = os.urandom(16).hex()

    def value(self, value: Any, level: int) -> object:
        plain = super().value(value, level)
        return str(value) if plain is None and self.keep_nan and type(value) in (float, Decimal) else plain

    def simplify(self, value: Any) -> object:
        kind = kind_of(value)
        if kind == "untrusted":
            return value.value if self.in_fence else self.token(self.inside(value.value))
        if kind == "prompt":
            pieces = value._pieces(self.location())
            if self.in_fence:
                return flatten(pieces)
            return "".join([piece if isinstance(piece, str) else self.token(piece.text) for piece in pieces])
        if kind == "custom":
            return stand_in(value)
        if kind == "secret":
            return MASK
        if kind == "sequence":
            return list(value)
        if is_model(type(value)):
            return self.convert(dump_for_prompt, value)
        return dict(shown_fields(value)) if kind == "record" else super().simplify(value)

    def replace(self, value: object) -> object:
        raise cannot_render(value, self.location())

    def refusal(self, value: object, reason: str) -> Exception:
        return cannot_render(value, self.location(), f"{reason}.")

    def where(self) -> str:
        return _TOKEN.sub("<untrusted>", super().where())

    def location(self) -> str:
        return self.name + self.where().removeprefix("$")

    def inside(self, value: object) -> str:
        """The text of a fence: a string as it is, and anything else as data."""
        inner = _Data(self.name, self.as_json, self.keep_nan, in_fence=True)
        inner.path = self.path
        data = inner.value(value, 1)
        return data if isinstance(data, str) else inner.write(data)

    def token(self, text: str) -> str:
        """A word that TOON never quotes. The digest orders sets, and the nonce keeps text from forging it."""
        digest = hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).hexdigest()
        token = f"untrusted_{digest}{self.nonce}"
        self.fenced[token] = Fenced(text)
        return token

    def write(self, data: object) -> str:
        return self.json(data) if self.as_json else write(data)

    def json(self, data: object) -> str:
        """Unlike `json.dumps`, this keeps a Decimal's digits and leaves tokens unquoted."""
        if isinstance(data, dict):
            return "{" + ",".join([f"{self.json(key)}:{self.json(item)}" for key, item in data.items()]) + "}"
        if isinstance(data, list):
            return "[" + ",".join([self.json(item) for item in data]) + "]"
        return str(data) if isinstance(data, Decimal) or data in self.fenced else _json_scalar(data)
