"""The habits of chat models, in whole replies and in streams."""

import re

import pytest

from promptoon import ReplyError, ReplyFormat, prompt
from promptoon.replies import Style, form_for
from promptoon.testing import ScriptedModel
from tests.replies.cases import REFUSE, Contact, Either
from tests.replies.hosted_cases import CASES
from tests.replies.more_cases import ANSWERS, COULD_BE_DATA, INTRODUCTIONS, KINDS, SIGN_OFFS
from tests.replies.streaming.test_stream import run


def outcome_of(read, *arguments):
    try:
        return read(*arguments)
    except ReplyError:
        return REFUSE


def expected(kind, talk, value):
    return Either(value) if re.search(COULD_BE_DATA.get(kind, "(?!)"), talk) else value


def faults(cases, sizes):
    """The cases that are read wrongly, or differently in a stream."""
    found = []
    for kind, text, outcome in cases:
        reply = ReplyFormat(kind)
        got = outcome_of(reply.read, text, "stop")
        if got not in ((REFUSE, outcome.value) if isinstance(outcome, Either) else (outcome,)):
            found.append((text, "refused" if got is REFUSE else got))
        # Only a lone end mark can show too late that what was sent was thinking.
        may_reset = "</think>" in text and "<think>" not in text
        for size in sizes:
            assert outcome_of(run, reply, text, size, may_reset) == got, text
    return found


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_hosted_case(case):
    assert not faults([case[1:]], (1, 2, 5, 1000))


@pytest.mark.parametrize("kind", KINDS)
def test_other_instances_of_a_kind(kind):
    assert not faults(KINDS[kind], (1, 7, 1000))


@pytest.mark.parametrize("talk", INTRODUCTIONS)
def test_talk_before_any_answer_is_set_aside(talk):
    assert not faults(
        [(kind, talk + text, expected(kind, talk, value)) for kind, text, value in ANSWERS], (3,)
    )


@pytest.mark.parametrize("talk", SIGN_OFFS)
def test_talk_after_an_answer_with_a_sure_end_is_set_aside(talk):
    assert not faults(
        [(kind, text + talk, expected(kind, talk, value)) for kind, text, value in ANSWERS], (3,)
    )


def test_without_remarks_only_talk_is_refused():
    for kind, text, value in ANSWERS:
        reply = ReplyFormat(kind, allow_remarks=False)
        assert reply.read(f"<think>hm</think>\n{text}") == value
        for talking in ("Here you go:\n" + text, text + "\n\nHope this helps!"):
            with pytest.raises(ReplyError, match="write only the answer"):
                reply.read(talking)


def test_what_was_set_aside_is_kept_in_order():
    text = "<think>Hm.</think>\nHere:\n```\nn: 1  # as stated\n```\nHope this helps!"
    reading = ReplyFormat(dict[str, int])._form.read(text)
    assert reading.remarks == ("Hm.", "Here:", "Hope this helps!", "# as stated")


def test_a_refusal_says_how_to_write_a_price():
    with pytest.raises(
        ReplyError, match=r"got '\$34.50'; write the number in digits alone, with no unit, currency"
    ):
        ReplyFormat(dict[str, float]).read("price: $34.50")


@pytest.mark.parametrize("case", CASES, ids=[case[0] for case in CASES])
def test_hosted_case_through_a_model(case):
    _, kind, text, _ = case
    expected = outcome_of(ReplyFormat(kind).read, text)
    model, request = ScriptedModel(text, text, retries=0), prompt("Answer.")
    assert outcome_of(lambda: model.run(request, kind).value) == expected
    assert outcome_of(lambda: [*model.stream(request, kind)][-1].value) == expected


def test_under_an_enforced_layout_what_looks_like_decoration_is_text():
    form = form_for(list[Contact], Style(enforced="grammar"))
    people = form.read("[N]{name,phone}:\n  'Ana',N/A\n  // Ben, unknown").value
    assert people == [Contact(name="'Ana'"), Contact(name="// Ben", phone="unknown")]
