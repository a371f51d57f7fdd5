from typing import Literal

import pytest
from pydantic import BaseModel, Field

from promptoon import Exchange, Untrusted, prompt, system

TEXT = prompt("{text}", text=Untrusted("Ana paid 3."))


class Line(BaseModel):
    item: str
    amount: int = Field(description="before tax", ge=0)


class Bill(BaseModel):
    payer: str | None = Field(description='who paid, or "N/A"')
    lines: list[Line]


def contents(request, type_=Bill, enforced="grammar", **options):
    return [each["content"] for each in Exchange(request, type_, enforced=enforced, **options).messages]


@pytest.mark.parametrize("enforced", ["grammar", "schema"])
def test_descriptions_go_before_the_document_and_limits_stay_in_the_layout(enforced):
    first, last = contents(system("Extract.") + TEXT, enforced=enforced)
    assert first.endswith('Extract.\n\npayer: who paid, or "N/A"\nlines[].amount: before tax')
    assert "who paid" not in last
    assert "amount" in last.partition("0")[0]


@pytest.mark.parametrize(
    ("request_", "options"),
    [
        (TEXT, {}),
        (system("Extract.") + prompt("Ana paid 3."), {}),
        (system("Extract.") + TEXT, {"enforced": None}),
        (system("Extract.") + TEXT, {"output_format": "toon"}),
    ],
)
def test_otherwise_they_stay_in_the_layout(request_, options):
    *before, last = contents(request_, **options)
    assert "who paid" in last
    assert not any("who paid" in each for each in before)


def test_fields_of_one_name_in_a_union_keep_their_own():
    class Cash(BaseModel):
        kind: Literal["cash"]
        amount: int = Field(description="in coins")

    class Card(BaseModel):
        kind: Literal["card"]
        amount: int = Field(description="with the fee")

    class Payment(BaseModel):
        payer: str = Field(description="who paid")
        means: Cash | Card

    first, last = contents(system("Extract.") + TEXT, Payment)
    assert first.endswith("Extract.\n\npayer: who paid")
    assert last.index("cash") < last.index("in coins") < last.index("card") < last.index("with the fee")


def test_a_word_that_a_description_offers_is_still_a_value():
    exchange = Exchange(system("Extract.") + TEXT, Bill, enforced="grammar")
    assert exchange.accept('{"payer": "N/A", "lines": []}', "stop").value.payer == "N/A"
