import json
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import dspy
import pytest
from click.testing import CliRunner
from pydantic import TypeAdapter

from benchmarks import accuracy, chart
from benchmarks.scores import read_results, score, summarize
from benchmarks.tasks import load_tasks
from tests.server import PROMPT_TOKENS, Reply, ScriptedServer

needs_responses = pytest.mark.skipif(not hasattr(dspy.adapters, "Prompt"), reason="needs DSPy 3.5")

ANA, BO = {"name": "Ana", "age": 3}, {"name": "Bo", "age": 4}


@pytest.mark.parametrize(
    ("expected", "answer", "f1", "right"),
    [
        ({"a": "Oslo", "b": None}, {"a": "OSLO", "b": None}, 1, 1),
        ({"a": "Oslo", "b": None}, {"a": "Oslo", "b": "null"}, 2 / 3, 1),
        ({"a": "Oslo", "b": None}, {"a": None, "b": "Oslo"}, 0, 0),
        ({"a": {"version": "1.10", "size": 14}}, {"a": {"version": "1.1", "size": 14.0}}, 0.5, 1),
        ({"a": False}, {"a": None}, 0, 0),
        ({"rows": [ANA, BO]}, {"rows": [BO, ANA]}, 1, 2),
        ({"rows": [ANA]}, {"rows": [ANA, ANA]}, 2 / 3, 1),
        ({"rows": [ANA, BO]}, {"rows": [ANA | {"age": 4}, BO | {"age": 3}]}, 0, 0),
        ({"rows": []}, {"rows": []}, 1, 0),
        ({"rows": []}, {"rows": [ANA]}, 0, 0),
        ({"rows": []}, None, 0, 0),
    ],
)
def test_score(expected: Any, answer: Any, f1: float, right: int) -> None:
    assert score(expected, answer) == (pytest.approx(f1), right)


def test_every_label_fits_its_signature_and_every_third_task_is_for_tuning() -> None:
    tasks = load_tasks(None)
    assert [task.split for task in tasks] == ["report", "report", "tune"] * 7
    for task in tasks:
        assert task.expected.keys() == task.signature.output_fields.keys()
        for name, field in task.signature.output_fields.items():
            adapter = TypeAdapter(field.annotation)
            value = adapter.validate_json(json.dumps(task.expected[name]), strict=True)
            assert adapter.dump_python(value) == task.expected[name]


@needs_responses
def test_a_run_resumes_counts_fallbacks_and_can_be_drawn(server: ScriptedServer, tmp_path: Path) -> None:
    results, svg = tmp_path / "results.jsonl", tmp_path / "chart.svg"
    arguments = ["--model", "evaluated", "--api-base", server.url, "--arm", "chat", "--results", str(results)]
    right = json.dumps(load_tasks(None)[0].expected)
    server.reply("private words", right, Reply("out of credit", status=400))
    assert isinstance(CliRunner().invoke(accuracy.main, arguments).exception, dspy.LMError)
    [first] = read_results(results)
    assert (first.f1, first.calls, first.prompt_tokens) == (1, 2, 2 * PROMPT_TOKENS)

    server.responder = lambda body: "private words"
    assert "| chat | 1 of 14 | 0 | 0.07" in CliRunner().invoke(accuracy.main, arguments).stdout
    [summary] = summarize(read_results(results))
    assert (summary.tasks, summary.exact, summary.prompt_tokens) == (14, 1, 28 * PROMPT_TOKENS)
    assert summary.interval[0] < summary.f1 < summary.interval[1]
    assert "private" not in results.read_text()

    CliRunner().invoke(chart.main, ["--results", str(results), "--output", str(svg)])
    assert {"DSPy ChatAdapter", "0.07", "30"} <= set(ElementTree.parse(svg).getroot().itertext())
