"""Where release 0.1.0 kept these names. Import them from `promptoon` itself."""

import sys

from promptoon import LocalLM, ToonAdapter, ask, ask_async, enable_toon_streaming, is_streaming_enabled
from promptoon.integrations import dspy as _dspy

__all__ = ["LocalLM", "ToonAdapter", "ask", "ask_async", "enable_toon_streaming", "is_streaming_enabled"]

# Pickles and saved programs name these modules.
for _name in ("_adapter", "_local", "_streaming", "_turns"):
    sys.modules[f"{__name__}.{_name}"] = getattr(_dspy, _name)
