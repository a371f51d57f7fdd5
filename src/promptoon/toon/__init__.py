"""A codec for TOON 4.4, on the standard library alone."""

from ._api import dump, dumps, load, loads
from ._compat import decode, encode
from ._encoder import Writer as Writer, write as write
from ._errors import ToonDecodeError, excerpt as excerpt
from ._limits import MAX_DEPTH as MAX_DEPTH, MAX_SIZE as MAX_SIZE
from ._scalars import FORMATTERS as FORMATTERS, Numeral as Numeral
from ._syntax import (
    HEADER_MARKS as HEADER_MARKS,
    LITERALS as LITERALS,
    NUMBER as NUMBER,
    QUOTED as QUOTED,
    QUOTED_BODY as QUOTED_BODY,
    Fields as Fields,
    encode_key as encode_key,
    encode_string as encode_string,
    find_unquoted as find_unquoted,
    format_fields as format_fields,
    parse_fields as parse_fields,
    quote as quote,
    unescape_loosely as unescape_loosely,
)
from .objects import (
    SEQUENCES as SEQUENCES,
    Normalizer as Normalizer,
    Restorer as Restorer,
    distinct as distinct,
    fields_by_key as fields_by_key,
    is_model as is_model,
    normalize as normalize,
    read_field as read_field,
    serialize as serialize,
    table_kind as table_kind,
)

# The other names above are for the rest of promptoon, and may change.
__all__ = ["ToonDecodeError", "decode", "dump", "dumps", "encode", "load", "loads"]
