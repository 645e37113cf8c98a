"""What the chat and embedding endpoints have in common."""

from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import SecretStr

from graphsvc_core.loopback import is_here
from graphsvc_core.tokens import storable


def new_client(url: str, key: SecretStr | None, timeout: float, retries: int) -> openai.OpenAI:
    # A client with a transport of its own takes no proxy from the environment.
    direct = httpx2.HTTPTransport(limits=openai.DEFAULT_CONNECTION_LIMITS) if is_here(httpx2.URL(url).host) else None
    # Each is given, so that the client does not send this endpoint what it finds in OPENAI_* variables.
    return openai.OpenAI(
        base_url=url,
        api_key=key.get_secret_value() if key else "none",
        default_headers={"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},  # type: ignore[dict-item]
        timeout=openai.Timeout(timeout, connect=min(timeout, 10)),
        max_retries=retries,
        http_client=openai.DefaultHttpxClient(transport=direct) if direct else None,
    )


def host_of(url: str) -> str:
    """Without any credentials."""
    return urlsplit(url).netloc.rpartition("@")[2]


def server_says(error: openai.APIStatusError, key: SecretStr | None) -> str:
    """The server's own words, less the key, which they may quote."""
    message = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
    return storable(
        f"{error.status_code}: {(message.replace(key.get_secret_value(), '***') if key else message)[:200]}"
    )
