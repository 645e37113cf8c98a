"""An embedding model behind any OpenAI-compatible endpoint."""

import json
import logging
import time
from collections.abc import Sequence

import httpx2
import numpy as np
from pydantic import SecretStr

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoders.encoder import Vectors
from graphsvc_core.models.server import ATTEMPTS, LONGEST_BACKOFF, PATIENCE, Server, StatusError, backoff
from graphsvc_core.patience import is_patient, pause
from graphsvc_core.portions import portions

_TIMEOUT_SECONDS = 60.0
_SEARCH_PATIENCE = 8.0  # seconds of 429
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

    prefixes = ("", "")

    def __init__(self, name: str, url: str, key: SecretStr | None, batch: int) -> None:
        self.batch = batch
        self._name = name
        self._server = Server(url, key, _TIMEOUT_SECONDS)
        self._where = f"The embedding endpoint at {self._server.host}"
        self._last_success = 0.0
        self.dimensions = 0
        [probe] = self._probe()
        self.dimensions = len(probe)
        self.digest = f"{len(probe)}:{np.packbits(probe[:_PROBE_BITS] > 0).tobytes().hex()}"

    def embed(self, texts: Sequence[str]) -> Vectors:
        inputs = [text[:_MAX_CHARACTERS].strip() or "." for text in texts]
        return np.concatenate([self._isolated(part) for part in portions(inputs, self.batch)])

    def _isolated(self, inputs: list[str]) -> Vectors:
        """If the endpoint takes the probe and not these, it is asked for each by itself."""
        try:
            return self._request(inputs)
        except (StatusError, httpx2.HTTPError) as error:
            if isinstance(error, StatusError) and error.status in (401, 402, 404, 429):
                raise self._failure(error) from None
            said = error.said if isinstance(error, StatusError) else "no answer"
        too_long = said.startswith("413") or any(word in said.lower() for word in _TOO_LONG)
        if too_long and len(inputs) == 1 and len(inputs[0]) > _SHORTEST_CUT:  # as a local model cuts at its window
            return self._isolated([inputs[0][: len(inputs[0]) * 2 // 3]])
        if not too_long:
            self._probe()
        if len(inputs) > 1:
            return np.concatenate([self._isolated([text]) for text in inputs])
        logging.getLogger("graphsvc").warning("%s refuses one text (%s).", self._where, said)
        return np.zeros((1, self.dimensions), np.float32)

    def _probe(self) -> Vectors:
        try:
            return self._request([_PROBE])
        except (StatusError, httpx2.HTTPError) as error:
            raise self._failure(error) from None

    def _request(self, inputs: list[str]) -> Vectors:
        began = time.monotonic()
        faults = 0
        refusals = 0
        while True:
            try:
                body = self._server.post("embeddings", {"model": self._name, "input": inputs})
                self._last_success = time.monotonic()
                return self._vectors(body, len(inputs))
            except (StatusError, httpx2.HTTPError) as error:
                if isinstance(error, StatusError) and error.status == 429:
                    seconds = error.retry_after or backoff(refusals := refusals + 1)
                    waited = time.monotonic() + seconds - (max(began, self._last_success) if is_patient() else began)
                    hopeless = "insufficient_quota" in error.text or waited > (
                        PATIENCE if is_patient() else _SEARCH_PATIENCE
                    )
                else:
                    faults += 1
                    seconds = min(getattr(error, "retry_after", None) or backoff(faults), LONGEST_BACKOFF)
                    hopeless = faults >= ATTEMPTS or not getattr(error, "is_passing", True)
                if hopeless or not pause(seconds):
                    raise

    def _failure(self, error: Exception) -> ModelError:
        if not isinstance(error, StatusError):
            return ModelError(f"{self._where} cannot be reached. Check that it runs, and GRAPHSVC_ENCODER_URL.")
        fixes = {401: "GRAPHSVC_ENCODER_API_KEY", 403: "GRAPHSVC_ENCODER_API_KEY", 429: "the account's limits"}
        fix = fixes.get(error.status, "--encoder and GRAPHSVC_ENCODER_URL")
        return ModelError(f"{self._where} answered {error.said}. Check {fix}, and run again.")

    def can_read(self, text: str) -> bool:
        return bool(text)

    def matches(self, digest: str) -> bool:
        (size, bits) = digest.split(":")
        (own_size, own_bits) = self.digest.split(":")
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
