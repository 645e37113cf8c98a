"""The default encoder: mean-pooled and quantised, on onnxruntime."""

import hashlib
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import ModelError
from graphsvc_core.models.encoders.encoder import Vectors
from graphsvc_core.models.hub import model_folder
from graphsvc_core.models.onnx_runtime import load_graph

ONNX_FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MAX_TOKENS = 256  # the window that the model was published with
_MAX_CHARACTERS = 20 * _MAX_TOKENS  # spares the tokenizer text that the window cannot hold


class OnnxModel:
    """An encoder's published ONNX graph and its tokenizer. `edit` turns that graph into the one that is run."""

    def __init__(self, name: str, models: Path | None, edit: Callable[[bytes], bytes] = bytes) -> None:
        from tokenizers import Tokenizer

        folder = model_folder(name, models, ONNX_FILES)
        try:
            tokenizer, model = ((folder / file).read_bytes() for file in ONNX_FILES)
            self._session = load_graph(edit(model))
            self.tokenizer = Tokenizer.from_str(tokenizer.decode())
        except Exception as error:  # both libraries raise plain Exception
            raise ModelError(
                f"The encoder's files in {folder} cannot be loaded ({type(error).__name__}). "
                "Delete that folder, and fetch them again."
            ) from error
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(_MAX_TOKENS)
        self.digest = hashlib.sha256(model + tokenizer).hexdigest()

    def states(self, token_ids: list[int], **added_inputs: NDArray[np.int64]) -> Vectors:
        """Return the state of each token, by [token, unit]. `added_inputs` are those that an edit gave the graph."""
        ids = np.array([token_ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return np.asarray(self._session.run(None, inputs | added_inputs)[0][0])


class OnnxEmbedder:
    """Implements `Embedder`.

    One text per run on one thread: quantised batches are slower, and their bits shift with the other texts.
    """

    batch = 1
    prefixes = ("", "")

    def __init__(self, name: str, models: Path | None) -> None:
        self._model = OnnxModel(name, models)
        self._unknown = self._model.tokenizer.token_to_id("[UNK]")
        self.digest = self._model.digest
        self.dimensions = len(self._embed(""))

    def embed(self, texts: Sequence[str]) -> Vectors:
        return np.array([self._embed(text) for text in texts])

    def can_read(self, text: str) -> bool:
        ids = self._token_ids(text)
        foreign = sum(c.isalpha() and not c.isascii() for c in unicodedata.normalize("NFD", text))
        pieces = len(ids) - 2
        # A foreign script is spelt out nearly letter by letter, and then all its words look alike.
        spelt_out = 2 * foreign > len(text) and 2 * pieces > foreign
        return pieces > 0 and self._unknown not in ids and not spelt_out

    def matches(self, digest: str) -> bool:
        return digest == self.digest

    def _embed(self, text: str) -> Vectors:
        mean: Vectors = self._model.states(self._token_ids(text)).mean(axis=0)
        return mean

    def _token_ids(self, text: str) -> list[int]:
        return list(self._model.tokenizer.encode(text[:_MAX_CHARACTERS]).ids)
