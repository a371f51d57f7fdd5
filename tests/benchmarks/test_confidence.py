import json
import runpy
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from benchmarks.evaluation.documents import confidence, run
from benchmarks.evaluation.documents.corpora import Sample

TEXT = "Acme\n1 Quay\n28 MAR 18\nTotal 7.50\n"
LABEL = {"company": "Acme", "date": "28 MAR 18", "address": "1 Quay", "total": "7.50"}
REPLY = '{"company": "Acme", "date": "2018-03-28", "address": "9 Mill Lane", "total": 7.5}'


def record(server, recorder, tmp_path, split, count):
    (tmp_path / "receipts").mkdir()
    lines = [json.dumps({"id": id_, "text": TEXT + id_, "expected": LABEL}) for id_ in "abcde"]
    (tmp_path / f"receipts/{split}.jsonl").write_text("\n".join(lines))
    server.owner, server.responder = "llamacpp", lambda body: REPLY
    CliRunner().invoke(run.main, [str(tmp_path), "default", "receipts", split, count, "--recorder", recorder])


def test_auroc_counts_a_tie_as_half():
    assert confidence.auroc([(0.9, True), (0.5, True), (0.5, False), (0.1, False)]) == 3.5 / 4
    assert confidence.auroc([(0.9, True)]) is None


def test_tied_values_share_their_errors():
    values = [(0.9, True), (0.5, True), (0.5, False), (0.1, False)]
    assert confidence.errors_among_surest(values) == [0, 0.5, 1, 2]


@pytest.mark.parametrize(("action", "split"), [("fit", "tuning"), ("report", "reported")])
def test_each_action_reads_its_own_split_and_only_fit_writes_weights(
    server, recorder, tmp_path, action, split
):
    record(server, recorder, tmp_path, split, "5")
    (weights := tmp_path / "weights.py").write_text("FITTED = {}")
    files = ["--recordings", tmp_path, "--weights", weights, "--chart", tmp_path / "chart.svg"]
    line = map(str, [action, tmp_path, "--corpus", "receipts", *files])
    output = CliRunner().invoke(confidence.main, list(line), catch_exceptions=False).output
    assert "| model | no examples | no | 5 of 20 | 1.00 (1.00 to 1.00) | 80% |" in output
    assert ("absent" in runpy.run_path(str(weights))["FITTED"]) == (action == "fit")
    assert "model, no examples" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()


def test_a_partial_recording_is_judged_with_the_pool_and_with_another_model(server, recorder, tmp_path):
    record(server, recorder, tmp_path, "tuning", "2")
    example = {"id": "z", "text": TEXT, "expected": LABEL}
    (tmp_path / "receipts/examples.jsonl").write_text(json.dumps(example))
    (tmp_path / "twin.jsonl").write_bytes((tmp_path / "model.jsonl").read_bytes())
    sample = Sample(tmp_path, "receipts", "tuning")
    found = list(confidence.judged(sample, ["model", "twin"], tmp_path))
    assert {each.id for each in found} == {"a", "b"}
    names = {each.setting.known: {name for case in each.cases for name in case.signals} for each in found}
    assert "sender_same" in names[confidence.POOL] - names[confidence.ALONE]
    assert "agrees" in names[confidence.OTHER] - names[confidence.ALONE]
