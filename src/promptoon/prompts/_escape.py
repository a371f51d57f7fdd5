"""The reversible escaping of text inside a fence."""

import re
import unicodedata
from itertools import islice
from typing import Final, Literal, TypeAlias

Escape: TypeAlias = Literal["full", "minimal"]

# `&` comes first, so that the ampersands of the other two aren't escaped again.
_NAMED: Final = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_BY_NAME: Final = {entity: character for character, entity in _NAMED.items()}

# Each of these holds `&`, `<` or `>` once a tokenizer has normalized it.
_LOOKALIKES: Final = r"\ufe60\ufe64\ufe65\uff06\uff1c\uff1e\u226e\u226f"
_LESS_THAN: Final = r"<\ufe64\uff1c\u226e"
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
ENTITY: Final = r"&(?:amp|lt|gt|#x[1-9A-F][0-9A-F]{1,4});"

# Minimal escaping writes numeric references only, and for these alone, so `&amp;` and `&#x27;` can pass.
_MINIMAL_CHARACTER: Final = re.compile(f"[&{_LESS_THAN}{_OPENING}{_BIDI_CONTROLS}{_TAGS}{_SELECTORS}]")
_MINIMAL_SUSPECT: Final = re.compile(f"(?P<entity>{ENTITY})|[{_LESS_THAN}](?=(?P<tail>[^{_LESS_THAN}]*))")
_LOOKALIKE: Final = re.compile(f"[{_LOOKALIKES}]")
_TAG_LENGTH: Final = 96
# What follows the `<` of a fence's tag or of a control token.
_STRUCTURE: Final = re.compile(
    r"""
    [\s/\\]* (?: untrusted | LOOKALIKE (?: \s*> | \s+id ) ) | [\s/\\]{64}
  | /?\| | CUSTOM-TYPE- | (?: function | parameter ) =
  | /? (?: \w+: )? (?:
        [^\W_]* [_\u2581|] [\w\u2581|-]*  # `<start_of_turn>`, `<tool_call>`: no HTML element is spelt so
      | s | sys | inst | bos | eo[sdtpahm] | sop | pad | unk | cls | sep | mask | unused\d+ | 0x\w\w
      | system | user | assistant | human | bot | role | think | thinking | thought | reasoning | answer
      | response | tools? | function | parameter | image | img | reponame | filename | (?-i: PRE | SUF | MID )
    ) /? >
    """.replace("LOOKALIKE", "".join(rf"[{letter}\x80-\U0010ffff]" for letter in "untrusted")),
    re.VERBOSE | re.IGNORECASE,
)


def escape(text: str, mode: Escape = "full") -> str:
    """`text` with every character that could forge structure or hide text written as an entity."""
    if mode == "minimal":
        text = _MINIMAL_SUSPECT.sub(_escape_structure, text)
    else:
        for character, entity in _NAMED.items():
            text = text.replace(character, entity)
    if text.isascii() and "[" not in text:
        return text
    return _SUSPECT.sub(lambda match: _references(match[0]) if _is_unsafe(match, mode) else match[0], text)


def _is_unsafe(match: re.Match[str], mode: Escape) -> bool:
    if word := match["word"]:
        return bool(_MARKER.fullmatch(unicodedata.normalize("NFKC", word)))
    return not match["flag"] and not (mode == "minimal" and _LOOKALIKE.match(match[0]))


def _escape_structure(match: re.Match[str]) -> str:
    found, tail = match[0], match["tail"]
    if match["entity"]:
        return _references("&") + found[1:] if character_of(found, "minimal") else found
    if not tail[:_TAG_LENGTH].isascii():
        # As a tokenizer or a model may see it: normalized, with no marks and nothing invisible.
        letters = unicodedata.normalize("NFKD", tail)
        visible = (each for each in letters if unicodedata.category(each) not in ("Mn", "Cf"))
        tail = "".join(islice(visible, _TAG_LENGTH))
    return _references(found) if _STRUCTURE.match(tail, 0, _TAG_LENGTH) else found


def _references(text: str) -> str:
    return "".join([f"&#x{ord(character):X};" for character in text])


def character_of(entity: str, mode: Escape = "full") -> str:
    """The character that `mode` writes as this entity, or nothing if there is none."""
    if entity in _BY_NAME:
        return _BY_NAME[entity] if mode == "full" else ""
    character = chr(int(entity[3:-1], 16))
    return character if mode == "full" or _MINIMAL_CHARACTER.match(character) else ""


def unescape(text: str, mode: Escape = "full") -> str:
    """Undo `escape`, in one pass."""
    return re.sub(ENTITY, lambda match: character_of(match[0], mode) or match[0], text)
