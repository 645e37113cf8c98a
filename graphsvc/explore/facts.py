"""Listing facts, each with its sentence."""

import numpy as np

from graphsvc import kernels
from graphsvc.explore.entities import matching_entities
from graphsvc.options.exploring import FactsOptions
from graphsvc.results import EntityFact, FactPage
from graphsvc.snapshot.arrays import Array, as_rows, distinct
from graphsvc.snapshot.dates import iso_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.rows import predicate_cues, type_code
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.text.sentences import Sentences
from graphsvc_core.text.tokens import STOP_WORDS, terms, words

_SENTENCE_CHARACTERS = 2000
_UNDATED = np.iinfo(np.int32).max


def list_facts(view: View, options: FactsOptions) -> FactPage:
    """The oldest first, and the undated last; then in the order of their documents' ids, and of the text."""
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
    if options.relation is not None:
        positions = _of_relation(snapshot, positions, options.relation)
    order = view.derived(_Order)
    wanted = options.offset + options.limit
    total = len(positions) if positions is not None else int(order.facts_before[-1])
    if positions is None:
        positions = order.leading(snapshot, wanted)
    stored = stored_facts(snapshot, positions)
    passages = facts["passage"][positions]
    days = np.where(stored["days"][:, 0] > 0, stored["days"][:, 0], order.days[passages])
    ranks = days.astype(np.int64) << 32 | order.ranks[passages]
    early = np.flatnonzero(ranks <= np.partition(ranks, wanted)[wanted]) if len(ranks) > wanted else slice(None)
    page = positions[early][np.lexsort((stored["span"][early, 0], ranks[early]))][options.offset : wanted]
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
        relation=snapshot.relation(position),
        date=iso_of(stored["days"]) or passage["date"],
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


def _of_relation(snapshot: Snapshot, positions: Array | None, name: str) -> Array:
    if positions is None:
        positions = np.flatnonzero(snapshot.allowed[snapshot.facts.values["passage"]])
    code = type_code("_".join(name.lower().split()) or " ")
    return np.asarray(positions[stored_facts(snapshot, positions)["relation"] == code])


def _stems(text: str) -> set[str]:
    parts = words(text)
    return {*terms(parts), *STOP_WORDS.intersection(parts)}


class _Order:
    """A view's passages by date, by their documents' ids and then by the text; and the facts before each."""

    def __init__(self, view: View) -> None:
        snapshot = view.snapshot
        by_id = snapshot.siblings.values[snapshot.siblings.spread(snapshot.by_id)[1]]
        by_id = by_id[snapshot.allowed[by_id]]
        first_days = snapshot.dates["passage"][:, 0]
        self.days = np.where(first_days > 0, first_days, _UNDATED)
        self.ranks = np.zeros(snapshot.passage_count, np.int32)
        self.ranks[by_id] = np.arange(len(by_id))
        self.passages = by_id[np.argsort(self.days[by_id], kind="stable")]
        self.facts_before = np.append(0, snapshot.facts.lengths()[self.passages].cumsum())
        stored = snapshot.segment.passages.facts
        dated_apart = np.flatnonzero(stored.values["days"][:, 0])
        holders = distinct(stored.offsets.searchsorted(dated_apart, "right") - 1)
        self._with_own_dates = holders[snapshot.allowed[holders]]

    def leading(self, snapshot: Snapshot, count: int) -> Array:
        """Return some facts, among which are the first `count`. One with a date of its own may come anywhere."""
        movable = int(snapshot.facts.lengths()[self._with_own_dates].sum())
        last = self.facts_before.searchsorted(count + movable, "right")
        return snapshot.facts.spread(distinct(np.append(self.passages[:last], self._with_own_dates)))[1]
