import json
from datetime import date
from decimal import Decimal
from random import Random
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, Field, model_validator

from promptoon import Document, Results, doubt, extract
from promptoon.documents import Box, Region
from promptoon.evidence import Case, chance, fitted
from promptoon.extraction._judging import Judge
from promptoon.results import ValueType
from promptoon.testing import ScriptedModel


class Line(BaseModel):
    item: str
    quantity: int
    amount: Decimal


class Bill(BaseModel):
    shop: str
    address: str
    day: date
    total: Decimal
    currency: str
    iban: str | None
    lines: list[Line]


TEXT = """Corner Shop
12 Mill Lane,
Oxford OX1 2AB
Tel 01865 000111
Date 25/03/2024
Lamp 2 35.00
Desk 1 149.00
Chair 4 80.00
Total € 264.00
Cash 300.00"""
ROWS = [["Lamp", 2, "35.00"], ["Desk", 1, "149.00"], ["Chair", 4, "80.00"]]
RIGHT = {
    "shop": "Corner Shop",
    "address": "12 Mill Lane, Oxford OX1 2AB",
    "day": "2024-03-25",
    "total": "264.00",
    "currency": "EUR",
    "iban": None,
    "lines": [dict(zip(Line.model_fields, row, strict=True)) for row in ROWS],
}
BILL = ValueType(Bill)


def plain(**changes):
    return BILL.as_plain(BILL.validate(RIGHT | changes))


def judged(changes=None, text=TEXT, examples=(), **known):
    return Judge(BILL.shape, examples).judge(Document("a", text), plain(**changes or {}), **known)


def earlier(count=1, text=TEXT, **changes):
    return [SimpleNamespace(text=f"{text}\nNo. {n}", data=RIGHT | changes) for n in range(count)]


def run(texts, kind, *replies, **options):
    lm = ScriptedModel(*(each if callable(each) else json.dumps(each) for each in replies))
    return list(extract(texts, kind, lm=lm, jobs=1, **options))


def test_each_value_null_and_list_has_a_stored_confidence_and_a_right_result_no_doubt(tmp_path):
    [result] = run([TEXT], Bill, RIGHT, results=tmp_path / "out.jsonl")
    cells = {f"lines[{row}].{name}" for row in range(3) for name in Line.model_fields}
    assert set(result.confidence) == set(RIGHT) | cells
    assert all(0 < each < 1 for each in result.confidence.values())
    assert result.doubts == {}
    [stored] = Results(tmp_path / "out.jsonl")
    assert (stored.confidence, stored.signals) == (result.confidence, result.signals)


@pytest.mark.parametrize(
    ("path", "wrong", "signal"),
    [
        ("shop", "Another Shop Ltd", "absent"),
        ("total", "300.00", "misnamed"),
        ("address", "12 Mill Lane", "runs_on"),
        ("address", "Corner Shop 12 Mill Lane, Oxford OX1 2AB", "overlaps"),
        ("lines", RIGHT["lines"][:2], "rows_left"),
    ],
)
def test_a_wrong_value_is_less_sure_than_the_right_one(path, wrong, signal):
    right, found = judged(), judged({path: wrong})
    assert signal in found.signals[path].keys() - right.signals[path].keys()
    assert found.confidence[path] < right.confidence[path]


def test_a_value_that_is_not_in_the_text_is_doubted_however_sure_the_model_was():
    assert judged({"total": "265.00"}, probabilities={"total": 1.0}).doubts == {"total": "not in the text"}


def test_a_row_that_is_given_twice_is_less_sure():
    found = judged({"lines": RIGHT["lines"] + RIGHT["lines"][-1:]})
    assert found.confidence["lines[3].item"] < found.confidence["lines[1].item"]


class Item(BaseModel):
    name: str
    count: Decimal
    price: Decimal
    amount: Decimal


class Sale(BaseModel):
    tax: Decimal
    tax_rate: Decimal
    items: list[Item]


SALE = "1 Lamp 2 17.50 35.00\n2 Desk 3 40.00 120.00\n3 Chair 4 20.00 80.00\nFee 9.00\nVAT 19 % 44.65"


def sale_judged(last_row=("Chair", 4, 20, 80), tax="44.65"):
    rows = [("Lamp", 2, "17.5", 35), ("Desk", 3, 40, 120), last_row]
    data = {
        "tax": tax,
        "tax_rate": 19,
        "items": [dict(zip(Item.model_fields, row, strict=True)) for row in rows],
    }
    kind = ValueType(Sale)
    return Judge(kind.shape).judge(Document("a", SALE), kind.as_plain(kind.validate(data)))


