"""Vectors of facts. Only `hipporag2` needs them, so they are made on its first use and kept beside the snapshots."""

import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from graphsvc.snapshot.arrays import Array, locate
from graphsvc.snapshot.phrases import word_hashes
from graphsvc.snapshot.view import View
from graphsvc_core.files.arrays import load_arrays, save_arrays
from graphsvc_core.files.private import private_folder
from graphsvc_core.models.encoders.encoder import encoding_threads
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.text.keys import digest, name_key

_VERSION = 2

log = logging.getLogger("graphsvc")


def fact_vectors(view: View, folder: Path, progress: Progress) -> tuple[Array, Array]:
    """Return the row of each of the snapshot's facts among the distinct facts, and their vectors."""
    snapshot = view.snapshot
    encoder = view.encoder()
    facts = view.snapshot.facts.values
    rows = np.flatnonzero(snapshot.facts.lengths())
    predicates = (predicate for row in rows.tolist() for predicate in snapshot.predicates(row))
    texts = [
        f"{name_key(snapshot.name(subject))} {predicate} {name_key(snapshot.name(object))}"
        for subject, predicate, object in zip(
            facts["subject"].tolist(), predicates, facts["object"].tolist(), strict=True
        )
    ]
    keys, positions, fact_rows = np.unique(word_hashes(texts), return_index=True, return_inverse=True)
    vectors = np.zeros((len(keys), encoder.dimensions), np.float16)
    missing = np.arange(len(keys))
    path = folder / f"fact-vectors-v{_VERSION}-{digest(encoder.model.digest, encoder.passage_prefix)}"
    if saved := load_arrays(path):
        rows = locate(saved["keys"], keys)
        vectors[rows >= 0] = saved["vectors"][rows[rows >= 0]]
        missing = np.flatnonzero(rows < 0)
    if len(missing):
        progress.begin("Encoding facts for hipporag2", "facts", len(missing))
        pool = ThreadPoolExecutor(encoding_threads())
        try:
            batches = list(portions(missing.tolist(), encoder.model.batch))
            encoded = pool.map(lambda batch: encoder.passages([texts[at] for at in positions[batch]]), batches)
            for batch, found in zip(batches, encoded, strict=True):
                vectors[batch] = found
                progress.advance(len(batch), len(batch))
        finally:
            pool.shutdown(cancel_futures=True)
        _save(path, keys, vectors)
    return fact_rows, vectors.astype(np.float32)


def _save(path: Path, keys: Array, vectors: Array) -> None:
    try:
        private_folder(path.parent)
        save_arrays(path, {"keys": keys, "vectors": vectors})
    except OSError as error:
        log.warning(
            "The fact vectors cannot be saved in %s (%s); each start encodes them.", path.parent, error.strerror
        )
