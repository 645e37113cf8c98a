"""What the tagger knows of a mention: MiniLM's early states of its tokens and their neighbours, and its spelling."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.entity_types import TYPES
from graphsvc_core.models.encoders.onnx_embedder import OnnxModel
from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER
from graphsvc_core.text.tokens import words
from graphsvc_ingest.english import is_common, is_known
from graphsvc_ingest.extractors.capitals import opens_sentence
from graphsvc_ingest.extractors.tagging.early_layers import early_layers
from graphsvc_ingest.resolution.names.given_names import is_given_name
from graphsvc_ingest.resolution.names.typing import type_by_head

Span = tuple[int, int]

_CONTEXT = 40  # characters on each side of a mention
_LONGEST_WINDOW = 400  # characters


class Describer:
    """Uses the default encoder's files, so that it needs no download of its own. Threads may share it."""

    def __init__(self, models: Path | None) -> None:
        self._model = OnnxModel(DEFAULT_ENCODER, models, early_layers)

    def describe(self, text: str, spans: Sequence[Span]) -> NDArray[np.float32]:
        """Return a row of features for each of the sorted `spans` of a text."""
        rows = []
        for window in _windows(spans):
            first = max(window[0][0] - _CONTEXT, 0)
            last = max(end for _, end in window) + _CONTEXT
            encoding = self._model.tokenizer.encode(text[first:last])
            offsets = np.array(encoding.offsets[1:-1], np.intp).reshape(-1, 2) + first
            tokens = [_tokens_around(offsets, start, end) for start, end in window]
            positions = np.unique(np.concatenate(tokens))
            states = self._model.states(encoding.ids, positions=positions.astype(np.int64))
            for (start, end), own_tokens in zip(window, tokens, strict=True):
                before, *own, after = states[positions.searchsorted(own_tokens)]
                rows.append(np.concatenate([np.mean(own, axis=0), own[-1], before, after, _spelling(text, start, end)]))
        return np.array(rows, np.float32)


def _tokens_around(offsets: NDArray[np.intp], start: int, end: int) -> list[int]:
    """Return the positions of the token before a mention, of its own, and of the one after it.

    `offsets` leave out the tokens that open and close every text, though the positions count them.
    """
    starts, ends = offsets.T
    before = int(ends.searchsorted(start, "right"))
    after = min(max(int(starts.searchsorted(end)), before + 1), len(offsets)) + 1
    return [before, *range(min(before + 1, after - 1), after), after]


def _windows(spans: Sequence[Span]) -> Iterator[list[Span]]:
    """Group the mentions whose contexts meet, for those are read in one run."""
    window: list[Span] = []
    for start, end in spans:
        if window and (start - window[-1][1] > 2 * _CONTEXT or end - window[0][0] > _LONGEST_WINDOW):
            yield window
            window = []
        window.append((start, end))
    if window:
        yield window


def _spelling(text: str, start: int, end: int) -> list[float]:
    """MiniLM sees no capitals, and knows little of how rare a word is."""
    name = text[start:end]
    parts = words(name) or [""]
    head = type_by_head(parts)
    return [
        name.isupper(),
        name.istitle(),
        name[:1].islower(),
        any(map(str.isupper, name[1:])) and not name.isupper() and len(parts) == 1,
        any(map(str.isdigit, name)),
        "." in name.rstrip("."),
        len(name) <= 3,
        len(parts) == 1,
        len(parts) > 2,
        all(map(is_common, parts)),
        not any(map(is_known, parts)),
        is_given_name(parts[0]),
        opens_sentence(text, start),
        *(head == type for type in TYPES),
    ]
