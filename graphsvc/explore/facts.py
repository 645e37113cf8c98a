"""Listing facts, each with its sentence."""

import numpy as np

from graphsvc.explore.entities import matching_entities
from graphsvc.options.exploring import FactsOptions
from graphsvc.results import EntityFact, FactPage
from graphsvc.snapshot.arrays import Array, distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View
from graphsvc_core.errors import NotFoundError
from graphsvc_core.text.sentences import Sentences
from graphsvc_core.text.tokens import STOP_WORDS, terms, words

_SENTENCE_CHARACTERS = 2000


def list_facts(view: View, options: FactsOptions) -> FactPage:
    """In the order of their documents' ids, and then of the text."""
    snapshot = view.snapshot
    positions = np.arange(len(snapshot.facts.values))
    try:
        for end in ("subject", "object"):
            if (name := getattr(options, end)) is not None:
                positions = positions[np.isin(snapshot.facts.values[end][positions], matching_entities(view, name))]
    except NotFoundError as error:
        return FactPage(facts=[], total=0, reason=str(error))
    if options.predicate is not None:
        positions = _saying(snapshot, positions, options.predicate)
    passages = snapshot.facts.offsets.searchsorted(positions, "right") - 1
    rows = snapshot.segment.passages
    starts = rows.facts.values["span"][rows.facts.offsets[passages] + positions - snapshot.facts.offsets[passages], 0]
    order = np.lexsort((starts, rows.start[passages], view.derived(_document_ranks)[snapshot.openings[passages]]))
    page = positions[order][options.offset : options.offset + options.limit]
    return FactPage(facts=[fact_at(snapshot, position) for position in page.tolist()], total=len(positions))


def fact_at(snapshot: Snapshot, position: int) -> EntityFact:
    subject, predicate, object, passage_id = snapshot.fact(position)
    row, ends = int(snapshot.facts.offsets.searchsorted(position, "right")) - 1, snapshot.facts.values[position]
    passage, stored = (
        snapshot.passage(row),
        snapshot.segment.passages.facts[row][position - snapshot.facts.offsets[row]],
    )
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
    )


def _saying(snapshot: Snapshot, positions: Array, wanted: str) -> Array:
    """Those whose predicate has all these words, with any ending."""
    stems, passages = _stems(wanted), snapshot.facts.offsets.searchsorted(positions, "right") - 1
    kept, fits = np.zeros(len(snapshot.facts.values), bool), dict[str, bool]()
    for row in distinct(passages).tolist():
        for at, predicate in enumerate(snapshot.predicates(row), int(snapshot.facts.offsets[row])):
            if predicate not in fits:
                fits[predicate] = stems <= _stems(predicate)
            kept[at] = fits[predicate]
    return np.asarray(positions[kept[positions]])


def _stems(text: str) -> set[str]:
    parts = words(text)
    return {*terms(parts), *STOP_WORDS.intersection(parts)}


def _document_ranks(view: View) -> Array:
    """By a document's first passage."""
    snapshot, ranks = view.snapshot, np.zeros(view.snapshot.passage_count, np.int32)
    openings = distinct(snapshot.openings[snapshot.searched]).tolist()
    ranks[sorted(openings, key=lambda row: snapshot.document(row)["document_id"])] = np.arange(len(openings))
    return ranks
