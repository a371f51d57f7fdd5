"""Finds where a text holds each value, at no cost in tokens."""

from promptoon.extraction.proof._alignment import align, labels_of, leaves
from promptoon.extraction.proof._places import Path, Source, Span
from promptoon.extraction.proof._words import words_of

__all__ = ["Path", "Source", "Span", "align", "labels_of", "leaves", "words_of"]