@pytest.mark.parametrize(
    ("row", "cell", "signal"),
    [
        (("Chair", 3, 20, 80), "count", "sum_missed"),
        (("Chair", 20, 4, 80), "price", "column_moved"),
        (("Chair", 4, 80, 80), "price", "place_shared"),
        (("Chair", 4, 9, 80), "price", "off_row"),
        (("Chair", 4, 21, 80), "amount", "row_absent"),
    ],
)
def test_a_misread_row_is_less_sure_than_the_right_one(row, cell, signal):
    right, found, path = sale_judged(), sale_judged(row), f"items[2].{cell}"
    assert right.doubts == {}
    assert signal in found.signals[path].keys() - right.signals[path].keys()
    assert found.confidence[path] < right.confidence[path]


def test_a_percentage_counts_against_an_amount_and_not_against_a_rate():
    found = sale_judged(tax=19)
    assert ["percent" in found.signals[path] for path in ("tax", "tax_rate")] == [True, False]


def test_a_null_that_was_nearly_a_value_is_in_doubt():
    assert list(judged(probabilities={"iban": 0.6}).doubts) == ["iban"]
    assert judged(probabilities={"iban": 0.98}).doubts == {}


def test_the_probabilities_of_a_retry_count_for_nothing():
    assert judged(probabilities={"shop": 1.0}, retried=True).confidence == judged(retried=True).confidence


def test_a_null_is_less_sure_if_the_text_names_its_field():
    assert (
        judged(text=f"{TEXT}\nIBAN DE89370400440532013000").confidence["iban"] < judged().confidence["iban"]
    )


def test_a_date_with_two_readings_is_marked():
    found = judged({"day": "2024-03-05"}, TEXT.replace("25/03", "05/03"))
    assert "ambiguous" in found.signals["day"].keys() - judged().signals["day"].keys()


def test_a_blurred_word_is_less_sure():
    def confidence(score):
        document = Document("a", TEXT, [Region(0, 6, Box(1, 0, 0, 1, 1), score)])
        return Judge(BILL.shape).judge(document, plain()).confidence["shop"]

    assert confidence(0.6) < confidence(0.99)


def test_token_probabilities_rank_values_and_give_a_reason():
    low, high = (judged(probabilities={"shop": each}) for each in (0.02, 0.99))
    assert low.confidence["shop"] < judged().confidence["shop"] < high.confidence["shop"]
    assert (low.doubts, high.doubts) == ({"shop": "the model wasn't sure of it"}, {})


def test_a_retry_is_a_signal():
    [result] = run([TEXT], Bill, {"shop": "Corner Shop"}, RIGHT)
    assert "retried" in result.signals["total"]


def test_a_senders_earlier_value_is_named_and_an_equal_one_is_surer():
    like = earlier()
    assert judged({"address": "12 Mill Lane"}, examples=like, like=like).doubts == {
        "address": 'this sender\'s address was "12 Mill Lane, Oxford OX1 2AB" before'
    }
    assert judged(examples=like, like=like).confidence["address"] > judged().confidence["address"]


def test_a_sender_that_has_moved_is_not_doubted():
    old = "3 High Street, Bath BA1 5AQ"
    like = earlier(text=TEXT.replace("12 Mill Lane,\nOxford OX1 2AB", old), address=old)
    assert judged(examples=like, like=like).doubts == {}


def test_an_amount_under_another_label_than_the_senders_is_less_sure():
    like = earlier(text=TEXT.replace("264.00", "9.00"), total="9.00")
    assert "sender_label" in judged(examples=like, like=like).signals["total"]
    assert "sender_label_differs" in judged({"total": "300.00"}, examples=like, like=like).signals["total"]


def test_examples_say_which_forms_and_nulls_are_usual():
    examples = earlier(8, iban="DE89370400440532013000")
    signals = judged({"shop": "Tel 01865 000111"}, examples=examples).signals
    assert {"form_new", "setting_new"} <= signals["shop"].keys()
    assert "seldom_empty" in signals["iban"]


def test_a_field_that_examples_never_copy_is_not_doubted_for_that():
    examples = earlier(3, shop="a stationer")
    assert judged({"shop": "a furniture store"}, examples=examples).doubts.get("shop") != "not in the text"


def test_agreement_raises_and_a_difference_names_both_values():
    other = plain(total="300.00", shop="CORNER SHOP.", lines=RIGHT["lines"][1:])
    found = judged(others={"big": other})
    assert found.confidence["shop"] > judged().confidence["shop"]
    assert found.doubts["total"] == "264.00 here, but 300.00 from big"
    assert found.doubts["lines[0].item"] == '"Lamp" here, but nothing from big'
    assert not any(path.startswith(("lines[1]", "lines[2]")) for path in found.doubts)


