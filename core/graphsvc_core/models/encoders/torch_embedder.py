"""Any sentence-transformers model, on a GPU if there is one."""

import hashlib
import threading
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoders.encoder import Vectors
from graphsvc_core.models.hub import model_folder

_CHARACTERS_PER_TOKEN = 20  # more than any text has


class TorchEmbedder:
    """Implements `Embedder`. Code that comes with a model is never run."""

    batch = 32

    def __init__(self, name: str, models: Path | None) -> None:
        if not find_spec("sentence_transformers"):
            raise ModelError(
                f"The encoder {name} needs the extra `local` (pip install '.[local]' in the clone). "
                "For one at an endpoint, set GRAPHSVC_ENCODER_URL."
            )
        folder = model_folder(name, models)
        import transformers
        from sentence_transformers import SentenceTransformer

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        try:
            self._model = SentenceTransformer(str(folder), local_files_only=True)
            self.digest = _weights_digest(folder)
        except Exception as error:
            cause = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
            raise ModelError(f"The encoder {name} cannot be loaded from {folder} ({cause}).") from error
        prompts = self._model.prompts
        self.prefixes = prompts.get("query") or "", prompts.get("passage") or prompts.get("document") or ""
        self._characters = _CHARACTERS_PER_TOKEN * int(min(self._model.max_seq_length or 512, 100_000))
        self._lock = threading.Lock()  # torch fills the cores by itself, and the tokenizer cannot be shared
        self.dimensions = int(self.embed(["."]).shape[1])

    def embed(self, texts: Sequence[str]) -> Vectors:
        with self._lock:
            vectors = self._model.encode(
                [text[: self._characters] for text in texts], prompt="", batch_size=self.batch, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)

    def can_read(self, text: str) -> bool:
        with self._lock:
            tokenizer = self._model.tokenizer
            unknown = getattr(tokenizer, "unk_token_id", None)
            return unknown is None or unknown not in tokenizer.encode(text[:1000], add_special_tokens=False)

    def matches(self, digest: str) -> bool:
        return digest == self.digest


def _weights_digest(folder: Path) -> str:
    weights = sorted(folder.rglob("*.safetensors")) or sorted(folder.rglob("pytorch_model*.bin"))
    whole = hashlib.sha256()
    for path in [*weights, *sorted(folder.glob("*_Pooling/config.json"))]:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
    return whole.hexdigest()
