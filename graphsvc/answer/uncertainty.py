"""How unsure a reader is of its own knowledge, by the five signals of HybridFP (Marina et al. 2025).

Where the published signals ask a further model how alike two answers are, these go by words.
"""

import math
from collections.abc import Sequence
from itertools import combinations
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from graphsvc.answer.metrics import normal_words
from graphsvc.answer.readers.protocol import Reading
from graphsvc.answer.sets.clusters import cluster_heads, overlapping
from graphsvc_core.models.llm.chat import Token
from graphsvc_router.features import Features

_LONGEST = 48  # words or tokens of an answer that count, since comparing two takes the square of it
_SAR_TEMPERATURE = 0.001  # as published


def uncertainty(question: str, draft: Reading, samples: Sequence[Reading]) -> Features:
    """The first three need log-probabilities. An abstention is like no other sample."""
    answers = [sample.answer for sample in samples]
    heads = cluster_heads(question, answers, overlapping)
    entropies = [token.entropy for token in draft.tokens]
    rouge = np.eye(len(samples))
    similarity = np.eye(len(samples))
    for (i, first), (j, second) in combinations(enumerate(answers), 2):
        if first and second:
            rouge[i, j] = rouge[j, i] = rouge_l(first, second)
            similarity[i, j] = similarity[j, i] = 1 if heads[first] == heads[second] else rouge[i, j]
    return {
        "entropy_mean": fmean(entropies) if entropies else None,
        "entropy_max": max(entropies, default=None),
        "sar": sar([sample.tokens for sample in samples], similarity),
        "eigenvalues": eigenvalue_score(similarity),
        "rouge_l": float(rouge[np.triu_indices(len(samples), 1)].mean()),
    }


def rouge_l(first: str, second: str) -> float:
    """The F1 of the longest common subsequence of their words."""
    ours = normal_words(first)[:_LONGEST]
    theirs = normal_words(second)[:_LONGEST]
    longest = [0] * (len(theirs) + 1)
    for word in ours:
        above = longest
        longest = [0]
        for at, other in enumerate(theirs):
            longest.append(above[at] + 1 if word == other else max(above[at + 1], longest[at]))
    return 2 * longest[-1] / max(len(ours) + len(theirs), 1)


def eigenvalue_score(similarity: NDArray[np.float64]) -> float:
    """About the number of meanings among the samples (Lin et al. 2023), from their graph's normalised Laplacian."""
    scale = similarity.sum(axis=1) ** -0.5
    laplacian = np.eye(len(similarity)) - scale[:, None] * similarity * scale
    return float((1 - np.linalg.eigvalsh(laplacian)).clip(0).sum())


def sar(samples: Sequence[Sequence[Token]], similarity: NDArray[np.float64]) -> float | None:
    """Shifting attention to relevance (Duan et al. 2024): the samples' surprise, lessened by likely ones that agree."""
    if not (scored := [at for at, tokens in enumerate(samples) if tokens]):
        return None
    chances = np.array([math.exp(-_relevant_surprise(samples[at][:_LONGEST])) for at in scored])
    others = (similarity - np.eye(len(samples)))[np.ix_(scored, scored)]
    return float(-np.log(chances + others @ chances / _SAR_TEMPERATURE).mean())


def _relevant_surprise(tokens: Sequence[Token]) -> float:
    """A mean in which a token counts as far as the answer changes without it: "the" and a full stop do not."""
    texts = [token.text for token in tokens]
    weights = [1 - rouge_l("".join(texts), "".join(texts[:at] + texts[at + 1 :])) for at in range(len(texts))]
    return fmean([-token.logprob for token in tokens], weights if any(weights) else None)
