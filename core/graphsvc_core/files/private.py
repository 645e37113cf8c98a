"""Folders and files that only their owner can read, and that git passes over."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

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
def replacing(path: Path, *, private: bool = True) -> Iterator[Path]:
    """Gives a draft to write, as a file or a folder, which then takes the place of `path`: whole or not at all.

    A `private` file lies in a private folder, and is as open as that.
    """
    draft = path.absolute().with_name(f"draft-{secrets.token_hex(8)}")
    try:
        yield private_file(draft) if private else draft
        if draft.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            with draft.open("rb+") as file:
                os.fsync(file)
        if private:
            draft.chmod(draft.parent.stat().st_mode & 0o666)
        draft.replace(path)
    finally:
        shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)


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
