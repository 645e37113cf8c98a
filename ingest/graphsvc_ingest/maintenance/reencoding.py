"""Moving a collection to another encoder, without extracting again.

All vectors are first made into a local file, while searches go on as before and a stopped job loses nothing. Only then
are they written to the store, which takes little time. The collection is marked as `reencoding` meanwhile.
"""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from graphsvc_core.errors import StoreError
from graphsvc_core.files.private import private_file, private_folder
from graphsvc_core.models.encoders.encoder import passage_input
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.records import CollectionSettings, Entity, Failure, IndexedDocument, Passage
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.text.keys import digest, entity_id
from graphsvc_ingest.run.vectors import VectorWork, checked, needs_vector, no_vector

_VERSION = 1
_DOCUMENTS = 100
_ENTITIES = 2000

Encode = Callable[[str, list[str]], list[bytes]]


def reencode(
    store: Store, commit: Commit, settings: CollectionSettings, work: VectorWork, progress: Progress
) -> list[Failure]:
    """Gives the collection `settings`, whose encoder `work` has. Returns the documents that it refuses."""
    counts = store.counts()
    failed = []
    name = digest(settings.encoder, settings.encoder_digest, settings.query_prefix, settings.passage_prefix)
    with _kept(store.cache_dir / f"vectors-v{_VERSION}-{name}.sqlite") as db:
        encode = partial(_encode, db, {"passage": work.passages, "name": partial(_encode_names, work)})
        for stage, deliver in (("Encoding", None), ("Storing vectors", commit)):
            progress.begin(stage, "texts", counts.passages + counts.entities)
            if deliver:
                deliver(Batch(settings=replace(settings, reencoding=True)))
            for batch in _batches(store, encode):
                if deliver:
                    deliver(batch)
                    failed += [no_vector(d.document.id) for d in batch.documents if not _has_vectors(d)]
                done = len(batch.entities) + sum(len(indexed.passages) for indexed in batch.documents)
                progress.advance(done, done)
        commit(Batch(settings=settings))
    return failed


def _batches(store: Store, encode: Encode) -> Iterator[Batch]:
    for documents in portions(store.documents(), _DOCUMENTS):
        yield Batch(documents=_with_vectors(documents, encode))
    for entities in portions(store.entities(), _ENTITIES):
        vectors = encode("name", [entity.name * needs_vector(entity.id, entity.name) for entity in entities])
        yield Batch(entities=[Entity(e.id, e.name, vector) for e, vector in zip(entities, vectors, strict=True)])


def _encode_names(work: VectorWork, names: list[str]) -> list[bytes]:
    ids = list(map(entity_id, names))
    vectors = dict(zip(dict.fromkeys(ids), work.names(dict(zip(ids, names, strict=True))), strict=True))
    return [vectors[id] for id in ids]


def _with_vectors(documents: Sequence[IndexedDocument], encode: Encode) -> list[IndexedDocument]:
    texts = [passage_input(indexed.document.heading, p.text) for indexed in documents for p in indexed.passages]
    vectors = (vector for part in portions(texts, _ENTITIES) for vector in encode("passage", part))
    encoded = [replace(d, passages=tuple(_with_vector(p, next(vectors)) for p in d.passages)) for d in documents]
    return [indexed if _has_vectors(indexed) else replace(indexed, fingerprint="") for indexed in encoded]


def _with_vector(passage: Passage, vector: bytes) -> Passage:
    return replace(passage, vector=vector, extraction=checked(vector, passage.extraction))


def _has_vectors(indexed: IndexedDocument) -> bool:
    return all(any(passage.vector) for passage in indexed.passages)


def _encode(
    db: sqlite3.Connection, makers: dict[str, Callable[[list[str]], list[bytes]]], kind: str, texts: list[str]
) -> list[bytes]:
    keys = {text: digest(kind, text) for text in texts}
    query = "SELECT vector FROM vectors WHERE key = ?"
    known = {text: vector for text, key in keys.items() for (vector,) in db.execute(query, (key,))}
    missing = [text for text in keys if text not in known]
    known.update(zip(missing, makers[kind](missing), strict=True))
    with db:
        db.executemany("INSERT INTO vectors VALUES (?, ?)", ((keys[text], known[text]) for text in missing))
    return [known[text] for text in texts]


@contextmanager
def _kept(path: Path) -> Iterator[sqlite3.Connection]:
    """A file that stays until the job has succeeded."""
    try:
        private_folder(path.parent)
        with closing(sqlite3.connect(private_file(path))) as db:
            db.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            yield db
        path.unlink()
    except (sqlite3.Error, OSError) as error:
        raise StoreError(
            f"The new vectors cannot be kept in {path} ({error}). Free some space, or delete that file; then run again."
        ) from error
