"""Which reader the settings mean."""

import numpy as np

from graphsvc.answer.readers.local import LocalReader
from graphsvc.answer.readers.protocol import Reader
from graphsvc.answer.readers.quoting import QUOTE, QuotingReader
from graphsvc.answer.readers.span import SPAN, SpanReader
from graphsvc.answer.readers.virtual_tokens import read_tokens
from graphsvc_core.errors import UsageError
from graphsvc_core.settings import Settings

NO_READER = "There are passages but no answer, because the reader is set to `none`. Leave that setting out."


def reads_at_endpoint(settings: Settings) -> bool:
    return settings.reader == "endpoint" or (bool(settings.llm_url) and settings.reader in (None, settings.llm_model))


def local_reader_name(settings: Settings) -> str | None:
    """The model that would read in this process, if any."""
    if settings.reader in ("none", QUOTE, SPAN) or reads_at_endpoint(settings):
        return None
    if settings.tokens and not settings.reader:
        return read_tokens(settings.tokens)[0].base_model
    return settings.reader


def reads_spans(settings: Settings) -> bool:
    return settings.reader in (None, SPAN) and not (settings.tokens or reads_at_endpoint(settings))


def open_reader(settings: Settings) -> Reader | None:
    """No model is loaded or contacted yet."""
    if settings.tokens or settings.token_count or local_reader_name(settings):
        return local_reader(settings)
    if settings.reader == "none":
        return None
    if settings.reader == QUOTE:
        return QuotingReader()
    if not reads_at_endpoint(settings):
        return SpanReader(settings)
    if not (settings.llm_url and settings.llm_model):
        raise UsageError("To read at an endpoint, set both GRAPHSVC_LLM_URL and GRAPHSVC_LLM_MODEL.")
    from graphsvc.answer.readers.endpoint import EndpointReader  # the client is slow to import

    return EndpointReader(settings)


def writer_settings(settings: Settings) -> Settings | None:
    """Those of the LLM that writes summaries. The default reader cannot, so with none chosen they are quoted."""
    if reads_at_endpoint(settings):
        return settings
    name = local_reader_name(settings) if settings.reader else None
    return settings.model_copy(update={"llm_model": name, "llm_url": None}) if name else None


def local_reader(settings: Settings) -> LocalReader:
    """With the virtual tokens of the settings, if any."""
    if settings.token_count and not settings.tokens:
        raise UsageError("A token count needs tokens. Add --tokens FILE.")
    name = _own_model(settings)
    if settings.tokens is None:
        return LocalReader(name, settings)
    tokens = read_tokens(settings.tokens)[0]
    reader = LocalReader(name, settings, tokens.first(settings.token_count))
    tokens.require_base(name, reader.digest)
    return reader


def trainable_reader(settings: Settings, tokens: int) -> LocalReader:
    """One that leaves room in its window for so many virtual tokens."""
    reader = LocalReader(_own_model(settings), settings, np.zeros((tokens, 0), np.float32))
    if not reader.generator.is_causal:
        raise UsageError(f"{reader.name} is an encoder-decoder, and virtual tokens are for causal models. Name one.")
    return reader


def _own_model(settings: Settings) -> str:
    if reads_at_endpoint(settings):
        raise UsageError(
            "Virtual tokens are vectors, and a chat endpoint takes only text. Name their base model with --reader, to "
            "run it here; or serve the model of `graphsvc models export`."
        )
    if (name := local_reader_name(settings)) is None:
        raise UsageError("Virtual tokens are for a causal model. Name one with --reader; it needs the extra `local`.")
    return name


def no_reader(purpose: str) -> UsageError:
    return UsageError(f"{purpose} needs a reader, and that is set to `none`. Leave that setting out.")
