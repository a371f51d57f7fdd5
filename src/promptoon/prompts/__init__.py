"""Typed prompts: checked placeholders, deterministic rendering, and fences round untrusted values."""

from promptoon.prompts._build import assistant, prompt, system
from promptoon.prompts._errors import PromptError
from promptoon.prompts._kinds import register_renderer
from promptoon.prompts._prompt import Prompt
from promptoon.prompts._promptable import Promptable
from promptoon.prompts._template import PromptTemplate
from promptoon.prompts._untrusted import Untrusted

__all__ = [
    "Prompt",
    "PromptError",
    "PromptTemplate",
    "Promptable",
    "Untrusted",
    "assistant",
    "prompt",
    "register_renderer",
    "system",
]
