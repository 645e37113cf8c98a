"""Labels: the metadata that `--metadata` gives to every document under a path. The innermost path wins."""

from collections.abc import Mapping
from pathlib import PurePosixPath
from typing import Any, NamedTuple, TypeAlias

from graphsvc_core.metadata import Metadata, folded, laid_over

# By path within a folder: what was given for that very path. `None` takes away the label of an outer path.
Labels: TypeAlias = dict[str, Metadata]


class Label(NamedTuple):
    key: str
    value: Any
    path: str


def places(name: str) -> list[str]:
    """Return a path within a folder, and then each folder that holds it.

    The last is the folder itself: the empty path.
    """
    return [name, *map(str, PurePosixPath(name).parents[:-1]), ""] if name else [""]


def is_within(name: str, path: str) -> bool:
    return not path or name == path or name.startswith(f"{path}/")


def joined(path: str, name: str) -> str:
    return f"{path}/{name}".strip("/")


def relative(name: str, path: str) -> str:
    """Return the part of `name` below `path`, which must hold it."""
    return name.removeprefix(path).lstrip("/")


def labels_at(labels: Labels, name: str) -> Metadata:
    """Return the labels of the documents of one file."""
    metadata: Metadata = {}
    for path in reversed(places(name)) if labels else ():
        metadata = laid_over(metadata, labels.get(path, {}))
    return metadata


def deciding_labels(labels: Labels, name: str) -> dict[str, Label]:
    """Return, by folded key, the label of the innermost path that holds the file and has that key."""
    return {
        folded(key): Label(key, value, path)
        for path in reversed(places(name))
        for key, value in labels.get(path, {}).items()
    }


def labels_from(inherited: Mapping[str, Metadata]) -> Labels:
    """Return what each path must have been given, if `inherited` has all the labels that hold at each."""
    labels: Labels = {}
    for path, metadata in sorted(inherited.items()):
        outer = labels_at(labels, path)
        keys = set(map(folded, metadata))
        lost = {key: None for key in outer if folded(key) not in keys}
        if given := lost | {key: value for key, value in metadata.items() if outer.get(key) != value}:
            labels[path] = given
    return labels
