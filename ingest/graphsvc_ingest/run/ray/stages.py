"""What runs on the cluster. Each stage adds to a parcel, and gives the same if it is run again."""

import logging
import pickle
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.metadata import distributions
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphsvc_core.errors import ClusterError, GraphsvcError, InputError
from graphsvc_core.models.encoders.encoder import Encoder, passage_input
from graphsvc_core.models.encoders.loading import stored_encoder
from graphsvc_core.records import CollectionSettings, Document, Failure
from graphsvc_core.settings import Settings
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.extractors import keep_torch_out, load_local_extractor
from graphsvc_ingest.extractors.protocol import Extractor, Findings, failed_extraction
from graphsvc_ingest.passages import passage_spans
from graphsvc_ingest.readers.files import read_file
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.records import Item

_PASSAGES = 32  # the most in a parcel
_ITEMS = 500  # likewise
_KEPT_NAMES = 50_000  # vectors that an actor remembers
_MOST_WARNINGS = 10_000  # for one document

Rows = Mapping[str, Any]


class Order(NamedTuple):
    """A file to read. With `wanted`, only those documents are sent back, with model work under the ids given."""

    file: File
    wanted: Mapping[str, str] | None = None


@dataclass(slots=True)
class Piece:
    """A passage and its model work."""

    document_id: str
    heading: str
    text: str
    findings: Findings | None = None
    vector: bytes | None = None
    names: dict[str, bytes] = field(default_factory=dict)  # vectors, by key


@dataclass(slots=True)
class Parcel:
    """A `None` among the items ends a file. A document comes with its last pieces, or after them."""

    items: list[Item | str | None] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    error: GraphsvcError | None = None


def packed(value: object) -> Rows:
    """As one row. Ray's own messages are pickles too, and none is stored."""
    return {"pickle": np.array([pickle.dumps(value)], object)}


def unpacked(rows: Rows) -> Iterator[Any]:
    return map(pickle.loads, rows["pickle"])


def releases(*packages: str) -> dict[str, str]:
    """Of those that are installed."""
    return {name: found.version for name in packages for found in islice(distributions(name=name), 1)}


def _mismatch(expected: Mapping[str, str]) -> ClusterError | None:
    """Another release could read or extract otherwise, and its work would be stored as this one's."""
    own = releases(*expected)
    for name, version in expected.items():
        if own.get(name) != version:
            return ClusterError(f"A Ray node has {name} {own.get(name, 'missing')}, and not {version}. Install that.")
    return None


def read(rows: Rows, passage_words: int, expected: Mapping[str, str]) -> Iterator[Rows]:
    parcel = Parcel(error=_mismatch(expected))
    for order in (order for orders in unpacked(rows) for order in orders):
        for part in _parts(order, passage_words):
            if isinstance(part, Piece):
                parcel.pieces.append(part)
            else:
                parcel.items.append(part)
            if len(parcel.pieces) >= _PASSAGES or len(parcel.items) >= _ITEMS:
                yield packed(parcel)
                parcel = Parcel()
    yield packed(parcel)


def _parts(order: Order, words: int) -> Iterator[Item | Piece | str | None]:
    file = order.file
    wanted = dict(order.wanted or {})
    if not _is_as_found(file):
        message = f"{file.path}: a Ray node lacks it, or has another size or date. Every node needs the same files."
        yield Item(Failure(file.id, InputError.code, storable(message)), file.id)
        yield None
        return
    with _warnings() as records:
        for item in read_file(file):
            yield from (record.getMessage() for record in records)
            records.clear()
            if order.wanted is None or not isinstance(document := item.read, Document):
                yield item
            elif id := wanted.pop(document.id, None):
                for start, end in passage_spans(document, words):
                    yield Piece(id, document.heading, document.text[start:end])
                yield item
        yield from (record.getMessage() for record in records)
    yield None


def _is_as_found(file: File) -> bool:
    try:
        status = file.path.stat()
    except OSError:
        return False
    return (status.st_size, int(status.st_mtime)) == (file.status.st_size, int(file.status.st_mtime))


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    log = logging.getLogger("graphsvc.readers")
    handler = BufferingHandler(_MOST_WARNINGS)
    log.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        log.removeHandler(handler)


class _ModelStage(ABC):
    """An actor. It loads its model once, at the first passage, so that the job hears why if it cannot."""

    def __init__(self, settings: CollectionSettings, models: Path | None, expected: Mapping[str, str]) -> None:
        self._settings = settings
        self._models = models
        self._mismatch = _mismatch(expected)

    def __call__(self, rows: Rows) -> Iterator[Rows]:
        for parcel in unpacked(rows):
            parcel.error = parcel.error or self._mismatch
            try:
                for piece in parcel.pieces:
                    self._work_on(piece)
            except GraphsvcError as error:
                parcel = Parcel(error=error)
            yield packed(parcel)

    @abstractmethod
    def _work_on(self, piece: Piece) -> None:
        """Adds this stage's work to `piece`."""


class Extract(_ModelStage):
    def _work_on(self, piece: Piece) -> None:
        extractor = self._extractor
        try:
            piece.findings = extractor.extract(piece.heading, piece.text)
        except Exception as error:
            piece.findings = failed_extraction(error)

    @cached_property
    def _extractor(self) -> Extractor:
        keep_torch_out(self._settings)
        return load_local_extractor(self._settings, self._models)


class Encode(_ModelStage):
    def _work_on(self, piece: Piece) -> None:
        encoder = self._encoder
        piece.vector = encoder.passages([passage_input(piece.heading, piece.text)]).astype("<f4").tobytes()
        names, triples = piece.findings[:2] if piece.findings else ((), ())
        every = (*names, *(end for triple in triples for end in (triple.subject, triple.object)))
        keys = {name_key(name.text) for name in every if name.kind != "pronoun" and any(map(str.isalpha, name.text))}
        piece.names = {key: _name_vector(encoder, key) for key in keys}

    @cached_property
    def _encoder(self) -> Encoder:
        return stored_encoder(self._settings, Settings(models=self._models))


@lru_cache(_KEPT_NAMES)
def _name_vector(encoder: Encoder, key: str) -> bytes:
    return encoder.names([key]).tobytes()
