"""The type that the demo extracts from each email in `emails/`."""

from enum import Enum

from pydantic import BaseModel, Field


class Topic(Enum):
    DAMAGE = "damaged goods"
    DELAY = "late delivery"
    BILLING = "billing error"
    QUESTION = "product question"


class Item(BaseModel):
    quantity: int
    product: str


class Ticket(BaseModel):
    customer: str = Field(description="the sender's full name")
    topic: Topic
    order_number: str | None
    items: list[Item]
