"""The models of an indexing job. Local ones share a thread per core; LLM calls have threads of their own."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from graphsvc_core.errors import GraphsvcError
from graphsvc_core.keys import name_key
from graphsvc_core.models.encoder import Encoder, encode_name, encoding_threads, passage_input, require_same_encoder
from graphsvc_core.models.llm import Llm
from graphsvc_core.records import CollectionSettings, Extraction
from graphsvc_ingest.extractors import content_key, extractor_signature
from graphsvc_ingest.extractors.llm import LlmExtractor
from graphsvc_ingest.extractors.protocol import Extractor


class Models(NamedTuple):
    encoder: Callable[[], Encoder]
    local_extractor: Callable[[CollectionSettings], Extractor]
    llm: Llm


class Workers:
    """Loads each model at its first use, so that a run with nothing new loads none."""

    def __init__(self, settings: CollectionSettings, models: Models) -> None:
        self._settings = settings
        self._models = models
        self.llm = models.llm
        self._signature = extractor_signature(settings, models.llm)
        self._pool = ThreadPoolExecutor(encoding_threads(), "graphsvc-model")
        self._blas = threadpool_limits(1, "blas")  # the pool already fills the cores
        self._usage = {"passages_extracted": 0, "passages_encoded": 0, "names_encoded": 0}

    @property
    def usage(self) -> dict[str, float]:
        return {**self._usage, **self.llm.usage}

    def content_key(self, title: str, text: str) -> str:
        return content_key(self._signature, title, text)

    def start_vector(self, title: str, text: str) -> Callable[[], bytes]:
        future = self._pool.submit(self._encoder.encode, passage_input(title, text))
        self._usage["passages_encoded"] += 1
        return lambda: future.result().astype("<f4").tobytes()

    def start_extraction(self, title: str, text: str) -> Callable[[], Extraction]:
        extractor = self._extractor
        if isinstance(extractor, LlmExtractor):
            finish = extractor.start(title, text)
        else:
            finish = self._pool.submit(extractor.extract, title, text).result

        def result() -> Extraction:
            try:
                extraction = finish()
            except GraphsvcError:
                raise
            except Exception as error:  # one odd passage must not end a job of hours; it is listed and retried
                extraction = Extraction(failure=f"{type(error).__name__}: {error}")
            self._usage["passages_extracted"] += 1
            return extraction

        return result

    def encode_names(self, names: list[str]) -> list[bytes]:
        """Vectors are of the key, so they stay valid when an entity's spelling changes."""
        encoder = self._encoder
        self._usage["names_encoded"] += len(names)
        return list(self._pool.map(lambda name: encode_name(encoder, name_key(name)).tobytes(), names))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)
        self._blas.restore_original_limits()

    @cached_property
    def _encoder(self) -> Encoder:
        encoder = self._models.encoder()
        require_same_encoder(encoder, self._settings)
        return encoder

    @cached_property
    def _extractor(self) -> Extractor | LlmExtractor:
        return load_extractor(self._settings, self._models)


def load_extractor(settings: CollectionSettings, models: Models) -> Extractor | LlmExtractor:
    if settings.extractor != "llm":
        return models.local_extractor(settings)
    models.llm.require("The llm extractor")
    return LlmExtractor(models.llm)
