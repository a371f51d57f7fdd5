import pickle
from datetime import date
from math import log
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from promptoon import Model, ModelError, prompt
from promptoon.testing import Reply as Scripted, ScriptedModel, Token
from tests.server import Reply

WHO = prompt("Who?")


class Price(BaseModel):
    amount: float
    currency: Literal["EUR", "USD"]


class Line(BaseModel):
    item: str
    count: int | None = None


class Priced(BaseModel):
    item: str
    price: Price


class Invoice(BaseModel):
    vendor: str | None = Field(alias="from")
    lines: list[Line]


def tokens(*pieces):
    """Each is a certain text, or the chance of each candidate, the one that was written first."""
    chances = [{each: 1.0} if isinstance(each, str) else each for each in pieces]
    logs = [tuple((text, log(chance)) for text, chance in each.items()) for each in chances]
    return [Token(*each[0], each) for each in logs]


def reply(*pieces):
    def entry(text, logprob):
        return {"token": text, "logprob": logprob, "bytes": list(text.encode())}

    found = tokens(*pieces)
    content = [
        entry(each.text, each.logprob) | {"top_logprobs": [entry(*other) for other in each.alternatives]}
        for each in found
    ]
    return Reply("".join(each.text for each in found), logprobs=content)


def chances(type_, *pieces):
    found = tokens(*pieces)
    model = ScriptedModel(Scripted("".join(each.text for each in found), tokens=found))
    return pytest.approx(dict(model.run(WHO, type_, logprobs=True).probabilities))


def test_rows_under_the_grammar_of_llama_cpp(server, call):
    server.owner = "llamacpp"
    server.reply(
        reply(
            *({'{"': 0.01, "```": 0.99}, "from", '":', ' "', {"Ac": 0.6, "Be": 0.4}, "me", '",', ' "lines":'),
            *(' [["', "nut", '",', " ", {"2": 0.75, "3": 0.25}, "],", ' ["', "bolt", '",'),
            *({" null": 0.3, " ": 0.1, " 5": 0.1, " unknown": 0.5}, {"]]": 0.8, "],": 0.2}, "}"),
        )
    )
    answer = call(Model("m", api_base=server.url), WHO, Invoice, logprobs=True)
    assert "grammar" in server.requests[0]
    assert answer.probabilities == pytest.approx(
        {
            "from": 0.6,
            "lines[0].item": 1,
            "lines[0].count": 0.75,
            "lines[1].item": 1,
            "lines[1].count": 0.6,
            "lines": 0.8,
        }
    )
    assert pickle.loads(pickle.dumps(answer)).probabilities == answer.probabilities


def test_a_list_of_rows_at_the_root():
    pieces = '{"items":', ' [["', {"nut": 0.9, "net": 0.1}, '", 2', {"]]": 0.7, "],": 0.3}, "}"
    assert chances(list[Line], *pieces) == {"[0].item": 0.9, "[0].count": 1, "": 0.7}


def test_a_record_within_a_row():
    pieces = '{"items": [["nut", [', {"2": 0.5, "7": 0.5}, ', "', {"EUR": 0.3, "USD": 0.1, "€": 0.6}, '"]]]}'
    expected = {"[0].item": 1, "[0].price.amount": 0.5, "[0].price.currency": 0.75, "": 1}
    assert chances(list[Priced], *pieces) == expected


@pytest.mark.parametrize(
    ("type_", "pieces", "expected"),
    [
        (list[str], ['{"items":', {" []": 0.6, ' ["': 0.4}, "}"], {"": 0.6}),
        (int, ["1", {"2": 0.5, "3": 0.2, " apples": 0.3}], {"": 0.5 / 0.7}),
        (bool, [{"true": 0.2, "false": 0.2, "Yes": 0.6}], {"": 0.5}),
        (Literal["paid", "due"], ['"', {"pa": 0.8, "due": 0.2}, {"id": 0.1, "y": 0.9}, '"'], {"": 0.8}),
        (date, ['"2026-0', {"1": 0.9, "7": 0.1}, '-05"'], {"": 0.9}),
        (dict[str, int], ['{"', {"a": 0.5, "b": 0.5}, '": ', {"1": 0.9, "4": 0.1}, "}"], {"a": 0.9}),
        (Line, ['{"item": "nut', {'"': 0.7, "s": 0.3}, "}"], {"item": 0.7}),
        (Line, ['{"item": "", "count":', {" ": 0.6, " null": 0.4}, "5}"], {"item": 1, "count": 0.6}),
        (Line, ["```json\n", '{"item": "', {"nut": 0.7, "x": 0.3}, '"}', "\n```"], {"item": 0.7}),
        (Line, ["item: ", {"nut": 0.7, "x": 0.3}, "\ncount: 1"], {}),
        (str, ["Plain text."], {}),
    ],
)
def test_only_what_could_have_been_written_counts(type_, pieces, expected):
    assert chances(type_, *pieces) == expected


