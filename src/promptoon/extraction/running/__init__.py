"""Runs documents through a model: in chunks or in packs, at the pace that the provider allows."""

from promptoon.extraction.running._chunks import estimate_tokens
from promptoon.extraction.running._extractor import INSTRUCTIONS, Extractor
from promptoon.extraction.running._results import Document, Extraction, JoinError, as_data
from promptoon.extraction.running._schedule import Packer, in_background, scheduled

__all__ = [
    "INSTRUCTIONS",
    "Document",
    "Extraction",
    "Extractor",
    "JoinError",
    "Packer",
    "as_data",
    "estimate_tokens",
    "in_background",
    "scheduled",
]
