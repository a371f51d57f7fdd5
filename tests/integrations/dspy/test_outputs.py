import asyncio
import copy
import pickle
from datetime import date
from typing import Literal

import dspy
import pytest
from dspy.adapters.types.citation import Citations
from dspy.utils.exceptions import AdapterParseError
from pydantic import BaseModel, Field

from promptoon import ReplyError, ToonAdapter
from tests.integrations.dspy.wire import texts
from tests.replies.cases import ANA, Person
from tests.replies.reading.test_syntax import check, each_case
from tests.server import Reply

pytestmark = pytest.mark.usefixtures("configured")


class Extract(dspy.Signature):
    """Extract the person."""

    text: str = dspy.InputField()
    person: Person = dspy.OutputField()


def test_a_typed_output_is_validated_sync_and_async(server):
    server.reply(*["person:\n  name: Ana\n  age: 31"] * 3)
    extract = dspy.Predict(Extract)
    assert extract(text="x").person == ANA
    assert asyncio.run(extract.acall(text="x")).person == ANA

    async def in_a_thread():
        return await dspy.asyncify(extract)(text="x")

    assert asyncio.run(in_a_thread()).person == ANA


@each_case
def test_the_readers_cases_hold_under_a_signature(fields, reply, outcome):
    outputs = {
        name: (kind[0], dspy.OutputField(default=kind[1]))
        if isinstance(kind, tuple)
        else (kind, dspy.OutputField())
        for name, kind in fields.items()
    }

    def parse():
        try:
            return ToonAdapter().parse(dspy.Signature(outputs), reply)
        except AdapterParseError as error:
            raise error.__cause__ from None

    check(parse, outcome)


def test_defaults_nullable_fields_and_bounds_follow_dspy():
    class Rate(dspy.Signature):
        score: int = dspy.OutputField(ge=1, le=5)
        tags: list[str] = dspy.OutputField(default_factory=list)
        mood: Literal["up", "down"] = dspy.OutputField(default="up")
        note: str | None = dspy.OutputField()

    assert ToonAdapter().parse(Rate, "score: 5") == {"score": 5, "tags": [], "mood": "up", "note": None}
    with pytest.raises(AdapterParseError, match="less than or equal to 5"):
        ToonAdapter().parse(Rate, "score: 6")


@pytest.mark.parametrize(
    "reply", ["answer: x\nmore: y", "", Reply("reasoning: x\nanswer: y", finish_reason="length")]
)
def test_a_failure_is_a_parse_error_with_its_cause_and_nothing_to_reward(server, reply):
    server.reply(reply)
    program = dspy.ChainOfThought("q -> answer")
    with pytest.raises(AdapterParseError) as caught:
        program(q="?")
    assert isinstance(caught.value.__cause__, ReplyError)
    assert caught.value.parsed_result is None
    assert caught.value.signature is program.predict.signature
    assert len(server.requests) == 1


def test_the_adapter_asks_again(server):
    server.reply("n: many", "n: 3")
    with dspy.context(adapter=ToonAdapter(retries=1)):
        assert dspy.Predict("q -> n: int")(q="?").n == 3
    assert "expected integer" in texts(server.requests[1])[-1]


def test_several_candidates_are_all_read_and_one_bad_one_fails_the_call(server):
    server.reply("a: x", "a: y", "a: x", Reply("a: y", finish_reason="length"))
    predict = dspy.Predict("q -> a", n=2)
    assert predict(q="?").completions.a == ["x", "y"]
    with pytest.raises(AdapterParseError, match="cut off"):
        predict(q="?")


def test_dspys_own_types_are_described_without_their_internals(server):
    class Work(dspy.Signature):
        tools: list[dspy.Tool] = dspy.InputField()
        why: dspy.Reasoning = dspy.OutputField()
        code: dspy.Code["java"] = dspy.OutputField()  # noqa: F821
        calls: dspy.ToolCalls = dspy.OutputField()
        sources: Citations = dspy.OutputField()

    def search(query: str):
        """Find pages."""

    server.reply(
        "why: Because.\ncode:\n```java\nint x;\n```\n"
        "calls[N]:\n  - name: search\n    args:\n      query: cats\n"
        "sources[N]{cited_text,document_index,start_char_index,end_char_index}:\n  purr,0,1,5"
    )
    result = dspy.Predict(Work)(tools=[dspy.Tool(search)])
    assert (result.why.content, result.code.code) == ("Because.", "int x;")
    assert [(call.name, call.args) for call in result.calls.tool_calls] == [("search", {"query": "cats"})]
    assert result.sources.citations[0].cited_text == "purr"
    sent = "\n".join(texts(server.requests[0]))
    assert all(wanted in sent for wanted in ['"why": <text>', "java code", "Find pages.", "query"])
    assert not any(
        internal in sent for internal in ["content", "func", "tool_call_results", "has_kwargs", "DSPy"]
    )


def test_descriptions_and_json_output_reach_the_request(server):
    class Profile(BaseModel):
        country: Literal["US", "UK"] = Field(description="Where they live")

    server.reply('{"profile": {"country": "UK"}}')
    with dspy.context(adapter=ToonAdapter(output_format="json")):
        result = dspy.Predict(dspy.Signature({"profile": (Profile, dspy.OutputField())}))()
    assert result.profile == Profile(country="UK")
    assert '{"profile": {"country": <US|UK; Where they live>}}' in texts(server.requests[0])[-1]


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda adapter: pickle.loads(pickle.dumps(adapter))])
def test_the_adapter_survives_copying(clone):
    adapter = ToonAdapter(parallel_tool_calls=True, retries=2, counts="exact")
    adapter.format(Extract, [], {"text": "x"})
    assert vars(clone(adapter)) == vars(adapter)


def test_a_request_can_be_inspected_as_dicts():
    messages = ToonAdapter().format(signature=Extract, demos=[], inputs={"text": "Ana is 31."})
    assert [message["role"] for message in messages] == ["system", "user"]
    assert (len(messages), messages[0]["content"]) == (2, "Extract the person.")


def test_signatures_that_differ_only_in_the_order_of_a_union_are_kept_apart():
    def read(kind):
        return ToonAdapter().parse(dspy.Signature({"a": (kind, dspy.OutputField())}), "a: 2020-01-02")["a"]

    assert (read(str | date), read(date | str)) == ("2020-01-02", date(2020, 1, 2))
