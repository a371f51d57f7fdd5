import pytest

from promptoon import Exchange, ReplyError, ReplyEvent, Untrusted, Usage, prompt
from tests.replies.cases import ANA, BEN, Person

ROWS = "[N]{name,age}:\n  Ana,31\n  Ben,45"


def test_a_refusal_becomes_the_next_turn_and_usage_adds_up():
    exchange = Exchange(prompt("{text}", text=Untrusted("AT&T is 31")), Person)
    opening = exchange.messages
    with pytest.raises(ReplyError) as caught:
        exchange.accept(None, "stop", Usage(10, 0))
    assert caught.value.usage == Usage(10, 0)
    assert exchange.messages[:-2] == opening
    assert [each["role"] for each in exchange.messages[-2:]] == ["assistant", "user"]
    answer = exchange.accept("name: AT&amp;T\nage: 31", "end_turn", Usage(20, 5))
    assert (answer.value.name, answer.attempts, answer.usage) == ("AT&T", 2, Usage(30, 5))


def test_changing_the_messages_changes_no_later_ones():
    exchange = Exchange(prompt("Hi"), str)
    exchange.messages[0]["content"] = "changed"
    assert exchange.messages == [{"role": "user", "content": "Hi"}]


@pytest.mark.parametrize("reason", [None, "length", "abort", "MAX_TOKENS", "incomplete", "OTHER"])
def test_a_reply_with_no_good_ending_is_refused(reason):
    with pytest.raises(ReplyError, match="cut off"):
        Exchange(prompt("Who?"), list[Person]).accept(ROWS[:-1], reason)


def test_a_reply_can_be_fed_as_it_arrives():
    exchange = Exchange(prompt("Who?"), list[Person])
    assert [event for char in ROWS for event in exchange.feed(char)] == [ReplyEvent("", ANA, 0)]
    assert exchange.accept(ROWS, "stop").value == [ANA, BEN]
    assert exchange.flush()[0] == ReplyEvent("", BEN, 1)


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="Did you mean 'context'"):
        Exchange(prompt("Who?"), int, contxt={})


def test_a_types_format_is_built_once_and_equal_types_keep_their_order():
    def form(kind):
        return Exchange(prompt("?"), kind)._form

    assert form(list[Person]) is form(list[Person])
    assert form(list[int | str]).instructions != form(list[str | int]).instructions
