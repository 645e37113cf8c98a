"""What an extractor is told of a passage's surroundings."""

import json
from bisect import bisect_right
from collections.abc import Sequence

from graphsvc_core.records import CollectionSettings, Document
from graphsvc_core.text.layout import Outline
from graphsvc_ingest.resolution.layout import Layout

_HEADING_CHARACTERS = 200


def contexts_of(settings: CollectionSettings, document: Document, spans: Sequence[tuple[int, int]]) -> list[str]:
    """Return, by passage, its document's title. An LLM also gets its heading, and who is speaking at its start."""
    if settings.extractor != "llm":
        return [document.heading] * len(spans)
    outline = Outline(document.text)
    turns = Layout(document).turns
    starts = [turn.start for turn in turns]
    contexts = []
    for start, _ in spans:
        heading = "".join(outline.headings(start)[-1:])[:_HEADING_CHARACTERS]
        at = bisect_right(starts, start) - 1
        speaker = turns[at].speaker if at >= 0 and start < turns[at].end else ""
        contexts.append(json.dumps({"title": document.heading, "heading": heading, "speaker": speaker}))
    return contexts
