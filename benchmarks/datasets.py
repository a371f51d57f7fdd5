"""Seeded data sets in the shapes that programs send to a model.

`DATASETS` maps a name to plain JSON data. The functions build the same shapes at any size.
"""

from random import Random
from typing import Any

_FIRST_NAMES = ["Ada", "Bo", "Chidi", "Dana", "Emil", "Farah", "Goran", "Hana", "Ivo", "Jun", "Kira", "Luis"]
_LAST_NAMES = ["Abara", "Berg", "Costa", "Dahl", "Eze", "Fischer", "Gupta", "Haddad", "Ito", "Jansen"]
_CITIES = [("Oslo", "NO"), ("Lagos", "NG"), ("São Paulo", "BR"), ("Kyoto", "JP"), ("Zürich", "CH")]
_TEAMS = ["sales", "support", "research", "finance", "legal", "design"]
_WORDS = ["order", "late", "refund", "parcel", "invoice", "please", "broken", "again", "thanks", "today"]


def _name(random: Random) -> str:
    return f"{random.choice(_FIRST_NAMES)} {random.choice(_LAST_NAMES)}"


def _phrase(random: Random) -> str:
    return " ".join(random.choices(_WORDS, k=random.randint(2, 5)))


def _price(random: Random) -> float:
    return random.randint(100, 99_999) / 100


def _moment(random: Random) -> str:
    day, hour, minute, second = (random.randrange(1, end) for end in (29, 24, 60, 60))
    return f"2025-03-{day:02}T{hour:02}:{minute:02}:{second:02}Z"


def flat_table(rows: int) -> dict[str, Any]:
    random = Random(1)
    return {
        "employees": [
            {
                "id": number,
                "name": _name(random),
                "email": f"user{number}@example.com",
                "team": random.choice(_TEAMS),
                "rate": _price(random),
                "active": random.random() < 0.8,
            }
            for number in range(1, rows + 1)
        ]
    }


def keyed_table(rows: int) -> dict[str, Any]:
    random = Random(2)
    return {
        "services": {
            f"service_{number}": {
                "host": f"node{random.randrange(500)}.internal",
                "port": random.randint(1024, 65_535),
                "team": random.choice(_TEAMS),
                "load": random.randint(0, 1000) / 1000,
                "healthy": random.random() < 0.9,
            }
            for number in range(rows)
        }
    }


def quoted_table(rows: int) -> dict[str, Any]:
    """A table with quoted cells, escapes, nulls and nested groups."""
    random = Random(3)
    tickets = []
    for number in range(1, rows + 1):
        city, country = random.choice(_CITIES)
        first, second = _phrase(random), _phrase(random)
        tickets.append(
            {
                "id": number,
                "opened": _moment(random),
                "note": random.choice([None, first, f"{first}, {second}", f'{first} "{second}"']),
                "customer": {
                    "name": _name(random),
                    "address": {"city": city, "country": country, "zip": f"{random.randrange(10**5):05}"},
                },
                "refund": random.choice([None, _price(random)]),
            }
        )
    return {"tickets": tickets}


def orders(count: int) -> dict[str, Any]:
    """Objects that each hold an object, a short table and a short list."""
    random = Random(4)
    return {
        "orders": [
            {
                "id": f"ORD{number:06}",
                "status": random.choice(["paid", "shipped", "returned"]),
                "customer": {"name": _name(random), "email": f"user{number}@example.com"},
                "items": [
                    {
                        "sku": f"SKU{random.randrange(10**4)}",
                        "qty": random.randint(1, 9),
                        "price": _price(random),
                    }
                    for _ in range(random.randint(1, 5))
                ],
                "tags": random.sample(_WORDS, random.randint(0, 3)),
                "total": _price(random),
            }
            for number in range(count)
        ]
    }


def logs(count: int) -> dict[str, Any]:
    """Events of which about half carry an extra object, so that they can't be a table."""
    random = Random(5)
    events = []
    for _ in range(count):
        event: dict[str, Any] = {
            "time": _moment(random),
            "level": random.choice(["info", "warn", "error"]),
            "path": f"/api/{random.choice(_WORDS)}/{random.randrange(1000)}",
            "status": random.choice([200, 201, 404, 500]),
            "ms": random.randint(1, 5000),
        }
        if random.random() < 0.5:
            event["error"] = {"message": _phrase(random), "retry": random.random() < 0.5}
        events.append(event)
    return {"events": events}


def small_object() -> dict[str, Any]:
    return {
        "id": 42,
        "name": "Ada Berg",
        "email": "ada@example.com",
        "active": True,
        "score": 9.5,
        "tags": ["admin", "ops"],
        "address": {"city": "Oslo", "zip": "0150"},
    }


DATASETS: dict[str, object] = {
    "flat table": flat_table(5000),
    "keyed table": keyed_table(5000),
    "quoted table": quoted_table(5000),
    "orders": orders(1000),
    "logs": logs(2000),
    "small object": small_object(),
}
