"""Which reader the settings mean."""

from graphsvc.answer.local_reader import DEFAULT_READER, LocalReader
from graphsvc.answer.reader import Reader
from graphsvc_core.errors import UsageError
from graphsvc_core.models.pretrained import has_local_extra
from graphsvc_core.settings import Settings

_HOW = (
    "Install the extra `local` (pip install '.[local]' in the clone), or set GRAPHSVC_LLM_URL and GRAPHSVC_LLM_MODEL; "
    "and do not set the reader to `none`."
)
NO_READER = f"There are passages but no answer, because there is no reader. {_HOW}"


def reads_at_endpoint(settings: Settings) -> bool:
    return settings.reader == "endpoint" or (bool(settings.llm_url) and settings.reader in (None, settings.llm_model))


def local_reader_name(settings: Settings) -> str | None:
    """The model that would read in this process, if any."""
    if settings.reader == "none" or reads_at_endpoint(settings):
        return None
    return settings.reader or (DEFAULT_READER if has_local_extra() else None)


def open_reader(settings: Settings) -> Reader | None:
    """Nothing is loaded or contacted yet."""
    if not reads_at_endpoint(settings):
        return LocalReader(name, settings) if (name := local_reader_name(settings)) else None
    if not (settings.llm_url and settings.llm_model):
        raise UsageError("To read at an endpoint, set both GRAPHSVC_LLM_URL and GRAPHSVC_LLM_MODEL.")
    from graphsvc.answer.endpoint_reader import EndpointReader  # the client is slow to import

    return EndpointReader(settings)


def no_reader(purpose: str) -> UsageError:
    return UsageError(f"{purpose} needs a reader. {_HOW}")
