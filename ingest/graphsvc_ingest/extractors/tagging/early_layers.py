"""The part of the default encoder's graph that the tagger runs: two of its six layers, for the tokens that it reads.

The states after four layers typed 2 more unseen names in 100, at twice the cost.
"""

_STATES = "/encoder/layer.1/output/LayerNorm/Add_1_output_0"
# The nodes after which the second layer treats each token alone, and which of their inputs has a row for each token.
_AFTER_ATTENTION = {
    "/encoder/layer.1/attention/self/Reshape_3_output_0_QuantizeLinear": 0,
    "/encoder/layer.1/attention/output/Add": 1,
}


def early_layers(model: bytes) -> bytes:
    """Return a graph with the added input `positions`, which gives the states of the tokens at those."""
    import onnx

    whole = onnx.load_from_string(model)
    early = onnx.utils.Extractor(whole).extract_model([each.name for each in whole.graph.input], [_STATES])
    graph = early.graph
    graph.input.append(onnx.helper.make_tensor_value_info("positions", onnx.TensorProto.INT64, [None]))
    for name, place in _AFTER_ATTENTION.items():
        at, node = next((at, node) for at, node in enumerate(graph.node) if node.name == name)
        selection = onnx.helper.make_node("Gather", [node.input[place], "positions"], [f"{name}/selected"], axis=1)
        node.input[place] = selection.output[0]
        graph.node.insert(at, selection)
    del graph.value_info[:]  # their shapes are of all tokens
    return bytes(early.SerializeToString())
