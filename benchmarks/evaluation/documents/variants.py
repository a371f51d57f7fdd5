"""The ways of asking. Each takes a sample and a server's address, and yields a result for each document."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, Final
from unittest.mock import patch

import openai
from pydantic import ValidationError
from pydantic.json_schema import GenerateJsonSchema

from benchmarks.evaluation.documents.corpora import Case, Sample
from benchmarks.evaluation.documents.wordings import WORDINGS, Wording
from promptoon import Exchange, Extraction, Model, ReplyError, Usage, extract
from promptoon.extraction import request_for

_TIMEOUT: Final = 7200
_JOBS: Final = {"receipts": 25, "invoices": 20, "contracts": 3}
"""How many whole documents fit in the server's memory at once."""
Variant = Callable[[Sample, str], Iterator[Extraction[Any]]]


def model_at(url: str, sample: Sample) -> Model:
    limit = sample.corpus.max_tokens
    return Model("model", api_base=url, timeout=_TIMEOUT, max_retries=0, temperature=0, max_tokens=limit)


def ours(sample: Sample, url: str, **options: Any) -> Iterator[Extraction[Any]]:
    """`extract`. An option that is a function is called with the sample: `examples=Sample.examples`."""
    corpus, cases = sample.corpus, sample.cases()
    options = {name: each(sample) if callable(each) else each for name, each in options.items()}
    documents = [(case.id, case.source) for case in cases]
    lm = model_at(url, sample)
    options = {"instructions": corpus.instructions, "jobs": _JOBS[sample.name]} | options
    return extract(documents, corpus.type, lm=lm, **options)


def without(target: str, variant: Variant) -> Variant:
    """The variant, with one of our functions made to find nothing."""

    def run(sample: Sample, url: str) -> Iterator[Extraction[Any]]:
        with patch(target, return_value=()):
            yield from variant(sample, url)

    return run


def reworded(sample: Sample, url: str, change: Callable[[Wording], Wording]) -> Iterator[Extraction[Any]]:
    """One request for each document, with no retry."""
    corpus = sample.corpus

    def plan(text: str) -> tuple[dict[str, Any], Callable[[str], Any]]:
        exchange = Exchange(request_for(corpus.instructions, text), corpus.type, enforced="grammar")
        parts = corpus.instructions, text.strip(), exchange.form.instructions, exchange.grammar("gbnf")
        wording = change(Wording(*parts))
        request = {"messages": wording.messages, "extra_body": {"grammar": wording.grammar}}
        return request, lambda reply: exchange.accept(reply, "stop").value

    return _through_sdk(sample, url, plan, _JOBS[sample.name])


class _PlainNumbers(GenerateJsonSchema):
    """Pydantic's schema for a Decimal has a look-ahead, which llama.cpp can't enforce."""

    def decimal_schema(self, schema: Any) -> dict[str, Any]:
        return {"type": "number"}


def sdk(sample: Sample, url: str, *, shown: bool = True, examples: int = 0) -> Iterator[Extraction[Any]]:
    """The OpenAI SDK. llama-server enforces a schema without showing it, so its users show it too."""
    corpus = sample.corpus
    schema = corpus.type.model_json_schema(schema_generator=_PlainNumbers)
    note = f"\nReply with JSON that matches this schema: {json.dumps(schema, separators=(',', ':'))}"
    opening = [{"role": "system", "content": corpus.instructions + (note if shown else "")}]
    for text, value in sample.examples(examples) if examples else []:
        reply = json.dumps(corpus.type.model_validate(value).model_dump(), default=_plain, ensure_ascii=False)
        opening += [{"role": "user", "content": text}, {"role": "assistant", "content": reply}]
    form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}

    def plan(text: str) -> tuple[dict[str, Any], Callable[[str], Any]]:
        messages = [*opening, {"role": "user", "content": text}]
        return {"messages": messages, "response_format": form}, corpus.type.model_validate_json

    return _through_sdk(sample, url, plan, _JOBS[sample.name] // (1 + bool(examples)))


def _through_sdk(
    sample: Sample, url: str, plan: Callable[[str], tuple[dict[str, Any], Callable[[str], Any]]], jobs: int
) -> Iterator[Extraction[Any]]:
    """`plan` gives a text's request, and what reads its reply."""
    with openai.OpenAI(base_url=url, api_key="none", timeout=_TIMEOUT, max_retries=0) as client:
        create: Any = partial(
            client.chat.completions.create, model="model", temperature=0, max_tokens=sample.corpus.max_tokens
        )

        def ask(case: Case) -> Extraction[Any]:
            text, usage = _text_of(case.source), Usage()
            request, read = plan(text)
            try:
                completion = create(**request)
                usage = Usage(completion.usage.prompt_tokens, completion.usage.completion_tokens)
                value = read(completion.choices[0].message.content)
            except (ValidationError, ReplyError, openai.APIStatusError) as error:
                return Extraction(case.id, error=error, usage=usage, text=text)
            return Extraction(case.id, value, usage=usage, text=text)

        with ThreadPoolExecutor(jobs) as threads:
            yield from threads.map(ask, sample.cases())


def _plain(value: Any) -> object:
    return value.isoformat() if hasattr(value, "isoformat") else float(value)


def _text_of(source: str | Path) -> str:
    if isinstance(source, str):
        return source
    import pdfplumber

    with pdfplumber.open(source) as pdf:
        return "\n".join(page.extract_text() for page in pdf.pages)


_WITH_EXAMPLES: Final = partial(ours, examples=Sample.examples)
_FOCUSED: Final = partial(ours, focus_tokens=700, jobs=20, examples=partial(Sample.examples, count=10))
_GLOSSARY: Final = "promptoon.models._exchange.has_task_and_source"
VARIANTS: Final[dict[str, Variant]] = {
    "default": ours,
    "examples": _WITH_EXAMPLES,
    "second-reading": partial(ours, second_reading=True),
    "focused": _FOCUSED,
    "sdk": sdk,
    "sdk-unshown": partial(sdk, shown=False),
    "sdk-examples": partial(sdk, examples=2),
    # What was tried, for the tuning split.
    "examples-unshown": without("promptoon.extraction.examples.Pool.shown_with", _WITH_EXAMPLES),
    "described-last": without(_GLOSSARY, ours),
    "focused-described-last": without(_GLOSSARY, _FOCUSED),
    **{name: partial(reworded, change=change) for name, change in WORDINGS.items()},
}
