import json
import logging
from decimal import Decimal
from typing import Annotated

import pytest
from pydantic import BaseModel

from promptoon import Quoted, Results, estimate, extract
from promptoon.testing import ScriptedModel

FOOTER = "\n".join(f"Condition {word}: goods stay ours until they are paid for" for word in "abcdefg")
SHOPS = {
    "Alder Bakery": ("12 Mill Lane, Leeds", "Fresh loaves, buns and scones daily"),
    "Birch Garage": ("7 Quay Road, Hull", "Tyres, brakes, exhausts fitted while waiting"),
}


class Receipt(BaseModel):
    shop: str
    address: str
    total: Decimal


def receipt(shop, total, address=None):
    usual, motto = SHOPS[shop]
    text = f"{shop}\n{address or usual}\nPhone 0113 496\n{motto}\nTotal {total}\n{FOOTER}"
    return text, {"shop": shop, "address": address or usual, "total": total}


POOL = [receipt(shop, f"{total}.50") for shop in SHOPS for total in (1, 2, 3)]
TEXT, RIGHT = receipt("Alder Bakery", "9.75")


def run(*replies, text=TEXT, examples=POOL, type_=Receipt, **options):
    model = ScriptedModel(*map(json.dumps, replies))
    [result] = extract([text], type_, lm=model, examples=examples, **options)
    return result, ["\n".join(each["content"] for each in request) for request in model.requests]


def test_only_a_like_example_is_shown_cut_to_its_values():
    result, [request] = run(RIGHT)
    assert result.value == Receipt(**RIGHT)
    assert request.count("An example") == 1
    assert "Alder Bakery\n12 Mill Lane, Leeds\n...\nTotal 3.50\n</untrusted>" in request
    assert "Birch" not in request
    assert request.count("Condition a") == 1


def test_no_example_is_shown_where_none_is_alike():
    text = "Cedar Vets, 3 High Street: vaccination of one kitten, 40.00"
    value = {"shop": "Cedar Vets", "address": "3 High Street", "total": 40}
    assert run(value, text=text)[1] == run(value, text=text, examples=None)[1]


@pytest.mark.parametrize("size", [1, 3000])
def test_the_like_one_is_found_in_a_pool_of_any_size_from_one_sender(size):
    _, [request] = run(RIGHT, examples=[receipt("Alder Bakery", f"{each}.00") for each in range(size)])
    assert f"Total {size - 1}.00" in request


def test_a_steady_value_replaces_a_wrong_boundary_at_no_cost():
    result, requests = run(RIGHT | {"address": "12 Mill Lane, Leeds Phone 0113 496"})
    assert (result.value.address, len(requests)) == (RIGHT["address"], 1)
    assert result.spans["address"].match == "exact"
    assert "Phone 0113" in result.remarks[0]


@pytest.mark.parametrize("address", ["12 Mill Lane, Leeds, Unit 4", "90 Canal Street, York"])
def test_a_senders_new_address_is_kept(address):
    text, right = receipt("Alder Bakery", "9.75", address)
    assert run(right, text=text)[0].value.address == address


def test_a_steady_value_in_another_role_is_not_taken():
    class Mail(BaseModel):
        sender: str

    def mail(sender, to, day):
        return f"From: {sender}\nTo: {to}\nThe weekly figures of day {day} are attached", {"sender": sender}

    text, right = mail("Bo", "Ana", 9)
    result, _ = run(right, text=text, examples=[mail("Ana", "Bo", day) for day in range(4)], type_=Mail)
    assert result.value.sender == "Bo"


def test_a_copied_field_that_is_not_in_the_text_is_asked_for_alone():
    result, [_, second] = run(RIGHT | {"total": 3.5}, {"total": 9.75})
    assert result.value == Receipt(**RIGHT)
    assert '"total"' in second
    assert '"shop"' not in second
    assert "An example" not in second


@pytest.mark.parametrize("again", [[{"total": 4}], ["no", "no"]])
def test_a_value_from_an_example_has_no_span(again):
    result, _ = run(RIGHT | {"total": 3.5}, *again)
    assert (result.value.total, result.spans["total"]) == (Decimal("3.5"), None)
    assert "total" in result.doubts


def test_a_value_from_an_example_is_not_quoted():
    class Strict(Receipt):
        total: Annotated[Decimal, Quoted]

    result, _ = run(RIGHT | {"total": 3.5}, type_=Strict, retries=0)
    assert "total" in str(result.error)


def test_an_example_shows_the_first_rows_and_only_their_lines():
    class Row(BaseModel):
        part: str
        count: int

    rows = [{"part": f"bracket {letter}", "count": 100 + at} for at, letter in enumerate("pqrstuvw")]
    text = "\n".join(f"{row['part']}\t{row['count']}" for row in rows) + "\n" + FOOTER
    _, [request] = run([], text=FOOTER + "\nbracket", examples=[(text, rows)], type_=list[Row])
    assert [request.count(f"bracket {letter}") for letter in "prs"] == [2, 2, 0]


