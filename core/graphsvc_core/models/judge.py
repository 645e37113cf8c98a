"""The judge: a cross-encoder that reads a question together with a passage, and says how well that answers it."""

import logging
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoders.encoder import encoding_threads
from graphsvc_core.models.transformer.model import load_transformer

JUDGE = "cross-encoder/ms-marco-MiniLM-L6-v2"

_MAX_TOKENS = 256  # of a question and a passage together
_MAX_CHARACTERS = 20 * _MAX_TOKENS  # spares the tokenizer text that the window cannot hold

log = logging.getLogger("graphsvc")

_loading = threading.Lock()


class Judge:
    """Threads may share it. A passage's score does not depend on the others that are judged with it."""

    def __init__(self, models: Path | None) -> None:
        self._model = load_transformer(JUDGE, models, _MAX_TOKENS, first_token_only=True)
        self._pooler = self._model.dense("pooler.dense")
        self._classifier = self._model.dense("classifier")
        self._pool = ThreadPoolExecutor(encoding_threads(), "graphsvc-judge")

    def logits(self, question: str, passages: Sequence[str]) -> NDArray[np.float32]:
        """Return a score for each passage: about -11 for an unrelated one, and above 0 for a likely answer."""
        return np.array(list(self._pool.map(lambda passage: self._logit(question, passage), passages)), np.float32)

    def _logit(self, question: str, passage: str) -> float:
        [state] = self._model.states(
            self._model.tokenizer.encode(question[:_MAX_CHARACTERS], passage[:_MAX_CHARACTERS])
        )
        pooled = np.tanh(self._pooler.applied(state))
        return float(self._classifier.applied(pooled)[0])


def required_judge(models: Path | None) -> Judge:
    """Return the judge, or raise `ModelError`."""
    with _loading:
        return _loaded(models)


_loaded = cache(Judge)


def load_judge(models: Path | None) -> Judge | None:
    """Return the judge; or `None` if it cannot be had. A process tries once, and warns once."""
    with _loading:
        return _tried(models)


@cache
def _tried(models: Path | None) -> Judge | None:
    try:
        return _loaded(models)
    except ModelError as error:
        log.warning("Search goes on without the route `deep`. %s", error)
        return None
