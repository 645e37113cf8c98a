"""Text to vectors."""

import hashlib
import os
import unicodedata
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import ModelError, SettingsConflictError
from graphsvc_core.records import CollectionSettings

DEFAULT_ENCODER = "Xenova/all-MiniLM-L6-v2"
_MAX_TOKENS = 256  # the window that the model was published with
_MAX_CHARACTERS = 20 * _MAX_TOKENS  # spares the tokenizer text that the window cannot hold

# Name vectors are unit vectors times this, as int8; a component past 127 / 400 is rare, and clipped. Their dot
# products are integers below 2 ** 24, so float32 arithmetic gives the same bits in any order of summation.
_NAME_SCALE = 400


class Encoder(Protocol):
    name: str
    digest: str
    dimensions: int

    def encode(self, text: str) -> NDArray[np.float32]:
        """A unit vector that depends on `text` alone. Safe to call from several threads."""

    def can_read(self, text: str) -> bool:
        """Whether the vector of `text` says more than which script it is written in."""


class OnnxEncoder:
    """A mean-pooled sentence encoder on onnxruntime.

    One text per call on one thread: quantised batches are slower, and their bits shift with the other texts.
    """

    def __init__(self, name: str = DEFAULT_ENCODER) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        weights, vocabulary = _fetch(name, "onnx/model_quantized.onnx"), _fetch(name, "tokenizer.json")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        onnxruntime.disable_telemetry_events()
        try:
            model, tokenizer = weights.read_bytes(), vocabulary.read_bytes()
            self._session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
            self._tokenizer = Tokenizer.from_str(tokenizer.decode())
        except Exception as error:  # both libraries raise plain Exception
            raise ModelError(
                f"The encoder's files in {vocabulary.parent} cannot be loaded ({type(error).__name__}). "
                "Delete that folder to download them again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._unknown = self._tokenizer.token_to_id("[UNK]")
        self.name = name
        self.digest = hashlib.sha256(model + tokenizer).hexdigest()
        self.dimensions = len(self.encode(""))

    def encode(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._token_ids(text)], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.float32(np.linalg.norm(mean))

    def can_read(self, text: str) -> bool:
        ids = self._token_ids(text)
        foreign = sum(c.isalpha() and not c.isascii() for c in unicodedata.normalize("NFD", text))
        pieces = len(ids) - 2
        # A foreign script is spelt out nearly letter by letter, and then all its words look alike.
        spelt_out = 2 * foreign > len(text) and 2 * pieces > foreign
        return pieces > 0 and self._unknown not in ids and not spelt_out

    def _token_ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text[:_MAX_CHARACTERS]).ids)


def encoding_threads() -> int:
    """One for each core that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def passage_input(title: str, text: str) -> str:
    """What is encoded and matched for a passage: its text, under its document's title."""
    return f"{title}\n{text}" if title else text


def encode_name(encoder: Encoder, key: str) -> NDArray[np.int8]:
    """The vector of a name key; all zeros, and so near to nothing, where the encoder cannot read it."""
    if not encoder.can_read(key):
        return np.zeros(encoder.dimensions, np.int8)
    return np.clip(np.rint(encoder.encode(key) * _NAME_SCALE), -127, 127).astype(np.int8)


def name_cosines(first: NDArray[np.int8], second: NDArray[np.int8]) -> NDArray[np.float32]:
    """The cosine of each row of `first` with each row of `second`, whatever the other rows are."""
    a, b = first.astype(np.float32), second.astype(np.float32)
    lengths = [np.sqrt(np.maximum(np.einsum("ij,ij->i", side, side), 1)) for side in (a, b)]
    cosines: NDArray[np.float32] = a @ b.T
    cosines /= np.outer(*lengths)
    return cosines


def require_same_encoder(encoder: Encoder, settings: CollectionSettings) -> None:
    if encoder.digest != settings.encoder_digest:
        raise SettingsConflictError(
            f"The collection was built with other weights of the encoder {settings.encoder} "
            f"({settings.encoder_digest[:12]}, not {encoder.digest[:12]}), so its vectors cannot be compared. "
            "Restore those model files, or index the documents into a new collection."
        )


def _fetch(repository: str, file: str) -> Path:
    """A model file from the local cache. The hub is asked only for a file that is not there."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(repository, file)
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise ModelError(
            f"The encoder {repository} (23 MB) could not be downloaded from huggingface.co ({type(error).__name__}). "
            "Check the connection, or point HF_HOME at a cache that holds it."
        ) from error
