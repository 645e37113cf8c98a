"""Which origin a path belongs to: one that holds it, one that has moved there unchanged, or a new one.

A folder that only resembles one that is gone may be that one after edits, or another with the same templates. It gets
no origin until the user has said which.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from pathlib import Path

from graphsvc_core.records import Failure, IndexWarning
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.keys import digest
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.migration import format_1
from graphsvc_ingest.outcome import IN_DOUBT, quoted_command
from graphsvc_ingest.plan.origins.comparing import StoredPath
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.origins.labels import Labels, deciding_labels, joined, labels_at
from graphsvc_ingest.plan.origins.moves import is_gone, renamed_to, unchanged_at
from graphsvc_ingest.plan.origins.stored import Origin, Registry, load_registry
from graphsvc_ingest.readers.folders import (
    File,
    Folder,
    Listing,
    clean_name,
    file_at,
    find_files,
    folder_at,
    is_hidden,
    way_between,
)


@dataclass
class _Vantage:
    """A listing as seen from its own `folder` or from one above, in which its names begin with `prefix`."""

    listing: Listing
    folder: Folder
    prefix: str

    @property
    def name(self) -> str:
        return clean_name(Path(self.folder.path).name) if self.prefix else self.listing.name

    @cached_property
    def listed(self) -> dict[str, File]:
        return {self.prefix + file.name: file for file in self.listing.files}

    @property
    def _sees_more(self) -> bool:
        return self.listing.local and bool(self.prefix or not self.listing.whole)

    def some(self, names: Mapping[str, object]) -> dict[str, File]:
        """Return those of the files `names` that the folder has, also outside the listing."""
        if not self._sees_more:
            return {name: file for name, file in self.listed.items() if name in names}
        return {name: file for name in names if (file := file_at(self.folder, name))}

    def all_within(self, origin: Origin) -> dict[str, File]:
        """Return the folder's files under the paths that were indexed of `origin`."""
        if not self._sees_more:
            return {name: file for name, file in self.listed.items() if origin.covers(name)}
        paths = {path: Path(self.folder.path, path) for path in origin.scopes}
        return {
            joined(path, file.name) if listing.whole else path: file
            for path in paths
            if paths[path].exists()
            for listing in find_files([paths[path]])
            for file in listing.files
        }


