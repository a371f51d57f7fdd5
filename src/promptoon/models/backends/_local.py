"""A Hugging Face model in this process, through mistralrs."""

import os
import threading
from collections.abc import Generator, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Final

from promptoon.calls import Usage
from promptoon.models.backends._errors import ModelError, classify
from promptoon.models.backends._protocol import Backend, Part, Request
from promptoon.models.backends._servers import SERVERS
from promptoon.models.backends._weights import load_runner

LOCAL_MODEL: Final = "HuggingFaceTB/SmolLM3-3B"
LOCAL_PREFIX: Final = "local:"

# The engine would take a repetition penalty from the model's files, and a table's rows must repeat.
_DEFAULTS: Final = {"temperature": 0.0, "max_tokens": 1024, "repetition_penalty": 1.0}
_OPTIONS: Final = {*_DEFAULTS, "frequency_penalty", "grammar", "presence_penalty", "stop", "top_k", "top_p"}

# The engine generates for many requests at once, but raises if two threads call into it together.
_one_caller: Final = threading.Lock()


class LocalBackend(Backend):
    server = SERVERS["local"]

    def __init__(self, model: str | os.PathLike[str]) -> None:
        self.model = os.fspath(model).removeprefix(LOCAL_PREFIX)
        if isinstance(model, os.PathLike) or self.model.startswith((".", "~")) or os.path.isdir(self.model):
            self.model = str(Path(self.model).expanduser().resolve())

    @staticmethod
    def is_installed() -> bool:
        return bool(find_spec("mistralrs") and find_spec("huggingface_hub"))

    @staticmethod
    def unsupported(settings: Mapping[str, Any]) -> str:
        """The options that the engine would drop."""
        return ", ".join(sorted(settings.keys() - _OPTIONS))

    def settings(self, options: Mapping[str, Any]) -> dict[str, Any]:
        settings = _DEFAULTS | super().settings(options)
        settings.pop("extra_body", None)
        return settings

    def send(self, request: Request) -> Generator[Part, None, None]:
        """Always token by token. That lets Ctrl-C through, which a single call into the engine would not."""
        settings = {**request.constraint, **self.settings(request.options)}
        if names := self.unsupported(settings):
            raise TypeError(f"a local model doesn't support {names}")
        if stop := settings.pop("stop", None):
            settings["stop_seqs"] = [stop] if isinstance(stop, str) else list(stop)
        if "grammar" in settings:
            settings["grammar_type"] = "lark"
        # A grammar leaves no room to think, and the default limit leaves the default model too little.
        if "grammar" in settings or self.model == LOCAL_MODEL:
            settings["enable_thinking"] = False
        runner = self._load()
        from mistralrs import ChatCompletionRequest

        messages: Any = request.messages
        try:
            with _one_caller:
                chunks: Any = runner.send_chat_completion_request(
                    ChatCompletionRequest(messages, "default", stream=True, **settings)
                )
            for chunk in chunks:
                [choice] = chunk.choices
                counts = chunk.usage if choice.finish_reason else None
                usage = counts and Usage(counts.prompt_tokens, counts.completion_tokens)
                thinking = choice.delta.reasoning_content or ""
                yield Part(choice.delta.content or "", choice.finish_reason, usage, thinking)
        except ValueError as error:
            if "sequence length is greater than" not in str(error):
                raise ModelError("refused", f"the engine refused the request: {error}") from error
            with _one_caller:
                window = runner.max_sequence_length()
            raise classify(f"the messages don't fit in the context window of {window} tokens", 413) from error

    def _load(self) -> Any:
        if not self.is_installed():
            advice = 'In a checkout of promptoon, run: pip install ".[local]"'
            raise ModelError("unavailable", f"this model needs another package: mistralrs. {advice}")
        # The engine reads this on import, and otherwise logs dozens of lines a start.
        os.environ.setdefault("RUST_LOG", "error")
        try:
            return load_runner(self.model)
        except Exception as error:
            raise ModelError(
                "unavailable", f"the model isn't available: can't load {self.model}: {error}"
            ) from error