def test_a_character_that_is_split_over_tokens(server):
    server.owner, half = "llamacpp", log(0.5)
    pieces = [(b'{"item": "', 0), (b"\xc3", half), (b"\xa9", half), (b'"}', 0), (b"<|im_end|>", 0)]
    content = [{"token": "?", "bytes": list(each), "logprob": logprob} for each, logprob in pieces]
    server.reply(Reply('{"item": "é"}', logprobs=content))
    answer = Model("m", api_base=server.url).run(WHO, Line, logprobs=True)
    assert answer.probabilities == pytest.approx({"item": 0.25})


@pytest.mark.parametrize("content", [[{"logprob": 0}], ["?"], [{"token": "other", "logprob": None}], None])
def test_tokens_that_make_no_sense_are_dropped(server, content):
    server.owner = "llamacpp"
    server.reply(Reply("7", logprobs=content))
    answer = Model("m", api_base=server.url).run(WHO, int, logprobs=True)
    assert (answer.value, answer.probabilities) == (7, {})


@pytest.mark.parametrize(
    ("name", "options", "is_asked"),
    [
        ("vllm/m", {}, True),
        ("sglang/m", {}, True),
        ("llama.cpp/m", {}, True),
        ("openrouter/a/b", {}, True),
        ("openrouter/a/b", {"extra_body": {"provider": {"require_parameters": True}}}, False),
        ("anthropic/claude-x", {}, False),
        ("gemini/gemini-3.5-flash", {}, False),
        ("groq/m", {}, False),
        ("openai/on-an-unknown-server", {}, False),
    ],
)
def test_they_are_asked_for_only_where_that_is_harmless(server, hosted, name, options, is_asked):
    server.reply("7", "7")
    model = hosted(name, grammar=False, **options)
    assert model.run(WHO, int, logprobs=True).value == model.run(WHO, int).value == 7
    added = {"logprobs": True, "top_logprobs": 5} if is_asked else {}
    assert server.requests[0] == server.requests[1] | added


@pytest.mark.parametrize(
    ("name", "effort", "is_asked"),
    [
        ("gpt-6-luna", "none", True),
        ("gpt-6-luna", None, False),
        ("gpt-5.4", "low", False),
        ("gpt-4.1", None, True),
    ],
)
def test_openai_is_asked_only_if_the_model_does_not_reason(name, effort, is_asked):
    extras = Model(f"openai/{name}").backend.extras({"reasoning_effort": effort}, logprobs=True)
    assert ("logprobs" in extras) == is_asked


def test_a_dspy_lm_is_not_asked(server, lm):
    server.reply("7")
    assert Model(lm).run(WHO, int, logprobs=True).probabilities == {}
    assert "logprobs" not in server.requests[0]


@pytest.mark.parametrize("words", ["logprobs are not supported", "Bad request"])
def test_a_server_that_refuses_them_keeps_its_grammar_and_is_not_asked_again(server, call, words):
    server.owner = "vllm"
    server.responder = lambda body: Reply(words, status=400) if "logprobs" in body else "7"
    model = Model("m", api_base=server.url, logprobs=True)
    assert [call(model, WHO, int).value for _ in range(2)] == [7, 7]
    assert ["logprobs" in each for each in server.requests] == [True, False, False]
    assert all("structured_outputs" in each for each in server.requests)


def test_a_request_that_fails_anyway_does_not_turn_them_off(server):
    server.owner = "vllm"
    server.responder = lambda body: Reply("Bad request", status=400) if "bad" in str(body) else "7"
    model = Model("m", api_base=server.url, logprobs=True)
    with pytest.raises(ModelError):
        model.run(prompt("bad"), int)
    model.run(WHO, int)
    assert server.requests[-1]["logprobs"]


def test_a_blank_line_that_no_token_wrote_keeps_the_probabilities():
    written = tokens('{"amount": ', {"5": 0.6, "7": 0.4}, ', "currency": "EUR"}')
    model = ScriptedModel(Scripted('\n{"amount": 5, "currency": "EUR"}', tokens=written))
    assert model.run(WHO, Price, logprobs=True).probabilities["amount"] == pytest.approx(0.6)
