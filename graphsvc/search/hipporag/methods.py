"""The two published methods, on exact PageRank: HippoRAG (arXiv 2405.14831) and HippoRAG 2 (arXiv 2502.14802).

Their LLM steps are optional. Without them the name table finds the question's entities, and no fact is pruned.
"""

from pathlib import Path

import igraph
import numpy as np

from graphsvc.results import Hit
from graphsvc.search.flat.modes import dense_search, flat_search
from graphsvc.search.hipporag.fact_vectors import fact_vectors
from graphsvc.search.hipporag.llm_steps import question_entities, relevant_facts
from graphsvc.search.hits import Found, hits_of
from graphsvc.search.query.linking import SURE
from graphsvc.search.query.reading import Query
from graphsvc.snapshot.arrays import Array, Scored, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import entities_named, nearest_entities
from graphsvc.snapshot.view import View
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.progress import Progress

# The papers' settings.
_DAMPING = 0.5
_SEED_FACTS = 5
_SEED_PHRASES = 5
_PASSAGE_RESTART = 0.05
_PHRASE_EDGE = 2.0  # version 2 adds each fact and synonym edge in both directions of an undirected graph


def hipporag_search(view: View, query: Query, k: int, llm: Llm | None) -> Found:
    if (scores := view.derived(_HippoRag).scores(view, query, llm)) is None:
        reason = "The question names no entity that has facts, so flat search was used."
        return flat_search(view.snapshot, query.matcher, k, reason)
    return Found([hit for hit in _best(view.snapshot, scores, k) if hit.score > 0], "graph")


def hipporag2_search(view: View, query: Query, k: int, llm: Llm | None, folder: Path, progress: Progress) -> Found:
    """Search by HippoRAG 2. The facts' vectors are kept in `folder`."""
    if (scores := view.derived(_HippoRag2, folder, progress).scores(query, llm)) is None:
        cause = "There are no facts to start from" + (", or the LLM kept none" if llm else "")
        return dense_search(view.snapshot, query.matcher, k, f"{cause}, so dense search was used.")
    return Found(_best(view.snapshot, scores, k), "graph")


def _best(snapshot: Snapshot, scores: Array, k: int) -> list[Hit]:
    return hits_of(snapshot, Scored(snapshot.searched, scores[snapshot.searched]).best(k))


class _PhraseGraph:
    """The facts' ends, joined by facts and synonyms. Nodes are the entities' rows, followed by any others."""

    def __init__(self, snapshot: Snapshot, *, with_passages: bool) -> None:
        facts = snapshot.facts.values
        synonyms = snapshot.segment.synonyms
        entity_count = snapshot.entity_count
        # The entity and the passage of each fact's subject, and then of each fact's object.
        self.end_entity = np.concatenate([facts["subject"], facts["object"]]).astype(np.int64)
        self.end_passage = np.tile(snapshot.facts.owners(), 2).astype(np.int64)
        passage_edges = np.unique(np.stack([self.end_entity, entity_count + self.end_passage], axis=1), axis=0)
        self.passage_counts = np.bincount(passage_edges[:, 0], minlength=entity_count)
        pairs = np.stack([snapshot.segment.entity_rows(synonyms[end]) for end in ("first", "second")], axis=1)
        edges = np.concatenate([self.end_entity.reshape(2, -1).T, pairs])
        weights = np.concatenate([np.ones(len(facts)), synonyms["score"]])
        node_count = entity_count
        if with_passages:
            edges = np.concatenate([edges, passage_edges])
            weights = np.concatenate([_PHRASE_EDGE * weights, np.ones(len(passage_edges))])
            node_count += snapshot.passage_count
        self._graph = igraph.Graph(node_count, edges.tolist())
        self._weights = weights.tolist()

    def pagerank(self, restart: Array) -> Array:
        return np.array(
            self._graph.personalized_pagerank(damping=_DAMPING, reset=restart.tolist(), weights=self._weights or None)
        )


class _HippoRag:
    def __init__(self, view: View) -> None:
        self._snapshot = view.snapshot
        self._graph = _PhraseGraph(view.snapshot, with_passages=False)

    def scores(self, view: View, query: Query, llm: Llm | None) -> Array | None:
        """Return a score for each passage, or `None` if the question names nothing that leads to a fact."""
        graph = self._graph
        linked = query.linked
        if llm:
            entities = [entity for name in question_entities(llm, query.text) for entity in _nearest(view, name)]
        else:
            entities = linked.entities[linked.confidences > SURE].tolist() or linked.entities.tolist()
        if not entities:
            return None
        restart = np.zeros(self._snapshot.entity_count)
        restart[entities] = 1 / np.maximum(graph.passage_counts[entities], 1)
        scores = np.bincount(graph.end_passage, graph.pagerank(restart)[graph.end_entity], self._snapshot.passage_count)
        return scores if scores.any() else None


class _HippoRag2:
    def __init__(self, view: View, folder: Path, progress: Progress) -> None:
        self._snapshot = snapshot = view.snapshot
        every_row, vectors = view.whole.derived(fact_vectors, folder, progress)  # equal facts share a row
        fact_rows = every_row[view.whole.snapshot.facts.spread(snapshot.searched)[1]]
        self._rows, self._positions = np.unique(fact_rows, return_index=True)
        self._facts = snapshot.facts.values[self._positions]
        self._vectors = vectors
        self._graph = _PhraseGraph(snapshot, with_passages=True)

    def scores(self, query: Query, llm: Llm | None) -> Array | None:
        """Return a score for each passage, or `None` if there are no facts, or the LLM keeps none."""
        if not len(self._facts):
            return None
        count = self._snapshot.entity_count
        fact_scores = _min_max((self._vectors @ query.matcher.vector)[self._rows])
        nearest = top(fact_scores, _SEED_FACTS)
        if llm:
            facts = [" | ".join(self._snapshot.fact(position)[:3]) for position in self._positions[nearest]]
            nearest = nearest[relevant_facts(llm, query.text, facts)]
            if not len(nearest):
                return None
        ends = np.concatenate([self._facts["subject"][nearest], self._facts["object"][nearest]])
        phrases, which = np.unique(ends, return_inverse=True)
        means = np.bincount(which, np.tile(fact_scores[nearest], 2)) / np.bincount(which)
        weights = means / self._graph.passage_counts[phrases]
        kept = top(weights, _SEED_PHRASES)
        restart = np.zeros(count + self._snapshot.passage_count)
        searched = self._snapshot.searched
        restart[count + searched] = _PASSAGE_RESTART * _min_max(query.matcher.cosines.of(searched))
        restart[phrases[kept]] = weights[kept]
        return self._graph.pagerank(restart)[count:]


def _nearest(view: View, name: str) -> list[int]:
    """Return the entity of that name; or else the nearest by vector, however far off it is, as in the paper."""
    if entities := entities_named(view.snapshot, name):
        return entities
    return [entity for entity, _ in nearest_entities(view.snapshot, view.encoder(), name, least=1e-6)[:1]]


def _min_max(values: Array) -> Array:
    spread = values.max() - values.min()
    return np.asarray((values - values.min()) / spread if spread else np.ones(len(values)))
