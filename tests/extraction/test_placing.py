import json
import pickle
from datetime import date
from decimal import Decimal
from random import Random
from types import SimpleNamespace
from typing import Annotated

import pytest
from pydantic import AfterValidator, BaseModel

from promptoon import extract
from promptoon.evidence import TextIndex
from promptoon.extraction.examples import Pool, given_examples
from promptoon.results import Bound, ValueType
from promptoon.testing import ScriptedModel


class Receipt(BaseModel):
    shop: str
    address: str
    day: date
    total: Decimal
    number: str | None


def receipt(seed, sender=None):
    """Each sender has words of its own, so none is like another."""
    own, random = Random(seed if sender is None else sender), Random(seed)
    words = ["".join(own.choices("bcdfgklmnprstaeiou", k=7)).title() for _ in range(20)]
    shop, street, town = f"{words[0]} Trading Ltd", f"{own.randrange(1, 99)} {words[1]} Road", words[2]
    total, day = Decimal(random.randrange(100, 9000)) / 100, date(2024, random.randint(1, 12), 20)
    text = (
        f"{shop}\nReg {own.randrange(10**6, 10**7)}\n{street}\n{town}\nPhone 0113 496\n"
        f"Bill B-{seed + 100} of {day}\n{' '.join(words[3:])}\n"
        f"Subtotal {total - 1:.2f}\nTotal {total:.2f}\nCash 100.00\nReturns until 2025-01-31"
    )
    value = {"shop": shop, "address": f"{street}, {town}", "day": str(day), "total": f"{total:.2f}"}
    return text, value | {"number": f"B-{seed + 100}"}


POOL = [receipt(seed) for seed in range(40)]
TEXT, RIGHT = receipt(99)


def run(said, text=TEXT, examples=POOL, type_=Receipt):
    model = ScriptedModel(*[json.dumps(RIGHT | said)] * 3)
    [result] = extract([text], type_, lm=model, examples=examples)
    return result


@pytest.mark.parametrize(
    "said",
    [
        {"total": "100.00"},
        {"day": "2025-01-31"},
        {"shop": RIGHT["shop"].removesuffix(" Ltd")},
        {"address": f"{RIGHT['address']} Phone 0113 496"},
        {"number": None},
    ],
)
def test_a_new_senders_value_comes_from_its_place_in_the_examples_and_is_in_doubt(said):
    result, [field] = run(said), said
    assert result.value == Receipt(**RIGHT)
    assert list(result.doubts) == [field]
    assert "but the examples point to this" in result.doubts[field]
    assert result.spans[field]
    assert result.remarks[0].startswith(f"{field} is placed by the examples, where the model said")


def test_right_values_are_left_alone_and_rank_higher():
    result = run({})
    assert (result.value, result.doubts, result.remarks) == (Receipt(**RIGHT), {}, ())
    assert all(signals["place_odds"] > 0 for signals in result.signals.values())


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("Owing after voucher 0.37", "0.37"),
        ("Owing after voucher\n0.37", "0.37"),
        ("0.37 owing after voucher", "0.37"),
        ("Credit note", f"-{RIGHT['total']}"),
        ("In thousands", f"{Decimal(RIGHT['total']) * 1000}"),
    ],
)
def test_a_value_that_the_examples_cannot_judge_stays_and_is_in_doubt(line, said):
    result = run({"total": said}, TEXT.replace("Returns", f"{line}\nReturns"))
    assert result.value.total == Decimal(said)
    assert "total" in result.doubts


def test_examples_that_lack_a_field_teach_that_it_may_be_missing():
    class Tipped(Receipt):
        extras: dict[str, Decimal]

    def with_line(pair, label):
        extras = {"tip": "3.20"} if label == "Tip" else {}
        return pair[0].replace("Cash", f"{label} 3.20\nCash"), pair[1] | {"extras": extras}

    examples = [with_line(pair, ["Tip", "Discount"][at % 2]) for at, pair in enumerate(POOL)]
    text, _ = with_line((TEXT, RIGHT), "Discount")
    assert run({"extras": {}}, text, examples, Tipped).value.extras == {}


def test_a_slip_of_the_scan_that_the_model_mended_stays():
    assert run({}, TEXT.replace("Trading", "Tradinq")).value.shop == RIGHT["shop"]


@pytest.mark.parametrize("examples", [POOL[:9], [receipt(seed, sender=7) for seed in range(40)]])
def test_a_small_pool_or_one_from_a_single_sender_overrules_nothing_of_a_new_sender(examples):
    assert run({"total": "100.00"}, examples=examples).value.total == 100


def test_a_single_senders_pool_places_that_senders_values():
    text, right = receipt(99, sender=7)
    result = run(right | {"total": "100.00"}, text, [receipt(seed, sender=7) for seed in range(20)])
    assert result.value == Receipt(**right)


def test_a_field_whose_place_varies_for_no_reason_is_left_to_the_model():
    random = Random(0)
    examples = [(text, value | random.choice([{}, {"total": "100.00"}])) for text, value in POOL]
    assert run({"total": "100.00"}, examples=examples).value.total == 100
    assert run({}, examples=examples).value.total == Decimal(RIGHT["total"])


def test_a_field_that_the_examples_respell_is_never_copied():
    examples = [(text, value | {"shop": value["shop"].upper()}) for text, value in POOL]
    assert run({"shop": "TRADING"}, examples=examples).value.shop == "TRADING"


def test_a_value_that_the_type_refuses_is_not_taken():
    def is_allowed(total):
        if total == Decimal(RIGHT["total"]):
            raise KeyError(total)
        return total

    class Checked(Receipt):
        total: Annotated[Decimal, AfterValidator(is_allowed)]

    result = run({"total": "100.00"}, type_=Checked)
    assert result.value.total == 100
    assert result.doubts["total"].startswith("the examples point to")


def test_a_float_field_gets_a_float():
    class Floating(Receipt):
        total: float

    assert run({"total": 100}, type_=Floating).value.total == float(RIGHT["total"])


def test_a_pool_that_has_learnt_can_go_to_another_process():
    pool = Pool(given_examples(POOL, ValueType(Receipt), None))
    placings = pool.placings(TextIndex(TEXT), RIGHT)
    assert len(placings) == 5
    assert pickle.loads(pickle.dumps(pool._placer)).placings(TextIndex(TEXT), RIGHT, False) == placings


def test_an_error_bound_keeps_the_doubt_about_an_overruled_value():
    result = run({"total": "100.00"})
    bound = SimpleNamespace(threshold=0, is_stale=False)
    assert list(Bound.doubts(bound, result.confidence, result.doubts, result.signals)) == ["total"]
