"""Sampled answers, grouped by meaning."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

from graphsvc.answer.metrics import normal_words, token_f1
from graphsvc_core.errors import ModelError
from graphsvc_core.models.pair_classifier import pair_classifier
from graphsvc_core.text.tokens import NEGATIONS, distinguishing_marks

# Given the question, an answer and some others: whether each means the same as it.
Likeness: TypeAlias = Callable[[str, str, Sequence[str]], list[bool]]

_OVERLAP = 0.75  # F1: "John F. Kennedy" joins "John Kennedy", and "John Adams" does not


class Cluster(NamedTuple):
    """`answer` is its commonest wording, and `confidence` its share of all samples, abstentions included."""

    answer: str
    confidence: float


def cluster(question: str, samples: Sequence[str | None], alike: Likeness) -> list[Cluster]:
    heads = cluster_heads(question, samples, alike)
    sizes = Counter(heads[text] for text in samples if text)
    return [Cluster(head, sizes[head] / len(samples)) for head in dict.fromkeys(heads.values())]


def cluster_heads(question: str, samples: Sequence[str | None], alike: Likeness) -> dict[str, str]:
    """For each answer, the wording that stands for its cluster. Only those are compared, so likeness cannot drift."""
    wordings: dict[tuple[str, ...], list[str]] = {}
    for text, count in Counter(filter(None, samples)).most_common():
        wordings.setdefault(tuple(normal_words(text)), []).extend([text] * count)
    heads: dict[str, str] = {}
    for same in sorted(wordings.values(), key=len, reverse=True):
        others = list(dict.fromkeys(heads.values()))
        verdicts = zip(others, alike(question, same[0], others), strict=True)
        heads |= dict.fromkeys(same, next((other for other, is_alike in verdicts if is_alike), same[0]))
    return heads


def overlapping(question: str, answer: str, others: Sequence[str]) -> list[bool]:
    def marks(text: str) -> tuple[object, ...]:
        return sorted(distinguishing_marks(text)), NEGATIONS.intersection(normal_words(text))

    own = normal_words(answer)
    return [token_f1(own, normal_words(other)) >= _OVERLAP and marks(answer) == marks(other) for other in others]


def likeness(nli_model: str | None, models: Path | None) -> Likeness:
    """Entailment both ways by an NLI model, or else the overlap of words."""
    if nli_model is None:
        return overlapping
    model = pair_classifier(nli_model, models)
    if "entailment" not in model.labels:
        raise ModelError(f"{nli_model} has no label for entailment. Name an NLI model.")

    def entailing(question: str, answer: str, others: Sequence[str]) -> list[bool]:
        pairs = [pair for other in others for pair in ((answer, other), (other, answer))]
        logits = model.logits([(f"{question} {first}", f"{question} {second}") for first, second in pairs])
        return list((logits.argmax(axis=1) == model.labels.index("entailment")).reshape(-1, 2).all(axis=1))

    return entailing
