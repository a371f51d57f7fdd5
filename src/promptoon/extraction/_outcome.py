"""What comes of a text: one model's judged value, and which result stands once a second model has read it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from promptoon.documents import Document
from promptoon.evidence import locate, noting_doubts, placed_doubts
from promptoon.extraction._asking import SECOND, ModelReading
from promptoon.extraction._judging import Judge
from promptoon.extraction._task import Task
from promptoon.models import Model
from promptoon.results import ChunkStore, Extraction, error_text, passing_cause


class Outcome(NamedTuple):
    result: Extraction[Any]
    """Without the document's id and text, so that it can serve an equal one."""
    data: Any = None
    """What the type was given, to make the value."""
    kept: Sequence[str] = ()
    """The keys of the kept replies that it replaces."""
    is_final: bool = True
    """False while it waits for the model that doubtful results go to."""


@dataclass(frozen=True)
class Examination:
    """Its methods raise only what must stop the run."""

    task: Task
    judge: Judge
    store: ChunkStore | None

    async def by(self, model: Model, document: Document) -> Outcome:
        reading = ModelReading(self.task, model, document.text, self.store)
        return await self._outcome(reading, document, {}, twice=self.task.second_reading)

    async def escalated(self, first: Outcome, model: Model, document: Document) -> Outcome:
        """The second model's value stands, with a doubt wherever the first differs. Usage is that of both."""
        before = first.result
        others = (
            {} if before.error else {before.model or "the first model": self.task.kind.as_plain(before.value)}
        )
        reading = ModelReading(self.task, model, document.text, self.store, model.name)
        second = await self._outcome(reading, document, others, twice=False)
        if (error := second.result.error) and not before.error:
            remarks = (*before.remarks, f"{model.name} failed: {error_text(error)}")
            second = Outcome(replace(before, remarks=remarks), first.data, second.kept)
        result = replace(second.result, usage=before.usage + reading.usage)
        return second._replace(result=result, is_final=not passing_cause(error))

    async def _outcome(
        self, reading: ModelReading, document: Document, others: Mapping[str, Any], *, twice: bool
    ) -> Outcome:
        try:
            with noting_doubts() as noted:
                await reading.read()
            others = {**others, **(await self._read_again(reading) if twice else {})}
            result = self._judged(document, reading, others, placed_doubts(noted, reading.value))
        except Exception as error:  # The type's own validators and serializers run here.
            if isinstance(error, OSError) or getattr(error, "stops_run", False):
                raise
            result = self._failed(document, reading, error)
        remarks = (*reading.remarks, *reading.changes)
        result = replace(result, usage=reading.usage, remarks=remarks, model=reading.model.name)
        return Outcome(result, reading.data, () if passing_cause(result.error) else reading.kept)

    async def _read_again(self, first: ModelReading) -> dict[str, Any]:
        second = ModelReading(self.task.second, first.model, first.text, self.store, SECOND)
        try:
            await second.read()
            return {SECOND: second.plain}
        except Exception as error:
            if first.must_stop(error):
                raise
            first.doubts[""] = f"{SECOND} failed: {error_text(error)}"
            return {}
        finally:
            first.usage += second.usage
            first.kept += second.kept

    def _judged(
        self, document: Document, reading: ModelReading, others: Mapping[str, Any], checks: Mapping[str, str]
    ) -> Extraction[Any]:
        found = self.judge.judge(
            document,
            reading.plain,
            within=reading.joined.within if reading.joined else None,
            probabilities=reading.probabilities,
            retried=reading.was_retried,
            remarks=reading.remarks,
            like=self.task.pool.like(document.text),
            placings=reading.placings,
            others=others,
            checks=checks,
        )
        parts: dict[str, Any] = found._asdict() | {"doubts": reading.doubts | found.doubts}
        return Extraction(None, reading.value, parts_read=tuple(reading.parts_read), **parts)

    def _failed(self, document: Document, reading: ModelReading, error: Exception) -> Extraction[Any]:
        if not (joined := reading.joined):
            return Extraction(None, error=error)
        spans = locate(document, joined.partial, self.task.kind.shape, joined.within)
        return Extraction(None, error=error, spans=spans, partial=joined.partial, conflicts=joined.conflicts)
