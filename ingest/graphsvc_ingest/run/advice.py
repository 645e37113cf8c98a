"""Noticing that a collection's settings do not suit its text, and saying so once."""

import logging
from collections.abc import Iterable

from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER
from graphsvc_core.records import CollectionSettings, IndexedDocument, Passage
from graphsvc_ingest.english import is_foreign

MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_FOREIGN_SHARE = 0.2
_BARE_SHARE = 1 / 3
_FEWEST_BARE = 3

log = logging.getLogger("graphsvc")


class Advice:
    def __init__(self, settings: CollectionSettings) -> None:
        self._fixes = []
        if settings.encoder == DEFAULT_ENCODER:
            self._fixes.append(f"--encoder {MULTILINGUAL_ENCODER}")
        if (settings.spacy_model or "").startswith("en_"):
            self._fixes.append("--spacy-model with a pipeline for its language (or --extractor names)")
        self._passages = self._foreign = self._bare = 0

    def observe(self, documents: Iterable[IndexedDocument]) -> None:
        for passage in (passage for indexed in documents for passage in indexed.passages):
            self._passages += 1
            self._foreign += bool(self._fixes) and is_foreign(passage.text)
            self._bare += _is_bare(passage)

    def give(self) -> None:
        if self._foreign > _FOREIGN_SHARE * self._passages:
            log.warning(
                "%d of %d passages are not in English, which the default models are made for. For better results, "
                "run `graphsvc rebuild` with %s.",
                *(self._foreign, self._passages, " and ".join(self._fixes)),
            )
        elif self._bare >= _FEWEST_BARE and self._bare > _BARE_SHARE * self._passages:
            log.warning(
                "%d of %d passages have no named entity, so the graph has little to join them by. List your field's "
                "terms with --vocabulary, or use a --spacy-model that knows them.",
                *(self._bare, self._passages),
            )


def _is_bare(passage: Passage) -> bool:
    """A subject that was taken from the title alone does not count."""
    text = passage.text.casefold()
    return not passage.extraction.failure and not any(
        mention.label or (mention.kind == "name" and (not mention.about or mention.name.casefold() in text))
        for mention in passage.extraction.mentions
    )
