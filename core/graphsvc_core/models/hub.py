"""Where model files come from: a folder that the user names, or else the Hugging Face hub and its cache."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path

from graphsvc_core.errors import ModelError
from graphsvc_core.text.keys import digest

# A repository may hold its weights in five formats. Those in safetensors are enough, and are not pickles.
TORCH_FILES = ("*.json", "*.txt", "*.model", "*.jinja", "*.safetensors")
_OLDER_WEIGHTS = "pytorch_model*.bin"  # of a model with no safetensors. torch loads only tensors from it
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]
_SHARD = re.compile(r"(?P<stem>.+)-\d+-of-(?P<count>\d+)\.(?:safetensors|bin)")
# The default models, as they were measured. A later upload must not change a collection's vectors or its answers.
_REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
}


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
        for revision, known in product((_REVISIONS.get(name), None), ("tokenizer.json", "tokenizer_config.json")):
            cached = try_to_load_from_cache(name, known, revision=revision)
            if isinstance(cached, str) and _has(Path(cached).parent, files) and not _unfinished(name).exists():
                return Path(cached).parent
    return download(name, files)


def download(name: str, files: Sequence[str]) -> Path:
    """Into the hub's cache. Files arrive in any order, so a mark says that some may be missing."""
    from huggingface_hub import snapshot_download

    try:
        (mark := _unfinished(name)).parent.mkdir(parents=True, exist_ok=True)
        mark.touch()
        ignored = _OTHER_RUNTIMES if files == TORCH_FILES else None
        revision = _REVISIONS.get(name)
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=list(files), ignore_patterns=ignored))
        if files == TORCH_FILES and not any(folder.glob(files[-1])):
            snapshot_download(name, revision=revision, allow_patterns=[_OLDER_WEIGHTS])
        mark.unlink(missing_ok=True)
    except Exception as error:  # the hub client lets its HTTP library's errors through
        raise ModelError(
            f"The model {name} could not be downloaded from huggingface.co ({type(error).__name__}). Check its name "
            "and the connection; for a site without internet, see `graphsvc models fetch`."
        ) from error
    if not _has(folder, files):
        raise ModelError(f"The model {name} lacks a {files[-1]} file. Name another, or a folder that holds it.")
    return folder


def saved_folder(models: Path, name: str) -> Path:
    return models.expanduser() / re.sub(r"[^\w.\-]+", "--", name)


def pipeline_folder(models: Path, name: str) -> Path:
    return saved_folder(models, f"spacy/{name}")


def held_files(folder: Path, files: Sequence[str]) -> Sequence[str]:
    """Return the patterns of a model's files, for the form in which this folder has its weights."""
    is_older = files == TORCH_FILES and not any(folder.glob(files[-1])) and any(folder.glob(_OLDER_WEIGHTS))
    return (*files[:-1], _OLDER_WEIGHTS) if is_older else files


def _unfinished(name: str) -> Path:
    from huggingface_hub.constants import HF_HUB_CACHE

    return Path(HF_HUB_CACHE, ".locks", f"graphsvc-unfinished-{digest(name)}")


def _has(folder: Path, files: Sequence[str]) -> bool:
    """With every shard of weights that are split."""
    files = held_files(folder, files)
    shards = [match for path in folder.glob(files[-1]) if (match := _SHARD.fullmatch(path.name))]
    counts = Counter((match["stem"], int(match["count"])) for match in shards)
    complete = all(found == count for (_, count), found in counts.items())
    return complete and all(
        any(folder.glob(pattern)) for pattern in files if "*" not in pattern or pattern == files[-1]
    )
