import dspy
import pytest

from promptoon import ToonAdapter


@pytest.fixture
def configured(lm):
    with dspy.context(lm=lm, adapter=ToonAdapter()):
        yield
