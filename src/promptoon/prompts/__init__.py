"""Typed prompts: checked placeholders, deterministic rendering, and fences round untrusted values."""

from promptoon.prompts._annotations import distrust as distrust
from promptoon.prompts._dspy import MEDIA_HOLDER as MEDIA_HOLDER
from promptoon.prompts._errors import PromptError
from promptoon.prompts._fences import NOTICE as NOTICE, Fences as Fences, Piece as Piece
from promptoon.prompts._kinds import Promptable, register_renderer
from promptoon.prompts._prompt import (
    Message as Message,
    Prompt,
    has_task_and_source as has_task_and_source,
    revive as revive,
    write_messages as write_messages,
)
from promptoon.prompts._rendering import render_data as render_data, write_data as write_data
from promptoon.prompts._template import (
    PromptTemplate,
    assistant,
    conversion_problem as conversion_problem,
    name_problems as name_problems,
    parse as parse,
    prompt,
    system,
    unused_problem as unused_problem,
)
from promptoon.prompts._tokens import (
    VOCABULARY as VOCABULARY,
    estimate_input as estimate_input,
    estimate_tokens as estimate_tokens,
    load_counter as load_counter,
)
from promptoon.prompts._untrusted import Untrusted
from promptoon.prompts._values import Loose as Loose
from promptoon.prompts.budgets import Trim
from promptoon.prompts.formats import (
    FORMATS as FORMATS,
    Format as Format,
    decode_result as decode_result,
    is_faithful as is_faithful,
    repeats as repeats,
    result_text as result_text,
    shrink as shrink,
    write_as as write_as,
)

# The other names above are for the rest of promptoon, and may change.
__all__ = [
    "Prompt",
    "PromptError",
    "PromptTemplate",
    "Promptable",
    "Trim",
    "Untrusted",
    "assistant",
    "prompt",
    "register_renderer",
    "system",
]
