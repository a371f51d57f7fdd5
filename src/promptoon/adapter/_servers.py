"""Puts a reply's grammar where each server looks for it."""

from typing import Any, Final, Literal

from promptoon.adapter._local import LocalLM
from promptoon.adapter._versions import takes_extra_body
from promptoon.replies import ReplyFormat

Grammar = bool | Literal["llama.cpp", "vllm", "sglang"]

GRAMMARS: Final = (True, False, "llama.cpp", "vllm", "sglang")


def add_grammar(options: dict[str, Any], lm: Any, reply: ReplyFormat[Any], grammar: Grammar) -> None:
    """Adds to one call's options. Whatever the user set stays, their own grammar included."""
    if not grammar or options.get("tools"):  # a grammar would rule out native tool calls
        return
    given = {**lm.kwargs, **options}
    if isinstance(lm, LocalLM):
        options["grammar"] = given.get("grammar") or reply.grammar("lark")
    elif isinstance(grammar, str):
        key = {"llama.cpp": "grammar", "vllm": "structured_outputs", "sglang": "ebnf"}[grammar]
        body = dict(given.get("extra_body") or {})
        own = body.get(key, given.get(key))
        gbnf = reply.grammar("gbnf")
        body[key] = {"grammar": gbnf, **(own or {})} if grammar == "vllm" else own or gbnf
        # A call's extra_body replaces the LM's, and native engines would send it without flattening it.
        options |= {"extra_body": body} if takes_extra_body(lm) else {**body, "extra_body": None}
