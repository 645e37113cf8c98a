"""Folders for uploads that are being read. One whose process was killed is erased by the next to look."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from graphsvc_core.files.private import chosen_folder, private_folder
from graphsvc_core.stores.protocol import Store


@contextmanager
def scratch_folder(store: Store) -> Iterator[Path]:
    from filelock import FileLock

    erase_abandoned(store)
    chosen_folder(store.folder)
    private_folder(parent := _parent(store))
    folder = parent / secrets.token_hex(8)
    with FileLock(folder.with_suffix(".lock"), mode=0o600):
        folder.mkdir(0o700)
        try:
            yield folder
        finally:
            _erase(folder)


def erase_abandoned(store: Store) -> None:
    from filelock import FileLock, Timeout

    for folder in _parent(store).glob("*/"):
        with suppress(Timeout), FileLock(folder.with_suffix(".lock"), timeout=0, mode=0o600):
            _erase(folder)


def _erase(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
    with suppress(OSError):
        folder.with_suffix(".lock").unlink()


def _parent(store: Store) -> Path:
    return store.folder / "unpacked-uploads"
