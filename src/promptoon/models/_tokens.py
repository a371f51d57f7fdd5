"""A reply's tokens, with how likely the model found each."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Final

ALTERNATIVES: Final = 5
"""How many are asked for at each token."""
_NO_VALUE: Final = -9999
"""What servers send for minus infinity, and OpenAI for a token outside its best twenty."""
_UNLIKELY: Final = -20.0


@dataclass(frozen=True)
class Token:
    text: str
    logprob: float
    """Some servers give the model's own, from before a grammar ruled other tokens out."""
    alternatives: tuple[tuple[str, float], ...] = ()
    """The text and logprob of the likeliest tokens at this place, which may include this one."""


def tokens_in(content: Sequence[Any] | None) -> tuple[Token, ...]:
    """From `logprobs.content` of a chat completion. Bytes that are part of a character are kept escaped."""
    try:
        return tuple(map(_token, content or ()))
    except (AttributeError, KeyError, TypeError, ValueError):  # They are an extra, and mustn't fail a reply.
        return ()


def _token(entry: Any) -> Token:
    (text, logprob), others = _read(entry), map(_read, dict(entry).get("top_logprobs") or ())
    alternatives = tuple(each for each in others if each[1] > _NO_VALUE)
    if logprob <= _NO_VALUE:
        logprob = min((each[1] for each in alternatives), default=_UNLIKELY)
    return Token(text, logprob, alternatives)


def _read(entry: Any) -> tuple[str, float]:
    fields = dict(entry)
    text = bytes(fields["bytes"]).decode(errors="surrogateescape") if fields.get("bytes") else fields["token"]
    return str(text), _NO_VALUE if fields["logprob"] is None else float(fields["logprob"])


def lined_up(tokens: Sequence[Token], text: str) -> tuple[Token, ...]:
    """Tokens whose texts join to `text`, or none. Those of thinking and end marks are left out."""
    whole = list(_whole_characters(tokens))
    start = "".join([each.text for each in whole]).rfind(text) if text else -1
    if start < 0:  # llama-server opens some replies with the blank line that the chat template wrote.
        rest = lined_up(tokens, text.lstrip()) if text[:1].isspace() else ()
        return (Token(text[: len(text) - len(text.lstrip())], 0.0), *rest) if rest else ()
    found, at = [], -start
    for token in whole:
        if kept := token.text[max(0, -at) : max(0, len(text) - at)]:
            found.append(token if kept == token.text else Token(kept, token.logprob))
        at += len(token.text)
    return tuple(found)


def _whole_characters(tokens: Sequence[Token]) -> Iterator[Token]:
    """Tokens that split a character become one, with the probability of all of them."""
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    text, logprob = "", 0.0
    for token in tokens:
        try:
            text += decoder.decode(token.text.encode(errors="surrogateescape"))
        except UnicodeEncodeError:  # Half of a surrogate pair, which no reply can be read with.
            return
        logprob += token.logprob
        if not decoder.getstate()[0]:
            yield token if text == token.text else Token(text, logprob)
            text, logprob = "", 0.0
