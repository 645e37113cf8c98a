"""What a mode gives back, where in a hit's text its entities are written, and the text around it."""

import json
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from graphsvc.kernels.layouts import PHRASE, VALUE
from graphsvc.results import Hit, Mention, PathStep
from graphsvc.snapshot.arrays import Array, Scored
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import find_phrases, word_hashes
from graphsvc_core.text.tokens import placed_words
from graphsvc_router.policy import Route


class Found(NamedTuple):
    hits: list[Hit]
    route: Route
    reason: str | None = None


def hits_of(snapshot: Snapshot, best: Scored) -> list[Hit]:
    return list(map(snapshot.hit, best.rows.tolist(), best.scores.tolist()))


def with_source(snapshot: Snapshot, hits: list[Hit], source: int, k: int) -> list[Hit]:
    """The passage that says whom a follow-up is about is evidence too. It takes the last place, unless that is all."""
    if k == 1 or not hits or snapshot.segment.passages.id[source].decode() in {hit.passage_id for hit in hits}:
        return hits
    own = snapshot.hit(source, hits[-1].score)
    path = [PathStep(kind="passage", id=own.passage_id, name=own.title or own.document_id)]
    return [*hits[: k - 1], replace(own, path=path if hits[0].path else [])]


def with_mentions(snapshot: Snapshot, hit: Hit) -> Hit:
    """Its names, and those of its other entities that are on its path. They are in order, and do not overlap."""
    row = snapshot.segment.passage_row(hit.passage_id)
    links, on_path = snapshot.links[row], {step.id for step in hit.path}
    shown = {
        entity
        for entity, kind in zip(links["entity"].tolist(), links["kind"].tolist(), strict=True)
        if snapshot.present[entity] and (kind not in (PHRASE, VALUE) or snapshot.entity_id(entity) in on_path)
    }
    placed, forms = list(placed_words(hit.text)), np.sort(snapshot.segment.passages.forms[row], order="phrase")
    hashes, found = word_hashes(word for word, _, _ in placed), []
    own = forms["phrase"].copy(), snapshot.segment.entity_rows(forms["entity"])
    for phrases, entities in (own, (snapshot.phrases, snapshot.phrase_entities)):
        firsts, lasts, positions = find_phrases(hashes, phrases)
        found += np.stack([firsts, lasts - 1, entities[positions]], axis=1).tolist()
    mentions: list[Mention] = []
    for first, last, entity in sorted(found, key=lambda match: (match[0], -match[1])):
        start, end = placed[first][1], placed[last][2]
        if entity in shown and (not mentions or mentions[-1].end <= start):
            mentions.append(Mention(id=snapshot.entity_id(entity), name=snapshot.name(entity), start=start, end=end))
    return replace(hit, mentions=mentions)


def with_context(snapshot: Snapshot, hit: Hit, count: int) -> Hit:
    """`count` passages on each side, as its document has them."""
    row = snapshot.segment.passage_row(hit.passage_id)
    siblings = snapshot.siblings[opening := snapshot.openings[row]]
    at = snapshot.positions[row] - snapshot.siblings.offsets[opening]

    def nearest(rows: Array) -> list[dict[str, Any]]:
        records = (json.loads(snapshot.segment.passages.record.text(own)) for own in rows)
        outside = (
            own for own in records if not own["summary"] and (own["end"] <= hit.start or own["start"] >= hit.end)
        )
        return list(islice(outside, count))

    before, after = (
        "".join(own["gap"] + own["text"] if number else own["text"] for number, own in enumerate(side))
        for side in (nearest(siblings[:at][::-1])[::-1], nearest(siblings[at + 1 :]))
    )
    return replace(hit, before=before, after=after)
