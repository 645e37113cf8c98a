"""One summary: its evidence is chosen, sentences are picked from that, and an LLM may write from those."""

import math
import threading
from collections.abc import Callable
from contextlib import closing, nullcontext
from itertools import dropwhile
from typing import NamedTuple

import numpy as np

from graphsvc.answer.summaries import evidence
from graphsvc.answer.summaries.evidence import Part
from graphsvc.answer.summaries.extraction import Preference, Quote, choose, quotes_in
from graphsvc.answer.summaries.history import history_of
from graphsvc.answer.summaries.profile import profile
from graphsvc.answer.summaries.writing import LEAF_WORDS, MOST_LEAVES, write
from graphsvc.explore.documents import opening_of
from graphsvc.explore.entities import match_of, resolve_entity
from graphsvc.explore.templates import Templates
from graphsvc.explore.topics.tree import below, find_topic, topic_tree
from graphsvc.explore.typing import Types
from graphsvc.options.exploring import SummaryOptions
from graphsvc.options.filters import conditions_of
from graphsvc.options.search import checked_question
from graphsvc.results import EntityMatch, Notice, Sentence, Summary
from graphsvc.search.broad import is_unknown, on_subject
from graphsvc.search.query.reading import Query
from graphsvc.search.revision import Revision
from graphsvc.snapshot.arrays import Scored
from graphsvc.snapshot.dates import iso_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.names import entities_named
from graphsvc.snapshot.view import View
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.text.tokens import STOP_WORDS, terms, words

_SHORTER = 3  # a document's summary has at most one in so many of its words
_LEAST_WORDS = 40
_LEAD = 0.3  # the quality at which a document's first sentence opens its summary
_MATCH = 1.0  # what a sentence gains by having all the words of the question or the title
_NO_PROFILE = ("concept", "document", "work", "value")  # types whose passages need not name them
_UNRELATED = 0.35  # a share of the best match, below which a passage gives no point

_one_local_model = threading.Lock()


class Plan(NamedTuple):
    """`pick` gives sentences of up to so many words, in the order in which they are read."""

    title: str
    parts: list[Part]
    pick: Callable[[int], list[Quote]]
    reflects: bool = False
    entity: EntityMatch | None = None
    shows_dates: bool = False


def summarize(revision: Revision, options: SummaryOptions, llm: Llm | None) -> Summary:
    conditions = conditions_of(options.filter)
    view = revision.view.filtered(conditions).with_bearers()
    if options.document is not None:
        plan = _document_plan(view, options.document)
    elif options.entity is not None:
        plan = _entity_plan(view, resolve_entity(view, options.entity))
    else:
        plan = _topic_plan(revision, view, options.topic)
    return _carried_out(
        plan, revision, view, options.words, llm, view.metadata.remark(conditions) if conditions else None
    )


def points_on(revision: Revision, view: View, query: Query, llm: Llm | None) -> Summary:
    """For a broad question. One with no subject gets the summary of the collection, and a name its profile."""
    subject = query.wording.subject
    named = entities_named(view.snapshot, " ".join(dropwhile(STOP_WORDS.__contains__, subject))) if subject else []
    if named and view.derived(Types).of(named[0]) not in _NO_PROFILE:
        plan = _entity_plan(view, named[0])
    elif (found := on_subject(view, query, _UNRELATED)) is None:
        plan = _topic_plan(revision, view, None)
    else:
        plan = _subject_plan(view.snapshot, query, found)
    return _carried_out(plan, revision, view, SummaryOptions.words, llm)


def history_on(revision: Revision, view: View, query: Query) -> Summary | None:
    """For a question on how something has changed. Return `None` unless sentences of several dates tell of that."""
    points = history_of(view, query, SummaryOptions.words)
    if not points:
        return None
    passages = np.array([quote.passage for quote in points])
    plan = Plan(query.text, [Part(passages, np.ones(len(passages)))], lambda _: points, shows_dates=True)
    return _carried_out(plan, revision, view, SummaryOptions.words, None)


def _subject_plan(snapshot: Snapshot, query: Query, found: Scored) -> Plan:
    parts = [] if is_unknown(snapshot, query) else [evidence.of_matches(snapshot, found)]
    quotes = quotes_in(snapshot, parts)
    prefer = _matching(terms(query.wording.clause_subject), quotes)
    return Plan(query.text, parts, lambda length: choose(snapshot, parts, quotes, length, prefer), reflects=True)


