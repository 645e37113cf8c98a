"""The models of an indexing job. Local ones share the cores; LLM calls have threads of their own."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from graphsvc_core.errors import GraphsvcError
from graphsvc_core.models.encoders.encoder import Encoder, encoding_threads, passage_input
from graphsvc_core.models.encoders.loading import default_encoder, stored_encoder
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.patience import work_for_job
from graphsvc_core.records import CollectionSettings, Document
from graphsvc_core.schema import load_schema
from graphsvc_core.settings import Settings
from graphsvc_ingest.extractors import content_key, extractor_signature, load_local_extractor
from graphsvc_ingest.extractors.llm.extractor import LlmExtractor
from graphsvc_ingest.extractors.protocol import Extractor, Findings, failed_extraction
from graphsvc_ingest.run.contexts import contexts_of
from graphsvc_ingest.run.extraction_pool import ExtractionPool
from graphsvc_ingest.run.rationing import unafforded
from graphsvc_ingest.run.vectors import VectorWork


class Models(NamedTuple):
    """What a job's models are loaded from."""

    wanted: Settings
    llm: Llm


class Workers:
    """Loads each model at its first use, so that a run with nothing new loads none."""

    def __init__(self, settings: CollectionSettings, models: Models) -> None:
        self.settings = settings
        self._models = models
        self.llm = models.llm
        self._signature = extractor_signature(settings, models.llm)
        self._ended = threading.Event()
        self._pool = ThreadPoolExecutor(encoding_threads(), "graphsvc-model", work_for_job, (self._ended,))
        self._blas = threadpool_limits(1, "blas")  # the pool already fills the cores
        self.vectors = VectorWork(self._pool, lambda: stored_encoder(settings, models.wanted), settings.dimensions)
        self._extractor: ExtractionPool | LlmExtractor | None = None
        self._extracted = 0
        self._unafforded: set[tuple[str, str]] = set()

    @property
    def usage(self) -> dict[str, float]:
        return {"passages_extracted": self._extracted, **self.vectors.usage, **self.llm.usage}

    def default_encoder(self) -> Encoder:
        return default_encoder(self._models.wanted)

    def content_keys(self, document: Document, spans: Sequence[tuple[int, int]]) -> list[str]:
        return [content_key(self._signature, *passage) for passage in self.passages_of(document, spans)]

    def passages_of(self, document: Document, spans: Sequence[tuple[int, int]]) -> list[tuple[str, str]]:
        """Return the context and the text of each span, as the extractor takes them."""
        texts = (document.text[start:end] for start, end in spans)
        return list(zip(contexts_of(self.settings, document, spans), texts, strict=True))

    @property
    def is_rationed(self) -> bool:
        return self.settings.extractor == "llm" and self.llm.budget is not None

    def ration(self, passages: Sequence[tuple[str, str]]) -> None:
        """Decide which of the passages that are to come the budget is spent on."""
        if passages and isinstance(extractor := self._loaded_extractor(), LlmExtractor):
            self._unafforded = unafforded(extractor, self.llm, passages)

    def start_vector(self, title: str, text: str) -> Callable[[], bytes]:
        return self.vectors.start(passage_input(title, text))

    def start_extraction(self, context: str, text: str) -> Callable[[], Findings]:
        extractor = self._loaded_extractor()
        if isinstance(extractor, LlmExtractor):
            finish = extractor.start(context, text, is_afforded=(context, text) not in self._unafforded)
        else:
            finish = extractor.start(context, text)

        def result() -> Findings:
            try:
                extraction = finish()
            except GraphsvcError:
                raise
            except Exception as error:
                extraction = failed_extraction(error)
            self._extracted += 1
            return extraction

        return result

    def close(self) -> None:
        self._ended.set()
        self._pool.shutdown(cancel_futures=True)
        if isinstance(self._extractor, ExtractionPool):
            self._extractor.close()
        self._blas.restore_original_limits()

    def _loaded_extractor(self) -> ExtractionPool | LlmExtractor:
        self._extractor = self._extractor or self._new_extractor()
        return self._extractor

    def _new_extractor(self) -> ExtractionPool | LlmExtractor:
        loaded = load_extractor(self.settings, self._models)
        if isinstance(loaded, LlmExtractor):
            return loaded
        return ExtractionPool(self._pool, self.settings, self._models.wanted.models)


def load_extractor(settings: CollectionSettings, models: Models) -> Extractor | LlmExtractor:
    if settings.extractor != "llm":
        return load_local_extractor(settings, models.wanted.models)
    models.llm.require("The llm extractor")
    return LlmExtractor(models.llm, load_local_extractor(settings, models.wanted.models), load_schema(settings.schema))
