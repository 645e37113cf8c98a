"""The modes that use no graph."""

from graphsvc.search.hits import Found, hits_of
from graphsvc.search.question import Question
from graphsvc.snapshot.indexes import Snapshot


def flat_search(snapshot: Snapshot, question: Question, k: int, reason: str | None = None) -> Found:
    return Found(hits_of(snapshot, question.best_flat(k)), "flat", reason)


def dense_search(snapshot: Snapshot, question: Question, k: int, reason: str | None = None) -> Found:
    return Found(hits_of(snapshot, question.cosines.shortlist.best(k)), "flat", reason)


def bm25_search(snapshot: Snapshot, question: Question, k: int) -> Found:
    hits = [hit for hit in hits_of(snapshot, question.bm25.shortlist.best(k)) if hit.score > 0]
    return Found(hits, "flat", None if hits else "No passage holds a word of the question.")
