import asyncio

import pytest

from promptoon import ModelError, ReplyError, Usage, ask, prompt
from promptoon.testing import Reply, ScriptedModel
from tests.replies.cases import ANA, BEN, Person

WHO = prompt("Who?")


def test_a_script_holds_texts_values_endings_and_errors():
    model = ScriptedModel("name: Ana\nage: 31", [ANA, BEN], Reply("1", "length"), ModelError("quota"))
    assert ask(WHO, Person, lm=model) == ANA
    assert [each.value for each in model.stream(WHO, list[Person])] == [ANA, BEN, "", [ANA, BEN]]
    with pytest.raises(ReplyError, match="token limit"):
        model.run(WHO, int)
    with pytest.raises(ModelError, match="quota"):
        asyncio.run(model.run_async(WHO, int))
    with pytest.raises(AssertionError, match="no reply for request 5"):
        model.run(WHO, int)


def test_a_function_answers_from_the_messages():
    model = ScriptedModel(
        lambda messages: Reply(messages[-1]["content"].upper(), usage=Usage(3, 1, cost=0.5))
    )
    assert [model.run(prompt("{word}", word=word), str).value for word in "ab"] == ["A", "B"]
    assert model.requests == [[{"role": "user", "content": word}] for word in "ab"]
    assert model.usage == Usage(6, 2, cost=1.0)
