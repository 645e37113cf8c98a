"""An embedding model behind any OpenAI-compatible endpoint."""

import json
from collections.abc import Sequence

import numpy as np
import openai
from pydantic import SecretStr

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoder import Vectors
from graphsvc_core.models.openai_client import host_of, new_client, server_says

_TIMEOUT_SECONDS = 60.0
_RETRIES = 4  # by the client, which honours Retry-After
_MAX_CHARACTERS = 8000
_SHORTEST_CUT = 200
_TOO_LONG = ("context", "too long", "too large", "maximum", "exceeds", "must have less")
# An endpoint's weights cannot be hashed, so the model is known by the signs of one text's vector. Another model
# agrees on about half of them; the same one, on other hardware or quantised, on nearly all.
_PROBE = "The harbour master counted eleven ships before the fog came in."
_PROBE_BITS = 256
_AGREEMENT = 0.85


class EndpointEmbedder:
    """Implements `Embedder`."""

    batch = 32  # the most that Hugging Face's server takes by default
    prefixes = ("", "")

    def __init__(self, name: str, url: str, key: SecretStr | None) -> None:
        self._name = name
        self._key = key
        self._where = f"The embedding endpoint at {host_of(url)}"
        self._client = new_client(url, key, _TIMEOUT_SECONDS, _RETRIES)
        self.dimensions = 0
        [probe] = self.embed([_PROBE])
        self.dimensions = len(probe)
        self.digest = f"{len(probe)}:{np.packbits(probe[:_PROBE_BITS] > 0).tobytes().hex()}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        inputs = [text[:_MAX_CHARACTERS].strip() or "." for text in texts]
        try:
            body = self._client.post("/embeddings", body={"model": self._name, "input": inputs}, cast_to=str)
        except openai.APIStatusError as error:
            said = server_says(error, self._key)
            if error.status_code == 413 or (error.status_code != 429 and any(w in said.lower() for w in _TOO_LONG)):
                if len(inputs) > 1:
                    return np.concatenate([self.embed([text]) for text in inputs])
                if len(inputs[0]) > _SHORTEST_CUT:  # a local model cuts a text at its window, too
                    return self.embed([inputs[0][: len(inputs[0]) * 2 // 3]])
            fix = (
                "GRAPHSVC_ENCODER_API_KEY" if error.status_code in (401, 403) else "--encoder and GRAPHSVC_ENCODER_URL"
            )
            raise ModelError(f"{self._where} answered {said}. Check {fix}, and run again.") from None
        except openai.APIError:
            raise ModelError(
                f"{self._where} cannot be reached. Check that it runs, and GRAPHSVC_ENCODER_URL."
            ) from None
        return self._vectors(body, len(inputs))

    def can_read(self, text: str) -> bool:
        return bool(text)

    def matches(self, digest: str) -> bool:
        (size, bits), (own_size, own_bits) = digest.split(":"), self.digest.split(":")
        differing = (int(bits, 16) ^ int(own_bits, 16)).bit_count()
        return size == own_size and differing <= (1 - _AGREEMENT) * min(int(size), _PROBE_BITS)

    def _vectors(self, body: str, count: int) -> Vectors:
        try:
            rows = sorted(json.loads(body)["data"], key=lambda row: row.get("index", 0))
            vectors = np.array([row["embedding"] for row in rows], np.float32)
            if vectors.shape == (count, self.dimensions or max(vectors.shape[1], 1)) and np.isfinite(vectors).all():
                return vectors
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise ModelError(f"{self._where} did not answer with a vector for each text. Check GRAPHSVC_ENCODER_URL.")
