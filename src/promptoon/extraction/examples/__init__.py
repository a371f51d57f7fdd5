"""Documents whose right values are known: which to show the model, and what they teach about each field."""

from promptoon.extraction.examples._example import Example
from promptoon.extraction.examples._placer import Placing
from promptoon.extraction.examples._pool import Pool
from promptoon.extraction.examples._sources import given_examples, reviewed_examples
