import json
import re
from datetime import date
from typing import Annotated

import pytest
from pydantic import AfterValidator, AliasPath, BaseModel, Field, OnErrorOmit

from promptoon import ModelError, Quoted, extract
from promptoon.extraction.running import estimate_tokens
from promptoon.shapes.json_schema import schema_type
from promptoon.testing import Reply, ScriptedModel
from tests.extraction.scripts import fenced, people
from tests.replies.cases import Person

NAMES = [f"N{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(60)]
ROWS = [(name, 20 + n) for n, name in enumerate(NAMES)]
FILLER = " Nothing of note stands in this sentence." * 12


class Terms(BaseModel):
    signed: date = Field(alias="signedOn")
    place: str | None


class Contract(BaseModel):
    tenant: Annotated[str, Quoted, AfterValidator(lambda name: f"{name}!")]
    rent: int = Field(gt=0)
    note: str = "none"
    terms: Terms
    people: list[Person] = Field(min_length=2)


def sentences(rows):
    return " ".join(f"{name} is {age}." for name, age in rows)


def contract(messages):
    said = dict(re.findall(r"(\w+)=([\w-]+)", fenced(messages)[0]))
    terms = {"signedOn": said.pop("signed", None), "place": None}
    return {"tenant": None, "rent": None} | said | {"terms": terms, "people": people(messages)}


def one(text, kind, reply, **options):
    model = ScriptedModel(reply)
    [result] = extract([text], kind, lm=model, **{"chunk_tokens": 60, **options})
    assert result.usage == model.usage
    return result, model


def test_rows_are_joined_in_order_once_each_and_true_repeats_stay():
    rows = [*ROWS[:30], ROWS[0], *[ROWS[1]] * 20, *ROWS[30:]]
    text = sentences(rows)
    result, model = one(text, list[Person], people)
    chunks = [fenced(messages)[0] for messages in model.requests]
    assert sum(map(len, chunks)) > len(text) + 20
    assert all(chunk.endswith(".") and estimate_tokens(chunk) <= 60 for chunk in chunks)
    assert [(each.name, each.age) for each in result.value] == rows
    assert [result.spans[f"[{n}].name"].start for n in range(len(rows))] == [
        match.start() for match in re.finditer(r"N\w\w", text)
    ]


def test_rows_with_no_place_in_the_text_are_joined_once_too():
    def coded(messages):
        return [f"#{each['name'][::-1]}{each['age'] * 7}" for each in people(messages)]

    result, _ = one(sentences(ROWS), list[str], coded)
    assert result.value == [f"#{name[::-1]}{age * 7}" for name, age in ROWS]
    assert "kept once" in result.remarks[0]


def two(kind, first, second, shared="Cy is 7 in EUR."):
    """A text of two chunks that share one sentence, and each one's reply."""
    rest = " Very little else is said in this long sentence here." * 3
    text = f"Coffee 4. Ana.{FILLER[:164]} {shared}{rest} Coffee 4. Ben."
    result, model = one(text, kind, lambda messages: first if "Ana" in fenced(messages)[0] else second)
    assert [shared in fenced(messages)[0] for messages in model.requests] == [True, True]
    return result


class Row(BaseModel):
    name: str
    age: int | None = None
    unit: str = "EUR"
    friends: list[str] = []


class Cat(BaseModel):
    lives: int


class Moved(BaseModel):
    city: str | None = Field(None, validation_alias=AliasPath("home", "city"))


CY, COFFEE = {"name": "Cy", "age": 7}, {"name": "Coffee", "age": 4, "unit": "EUR"}
UNIQUE = schema_type('{"type": "array", "items": {"type": "string"}, "uniqueItems": true}')


@pytest.mark.parametrize(
    ("kind", "first", "second", "expected"),
    [
        (list[Row], [COFFEE], [COFFEE], [Row(**COFFEE)] * 2),
        (list[Row], [{"name": "Cy"}], [CY | {"unit": "EUR"}], [Row(**CY)]),
        (
            list[Row],
            [CY | {"friends": ["Ana"]}],
            [CY | {"friends": ["Ben"]}],
            [Row(**CY, friends=["Ana", "Ben"])],
        ),
        (tuple[int, int], [7, 4], [7, 4], (7, 4)),
        (UNIQUE, ["Coffee"], ["Coffee", "Ben"], ["Coffee", "Ben"]),
        (dict[str, list[str]], {"Ana": []}, {"Ben": ["Cy"]}, {"Ana": [], "Ben": ["Cy"]}),
        (Moved, {"city": "Oslo"}, {"city": None}, Moved(home={"city": "Oslo"})),
    ],
)
def test_chunks_are_joined_by_the_type(kind, first, second, expected):
    assert two(kind, first, second).value == expected


def test_two_readings_of_one_place_are_both_kept_and_said():
    result = two(list[Row], [CY | {"unit": "kg"}], [CY | {"unit": "years"}])
    assert (len(result.value), result.remarks) == (
        2,
        ("[1] and [0] are two chunks' readings of the same place",),
    )


def test_two_branches_of_a_union_are_a_conflict():
    assert two(Cat | Row, {"lives": 9}, CY).conflicts == {"": [{"lives": 9}, CY]}


def test_rows_of_choices_alone_get_no_overlap_and_all_stay():
    result, model = one(FILLER, list[bool], lambda messages: [True] * fenced(messages)[0].count("."))
    assert (result.value, len(model.requests) > 1) == ([True] * 12, True)


@pytest.mark.parametrize(
    ("kind", "reply"),
    [(Annotated[list[str], Quoted], ["made up"]), (dict[str, Annotated[str, Quoted]], {"a": "made up"})],
)
def test_quoted_containers_are_checked_in_each_chunk(kind, reply):
    result, model = one(FILLER, kind, lambda messages: reply, jobs=1)
    assert result.value is None
    assert any("isn't in the text" in messages[-1]["content"] for messages in model.requests)


def test_a_record_is_filled_from_all_its_chunks_and_validated_once():
    text = f"tenant=Ana Ana is 31.{FILLER} rent=900 tenant=ANA{FILLER} signed=2024-03-05 Ben is 45."
    result, _ = one(text, Contract, contract)
    assert result.value.model_dump() == {
        "tenant": "Ana!",
        "rent": 900,
        "note": "none",
        "terms": {"signed": date(2024, 3, 5), "place": None},
        "people": [{"name": "Ana", "age": 31}, {"name": "Ben", "age": 45}],
    }
    assert result.spans["rent"].start == text.index("900")
    assert result.spans["terms.signedOn"].start == text.index("2024")


def test_two_values_for_one_field_are_a_conflict():
    result, _ = one(f"tenant=Ana rent=900{FILLER} rent=950", Contract, contract)
    assert (result.value, result.conflicts, result.partial["tenant"]) == (None, {"rent": [900, 950]}, "Ana")
    assert "rent is [900, 950]" in str(result.error)


def test_a_field_that_no_chunk_gives_is_an_error():
    result, _ = one(f"tenant=Ana Ana is 1. Ben is 2.{FILLER} signed=2024-03-05", Contract, contract)
    assert (result.value, result.error.path) == (None, "rent")


def test_a_chunks_bad_value_is_sent_back():
    _, model = one(f"rent=0{FILLER}", Contract, contract, jobs=1)
    assert any("greater than 0" in messages[-1]["content"] for messages in model.requests)


def test_a_failed_chunk_makes_the_document_incomplete_and_keeps_the_rest():
    def reply(messages):
        return ModelError("refused") if NAMES[-1] in fenced(messages)[0] else people(messages)

    result, _ = one(sentences(ROWS), list[Person], reply)
    assert (result.value, str(result.error).startswith("incomplete: 1 of")) == (None, True)
    assert 40 < len(result.partial) < 60
    assert result.spans["[0].name"].start == 0


@pytest.mark.parametrize("chunk_tokens", [None, 100])
def test_a_list_that_is_cut_off_is_asked_for_on_halves(chunk_tokens):
    def reply(messages):
        rows = people(messages)
        return Reply(json.dumps(rows[:7]), "length" if len(rows) > 7 else "stop")

    result, _ = one(sentences(ROWS), list[Person], reply, chunk_tokens=chunk_tokens)
    assert [(each.name, each.age) for each in result.value] == ROWS


def test_a_limit_too_low_for_any_reply_costs_few_calls():
    result, model = one(sentences(ROWS * 10), list[Person], lambda _: Reply("[", "length"), chunk_tokens=None)
    assert ("token limit" in str(result.error), len(model.requests) < 16) == (True, True)


def test_rows_that_are_left_out_are_reported_and_schemas_are_chunked_too():
    class Young(BaseModel):
        name: str
        age: int = Field(lt=79)

    result, _ = one(sentences(ROWS), list[OnErrorOmit[Young]], people)
    assert (len(result.value), len(result.remarks)) == (59, 1)
    schema = {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}, "required": ["a"]}
    reply = lambda messages: {"a": 1} if "one" in fenced(messages)[0] else {}  # noqa: E731
    assert one(f"{FILLER} one", schema_type(json.dumps(schema)), reply)[0].value == {"a": 1}


def test_chinese_is_split_at_sentences_by_its_own_token_count():
    text = "".join(f"{name}是{age}岁。" for name, age in ROWS)
    result, model = one(text, list[str], lambda messages: re.findall(r"N\w\w", fenced(messages)[0], re.ASCII))
    assert (result.value, len(model.requests) > 4) == (NAMES, True)
