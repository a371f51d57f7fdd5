"""Work on many documents."""

from promptoon.extraction._extract import extract, extract_async
from promptoon.extraction.proof import Span
from promptoon.extraction.running import Extraction

__all__ = ["Extraction", "Span", "extract", "extract_async"]
