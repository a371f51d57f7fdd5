"""Writes grammar rules in Lark or in GBNF, which differ in little but spelling."""

import json
import re
from collections.abc import Callable, Hashable
from typing import Final, Literal

Syntax = Literal["lark", "gbnf"]

_PIECE: Final = re.compile(r'"(?:[^"\\]|\\.)*"|(\[(?:[^\]\\]|\\.)*\])|\b([Tr][0-9]+)\b')


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if text else ""


def sequence(*parts: str) -> str:
    return " ".join(filter(None, parts))


def either(*parts: str) -> str:
    unique = list(dict.fromkeys(parts))
    filled = [part for part in unique if part]
    if len(unique) == 1:
        return unique[0]
    return f"({' | '.join(filled)})" + "?" * (len(filled) < len(unique))


def optional(part: str) -> str:
    return f"({part})?"


def repeated(part: str) -> str:
    return f"({part})*"


class Rules:
    """Expressions are GBNF throughout, and are respelt for Lark at the end.

    Lark engines cut the text into tokens greedily and never go back, so a token must end where no
    longer one could go on. GBNF has no tokens, and treats them as rules.
    """

    def __init__(self) -> None:
        self._tokens: dict[str, str] = {}
        self._names: dict[Hashable, str] = {}
        self._bodies: dict[str, str] = {}

    def token(self, *parts: str) -> str:
        return self._tokens.setdefault(sequence(*parts), f"T{len(self._tokens)}")

    def rule(self, key: Hashable, body: Callable[[], str]) -> str:
        """The rule for a key, made once. Its body may refer to it."""
        if key not in self._names:
            name = self._names[key] = f"r{len(self._names)}"
            self._bodies[name] = body()
        return self._names[key]

    def write(self, start: str, syntax: Syntax) -> str:
        bodies = self._bodies | {name: body for body, name in self._tokens.items()}
        used, pending = {"root" if syntax == "gbnf" else "start": start}, [start]
        while pending:
            for _, name in _PIECE.findall(pending.pop()):
                if name and name not in used:
                    used[name] = bodies[name]
                    pending.append(bodies[name])
        if syntax == "gbnf":
            # Reading GBNF, llguidance makes one token of any rule that can't recur. This branch, which
            # matches nothing, keeps it from doing so.
            used |= {name: f"{body} | never" for name, body in used.items() if name in self._bodies}
            used["never"] = "[^\\x00-\U0010ffff] never"
            return "".join(f"{name} ::= {body}\n" for name, body in used.items())
        return "".join(f"{name}: {_PIECE.sub(_lark_piece, body)}\n" for name, body in used.items())


def _lark_piece(match: re.Match[str]) -> str:
    return f"/{match[1]}/" if match[1] else match[0]
