"""The type that the demo extracts from each email in `emails/`."""

from enum import Enum

from pydantic import BaseModel, Field


class Topic(Enum):
    DAMAGED = "damaged"
    LATE = "late"
    BILLING = "billing"
    QUESTION = "question"


class Item(BaseModel):
    product: str
    quantity: int


class Ticket(BaseModel):
    customer: str = Field(description="the sender's full name")
    topic: Topic
    order_number: str | None
    items: list[Item]