def test_a_row_that_only_the_other_reading_has_is_a_doubt_about_the_list():
    found = judged({"lines": RIGHT["lines"][1:]}, others={"big": plain()})
    assert found.doubts == {"lines": "big has more here"}


class CheckedLine(BaseModel):
    item: str
    unit_price: Decimal = Field(alias="unitPrice")

    @model_validator(mode="after")
    def is_cheap(self):
        if self.unit_price > 100:
            doubt(self, "unit_price", "it is over 100")
        return self


class Checked(BaseModel):
    total: Decimal
    lines: list[CheckedLine]

    @model_validator(mode="after")
    def adds_up(self):
        self.lines = [each.model_copy() for each in sorted(self.lines, key=lambda each: each.item)]
        if sum(each.unit_price for each in self.lines) != self.total:
            doubt(self, "total", "the lines don't add up")
        return self


PRICED = [{"item": "Lamp", "unitPrice": "35.00"}, {"item": "Desk", "unitPrice": "149.00"}]


def test_a_validator_doubts_at_any_depth_and_refuses_nothing():
    [result] = run([TEXT], Checked, {"total": "264.00", "lines": PRICED})
    assert result.value.total == 264
    assert result.doubts["total"] == "the lines don't add up"
    assert result.doubts["lines[0].unitPrice"] == "it is over 100"
    assert result.confidence["lines[0].unitPrice"] < result.confidence["lines[1].unitPrice"]


def test_a_doubt_about_a_refused_reply_is_dropped():
    good = {"total": "35.00", "lines": PRICED[:1]}
    [result] = run(["Lamp 35.00\nTotal 35.00"], Checked, {"total": "many", "lines": PRICED}, good)
    assert (result.value.total, result.doubts) == (35, {})


def test_a_doubt_does_nothing_outside_extract():
    assert Checked(total=1, lines=PRICED).total == 1


def test_a_resumed_run_follows_todays_checks_with_no_call(tmp_path):
    paths = []

    class Total(BaseModel):
        total: Decimal

        @model_validator(mode="after")
        def check(self):
            for path in paths:
                doubt(self, path, "odd")
            return self

    options = {"results": tmp_path / "out.jsonl"}
    [first] = run([TEXT], Total, {"total": "264.00"}, **options)
    for paths[:], doubts in (["total"], {"total": "odd"}), (["totl"], {"": "totl: odd"}), ([], {}):
        [again] = run([TEXT], Total, {}, **options)
        assert again.doubts == doubts
        assert (again.confidence["total"] < first.confidence["total"]) == bool(doubts)


def test_fitting_finds_the_weights_that_made_the_data():
    random, truth = Random(1), {"base": 1.0, "rivals": -2.0, "field a": 0.8}
    signals = [{"rivals": random.random(), "field a": random.randrange(2)} for _ in range(3000)]
    cases = [Case(each, random.random() < chance(each, truth)) for each in signals]
    assert fitted(cases, {"base": 0, "seen": 1.5}, 1) == pytest.approx(truth | {"seen": 1.5}, abs=0.25)


def test_a_signal_never_changes_sides():
    assert fitted([Case({"rivals": 1}, True), Case({}, False)] * 50, {"base": 0}, 1)["rivals"] == 0


class Pair(BaseModel):
    first: str
    second: str


def pairs(count, path):
    """The model always gives a word of the text, and `second` is always the wrong one."""
    texts = [(n, f"Ana met Ben and Cy{n} there.") for n in range(count)]
    return run(texts, Pair, lambda _: '{"first": "Ana", "second": "Ben"}', results=path)


def review(path, keys):
    results = Results(path)
    for key in keys:
        results.correct(key, "second", f"Di{key}")


def test_enough_reviewed_results_refit_the_weights_of_new_results_only(tmp_path):
    before = pairs(30, path := tmp_path / "out.jsonl")
    review(path, Results(path).sample.next[-25:])
    *old, new = pairs(31, path)
    assert new.confidence["second"] < before[0].confidence["second"] - 0.3
    assert new.confidence["first"] > new.confidence["second"] + 0.3
    assert "field second" in path.read_text()
    assert [each.confidence for each in old] == [each.confidence for each in before]


@pytest.mark.parametrize("chosen", [slice(-19, None), slice(25)], ids=["too few", "the random sample"])
def test_other_reviewed_results_leave_the_weights_alone(tmp_path, chosen):
    pairs(30, path := tmp_path / "out.jsonl")
    review(path, Results(path).sample.next[chosen])
    pairs(31, path)
    assert '"fit"' not in path.read_text()
