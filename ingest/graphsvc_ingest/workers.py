"""The model work of indexing: extraction on the calling thread, beside encoding on a thread per core."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.keys import digest, name_key
from graphsvc_core.models.encoder import Encoder, encode_name, encoding_threads, passage_input, require_same_encoder
from graphsvc_core.records import CollectionSettings, Extraction
from graphsvc_ingest.extractors import extractor_signature
from graphsvc_ingest.extractors.protocol import Extractor


class Workers:
    """Loads each model at its first use, so that a run with nothing new loads none."""

    def __init__(
        self,
        settings: CollectionSettings,
        encoder: Callable[[], Encoder],
        extractor: Callable[[CollectionSettings], Extractor],
    ) -> None:
        self._settings = settings
        self._load_encoder = encoder
        self._load_extractor = extractor
        self._pool = ThreadPoolExecutor(encoding_threads(), "graphsvc-encoder")
        self._names: dict[str, Future[NDArray[np.int8]]] = {}
        self.usage = {"passages_extracted": 0, "passages_encoded": 0, "names_encoded": 0}

    def content_key(self, title: str, text: str) -> str:
        """Equal for passages whose stored model work is interchangeable."""
        return digest(extractor_signature(self._settings), title, text)

    def analyse(self, passages: Sequence[tuple[str, str]]) -> Iterator[tuple[bytes, Extraction]]:
        """The vector and the extraction of each (title, text), in order."""
        if not passages:
            return
        encoder, extractor = self._encoder, self._extractor
        vectors = self._pool.map(lambda passage: encoder.encode(passage_input(*passage)), passages)
        for title, text in passages:
            try:
                extraction = extractor.extract(title, text)
            except Exception as error:  # one odd passage must not end a job of hours; it is listed and retried
                extraction = Extraction(failure=f"{type(error).__name__}: {error}")
            self.usage["passages_extracted"] += 1
            self.usage["passages_encoded"] += 1
            yield next(vectors).astype("<f4").tobytes(), extraction

    def start_names(self, names: Iterable[str]) -> None:
        """Encode in the background. Vectors are of the key, so they stay valid when an entity's spelling changes."""
        for key in map(name_key, names):
            if key not in self._names:
                self._names[key] = self._pool.submit(encode_name, self._encoder, key)
                self.usage["names_encoded"] += 1

    def encode_names(self, names: list[str]) -> list[bytes]:
        self.start_names(names)
        return [self._names.pop(name_key(name)).result().tobytes() for name in names]

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    @cached_property
    def _encoder(self) -> Encoder:
        encoder = self._load_encoder()
        require_same_encoder(encoder, self._settings)
        return encoder

    @cached_property
    def _extractor(self) -> Extractor:
        return self._load_extractor(self._settings)
