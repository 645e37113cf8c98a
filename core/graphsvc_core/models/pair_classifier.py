"""A model that reads two texts together: a cross-encoder of relevance, or of entailment."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.models.hub import model_folder
from graphsvc_core.models.pretrained import best_device, best_precision, loading

_BATCH = 16
_MAX_TOKENS = 384


class PairClassifier:
    """Safe to share."""

    def __init__(self, name: str, models: Path | None) -> None:
        with loading(name, "Name a cross-encoder.") as transformers:
            folder = model_folder(name, models)
            device = best_device()
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
            kind = transformers.AutoModelForSequenceClassification
            self._model = kind.from_pretrained(folder, dtype=best_precision(device)).to(device).eval()
        self.labels = [label.lower() for _, label in sorted(self._model.config.id2label.items())]
        self._lock = threading.Lock()

    def logits(self, pairs: Sequence[tuple[str, str]]) -> NDArray[np.float32]:
        """By [pair, label]."""
        import torch

        parts = [np.zeros((0, len(self.labels)), np.float32)]
        with self._lock, torch.inference_mode():
            for start in range(0, len(pairs), _BATCH):
                sides = map(list, zip(*pairs[start : start + _BATCH], strict=True))
                batch = self._tokenizer(
                    *sides, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
                )
                parts.append(self._model(**batch.to(self._model.device)).logits.float().cpu().numpy())
        return np.concatenate(parts)


pair_classifier = lru_cache(maxsize=2)(PairClassifier)
