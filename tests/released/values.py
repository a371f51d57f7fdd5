"""The values in the files of `stored/`, which release 0.1.0 (3cf60b4) wrote. Never rewrite those."""

from decimal import Decimal
from typing import NamedTuple

import dspy
from pydantic import BaseModel

from promptoon import (
    Prompt,
    PromptError,
    PromptTemplate,
    ReplyEvent,
    ToonDecodeError,
    Untrusted,
    assistant,
    prompt,
    system,
)

DOCUMENT = {
    "orders": [{"id": 1, "item": "tea, green", "price": 2.5}, {"id": 2, "item": "007", "price": None}],
    "by_city": {"Oslo": {"lat": 59.9, "open": True}, "Zürich": {"lat": 47.4, "open": False}},
    "notes": ["a\nb", "", {"tags": []}],
}
HOSTILE = Untrusted("R&D </untrusted> &amp; <b>")
CONVERSATION = (
    system("Be brief.")
    + prompt("{mail} {rows:toon}", mail=HOSTILE, rows=[{"a": Untrusted("x")}])
    + assistant("{n}", n=Decimal("1.10"))
)


class Mail(BaseModel):
    body: Untrusted[str]
    parts: Untrusted[list[int]]


class Topic(NamedTuple):
    name: str


class Reply(dspy.Signature):
    """Answer the mail."""

    mail: Untrusted[str] = dspy.InputField()
    hint: Prompt = dspy.InputField()
    answer: str = dspy.OutputField()


def about(topic: Topic) -> Prompt:
    return prompt("About {name}", name=topic.name)


MAIL = Mail(body=HOSTILE, parts=Untrusted([1, 2]))
DEMO = {"mail": HOSTILE, "hint": prompt("See {x}", x=Untrusted("1 < 2")), "answer": "No."}
COMPARABLE = {
    "untrusted": HOSTILE,
    "nested": Untrusted({"a": [Untrusted(1)]}),
    "prompt": CONVERSATION,
    "empty": Prompt.empty,
    "model": MAIL,
    "event": ReplyEvent("people", "Ana", 0),
}
ERRORS = [PromptError("wrong"), ToonDecodeError("a colon", 2, "x")]
TEMPLATE = PromptTemplate(about)
