"""What talk looks like. These signs are English, so talk in other languages is more often refused."""

import re
from typing import Final


def _phrases(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)".replace("'", "['\u2019]"), re.IGNORECASE)


_OFFERS: Final = (
    r"let me know|feel free|(?:happy|glad) to|just ask|anything else|hope (?:this|that|it)|as requested",
    r"if you(?:'d| would)? (?:need|want|like|have|prefer)|would you like|do you (?:need|want)",
    r"shall i|want me to",
)
_INTRODUCTIONS: Final = (
    r"here(?:'s| is| are| it is| they are| you go| you are| we go)|below (?:is|are)|the following|as follows",
    r"^(?:sure|certainly|of course|absolutely|got it)(?=[!,.:])",
)
OFFER: Final = _phrases(*_OFFERS)
INTRODUCTION: Final = _phrases(*_INTRODUCTIONS)
CHAT: Final = _phrases(
    *_OFFERS,
    *_INTRODUCTIONS,
    r"^(?:ok|okay|done|thanks|thank you|cheers|enjoy|good luck)(?=[!,.]|$)",
    r"^(?:these|those|that|both)(?:'s| is| are| was| were)|note that|please note",
    r"i(?:'ve| have)? (?:took|taken|found|used|left|read|set|extracted|assumed|inferred|listed|included)",
    r"(?:the|your) (?:\w+ )?(?:text|passage|input|source|request|answer|output|format|information)",
    r"(?:extracted|requested) \w+",
)
"""Words about the exchange, rather than about its subject."""
AMENDMENT: Final = _phrases(
    r"correct(?:ion|ed)|actually|wait|oops|sorry|apolog\w+|mistake|typo|wrong|incorrect|instead|rather",
    r"should (?:be|have|read)|i meant?|scratch that|second thought|disregard|ignore (?:the|that|this)",
    r"forgot|missed|truncated|brevity|and so on|etc|\w+ more(?=\W*$)|remaining|continued?|revised|update",
    r"alternatively|^(?:and|also|plus|or|but|edit)|(?:is|are|there's|was|were) also(?= (?-i:[A-Z]))",
    r"also (?:mention|name|list|include)\w*|too(?=\W*$)|as well(?=\W*$)",
)
"""Words that take back an answer, or add to it."""
DISCLAIMER: Final = _phrases(
    r"(?:example|sample) (?:of|output|answer|reply|format)|would look|placeholders?|made.up|fictional",
    r"hypothetical|dummy|can(?:'t|not) (?:help|assist|provide|do|comply|answer)|unable to|won't be able",
)
"""Words that say that what follows is no answer."""
FAILURE: Final = _phrases(r"can't|cannot|could(?:n't| not)|did(?:n't| not)|does(?:n't| not)|no|none")
DELIBERATION: Final = (
    *("okay, ", "alright, ", "hmm", "let me think", "let's see", "let's think"),
    *("we need to ", "i need to ", "first, i ", "the user "),
)
"""How thinking tends to open."""
_REMARK_LABEL: Final = re.compile(
    r"(?:\w+ )?(?:Notes?|NOTES?|N\.?B\.?|P\.?S\.?|Explanation|Reasoning|Rationale|Tip|Caveat|Disclaimer)"
)
_SENTENCE_END: Final = re.compile(r"[.!?:)\u2600-\u27bf\ufe0f\U0001f300-\U0001faff]$")
_IDEOGRAPHIC_END: Final = ("。", "\uff01", "\uff1f", "\uff1a")
_MARKUP: Final = " \t*_#>-•`\"'"


def bare(line: str) -> str:
    """A line without its Markdown."""
    return line.strip(_MARKUP)


def is_chat(line: str) -> bool:
    return CHAT.search(bare(line).lstrip("(")) is not None


def is_remark_label(key: str) -> bool:
    """Whether the words before a colon introduce a remark, and name no value."""
    return bool(_REMARK_LABEL.fullmatch(bare(key))) or (" " in key and is_chat(key))


def is_sentence(line: str) -> bool:
    text = bare(line)
    if text.endswith(_IDEOGRAPHIC_END):
        return len(text) > 4
    words = text.split(maxsplit=12)
    enough = 2 if _SENTENCE_END.search(text[-1:]) else 5
    return sum(word[0].islower() for word in words) >= enough


def is_prose(line: str) -> bool:
    return is_sentence(line) or is_chat(line)
