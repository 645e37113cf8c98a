"""The signals of a question's scope: which candidates are in it, and how well they match the subject."""

from dataclasses import dataclass

import numpy as np

from graphsvc.kernels import signal_names as names
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.query.scope import Scope
from graphsvc.snapshot.arrays import Array

_COSINE_SPREAD = 0.1  # below the best in the scope, at which a candidate's nearness has fallen to a third


@dataclass(frozen=True, slots=True)
class ScopeInputs:
    """What the signals after a chain are made from."""

    held: Array  # by [candidate, name of the scope]
    weights: Array  # by name
    matches: Array  # by candidate: its match with the subject, as a share of the best in its document

    def write_after(self, signals: Array, chains: Array) -> None:
        """Fill in the columns of `signals`, which is by [chain, candidate, signal]."""
        open_weights = self.weights * (1 - self.held[chains].max(axis=1, initial=0))
        open_parts = open_weights @ self.held.T
        signals[:, :, names.OPEN_PART] = open_parts
        signals[:, :, names.SUBJECT_IN_OPEN_PART] = open_parts * self.matches


def measure_scope(alone: Array, scope: Scope, subject: Matcher, passages: Array, documents: Array) -> ScopeInputs:
    """Fill in the columns of `alone`. `documents` has that of each of the `passages`."""
    held = scope.table(documents)
    fit = held @ scope.weights
    # A candidate is as far inside as its document is the likeliest for some name.
    inside = (held * fit[:, None] / (scope.held * (scope.held @ scope.weights)[:, None]).max(axis=0)).max(axis=1)
    inside *= scope.strength
    are_inside = inside > 0
    bm25 = subject.bm25.of(passages)
    cosines = subject.cosines.of(passages)
    bm25 = np.minimum(bm25 / bm25[are_inside].max(initial=1e-9), 1)
    nearness = np.exp(np.minimum(cosines - cosines[are_inside].max(initial=-1), 0) / _COSINE_SPREAD)
    alone[:, names.HAS_SCOPE] = scope.strength
    alone[:, names.IN_SCOPE] = inside
    alone[:, names.SUBJECT_BM25] = inside * bm25
    alone[:, names.SUBJECT_COSINE] = inside * nearness
    alone[:, names.NAMES_IN_SCOPE] = inside * alone[:, names.BM25_OF_NAMES]

    matches = bm25 + nearness
    best_of_document = np.where(documents[:, None] == documents, matches, 1e-9).max(axis=1)
    return ScopeInputs(held, scope.weights * scope.strength, (matches / best_of_document) ** 2)