class Placing:
    """Gives each listing of a run its origin.

    `registry` has the collection's origins, as they will be after the run.
    """

    def __init__(
        self, store: Store | None, listings: Sequence[Listing], edit: Edit, target_flags: Sequence[str]
    ) -> None:
        self.registry = load_registry(store) if store else Registry()
        self.warnings: list[IndexWarning] = []
        self._origins = self.registry.origins
        self._store = store
        self._edit = edit
        self._target_flags = target_flags
        self._source = clean_name(edit.given.source or "")
        self._given = {(listing.folder.host, listing.folder.path) for listing in listings if listing.folder}
        self._placed: set[Origin] = set()

    def place(self, listing: Listing) -> tuple[Origin, str] | Failure:
        """Return the listing's origin, and what its names begin with there; or the question to be answered first."""
        if listing.folder:
            placed = self._holder(listing) or self._recognised(listing) or (self._new(listing), "")
            if isinstance(placed, Failure):
                return placed
            origin, prefix = placed
            if origin.folder and origin.folder[:2] == listing.folder[:2]:
                origin.folder = listing.folder  # its inode may be new
        elif self._source:
            namesakes = (origin for origin in self._origins if not origin.folder and origin.source == self._source)
            origin = next(namesakes, None) or self._new(listing)
            prefix = ""
        else:
            return Origin("", listing.name, None), ""
        origin.named |= origin.source == self._source
        self._placed.add(origin)
        return origin, prefix

    def absorb(self, origin: Origin, listing: Listing, prefix: str) -> dict[str, str]:
        """Join to `origin` those that it now holds. Returns their keys, and what their files' names gain."""
        self._find_moved_into(listing)
        absorbed = {}
        for other in list(self._origins):
            path = way_between(listing.folder, other.folder, local=listing.local)
            is_held = listing.whole or (path == "" and other.scopes.keys() == set(listing.scopes))
            if path is not None and is_held and not (other.named or other in self._placed or is_hidden(path)):
                absorbed[other.key] = prefix + path
                self._origins.remove(other)
                _take_in(origin, other, (prefix + path).rstrip("/"))
        if self._store and origin.folder:
            vantage = _Vantage(listing, origin.folder, prefix)
            former = self._unplaced(origin.source, vantage)
            if former and (self._source or _is_unchanged(self._store, former, vantage)):
                origin.scopes = former.scopes | origin.scopes
                origin.labels = former.labels | origin.labels
                absorbed[former.key] = ""
        return absorbed

    def _holder(self, listing: Listing) -> tuple[Origin, str] | None:
        """Return the innermost known origin whose folder holds the listing, and the way from there to it."""
        holders = []
        for origin in self._origins:
            prefix = way_between(origin.folder, listing.folder, local=listing.local)
            if prefix is None or self._source not in ("", origin.source, f"{origin.source}/{prefix}"[:-1]):
                continue
            covers = origin.covers((prefix + listing.scopes[0]).rstrip("/"))
            if covers or (not prefix and (self._source or not origin.named)):
                holders.append(((not covers, len(prefix), origin.named), origin, prefix))
        return min(holders, key=lambda holder: holder[0])[1:] if holders else None

    def _recognised(self, listing: Listing) -> tuple[Origin, str] | Failure | None:
        """Return an origin from another place if the listing is certainly that one, or a question if it may be."""
        store = self._store
        if not store:
            return None
        free = [
            origin
            for origin in self._origins
            if origin.folder and origin.folder[:2] not in self._given and self._source in ("", origin.source)
        ]
        free = [origin for origin in free if origin not in self._placed]
        for vantage in _vantages(listing):
            left = [origin for origin in free if _may_have_left(origin, vantage)]
            if unplaced := self._unplaced(self._source or vantage.name, vantage):
                left.append(unplaced)
            unchanged = [origin for origin in left if _is_unchanged(store, origin, vantage)]
            if len(unchanged) == 1 and not self._relabels(unchanged[0], vantage):
                return self._moved(unchanged[0], vantage.folder), vantage.prefix
            for origin in free:  # the original keeps its documents: a copy that is changed later is another source
                if origin not in unchanged and self._is_copy(store, origin, vantage):
                    return origin, ""
            for origin in unchanged or left:
                is_named = self._source and not origin.folder
                if unchanged or is_named or _may_be(store, origin, vantage):
                    is_said = self._source == origin.source
                    return (
                        (self._moved(origin, vantage.folder), vantage.prefix)
                        if is_said
                        else self._question(origin, vantage)
                    )
        return None

    def _is_copy(self, store: Store, origin: Origin, vantage: _Vantage) -> bool:
        """Whether it has the origin's name and its documents, so that indexing it changes nothing."""
        if vantage.prefix or not origin.folder or self._relabels(origin, vantage):
            return False
        if any(self._edit.applied(options) != options for options in origin.scopes.values()):
            return False
        if not vantage.listing.local and _may_have_left(origin, vantage):  # a large folder is uploaded in parts
            return StoredPath(store, origin).has(vantage.listed)
        is_namesake = Path(origin.folder.path).name == Path(vantage.folder.path).name
        return is_namesake and StoredPath(store, origin).is_unchanged(vantage.listed)

    def _relabels(self, origin: Origin, vantage: _Vantage) -> bool:
        """Whether the run would change the labels that the origin has for its paths."""
        paths = [(vantage.prefix + scope).rstrip("/") for scope in vantage.listing.scopes]
        labels = origin.labels
        return any(labels_at(self._edit.relabelled(labels, path), path) != labels_at(labels, path) for path in paths)

    def _find_moved_into(self, listing: Listing) -> None:
        """Note the new place of each origin whose folder was moved, unchanged, into the listing's."""
        if not (self._store and listing.folder and listing.whole and listing.local):
            return
        files = {file.name: file for file in listing.files}
        for origin in self._origins:
            folder = origin.folder
            if folder and origin not in self._placed and folder.host == listing.folder.host and is_gone(folder):
                for path in unchanged_at(StoredPath(self._store, origin), files):
                    # The inode tells the folder itself from another that has the same files.
                    if (found := folder_at(Path(listing.folder.path, path))).inode == folder.inode:
                        self._moved(origin, found)

    def _moved(self, origin: Origin, folder: Folder) -> Origin:
        """Give the origin its new folder, and tell the user."""
        if origin.folder and origin.folder.path != folder.path:
            message = f"The source {origin.source!r} was recognised in a new place, and is read from there."
            self.warnings.append(IndexWarning(origin.source, "moved", message))
        origin.folder = folder
        if origin not in self._origins:
            self._origins.append(origin)
        return origin

    def _question(self, origin: Origin, vantage: _Vantage) -> Failure:
        listing = vantage.listing
        path = Path(vantage.folder.path, vantage.prefix, listing.scopes[0])
        used = {each.source for each in (*self._origins, origin)}
        other = next(name for name in _names(listing) if name not in used)
        before = f"from {origin.folder.path} on {origin.folder.host}" if origin.folder else "by an earlier release"
        as_known = quoted_command("index", str(path), "--source", origin.source, *self._target_flags)
        as_other = quoted_command("index", str(path), "--source", other, *self._target_flags)
        message = (
            f"{path} was not indexed: it is like the source {origin.source!r}, which was indexed {before}. "
            f"If it is that folder, run {as_known}. If it is another, run {as_other}."
        )
        return Failure(joined(listing.name, listing.scopes[0]), IN_DOUBT, storable(message))

    def _new(self, listing: Listing) -> Origin:
        """Make an origin for the listing, with a source name that no other folder has."""
        source = self._source or next(name for name in _names(listing) if self._is_free(name, listing))
        if source not in (self._source, listing.name):
            message = (
                f"Another folder was indexed as {listing.name!r}, so this one is the source {source!r}. "
                f"If they are the same, index it again with --source {listing.name!r}."
            )
            self.warnings.append(IndexWarning(source, "qualified_source", message))
        used = {origin.key for origin in self._origins}
        keys = (digest("origin", source, listing.folder and listing.folder[:2], salt) for salt in count())
        origin = Origin(next(key for key in keys if key not in used), source, listing.folder)
        origin.labels = dict(self._labels_when_archived(listing))
        self._origins.append(origin)
        return origin

    def _labels_when_archived(self, listing: Listing) -> Labels:
        """Return the labels of the known folder that this one is, if it was renamed and a new one has its old path."""
        if not (self._store and listing.folder and listing.local and listing.whole):
            return {}
        files = {file.name: file for file in listing.files}
        for origin in self._origins:
            old = origin.folder
            is_same_folder = old and old.host == listing.folder.host and old.inode == listing.folder.inode != 0
            # A deleted folder's inode may be given to another, so the texts must be the same too.
            if is_same_folder and origin.labels and StoredPath(self._store, origin).is_unchanged(files):
                return origin.labels
        return {}

    def _is_free(self, source: str, listing: Listing) -> bool:
        """Whether the listing can have this source name without taking another folder's ids."""
        store = self._store
        for origin in (origin for origin in self._origins if origin.source == source):
            if origin in self._placed or (store and store.stamps_from(origin.key)):
                return False
        unplaced = store.stamps_from(format_1.unplaced_key(source)).values() if store else ()
        return {stamp.file for stamp in unplaced}.isdisjoint(file.name for file in listing.files)

    def _unplaced(self, source: str, vantage: _Vantage) -> Origin | None:
        """Return the origin of a source's documents from format 1, while no folder is known to be theirs."""
        key = format_1.unplaced_key(source)
        if not self._store or any(origin.key == key for origin in self._origins):
            return None
        ids = StoredPath(self._store, Origin(key, source, None)).ids
        if not ids:
            return None
        return format_1.unplaced_origin(
            self._store, source, ids, vantage.some(ids), self._edit, is_folder=vantage.listing.whole
        )


