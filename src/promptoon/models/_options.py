"""The options of a call."""

from collections.abc import Mapping, Sequence
from typing import Any, Final, Literal

from promptoon.calls import ExchangeOptions, check_names, check_retries
from promptoon.replies import check_option

Grammar = bool | Literal["llama.cpp", "vllm", "sglang"]


class Options(ExchangeOptions, total=False):
    retries: int
    grammar: Grammar
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    seed: int | None
    stop: str | Sequence[str] | None
    reasoning_effort: str | None
    timeout: float | None
    extra_body: Mapping[str, Any] | None


NOT_SENT: Final = frozenset({*ExchangeOptions.__annotations__, "retries", "grammar"})

# A call is one reply to the exchange's own messages.
_NOT_IN_BODY: Final = ("messages", "stream", "n")


def check_grammar(grammar: object) -> None:
    check_option("grammar", grammar, (True, False, "llama.cpp", "vllm", "sglang"))


def check_options(options: Mapping[str, Any], *, any_name: bool, others: Sequence[str] = ()) -> None:
    if options.get("stream"):
        raise TypeError("stream isn't an option: call Model.stream or Model.stream_async")
    if not any_name:
        check_names(
            options, [*Options.__annotations__, *others], " A provider's own options go in extra_body."
        )
        if taken := [name for name in _NOT_IN_BODY if name in (options.get("extra_body") or {})]:
            raise TypeError(f"extra_body can't set {taken[0]!r}")
    check_retries(options.get("retries", 0))
    check_grammar(options.get("grammar", True))
