"""Ordering documents that refer to each other: a question may follow a reference, and the current one comes first.

These are rules and not signals, because a user must be able to rely on them.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from graphsvc.search.graph.seeds import Openings
from graphsvc.search.question import Question
from graphsvc.search.wording import asks_for_past
from graphsvc.snapshot.arrays import Array, Scored, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.references import DOCUMENT_NOUNS, RELATIONS
from graphsvc_core.text.exact import FIELD, VALUE
from graphsvc_core.text.tokens import words

# The relations that a wording asks for, the likeliest first.
_WORDINGS = {
    ("replaces",): r"replac|super[sc]ed|obsolet|succe(?:ssor|ed)|predecessor|t(?:ook|ak\w+) (?:over|(?:its|the) place)"
    r"|revok|repeal|gave way|retired|came (?:before|after)",
    ("requires", "cites"): r"depend|buil\w+ (?:up)?on|based (?:up)?on|requir|rel(?:y|ie[sd])\b|extend|amend|prerequis"
    r"|underl(?:y|ie)",
    ("cites", "requires"): r"cit(?:e|ing)|refer|link(?:s|ed)? to|point(?:s|ed)? to",
}
_OTHER = frozenset({"one", "another", "other", "it", "successor", "predecessor", "replacement"})
_LOOKED_AT = 12  # hits
_STARTS, _FOLLOWED = 2, 2  # documents that a reference may lead from, and references from each
_STEP = 0.98  # from one placed hit's score to the next
_OUTDATED = 0.5  # what is left of a superseded passage's score


class Ordered(NamedTuple):
    """The best first. `referrers` has, for a passage that a reference led to, the one that it led from."""

    ranking: Scored
    referrers: dict[int, int]


def has_lineage(snapshot: Snapshot, question: Question) -> bool:
    """Whether these rules might reorder the best of flat search."""
    return bool(len(snapshot.references.values) and snapshot.related[question.best_flat(_LOOKED_AT).rows].any())


def by_lineage(snapshot: Snapshot, question: Question, ranking: Scored, named: set[int], openings: Openings) -> Ordered:
    """`ranking` has the best first, and `named` the documents that the question has by their short names."""
    if not snapshot.related[ranking.rows[:_LOOKED_AT]].any():
        return Ordered(ranking, {})
    scores = dict(zip(ranking.rows.tolist(), ranking.scores.tolist(), strict=True))
    leading = {int(snapshot.openings[row]): row for row in reversed(scores)}
    documents = list(dict.fromkeys(snapshot.openings[ranking.rows[:_LOOKED_AT]].tolist()))

    def best_in(document: int) -> int:
        own = np.sort(snapshot.siblings[document])
        return leading[document] if document in leading else int(own[openings.of(own).argmax()])

    referrers: dict[int, int] = {}
    if followed := list(_followed(snapshot, question, documents, named, openings))[:_STARTS]:
        placed = [int(ranking.rows[0])]
        for start, others in followed:
            placed += [leading[start], *map(best_in, others)]
            referrers = dict.fromkeys(placed[-len(others) :], leading[start]) | referrers
        placed = list(dict.fromkeys(placed))
        best, last = float(ranking.scores[0]), _STEP ** len(placed)
        scores = {row: min(score, last * best) for row, score in scores.items()}
        scores |= {row: best * _STEP**at for at, row in enumerate(placed)}
        referrers = {row: start for row, start in referrers.items() if placed.index(start) < placed.index(row)}
    elif not asks_for_past(question.words):
        for old in (document for document in documents if document not in named):
            current = [best_in(document) for document in _current(snapshot, old)]
            score = scores[leading[old]]
            if current and _fits_only(snapshot, question, leading[old], current):
                scores[leading[old]] = max(score, *(scores.get(row, 0) / _STEP for row in current))
            elif current:
                referrers |= {row: leading[old] for row in current if scores.get(row, 0) < score}
                scores |= {row: max(scores.get(row, 0), score) for row in current}
                scores |= {row: _OUTDATED * own for row, own in scores.items() if snapshot.openings[row] == old}
    rows, values = np.array(list(scores)), np.array(list(scores.values()))
    return Ordered(Scored(rows, values).best(len(rows)), referrers)


def _followed(
    snapshot: Snapshot, question: Question, documents: list[int], named: set[int], openings: Openings
) -> Iterator[tuple[int, list[int]]]:
    """The leading documents that have references of the kind asked for, each with the documents at their other ends."""
    text, edges = " ".join(question.words), snapshot.references.values
    relations = next((own for own, wording in _WORDINGS.items() if regex.search(rf"\b(?:{wording})", text)), ())
    for start in documents[: 1 if named else _STARTS + 1] if relations else ():
        if not named and not _speaks_of_documents(snapshot, question, start):
            continue
        others: dict[int, None] = {}
        for relation in relations:
            own = edges[edges["relation"] == RELATIONS.index(relation)]
            later = own["source"][own["target"] == start] if relation == relations[0] else own["source"][:0]
            for ends in (own["target"][own["source"] == start], later):
                others |= dict.fromkeys(_likeliest(snapshot, ends, openings))
        if others:
            yield start, list(others)[:_FOLLOWED]


def _speaks_of_documents(snapshot: Snapshot, question: Question, start: int) -> bool:
    """Which "what does the installer require?" does not. A series, such as ADR, counts as a word for a document."""
    own = snapshot.document(start)
    series = regex.findall(r"(\p{L}{2,8})[-_ ]?\d", f"{own['document_id']} {own['title'][:20]}".lower())
    return not (_OTHER | DOCUMENT_NOUNS | set(series)).isdisjoint(word.removesuffix("s") for word in question.words)


def _likeliest(snapshot: Snapshot, ends: Array, openings: Openings) -> list[int]:
    """By how many passages state the reference, and by how well the document matches."""
    documents, counts = np.unique(ends, return_counts=True)
    matches = openings.of(documents)
    return list(documents[top(np.log(counts) + matches, _FOLLOWED)].tolist())


def _current(snapshot: Snapshot, old: int) -> list[int]:
    """The documents that replace it, directly or not, and that nothing replaces."""
    todo, seen, current = [old], {old}, []
    while todo:
        later = set(snapshot.successors(document := todo.pop()))
        current += [document] * (not later and document != old)
        todo += sorted(later - seen)
        seen |= later
    return current


def _fits_only(snapshot: Snapshot, question: Question, old: int, current: list[int]) -> bool:
    """Whether the question has a date, a version or a field that the old document has and the current ones lack.

    Their text may name the old one, so a year is also looked for in the titles and the ids alone.
    """
    years = {word for word in question.words if word.isdigit() and len(word) == 4}
    own, *others = (
        years.intersection(words(f"{document['title']} {document['document_id']}"))
        for document in map(snapshot.document, (old, *current))
    )
    exact = np.array([term.startswith((FIELD, VALUE)) or term in years for term in question.terms], bool)
    held = question.bm25.held(np.array([old, *current]))[:, exact]
    return bool(own.difference(*others) or (held[0] & ~held[1:].any(axis=0)).any())