def _vantages(listing: Listing) -> Iterator[_Vantage]:
    """Yield the listing as seen from its own folder, and then from each folder above."""
    if listing.folder:
        yield _Vantage(listing, listing.folder, "")
        path = Path(listing.folder.path)
        for parent in path.parents if listing.local else ():
            yield _Vantage(listing, folder_at(parent), clean_name(f"{path.relative_to(parent).as_posix()}/"))


def _may_have_left(origin: Origin, vantage: _Vantage) -> bool:
    """Whether the origin's folder may have been moved, renamed or mounted to where the vantage's is."""
    old = origin.folder
    new = vantage.folder
    if not old or (vantage.prefix and not origin.covers(vantage.prefix[:-1])):
        return False
    if old.host != new.host and old.path == new.path:
        return True
    if not vantage.listing.local:
        return old.host == new.host and old.inode == new.inode != 0
    is_likely = not vantage.prefix or old.inode == new.inode or Path(old.path).name == Path(new.path).name
    return is_likely and is_gone(old) and renamed_to(old) in (None, new)


def _is_unchanged(store: Store, origin: Origin, vantage: _Vantage) -> bool:
    """Whether the vantage's folder has just the origin's files, with their stored texts."""
    stored = StoredPath(store, origin)
    return len(vantage.some(stored.ids)) == len(stored.ids) and stored.is_unchanged(vantage.all_within(origin))


def _may_be(store: Store, origin: Origin, vantage: _Vantage) -> bool:
    """A guess: whether the vantage's folder is the origin's after edits. If labels are at stake, a name is enough."""
    stored = StoredPath(store, origin)
    files = vantage.some(stored.ids)
    if files and origin.folder and origin.folder.path == vantage.folder.path:
        return True
    overlaid = store.overlaid()
    for name in files:
        has_inner_label = any(label.path for label in deciding_labels(origin.labels, name).values())
        if has_inner_label or not overlaid.isdisjoint(stored.ids[name]):
            return True
    return stored.resembles(files)


def _take_in(origin: Origin, inner: Origin, path: str) -> None:
    """Make `inner` the part of `origin` at this path, with its options and its labels."""
    origin.renumbered = True
    origin.scopes |= {joined(path, name): options for name, options in inner.scopes.items()}
    origin.labels |= {joined(path, name): given for name, given in inner.labels.items()}
    origin.vanished += inner.vanished


def _names(listing: Listing) -> Iterator[str]:
    """Yield the source names to try: minutes, south/minutes, minutes~2.

    Outer folders would put private paths in ids.
    """
    parent = clean_name(Path(listing.folder.path).parent.name) if listing.folder else ""
    numbered = (f"{listing.name}~{number}" for number in count(2))
    return chain([listing.name], [f"{parent}/{listing.name}"] if parent else [], numbered)
