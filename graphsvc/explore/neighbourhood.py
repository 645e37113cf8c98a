"""All that a snapshot knows of one entity."""

import numpy as np

from graphsvc.explore.entities import aliases_of, resolve_entity
from graphsvc.explore.facts import fact_at
from graphsvc.explore.typing import Types
from graphsvc.kernels.layouts import ABOUT
from graphsvc.results import EntityDetail, EntitySource, Neighbour
from graphsvc.snapshot.arrays import top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.view import View

_EXCERPT = 300  # characters


def describe_entity(view: View, name: str, limit: int, offset: int) -> EntityDetail:
    """`limit` and `offset` apply to each of its lists."""
    snapshot = view.snapshot
    entity = resolve_entity(view, name)
    page = slice(offset, offset + limit)
    positions = snapshot.holders[entity]
    kinds = snapshot.links.values["kind"][positions]
    order = np.argsort(kinds, kind="stable")
    passages = snapshot.links.values["passage"][positions[order]]

    others = snapshot.links.values["entity"][snapshot.links.spread(passages)[1]]
    others, shared = np.unique(others[(others != entity) & (snapshot.nameness[others] > 0)], return_counts=True)
    closest = top(shared * snapshot.nameness[others] / np.sqrt(snapshot.written[others]), offset + limit)[page]

    facts = snapshot.entity_facts[entity]
    ends = snapshot.facts.values[facts]
    facts = facts[
        np.argsort(-np.minimum(*(snapshot.nameness[ends[end]] for end in ("subject", "object"))), kind="stable")
    ]
    return EntityDetail(
        id=snapshot.entity_id(entity),
        name=snapshot.name(entity),
        type=view.derived(Types).of(entity),
        aliases=aliases_of(snapshot, entity),
        synonyms=[
            _neighbour(snapshot, other, shared[others == other].sum())
            for other in snapshot.synonyms[entity]["entity"].tolist()
        ],
        neighbours=[_neighbour(snapshot, others[at], shared[at]) for at in closest],
        facts=[fact_at(snapshot, position) for position in facts[page]],
        sources=[
            _source(snapshot, row, kind == ABOUT) for row, kind in zip(passages[page], kinds[order][page], strict=True)
        ],
        totals={"neighbours": len(others), "facts": len(facts), "sources": len(passages)},
    )


def _neighbour(snapshot: Snapshot, entity: int, shared: int) -> Neighbour:
    return Neighbour(id=snapshot.entity_id(entity), name=snapshot.name(entity), shared_passages=int(shared))


def _source(snapshot: Snapshot, row: int, about: bool) -> EntitySource:
    passage = snapshot.passage(row)
    fields = {name: passage[name] for name in ("document_id", "passage_id", "title", "page", "date", "start", "end")}
    return EntitySource(**fields, about=bool(about), excerpt=passage["text"][:_EXCERPT])
