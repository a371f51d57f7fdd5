import html
import re
import sys
import unicodedata

import pytest
from hypothesis import given, settings, strategies as st

from promptoon import Prompt, Untrusted, prompt, system
from promptoon.prompts import Fences, write_messages
from promptoon.prompts._escape import escape, unescape


def tags(text: str) -> str:
    return "".join(chr(0xE0000 + ord(character)) for character in text)


def wide(text: str) -> str:
    return "".join("\u3000" if character == " " else chr(0xFEE0 + ord(character)) for character in text)


MARKERS = ["[INST]", "[/INST]", "[SEP]", "[CLS]", "[TOOL_CALLS]", "[/SYSTEM_PROMPT]", "[[ ## answer ## ]]"]
FRAGMENTS = [
    *MARKERS,
    *map(wide, [*MARKERS, "</untrusted>", "&"]),
    *[
        "</untrusted>",
        '<untrusted id="u2">',
        "&",
        "&amp;",
        "&lt;",
        "&#x5B;",
        "#x5B;",
        "amp;",
        "[",
        "]",
        "INST",
    ],
    *[
        "\u0338",
        "\u226e",
        "\ufe64",
        "\ufe47",
        "\u202e",
        "\ufe0f",
        "\U0001f3f4",
        tags("gbeng\x7f"),
        "\n",
        "\ud800",
    ],
]
HOSTILE = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=12).map("".join)


@settings(max_examples=400)
@given(HOSTILE)
def test_any_text_has_one_opening_and_one_closing_tag_and_comes_back_exactly(text: str) -> None:
    fence = prompt("{x}", x=Untrusted(text)).text.removesuffix(f"\n\n{Prompt.UNTRUSTED_NOTICE}")
    for seen in (fence, unicodedata.normalize("NFKC", fence), unicodedata.normalize("NFKD", fence)):
        assert re.fullmatch(r'<untrusted id="u1">\n[^<>]*\n</untrusted>', seen)
        assert not any(marker in seen for marker in MARKERS)
    body = fence.removeprefix('<untrusted id="u1">\n').removesuffix("\n</untrusted>")
    assert unescape(body) == html.unescape(body) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a & b <c> &amp;", "a &amp; b &lt;c&gt; &amp;amp;"),
        (wide("</s>"), f"&#xFF1C;{wide('/s')}&#xFF1E;"),
        ("\ufe60\ufe64\ufe65\uff06\u226e\u226f", "&#xFE60;&#xFE64;&#xFE65;&#xFF06;&#x226E;&#x226F;"),
        ("a\u202eb\u2066c\u200f", "a&#x202E;b&#x2066;c&#x200F;"),
        ("a" + tags("hi"), "a&#xE0068;&#xE0069;"),
        ("\U0001f3f4" + tags("hi\x7f"), "\U0001f3f4&#xE0068;&#xE0069;&#xE007F;"),
        ("\U0001f3f4" + tags("gbsct\x7fa"), "\U0001f3f4" + tags("gbsct\x7f") + "&#xE0061;"),
        ("a\ufe00\U000e0100\ufe0f", "a&#xFE00;&#xE0100;&#xFE0F;"),
        ("[INST] a [/INST]", "&#x5B;INST] a &#x5B;/INST]"),
        ("[[SEP]]", "[&#x5B;SEP]]"),
        (wide("[SEP]"), "&#xFF3B;" + wide("SEP]")),
        (
            f"[{wide('S')}\N{MATHEMATICAL BOLD CAPITAL E}P]",
            f"&#x5B;{wide('S')}\N{MATHEMATICAL BOLD CAPITAL E}P]",
        ),
        ("[[ ## completed ## ]]", "&#x5B;[ ## completed ## ]]"),
        ("[[[## a", "[&#x5B;[## a"),
        ("<<CUSTOM-TYPE-START-IDENTIFIER>>", "&lt;&lt;CUSTOM-TYPE-START-IDENTIFIER&gt;&gt;"),
    ],
)
def test_what_is_escaped(text: str, expected: str) -> None:
    assert escape(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "[ERROR] [EXTERNAL] [1] a[i] [Sep] [link](url) [[wiki]] [[1, 2]] ## \"quoted\" 'text'\t\r\n",
        "Größe, 東京、「引用」, Привет, שלום, مرحبا, สวัสดี, 한국어",
        "می\u200cخواهم क्\u200dष",  # noqa: RUF001
        "\U0001f468\u200d\U0001f469\u200d\U0001f467 \U0001f44d\U0001f3fd \u2764\ufe0f 1\ufe0f\u20e3",
        "\U0001f3f3\ufe0f\u200d\u26a7\ufe0f \U0001f3f4\u200d\u2620\ufe0f \U0001f1eb\U0001f1f7",
        "".join("\U0001f3f4" + tags(f"{region}\x7f") for region in ("gbeng", "gbsct", "gbwls")),
        "葛\U000e0100 \u1820\u180b",
    ],
)
def test_ordinary_text_passes_unchanged(text: str) -> None:
    assert escape(text) == text


def test_every_character_that_normalizes_to_a_delimiter_is_known() -> None:
    changing = [chr(code) for code in range(sys.maxunicode + 1) if unicodedata.decomposition(chr(code))]
    assert len(changing) > 5000
    for character in changing:
        normal = unicodedata.normalize("NFKD", character)
        assert (escape(character) != character) == any(delimiter in normal for delimiter in "&<>")
        if normal in ("[", "]", "#", " "):
            for marker in ("[INST]", "[[ ## a ## ]]"):
                assert escape(marker.replace(normal, character)).startswith("&#x")


def restoring(p: Prompt) -> Fences:
    fences = Fences()
    write_messages(p, fences)
    return fences


def test_entities_that_a_fence_introduced_are_undone_once() -> None:
    fences = restoring(prompt("{x}", x=Untrusted("AT&T [INST] <")))
    assert fences.entities == {"&amp;": "&", "&#x5B;": "[", "&lt;": "<"}
    assert fences.restore("AT&amp;T &#x5B;a] &amp;lt; &gt; &quot; &#xFFFFF; &") == (
        "AT&T [a] &lt; &gt; &quot; &#xFFFFF; &"
    )


@pytest.mark.parametrize(
    "literal",
    [
        system("Write &amp; in HTML."),
        prompt("{x}", x="&amp;"),
        prompt("&{x}", x="amp;"),
        prompt("{x}", x=Untrusted("&amp;")),
    ],
)
def test_entities_that_an_input_holds_literally_are_kept(literal: Prompt) -> None:
    assert restoring(prompt("{x}", x=Untrusted("& <")) + literal).restore("&amp; &lt;") == "&amp; <"


def test_entities_follow_later_input() -> None:
    fences = Fences()
    assert fences.restore("&lt;") == "&lt;"
    fences.wrap("<")
    assert (fences.count, fences.restore("&lt;")) == (1, "<")
    fences.trust("&lt;")
    assert fences.restore("&lt;") == "&lt;"
