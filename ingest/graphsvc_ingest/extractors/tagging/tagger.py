"""A small head over the features of a mention, which says what it names. bench/train_tagger.py fits it."""

import threading
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load

from graphsvc_ingest.english import is_foreign
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple
from graphsvc_ingest.extractors.tagging.features import Describer, Span

HEAD_FILE = "head.safetensors"
TAGS = ("person", "organization", "place", "product", "work", "event", "concept", "value")

_LEAST_PROBABILITY = 0.55  # below which a mention has no type, unless spaCy's pipeline agrees
_MENTIONS = 2  # of one name in one passage, that are read

_loading = threading.Lock()


class Head(NamedTuple):
    """One hidden layer."""

    hidden: NDArray[np.float32]  # [feature, unit]
    hidden_bias: NDArray[np.float32]
    output: NDArray[np.float32]  # [unit, tag]
    output_bias: NDArray[np.float32]

    def probabilities(self, features: NDArray[np.float32]) -> NDArray[np.float32]:
        """Return the probability of each of TAGS, by [mention, tag]."""
        logits = np.maximum(features @ self.hidden + self.hidden_bias, 0) @ self.output + self.output_bias
        weights = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))


class Tagger:
    """Threads may share it."""

    def __init__(self, models: Path | None) -> None:
        self._describer = Describer(models)
        stored = load(files(__package__).joinpath(HEAD_FILE).read_bytes())
        self._head = Head(**{name: array.astype(np.float32) for name, array in stored.items()})

    def tagged(self, text: str, findings: Findings) -> Findings:
        """Return the findings with a type for each name. In another language than English, they keep their own."""
        ends = [end for triple in findings.triples for end in (triple.subject, triple.object)]
        mentions = _mentions(text, [*findings.names, *ends])
        if not mentions or is_foreign(text):
            return findings
        spans = sorted({span for own in mentions.values() for span in own})
        probabilities = dict(zip(spans, self._head.probabilities(self._describer.describe(text, spans)), strict=True))
        means = {name: np.mean([probabilities[span] for span in own], axis=0) for name, own in mentions.items()}

        def typed(name: Name) -> Name:
            if name.kind != "name" or name.text not in means:
                return name
            return name._replace(type=_tag(means[name.text], name.type))

        triples = (Triple(typed(subject), predicate, typed(object)) for subject, predicate, object in findings.triples)
        return findings._replace(names=tuple(map(typed, findings.names)), triples=tuple(triples))

    def likeliest_type(self, name: str) -> str:
        """Return the tagger's best guess for a name with no text around it, however unsure."""
        [probabilities] = self._head.probabilities(self._describer.describe(name, [(0, len(name))]))
        return TAGS[probabilities.argmax()]


def load_tagger(models: Path | None) -> Tagger:
    """Return the tagger, which a process loads once."""
    with _loading:
        return _loaded(models)


@cache
def _loaded(models: Path | None) -> Tagger:
    return Tagger(models)


def _mentions(text: str, names: Sequence[Name]) -> dict[str, list[Span]]:
    """Return the first few places of each proper name. An LLM does not say where a name stands."""
    places: dict[str, set[Span]] = {}
    for name in names:
        if name.kind != "name":
            continue
        if name.start >= 0:
            places.setdefault(name.text, set()).add((name.start, name.end))
        elif name.text and (start := text.find(name.text)) >= 0:
            places.setdefault(name.text, set()).add((start, start + len(name.text)))
    return {name: sorted(spans)[:_MENTIONS] for name, spans in places.items()}


def _tag(probabilities: NDArray[np.float32], guess: str) -> str:
    """`guess` is the type that the extractor has given to the name, if any."""
    best = TAGS[probabilities.argmax()]
    return best if best == guess or probabilities.max() >= _LEAST_PROBABILITY else ""
