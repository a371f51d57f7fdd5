import asyncio
import json

import dspy
import pytest
from dspy.streaming import StatusMessage, StreamListener, StreamResponse, streaming_response
from hypothesis import HealthCheck, given, settings, strategies as st

from promptoon import ToonAdapter, Untrusted, enable_toon_streaming, is_streaming_enabled, toon
from tests.replies.cases import ANA, BEN, Person
from tests.replies.generated import TEXTS
from tests.server import Reply

pytestmark = pytest.mark.usefixtures("configured")

PEOPLE = dspy.Signature({"q": (str, dspy.InputField()), "people": (list[Person], dspy.OutputField())})
LONG = 'A first line that runs on, "quoted".\nA second \\ é 😀'


def stream(program, *fields, mode="threaded", q="?", **options):
    listeners = [StreamListener(field, **options) for field in fields]
    run = dspy.streamify(
        program, stream_listeners=listeners, async_streaming=mode != "sync", is_async_program=mode == "async"
    )

    async def collect():
        return [event async for event in run(q=q)]

    return list(run(q=q)) if mode == "sync" else asyncio.run(collect())


def chunks(events, field):
    return [e for e in events if isinstance(e, StreamResponse) and e.signature_field_name == field]


def joined(events, field):
    found = chunks(events, field)
    assert [each.is_last_chunk for each in found] == [False] * (len(found) - 1) + [True]
    return "".join(each.chunk for each in found)


@pytest.mark.parametrize("mode", ["threaded", "sync", "async"])
@pytest.mark.parametrize(
    "write", [toon.dumps, json.dumps, lambda value: f"```toon\n{toon.dumps(value)}\n```"]
)
def test_chunks_are_decoded_text(server, mode, write):
    server.reply(write({"reasoning": LONG, "a": "Short and plain", "n": 12}))
    events = stream(dspy.ChainOfThought("q -> a, n: int"), "reasoning", "a", "n", mode=mode)
    assert joined(events, "reasoning") == events[-1].reasoning == LONG
    assert (joined(events, "a"), joined(events, "n")) == ("Short and plain", "12")
    assert len(chunks(events, "reasoning")) > 3


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS, st.sampled_from([toon.dumps, json.dumps]), st.sets(st.integers(1, 60)))
def test_chunks_join_to_the_value_however_the_stream_is_split(server, value, write, cuts):
    text = write({"a": value})
    edges = [0, *sorted(cut for cut in cuts if cut < len(text)), len(text)]
    server.reply(Reply(text, chunks=[text[a:b] for a, b in zip(edges, edges[1:], strict=False)]))  # noqa: RUF007
    assert joined(stream(dspy.Predict("q -> a"), "a"), "a") == value


def test_entities_are_undone_across_chunks(server):
    server.reply("a: It was AT&amp;T all along")
    assert joined(stream(dspy.Predict("q -> a"), "a", q=Untrusted("AT&T")), "a") == "It was AT&T all along"


def test_a_list_gives_validated_items_that_can_be_served(server):
    server.reply(*["people[N]{name,age}:\n  Ana,31\n  Ben,45"] * 2)
    found = chunks(stream(dspy.Predict(PEOPLE), "people"), "people")
    assert [(e.chunk, e.item_index, e.is_last_chunk) for e in found] == [
        (ANA, 0, False),
        (BEN, 1, False),
        ("", None, True),
    ]

    async def serve():
        run = dspy.streamify(
            dspy.Predict(PEOPLE),
            stream_listeners=[StreamListener("people")],
            include_final_prediction_in_output_stream=False,
        )
        return [line async for line in streaming_response(run(q="?"))]

    first, *_, done = asyncio.run(serve())
    assert json.loads(first.removeprefix("data: "))["chunk"] == {"name": "Ana", "age": 31}
    assert done == "data: [DONE]\n\n"


class Twice(dspy.Module):
    def __init__(self):
        self.predict = dspy.Predict("q -> a")

    def forward(self, q):
        with dspy.context(adapter=ToonAdapter()):
            self.predict(q=q)
            return self.predict(q=q)


@pytest.mark.parametrize(("allow_reuse", "heard"), [(False, "first"), (True, "firstsecond")])
def test_an_adapter_set_inside_forward_and_reuse(server, allow_reuse, heard):
    server.reply("a: first", "a: second")
    with dspy.context(adapter=dspy.ChatAdapter()):
        found = chunks(stream(Twice(), "a", allow_reuse=allow_reuse), "a")
    assert "".join(each.chunk for each in found) == heard
    assert sum(each.is_last_chunk for each in found) == 1 + allow_reuse


def test_a_cache_hit_is_streamed_too(server, lm):
    server.reply(toon.dumps({"a": LONG}))
    with dspy.context(lm=lm.copy(cache=True)):
        assert [joined(stream(dspy.Predict("q -> a"), "a", q="Cached?"), "a") for _ in range(2)] == [LONG] * 2
    assert len(server.requests) == 1


def test_a_status_message_marks_where_a_field_starts_again(server):
    server.reply("a: first try\nn: many\n", "a: second try\nn: 2")
    with dspy.context(adapter=ToonAdapter(retries=1)):
        events = stream(dspy.Predict("q -> a, n: int"), "a")
    [mark] = [index for index, event in enumerate(events) if isinstance(event, StatusMessage)]
    assert events[mark].message.startswith("Asking again: line 2, n: expected integer")
    assert (joined(events[:mark], "a"), joined(events[mark:], "a")) == ("first try", "second try")


def test_native_reasoning_is_streamed(server, lm, monkeypatch):
    monkeypatch.setattr(type(lm), "supports_reasoning", True)
    monkeypatch.setattr(dspy.Reasoning, "adapt_to_native_lm_feature", lambda sig, name, *_: sig.delete(name))
    server.reply(Reply("a: yes", reasoning="Thinking it over"))
    sig = dspy.Signature("q -> a").prepend("why", dspy.OutputField(), dspy.Reasoning)
    assert joined(stream(dspy.Predict(sig), "why"), "why") == "Thinking it over"


def test_enabling_streaming_changes_nothing_for_other_adapters(server):
    before = dict(vars(StreamListener))
    enable_toon_streaming()
    enable_toon_streaming()
    assert is_streaming_enabled()
    assert vars(StreamListener) == before
    server.reply("[[ ## a ## ]]\nHello there\n\n[[ ## completed ## ]]")
    with dspy.context(adapter=dspy.ChatAdapter()):
        assert (
            "".join(each.chunk for each in chunks(stream(dspy.Predict("q -> a"), "a"), "a")).strip()
            == "Hello there"
        )
