"""The only part of promptoon that imports DSPy."""

from promptoon.integrations.dspy._adapter import ToonAdapter
from promptoon.integrations.dspy._backend import DspyBackend
from promptoon.integrations.dspy._local import LocalLM
from promptoon.integrations.dspy._streaming import enable_toon_streaming, is_streaming_enabled

__all__ = ["DspyBackend", "LocalLM", "ToonAdapter", "enable_toon_streaming", "is_streaming_enabled"]
