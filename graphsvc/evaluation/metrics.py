"""Retrieval metrics for one question, and their means with bootstrap intervals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graphsvc.evaluation.questions import LabelledQuestion
from graphsvc.results import Hit

DEPTH = 10  # the largest k of any metric
_EVIDENCE_CHARACTERS = 50
_RESAMPLES = 2000
_LINK_TARGET = re.compile(r"\]\([^)\s]*\)")


@dataclass(frozen=True, slots=True)
class Estimate:
    """A mean in percent, and its 95% interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:.1f} ({self.low:.1f}-{self.high:.1f})"


def measure(query: LabelledQuestion, hits: Sequence[Hit]) -> dict[str, float]:
    """Shares from 0 to 1. k counts passages, so two passages of one document take two places."""
    recalls = {k: len(query.gold & {hit.document_id for hit in hits[:k]}) / len(query.gold) for k in (2, 5, DEPTH)}
    values = {f"recall@{k}": recall for k, recall in recalls.items()} | {"all@5": float(recalls[5] == 1)}
    if found := _sentence_holders(query, [hit.text for hit in hits[:5]]):
        values["evidence@5"] = sum(map(bool, found)) / len(found)
    return values


def holders(query: LabelledQuestion, hits: Sequence[Hit]) -> list[list[int]]:
    """For each piece of evidence, the hits that hold it. A piece is a gold sentence if given, else a gold document."""
    documents = [[at for at, hit in enumerate(hits) if hit.document_id == id] for id in query.gold]
    return _sentence_holders(query, [hit.text for hit in hits]) or documents


def share_quoted(query: LabelledQuestion, text: str) -> float:
    """Return the share of the gold sentences that a text holds; 0 if there are none."""
    found = _sentence_holders(query, [text])
    return sum(map(bool, found)) / max(len(found), 1)


def estimate(shares: Sequence[float]) -> Estimate:
    """A percentile bootstrap over questions, seeded so that a run can be repeated."""
    values = 100 * np.array(shares)
    random = np.random.default_rng(0)
    means = [random.choice(values, len(values)).mean() for _ in range(_RESAMPLES)]
    return Estimate(*(round(float(value), 2) for value in (values.mean(), *np.percentile(means, [2.5, 97.5]))))


def _sentence_holders(query: LabelledQuestion, texts: Sequence[str]) -> list[list[int]]:
    sentences = [sentence for sentence in map(_letters, query.evidence) if sentence]
    texts = list(map(_letters, texts)) if sentences else []
    ends = [(sentence[:_EVIDENCE_CHARACTERS], sentence[-_EVIDENCE_CHARACTERS:]) for sentence in sentences]
    return [[at for at, text in enumerate(texts) if start in text or end in text] for start, end in ends]


def _letters(text: str) -> str:
    """A gold sentence may be copied from Markdown, whose link targets are no part of a passage."""
    return "".join(filter(str.isalnum, _LINK_TARGET.sub("", text).lower()))
