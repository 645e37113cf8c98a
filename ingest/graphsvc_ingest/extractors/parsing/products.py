"""The matrix products of a spaCy pipeline, on onnxruntime.

spaCy's own BLIS takes twice as long on some processors. NumPy's OpenBLAS takes three times as long on others at
these small sizes, until a large product has run in the process.
"""

from typing import Any

from onnx import TensorProto, helper
from thinc.api import NumpyOps

from graphsvc_core.models.onnx_runtime import IR_VERSION, OPSET, load_graph


class OnnxOps(NumpyOps):  # type: ignore[misc]
    """Threads may share it."""

    def __init__(self) -> None:
        super().__init__()
        names = ("rows", "weights", "product")
        *factors, product = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, None]) for name in names)
        node = helper.make_node("Gemm", names[:2], names[2:], transB=1)
        graph = helper.make_graph([node], "product", factors, [product])
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION)
        self._session = load_graph(model.SerializeToString())

    def gemm(self, x: Any, y: Any, out: Any = None, trans1: bool = False, trans2: bool = False) -> Any:
        if out is not None or trans1 or not trans2:  # not a layer's forward pass
            return super().gemm(x, y, out, trans1, trans2)
        [product] = self._session.run(None, {"rows": x, "weights": y})
        return product
