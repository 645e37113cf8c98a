"""A job's encoding: on the job's threads, in batches of the size that the model prefers."""

from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from dataclasses import replace
from functools import cached_property

from graphsvc_core.models.encoders.encoder import Encoder, Vectors
from graphsvc_core.portions import portions
from graphsvc_core.records import Extraction, Failure
from graphsvc_core.text.keys import is_local, name_key

NO_VECTOR = "the embedding endpoint refused a passage"
_NAMES_PER_TASK = 16  # at least: handing a thread one name costs a tenth of encoding it


def checked(vector: bytes, extraction: Extraction) -> Extraction:
    """A passage that got no vector counts as failed, so that it is listed and tried again."""
    return extraction if any(vector) else replace(extraction, failure=NO_VECTOR)


def needs_vector(id: str, name: str) -> bool:
    """A number and a local name are near to nothing."""
    return any(map(str.isalpha, name)) and not is_local(id, name)


def no_vector(id: str) -> Failure:
    return Failure(id, "encoding_failed", f"{id}: {NO_VECTOR}. Its words are searchable; index it again to retry.")


class _Batch:
    def __init__(self, pool: Executor, encoder: Encoder) -> None:
        self.texts: list[str] = []
        self.future: Future[Vectors] | None = None
        self._pool = pool
        self._encoder = encoder

    def start(self) -> "Future[Vectors]":
        self.future = self.future or self._pool.submit(self._encoder.passages, self.texts)
        return self.future


class VectorWork:
    """For one thread to use. Loads the encoder at its first use."""

    def __init__(self, pool: Executor, load: Callable[[], Encoder], dimensions: int) -> None:
        self._dimensions = dimensions
        self._pool = pool
        self._load = load
        self._open: _Batch | None = None
        self.usage = Counter(passages_encoded=0, names_encoded=0)

    def start(self, text: str) -> Callable[[], bytes]:
        """A passage's batch starts when it is full, or when one of its vectors is asked for."""
        batch = self._open if self._open and not self._open.future else _Batch(self._pool, self._encoder)
        self._open = batch
        row = len(batch.texts)
        batch.texts.append(text)
        if len(batch.texts) >= self._encoder.model.batch:
            batch.start()
        self.usage["passages_encoded"] += 1
        return lambda: bytes(batch.start().result()[row].astype("<f4").tobytes())

    def passages(self, texts: list[str]) -> list[bytes]:
        return [finish() for finish in [self.start(text) for text in texts]]

    def names(self, names: Mapping[str, str], known: Mapping[str, bytes] | None = None) -> list[bytes]:
        """`names` are by id. Vectors are of the key, so they outlast a change of spelling. `known` has some by key."""
        keys = [name_key(name) * needs_vector(id, name) for id, name in names.items()]
        self.usage["names_encoded"] += sum(map(bool, keys))
        vectors = {"": bytes(self._dimensions), **(known or {})}
        if missing := [key for key in keys if key not in vectors]:
            batches = self._pool.map(
                self._encoder.names, portions(missing, max(self._encoder.model.batch, _NAMES_PER_TASK))
            )
            vectors.update(zip(missing, (vector.tobytes() for batch in batches for vector in batch), strict=True))
        return [vectors[key] for key in keys]

    @cached_property
    def _encoder(self) -> Encoder:
        return self._load()
