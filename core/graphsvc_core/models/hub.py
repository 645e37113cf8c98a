"""Where model files come from: a folder that the user names, or else the Hugging Face hub and its cache."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from graphsvc_core.errors import ModelError

# A repository may hold its weights in five formats. Those in safetensors are enough, and are not pickles.
TORCH_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "*.safetensors")
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


def model_folder(name: str, models: Path | None, files: Sequence[str] = TORCH_FILES) -> Path:
    """The folder of a model, given by its path or its name on the hub. With `models`, nothing is downloaded.

    `files` are patterns. The hub is not asked if the cache has the last of them.
    """
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    if models:
        if _has(folder := saved_folder(models, name), files):
            return folder
        raise ModelError(
            f"The model {name} is not in {models} (GRAPHSVC_MODELS). On a machine with internet, put it there with "
            "`graphsvc models fetch --to FOLDER`, under the same settings."
        )
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # not a repository's name, which `download` reports
        for known in ("tokenizer.json", "tokenizer_config.json"):
            cached = try_to_load_from_cache(name, known)
            if isinstance(cached, str) and _has(Path(cached).parent, files):
                return Path(cached).parent
    return download(name, files)


def download(name: str, files: Sequence[str]) -> Path:
    """Into the hub's cache."""
    from huggingface_hub import snapshot_download

    try:
        ignored = _OTHER_RUNTIMES if files == TORCH_FILES else None
        folder = Path(snapshot_download(name, allow_patterns=list(files), ignore_patterns=ignored))
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise ModelError(
            f"The model {name} could not be downloaded from huggingface.co ({type(error).__name__}). Check its name "
            "and the connection; for a site without internet, see `graphsvc models fetch`."
        ) from error
    if not _has(folder, files):
        raise ModelError(f"The model {name} has no {files[-1]} file. Name another, or a folder that holds it.")
    return folder


def saved_folder(models: Path, name: str) -> Path:
    return models.expanduser() / re.sub(r"[^\w.\-]+", "--", name)


def pipeline_folder(models: Path, name: str) -> Path:
    return saved_folder(models, f"spacy/{name}")


def _has(folder: Path, files: Sequence[str]) -> bool:
    return all(any(folder.glob(pattern)) for pattern in files if "*" not in pattern or pattern == files[-1])
