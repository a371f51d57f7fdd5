"""Each kind of document: its type and instructions, as a user would write them, and its labels."""

import datetime
import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Final

from pydantic import BaseModel, Field

from benchmarks.evaluation.documents.made_invoices import made_invoices

_DATE_FORMATS: Final = ("%d %m %Y", "%d %m %y", "%d %b %Y", "%d %b %y", "%d %B %Y", "%b %d %Y", "%Y %m %d")
_RARE_DATE_FORMATS: Final = ("%m %d %Y", "%m %d %y", "%d%m%Y", "%Y%m%d", "%d%b%Y", "%d%b%y")


class Receipt(BaseModel):
    company: str = Field(description="the business that issued the receipt")
    date: datetime.date
    address: str = Field(description="the business's full address")
    total: Decimal = Field(description="the final amount to pay")


class Line(BaseModel):
    name: str
    quantity: Decimal
    unit_price: Decimal = Field(description="net")
    amount: Decimal = Field(description="net")


class Invoice(BaseModel):
    invoice_number: str
    date: datetime.date
    seller: str = Field(description="name only")
    buyer: str = Field(description="name only")
    currency: str = Field(description="ISO code")
    net: Decimal = Field(description="total before tax")
    tax: Decimal
    total: Decimal = Field(description="total with tax")
    due: Decimal = Field(description="what is left to pay")
    iban: str | None
    lines: list[Line]


class Contract(BaseModel):
    effective_date: datetime.date | None = Field(description="when the agreement takes effect")
    jurisdiction: str | None = Field(description="the state or country whose law governs, by its name alone")
    party: list[str] = Field(description="the names of the parties to the agreement")
    term: str | None = Field(description="how long the agreement lasts, as a number and a unit")


@dataclass(frozen=True)
class Case:
    id: str
    source: str | Path
    """The text, or the file."""
    expected: dict[str, Any]
    """As JSON data of the corpus's type."""


@dataclass(frozen=True)
class Corpus:
    type: type[BaseModel]
    instructions: str
    max_tokens: int = 600
    typed: Callable[[dict[str, Any]], dict[str, Any]] = dict
    """Makes the type's data of a label."""
    reported_file: str = "reported"


def _typed_receipt(label: dict[str, Any]) -> dict[str, Any]:
    """The labels copy the date and the total as they are printed."""
    total = re.sub(r"[^0-9.-]", "", label.get("total") or "")
    return label | {"date": _iso_date(label["date"]), "total": total or None}


def _iso_date(printed: str) -> str:
    words = " ".join(re.findall(r"\w+", printed))
    for form in (*_DATE_FORMATS, *_RARE_DATE_FORMATS):
        with suppress(ValueError):
            if (day := datetime.datetime.strptime(words, form).date()).year >= 2000:
                return day.isoformat()
    raise ValueError(f"expected a date, but got {printed!r}")


CORPORA: Final = {
    "receipts": Corpus(Receipt, "Extract the receipt. Its date is written day first.", typed=_typed_receipt),
    "invoices": Corpus(Invoice, "Extract the invoice, with every line item.", 1500, reported_file="expected"),
    "contracts": Corpus(Contract, "Extract the agreement's terms. Use null for what it doesn't say."),
}


@dataclass(frozen=True)
class Sample:
    """The first documents of one split of a corpus. The invoices' tuning split is made here."""

    folder: Path
    name: str
    split: str
    count: int | None = None

    @property
    def corpus(self) -> Corpus:
        return CORPORA[self.name]

    def cases(self) -> list[Case]:
        stem = self.corpus.reported_file if self.split == "reported" else self.split
        path = self.folder / self.name / f"{stem}.jsonl"
        is_made = (self.name, self.split) == ("invoices", "tuning")
        lines = made_invoices() if is_made else list(map(json.loads, path.read_bytes().splitlines()))
        return [
            Case(
                line["id"],
                line.get("text") or path.parent / line["file"],
                self.corpus.typed(line["expected"]),
            )
            for line in lines[: self.count]
        ]

    def examples(self, count: int | None = None) -> list[tuple[Any, dict[str, Any]]]:
        """Texts and their values, from a pool that shares no document with the other splits."""
        pool = Sample(self.folder, self.name, "examples", count)
        return [(case.source, case.expected) for case in pool.cases()]
