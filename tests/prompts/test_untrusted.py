import copy
import json
import pickle
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import pytest

from promptoon import PromptError, Untrusted, encode, prompt, toon


@pytest.mark.parametrize(
    "leak",
    [
        str,
        format,
        print,
        json.dumps,
        toon.dumps,
        encode,
        lambda u: f"{u}",
        lambda u: f"{u!s}",
        lambda u: "%s" % u,  # noqa: UP031
        lambda u: u % "a",
        lambda u: "a" + u,
        lambda u: u + "a",
        lambda u: u + u,
        lambda u: "".join([u]),
        lambda u: prompt("a") + u,
        lambda u: toon.dumps({"a": [u]}),
        lambda u: encode({"a": [u]}),
        lambda u: toon.dumps([prompt("{u}", u=u)]),
    ],
)
def test_cannot_leak_by_accident(leak: Callable[[Any], object]) -> None:
    with pytest.raises(TypeError) as caught:
        leak(Untrusted("private"))
    assert "private" not in str(caught.value)


def test_repr_hides_the_content_and_value_gives_it() -> None:
    email = Untrusted("private")
    assert (repr(email), str([email]), email.value) == ("Untrusted(<str>)", "[Untrusted(<str>)]", "private")


def test_immutable_and_equal_by_value() -> None:
    email: Any = Untrusted[str]("a")
    assert {email, Untrusted.text("a")} == {Untrusted("a")}
    assert email not in ("a", Untrusted("b"))
    for name in ("value", "_value", "other"):
        with pytest.raises(AttributeError):
            setattr(email, name, "b")


def test_survives_copy_and_pickle() -> None:
    rows = Untrusted([{"a": 1}])
    assert copy.copy(rows) == copy.deepcopy(rows) == pickle.loads(pickle.dumps(rows)) == rows
    assert copy.deepcopy(rows).value is not rows.value


def test_text_takes_only_text() -> None:
    raw: Any = b"raw"
    with pytest.raises(TypeError, match="bytes"):
        Untrusted.text(raw)


@pytest.mark.parametrize(
    "message",
    [
        {"role": "tool", "tool_call_id": "1", "content": "a\nb"},
        {"role": "tool", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]},
        SimpleNamespace(content="a\nb"),
        SimpleNamespace(content=[SimpleNamespace(text="a"), "b"]),
    ],
)
def test_tool_result_is_the_text_of_the_message(message: object) -> None:
    assert Untrusted.tool_result(message) == Untrusted("a\nb")


@pytest.mark.parametrize("message", ["text", {"role": "tool"}, {"content": ["a", {"type": "image"}]}])
def test_tool_result_drops_nothing_silently(message: object) -> None:
    with pytest.raises(PromptError, match="tool message"):
        Untrusted.tool_result(message)
