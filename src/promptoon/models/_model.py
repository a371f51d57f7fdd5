"""Model: typed calls to one model. Its two drivers differ in `await` alone."""

import threading
from collections import deque
from collections.abc import AsyncGenerator, Generator, Mapping
from contextlib import aclosing, closing, suppress
from functools import partial
from typing import Any, TypeAlias, TypeVar, overload

from typing_extensions import Unpack

from promptoon.calls import Answer, Usage
from promptoon.models._call import Call, Lessons
from promptoon.models._options import Options, check_options
from promptoon.models._routes import route
from promptoon.models._window import overflow
from promptoon.models.backends import LOCAL_MODEL, LOCAL_PREFIX, Backend, ModelError, merged
from promptoon.prompts import Message, Prompt
from promptoon.replies import ReplyError, ReplyEvent

T = TypeVar("T")
Streamed: TypeAlias = ReplyEvent | ReplyError | Answer[T]


class Model:
    """A model that gives typed answers. Threads and event loops can share one.

    Args:
        name: "PROVIDER/NAME", "local:NAME", a server's own name for its model, or a DSPy LM.
        api_base: The address of an OpenAI-compatible server.
        api_key: By default, the provider's variable, such as OPENAI_API_KEY.
        client: A client of the `openai` or `anthropic` SDK, sync or async, or a DSPy LM.
        max_retries: How often the SDK repeats a request after a rate limit or a lost connection.
        defaults: Options for every call, as in `run`.
    """

    def __init__(
        self,
        name: str | Any = LOCAL_PREFIX + LOCAL_MODEL,
        *,
        api_base: str | None = None,
        api_key: str | None = None,
        client: Any = None,
        max_retries: int | None = None,
        **defaults: Unpack[Options],
    ) -> None:
        self._backend = route(name, api_base, api_key, client, max_retries)
        check_options(defaults, any_name=self._backend.takes_any_option)
        self._name: str = name if isinstance(name, str) else name.model
        self._defaults: Mapping[str, Any] = defaults
        self._again = partial(
            Model, name, api_base=api_base, api_key=api_key, client=client, max_retries=max_retries
        )
        self._usage = Usage()
        self._counting = threading.Lock()
        self._lessons = Lessons()

    @property
    def name(self) -> str:
        return self._name

    @property
    def usage(self) -> Usage:
        """The total of every call so far, failed ones included."""
        return self._usage

    @overload
    def run(self, prompt: Prompt, type_: type[T], /, **options: Unpack[Options]) -> Answer[T]: ...
    @overload
    def run(self, prompt: Prompt, type_: object, /, **options: Unpack[Options]) -> Answer[Any]: ...
    def run(self, prompt: Prompt, type_: object, /, **options: Unpack[Options]) -> Answer[Any]:
        """Sends a prompt, and gives the reply as a validated `type_`. `str` means plain text.

        Args:
            retries: How often a refused reply is sent back with its error. Once, by default.
            grammar: False sends no grammar or schema. A server's name sends that server's grammar.
            temperature, top_p, max_tokens, seed, stop, reasoning_effort, timeout: The provider's.
            extra_body: Any other fields of the provider's request.
            counts, output_format, allow_remarks, primer, restore_entities, context: As in `Exchange`.

        Raises:
            ReplyError: No attempt gave a reply that could be read.
            ModelError: The call itself failed.
        """
        [answer] = deque(self._drive(self._call(prompt, type_, options, stream=False)), maxlen=1)
        assert isinstance(answer, Answer)
        return answer

    @overload
    async def run_async(self, prompt: Prompt, type_: type[T], /, **options: Unpack[Options]) -> Answer[T]: ...
    @overload
    async def run_async(
        self, prompt: Prompt, type_: object, /, **options: Unpack[Options]
    ) -> Answer[Any]: ...
    async def run_async(self, prompt: Prompt, type_: object, /, **options: Unpack[Options]) -> Answer[Any]:
        """`run`, to be awaited."""
        return await self._run_through(self._backend, prompt, type_, options)

    @overload
    def stream(
        self, prompt: Prompt, type_: type[T], /, **options: Unpack[Options]
    ) -> Generator[Streamed[T], None, None]: ...
    @overload
    def stream(
        self, prompt: Prompt, type_: object, /, **options: Unpack[Options]
    ) -> Generator[Streamed[Any], None, None]: ...
    def stream(
        self, prompt: Prompt, type_: object, /, **options: Unpack[Options]
    ) -> Generator[Streamed[Any], None, None]:
        """`run`, yielding a `ReplyEvent` for each piece of the value, and last of all the `Answer`.

        A refused reply that will be sent back yields its `ReplyError`, and the events then start over.
        """
        return self._drive(self._call(prompt, type_, options, stream=True))

    @overload
    def stream_async(
        self, prompt: Prompt, type_: type[T], /, **options: Unpack[Options]
    ) -> AsyncGenerator[Streamed[T], None]: ...
    @overload
    def stream_async(
        self, prompt: Prompt, type_: object, /, **options: Unpack[Options]
    ) -> AsyncGenerator[Streamed[Any], None]: ...
    def stream_async(
        self, prompt: Prompt, type_: object, /, **options: Unpack[Options]
    ) -> AsyncGenerator[Streamed[Any], None]:
        """`stream`, for `async for`."""
        return self._drive_async(self._call(prompt, type_, options, stream=True), self._backend)

    def _call(self, prompt: Prompt, type_: object, options: Mapping[str, Any], *, stream: bool) -> Call[Any]:
        check_options(options, any_name=self._backend.takes_any_option)
        given = {**self._defaults, **options}
        if self._defaults.get("extra_body"):
            given["extra_body"] = merged(self._defaults["extra_body"], options.get("extra_body"))
        return Call(
            prompt, type_, given, self._backend, stream=stream, lessons=self._lessons, spend=self._spend
        )

    def _preview(self, prompt: Prompt, type_: object, **options: Any) -> list[Message]:
        """The messages that a call would open with. At most, the server is asked for its list of models."""
        call = self._call(prompt, type_, options, stream=False)
        with suppress(ModelError):
            self._backend.identify()
        call.start(self._backend.server)
        return call.request.messages

    def _drive(self, call: Call[T]) -> Generator[Streamed[T], None, None]:
        call.start(self._backend.identify())
        while call.answer is None:
            with call.attempt():
                if overflow(self._backend, request := call.request):
                    self._backend.doubt_window()
                    self._backend.identify()
                    if error := overflow(self._backend, request):
                        raise error
                with closing(self._backend.send(request)) as parts:
                    for part in parts:
                        yield from call.take(part)
            yield from call.settle()

    async def _run_through(
        self, backend: Backend, prompt: Prompt, type_: object, options: Mapping[str, Any]
    ) -> Answer[Any]:
        """`backend` is this model's, or stands in front of it."""
        call = self._call(prompt, type_, options, stream=False)
        *_, answer = [each async for each in self._drive_async(call, backend)]
        assert isinstance(answer, Answer)
        return answer

    async def _drive_async(self, call: Call[T], backend: Backend) -> AsyncGenerator[Streamed[T], None]:
        call.start(await backend.identify_async())
        while call.answer is None:
            with call.attempt():
                if overflow(backend, request := call.request):
                    backend.doubt_window()
                    await backend.identify_async()
                    if error := overflow(backend, request):
                        raise error
                async with aclosing(backend.send_async(request)) as parts:
                    async for part in parts:
                        for event in call.take(part):
                            yield event
            for outcome in call.settle():
                yield outcome

    def _spend(self, usage: Usage) -> None:
        with self._counting:
            self._usage += usage

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._name!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy connects afresh, and counts its usage from nothing."""
        return partial(self._again, **self._defaults), ()
