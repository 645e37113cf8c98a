"""Saving the models that the settings name into a folder, for a site with no internet."""

import logging
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from graphsvc_core.errors import ModelError
from graphsvc_core.files.private import replacing
from graphsvc_core.models.encoders.onnx_embedder import ONNX_FILES
from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER
from graphsvc_core.models.hub import TORCH_FILES, held_files, model_folder, pipeline_folder, saved_folder
from graphsvc_core.models.judge import JUDGE
from graphsvc_core.models.span_model import SPAN_MODEL
from graphsvc_core.models.transformer.model import TRANSFORMER_FILES
from graphsvc_core.records import Failure
from graphsvc_core.settings import Settings
from graphsvc_ingest.extractors import DEFAULT_SPACY_MODEL, has_default_pipeline

log = logging.getLogger("graphsvc")


def fetch_models(settings: Settings, reader: str | None, to: Path) -> tuple[list[str], list[Failure]]:
    """The names of the models that were saved, and the others with their causes."""
    savers: dict[str, Callable[[], None]] = {DEFAULT_ENCODER: partial(_save_files, DEFAULT_ENCODER, ONNX_FILES, to)}
    savers |= {name: partial(_save_files, name, TRANSFORMER_FILES, to) for name in (JUDGE, SPAN_MODEL)}
    for name, url in ((settings.encoder, settings.encoder_url), (settings.llm_model, settings.llm_url), (reader, None)):
        if name and not url and not Path(name).expanduser().is_dir():
            savers.setdefault(name, partial(_save_files, name, TORCH_FILES, to))
    if settings.spacy_model or has_default_pipeline():
        pipeline = settings.spacy_model or DEFAULT_SPACY_MODEL
        savers[pipeline] = partial(_save_pipeline, pipeline, to)
    else:
        log.warning("To save the English parser too, first run `python -m spacy download %s`.", DEFAULT_SPACY_MODEL)
    saved = []
    failed = []
    for name, save in savers.items():
        try:
            save()
            saved.append(name)
        except ModelError as error:
            failed.append(Failure(name, error.code, str(error)))
    return saved, failed


def _save_files(name: str, files: Sequence[str], to: Path) -> None:
    source = model_folder(name, None, files)

    def copy(folder: Path) -> None:
        for path in {path for pattern in held_files(source, files) for path in source.rglob(pattern)}:
            (target := folder / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target)  # the hub's cache holds links, which would break when the folder is moved

    _write(saved_folder(to, name), copy)


def _save_pipeline(name: str, to: Path) -> None:
    from graphsvc_ingest.extractors.parsing.pipelines import load_pipeline

    _write(pipeline_folder(to, name), load_pipeline(name, None).to_disk)


def _write(folder: Path, fill: Callable[[Path], None]) -> None:
    with replacing(folder, private=False) as draft:
        draft.mkdir(parents=True)
        fill(draft)
