"""What a collection has for a question, as the router wants to know it. Nothing here depends on capitals."""

from bisect import bisect_left
from itertools import compress

import numpy as np

from graphsvc.search.question import Question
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


def corpus_evidence(question: Question, graph: Graph, cross_encoder: PairClassifier | None) -> Corpus:
    snapshot = graph.snapshot
    bm25, (best, scores) = question.bm25, question.best_flat(_RESULTS)
    held = bm25.held(best)
    weights = bm25.idf / max(float(bm25.idf.sum()), 1e-9)
    entities = _entities(snapshot, question)
    onward = graph.link_entity[snapshot.links.spread(best[:_LEADING])[1]]
    leads = set(graph.home[onward[snapshot.nameness[onward] >= MIN_NAMENESS]].tolist()) - {-1, *best.tolist()}
    held_terms = set(compress(question.terms, bm25.document_frequency.tolist()))
    cross_scores = []
    if cross_encoder:
        texts = [passage_input(passage["title"], passage["text"]) for passage in map(snapshot.passage, best.tolist())]
        plainly = " ".join(question.words)
        cross_scores = cross_encoder.logits([(plainly, text) for text in texts])[:, -1].tolist()
    return Corpus(
        names=[_name(entity, graph) for entity in entities],
        term_shares=(bm25.document_frequency / len(snapshot.searched)).tolist(),
        scores=scores.tolist(),
        cosines=question.cosines.of(best).tolist(),
        coverages=(held @ weights).tolist(),
        lengths=snapshot.lengths[best].tolist(),
        joint_coverage=float(held.any(axis=0) @ weights),
        leads=question.flat_scores(np.array(sorted(leads), np.intp)).tolist(),
        missed=len(set(graph.home[entities].tolist()) - {-1, *best.tolist()}),
        held_words=[word for word in question.words if not held_terms.isdisjoint(terms([word]))],
        cross_scores=cross_scores,
    )


def _entities(snapshot: Snapshot, question: Question) -> list[int]:
    spans, ends, entities = question.phrases
    namelike = np.array([not STOP_WORDS.issuperset(span) for span in spans], bool)
    namelike &= snapshot.nameness[entities] >= MIN_NAMENESS
    return list(dict.fromkeys(entities[namelike & outermost(ends, namelike)].tolist()))[:_MOST_NAMES]


def _name(entity: int, graph: Graph) -> Name:
    snapshot = graph.snapshot
    positions = snapshot.entity_facts[entity]
    # The facts of which it is the subject come first.
    as_subject = bisect_left(positions, True, key=lambda position: snapshot.facts.values["subject"][position] != entity)
    mentions, is_subject = len(snapshot.holders[entity]), bool(graph.home[entity] >= 0)
    return Name(snapshot.name(entity), mentions, as_subject, len(positions) - as_subject, is_subject)
