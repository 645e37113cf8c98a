"""What a collection has for a question, as the router wants to know it. Nothing here depends on capitals."""

from itertools import compress

import numpy as np

from graphsvc import kernels
from graphsvc.search.flat.matcher import Matcher
from graphsvc.snapshot.arrays import Array, as_rows
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc.snapshot.phrases import outermost
from graphsvc.snapshot.view import View
from graphsvc_core.models.encoders.encoder import passage_input
from graphsvc_core.models.pair_classifier import PairClassifier
from graphsvc_core.text.tokens import STOP_WORDS, terms
from graphsvc_router.features import Corpus, Name

_RESULTS = 5  # of flat search, whatever k is: a route must not depend on it
_LEADING = 2  # the results whose entities count as leads
_MOST_NAMES = 16


def corpus_for(view: View, matcher: Matcher, cross_encoder: PairClassifier | None) -> Corpus:
    """Describe the question's names and the best results of flat search. `Corpus` explains each field."""
    graph = view.graph
    snapshot = view.snapshot
    bm25 = matcher.bm25
    counts = bm25.document_frequency.tolist()
    held_terms = set(compress(matcher.terms, counts))
    term_weights = bm25.idf / max(sum(bm25.idf.tolist()), 1e-9)

    entities = _entities(snapshot, matcher)
    homes = graph.homes(as_rows(entities)).tolist()
    names = [
        Name(snapshot.name(entity), *kernels.joining.uses(graph.net, entity), is_subject=home >= 0)
        for entity, home in zip(entities, homes, strict=True)
    ]

    results, scores = matcher.best_flat(_RESULTS)
    held = bm25.held(results)
    leads = kernels.joining.leads(
        graph.net, results, _LEADING, snapshot.tallies, snapshot.nameness, MIN_NAMENESS, snapshot.allowed
    )
    return Corpus(
        names=names,
        term_shares=[count / len(snapshot.searched) for count in counts],
        scores=scores.tolist(),
        cosines=view.profile.for_router(matcher.cosines.of(results)).tolist(),
        coverages=(held @ term_weights).tolist(),
        lengths=snapshot.lengths[results].tolist(),
        joint_coverage=float(held.any(axis=0) @ term_weights),
        leads=matcher.flat_scores(leads).tolist(),
        missed=len(set(homes) - {-1, *results.tolist()}),
        held_words=[word for word in matcher.words if not held_terms.isdisjoint(terms([word]))],
        cross_scores=_cross_scores(snapshot, matcher, results, cross_encoder) if cross_encoder else [],
    )


def _entities(snapshot: Snapshot, matcher: Matcher) -> list[int]:
    """Return the entities whose names the question spells, in any letter case, less the parts of longer names."""
    names = matcher.names
    are_namelike = np.array([not STOP_WORDS.issuperset(span) for span in names.spans(matcher.words)], bool)
    are_namelike &= snapshot.nameness[names.entities] >= MIN_NAMENESS
    entities = names.entities[are_namelike & outermost(names.ends, are_namelike)]
    return list(dict.fromkeys(entities.tolist()))[:_MOST_NAMES]


def _cross_scores(snapshot: Snapshot, matcher: Matcher, results: Array, cross_encoder: PairClassifier) -> list[float]:
    question = " ".join(matcher.words)
    passages = map(snapshot.passage, results.tolist())
    pairs = [(question, passage_input(passage["title"], passage["text"])) for passage in passages]
    return list(cross_encoder.logits(pairs)[:, -1].tolist())
