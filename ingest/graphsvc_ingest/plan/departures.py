"""Labelled texts that a run deletes. Their hashes are kept, so that one that comes back does not lose its metadata.

A text comes back when a hidden row is shown again, or when a file has moved between two paths that are synced apart.
"""

from collections import defaultdict
from collections.abc import Iterable

from graphsvc_core.records import Document
from graphsvc_ingest.plan.labelled import Predecessor, gone_paths_of
from graphsvc_ingest.plan.origins.stored import Departure, Origin
from graphsvc_ingest.plan.survey import Survey


def note_departures(documents: Iterable[Predecessor]) -> None:
    for old in documents:
        document = old.document
        departure = Departure(document.file, document.overlay, document.metadata if document.overlay else {})
        if old.text_hash and departure not in old.origin.departed.get(old.text_hash, ()):
            old.origin.departed.setdefault(old.text_hash, []).append(departure)


def departed_documents(survey: Survey) -> dict[str, list[Predecessor]]:
    """Return the departed texts that the run is about to index again, by their hashes."""
    origins = [origin for origin in survey.found.registry.origins if origin.departed]
    texts = {seen.entry.text for seen in survey.wanted} if origins else set()
    by_text = defaultdict[str, list[Predecessor]](list)
    for origin in origins:
        for text in origin.departed.keys() & texts:
            by_text[text] += [_as_predecessor(survey, origin, text, each) for each in origin.departed[text]]
    return by_text


def forget_returned(survey: Survey) -> None:
    """Drop the departures of the texts that the run has stored again."""
    for origin in survey.found.registry.origins:
        for seen in survey.wanted if origin.departed else ():
            origin.departed.pop(seen.entry.text, None)


def _as_predecessor(survey: Survey, origin: Origin, text: str, departure: Departure) -> Predecessor:
    file, overlay, metadata = departure
    document = Document(f"{origin.source}/{file}", "", "", metadata=metadata, overlay=overlay, file=file)
    gone_paths = gone_paths_of(survey, origin, file)
    return Predecessor(document, text, "", origin, is_near=False, gone_paths=gone_paths, is_stored=False)
