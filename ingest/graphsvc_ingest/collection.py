"""Choosing the settings of a new collection, and holding later runs to them."""

import logging

from graphsvc_core.errors import SettingsConflictError, UsageError
from graphsvc_core.models.encoder import Encoder
from graphsvc_core.records import CollectionSettings
from graphsvc_core.settings import Settings
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, has_default_pipeline
from graphsvc_ingest.passages import DEFAULT_PASSAGE_WORDS

log = logging.getLogger("graphsvc")


def choose_extractor(wanted: Settings) -> tuple[str, str | None]:
    """The extractor and its spaCy pipeline. `auto` takes the first that is set up, and says which."""
    extractor: str = wanted.extractor
    if extractor in ("names", "llm") and wanted.spacy_model:
        raise UsageError("--spacy-model is for the parser extractor. Drop it, or use --extractor parser.")
    if extractor == "auto" and (wanted.llm_model or wanted.llm_url) and not wanted.spacy_model:
        extractor = "llm"
        log.info("Using the llm extractor (%s).", wanted.llm_model or "no model is named")
    elif extractor == "auto" and (wanted.spacy_model or has_default_pipeline()):
        extractor = "parser"
        log.info("Using the parser extractor (%s).", wanted.spacy_model or DEFAULT_SPACY_MODEL)
    elif extractor == "auto":
        extractor = "names"
        log.warning(
            "Using the names extractor, as spaCy's English pipeline is not installed. For fuller facts, "
            "run `python -m spacy download %s` and `graphsvc rebuild --extractor parser`.",
            DEFAULT_SPACY_MODEL,
        )
    return extractor, (wanted.spacy_model or DEFAULT_SPACY_MODEL) if extractor == "parser" else None


def new_settings(wanted: Settings, encoder: Encoder | None) -> CollectionSettings:
    """Without an encoder, the settings serve an estimate only."""
    extractor, spacy_model = choose_extractor(wanted)
    return CollectionSettings(
        encoder=encoder.name if encoder else "",
        encoder_digest=encoder.digest if encoder else "",
        dimensions=encoder.dimensions if encoder else 0,
        extractor=extractor,
        spacy_model=spacy_model,
        passage_words=DEFAULT_PASSAGE_WORDS if wanted.passage_words is None else wanted.passage_words,
    )


def require_compatible(wanted: Settings, stored: CollectionSettings) -> None:
    for flag, asked, kept in (
        ("--extractor", None if wanted.extractor == "auto" else wanted.extractor, stored.extractor),
        ("--spacy-model", wanted.spacy_model, stored.spacy_model),
        ("--passage-words", wanted.passage_words, stored.passage_words),
    ):
        if asked is not None and asked != kept:
            fix = "Keep to that (--triples needs 0)" if flag == "--passage-words" else "Move it with `graphsvc rebuild`"
            raise SettingsConflictError(
                f"The collection {wanted.collection_name!r} was built with {flag} {'unset' if kept is None else kept}, "
                f"not {asked}. {fix}, or index into another --collection."
            )
