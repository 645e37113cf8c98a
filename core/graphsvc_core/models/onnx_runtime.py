"""How every ONNX graph is run."""

from typing import Any

# The versions of the graphs that graphsvc builds itself.
OPSET = 17
IR_VERSION = 8


def load_graph(graph: bytes) -> Any:
    """Return an `InferenceSession` that runs on one thread of the CPU, and neither logs nor reports."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
