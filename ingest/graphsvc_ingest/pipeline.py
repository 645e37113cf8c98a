"""An indexing job: documents to passages to model work to the store, one batch at a time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from graphsvc_core.keys import digest
from graphsvc_core.models.encoder import Encoder
from graphsvc_core.progress import Progress
from graphsvc_core.records import CollectionSettings, Document, Failure, IndexedDocument, Passage
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import Commit, writing
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_ingest.batches import plan_batch
from graphsvc_ingest.collection import new_settings, require_compatible
from graphsvc_ingest.extractors.protocol import Extractor
from graphsvc_ingest.passages import cut_passages
from graphsvc_ingest.readers.records import Input, Item
from graphsvc_ingest.synonyms import find_synonyms
from graphsvc_ingest.workers import Workers

# A commit every few seconds: a killed job loses little, and the writes are still large enough to be cheap.
BATCH_PASSAGES = 200
_STRIDE = 20  # passages extracted while the previous ones' new names are encoded
_LOOKUP = 100  # documents whose fingerprints are fetched at once


@dataclass
class Outcome:
    """What a job did. Counts are of documents."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    failed: list[Failure] = field(default_factory=list)
    usage: dict[str, int] = field(default_factory=dict)
    revision: str = ""


class _Cut(NamedTuple):
    """A new or changed document, waiting for its model work."""

    document: Document
    fingerprint: str
    spans: list[tuple[int, int]]
    size: float


def index_documents(
    store: Store,
    source: Input,
    wanted: Settings,
    encoder: Callable[[], Encoder],
    extractor: Callable[[CollectionSettings], Extractor],
    progress: Progress,
) -> Outcome:
    outcome = Outcome()
    proposed = None
    if store.head() is None:
        # Models first: a collection must not come into being with settings that cannot work.
        proposed = new_settings(wanted, encoder())
        extractor(proposed)
    with writing(store) as commit:
        if proposed and store.head() is None:
            commit(Batch(settings=proposed))
        settings = require_head(store).settings
        require_compatible(wanted, settings)
        progress.begin("Indexing", "passages", source.size)
        with closing(Workers(settings, encoder, extractor)) as workers:
            changed = _changed(store, source.items, settings.passage_words, outcome, progress)
            for cuts in _batches(changed):
                _store_batch(store, commit, workers, cuts, outcome, progress)
            outcome.usage = workers.usage
        find_synonyms(store, commit, progress)
        outcome.revision = require_head(store).revision
    return outcome


def delete_documents(store: Store, ids: Sequence[str], progress: Progress) -> Outcome:
    require_head(store)
    with writing(store) as commit:
        ids = list(dict.fromkeys(ids))
        known = store.fingerprints(ids)
        present = [id for id in ids if id in known]
        for start in range(0, len(present), BATCH_PASSAGES):
            commit(plan_batch(store, [], present[start : start + BATCH_PASSAGES], lambda names: []))
        find_synonyms(store, commit, progress)
        missing = [Failure(id, "not_found", f"No document has the id {id!r}.") for id in ids if id not in known]
        return Outcome(deleted=len(present), failed=missing, revision=require_head(store).revision)


def _changed(
    store: Store, items: Iterable[Item], passage_words: int, outcome: Outcome, progress: Progress
) -> Iterator[_Cut]:
    """The documents that need work. The others are counted or listed in `outcome`."""
    seen: dict[str, str] = {}
    stream = iter(items)
    while group := list(islice(stream, _LOOKUP)):
        stored = store.fingerprints([item.read.id for item in group if isinstance(item.read, Document)])
        for read, place, size in group:
            if isinstance(read, Failure):
                outcome.failed.append(read)
                progress.advance(0, size)
                continue
            fingerprint = digest(read.title, read.text, read.source, read.metadata)
            if seen.get(read.id, fingerprint) != fingerprint:
                message = f"{place}: the id {read.id!r} was already used by a different document, which is kept."
                outcome.failed.append(Failure(read.id, "duplicate_id", message))
            elif read.id in seen or stored.get(read.id) == fingerprint:
                outcome.unchanged += 1
            else:
                outcome.updated += read.id in stored
                outcome.added += read.id not in stored
                # A title with no text is still something to find.
                spans = cut_passages(read.text, passage_words) or ([(0, 0)] if read.title else [])
                yield _Cut(read, fingerprint, spans, size)
                size = 0
            seen.setdefault(read.id, fingerprint)
            progress.advance(0, size)


def _batches(cuts: Iterable[_Cut]) -> Iterator[list[_Cut]]:
    batch, passages = [], 0
    for cut in cuts:
        batch.append(cut)
        passages += len(cut.spans) or 1
        if passages >= BATCH_PASSAGES:
            yield batch
            batch, passages = [], 0
    if batch:
        yield batch


def _store_batch(
    store: Store, commit: Commit, workers: Workers, cuts: list[_Cut], outcome: Outcome, progress: Progress
) -> None:
    inputs, sizes = {}, dict[str, float]()
    for document, _, spans, size in cuts:
        for start, end in spans:
            content = workers.content_key(document.heading, document.text[start:end])
            inputs[content] = (document.heading, document.text[start:end])
            sizes[content] = sizes.get(content, 0) + size / len(spans)
    done = store.model_work(inputs)
    progress.advance(len(done), sum(sizes[content] for content in done))
    todo = [content for content in inputs if content not in done]
    for start in range(0, len(todo), _STRIDE):
        stride = todo[start : start + _STRIDE]
        done.update(zip(stride, workers.analyse([inputs[content] for content in stride]), strict=True))
        names = {mention.entity: mention.name for content in stride for mention in done[content][1].mentions}
        known = {entity.id for entity in store.entities(names)}
        workers.start_names(name for id, name in names.items() if id not in known)
        progress.advance(len(stride), sum(sizes[content] for content in stride))

    documents = []
    for document, fingerprint, spans, _ in cuts:
        passages, repeats = [], Counter[str]()
        for start, end in spans:
            text = document.text[start:end]
            content = workers.content_key(document.heading, text)
            repeats[text] += 1
            id = digest("passage", document.id, text, repeats[text])
            passages.append(Passage(id, start, end, text, content, *done[content]))
        if failure := next((p.extraction.failure for p in passages if p.extraction.failure), None):
            message = f"{document.id}: extraction failed ({failure}). The text is searchable; index again to retry."
            outcome.failed.append(Failure(document.id, "extraction_failed", message))
        documents.append(IndexedDocument(document, "" if failure else fingerprint, tuple(passages)))
    commit(plan_batch(store, documents, [], workers.encode_names))
