"""A DSPy LM that runs a Hugging Face model in this process."""

from __future__ import annotations

import asyncio
import dataclasses
import itertools
import os
import threading
from collections.abc import AsyncIterator, Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

import dspy

from ._weights import load_runner

DEFAULT_MODEL: Final = "HuggingFaceTB/SmolLM2-1.7B-Instruct"

# DSPy caches replies by model name, and a hub id such as "openai/gpt-oss-20b" also names a hosted model.
PREFIX: Final = "local:"
_OPTIONS: Final = frozenset(
    {
        "frequency_penalty",
        "grammar",
        "max_tokens",
        "presence_penalty",
        "stop",
        "temperature",
        "top_k",
        "top_p",
    }
)

# The engine generates for many requests at once, but raises if two threads call into it together.
_one_caller: Final = threading.Lock()


class LocalLM(dspy.LM):  # type: ignore[misc]
    """A DSPy LM that runs a Hugging Face model in this process, with no server and no key.

    `model` is a hub id or a folder. The first call that DSPy's cache can't answer downloads the model,
    quantizes it to 4 bits under `~/.cache/promptoon`, and loads it. All instances share the loaded weights.

    Other options are those of `dspy.LM`, and `grammar`: a Lark grammar that the reply must follow.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = DEFAULT_MODEL,
        *,
        temperature: float = 0.0,
        max_tokens: int = 1024,
        **options: Any,
    ) -> None:
        _require_extra()
        name = os.fspath(model).removeprefix(PREFIX)
        if isinstance(model, os.PathLike) or name.startswith((".", "~")) or os.path.isdir(name):
            name = str(Path(name).expanduser().resolve())
        options = {"engine": _Engine(), "async_engine": _AsyncEngine(), **options}
        super().__init__(PREFIX + name, temperature=temperature, max_tokens=max_tokens, **options)


def _require_extra() -> None:
    dspy_version = tuple(map(int, dspy.__version__.split(".")[:2]))
    if dspy_version < (3, 5) or not find_spec("mistralrs") or not find_spec("huggingface_hub"):
        raise ImportError(
            "LocalLM needs mistralrs, huggingface_hub and DSPy 3.5 or later. "
            'In a checkout of promptoon, run: pip install ".[local]"'
        )


class _Stateless:
    """What DSPy needs to save an engine. The model's name comes with each request."""

    def dump_state(self) -> dict[str, Any]:
        return {}

    @classmethod
    def load_state(cls, state: dict[str, Any]) -> _Stateless:
        return cls()


class _Engine(_Stateless):
    def complete(self, request: dspy.lm15.Request) -> dspy.lm15.Response:
        # Going token by token lets Ctrl-C through, which a single call into the engine would not.
        return dspy.lm15.materialize_response(_generate(request), request)

    def stream(self, request: dspy.lm15.Request) -> Iterator[Any]:
        return _generate(request)


class _AsyncEngine(_Stateless):
    async def complete(self, request: dspy.lm15.Request) -> dspy.lm15.Response:
        return await dspy.lm15.amaterialize_response(self.stream(request), request)

    async def stream(self, request: dspy.lm15.Request) -> AsyncIterator[Any]:
        events = _generate(request)
        while (event := await asyncio.to_thread(next, events, None)) is not None:
            yield event


def _generate(request: dspy.lm15.Request) -> Iterator[Any]:
    """Run one request and yield DSPy's stream events."""
    from dspy import lm15

    chunks = _send(request)
    yield lm15.StreamStartEvent(model=request.model)
    for chunk in chunks:
        (choice,) = chunk.choices
        if choice.delta.reasoning_content:
            yield lm15.StreamDeltaEvent(lm15.ThinkingDelta(choice.delta.reasoning_content))
        if choice.delta.content:
            yield lm15.StreamDeltaEvent(lm15.TextDelta(choice.delta.content))
        if choice.finish_reason:
            usage = lm15.Usage(chunk.usage.prompt_tokens, chunk.usage.completion_tokens)
            yield lm15.StreamEndEvent(choice.finish_reason, usage)


def _send(request: dspy.lm15.Request) -> Any:
    # The engine reads this on import, and otherwise logs dozens of lines a start.
    os.environ.setdefault("RUST_LOG", "error")
    from dspy import lm15
    from mistralrs import ChatCompletionRequest

    body = ChatCompletionRequest(_messages(request), "default", stream=True, **_sampling(request))
    model = request.model.removeprefix(PREFIX)
    try:
        runner = load_runner(model)
    except Exception as error:
        raise lm15.ConfigurationError(f"can't load {model}: {error}") from error
    try:
        with _one_caller:
            chunks = runner.send_chat_completion_request(body)
        return _started(chunks)
    except ValueError as error:
        if "sequence length is greater than" in str(error):
            with _one_caller:
                limit = runner.max_sequence_length()
            raise lm15.ContextLengthError(
                f"the messages don't fit in the context window of {limit} tokens"
            ) from error
        raise lm15.InvalidRequestError(str(error)) from error


def _started(chunks: Any) -> Iterator[Any]:
    """The engine reports a bad request only when asked for the first chunk."""
    return itertools.chain([next(chunks)], chunks)


def _messages(request: dspy.lm15.Request) -> list[dict[str, str]]:
    turns = [("system", request.system)] if request.system else []
    turns += [("system" if m.role == "developer" else m.role, m.parts) for m in request.messages]
    return [{"role": role, "content": _text(content)} for role, content in turns]


def _text(content: str | tuple[Any, ...]) -> str:
    if isinstance(content, str):
        return content
    for part in content:
        if part.type != "text":
            raise dspy.lm15.UnsupportedFeatureError(
                f"LocalLM reads only text, but got a part of type {part.type}"
            )
    return "".join(part.text for part in content)


def _sampling(request: dspy.lm15.Request) -> dict[str, Any]:
    """Translate the request's options, refusing any that would otherwise be dropped."""
    given = {field.name: getattr(request.config, field.name) for field in dataclasses.fields(request.config)}
    given |= {"tools": request.tools, **(given.pop("extensions") or {})}
    options = {name: value for name, value in given.items() if value not in (None, ())}
    if unsupported := sorted(options.keys() - _OPTIONS):
        raise dspy.lm15.UnsupportedFeatureError(f"LocalLM doesn't support {', '.join(unsupported)}")
    if "stop" in options:
        options["stop_seqs"] = list(options.pop("stop"))
    if "grammar" in options:
        options["grammar_type"] = "lark"
    # The engine would take a repetition penalty from the model's files, and a table's rows must repeat.
    return {"temperature": 0.0, "repetition_penalty": 1.0, **options}
