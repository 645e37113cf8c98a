"""Ordering documents that refer to each other: a question may follow a reference, and the current one comes first.

These are rules and not signals, because a user must be able to rely on them. A document is known by its first passage.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import regex

from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.graph.seeds import Openings
from graphsvc.search.query.kinds import LIKELY
from graphsvc.search.query.reading import Query
from graphsvc.search.ranker.amendments import amending_passages
from graphsvc.snapshot.arrays import Array, Scored, distinct, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.references import RELATIONS
from graphsvc_core.text.exact import FIELD, VALUE
from graphsvc_core.text.tokens import words

_LOOKED_AT = 12  # the best passages, whose documents' references count
_AMENDED = 5  # the best passages, for which amendments are sought
_MOST_STARTS = 2  # documents that a reference may lead from
_MOST_FOLLOWED = 2  # references from each
_STEP = 0.98  # from one placed passage's score to the next
_OUTDATED = 0.5  # what is left of a superseded passage's score
_SERIES = regex.compile(r"(\p{L}{2,8})[-_ ]?\d")  # "adr" in "adr-12"


class Reordered(NamedTuple):
    passages: Scored  # the best first
    referrers: dict[int, int]  # for a passage that a reference led to, the one that it led from


def has_lineage(snapshot: Snapshot, matcher: Matcher) -> bool:
    """Whether these rules might reorder the best of flat search."""
    return bool(len(snapshot.references.values) and snapshot.related[matcher.best_flat(_LOOKED_AT).rows].any())


def asks_for_reference(snapshot: Snapshot, query: Query, ordered: Scored, named: set[int], openings: Openings) -> bool:
    """Whether the question asks for a kind of reference that one of the best passages' documents has."""
    return any(_references_asked_for(snapshot, query, _leading(snapshot, ordered), named, openings))


def by_lineage(snapshot: Snapshot, query: Query, ordered: Scored, named: set[int], openings: Openings) -> Reordered:
    """Reorder passages that have the best first.

    `named` are the documents that the question has by their short names.
    """
    if not snapshot.related[ordered.rows[:_LOOKED_AT]].any():
        return Reordered(ordered, {})
    order = _Order(snapshot, ordered, openings)
    leading = _leading(snapshot, ordered)
    if followed := list(islice(_references_asked_for(snapshot, query, leading, named, openings), _MOST_STARTS)):
        order.follow(followed)
    elif query.kinds.past >= LIKELY:
        if not named:
            order.put_predecessor_first(leading[0], query)
    else:
        for document in leading:
            if document not in named:
                order.put_successors_first(document, query)
        for passage in ordered.rows[:_AMENDED].tolist():
            order.put_amendments_first(passage, query)
    return order.result()


class _Order:
    """The passages' scores while the rules change them."""

    def __init__(self, snapshot: Snapshot, ordered: Scored, openings: Openings) -> None:
        self._snapshot = snapshot
        self._openings = openings
        self._scores: dict[int, float] = dict(zip(ordered.rows.tolist(), ordered.scores.tolist(), strict=True))
        self._best_passages = {int(snapshot.openings[passage]): passage for passage in reversed(self._scores)}
        self._referrers: dict[int, int] = {}

    def follow(self, followed: list[tuple[int, list[int]]]) -> None:
        """After the first passage, place the best of each document that a reference leads from, and then to."""
        first, best_score = next(iter(self._scores.items()))
        placed = [first]
        referrers: dict[int, int] = {}
        for start, ends in followed:
            referrer = self._best_passages[start]
            referred = [self._best_in(document) for document in ends]
            placed += [referrer, *referred]
            referrers = dict.fromkeys(referred, referrer) | referrers
        placed = list(dict.fromkeys(placed))
        ceiling = _STEP ** len(placed) * best_score
        self._scores = {passage: min(score, ceiling) for passage, score in self._scores.items()}
        self._scores |= {passage: best_score * _STEP**place for place, passage in enumerate(placed)}
        self._referrers = {
            passage: referrer
            for passage, referrer in referrers.items()
            if placed.index(referrer) < placed.index(passage)
        }

    def put_successors_first(self, document: int, query: Query) -> None:
        """If a document was replaced, give its score to the current ones; unless the question fits only the old one."""
        scores = self._scores
        old = self._best_passages[document]
        old_score = scores[old]
        current = [self._best_in(successor) for successor in _current_successors(self._snapshot, document)]
        if not current:
            return
        if _fits_only(self._snapshot, query, old, current):
            scores[old] = max(old_score, *(scores.get(passage, 0) / _STEP for passage in current))
            return
        for passage in current:
            if scores.get(passage, 0) < old_score:
                self._referrers[passage] = old
            scores[passage] = max(scores.get(passage, 0), old_score)
        for passage in scores:
            if self._snapshot.openings[passage] == document:
                scores[passage] *= _OUTDATED

    def put_amendments_first(self, passage: int, query: Query) -> None:
        """Place each passage that changes this one's clause above it, the latest first. No other clause is touched."""
        score = self._scores[passage]
        for amending in amending_passages(self._snapshot, query.mended, passage):
            if self._scores.get(amending, 0) <= score:
                self._referrers[amending] = passage
                self._scores[amending] = score / _STEP
            score = self._scores[amending]

    def put_predecessor_first(self, document: int, query: Query) -> None:
        """For a question about the past: give a current document's first place to one that it replaces."""
        snapshot = self._snapshot
        edges = snapshot.references.values
        earlier = edges["target"][(edges["source"] == document) & (edges["relation"] == RELATIONS.index("replaces"))]
        passages = [self._best_in(old) for old in distinct(earlier).tolist() if document in snapshot.successors(old)]
        new = self._best_passages[document]
        if not passages or snapshot.successors(document):
            return
        old = max(passages, key=lambda passage: self._scores.get(passage, 0))
        if old in self._scores and not _fits_only(snapshot, query, new, [old]):
            self._scores[old] = self._scores[new]
            self._scores[new] *= _STEP

    def result(self) -> Reordered:
        passages = np.array(list(self._scores))
        scores = np.array(list(self._scores.values()))
        return Reordered(Scored(passages, scores).best(len(passages)), self._referrers)

    def _best_in(self, document: int) -> int:
        """Return a document's best candidate; or, if it has none, its passage with the best opening."""
        if document in self._best_passages:
            return self._best_passages[document]
        passages = np.sort(self._snapshot.siblings[document])
        return int(passages[self._openings.of(passages).argmax()])


