"""The default reader: a small model that marks the answer in a passage. answer/spans/ does its work."""

from functools import cached_property

import numpy as np

from graphsvc.answer.readers.protocol import OnCalls, OnText, Reading, Source, Task
from graphsvc.answer.spans.confidence import confidence_model
from graphsvc.answer.spans.finding import Models, on_one_line
from graphsvc_core.models.encoders.loading import default_encoder
from graphsvc_core.models.judge import required_judge
from graphsvc_core.models.span_model import SPAN_MODEL, load_span_model
from graphsvc_core.settings import Settings
from graphsvc_core.text.keys import digest
from graphsvc_core.text.sentences import Sentences

SPAN = "span"

_ROOM = 200_000  # characters
_TEMPERATURE = 2.0  # the model is too sure of its best span for a sample ever to be another


class SpanReader:
    """Implements `Reader`, which answer sets need. `ask` gives its `models` to answer/spans/ instead."""

    name = SPAN
    is_llm = False

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def signature(self) -> str:
        return digest(SPAN_MODEL, _TEMPERATURE, confidence_model().linear.tolist())

    @cached_property
    def models(self) -> Models:
        folder = self._settings.models
        return Models(load_span_model(folder), required_judge(folder), default_encoder(self._settings))

    def room(self, task: Task) -> int:
        return _ROOM

    def size(self, source: Source) -> int:
        return len(source.text)

    def answer(self, task: Task, on_text: OnText | None = None) -> Reading:
        readings, margins = self._spans(task)
        return readings[int(np.argmax(margins))]

    def reason(self, task: Task) -> str | None:
        """It takes the steps of a chain by itself."""
        return None

    def sample(self, task: Task, count: int, seed: int, on_calls: OnCalls) -> list[Reading]:
        readings, margins = self._spans(task)
        weights = np.exp((np.array(margins) - max(margins)) / _TEMPERATURE)
        drawn = np.random.default_rng(seed).choice(len(readings), count, p=weights / weights.sum())
        return [readings[at] for at in drawn.tolist()]

    def close(self) -> None:
        """The models stay, for other collections."""

    def _spans(self, task: Task) -> tuple[list[Reading], list[float]]:
        """Return the abstention and each sentence's best span, with their margins."""
        readings = [Reading(None)]
        margins = [0.0]
        texts = [f"{source.title}\n{source.text}" for source in task.sources]
        for source, text, scores in zip(task.sources, texts, self.models.spans.read(task.question, texts), strict=True):
            starts = Sentences(text).starts
            for start, end in zip(starts, [*starts[1:], len(text)], strict=True):
                if span := scores.best_span(start, end):
                    readings.append(Reading(on_one_line(text[span.start : span.end]), [source.number]))
                    margins.append(span.margin)
        return readings, margins
