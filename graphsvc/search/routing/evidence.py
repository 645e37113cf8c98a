"""What a collection has for a question, as the router wants to know it. Nothing here depends on capitals."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import as_rows
from graphsvc.snapshot.graph import Graph
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc.snapshot.phrases import outermost
from graphsvc_core.models.encoders.encoder import passage_input
from graphsvc_core.models.pair_classifier import PairClassifier
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_router.features import Corpus, Name

_RESULTS = 5  # of flat search, whatever k is: a route must not depend on it
_LEADING = 2  # the results whose entities count as leads
_MOST_NAMES = 16


class WordEvidence(NamedTuple):
    """What needs no vector: a `corpus` without results, and for each of its names a passage about it, or -1."""

    corpus: Corpus
    homes: list[int]


def word_evidence(question: Question, graph: Graph) -> WordEvidence:
    snapshot, counts = graph.snapshot, question.bm25.document_frequency.tolist()
    entities, held = _entities(snapshot, question), set(compress(question.terms, counts))
    homes = graph.homes(as_rows(entities)).tolist()
    corpus = Corpus(
        names=[
            Name(snapshot.name(entity), *kernels.joining.uses(graph.net, entity), home >= 0)
            for entity, home in zip(entities, homes, strict=True)
        ],
        term_shares=[count / len(snapshot.searched) for count in counts],
        held_words=[word for word in question.words if not held.isdisjoint(terms([word]))],
    )
    return WordEvidence(corpus, homes)


def with_results(known: WordEvidence, question: Question, graph: Graph, cross_encoder: PairClassifier | None) -> Corpus:
    snapshot, bm25, (best, scores) = graph.snapshot, question.bm25, question.best_flat(_RESULTS)
    held, weights = bm25.held(best), bm25.idf / max(sum(bm25.idf.tolist()), 1e-9)
    leads = kernels.joining.leads(
        graph.net, best, _LEADING, snapshot.tallies, snapshot.nameness, MIN_NAMENESS, snapshot.allowed
    )
    cross_scores = []
    if cross_encoder:
        texts = [passage_input(passage["title"], passage["text"]) for passage in map(snapshot.passage, best.tolist())]
        plainly = " ".join(question.words)
        cross_scores = cross_encoder.logits([(plainly, text) for text in texts])[:, -1].tolist()
    return Corpus(
        names=known.corpus.names,
        term_shares=known.corpus.term_shares,
        scores=scores.tolist(),
        cosines=question.cosines.of(best).tolist(),
        coverages=(held @ weights).tolist(),
        lengths=snapshot.lengths[best].tolist(),
        joint_coverage=float(held.any(axis=0) @ weights),
        leads=question.flat_scores(leads).tolist(),
        missed=len(set(known.homes) - {-1, *best.tolist()}),
        held_words=known.corpus.held_words,
        cross_scores=cross_scores,
    )


def _entities(snapshot: Snapshot, question: Question) -> list[int]:
    spans, ends, entities = question.phrases
    namelike = np.array([not STOP_WORDS.issuperset(span) for span in spans], bool)
    namelike &= snapshot.nameness[entities] >= MIN_NAMENESS
    return list(dict.fromkeys(entities[namelike & outermost(ends, namelike)].tolist()))[:_MOST_NAMES]
