import sys
from typing import Any, NamedTuple

import pytest

from promptoon import PromptError, Untrusted, assistant, prompt, system

pytestmark = pytest.mark.skipif(sys.version_info < (3, 14), reason="t-strings need Python 3.14")


class Triage(NamedTuple):
    ticket: int
    email: Untrusted[str]


def t(source: str, **names: object) -> Any:
    """The t-string with this source, whose syntax older Pythons can't even skip over."""
    return eval(f"t{source!r}", names)


@pytest.mark.parametrize("build", [prompt, system, assistant])
def test_t_string_equals_the_same_text_template(build: Any) -> None:
    p = Triage(7, Untrusted("a < b"))
    expected = build("{{Ticket}} {ticket}: {email}", ticket=p.ticket, email=p.email)
    assert build(t("{{Ticket}} {p.ticket}: {p.email}", p=p)) == expected


def test_formats_apply() -> None:
    text = t("{price:.{digits}f} {rows:toon}", price=1.5, digits=2, rows=[{"a": 1}])
    assert prompt(text).text == "1.50 [1]{a}:\n  1"


def test_margin_is_stripped_from_the_template_only() -> None:
    assert prompt(t("  |a {x}", x="\n  |b")).strip_margin().text == "a \n  |b"


@pytest.mark.parametrize("source", ["{x!r}", "{x!s}", "{x!a}", "{x=}"])
def test_conversions_are_refused(source: str) -> None:
    with pytest.raises(PromptError, match=r"never rendered by str.*'x'"):
        prompt(t(source, x=1))


def test_keyword_values_are_refused() -> None:
    with pytest.raises(PromptError, match="unused: y"):
        prompt(t("{x}", x=1), y=2)


def test_error_names_the_expression() -> None:
    with pytest.raises(PromptError, match=r"object at rows\[0\]\[1\]"):
        prompt(t("{rows[0]}", rows=[[1, object()]]))