def _document_plan(view: View, id: str) -> Plan:
    snapshot = view.snapshot
    opening = opening_of(snapshot, id)
    parts = evidence.of_document(snapshot, opening)
    quotes = quotes_in(snapshot, parts, view.derived(Templates))
    title = snapshot.document(opening)["title"]
    prefer = _matching(terms(words(title)), quotes)
    lead = [
        quote
        for quote in quotes
        if quote.quality > _LEAD and snapshot.positions[quote.passage] - snapshot.positions[opening] < 2
    ][:1]

    def pick(length: int) -> list[Quote]:
        length = min(length, max(sum(quote.size for quote in quotes) // _SHORTER, _LEAST_WORDS))
        chosen = choose(snapshot, parts, quotes, length, prefer, [quote for quote in lead if 2 * quote.size <= length])
        return sorted(chosen, key=lambda quote: (snapshot.positions[quote.passage], quote.place))

    return Plan(title or id, parts, pick)


def _entity_plan(view: View, entity: int) -> Plan:
    snapshot = view.snapshot
    match = match_of(view, entity)
    part = evidence.of_entity(snapshot, entity)
    templates = view.derived(Templates)
    is_only_in_templates = templates.share_of(match.name) == 1
    quotes = quotes_in(snapshot, [part], None if is_only_in_templates else templates)
    return Plan(
        match.name,
        [part],
        lambda length: profile(snapshot, entity, match.aliases, part, quotes, length),
        entity=match,
        shows_dates=True,
    )


def _topic_plan(revision: Revision, view: View, name: str | None) -> Plan:
    snapshot = view.snapshot
    tree = topic_tree(view, revision.layers)
    topic = None if name is None else find_topic(tree, checked_question(name, "topic"))
    parts = evidence.of_topics(snapshot, below(tree, topic) or list(filter(None, [topic])))
    quotes = quotes_in(snapshot, parts, view.derived(Templates))

    def pick(length: int) -> list[Quote]:
        return sorted(choose(snapshot, parts, quotes, length), key=lambda quote: quote.part)

    return Plan(topic.label if topic else "The collection", parts, pick, reflects=True)


def _matching(stems: list[str], quotes: list[Quote]) -> Preference:
    """For the sentences that have `stems`, and above all those of them that few have."""
    weights = {stem: 1 / math.sqrt(1 + sum(stem in quote.stems for quote in quotes)) for stem in stems}
    total = sum(weights.values()) or 1
    return lambda quote: 1 + _MATCH * sum(own for stem, own in weights.items() if stem in quote.stems) / total


def _carried_out(
    plan: Plan, revision: Revision, view: View, length: int, llm: Llm | None, reason: str | None = None
) -> Summary:
    snapshot = view.snapshot
    ids = view.snapshot.segment.passages.id

    def cited(quotes: list[Quote]) -> list[Sentence]:
        return [
            Sentence(
                text=quote.text,
                citations=[ids[quote.passage].decode()],
                topic=plan.parts[quote.part].topic,
                date=iso_of(snapshot.dates["passage"][quote.passage]) if plan.shows_dates else None,
            )
            for quote in quotes
        ]

    sentences = list[Sentence]()
    warnings = list[Notice]()
    calls = 0
    if llm and (notes := plan.pick(LEAF_WORDS * MOST_LEAVES)):
        count = min(-(-sum(quote.size for quote in notes) // LEAF_WORDS), MOST_LEAVES, len(notes))
        leaves = [cited(notes[at[0] : at[-1] + 1]) for at in np.array_split(np.arange(len(notes)), count)]
        with nullcontext() if llm.settings.llm_url else _one_local_model, closing(llm):
            sentences, warnings = write(llm, plan.title, leaves, length, reflect=plan.reflects)
            calls = int(llm.usage.get("llm_calls", 0))
    reader = llm.settings.llm_model if llm and sentences else None
    sentences = sentences or cited(plan.pick(length))
    sources = dict.fromkeys(id for sentence in sentences for id in sentence.citations)
    hits = [snapshot.hit(snapshot.segment.passage_row(id), 1 / rank) for rank, id in enumerate(sources, 1)]
    empty = (
        "No document passes the filter." if view.is_filtered and not plan.parts else "There is no sentence to quote."
    )
    return Summary(
        title=plan.title,
        sentences=sentences,
        results=hits,
        revision=revision.id,
        reader=reader,
        llm_calls=calls,
        warnings=warnings,
        entity=plan.entity,
        reason=reason or (None if sentences else empty),
    )
