"""Finding the files to read, and their ids."""

import errno
import logging
import os
import stat
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Failure
from graphsvc_core.tokens import storable
from graphsvc_ingest.readers.compression import suffix_of
from graphsvc_ingest.readers.records import ReadOptions

KINDS = {
    **dict.fromkeys((".txt", ".text"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
    ".pdf": "pdf",
    ".docx": "docx",
}
READABLE = "PDF, DOCX, HTML, Markdown, text, CSV, TSV, JSON or JSON Lines"
_NOT_DOCUMENTS = (".", "~$", "__MACOSX")  # hidden; Word's lock files; what macOS adds to an archive

log = logging.getLogger("graphsvc.readers")


class File(NamedTuple):
    """`name` is its path within its source. `named`: the user gave this very file, and not a folder with it."""

    path: Path
    source: str
    name: str
    kind: str
    status: os.stat_result
    named: bool

    @property
    def id(self) -> str:
        return f"{self.source}/{self.name}"


@dataclass
class Found:
    """What is under some paths. `unread` holds the names of the files and folders that `failures` lists."""

    paths: Sequence[Path]
    options: ReadOptions
    sources: set[str] = field(default_factory=set)
    files: list[File] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)

    def require_some(self) -> None:
        if not self.files:
            where = ", ".join(map(str, self.paths))
            raise InputError(self.failures[0].message if self.failures else f"There is no {READABLE} file in {where}.")

    def fail(self, source: str, name: str, path: Path, cause: str, code: str = InputError.code) -> None:
        self.failures.append(Failure(f"{source}/{name}", code, storable(f"{path}: {cause}")))
        self.unread.add(name)


def find_files(paths: Sequence[Path], options: ReadOptions, passed_over: Collection[Path] = ()) -> Found:
    """In a fixed order. `passed_over` are files and folders that are no documents, such as the store's own."""
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises for a name that is too long)
            raise NotFoundError(f"There is no file or folder at {path}. Check the path.")
    found, others = Found(paths, options), Counter[str]()
    skipped = frozenset(_identity(path.stat()) for path in passed_over if path.exists())
    for given in paths:
        named = not given.is_dir()
        folder = given.parent if named else given
        source = clean_name(options.source or Path(os.path.abspath(folder)).name)  # noqa: PTH100  (keeps a link's name)
        found.sources.add(source)
        entries = [(given, clean_name(given.name), given.stat())] if named else _walk(given, "", skipped)
        for path, name, status in entries:
            kind = kind_of(path)
            if isinstance(status, OSError):
                cause = "it is a link to nothing" if isinstance(status, FileNotFoundError) else status.strerror
                found.fail(source, name, path, f"{cause}.")
            elif kind is None and not named:
                others[clean_name(path.suffix.lower()) or "no extension"] += 1
            elif kind is None:
                found.fail(source, name, path, f"its extension is not that of a {READABLE} file.", "unsupported")
            elif not stat.S_ISREG(status.st_mode):
                found.fail(source, name, path, "it is not an ordinary file.")
            else:
                found.files.append(File(path, source, name, kind, status, named))
    if others:
        log.warning("Passed over files of other kinds: %s.", ", ".join(f"{n} {k}" for k, n in others.most_common(8)))
    return found


def kind_of(path: Path) -> str | None:
    kind = KINDS.get(suffix_of(path))
    return None if kind in ("pdf", "docx") and path.suffix.lower() == ".gz" else kind


def clean_name(name: str) -> str:
    """One spelling of a file's name on every system: macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace"))


def _walk(
    folder: Path, prefix: str, skipped: frozenset[tuple[int, int]]
) -> Iterator[tuple[Path, str, os.stat_result | OSError]]:
    """Follows links, but not round a loop."""
    try:
        skipped |= {_identity(folder.stat())}
        names = sorted(name for name in os.listdir(folder) if not name.startswith(_NOT_DOCUMENTS))  # noqa: PTH208
    except OSError as error:
        yield folder, prefix.rstrip("/"), error
        return
    for name in names:
        path, name = folder / name, prefix + clean_name(name)
        try:
            status = path.stat()
        except OSError as error:
            if error.errno != errno.ELOOP:
                yield path, name, error  # it may be a link to a folder that is not mounted
            continue
        if _identity(status) not in skipped:
            yield from _walk(path, f"{name}/", skipped) if stat.S_ISDIR(status.st_mode) else [(path, name, status)]


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
