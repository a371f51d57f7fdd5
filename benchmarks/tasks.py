"""Extraction tasks: a signature, a text and the right answer.

The "own" group was written and labelled by a model. The other groups are public data, read from a folder.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import dspy
from pydantic import BaseModel, create_model


@dataclass(frozen=True)
class Task:
    group: str
    number: int
    signature: type[dspy.Signature]
    text: str
    expected: dict[str, Any]

    @property
    def id(self) -> str:
        return f"{self.group}-{self.number:02}"

    @property
    def split(self) -> str:
        return "tune" if self.number % 3 == 0 else "report"


def _signature(instruction: str, **outputs: Any) -> type[dspy.Signature]:
    fields = {name: (kind, dspy.OutputField()) for name, kind in outputs.items()}
    return dspy.make_signature({"text": (str, dspy.InputField()), **fields}, instruction)


def _record(title: str, /, **fields: Any) -> type[BaseModel]:
    return create_model(title, **fields)


def _records(title: str, /, **fields: Any) -> Any:
    return list[_record(title, **fields)]  # type: ignore[misc]


def _rows(columns: str, *rows: tuple[Any, ...]) -> list[dict[str, Any]]:
    return [dict(zip(columns.split(), row, strict=True)) for row in rows]


_SLOTS = ["party_size", "restaurant_name", "restaurant_type", "cuisine", "city", "state", "country", "time"]
_PUBLIC = {
    "bookings": _signature(
        "Extract the restaurant booking, copying words from the text. Use null for what it doesn't say.",
        booking=_record("Booking", **dict.fromkeys(_SLOTS, str | None)),
    ),
    "mentions": _signature(
        "List every artist, band, album, song and genre that the text mentions.",
        mentions=_records("Mention", name=str, kind=Literal["artist", "band", "album", "song", "genre"]),
    ),
}

_PEOPLE = _signature("List the people and their ages.", people=_records("Person", name=str, age=int))
_CONTACT = _signature(
    "Extract the contact. Use null for what the text doesn't say.",
    contact=_record("Contact", name=str, email=str | None, phone=str | None),
)
_ORDER = _signature(
    "Extract the order.",
    order=_record("Order", number=str, customer=str, items=_records("Item", product=str, quantity=int)),
)
_EMPLOYEE = _signature(
    "Extract the employee.",
    employee=_record(
        "Employee", name=str, age=int, address=_record("Address", street=str, city=str, zip=str)
    ),
)
_PACKAGES = _signature("List the packages and versions.", packages=_records("Package", name=str, version=str))
_BOOKS = _signature("List the books.", books=_records("Book", title=str, author=str, year=int))
_STOCK = {
    "apples": 40, "pears": 12, "plums": 7, "lemons": 33, "limes": 18, "mangoes": 5, "peaches": 21,
    "figs": 64, "melons": 3, "kiwis": 27, "oranges": 52, "bananas": 90, "apricots": 14, "papayas": 2,
    "coconuts": 9,
}  # fmt: skip

_OWN: list[tuple[type[dspy.Signature], str, dict[str, Any]]] = [
    (
        _signature("Extract the product.", name=str, price=float, in_stock=bool),
        "The Aurora desk lamp costs $34.50 and is sold out at the moment.",
        {"name": "Aurora desk lamp", "price": 34.5, "in_stock": False},
    ),
    (
        _signature("Rate the review.", sentiment=Literal["positive", "negative", "neutral"], stars=int),
        "Two stars. The zip broke on the first day and nobody answered my emails.",
        {"sentiment": "negative", "stars": 2},
    ),
    (
        _CONTACT,
        "You can reach Tomas Berg at tomas.berg@example.org. He has no phone.",
        {"contact": {"name": "Tomas Berg", "email": "tomas.berg@example.org", "phone": None}},
    ),
    (
        _CONTACT,
        "Please ring Amélie Durand on 0612345678 before noon.",
        {"contact": {"name": "Amélie Durand", "email": None, "phone": "0612345678"}},
    ),
    (
        _EMPLOYEE,
        "Priya Nair, 41, lives at 18 Alder Road in Boston, zip code 02134.",
        {
            "employee": {
                "name": "Priya Nair",
                "age": 41,
                "address": {"street": "18 Alder Road", "city": "Boston", "zip": "02134"},
            }
        },
    ),
    (
        _EMPLOYEE,
        "Our new hire is Marcus Webb (29). Send his laptop to 700 Harbor Street, Oakland 94607.",
        {
            "employee": {
                "name": "Marcus Webb",
                "age": 29,
                "address": {"street": "700 Harbor Street", "city": "Oakland", "zip": "94607"},
            }
        },
    ),
    (_PEOPLE, "The warehouse stood empty all winter, and snow covered the yard.", {"people": []}),
    (
        _PEOPLE,
        "At 87, Edith Crane is the oldest member of the rowing club.",
        {"people": _rows("name age", ("Edith Crane", 87))},
    ),
    (
        _PEOPLE,
        "Ana is 34 and her brother Luis is 31. "
        "Their neighbours are Kofi, 58, Mei, 55, and little Sam, who is 6.",
        {"people": _rows("name age", ("Ana", 34), ("Luis", 31), ("Kofi", 58), ("Mei", 55), ("Sam", 6))},
    ),
    (
        _signature("List the fruit in stock.", stock=_records("Fruit", name=str, count=int)),
        "Tonight's count: " + ", ".join(f"{count} {name}" for name, count in _STOCK.items()) + ".",
        {"stock": _rows("name count", *_STOCK.items())},
    ),
    (
        _BOOKS,
        'We read "Eats, Shoots & Leaves" by Lynne Truss (2003), then "Guns, Germs, and Steel" by '
        'Jared Diamond (1997), and last "Beloved" by Toni Morrison (1987).',
        {
            "books": _rows(
                "title author year",
                ("Eats, Shoots & Leaves", "Lynne Truss", 2003),
                ("Guns, Germs, and Steel", "Jared Diamond", 1997),
                ("Beloved", "Toni Morrison", 1987),
            )
        },
    ),
    (
        _BOOKS,
        'Isaac Asimov published "I, Robot" in 1950. '
        'Arthur Clarke followed in 1968 with "2001: A Space Odyssey".',
        {
            "books": _rows(
                "title author year",
                ("I, Robot", "Isaac Asimov", 1950),
                ("2001: A Space Odyssey", "Arthur Clarke", 1968),
            )
        },
    ),
    (
        _PACKAGES,
        "The build pins numpy to 1.20, scipy to 1.10, flask to 3.0 and requests to 2.31.0.",
        {
            "packages": _rows(
                "name version", ("numpy", "1.20"), ("scipy", "1.10"), ("flask", "3.0"), ("requests", "2.31.0")
            )
        },
    ),
    (
        _ORDER,
        "Order 004417 for Hannah Cole: 2 blankets, 6 candles and 1 teapot.",
        {
            "order": {
                "number": "004417",
                "customer": "Hannah Cole",
                "items": _rows("product quantity", ("blankets", 2), ("candles", 6), ("teapot", 1)),
            }
        },
    ),
    (
        _ORDER,
        "Omar Haddad wants 12 notebooks and 30 pencils. File it as order 88120.",
        {
            "order": {
                "number": "88120",
                "customer": "Omar Haddad",
                "items": _rows("product quantity", ("notebooks", 12), ("pencils", 30)),
            }
        },
    ),
    (
        _signature("Extract the poet and the poem, keeping its line breaks.", poet=str, poem=str),
        "A poem by Ines Marlow:\n\nRain on the tin roof\nthe kettle starts to whisper\nnobody comes home",
        {
            "poet": "Ines Marlow",
            "poem": "Rain on the tin roof\nthe kettle starts to whisper\nnobody comes home",
        },
    ),
    (
        _signature("List the ingredients, without amounts.", ingredients=list[str]),
        "Whisk the flour, sugar and salt, beat in the eggs and milk, and fry in butter.",
        {"ingredients": ["flour", "sugar", "salt", "eggs", "milk", "butter"]},
    ),
    (
        _signature(
            "Extract the recipient and the address, keeping its line breaks.", recipient=str, address=str
        ),
        "Ship it to Nora Quinn at this address:\nFlat 4, Mill House\n22 Canal Walk\nLeeds LS1 4BR",
        {"recipient": "Nora Quinn", "address": "Flat 4, Mill House\n22 Canal Walk\nLeeds LS1 4BR"},
    ),
    (
        _signature(
            "List the log's entries.",
            entries=_records("Entry", time=str, level=Literal["info", "warning", "error"], message=str),
        ),
        "09:14 info server started\n09:20 warning disk 91% full, cleaning up\n"
        "09:31 error timeout: no reply from db\n09:32 info retry succeeded",
        {
            "entries": _rows(
                "time level message",
                ("09:14", "info", "server started"),
                ("09:20", "warning", "disk 91% full, cleaning up"),
                ("09:31", "error", "timeout: no reply from db"),
                ("09:32", "info", "retry succeeded"),
            )
        },
    ),
    (
        _signature(
            "List the readings. Use null for a missing temperature.",
            readings=_records("Reading", city=str, celsius=float | None),
        ),
        "Oslo reports -3.5 degrees, Madrid 14, Cairo 22.5 and Lima 19. The sensor in Quito is broken. "
        "Perth is at 31, Tokyo at 8 and Nuuk at -12.",
        {
            "readings": _rows(
                "city celsius",
                *[("Oslo", -3.5), ("Madrid", 14), ("Cairo", 22.5), ("Lima", 19)],
                *[("Quito", None), ("Perth", 31), ("Tokyo", 8), ("Nuuk", -12)],
            )
        },
    ),
    (
        _signature("Extract the meeting.", title=str, room=str, attendees=list[str], online=bool),
        'The "Budget review" is in person, in room 007, with Jo, Farid and Wen.',
        {"title": "Budget review", "room": "007", "attendees": ["Jo", "Farid", "Wen"], "online": False},
    ),
]


def load_tasks(folder: Path | None) -> list[Task]:
    """Return the own tasks, and those of `bookings.jsonl` and `mentions.jsonl` if given their folder."""
    tasks = [Task("own", number, *task) for number, task in enumerate(_OWN, 1)]
    if folder is not None:
        for group, signature in _PUBLIC.items():
            lines = (folder / f"{group}.jsonl").read_bytes().splitlines()
            for number, line in enumerate(map(json.loads, lines), 1):
                tasks.append(Task(group, number, signature, line["text"], line["expected"]))
    return tasks
