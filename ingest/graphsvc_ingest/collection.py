"""Choosing the settings of a new collection, and holding later runs to them."""

import logging
from dataclasses import replace

from graphsvc_core.errors import SettingsConflictError, UsageError
from graphsvc_core.models.encoders.loading import rebuild_command, wanted_encoder
from graphsvc_core.records import GRAPH_VERSION, CollectionSettings
from graphsvc_core.settings import Settings
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, has_default_pipeline
from graphsvc_ingest.passages import DEFAULT_PASSAGE_WORDS

_REBUILD = "Move it with `graphsvc rebuild`"

log = logging.getLogger("graphsvc")


def choose_extractor(wanted: Settings) -> tuple[str, str | None]:
    """The extractor and its spaCy pipeline. `auto` takes the first that is set up, and says which."""
    extractor: str = wanted.extractor
    if extractor == "names" and wanted.spacy_model:
        raise UsageError("--spacy-model is for the parser extractor. Drop it, or use --extractor parser.")
    if extractor == "auto" and (wanted.llm_model or wanted.llm_url) and not wanted.spacy_model:
        extractor = "llm"
        log.info("Using the llm extractor (%s).", wanted.llm_model or "no model is named")
    elif extractor == "auto" and (wanted.spacy_model or has_default_pipeline(wanted.models)):
        extractor = "parser"
        log.info("Using the parser extractor (%s).", wanted.spacy_model or DEFAULT_SPACY_MODEL)
    elif extractor == "auto":
        extractor = "names"
        log.warning(
            "Using the names extractor, as spaCy's English pipeline is not installed. For fuller facts, "
            "run `python -m spacy download %s` and `graphsvc rebuild --extractor parser`.",
            DEFAULT_SPACY_MODEL,
        )
    parses = extractor == "parser" or (
        extractor == "llm" and (wanted.spacy_model or has_default_pipeline(wanted.models))
    )
    return extractor, (wanted.spacy_model or DEFAULT_SPACY_MODEL) if parses else None


def new_settings(wanted: Settings) -> CollectionSettings:
    """As yet without an encoder."""
    passage_words = DEFAULT_PASSAGE_WORDS if wanted.passage_words is None else wanted.passage_words
    return CollectionSettings("", "", 0, *choose_extractor(wanted), passage_words, graph_version=GRAPH_VERSION)


def with_encoder(settings: CollectionSettings, wanted: Settings) -> CollectionSettings:
    encoder = wanted_encoder(wanted)
    is_remote = bool(wanted.encoder_url)
    same = (settings.encoder, settings.encoder_is_remote) == (encoder.name, is_remote)
    return replace(
        settings,
        encoder=encoder.name,
        encoder_digest=settings.encoder_digest
        if same and encoder.model.matches(settings.encoder_digest)
        else encoder.model.digest,
        dimensions=encoder.dimensions,
        encoder_is_remote=is_remote,
        query_prefix=encoder.query_prefix,
        passage_prefix=encoder.passage_prefix,
        reencoding=False,
    )


def require_compatible(wanted: Settings, stored: CollectionSettings) -> None:
    reencode = f"Move it with `{rebuild_command(wanted.encoder or stored.encoder)}`, which extracts nothing again"
    for flag, asked, kept, fix in (
        ("--extractor", None if wanted.extractor == "auto" else wanted.extractor, stored.extractor, _REBUILD),
        ("--spacy-model", wanted.spacy_model, stored.spacy_model, _REBUILD),
        ("--passage-words", wanted.passage_words, stored.passage_words, "Keep to that (--triples needs 0)"),
        ("--encoder", wanted.encoder, stored.encoder, reencode),
        ("the query prefix", wanted.query_prefix, stored.query_prefix, reencode),
        ("the passage prefix", wanted.passage_prefix, stored.passage_prefix, reencode),
    ):
        if asked is not None and asked != kept:
            raise SettingsConflictError(
                f"The collection {wanted.collection_name!r} was built with {flag} "
                f"{'unset' if kept in (None, '') else kept}, not {asked}. {fix}, or index into another --collection."
            )
