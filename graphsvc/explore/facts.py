"""Listing facts, each with its sentence."""

import numpy as np

from graphsvc import kernels
from graphsvc.explore.entities import matching_entities
from graphsvc.options.exploring import FactsOptions
from graphsvc.results import EntityFact, FactPage
from graphsvc.snapshot.arrays import Array, as_rows, distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import predicate_cues
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.text.sentences import Sentences
from graphsvc_core.text.tokens import STOP_WORDS, terms, words

_SENTENCE_CHARACTERS = 2000


def list_facts(view: View, options: FactsOptions) -> FactPage:
    """In the order of their documents' ids, and then of the text."""
    snapshot = view.snapshot
    facts = view.snapshot.facts.values
    positions: Array | None = None
    try:
        for end in ("subject", "object"):
            if (name := getattr(options, end)) is not None:
                entities = matching_entities(view, name)
                own = snapshot.entity_facts.take(as_rows(entities)).values if positions is None else positions
                positions = distinct(own[np.isin(facts[end][own], entities)])
    except NotFoundError as error:
        return FactPage(facts=[], total=0, reason=str(error))
    if options.predicate is not None:
        positions = _saying(snapshot, positions, options.predicate)
    order = view.derived(_Order)
    offset = options.offset
    total = len(positions) if positions is not None else 0
    if positions is None:
        total = int(order.facts_before[-1])
        first, last = order.facts_before.searchsorted([min(offset, total), min(offset + options.limit, total)], "right")
        positions = snapshot.facts.spread(order.passages[first - 1 : last])[1]
        offset = offset - order.facts_before[first - 1]
    ranks = order.ranks[facts["passage"][positions]]
    if len(ranks) > (wanted := offset + options.limit):  # the page's passages alone need sorting
        early = ranks <= np.partition(ranks, wanted)[wanted]
        positions = positions[early]
        ranks = ranks[early]
    page = positions[np.lexsort((stored_facts(snapshot, positions)["span"][:, 0], ranks))][offset:wanted]
    return FactPage(facts=[fact_at(snapshot, position) for position in page.tolist()], total=total)


def fact_at(snapshot: Snapshot, position: int) -> EntityFact:
    subject, predicate, object, passage_id = snapshot.fact(position)
    ends = snapshot.facts.values[position]
    [stored] = stored_facts(snapshot, np.array([position]))
    passage = snapshot.passage(ends["passage"])
    start, end = stored["span"].tolist()
    if not end and not stored["field"]:  # graph version 1 did not note it
        start, end = Sentences(passage["text"]).stating(subject, predicate, object)
    return EntityFact(
        subject=subject,
        predicate=predicate,
        object=object,
        passage_id=passage_id,
        subject_id=snapshot.entity_id(ends["subject"]),
        object_id=snapshot.entity_id(ends["object"]),
        document_id=passage["document_id"],
        sentence=passage["text"][start:end][:_SENTENCE_CHARACTERS] or f"{predicate}: {object}",
        origin="field" if stored["field"] else "text",
        start=passage["start"] + (0 if passage["summary"] else start),
        end=passage["end"] if passage["summary"] else passage["start"] + end,
    )


def stored_facts(snapshot: Snapshot, positions: Array) -> Array:
    """The segment's own rows of these facts, whose positions a filter may have shifted."""
    table = snapshot.segment.passages.facts
    passages = snapshot.facts.values["passage"][positions]
    return np.asarray(table.values[table.offsets[passages] + positions - snapshot.facts.offsets[passages]])


def _saying(snapshot: Snapshot, positions: Array | None, wanted: str) -> Array:
    """Of these facts or of all, those whose predicate has all these words, with any ending."""
    if positions is None:
        facts = snapshot.facts.values
        cue = predicate_cues(wanted)[0]
        positions = kernels.tables.cued(facts, cue) if cue else np.arange(len(facts))
        positions = positions[snapshot.allowed[facts["passage"][positions]]]
    stems = _stems(wanted)
    predicates = stored_facts(snapshot, positions)["predicate"]
    _, examples, which = np.unique(predicates, return_index=True, return_inverse=True)
    fits = np.array([stems <= _stems(snapshot.fact(position)[1]) for position in positions[examples].tolist()], bool)
    return np.asarray(positions[fits[which]])


def _stems(text: str) -> set[str]:
    parts = words(text)
    return {*terms(parts), *STOP_WORDS.intersection(parts)}


class _Order:
    """A view's passages by their documents' ids and then the text, the rank of each, and the facts before each rank."""

    def __init__(self, view: View) -> None:
        snapshot = view.snapshot
        self.passages = snapshot.siblings.values[
            snapshot.siblings.spread(snapshot.by_id[snapshot.allowed[snapshot.by_id]])[1]
        ]
        self.ranks = np.zeros(snapshot.passage_count, np.int32)
        self.ranks[self.passages] = np.arange(len(self.passages))
        self.facts_before = np.append(0, snapshot.facts.lengths()[self.passages].cumsum())
