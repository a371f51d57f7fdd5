"""A Prompt and a ReplyFormat on the plain `openai` SDK, with no DSPy.

python examples/openai_sdk.py gpt-4o-mini
"""

import sys
from typing import Literal

from openai import OpenAI
from pydantic import BaseModel

from promptoon import ReplyFormat, Untrusted, prompt, system


class Review(BaseModel):
    sentiment: Literal["positive", "negative", "neutral"]
    complaints: list[str]


def main(client: OpenAI, model: str) -> None:
    reply = ReplyFormat(Review)
    request = system("You sum up product reviews.") + prompt(
        "Review: {review}\n\n{layout}",
        review=Untrusted("The zip broke on day one, and nobody answers my emails."),
        layout=reply.instructions,
    )
    [choice] = client.chat.completions.create(model=model, messages=request.to_conversation()).choices
    print(reply.read(choice.message.content or "", choice.finish_reason))


if __name__ == "__main__":
    main(OpenAI(), sys.argv[1])
