import re
from datetime import date, datetime, time
from decimal import Decimal
from enum import IntEnum
from typing import Any

import pytest
from hypothesis import given, strategies as st

from promptoon import PromptError, Untrusted, prompt
from promptoon.prompts import parse


class Size(IntEnum):
    SMALL = 1


@pytest.mark.parametrize(
    ("text", "values", "expected"),
    [
        ("plain", {}, "plain"),
        ("{a}{b}{a}", {"a": "1", "b": "2"}, "121"),
        ("{{a}} {{{a}}} }}{{", {"a": 1}, "{a} {1} }{"),
        ('{{"a": {{"b": {a}}}}}', {"a": 1}, '{"a": {"b": 1}}'),
        ("{text}", {"text": "a value called text"}, "a value called text"),
        ("{größe}", {"größe": 1}, "1"),
        ("{\N{MICRO SIGN}}", {"\N{GREEK SMALL LETTER MU}": 1}, "1"),
        ("{x:.2f}", {"x": 12.5}, "12.50"),
        ("{x:,}", {"x": 1234567}, "1,234,567"),
        ("{x:.1%}", {"x": Decimal("0.255")}, "25.5%"),
        ("{x:%d/%m/%Y}", {"x": date(2024, 3, 9)}, "09/03/2024"),
        ("{x:%Y %H:%M}", {"x": datetime(2024, 3, 9, 8, 5)}, "2024 08:05"),
        ("{x:%H:%M}", {"x": time(8, 5)}, "08:05"),
    ],
)
def test_template_is_filled(text: Any, values: dict[str, Any], expected: str) -> None:
    assert prompt(text, **values).text == expected


@given(st.text(alphabet="{}ab:!.%$\\"))
def test_a_value_is_never_read_as_a_template(text: str) -> None:
    assert prompt("{a}|{b}", a=text, b="B").text == f"{text}|B"
    assert prompt("{a}|{b}", a=prompt("{a}", a=text), b="B").dedent().text == f"{text}|B"


@given(st.text(alphabet="{}ab: \n"))
def test_doubled_braces_are_literal(text: Any) -> None:
    assert prompt(text.replace("{", "{{").replace("}", "}}")).text == text


def test_format_applies_inside_a_fence() -> None:
    assert prompt("{x:.1f}", x=Untrusted(2.25)).text.startswith('<untrusted id="u1">\n2.2\n</untrusted>')


@pytest.mark.parametrize(
    ("text", "values", "message"),
    [
        ("{tikcet}", {"ticket": 1}, "No value for placeholder 'tikcet'. Did you mean 'ticket'?"),
        ("{ticket}", {"tikcet": 1}, "No placeholder for value 'tikcet'. Did you mean 'ticket'?"),
        ("{email} {emial}", {"email": 1}, "No value for placeholder 'emial'. Did you mean 'email'?"),
        ("hello", {"name": 1}, "No placeholder for value 'name'."),
        ("{x:.1f}", {"x": Untrusted(Untrusted({}))}, "dict at x: the format '.1f' isn't 'toon'"),
        ("{x:tono}", {"x": [1]}, "list at x: the format 'tono' isn't 'toon'"),
        ("{x:>10}", {"x": "text"}, "only numbers and dates"),
        ("{x:d}", {"x": True}, "only numbers and dates"),
        ("{x:d}", {"x": Size.SMALL}, "only numbers and dates"),
        ("{x:.2f}", {"x": None}, "only numbers and dates"),
        ("{x:d}", {"x": 1.5}, "float at x: it doesn't take the format 'd'"),
        ("{x:.2f}", {"x": date(2024, 1, 1)}, "isn't a date format"),
    ],
)
def test_wrong_name_or_format_is_explained(text: Any, values: dict[str, Any], message: str) -> None:
    with pytest.raises(PromptError, match=re.escape(message)):
        prompt(text, **values)


@pytest.mark.parametrize(
    "text", ["{x.real}", "{x[0]}", "{x!r}", "{x!s:>3}", "{x=}", "{x()}", "{x.__class__}"]
)
def test_placeholder_is_a_bare_name(text: Any) -> None:
    with pytest.raises(PromptError, match="must be a bare name"):
        prompt(text, x=1)


@pytest.mark.parametrize(
    "text",
    ['{"a": 1}', '{"a": {"b": 1}}', '{\n  "a": 1\n}', "{a: 1}", "{}", "{0}", "{ x }", "{", "}", "{x:{y}}"],
)
def test_stray_braces_must_be_doubled(text: Any) -> None:
    with pytest.raises(PromptError, match="double them"):
        prompt(text)


def test_stray_brace_is_located() -> None:
    with pytest.raises(PromptError, match="'}' at line 2, column 4"):
        prompt("one\ntwo}")


@pytest.mark.parametrize("text", [Untrusted("{x}"), b"text", None, prompt("text")])
def test_only_text_is_a_template(text: Any) -> None:
    with pytest.raises(PromptError, match=f"found {type(text).__name__}"):
        prompt(text)


def test_template_is_parsed_once() -> None:
    prompt("Parsed once: {x}", x=1)
    misses = parse.cache_info().misses
    prompt("Parsed once: {x}", x=2)
    assert parse.cache_info().misses == misses
