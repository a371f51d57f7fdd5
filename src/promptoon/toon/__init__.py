"""A codec for TOON 4.4, on the standard library alone."""

from ._api import dump, dumps, load, loads
from ._compat import decode, encode
from ._errors import ToonDecodeError

__all__ = ["ToonDecodeError", "decode", "dump", "dumps", "encode", "load", "loads"]
