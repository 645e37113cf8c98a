"""Paths to documents: walking folders, and choosing each file's reader."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Document, Failure
from graphsvc_core.tokens import storable
from graphsvc_ingest.readers.decoding import reading
from graphsvc_ingest.readers.json_file import read_values
from graphsvc_ingest.readers.records import Input, Item, ReadOptions, plain, to_document
from graphsvc_ingest.readers.text import read_text

_JSON_LINES = (".jsonl", ".ndjson")
_MARKDOWN = (".md", ".markdown")
_SUFFIXES = (*_JSON_LINES, *_MARKDOWN, ".txt", ".text")
_NAMED_SUFFIXES = (*_SUFFIXES, ".json")  # in a folder, a JSON file is as likely to be some program's settings

log = logging.getLogger("graphsvc")


class _File(NamedTuple):
    path: Path
    source: str
    id: str
    size: int


def read_paths(paths: Sequence[Path], options: ReadOptions) -> Input:
    """Checks the paths at once, and reads the files as the items are consumed."""
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises for a name that is too long)
            raise NotFoundError(f"There is no file or folder at {path}. Check the path.")
    files: list[_File] = []
    failures: list[Failure] = []
    others = Counter[str]()
    for given in paths:
        folder = given if given.is_dir() else given.parent
        source = _clean(options.source or Path(os.path.abspath(folder)).name)  # noqa: PTH100  (keeps a link's own name)
        for path in _walk(given, failures, set()) if given.is_dir() else [given]:
            id = f"{source}/{_clean(path.relative_to(folder).as_posix())}"
            if path.suffix.lower() not in _SUFFIXES and path != given:
                others[path.suffix.lower() or "no extension"] += 1
            elif path.suffix.lower() not in _NAMED_SUFFIXES:
                failures.append(
                    _failure(id, path, f"only {', '.join(_NAMED_SUFFIXES)} files can be read.", "unsupported")
                )
            elif not path.is_file():
                failures.append(_failure(id, path, "it is a broken link, or not an ordinary file."))
            else:
                files.append(_File(path, source, id, path.stat().st_size))
    if not files:
        where = ", ".join(map(str, paths))
        raise InputError(failures[0].message if failures else f"There is no {', '.join(_SUFFIXES)} file in {where}.")
    if others:
        log.warning(
            "Passed over files of other kinds: %s.", ", ".join(f"{n} {kind}" for kind, n in others.most_common(8))
        )

    def items() -> Iterator[Item]:
        yield from (Item(failure, failure.id, 0) for failure in failures)
        for file in files:
            yield from _read(file, options)

    return Input(items(), sum(file.size for file in files))


def _walk(folder: Path, failures: list[Failure], above: set[Path]) -> Iterator[Path]:
    """Files in a fixed order, without hidden ones, and following links but not round a loop."""
    if (real := folder.resolve()) in above:
        return
    try:
        entries = [(path, path.is_dir()) for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    except OSError as error:
        failures.append(_failure(str(folder), folder, f"{error.strerror}."))
        return
    for path, is_folder in entries:
        yield from _walk(path, failures, above | {real}) if is_folder else [path]


def _read(file: _File, options: ReadOptions) -> Iterator[Item]:
    path, source, id, size = file
    if not size:
        log.warning("%s is empty.", path)
    try:
        with reading(path):
            if path.suffix.lower() in (*_JSON_LINES, ".json"):
                for value, place, length in read_values(path):
                    read = value if isinstance(value, Failure) else to_document(value, place, source, options)
                    yield Item(read, place, length)
            else:
                title, text = read_text(path, markdown=path.suffix.lower() in _MARKDOWN)
                metadata = plain(options.metadata)
                yield Item(
                    Document(storable(options.id_prefix) + id, _clean(title), text, source, metadata), str(path), size
                )
    except InputError as error:
        yield Item(Failure(id, error.code, storable(str(error))), id, size)


def _failure(id: str, path: Path, cause: str, code: str = InputError.code) -> Failure:
    return Failure(storable(id), code, storable(f"{path}: {cause}"))


def _clean(name: str) -> str:
    """One spelling of a file's name on every system: macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace"))
