import dspy
import pytest

from promptoon import Prompt, ToonAdapter, Untrusted, ask, assistant, prompt, system
from tests.adapter.wire import texts
from tests.replies.cases import ANA, Contact, Person

PEOPLE = dspy.Signature("q -> people: list[Person]", custom_types={"Person": Person})
ROWS = "[N]{name,age}:\n  Ana,31"


def answers(messages):
    return [message["content"] for message in messages if message["role"] == "assistant"]


@pytest.mark.parametrize(
    ("kind", "starts"),
    [
        (int, []),
        (list[str], []),
        (Contact, ["pet:"]),
        (list[Person], ["pets["]),
        (list[Contact], ["pet:", "pets["]),
    ],
)
def test_only_the_examples_that_a_type_needs_are_sent(kind, starts):
    signature = dspy.Signature({"q": (str, dspy.InputField()), "a": (kind, dspy.OutputField())})
    found = answers(ToonAdapter(primer=True).format(signature, [], {"q": "?"}))
    assert len(found) == len(starts)
    assert all(map(str.startswith, found, starts))


@pytest.mark.parametrize(
    ("options", "start"),
    [({}, "pets[N]{"), ({"counts": "exact"}, "pets[2]{"), ({"output_format": "json"}, '{"pets":[')],
)
def test_examples_follow_the_options(options, start):
    [answer] = answers(ToonAdapter(primer=True, **options).format(PEOPLE, [], {"q": "?"}))
    assert answer.startswith(start)


def test_demos_take_the_primers_place():
    messages = ToonAdapter(primer=True).format(PEOPLE, [{"q": "?", "people": [ANA]}], {"q": "?"})
    assert answers(messages) == ["people" + ROWS]


def test_a_hosted_model_gets_no_primer_unless_asked(server, lm):
    server.reply(ROWS, ROWS)
    request = system("List people.") + prompt("{text}", text=Untrusted("Ana is 31."))
    assert ask(request, list[Person], lm=lm) == ask(request, list[Person], lm=lm, primer=True) == [ANA]
    plain, primed = (texts(body) for body in server.requests)
    assert [primed[0], primed[3]] == plain
    assert plain[1].endswith(Prompt.UNTRUSTED_NOTICE)


def test_a_conversation_is_left_as_it_is(server, lm):
    server.reply(ROWS)
    ask(prompt("Hello") + assistant("Hi") + prompt("Ana is 31."), list[Person], lm=lm, primer=True)
    assert texts(server.requests[0], "assistant") == ["Hi"]
