"""Puts a reply's grammar where each server looks for it."""

from typing import Any, Final, Literal

from promptoon.integrations.dspy._local import LocalLM
from promptoon.integrations.dspy._versions import takes_extra_body
from promptoon.replies import ReplyFormat

Grammar = bool | Literal["llama.cpp", "vllm", "sglang"]

GRAMMARS: Final = (True, False, "llama.cpp", "vllm", "sglang")

# The options that constrain a reply. A server takes only one of them at a time.
_CONSTRAINTS: Final = {
    "llama.cpp": ("grammar", "json_schema"),
    "vllm": ("grammar", "json", "json_object", "regex", "choice", "structural_tag"),
    "sglang": ("ebnf", "regex", "json_schema"),
}


def add_grammar(options: dict[str, Any], lm: Any, reply: ReplyFormat[Any], grammar: Grammar) -> None:
    """Adds to one call's options. Whatever the user set stays, and their own constraint replaces ours."""
    given = {**lm.kwargs, **options}
    if not grammar or given.get("tools"):  # a grammar would rule out native tool calls
        return
    if isinstance(lm, LocalLM):
        options["grammar"] = given.get("grammar") or reply.grammar("lark")
    elif isinstance(grammar, str):
        body = dict(given.get("extra_body") or {})
        body |= _server_fields({**given, **body}, reply, grammar)
        # A call's extra_body replaces the LM's, and native engines would send it without flattening it.
        options |= {"extra_body": body} if takes_extra_body(lm) else {**body, "extra_body": None}


def _server_fields(given: dict[str, Any], reply: ReplyFormat[Any], server: str) -> dict[str, Any]:
    keys = _CONSTRAINTS[server]
    own = (given.get("structured_outputs") or {}) if server == "vllm" else given
    fields = {key: own[key] for key in keys if own.get(key)}
    if not fields and given.get("response_format") in (None, {"type": "text"}):
        fields = {keys[0]: reply.grammar("gbnf")}
    if server == "vllm" and (own or fields):
        return {"structured_outputs": own | fields}
    return fields
