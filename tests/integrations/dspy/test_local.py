import asyncio
import copy
import json
import pickle
import re
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import dspy
import pytest
from click.testing import CliRunner

from promptoon import LocalLM, Model, ReplyError, ToonAdapter, ask, ask_async, prompt
from promptoon.cli import main
from promptoon.models import LOCAL_MODEL, LocalBackend
from promptoon.models.engines import _load, fetch, load_engine

needs_extra = pytest.mark.skipif(not LocalBackend.is_installed(), reason="needs the extra `local`")


def test_a_missing_extra_gives_the_install_command(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_load, "find_spec", lambda name: None)
    with pytest.raises(ImportError, match=r'pip install "\.\[local\]"'):
        LocalLM()


@needs_extra
class TestWithoutWeights:
    @pytest.fixture
    def lm(self, tmp_path: Path) -> LocalLM:
        return LocalLM(tmp_path, max_tokens=7)

    def test_the_default_is_greedy_and_loads_nothing(self) -> None:
        lm = LocalLM()
        assert lm.model == "local:ibm-granite/granite-3.3-2b-instruct"
        assert lm.kwargs == {"temperature": 0.0, "max_tokens": 1024}
        assert LOCAL_MODEL not in _load._engines

    def test_a_folder_is_named_by_its_full_path(
        self, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        (tmp_path / "tuned").mkdir()
        monkeypatch.chdir(tmp_path)
        assert LocalLM("tuned").model == LocalLM("./tuned").model == f"local:{tmp_path.resolve() / 'tuned'}"

    def test_copies_keep_their_class_and_options(self, lm: LocalLM) -> None:
        state = json.loads(json.dumps(lm.dump_state()))
        loaded = dspy.BaseLM.load_state(state, allow_custom_lm_class=True)
        for other in (lm.copy(), copy.deepcopy(lm), pickle.loads(pickle.dumps(lm)), loaded):
            assert (type(other), other.model, other.kwargs) == (LocalLM, lm.model, lm.kwargs)

    def test_a_folder_without_weights_is_named(self, lm: LocalLM) -> None:
        with pytest.raises(dspy.LMConfigurationError, match=r"expected config\.json and \.safetensors"):
            lm("Hi")

    def test_an_image_is_refused(self, lm: LocalLM) -> None:
        image = dspy.lm15.ImagePart(media_type="image/png", data="AAAA")
        with pytest.raises(dspy.LMUnsupportedFeatureError, match=r"only text.*image"):
            lm(dspy.lm15.Request(lm.model, (dspy.lm15.Message.user([image]),)))

    @pytest.mark.parametrize(
        "options", [{"seed": 0}, {"response_format": {"type": "json_object"}}, {"gramar": "x"}]
    )
    def test_an_option_is_never_dropped(self, lm: LocalLM, options: dict[str, Any]) -> None:
        with pytest.raises(dspy.LMUnsupportedFeatureError, match=f"support {next(iter(options))}"):
            lm("Hi", **options)

    def test_failed_quantizing_leaves_nothing(
        self, lm: LocalLM, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
    ) -> None:
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        (tmp_path / "config.json").write_text("{}")
        (tmp_path / "model.safetensors").write_text("not weights")
        with pytest.raises(dspy.LMConfigurationError, match="quantizing failed"):
            lm("Hi")
        assert not list((tmp_path / "cache/promptoon").iterdir())


@pytest.fixture(scope="module")
def small(hub_id: str, model_cache: None) -> LocalLM:
    return LocalLM(hub_id, cache=False, max_tokens=8)


@pytest.mark.model
class TestWithWeights:
    def test_a_cut_off_reply_reports_its_reason_and_usage(self, small: LocalLM) -> None:
        small("Write a long story.", max_tokens=3)
        call = small.history[-1]
        assert call["response"].finish_reason == "length"
        assert (call["usage"]["prompt_tokens"], call["usage"]["completion_tokens"]) == (35, 3)

    def test_a_grammar_is_followed(self, small: LocalLM) -> None:
        assert small("Hi", grammar=r'start: "a[N]:\n  é😀"', max_tokens=30) == ["a[N]:\n  é😀"]
        assert small.history[-1]["response"].finish_reason == "stop"

    def test_ask_and_the_adapter_send_the_grammar(self, small: LocalLM) -> None:
        only = Literal["zq7"]
        assert ask(prompt("Hi"), only, lm=small, max_tokens=20) == "zq7"
        signature = dspy.Signature({"q": (str, dspy.InputField()), "code": (only, dspy.OutputField())})
        with dspy.context(lm=small, adapter=ToonAdapter()):
            assert dspy.Predict(signature, max_tokens=20)(q="Hi").code == "zq7"
        assert all("zq7" in call["request"].config.extensions["grammar"] for call in small.history[-2:])

    def test_a_model_runs_and_streams_with_no_dspy_lm(self, small: LocalLM) -> None:
        model = Model(small.model, max_tokens=20)
        answer = model.run(prompt("Hi"), Literal["zq7"])
        assert (answer.value, answer.usage.cost) == ("zq7", None)
        assert min(answer.usage.input_tokens, answer.usage.output_tokens) > 0
        assert list(model.stream(prompt("Hi"), Literal["zq7"]))[-1] == answer
        assert asyncio.run(model.run_async(prompt("Hi"), Literal["zq7"])) == answer

    def test_ask_refuses_a_cut_off_reply(self, small: LocalLM) -> None:
        with pytest.raises(ReplyError, match="cut off"):
            asyncio.run(ask_async(prompt("Write a long story."), str, lm=small, max_tokens=2))

    def test_extract_runs_a_local_model(self, small: LocalLM, tmp_path: Path) -> None:
        (tmp_path / "code.json").write_text(
            '{"properties": {"code": {"enum": ["zq7"]}}, "required": ["code"]}'
        )
        (tmp_path / "note.txt").write_text("Hello")
        line = f"extract '{tmp_path}/note.txt' - --type '{tmp_path}/code.json' --model {small.model} --jobs 2"
        result = CliRunner().invoke(main, line, "Hi", catch_exceptions=False)
        from_file, piped = map(json.loads, result.stdout.splitlines())
        assert from_file["value"] == piped["value"] == {"code": "zq7"}
        assert re.search(r"2 of 2 files done, [\d,]+ tokens \([\d,]+ prompt, [1-9]\d* reply", result.stderr)

    def test_a_bad_grammar_is_refused(self, small: LocalLM) -> None:
        with pytest.raises(dspy.LMInvalidRequestError, match="Invalid grammar"):
            small("Hi", grammar="a b(")

    def test_a_stop_sequence_ends_the_reply(self, small: LocalLM) -> None:
        assert small("Hi", grammar='start: "one two three"', stop=[" three"]) == ["one two"]

    def test_an_over_long_input_is_refused(self, small: LocalLM) -> None:
        with pytest.raises(dspy.ContextWindowExceededError, match="context window of 8192 tokens"):
            small("word " * 9000)

    def test_threads_async_and_copies_give_one_answer(self, small: LocalLM, hub_id: str) -> None:
        questions = ["Name a colour.", "Name a large animal."]
        expected = [small(question) for question in questions]
        with ThreadPoolExecutor() as pool:
            assert list(pool.map(small, questions)) == expected
        assert asyncio.run(small.acall(questions[0])) == expected[0]
        engine = load_engine(hub_id)
        assert pickle.loads(pickle.dumps(small))(questions[0]) == expected[0]
        assert load_engine(hub_id) is engine

    @pytest.mark.parametrize("asynchronous", [False, True])
    def test_a_program_streams(self, small: LocalLM, asynchronous: bool) -> None:
        grammar = r'start: "[[ ## answer ## ]]\nred green blue\n\n[[ ## completed ## ]]"'
        program = dspy.Predict("q -> answer", grammar=grammar, max_tokens=60)

        async def collect() -> list[Any]:
            with dspy.context(lm=small, adapter=dspy.ChatAdapter()):
                return [
                    event async for event in dspy.streamify(program, is_async_program=asynchronous)(q="?")
                ]

        *chunks, prediction = asyncio.run(collect())
        assert len(chunks) > 5
        assert prediction.answer == "red green blue"

    @pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
    def test_memory_does_not_grow_with_each_call(self, small: LocalLM) -> None:
        sizes = []
        for number in range(4):
            small(str(number), max_tokens=1)
            sizes.append(int(Path("/proc/self/status").read_text().split("RssAnon:")[1].split()[0]))
        assert sizes[-1] - sizes[0] < 20_000  # In kB.

    def test_a_folder_runs_without_its_sampling_defaults(
        self, small: LocalLM, hub_id: str, tmp_path: Path
    ) -> None:
        folder = shutil.copytree(fetch(hub_id), tmp_path / "model")
        defaults = {"eos_token_id": 2, "do_sample": True, "temperature": 5, "repetition_penalty": 9}
        (folder / "generation_config.json").write_text(json.dumps(defaults))
        question = "Repeat this: one two one two one two"
        assert LocalLM(folder, cache=False, max_tokens=8)(question) == small(question)
