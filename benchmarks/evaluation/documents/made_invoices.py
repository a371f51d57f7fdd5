"""Invoices made from model-written parts, for tuning: the public ones are too few to spare any."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from random import Random
from typing import Any, Final, NamedTuple

_FIRMS: Final = {
    "de": ["Nordwerk Metallbau GmbH", "Elektro Brandt KG", "Praxis Dr. Sommer", "Hofladen Wiesental e.K."],
    "fr": ["Atelier Morel SARL", "Boulangerie du Port", "Transports Garnier SAS", "Librairie des Halles"],
    "en": ["Harbour Office Supplies Ltd", "Pike & Daughters", "Greenfield Dental", "Oakline Joinery LLP"],
}
_GOODS: Final = {
    "de": ["Kupferrohr 15 mm", "Wartung Heizkessel", "Anfahrt Zone 2", "Druckerpapier A4 80g", "Rapsöl 5 l"],
    "fr": ["Farine T65 25 kg", "Pose de parquet", "Frais de port", "Cahier 96 pages", "Location camion"],
    "en": ["Toner, black", "Site survey", "Oak shelf 120 x 30", "Support, 12 months", "Cable ties (100)"],
}


class _Row(NamedTuple):
    name: str
    quantity: Decimal
    unit_price: Decimal
    amount: Decimal


def _cents(amount: Decimal) -> Decimal:
    return amount.quantize(Decimal("0.01"), ROUND_HALF_UP)


@dataclass
class _Sale:
    language: str
    random: Random

    def __post_init__(self) -> None:
        random = self.random
        self.seller, self.buyer = random.sample(_FIRMS[self.language], 2)
        self.day = date(2024, 1, 1) + timedelta(random.randrange(600))
        self.number = random.choice(["R-{}", "{}", "2024/{}", "F{}"]).format(random.randrange(1000, 99999))
        self.rows = [self._row(name) for name in random.sample(_GOODS[self.language], random.randint(1, 5))]
        self.rate = 19 if self.language == "de" else 20
        self.goods = sum((row.amount for row in self.rows), Decimal())
        self.discount = _cents(self.goods * random.choice([0, 0, 3, 10]) / 100)
        self.net = self.goods - self.discount
        self.tax = _cents(self.net * self.rate / 100)
        self.total = self.net + self.tax
        self.paid = _cents(Decimal(int(self.total * random.choice([0, 0, 3]) / 10)))
        self.due = self.total - self.paid

    def _row(self, name: str) -> _Row:
        quantity = Decimal(self.random.choice(["1", "1", "2", "3", "12", "2.5", "40"]))
        price = Decimal(self.random.randrange(90, self.random.choice([2000, 60000]))) / 100
        return _Row(name, quantity, price, _cents(quantity * price))

    @cached_property
    def iban(self) -> str | None:
        groups = " ".join(str(self.random.randrange(1000, 9999)) for _ in range(4))
        country = {"de": "DE", "fr": "FR", "en": "IE"}[self.language]
        return f"{country}{self.random.randrange(10, 99)} {groups} 07" if self.random.random() < 0.7 else None

    def amount(self, value: Decimal, places: int = 2) -> str:
        marks = {"de": ".,", "fr": " ,", "en": ",."}[self.language]
        return f"{value:,.{places}f}".translate(str.maketrans(",.", marks))

    def later(self, days: int) -> date:
        return self.day + timedelta(days)

    @property
    def label(self) -> dict[str, Any]:
        amounts = {name: str(getattr(self, name)) for name in ("net", "tax", "total", "due")}
        parties = {"seller": self.seller, "buyer": self.buyer, "currency": "EUR", "iban": self.iban}
        lines = [{name: str(cell) for name, cell in row._asdict().items()} for row in self.rows]
        return {"invoice_number": self.number, "date": str(self.day), **parties, **amounts, "lines": lines}


def _letter(sale: _Sale) -> list[object]:
    show = sale.amount
    rows = [
        f"{at} {4000 + 37 * at} {row.name} {show(row.quantity, 1)} Stk "
        f"{show(row.unit_price)} {show(row.amount)}"
        for at, row in enumerate(sale.rows, 1)
    ]
    return [
        f"{sale.seller} - Werftstraße 12 - 24148 Kiel\n{sale.buyer}\nz. Hd. Frau Albers\n28195 Bremen",
        f"Kundennummer 20417 Auftrag AB-7731 vom {sale.later(-19):%d.%m.%Y}",
        f"Lieferdatum {sale.later(-3):%d.%m.%Y}\nRechnung {sale.number} Kiel, den {sale.day:%d.%m.%Y}",
        "Pos. Art.-Nr. Bezeichnung Menge Einzelpreis Gesamt",
        *rows,
        sale.discount and f"Zwischensumme {show(sale.goods)}\nRabatt -{show(sale.discount)}",
        f"Summe netto {show(sale.net)} €\nzzgl. 19 % MwSt. {show(sale.tax)} €",
        f"Endbetrag {show(sale.total)} €",
        sale.paid and f"abzüglich Anzahlung {show(sale.paid)} €\nRestbetrag {show(sale.due)} €",
        f"Zahlbar bis {sale.later(30):%d.%m.%Y}, binnen 10 Tagen mit 2 % Skonto ({show(sale.due / 50)} €).",
        f"Geschäftsführer Jens Thode, USt-IdNr. DE812345670{f', IBAN {sale.iban}' * bool(sale.iban)}",
    ]


def _form(sale: _Sale) -> list[object]:
    show = sale.amount
    rows = [
        f"{at} Artikel-Nr: K{310 + at} {show(row.unit_price * Decimal('1.19'))} {show(row.unit_price, 4)} "
        f"{show(row.quantity, 3)} 19 % {show(row.amount)}\n{row.name}"
        for at, row in enumerate(sale.rows, 1)
    ]
    return [
        f"Beleg Nr. {sale.number} vom {sale.day:%d.%m.%Y}\nWährung: EUR\nBestellung: 450091",
        f"Rechnungsempfänger Rechnungssteller\n{sale.buyer} {sale.seller}\nAm Markt 3 Ringstraße 40",
        "Lieferanschrift: Zentrallager Süd, Tor 4\nPos Ware Bruttopreis Nettopreis Menge Steuer Betrag",
        *rows,
        f"Steuersatz Basis Steuer\n19 % {show(sale.net)} {show(sale.tax)}",
        f"Warenwert {show(sale.goods)}\nNachlass {show(sale.discount)}\nSumme ohne Steuer {show(sale.net)}",
        f"Summe mit Steuer {show(sale.total)}\nBereits gezahlt {show(sale.paid)}\nZu zahlen {show(sale.due)}",
        sale.iban and f"Konto: {sale.iban} BIC: NOLADE21KIE",
    ]


def _facture(sale: _Sale) -> list[object]:
    show = sale.amount
    rows = [
        f"{row.name} {show(row.quantity)} {show(row.unit_price)} € 20 % {show(row.amount)} €"
        for row in sale.rows
    ]
    return [
        f"{sale.seller}\n8 rue des Tanneurs, 44000 Nantes\nSIRET 512 345 678 00019",
        f"{sale.buyer}\nM. Paul Renaud\n35000 Rennes\nFacture {sale.number}",
        f"Date Échéance Commande\n{sale.day:%d/%m/%Y} {sale.later(45):%d/%m/%Y} BC-2210",
        "Désignation Qté P.U. HT TVA Montant HT",
        *rows,
        sale.discount and f"Sous-total {show(sale.goods)} €\nRemise {show(sale.discount)} €",
        f"Total HT TVA Total TTC\n{show(sale.net)} € {show(sale.tax)} € {show(sale.total)} €",
        f"Acompte {show(sale.paid)} €\nNet à payer {show(sale.due)} €",
        sale.iban and f"Virement : {sale.iban}",
        "En cas de retard, indemnité forfaitaire de 40,00 €.",
    ]


def _invoice(sale: _Sale) -> list[object]:
    show = sale.amount
    rows = [
        f"{row.quantity} {row.name} {show(row.unit_price)} {show(row.amount / 5)} {show(row.amount)}\n"
        f"Ref. {770 + at}, delivered {sale.later(-at):%d %b}"
        for at, row in enumerate(sale.rows, 1)
    ]
    return [
        f"INVOICE\nBill to: {sale.buyer} Our order: SO-5512\n4 Quay Street, Galway No: {sale.number}",
        f"Ship to: Unit 9 Stores Due: {sale.later(14):%d %B %Y}\nIssued: {sale.day:%d %B %Y}",
        "Qty Description Rate VAT Net",
        *rows,
        sale.discount and f"Goods {show(sale.goods)}\nDiscount ({show(sale.discount)})",
        f"Subtotal {show(sale.net)}\nVAT at 20% {show(sale.tax)}\nTotal EUR {show(sale.total)}",
        sale.paid and f"Less deposit {show(sale.paid)}\nBalance {show(sale.due)}",
        f"Please pay {sale.seller}, Western Bank{f', {sale.iban}' * bool(sale.iban)}",
    ]


_LAYOUTS: Final[list[tuple[str, Callable[[_Sale], list[object]]]]] = [
    ("de", _letter),
    ("de", _form),
    ("fr", _facture),
    ("en", _invoice),
]


def made_invoices(count: int = 20) -> list[dict[str, Any]]:
    """As the lines of a corpus's file."""
    found = []
    for number in range(count):
        language, layout = _LAYOUTS[number % len(_LAYOUTS)]
        sale = _Sale(language, Random(number))
        text = "\n".join(str(line) for line in layout(sale) if line)
        found.append({"id": f"made-{number}", "text": text, "expected": sale.label})
    return found
