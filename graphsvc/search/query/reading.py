"""Reading a question into a `Query`: all that the later stages of a search know of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from graphsvc.options.search import WALKING_MODES, Mode
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.query.follow_ups.resolution import FollowUp, resolve_follow_up
from graphsvc.search.query.kinds import Kinds, kinds_model, question_vector
from graphsvc.search.query.linking import NOTHING_LINKED, Linked, link_question, with_full_names
from graphsvc.search.query.periods import period_asked
from graphsvc.search.query.scope import Scope, find_scope
from graphsvc.search.query.spelling import respelt
from graphsvc.search.query.wording import Wording, read_wording
from graphsvc.search.timing import stage
from graphsvc.snapshot.view import View
from graphsvc_core.dates.days import Days


@dataclass(frozen=True, slots=True)
class Query:
    """A question as it was read against one view of a collection."""

    follow_up: FollowUp  # what was typed, and what was carried into it from earlier questions
    kinds: Kinds  # how likely it is to be broad, about the past, and so on
    wording: Wording
    matcher: Matcher  # scores passages by its own words and vector, for flat search and the router
    mended: Matcher  # the same with misspelt names mended and surnames written out, for the graph
    linked: Linked  # the entities that it names
    scope: Scope | None = None  # the documents that its names stand for
    subject: Matcher | None = None  # with a scope: the question without those names
    period: Days | None = None  # the time that it names, if the collection has dates

    @property
    def text(self) -> str:
        """The question that is searched for. A follow-up has its antecedents written in."""
        return self.follow_up.text

    @property
    def absent_values(self) -> list[str]:
        """The days and the releases that it asks about, and that no document has."""
        return self.matcher.absent_values

    @property
    def corrections(self) -> list[tuple[str, str]]:
        """Each word whose spelling was mended, and what it became."""
        pairs = zip(self.mended.typed, self.mended.words, strict=True)
        return [(typed, mended) for typed, mended in pairs if typed != mended]


def read_query(view: View, typed: str, mode: Mode = "auto", earlier: Sequence[str] = ()) -> Query:
    """Read a question as far as `mode` needs: `bm25` has no vector, and only the graph's modes have entities."""
    snapshot = view.snapshot
    follow_up = resolve_follow_up(view, typed, earlier)
    matcher = Matcher.of(snapshot, follow_up.text)
    wording = read_wording(follow_up.text, matcher.words)
    query = Query(follow_up, Kinds(), wording, matcher, matcher, NOTHING_LINKED)
    if not len(snapshot.searched):
        return query
    if mode != "bm25":
        matcher = encoded(view, matcher)
        query = replace(query, kinds=_kinds_of(view, matcher), matcher=matcher, mended=matcher)
    if len(snapshot.phrases) and mode == "hipporag":  # as published, it mends nothing
        query = replace(query, linked=link_question(view, matcher))
    if len(snapshot.phrases) and mode in WALKING_MODES:
        mended, linked = _mend_and_link(view, matcher)
        query = replace(query, mended=mended, linked=linked)
        if span := snapshot.dated_span:
            query = replace(query, period=period_asked(follow_up.text, Days(span.last, span.last)))
        if scope := find_scope(snapshot, mended, linked):
            subject = mended if scope.subject == mended.text else encoded(view, Matcher.of(snapshot, scope.subject))
            query = replace(query, scope=scope, subject=subject)
    return _carrying(view, query, is_encoded=mode != "bm25") if follow_up.weighted else query


def encoded(view: View, matcher: Matcher) -> Matcher:
    """Return the matcher with the vector of its text."""
    return matcher.with_vector(question_vector(view.encoder(), matcher.text))


def _kinds_of(view: View, matcher: Matcher) -> Kinds:
    encoder = view.default_encoder()
    vector = matcher.vector if encoder.asks_as(view.encoder()) else question_vector(encoder, matcher.text)
    return kinds_model().kinds_of(matcher.text, vector)


def _carrying(view: View, query: Query, *, is_encoded: bool) -> Query:
    """Return the query with a part of the earlier questions' terms and vectors."""
    earlier = []
    for text, weight in query.follow_up.weighted:
        matcher = Matcher.of(view.snapshot, text)
        earlier.append((encoded(view, matcher) if is_encoded else matcher, weight))
    mended = query.mended.carrying(earlier)
    in_name = np.pad(query.linked.in_name, (0, len(mended.terms) - len(query.linked.in_name)))
    matcher = mended if query.matcher is query.mended else query.matcher.carrying(earlier)
    return replace(query, matcher=matcher, mended=mended, linked=replace(query.linked, in_name=in_name))


def _mend_and_link(view: View, matcher: Matcher) -> tuple[Matcher, Linked]:
    snapshot = view.snapshot
    with stage("link"):
        mended = respelt(snapshot, matcher)
        linked = link_question(view, mended)
        text = with_full_names(snapshot, mended, linked)
        if text != mended.text:
            mended = respelt(snapshot, encoded(view, Matcher.of(snapshot, text)))
            linked = link_question(view, mended)
    return mended, linked
