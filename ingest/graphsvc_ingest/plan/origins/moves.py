"""Following what was moved or renamed on disk. Only a folder or a file that is unchanged is followed."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path, PurePosixPath

from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.plan.origins.comparing import StoredPath
from graphsvc_ingest.plan.origins.labels import is_within, joined, labels_at, relative
from graphsvc_ingest.plan.origins.stored import Origin
from graphsvc_ingest.readers.folders import File, Folder, folder_at


def is_gone(folder: Folder) -> bool:
    """Whether the folder is missing, or is empty as an unmounted mount point is."""
    try:
        with os.scandir(folder.path) as entries:
            return not any(entries)
    except OSError as error:
        return not isinstance(error, PermissionError)


def is_missing(folder: Folder, name: str) -> bool:
    return not os.path.lexists(Path(folder.path, name))


def renamed_to(folder: Folder) -> Folder | None:
    """Return where a folder of this host is now, if it or a folder above it has only got another name."""
    path = Path(folder.path)
    renamed = next((part for part in reversed([path, *path.parents]) if not os.path.lexists(part)), None)
    try:
        siblings = list(renamed.parent.iterdir()) if renamed else []
    except OSError:
        return None
    candidates = (folder_at(sibling / path.relative_to(renamed or path)) for sibling in siblings)
    return next((new for new in candidates if new.inode == folder.inode != 0 and new.host == folder.host), None)


def unchanged_at(stored: StoredPath, files: Mapping[str, File]) -> Iterator[str]:
    """Yield the subfolders among `files` that hold just what was `stored` from a folder."""
    sample = min(stored.ids, default="")
    for path in (name.removesuffix(f"/{sample}") for name in files if name.endswith(f"/{sample}")):
        if stored.is_unchanged({relative(name, path): file for name, file in files.items() if is_within(name, path)}):
            yield path


def follow_renames(store: Store, origin: Origin, folder: Folder, files: Mapping[str, File]) -> None:
    """Give a renamed file or subfolder among `files` the options and labels that were given for it."""
    gone = [path for path in sorted({*origin.scopes, *origin.labels}) if path and is_missing(folder, path)]
    if not gone:
        return
    renames = _Renames(store, origin, folder, files)
    followed: list[str] = []
    for path in gone:
        if any(is_within(path, outer) for outer in followed) or (new := renames.new_path(path)) is None:
            continue
        followed.append(path)
        scopes = {joined(new, relative(old, path)): each for old, each in origin.scopes.items() if is_within(old, path)}
        labels = {joined(new, relative(old, path)): each for old, each in origin.labels.items() if is_within(old, path)}
        origin.scopes = scopes | origin.scopes
        origin.labels = labels | origin.labels


class _Renames:
    """Pairs the paths that an origin has lost with those that it has gained."""

    def __init__(self, store: Store, origin: Origin, folder: Folder, files: Mapping[str, File]) -> None:
        self._store = store
        self._origin = origin
        self._whole = StoredPath(store, origin)
        self._new_files = {name: file for name, file in files.items() if name not in self._whole.ids}
        self._files = files
        self._lost = [name for name in self._whole.ids if name not in files and is_missing(folder, name)]
        self._by_texts: dict[str, dict[frozenset[str], list[str]]] = {}
        self._lost_by_texts = cache(self._group_lost)

    def new_path(self, path: str) -> str | None:
        """Return what a lost path is now called: if exactly one new path fits, and no other lost one could be that."""
        if not self._new_files or not (stored := StoredPath(self._store, self._origin, path)).ids:
            return None
        if "" in stored.ids:
            fitting = self._files_like(path).get(stored.texts(""), [])
        else:
            fitting = [new for new in unchanged_at(stored, self._files) if self._is_new(new)]
        if len(fitting) != 1 or all(self._has_rival(joined(path, name), path) for name in stored.ids):
            return None
        return fitting[0]

    def _is_new(self, path: str) -> bool:
        return not any(is_within(name, path) for name in self._whole.ids)

    def _files_like(self, name: str) -> dict[frozenset[str], list[str]]:
        """Return the new files of its kind, by the texts that they have if they are read as it was."""
        suffix = PurePosixPath(name).suffix
        key = f"{suffix} {self._origin.reading(name)}"
        if key not in self._by_texts:
            self._by_texts[key] = defaultdict(list)
            for new, file in self._new_files.items():
                if new.endswith(suffix):
                    self._by_texts[key][self._whole.read(name, file)].append(new)
        return self._by_texts[key]

    def _has_rival(self, name: str, path: str) -> bool:
        """Whether a file outside `path` is gone too, with the same text and other labels."""
        labels = self._origin.labels
        equals = self._lost_by_texts()[self._whole.texts(name)]
        return any(not is_within(old, path) and labels_at(labels, old) != labels_at(labels, name) for old in equals)

    def _group_lost(self) -> dict[frozenset[str], list[str]]:
        names = defaultdict(list)
        for name in self._lost:
            names[self._whole.texts(name)].append(name)
        return names
