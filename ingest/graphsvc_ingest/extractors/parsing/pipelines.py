"""Loading a spaCy pipeline, and choosing the `parser` extractor that fits it."""

from pathlib import Path

import spacy
from spacy.language import Language

from graphsvc_core.errors import ModelError
from graphsvc_core.models.hub import pipeline_folder
from graphsvc_ingest.extractors.parsing.parser import ParserExtractor
from graphsvc_ingest.extractors.parsing.quickening import quicken
from graphsvc_ingest.extractors.parsing.universal import UniversalExtractor
from graphsvc_ingest.extractors.protocol import Extractor
from graphsvc_ingest.extractors.tagging.tagger import load_tagger


def load_parser(model: str, models: Path | None) -> Extractor:
    nlp = load_pipeline(model, models)
    quicken(nlp)
    # The English rules are written for the labels of spaCy's own English pipelines.
    english = nlp.lang == "en" and "pobj" in nlp.pipe_labels.get("parser", ())
    if english:
        return ParserExtractor(nlp, load_tagger(models))
    return UniversalExtractor(nlp)


def load_pipeline(model: str, models: Path | None) -> Language:
    """`model` is a package or a folder. One that `models fetch` saved in `models` comes first."""
    saved = pipeline_folder(models, model) if models else None
    try:
        return spacy.load(saved if saved and saved.is_dir() else model, exclude=["lemmatizer"])
    except (OSError, ImportError, ValueError) as error:
        cause = " ".join(str(error).split())[:200] if not isinstance(error, OSError) else "it was not found"
        raise ModelError(
            f"The spaCy pipeline {model} cannot be loaded ({cause}). Install it with `python -m spacy download "
            f"{model}`, or index a new collection with --extractor names."
        ) from error
