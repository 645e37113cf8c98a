"""Loading the encoder that the settings ask for, or the one that a collection was built with."""

import re
import shlex
import threading
from functools import cache
from pathlib import Path

from pydantic import SecretStr

from graphsvc_core.errors import SettingsConflictError, UsageError
from graphsvc_core.models.encoders.encoder import Embedder, Encoder
from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER
from graphsvc_core.records import CollectionSettings
from graphsvc_core.settings import Settings

# Families whose files do not state the prefixes that their makers ask for.
_PREFIXES = {
    r"\be5[-_](small|base|large)(?!.*instruct)": ("query: ", "passage: "),
    r"arctic-embed(2|.*v2)": ("query: ", ""),
    r"\bbge-(small|base|large)(?!-zh)|mxbai-embed|arctic-embed": (
        "Represent this sentence for searching relevant passages: ",
        "",
    ),
    r"embeddinggemma": ("task: search result | query: ", "title: none | text: "),
    r"qwen3-embedding": ("Instruct: Given a question, retrieve passages that answer it\nQuery: ", ""),
    r"nomic-embed-text": ("search_query: ", "search_document: "),
}

_loading = threading.Lock()


def wanted_encoder(wanted: Settings) -> Encoder:
    if wanted.encoder_url and not wanted.encoder:
        raise UsageError("GRAPHSVC_ENCODER_URL is set, but no model is named. Add --encoder NAME.")
    name = wanted.encoder or DEFAULT_ENCODER
    model = _model(name, wanted, remote=bool(wanted.encoder_url))
    usual = next((pair for family, pair in _PREFIXES.items() if re.search(family, name, re.I)), model.prefixes)
    query = usual[0] if wanted.query_prefix is None else wanted.query_prefix
    return Encoder(name, model, query, usual[1] if wanted.passage_prefix is None else wanted.passage_prefix)


def stored_encoder(stored: CollectionSettings, settings: Settings) -> Encoder:
    """An endpoint's address is never stored: a store must not be able to say where questions and keys are sent."""
    if stored.encoder_is_remote and not settings.encoder_url:
        raise UsageError(f"The collection's encoder, {stored.encoder}, is at an endpoint. Set GRAPHSVC_ENCODER_URL.")
    model = _model(stored.encoder, settings, remote=stored.encoder_is_remote)
    if not model.matches(stored.encoder_digest):
        raise SettingsConflictError(
            f"The collection was built with other weights of the encoder {stored.encoder}, so its vectors cannot be "
            f"compared. Restore them, or encode it again with `{rebuild_command(stored.encoder)}`."
        )
    return Encoder(stored.encoder, model, stored.query_prefix, stored.passage_prefix)


def default_encoder(settings: Settings) -> Encoder:
    """Return the encoder that the shipped heads were trained over, whichever one a collection has."""
    return Encoder(DEFAULT_ENCODER, _model(DEFAULT_ENCODER, settings, remote=False), "", "")


def rebuild_command(encoder: str) -> str:
    return f"graphsvc rebuild --encoder {shlex.quote(encoder)}"


def _model(name: str, settings: Settings, *, remote: bool) -> Embedder:
    url, key = (settings.encoder_url, settings.encoder_api_key) if remote else (None, None)
    with _loading:
        return _loaded(name, settings.models, url, key, settings.encoder_batch if remote else 0)


@cache
def _loaded(name: str, models: Path | None, url: str | None, key: SecretStr | None, batch: int) -> Embedder:
    """Once in a process, however many collections it opens."""
    if url:
        from graphsvc_core.models.encoders.endpoint_embedder import EndpointEmbedder

        return EndpointEmbedder(name, url, key, batch)
    if name == DEFAULT_ENCODER:
        from graphsvc_core.models.encoders.onnx_embedder import OnnxEmbedder

        return OnnxEmbedder(name, models)
    from graphsvc_core.models.encoders.torch_embedder import TorchEmbedder

    return TorchEmbedder(name, models)
