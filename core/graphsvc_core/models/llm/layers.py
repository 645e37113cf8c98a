"""Reaching into the layers of a causal model, for vectors that act at each of them."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from graphsvc_core.errors import ModelError


def layers_of(model: Any) -> Any:
    import torch

    count = model.config.get_text_config().num_hidden_layers
    for module in model.get_decoder().modules():
        if isinstance(module, torch.nn.ModuleList) and len(module) == count:
            return module
    raise ModelError("The layers of this model cannot be found, so it takes no deep tokens. Leave --deep out.")


@contextmanager
def with_vectors(model: Any, before: Any, vectors: Any, after: Any) -> Iterator[Any]:
    """Yields the embeddings for one pass of `model`, with `vectors` between the two parts. Nothing else may run it.

    A deep vector has a row for each layer: its embedding, and then what is added to its state as it enters the next.
    """
    import torch

    vectors = torch.as_tensor(vectors).to(after)
    start = len(before)

    def add(rows: Any, _: Any, given: tuple[Any, ...]) -> tuple[Any, ...]:
        return given[0] + torch.nn.functional.pad(rows, (0, 0, start, len(after))), *given[1:]

    with ExitStack() as hooks:
        if vectors.ndim == 3:
            vectors, *deeper = vectors.unbind(dim=1)
            for layer, rows in zip(layers_of(model)[1:], deeper, strict=True):
                hooks.enter_context(layer.register_forward_pre_hook(partial(add, rows)))
        yield torch.cat([before, vectors, after])[None]
