"""Passages to names and triples. resolution/ makes entities and facts of those."""

import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from graphsvc_core.errors import ModelError
from graphsvc_core.models.hub import pipeline_folder
from graphsvc_core.models.llm.calls import Llm
from graphsvc_core.records import CollectionSettings
from graphsvc_core.schema import load_schema
from graphsvc_core.text.keys import digest
from graphsvc_ingest.extractors.llm.prompts import prompts_digest
from graphsvc_ingest.extractors.names import NamesExtractor
from graphsvc_ingest.extractors.protocol import Extractor
from graphsvc_ingest.extractors.tagging.tagger import load_tagger

DEFAULT_SPACY_MODEL = "en_core_web_sm"
# Raise it when an extractor's rules change, so that their earlier output is no longer reused.
_RULES_VERSION = 3
_LLM_RULES_VERSION = 2


def extractor_signature(settings: CollectionSettings, llm: Llm) -> str:
    """All that an extraction depends on, besides its passage."""
    if settings.extractor == "llm":
        prompts = prompts_digest(load_schema(settings.schema))
        return f"llm/{llm.signature}/{prompts}/{_LLM_RULES_VERSION}/{settings.spacy_model}/{_RULES_VERSION}"
    return f"{settings.extractor}/{settings.spacy_model}/{_RULES_VERSION}"


def content_key(signature: str, context: str, text: str) -> str:
    """Equal for passages whose stored model work is interchangeable."""
    return digest(signature, context, text)


def has_default_pipeline(models: Path | None = None) -> bool:
    return bool(find_spec(DEFAULT_SPACY_MODEL) or (models and pipeline_folder(models, DEFAULT_SPACY_MODEL).is_dir()))


def keep_torch_out(settings: CollectionSettings) -> None:
    """For a process that only extracts. spaCy imports torch wherever it is installed, which takes 500 MB."""
    if settings.spacy_model == DEFAULT_SPACY_MODEL:  # another may need it
        sys.modules.setdefault("torch", None)  # type: ignore[arg-type]


def load_local_extractor(settings: CollectionSettings, models: Path | None) -> Extractor:
    """For an LLM, this is the extractor whose findings it adds to."""
    beneath = "parser" if settings.spacy_model else "names"
    extractor = beneath if settings.extractor == "llm" else settings.extractor
    return _loaded(extractor, settings.spacy_model or DEFAULT_SPACY_MODEL, models)


@cache
def _loaded(extractor: str, spacy_model: str, models: Path | None) -> Extractor:
    """Once in a process, however many collections it opens."""
    if extractor == "names":
        return NamesExtractor(load_tagger(models))
    if extractor == "parser":
        from graphsvc_ingest.extractors.parsing.pipelines import load_parser  # spaCy takes seconds to import

        return load_parser(spacy_model, models)
    raise ModelError(f"The collection was built with the extractor {extractor!r}. Upgrade graphsvc to use it.")
