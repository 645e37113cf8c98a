"""Finding the files to read."""

import errno
import os
import platform
import stat
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Failure
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.readers.kinds import READABLE, kind_of
from graphsvc_ingest.readers.records import ReadOptions

OTHER_KIND = "it is of a kind that graphsvc does not read."
_NOT_DOCUMENTS = (".", "~$", "__MACOSX")  # hidden; Word's lock files; what macOS adds to an archive


class Folder(NamedTuple):
    host: str
    path: str
    inode: int


@dataclass(frozen=True, slots=True, eq=False)
class File:
    """`name` is its path within its folder. `named`: the user gave this very file, and not a folder with it."""

    path: Path
    name: str
    kind: str
    status: os.stat_result
    named: bool
    options: ReadOptions = field(default_factory=ReadOptions)
    origin: str = ""

    @property
    def source(self) -> str:
        return self.options.source or ""

    @property
    def id(self) -> str:
        return f"{self.source}/{self.name}"


class Gap(NamedTuple):
    """A file or a folder that was not read. One with no `code` was skipped on purpose."""

    path: Path
    name: str
    cause: str
    code: str = InputError.code

    def failure(self, id: str) -> Failure:
        return Failure(id, self.code, storable(f"{self.path}: {self.cause}"))


@dataclass
class Listing:
    """What one path holds: a `whole` folder, or one file of it. `name` is the folder's.

    An upload is not `local`, may be a part of its folder, and may not say which folder that is.
    """

    folder: Folder | None
    name: str
    whole: bool
    local: bool = True
    files: list[File] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)

    @property
    def scopes(self) -> list[str]:
        """The path that was given, within the folder."""
        return [""] if self.whole else [*(file.name for file in self.files), *(gap.name for gap in self.gaps)]


def find_files(
    paths: Sequence[Path], passed_over: Collection[Path] = (), *, follow_links: bool = False
) -> list[Listing]:
    """In a fixed order. `passed_over` are files and folders that are no documents, such as the store's own."""
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110  (Path.exists raises for a name that is too long)
            raise NotFoundError(f"There is no file or folder at {path}. Check the path.")
    listings = []
    skipped = frozenset(_identity(os.stat(path)) for path in passed_over if os.path.exists(path))  # noqa: PTH110, PTH116
    for given in paths:
        named = not given.is_dir()
        folder = folder_at(given.parent if named else given)
        listings.append(listing := Listing(folder, clean_name(Path(folder.path).name), whole=not named))
        bounds = None if follow_links else given.resolve()
        entries = [(given, clean_name(given.name), given.stat())] if named else _walk(given, "", skipped, bounds)
        for path, name, status in entries:
            kind = kind_of(path)
            if status is None:
                listing.gaps.append(Gap(path, name, "it is a link out of the folder. --follow-links reads it.", ""))
            elif isinstance(status, OSError):
                cause = "it is a link to nothing" if isinstance(status, FileNotFoundError) else status.strerror
                listing.gaps.append(Gap(path, name, f"{cause}."))
            elif kind is None and not named:
                listing.gaps.append(Gap(path, name, OTHER_KIND, ""))
            elif kind is None:
                listing.gaps.append(Gap(path, name, f"its extension is not that of a {READABLE} file.", "unsupported"))
            elif not stat.S_ISREG(status.st_mode):
                listing.gaps.append(Gap(path, name, "it is not an ordinary file."))
            else:
                listing.files.append(File(path, name, kind, status, named, ReadOptions(listing.name)))
    return listings


def skips_picture(file: File, options: ReadOptions) -> Gap | None:
    """Most pictures in a folder are no documents, so they are not failures."""
    is_skipped = file.kind == "picture" and not (options.ocr or file.named)
    return Gap(file.path, file.name, "it is a picture. `graphsvc index --ocr` reads it.", "") if is_skipped else None


def require_files(listings: Sequence[Listing]) -> None:
    if not any(listing.files for listing in listings):
        for gap in (gap for listing in listings for gap in listing.gaps if gap.cause != OTHER_KIND):
            raise InputError(gap.failure("").message)
        where = ", ".join(listing.folder.path for listing in listings if listing.folder)
        raise InputError(storable(f"There is no {READABLE} file in {where}."))


def folder_at(path: Path) -> Folder:
    absolute = Path(os.path.abspath(path))  # noqa: PTH100  (keeps a link's name)
    try:
        inode = absolute.stat().st_ino
    except OSError:
        inode = 0
    return Folder(platform.node(), str(absolute), inode)


def way_between(outer: Folder | None, inner: Folder | None, *, local: bool = False) -> str | None:
    """The path from one folder to another inside it, with a final slash; `None` if there is none.

    If both are `local` to this machine, links are followed too.
    """
    if not (outer and inner and outer.host == inner.host):
        return None
    pairs = [(outer.path, inner.path)]
    if local:
        pairs.append((os.path.realpath(outer.path), os.path.realpath(inner.path)))
    for start, end in pairs:
        if end.startswith(start) and PurePath(end).is_relative_to(start):
            return clean_name("".join(f"{part}/" for part in PurePath(end).relative_to(start).parts))
    return None


def file_at(folder: Folder, name: str) -> File | None:
    path = Path(folder.path, name)
    if not os.path.isfile(path) or not (kind := kind_of(path)):  # noqa: PTH113
        return None
    return File(path, name, kind, path.stat(), named=False)


def is_hidden(name: str) -> bool:
    """Whether a walk of the folder passes over this path within it."""
    return any(part.startswith(_NOT_DOCUMENTS) for part in name.split("/"))


def clean_name(name: str) -> str:
    """One spelling of a file's name on every system: macOS decomposes accents, and Linux allows any bytes."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace"))


def _walk(
    folder: Path, prefix: str, skipped: frozenset[tuple[int, int]], bounds: Path | None
) -> Iterator[tuple[Path, str, os.stat_result | OSError | None]]:
    """Follows links, but not round a loop. One that leads out of `bounds` has no status."""
    try:
        skipped |= {_identity(folder.stat())}
        names = sorted(name for name in os.listdir(folder) if not name.startswith(_NOT_DOCUMENTS))  # noqa: PTH208
    except OSError as error:
        yield folder, prefix.rstrip("/"), error
        return
    for name in names:
        path = folder / name
        name = prefix + clean_name(name)
        try:
            if bounds and path.is_symlink() and not Path(os.path.realpath(path)).is_relative_to(bounds):
                yield path, name, None
                continue
            status = path.stat()
        except OSError as error:
            if error.errno != errno.ELOOP:
                yield path, name, error  # it may be a link to a folder that is not mounted
            continue
        if _identity(status) in skipped:
            continue
        if stat.S_ISDIR(status.st_mode):
            yield from _walk(path, f"{name}/", skipped, bounds)
        else:
            yield path, name, status


def _identity(status: os.stat_result) -> tuple[int, int]:
    return status.st_dev, status.st_ino
