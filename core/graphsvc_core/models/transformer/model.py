"""A pretrained BERT or RoBERTa, loaded from its safetensors file. A task puts its own head on the tokens' states."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.errors import ModelError
from graphsvc_core.models.hub import model_folder
from graphsvc_core.models.onnx_runtime import load_graph

if TYPE_CHECKING:
    from tokenizers import Encoding

TRANSFORMER_FILES = ("config.json", "tokenizer.json", "model.safetensors")


class Dense(NamedTuple):
    """A linear layer."""

    weights: NDArray[np.float32]  # [input, output]
    bias: NDArray[np.float32]

    def applied(self, states: NDArray[np.float32]) -> NDArray[np.float32]:
        return states @ self.weights + self.bias


class Transformer:
    """Threads may share it. It reads one text in a run, on one thread, so no text's result depends on another's.

    A text is cut at `max_tokens`; of a pair, the longer is cut. A classifier needs the `first_token_only`, which spares
    most of the last layer.
    """

    def __init__(self, folder: Path, max_tokens: int, *, first_token_only: bool) -> None:
        from safetensors import safe_open
        from tokenizers import Tokenizer

        from graphsvc_core.models.transformer.onnx_graph import INPUT, build_graph

        config = json.loads((folder / "config.json").read_bytes())
        self._input = INPUT
        self._file = cast(Any, safe_open(folder / "model.safetensors", "numpy"))  # its methods have no annotations
        self._names = {name.removeprefix(f"{config['model_type']}."): name for name in self._file.keys()}  # noqa: SIM118
        self._words = self._file.get_slice(self._names["embeddings.word_embeddings.weight"])
        first_position = config["pad_token_id"] + 1 if config["model_type"] == "roberta" else 0
        self._positions = self.tensor("embeddings.position_embeddings.weight")[first_position:]
        self._segments = self.tensor("embeddings.token_type_embeddings.weight")
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_padding()
        self.tokenizer.enable_truncation(max_tokens)

        graph = build_graph(self.tensor, config, first_token_only=first_token_only)
        self._session = load_graph(graph)

    def tensor(self, name: str) -> NDArray[np.float32]:
        """Return one of the model's weights, by its name in `transformers`."""
        return np.asarray(self._file.get_tensor(self._names[name]), np.float32)

    def dense(self, name: str) -> Dense:
        return Dense(self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias"))

    def states(self, encoding: "Encoding") -> NDArray[np.float32]:
        """Return the state of each token, by [token, unit]."""
        words = np.array([self._words[id] for id in encoding.ids], np.float32)
        embeddings = words + self._positions[: len(words)] + self._segments.take(encoding.type_ids, axis=0, mode="clip")
        [states] = self._session.run(None, {self._input: embeddings[None]})
        return np.asarray(states[0])


def load_transformer(name: str, models: Path | None, max_tokens: int, *, first_token_only: bool = False) -> Transformer:
    """Return a model by its name on the hub or its folder."""
    folder = model_folder(name, models, TRANSFORMER_FILES)
    try:
        return Transformer(folder, max_tokens, first_token_only=first_token_only)
    except Exception as error:  # the libraries raise plain Exception
        raise ModelError(
            f"The files of the model {name} in {folder} cannot be loaded ({type(error).__name__}). "
            "Delete that folder, and fetch them again."
        ) from error
