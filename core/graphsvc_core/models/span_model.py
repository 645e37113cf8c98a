"""The span model: it reads a question with a text, and scores each token as the start and the end of the answer."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.models.encoders.encoder import encoding_threads
from graphsvc_core.models.transformer.model import load_transformer

SPAN_MODEL = "deepset/tinyroberta-squad2"

_MAX_TOKENS = 384  # of a question and a text together, as the model was trained
_OVERLAP = 64  # tokens that two windows of a long text share
_MOST_WINDOWS = 6
_QUESTION_TOKENS = 96  # the last so many are read
_ANSWER_TOKENS = 40

_loading = threading.Lock()


class Span(NamedTuple):
    """`margin` is how far its logits exceed those of "no answer". `share` is its probability among all spans."""

    start: int
    end: int
    margin: float
    share: float


class TokenScores(NamedTuple):
    """Each token of a text, with its offsets and its two logits less those of "no answer"."""

    offsets: NDArray[np.int64]
    as_start: NDArray[np.float32]
    as_end: NDArray[np.float32]

    def best_span(self, start: int, end: int) -> Span | None:
        """Return the likeliest answer between these offsets, if any token lies there."""
        inside = np.flatnonzero((self.offsets[:, 0] >= start) & (self.offsets[:, 1] <= end))
        inside = inside[self.offsets[inside, 0] < self.offsets[inside, 1]]
        if not len(inside):
            return None
        lengths = inside - inside[:, None]
        margins = self.as_start[inside, None] + self.as_end[inside]
        margins[(lengths < 0) | (lengths >= _ANSWER_TOKENS)] = -np.inf
        first, last = np.unravel_index(margins.argmax(), margins.shape)
        margin = float(margins[first, last])
        share = np.exp(margin - np.logaddexp.reduce(self.as_start) - np.logaddexp.reduce(self.as_end))
        return Span(int(self.offsets[inside[first], 0]), int(self.offsets[inside[last], 1]), margin, float(share))


class SpanModel:
    """Threads may share it."""

    def __init__(self, models: Path | None) -> None:
        self._model = load_transformer(SPAN_MODEL, models, _MAX_TOKENS)
        self._model.tokenizer.enable_truncation(_MAX_TOKENS, stride=_OVERLAP, strategy="only_second")
        self._questions = self._model.tokenizer.from_str(self._model.tokenizer.to_str())
        self._questions.no_truncation()
        self._head = self._model.dense("qa_outputs")
        self._pool = ThreadPoolExecutor(encoding_threads(), "graphsvc-span")

    def read(self, question: str, texts: Sequence[str]) -> list[TokenScores]:
        offsets = self._questions.encode(question, add_special_tokens=False).offsets
        ending = question[offsets[-_QUESTION_TOKENS][0] :] if len(offsets) > _QUESTION_TOKENS else question
        return list(self._pool.map(lambda text: self._scores(ending, text), texts))

    def _scores(self, question: str, text: str) -> TokenScores:
        encoding = self._model.tokenizer.encode(question, text[: 20 * _MAX_TOKENS * _MOST_WINDOWS])
        offsets = []
        logits = []
        for number, window in enumerate([encoding, *encoding.overflowing][:_MOST_WINDOWS]):
            own = self._head.applied(self._model.states(window))
            of_text = [at for at, sequence in enumerate(window.sequence_ids) if sequence == 1]
            new = of_text[_OVERLAP:] if number else of_text
            offsets.append(np.array(window.offsets)[new])
            logits.append(own[new] - own[0])
        as_start, as_end = np.concatenate(logits).T
        return TokenScores(np.concatenate(offsets), as_start, as_end)


def load_span_model(models: Path | None) -> SpanModel:
    with _loading:
        return _loaded(models)


_loaded = cache(SpanModel)
