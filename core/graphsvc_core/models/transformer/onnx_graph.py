"""The layers of a BERT or a RoBERTa as an ONNX graph with quantised weights, built from the model's own tensors."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from graphsvc_core.models.onnx_runtime import IR_VERSION, OPSET

Tensor: TypeAlias = NDArray[np.float32]

INPUT = "embeddings"

_FUSED = "com.microsoft"  # onnxruntime's own operators
_OPSETS = [helper.make_opsetid("", OPSET), helper.make_opsetid(_FUSED, 1)]
# Signed weights run fastest. Past this size, two products with 8-bit inputs overflow on a processor without VNNI.
_LARGEST_WEIGHT = 64


def build_graph(tensor: Callable[[str], Tensor], config: dict[str, Any], *, first_token_only: bool) -> bytes:
    """Return a graph from the sum of a text's embeddings to the last state of each token, or of the first only.

    `tensor` gives a weight by its name in `transformers`, less the model's prefix. Both ends are by [1, token, unit].
    """
    graph = _Graph(tensor, config)
    states = graph.normalised(INPUT, "embeddings.LayerNorm")
    layers = config["num_hidden_layers"]
    for number in range(layers):
        wanted = graph.first_token(states) if first_token_only and number == layers - 1 else states
        states = graph.layer(wanted, states, f"encoder.layer.{number}")
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, None])] for name in (INPUT, states)]
    whole = helper.make_graph(graph.nodes, "transformer", ends[0], ends[1], graph.constants)
    return bytes(helper.make_model(whole, opset_imports=_OPSETS, ir_version=IR_VERSION).SerializeToString())


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, tensor: Callable[[str], Tensor], config: dict[str, Any]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._tensor = tensor
        self._heads = config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]

    def first_token(self, states: str) -> str:
        return self._node("Gather", [states, self._constant(np.zeros(1, np.int64))], axis=1)

    def layer(self, states: str, context: str, name: str) -> str:
        """Update the `states` of some tokens, which attend to all those of `context`."""
        sources = {"query": states, "key": context, "value": context}
        projections = [self._dense(source, f"{name}.attention.self.{part}") for part, source in sources.items()]
        attended = self._node("MultiHeadAttention", projections, _FUSED, num_heads=self._heads)
        states = self._added(states, attended, f"{name}.attention.output")
        widened = self._node("Gelu", [self._dense(states, f"{name}.intermediate.dense")], _FUSED)
        return self._added(states, widened, f"{name}.output")

    def normalised(self, states: str, name: str) -> str:
        scale = self._constant(self._tensor(f"{name}.weight"))
        bias = self._constant(self._tensor(f"{name}.bias"))
        return self._node("LayerNormalization", [states, scale, bias], epsilon=self._epsilon)

    def _added(self, states: str, update: str, name: str) -> str:
        total = self._node("Add", [states, self._dense(update, f"{name}.dense")])
        return self.normalised(total, f"{name}.LayerNorm")

    def _dense(self, states: str, name: str) -> str:
        weights = self._tensor(f"{name}.weight").T
        scales = np.maximum(np.abs(weights).max(axis=0), 1e-9) / _LARGEST_WEIGHT  # one for each output unit
        quantised = np.rint(weights / scales).astype(np.int8)
        arrays = [quantised, scales, np.zeros(len(scales), np.int8), self._tensor(f"{name}.bias")]
        return self._node("DynamicQuantizeMatMul", [states, *map(self._constant, arrays)], _FUSED)

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def _node(self, operator: str, inputs: list[str], domain: str = "", **attributes: Any) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], domain=domain, **attributes))
        return name
