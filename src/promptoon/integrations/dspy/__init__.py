"""The only part of promptoon that imports DSPy."""

from promptoon.integrations.dspy._adapter import ToonAdapter
from promptoon.integrations.dspy._ask import ask, ask_async
from promptoon.integrations.dspy._local import LocalLM
from promptoon.integrations.dspy._streaming import enable_toon_streaming, is_streaming_enabled

__all__ = ["LocalLM", "ToonAdapter", "ask", "ask_async", "enable_toon_streaming", "is_streaming_enabled"]
