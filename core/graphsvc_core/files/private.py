"""Folders and files that only their owner can read, and that git passes over."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# What graphsvc puts straight into a folder that the user names. The folders have a .gitignore of their own.
_OWN_FILES = ("*-????????????.sqlite*", ".lock", "jobs.queue*", "replies-v*.sqlite*")
_OWN_OTHERS = ("cache", "neo4j", "unpacked-uploads", ".gitignore", "lost+found")


def private_folder(folder: Path) -> None:
    """Make a folder that is graphsvc's alone. Once that is done, its owner may open it to others."""
    _make(folder)
    if not (ignore := folder / ".gitignore").exists():
        _close(folder)
        _append(ignore, ["*"])


def chosen_folder(folder: Path) -> None:
    """Make a folder that the user named. One that is also used for other things keeps its permissions."""
    _make(folder)
    own = (*_OWN_FILES, *_OWN_OTHERS)
    if not folder.samefile(".") and all(any(map(path.match, own)) for path in folder.iterdir()):
        private_folder(folder)
    _append(folder / ".gitignore", [f"/{pattern}" for pattern in _OWN_FILES])


def private_file(path: Path) -> Path:
    """Make an empty file, unless there is one. SQLite gives its side files the same permissions."""
    # A file that exists is not opened: closing it would drop this process's SQLite locks on it.
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)
    return path


def close_to_others(folder: Path) -> None:
    """Give all that graphsvc has in a chosen folder the permissions that it would now be made with."""
    chosen_folder(folder)
    for pattern in (
        *_OWN_FILES,
        "cache/replies-v*",
        "cache/*-????????????/**/*",
        "neo4j/????????????????????????/**/*",
    ):
        for path in folder.glob(pattern):
            _close(path)


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file in a private folder. It appears whole or not at all, and is as open as that folder."""
    descriptor, name = tempfile.mkstemp(prefix="draft-", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(name).chmod(path.parent.stat().st_mode & 0o666)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)


def _make(folder: Path) -> None:
    for missing in [path for path in (*reversed(folder.parents), folder) if not path.exists()]:
        missing.mkdir(0o700, exist_ok=True)


def _close(path: Path) -> None:
    with suppress(OSError):  # it is another user's, or its file system has no permissions
        path.chmod(path.stat().st_mode & 0o700)


def _append(ignore: Path, patterns: list[str]) -> None:
    with suppress(PermissionError):
        lines = private_file(ignore).read_bytes().splitlines()
        if b"*" not in lines and (missing := [pattern for pattern in patterns if pattern.encode() not in lines]):
            with ignore.open("a", encoding="ascii") as file:
                file.write("\n" * bool(lines) + "".join(f"{pattern}\n" for pattern in missing))
