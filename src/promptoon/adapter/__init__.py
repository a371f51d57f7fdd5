"""The only part of promptoon that imports DSPy."""

from promptoon.adapter._adapter import ToonAdapter
from promptoon.adapter._ask import ask, ask_async
from promptoon.adapter._local import LocalLM
from promptoon.adapter._streaming import enable_toon_streaming, is_streaming_enabled

__all__ = ["LocalLM", "ToonAdapter", "ask", "ask_async", "enable_toon_streaming", "is_streaming_enabled"]