def test_examples_come_from_files_and_typed_values(tmp_path):
    text, value = POOL[2]
    (tmp_path / "a.txt").write_text(text)
    (tmp_path / "texts.jsonl").write_text(
        "\ufeff" + json.dumps({"text": text, "value": value}) + "\r\n", "utf-8"
    )
    (tmp_path / "files.jsonl").write_text(json.dumps({"file": "a.txt", "value": value}))
    list(extract([text], Receipt, lm=ScriptedModel(json.dumps(value)), results=tmp_path / "done.xlsx"))
    sources = [
        [(tmp_path / "a.txt", Receipt(**value))],
        iter([(text, value)]),
        tmp_path / "texts.jsonl",
        str(tmp_path / "files.jsonl"),
        tmp_path / "done.xlsx",
        Results(tmp_path / "done.xlsx").path,
        Results(tmp_path / "done.xlsx", Receipt),
    ]
    expected = run(RIGHT, examples=[(text, value)])[1]
    assert [run(RIGHT, examples=each)[1] for each in sources] == [expected] * len(sources)


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([POOL[0], (TEXT, {"shop": "A"})], "example 2: address: Field required"),
        ([(" ", RIGHT)], "example 1: the document is empty"),
        ([TEXT], r"example 1 is a str; expected a \(text, value\) pair"),
    ],
)
def test_a_bad_example_is_named_before_any_call(examples, message):
    with pytest.raises((TypeError, ValueError), match=message):
        extract([TEXT], Receipt, lm=ScriptedModel(), examples=examples)


def test_a_dry_run_counts_the_examples():
    plain, shown = (estimate([TEXT], Receipt, lm=ScriptedModel(), examples=each) for each in (None, POOL))
    assert shown.usage.input_tokens > plain.usage.input_tokens + 30


def test_a_correction_reaches_the_next_like_documents_request(tmp_path, caplog):
    path, (first, value) = tmp_path / "results.jsonl", POOL[0]
    wrong = json.dumps(value | {"address": "12 Mill Lane"})
    list(extract({"a": first}, Receipt, lm=ScriptedModel(wrong), results=path))
    Results(path).correct("a", "address", "12 Mill Lane, Leeds")

    model = ScriptedModel(json.dumps(RIGHT))
    with caplog.at_level(logging.INFO, "promptoon"):
        old, new = extract({"a": first, "b": TEXT}, Receipt, lm=model, results=path)
    [request] = model.requests
    assert '"address": "12 Mill Lane, Leeds", "total": 1.5' in request[-1]["content"]
    assert "using 1 reviewed result as example" in caplog.text
    assert (old.reviewed, new.value) == (True, Receipt(**RIGHT))


def test_unreviewed_results_teach_nothing_unasked(tmp_path):
    path, (first, value) = tmp_path / "results.jsonl", POOL[0]
    list(extract({"a": first}, Receipt, lm=ScriptedModel(json.dumps(value)), results=path))
    for examples in None, path:
        model = ScriptedModel(json.dumps(RIGHT))
        list(
            extract({f"{examples}": f"{TEXT} {examples}"}, Receipt, lm=model, results=path, examples=examples)
        )
        assert "An example" not in model.requests[0][-1]["content"]


def test_a_correction_teaches_while_another_field_is_in_doubt(tmp_path):
    path, (first, value) = tmp_path / "results.jsonl", POOL[0]
    wrong = json.dumps(value | {"address": "12 Mill Lane", "total": 77})
    list(extract({"a": first}, Receipt, lm=ScriptedModel(wrong), results=path))
    Results(path).correct("a", "address", "12 Mill Lane, Leeds")
    _, [request] = run(RIGHT, examples=None, results=path)
    assert '{"shop": "Alder Bakery", "address": "12 Mill Lane, Leeds"}' in request


class Terms(BaseModel):
    law: str


def governed(*places):
    return [
        (f"It is under the laws of the State of {each} without regard to more.", {"law": each})
        for each in places
    ]


@pytest.mark.parametrize("said", ["State of New York", "the State of New York without regard", "New York"])
def test_words_that_the_examples_leave_out_are_cut_off(said):
    [(text, _)] = governed("New York")
    result, _ = run({"law": said}, text=text, examples=governed("Ohio", "Utah", "Iowa"), type_=Terms)
    assert result.value.law == "New York"
    assert ("law" in result.doubts) == (said != "New York")
    assert result.remarks == (f'law is cut as in the examples, where the model said "{said}"',) * (
        said != "New York"
    )


@pytest.mark.parametrize(
    ("places", "said"),
    [
        (["Ohio", "Ohio ", "Utah"], "State of New York"),
        (["Ohio", "Utah", "Iowa", "State of Palestine"], "State of New York"),
        (["Ohio", "Utah", "Iowa"], "of New York"),
    ],
)
def test_words_stay_where_the_examples_set_no_clear_rule(places, said):
    [(text, _)] = governed("New York")
    result, _ = run({"law": said}, text=text, examples=governed(*places), type_=Terms)
    assert result.value.law == said


def test_a_cut_that_leaves_a_known_value_is_in_no_doubt():
    text, examples = "Ruled by the State of Utah.", governed("Ohio", "Utah", "Iowa")
    result, _ = run({"law": "State of Utah"}, text=text, examples=examples, type_=Terms)
    assert (result.value.law, result.doubts) == ("Utah", {})


@pytest.mark.parametrize("label", ["City: ", "City ", "City\t"])
def test_a_value_may_begin_with_its_own_label(label):
    examples = [(f"{label}{each}", {"law": each}) for each in ("Leeds", "York", "Hull")]
    result, _ = run({"law": "City of London"}, text=f"{label}City of London", examples=examples, type_=Terms)
    assert result.value.law == "City of London"
