"""Where in a passage's text its entities are written."""

import numpy as np

from graphsvc.results import Mention
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import find_phrases, word_hashes
from graphsvc.snapshot.segment import PHRASE, VALUE
from graphsvc_core.text.tokens import placed_words


def find_mentions(snapshot: Snapshot, passage: int, text: str, on_path: set[str]) -> list[Mention]:
    """Its names, and those of its other entities whose ids are `on_path`. They are in order, and do not overlap."""
    links = snapshot.links[passage]
    shown = {
        entity
        for entity, kind in zip(links["entity"].tolist(), links["kind"].tolist(), strict=True)
        if kind not in (PHRASE, VALUE) or snapshot.entity_id(entity) in on_path
    }
    placed = list(placed_words(text))
    firsts, lasts, positions = find_phrases(word_hashes(word for word, _, _ in placed), snapshot.phrases)
    mentions: list[Mention] = []
    for first, last, entity in np.stack([firsts, lasts - 1, snapshot.phrase_entities[positions]], axis=1).tolist():
        start, end = placed[first][1], placed[last][2]
        if entity in shown and (not mentions or mentions[-1].end <= start):
            mentions.append(Mention(id=snapshot.entity_id(entity), name=snapshot.name(entity), start=start, end=end))
    return mentions
