"""Everything that differs between DSPy versions.

Up to 3.4 an adapter gives OpenAI-style dicts and gets plain outputs. From 3.5 both are typed objects.
"""

from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field, replace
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


def message(role: str, text: str) -> Any:
    if not TYPED:
        return {"role": role, "content": text}
    return dspy.lm15.Message("developer" if role == "system" else role, (dspy.lm15.TextPart(text),))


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


@dataclass
class Recorder:
    """Stands among the calling modules, to be handed this call's history entry and no other thread's."""

    history: list[dict[str, Any]] = field(default_factory=list)


@contextmanager
def recording(lm: Any, recorder: Recorder) -> Iterator[None]:
    """Before 3.5 the finish reason is only in the history, so that is kept for one call even if it is off."""
    settings = dspy.settings
    if TYPED:
        yield
    elif not settings.disable_history and settings.max_history_size:
        with dspy.context(caller_modules=[*(settings.caller_modules or []), recorder]):
            yield
    else:
        try:
            with dspy.context(caller_modules=[recorder], disable_history=False, max_history_size=2**31):
                yield
        finally:
            for entry in recorder.history:
                for history in (lm.history, dspy.clients.base_lm.GLOBAL_HISTORY):
                    if entry in history:
                        history.remove(entry)


def replies(outputs: Sequence[Any], recorder: Recorder) -> list[tuple[str, str | None]]:
    """The text and finish reason of each candidate that `_call_postprocess` is given."""
    if TYPED:
        return [(dspy.adapters.base.response_text(each) or "", each.finish_reason) for each in outputs]
    response = recorder.history[-1].get("response") if recorder.history else None
    reasons = [_member(choice, "finish_reason") for choice in _member(response, "choices") or []]
    # The Responses API has no choices.
    overall = _member(response, "finish_reason") or _member(_member(response, "incomplete_details"), "reason")
    if not reasons and isinstance(response, list | tuple):
        reasons = [_member(each, "finish_reason") for each in response]
    reasons += [overall] * (len(outputs) - len(reasons))
    texts = [(each.get("text") if isinstance(each, dict) else each) or "" for each in outputs]
    return list(zip(texts, reasons, strict=False))


def _member(source: object, name: str) -> Any:
    return source.get(name) if isinstance(source, Mapping) else getattr(source, name, None)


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