def _leading(snapshot: Snapshot, ordered: Scored) -> list[int]:
    """Return the documents of the best passages."""
    return list(dict.fromkeys(snapshot.openings[ordered.rows[:_LOOKED_AT]].tolist()))


def _references_asked_for(
    snapshot: Snapshot, query: Query, leading: list[int], named: set[int], openings: Openings
) -> Iterator[tuple[int, list[int]]]:
    """Yield the leading documents that have references of the kind asked for, each with those at their other ends."""
    relations = query.wording.relations
    if not relations:
        return
    references = snapshot.references.values
    for start in leading[: 1 if named else _MOST_STARTS + 1]:
        if not (named or query.wording.speaks_of_documents or _names_its_series(snapshot, query, start)):
            continue
        ends = []
        for relation in relations:
            edges = references[references["relation"] == RELATIONS.index(relation)]
            ends += _likeliest(edges["target"][edges["source"] == start], openings)
            if relation == relations[0]:  # the likeliest relation is also followed backwards
                ends += _likeliest(edges["source"][edges["target"] == start], openings)
        if ends:
            yield start, list(dict.fromkeys(ends))[:_MOST_FOLLOWED]


def _names_its_series(snapshot: Snapshot, query: Query, document: int) -> bool:
    """Whether the question has the word that the document's id or title puts before a number, such as "ADR"."""
    fields = snapshot.document(document)
    series = _SERIES.findall(f"{fields['document_id']} {fields['title'][:20]}".lower())
    return not query.wording.singulars.isdisjoint(series)


def _likeliest(ends: Array, openings: Openings) -> list[int]:
    """Return the best documents among some references' ends: by how often each is there, and by its match."""
    documents, counts = np.unique(ends, return_counts=True)
    return list(documents[top(np.log(counts) + openings.of(documents), _MOST_FOLLOWED)].tolist())


def _current_successors(snapshot: Snapshot, old: int) -> list[int]:
    """Return the documents that replace `old`, directly or not, and that nothing replaces."""
    current = []
    seen = {old}
    todo = [old]
    while todo:
        document = todo.pop()
        successors = set(snapshot.successors(document))
        if not successors and document != old:
            current.append(document)
        todo += sorted(successors - seen)
        seen |= successors
    return current


def _fits_only(snapshot: Snapshot, query: Query, passage: int, others: list[int]) -> bool:
    """Whether the question has a date, a version or a field that the `passage` has and the `others` lack.

    Their text may name its document, so a year is also looked for in the titles and the ids alone.
    """
    years = query.wording.years

    def years_of(row: int) -> frozenset[str]:
        fields = snapshot.document(row)
        return years.intersection(words(f"{fields['title']} {fields['document_id']}"))

    if years_of(passage).difference(*map(years_of, others)):
        return True
    matcher = query.mended
    are_exact = np.array([term.startswith((FIELD, VALUE)) or term in years for term in matcher.terms], bool)
    held = matcher.bm25.held(np.array([passage, *others]))[:, are_exact]
    return bool((held[0] & ~held[1:].any(axis=0)).any())
