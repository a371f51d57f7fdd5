"""The reversible escaping of text inside a fence."""

import re
import unicodedata
from typing import Final

# `&` comes first, so that the ampersands of the other two aren't escaped again.
_NAMED: Final = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_BY_NAME: Final = {entity: character for character, entity in _NAMED.items()}

# Each of these holds `&`, `<` or `>` once a tokenizer has normalized it.
_LOOKALIKES: Final = r"\ufe60\ufe64\ufe65\uff06\uff1c\uff1e\u226e\u226f"
_BIDI_CONTROLS: Final = r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
_TAGS: Final = r"\U000e0000-\U000e007f"
_SELECTORS: Final = r"\u180b-\u180d\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef"
_OPENING: Final = r"\[\ufe47\uff3b"
_CLOSING: Final = r"\]\ufe48\uff3d"

# The only emoji made of tag characters. Any other tail on a black flag is hidden text.
_BLACK_FLAG: Final = "\U0001f3f4"
_FLAG_TAILS: Final = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in f"{region}\x7f")
    for region in ("gbeng", "gbsct", "gbwls")
)

# Named one by one, because `[ERROR]` and `[EXTERNAL]` are ordinary text.
_MARKER: Final = re.compile(
    r"/?(?:INST|SYS|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_(?:CALLS|RESULTS|CONTENT)|CALL_ID|ARGS|THINK"
    r"|PREFIX|MIDDLE|SUFFIX|IMG(?:_BREAK|_END)?|(?:BEGIN_)?AUDIO|CLS|SEP|PAD|UNK|BOS|EOS|[gs]?MASK)"
)

# The pattern opens with one character class, which lets `re` skip ordinary text quickly.
_SUSPECT: Final = re.compile(
    rf"""
    [{_LOOKALIKES}{_BIDI_CONTROLS}{_TAGS}{_SELECTORS}{_OPENING}{_BLACK_FLAG}]
    (?:
        (?<=[{_LOOKALIKES}{_BIDI_CONTROLS}{_TAGS}])
      | (?<=[{_SELECTORS}]) [{_SELECTORS}]+
      | (?<={_BLACK_FLAG}) (?P<flag>{_FLAG_TAILS})
      | (?<=[{_OPENING}]) (?=[{_OPENING}]\s*[\#\ufe5f\uff03]{{2}})
      | (?<=[{_OPENING}]) (?=(?P<word>[^{_OPENING}{_CLOSING}]{{1,16}})[{_CLOSING}])
    )
    """,
    re.VERBOSE,
)
_ENTITY: Final = re.compile(r"&(?:amp|lt|gt|#x[0-9A-F]{2,5});")


def escape(text: str) -> str:
    """`text` with every character that could forge structure or hide text written as an entity."""
    for character, entity in _NAMED.items():
        text = text.replace(character, entity)
    if text.isascii() and "[" not in text:
        return text
    return _SUSPECT.sub(_references, text)


def _references(match: re.Match[str]) -> str:
    word = match["word"]
    if match["flag"] or (word and not _MARKER.fullmatch(unicodedata.normalize("NFKC", word))):
        return match[0]
    return "".join([f"&#x{ord(character):X};" for character in match[0]])


def find_entities(text: str) -> dict[str, str]:
    """The entities in `text` that are spelt as `escape` spells them, each with its character."""
    return {
        entity: _BY_NAME.get(entity) or chr(int(entity[3:-1], 16))
        for entity in dict.fromkeys(_ENTITY.findall(text))
    }


def unescape(text: str, entities: dict[str, str] | None = None) -> str:
    """Undo `escape` in one pass, for the given entities or else for all."""
    known = find_entities(text) if entities is None else entities
    return _ENTITY.sub(lambda match: known.get(match[0], match[0]), text) if known else text
