"""Everything that differs between DSPy versions.

Up to 3.4 an adapter gives OpenAI-style dicts and gets plain outputs. From 3.5 both are typed objects.
"""

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import replace
from importlib.util import find_spec
from typing import Any, Final

import dspy

TYPED: Final = hasattr(dspy.adapters, "Prompt")

Split = Callable[[str], list[Any]]
"""Cuts a text into strings and DSPy's content parts."""


if TYPED:

    class _Messages(dspy.adapters.Prompt):  # type: ignore[misc]
        """DSPy's prompt, which can also be looked through as a list of message dicts."""

        def __iter__(self) -> Iterator[dict[str, Any]]:
            yield from dspy.adapters.base.prompt_to_openai_messages(self)

        def __getitem__(self, index: Any) -> Any:
            return list(self)[index]

        def __len__(self) -> int:
            return len(self.messages) + bool(self.system)


def message(role: str, content: str) -> Any:
    if not TYPED:
        return {"role": role, "content": content}
    return dspy.lm15.Message("developer" if role == "system" else role, (dspy.lm15.TextPart(content),))


def request(system: str, messages: Sequence[Any]) -> Any:
    """What `Adapter.format` returns."""
    if TYPED:
        return _Messages(messages=tuple(messages), system=system or None)
    return [message("system", system), *messages] if system else list(messages)


def with_parts(turn: Any, split: Split) -> Any:
    """The message with each of its texts, tool results included, cut up by `split`."""
    if TYPED:
        return replace(turn, parts=_typed_parts(turn.parts, split))
    if not isinstance(turn.get("content"), str):
        return turn
    parts = split(turn["content"])
    if all(isinstance(part, str) for part in parts):
        return {**turn, "content": "".join(parts)}
    return {**turn, "content": [{"type": "text", "text": p} if isinstance(p, str) else p for p in parts]}


def _typed_parts(parts: Sequence[Any], split: Split) -> tuple[Any, ...]:
    found = []
    for part in parts:
        if part.type == "text":
            found += [
                replace(part, text=each) if isinstance(each, str) else each for each in split(part.text)
            ]
        elif part.type == "tool_result":
            found.append(replace(part, content=_typed_parts(part.content, split)))
        else:
            found.append(part)
    return tuple(found)


def original_name(name: str, info: Any) -> str:
    """DSPy 3.5 sends ChainOfThought's `reasoning` under another name."""
    return str(info.json_schema_extra.get("__dspy_reasoning_field", name))


def call_arguments(lm: Any, turns: Sequence[Any], options: dict[str, Any]) -> tuple[tuple[Any, ...], Any]:
    """What to call an LM with, for one reply to messages of text."""
    if not TYPED:
        return (), {"messages": list(turns), **options}
    from dspy.clients.requests import CLIENT_KEYS, build_request

    has_system = len(turns) > 1 and turns[0]["role"] == "system"
    prompt = request(
        turns[0]["content"] if has_system else "", [message(**each) for each in turns[has_system:]]
    )
    beside = {name: options[name] for name in options.keys() & {"cache", "rollout_id", *CLIENT_KEYS}}
    return (build_request(lm, prompt, options),), beside


def takes_extra_body(lm: Any) -> bool:
    """LiteLLM wants a server's own fields in `extra_body`. DSPy's native engines take them as options."""
    return not TYPED or (isinstance(lm.engine, str) and lm.engine != "lm15" and _has_litellm())


def _has_litellm() -> bool:
    return find_spec("litellm") is not None


def _with_native_engines(lm: Any) -> Any:
    """Without LiteLLM, DSPy 3.5 refuses options that it doesn't know, unless its engine is named outright."""
    if takes_extra_body(lm) or not isinstance(lm.engine, str):
        return lm
    from dspy.clients.backend_selection import select_backend
    from dspy.clients.engines import AsyncLM15Engine, LM15Engine
    from dspy.clients.engines.lm15_engine import timeouts_for

    selection = select_backend(lm)
    if not selection.native:
        return lm
    provider, client = selection.resolution.provider, selection.clients
    url = client.get("api_base") or client.get("base_url")
    config = dspy.lm15.RouterConfig(
        api_keys={provider: client["api_key"]} if "api_key" in client else None,
        base_urls={provider: url} if url else None,
        timeouts=timeouts_for(client.get("timeout")),
    )
    engine, async_engine = (kind(config, model_type=lm.model_type) for kind in (LM15Engine, AsyncLM15Engine))
    copy = lm.copy(engine=engine, async_engine=async_engine, **dict.fromkeys(client))
    copy.history = lm.history
    return copy


@contextmanager
def passing_options(lm: Any, needed: bool) -> Iterator[Any]:
    """An LM that passes a server's own options on."""
    usable = _with_native_engines(lm) if needed else lm
    try:
        yield usable
    finally:
        if usable is not lm:
            usable.engine.close()


@asynccontextmanager
async def passing_options_async(lm: Any, needed: bool) -> AsyncIterator[Any]:
    with passing_options(lm, needed) as usable:
        try:
            yield usable
        finally:
            if usable is not lm:
                await usable.async_engine.aclose()


class Adapter(dspy.Adapter):  # type: ignore[misc]
    def _coerce_lm_messages(self, messages: list[Any]) -> list[Any]:
        """DSPy 3.3 would look for media markers again, and find those in users' text."""
        return [self._chat_dict_to_lm_message(each) for each in messages]
