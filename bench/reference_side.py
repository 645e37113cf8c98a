"""HippoRAG's side of bench/reference.py, which runs this in that package's environment.

Its code is unchanged but for two parts. Its encoder is ours, on every core. The LLM that filters facts keeps them all,
at no cost. It encodes a question twice, as it always does.
"""

import importlib
import json
import os
import shutil
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import MagicMock

import numpy as np
from measuring import latencies, report
from reference import TRIPLES

# It imports these whatever it is asked to do. Leaving them out only makes it smaller and quicker to start.
_UNUSED = ("vllm", "gritlm", "litellm", "boto3", "botocore", "botocore.exceptions", "ipdb")


class Encoder:
    def __init__(self, **_: object) -> None:
        from graphsvc_core.models.encoders.encoder import encoding_threads
        from graphsvc_core.models.encoders.onnx_embedder import OnnxEmbedder
        from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER

        self._model = OnnxEmbedder(DEFAULT_ENCODER, None)
        self._pool = ThreadPoolExecutor(encoding_threads())

    def batch_encode(self, texts: str | list[str], **_: object) -> np.ndarray:
        texts = [texts] if isinstance(texts, str) else texts
        run = self._pool.map if len(texts) > 1 else map
        vectors = np.concatenate(list(run(self._model.embed, [[text] for text in texts])))
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def opened(folder: Path) -> object:
    sys.path.append(str(Path(__file__).parents[1] / "core"))
    sys.modules.update({name: MagicMock() for name in _UNUSED})
    module = importlib.import_module("hipporag.HippoRAG")
    module._get_embedding_model_class = lambda **_: Encoder
    # Its client is made, and never called.
    system = module.HippoRAG(save_dir=str(folder), llm_model_name="none", llm_base_url="http://localhost/unused")
    system.rerank_filter = lambda question, facts, rows, len_after_rerank: (rows, facts, {})
    system.openie = None  # so a passage without triples is an error, and no call
    return system


def load(_: Path, folder: Path) -> dict[str, float]:
    """Compiles its modules, which is no part of its time."""
    opened(folder / "trial")
    return {}


def index(dataset: Path, folder: Path) -> dict[str, float]:
    folder.mkdir(parents=True)
    shutil.copyfile(dataset / TRIPLES, folder / "openie_results_ner_none.json")
    passages = [document["passage"] for document in json.loads((dataset / TRIPLES).read_text())["docs"]]
    opened(folder).index(passages)
    return {"documents": len(passages)}


def search(_: Path, folder: Path) -> dict[str, float]:
    system = opened(folder)
    gold = json.loads((folder.parent / "questions.json").read_text())
    recalls = []
    system.retrieve(["Ready?"], 5)

    def ask(question: str) -> None:
        found = {passage.strip() for passage in system.retrieve([question], 5)[0].docs}
        recalls.append(len(found.intersection(gold[question])) / len(gold[question]))

    return {**latencies(ask, gold), "Recall@5": 100 * statistics.mean(recalls)}


if __name__ == "__main__":
    os.environ["TQDM_DISABLE"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    name, dataset, folder = sys.argv[1:]
    report({"load": load, "index": index, "search": search}[name](Path(dataset), Path(folder)))
