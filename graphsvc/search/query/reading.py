"""Reading a question into a `Query`: all that the later stages of a search know of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from graphsvc.options.search import Mode
from graphsvc.search.flat.matcher import Matcher
from graphsvc.search.query.follow_ups.resolution import FollowUp, resolve_follow_up
from graphsvc.search.query.linking import NOTHING_LINKED, Linked, link_question, with_full_names
from graphsvc.search.query.spelling import respelt
from graphsvc.search.query.wording import Wording, read_wording
from graphsvc.search.timing import stage
from graphsvc.snapshot.view import View


@dataclass(frozen=True, slots=True)
class Query:
    """A question as it was read against one view of a collection."""

    follow_up: FollowUp  # what was typed, and what was carried into it from earlier questions
    wording: Wording  # what its English says: how broad it is, whether it asks for the past, and so on
    matcher: Matcher  # scores passages by its own words and vector, for flat search and the router
    mended: Matcher  # the same with misspelt names mended and surnames written out, for the graph
    linked: Linked  # the entities that it names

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
    follow_up = resolve_follow_up(view, typed, earlier)
    text = follow_up.text
    has_passages = len(view.snapshot.searched) > 0
    matcher = Matcher.of(view.snapshot, text)
    if has_passages and mode != "bm25":
        matcher = encoded(view, matcher)
    mended = matcher
    linked = NOTHING_LINKED
    if has_passages and len(view.snapshot.phrases):
        if mode in ("auto", "graph"):
            mended, linked = _mend_and_link(view, matcher)
        elif mode == "hipporag":  # as published, it mends nothing
            linked = link_question(view, matcher)
    return Query(follow_up, read_wording(text, matcher.words), matcher, mended, linked)


def encoded(view: View, matcher: Matcher) -> Matcher:
    """Return the matcher with the vector of its text."""
    # Without its question mark, so that the router decides alike with one and with none. Recall is the same.
    text = matcher.text.rstrip().rstrip("?？؟").rstrip() or matcher.text
    with stage("encode"):
        return matcher.with_vector(view.encoder().question(text))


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
