"""The modes that use no graph. A `reason` tells the user why one was taken in place of another."""

from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.hits import Found, hits_of
from graphsvc.snapshot.indexes import Snapshot


def flat_search(snapshot: Snapshot, matcher: Matcher, k: int, reason: str | None = None) -> Found:
    return Found(hits_of(snapshot, matcher.best_flat(k)), "flat", reason)


def dense_search(snapshot: Snapshot, matcher: Matcher, k: int, reason: str | None = None) -> Found:
    return Found(hits_of(snapshot, matcher.cosines.shortlist.best(k)), "flat", reason)


def bm25_search(snapshot: Snapshot, matcher: Matcher, k: int) -> Found:
    hits = [hit for hit in hits_of(snapshot, matcher.bm25.shortlist.best(k)) if hit.score > 0]
    return Found(hits, "flat", None if hits else "No passage holds a word of the question.")
