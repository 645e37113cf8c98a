"""Choosing the settings of a new collection, and holding later runs to them."""

import logging

from graphsvc_core.errors import SettingsConflictError, UsageError
from graphsvc_core.models.encoder import Encoder
from graphsvc_core.records import CollectionSettings
from graphsvc_core.settings import Settings
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, has_default_pipeline
from graphsvc_ingest.passages import DEFAULT_PASSAGE_WORDS

log = logging.getLogger("graphsvc")


def new_settings(wanted: Settings, encoder: Encoder) -> CollectionSettings:
    extractor: str = wanted.extractor
    if extractor == "names" and wanted.spacy_model:
        raise UsageError("--spacy-model is for the parser extractor. Drop it, or use --extractor parser.")
    if extractor == "auto" and (wanted.spacy_model or has_default_pipeline()):
        extractor = "parser"
        log.info("Using the parser extractor (%s).", wanted.spacy_model or DEFAULT_SPACY_MODEL)
    elif extractor == "auto":
        extractor = "names"
        log.warning(
            "Using the names extractor, as spaCy's English pipeline is not installed. For fuller facts, "
            "run `python -m spacy download %s` and index into a new collection.",
            DEFAULT_SPACY_MODEL,
        )
    return CollectionSettings(
        encoder=encoder.name,
        encoder_digest=encoder.digest,
        dimensions=encoder.dimensions,
        extractor=extractor,
        spacy_model=(wanted.spacy_model or DEFAULT_SPACY_MODEL) if extractor == "parser" else None,
        passage_words=DEFAULT_PASSAGE_WORDS if wanted.passage_words is None else wanted.passage_words,
    )


def require_compatible(wanted: Settings, stored: CollectionSettings) -> None:
    for flag, asked, kept in (
        ("--extractor", None if wanted.extractor == "auto" else wanted.extractor, stored.extractor),
        ("--spacy-model", wanted.spacy_model, stored.spacy_model),
        ("--passage-words", wanted.passage_words, stored.passage_words),
    ):
        if asked is not None and asked != kept:
            raise SettingsConflictError(
                f"The collection {wanted.collection_name!r} was built with {flag} {'unset' if kept is None else kept}, "
                f"not {asked}. Leave the setting out, or index into another --collection."
            )
