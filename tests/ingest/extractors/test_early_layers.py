import numpy as np

from graphsvc_core.cells import units
from graphsvc_core.models.encoders.onnx_embedder import OnnxModel
from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER
from graphsvc_ingest.extractors.tagging.early_layers import early_layers


def test_a_few_tokens_get_the_states_that_they_have_among_all_but_for_rounding():
    model = OnnxModel(DEFAULT_ENCODER, None, early_layers)
    ids = model.tokenizer.encode("On Monday the harbour master wrote to Ada Quill about the dredger.").ids
    positions = np.array([0, 7, 8, 9])
    few = units(model.states(ids, positions=positions))
    every = units(model.states(ids, positions=np.arange(len(ids))))
    cosines = few @ every.T
    assert cosines.argmax(axis=1).tolist() == positions.tolist()
    assert cosines.max(axis=1).min() > 0.99
