"""Remembering what a run gives for a path: its options in the origin, and its labels wherever its files are indexed."""

from collections.abc import Sequence

from graphsvc_core.metadata import folded
from graphsvc_core.records import IndexWarning
from graphsvc_ingest.migration import format_1
from graphsvc_ingest.outcome import some_of
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.origins.labels import is_within, joined, labels_at
from graphsvc_ingest.plan.origins.stored import Origin
from graphsvc_ingest.readers.folders import way_between
from graphsvc_ingest.readers.records import ReadOptions


def kin_of(origin: Origin, origins: Sequence[Origin]) -> list[Origin]:
    """Return the other origins of a source that the user has named.

    An upload that names no folder has no say over a folder that merely has the source's name.
    """
    namesakes = [other for other in origins if other.source == origin.source and other is not origin]
    return [other for other in namesakes if origin.named and (origin.folder or other.named)]


def inherit(origin: Origin, path: str, origins: Sequence[Origin], *, is_folder: bool) -> None:
    """Give an origin what other origins know of a path that is about to be indexed."""
    kin = kin_of(origin, origins)
    if not origin.covers(path):
        if elders := [other for other in kin if other.covers(path)]:
            origin.scopes[path] = elders[-1].reading(path)
            origin.labels = elders[-1].labels | origin.labels
        elif is_folder and format_1.is_unplaced(origin.key):
            format_1.widen_to_folder(origin, path)
        else:
            origin.scopes[path] = ReadOptions()
    for other in kin:
        origin.labels = {name: given for name, given in other.labels.items() if name} | origin.labels
    for inner in origins:
        if way := way_between(origin.folder, inner.folder):
            origin.labels = {
                joined(way.removesuffix("/"), name): given for name, given in inner.labels.items()
            } | origin.labels


def remember_options(origin: Origin, path: str, edit: Edit, *, is_folder: bool) -> None:
    """Keep the options of a run, other than labels, for a path and for all below it."""
    deeper = [name for name in origin.scopes if is_within(name, path)] if is_folder else []
    for name in (*deeper, path):
        before = origin.reading(name)
        after = edit.applied(before)
        if after != before:
            origin.scopes[name] = after
            origin.renumbered |= (before.id_field, before.id_prefix) != (after.id_field, after.id_prefix)


def remember_labels(origin: Origin, path: str, edit: Edit, origins: Sequence[Origin]) -> list[tuple[Origin, str]]:
    """Give a path the run's labels in every origin that has it.

    Return each origin that has changed, and the path there.
    """
    sharing = [(origin, path)]
    if path:  # the empty path is the origin's own folder, which its kin do not have
        sharing += [(other, path) for other in kin_of(origin, origins)]
    for outer in origins:
        way = way_between(outer.folder, origin.folder)
        if not way:
            continue
        outer_path = joined(way.removesuffix("/"), path)
        if outer.covers(outer_path):
            sharing.append((outer, outer_path))
    changed = []
    for each, its_path in sharing:
        before = labels_at(each.labels, its_path)
        each.labels = edit.relabelled(each.labels, its_path)
        if labels_at(each.labels, its_path) != before:
            changed.append((each, its_path))
    return changed


def unreached(origin: Origin, path: str, edit: Edit) -> list[IndexWarning]:
    """Return a warning if paths inside keep labels of their own for the keys that were just changed."""
    keys = set(map(folded, [*edit.given.metadata, *edit.unset_keys]))
    inner = [
        joined(origin.source, name)
        for name, given in sorted(origin.labels.items())
        if name != path and is_within(name, path) and not keys.isdisjoint(map(folded, given))
    ]
    id = joined(origin.source, path)
    message = f"{id}: {some_of(inner)} kept the metadata that was given for them. Index them by name to change it."
    return [IndexWarning(id, "inner_label", message)] if inner else []
