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
    """What one mode gives back. `reason` is for the user."""

    hits: list[Hit]
    route: Route
    reason: str | None = None


def hits_of(snapshot: Snapshot, best: Scored) -> list[Hit]:
    return list(map(snapshot.hit, best.rows.tolist(), best.scores.tolist()))


def with_source(snapshot: Snapshot, hits: list[Hit], source: int, k: int) -> list[Hit]:
    """Give the last of `k` places to `source`: the passage that says whom a follow-up is about."""
    source_id = snapshot.segment.passages.id[source].decode()
    if k == 1 or not hits or any(hit.passage_id == source_id for hit in hits):
        return hits
    hit = snapshot.hit(source, hits[-1].score)
    if hits[0].path:
        hit = replace(hit, path=[PathStep(kind="passage", id=source_id, name=hit.title or hit.document_id)])
    return [*hits[: k - 1], hit]


def with_mentions(snapshot: Snapshot, hit: Hit) -> Hit:
    """Add where the hit's text has its names, and the other entities of its path. Mentions do not overlap."""
    passage = snapshot.segment.passage_row(hit.passage_id)
    links = snapshot.links[passage]
    on_path = {step.id for step in hit.path}
    shown = {
        entity
        for entity, kind in zip(links["entity"].tolist(), links["kind"].tolist(), strict=True)
        if snapshot.present[entity] and (kind not in (PHRASE, VALUE) or snapshot.entity_id(entity) in on_path)
    }
    spans = _spans_of_names(snapshot, passage, hit.text)
    mentions: list[Mention] = []
    for start, end, entity in sorted(spans, key=lambda span: (span[0], -span[1])):  # the longest first
        if entity in shown and (not mentions or mentions[-1].end <= start):
            mentions.append(Mention(id=snapshot.entity_id(entity), name=snapshot.name(entity), start=start, end=end))
    return replace(hit, mentions=mentions)


def with_context(snapshot: Snapshot, hit: Hit, count: int) -> Hit:
    """Add the text of `count` passages on each side of the hit, as its document has it."""
    passage = snapshot.segment.passage_row(hit.passage_id)
    opening = snapshot.openings[passage]
    siblings = snapshot.siblings[opening]
    position = snapshot.positions[passage] - snapshot.siblings.offsets[opening]

    def first_outside_hit(passages: Array) -> list[dict[str, Any]]:
        records = (json.loads(snapshot.segment.passages.record.text(row)) for row in passages)
        outside = (
            record
            for record in records
            if not record["summary"] and (record["end"] <= hit.start or record["start"] >= hit.end)
        )
        return list(islice(outside, count))

    before = first_outside_hit(siblings[:position][::-1])[::-1]
    after = first_outside_hit(siblings[position + 1 :])
    return replace(hit, before=_joined(before), after=_joined(after))


def _spans_of_names(snapshot: Snapshot, passage: int, text: str) -> list[tuple[int, int, int]]:
    """Return the start, the end and the entity of each run of the text that spells a passage's alias, or any name."""
    placed = list(placed_words(text))
    hashes = word_hashes(word for word, _, _ in placed)
    forms = np.sort(snapshot.segment.passages.forms[passage], order="phrase")
    tables = [
        (forms["phrase"].copy(), snapshot.segment.entity_rows(forms["entity"])),
        (snapshot.phrases, snapshot.phrase_entities),
    ]
    spans = []
    for phrases, entities in tables:
        for first_word, end_word, position in find_phrases(hashes, phrases).T.tolist():
            _, start, _ = placed[first_word]
            _, _, end = placed[end_word - 1]
            spans.append((start, end, int(entities[position])))
    return spans


def _joined(records: list[dict[str, Any]]) -> str:
    """Join the texts of successive passages with what stands between them in their document."""
    return "".join(
        record["gap"] + record["text"] if number else record["text"] for number, record in enumerate(records)
    )
