"""Which origin a path belongs to: one that holds it, one that has moved there, or a new one."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count
from pathlib import Path, PurePath

from graphsvc_core.records import IndexWarning
from graphsvc_core.stores.protocol import UNPLACED, Store
from graphsvc_core.text.keys import digest
from graphsvc_ingest.plan.origins.adoption import former_scopes
from graphsvc_ingest.plan.origins.recognition import View, compare, has_moved, is_copy, is_gone, views
from graphsvc_ingest.plan.origins.stored import Edit, Origin, load_origins
from graphsvc_ingest.readers.folders import Folder, Listing, clean_name, folder_at, is_hidden


class Placing:
    """`origins` is the collection's list, as it will be after the run."""

    def __init__(self, store: Store | None, listings: Sequence[Listing], edit: Edit) -> None:
        self.origins = load_origins(store) if store else []
        self.warnings: list[IndexWarning] = []
        self._store, self._edit = store, edit
        self._source = clean_name(edit.given.source or "")
        self._given = {(listing.folder.host, listing.folder.path) for listing in listings if listing.folder}
        self._placed: set[Origin] = set()
        self._real = cache(os.path.realpath)

    def place(self, listing: Listing) -> tuple[Origin, str]:
        """Its origin, and what its names begin with there."""
        if listing.folder:
            origin, prefix = self._holder(listing) or self._recognised(listing) or (self._new(listing), "")
            if origin.folder and origin.folder[:2] == listing.folder[:2]:
                origin.folder = listing.folder  # its inode may be new
        elif self._source:
            namesakes = (origin for origin in self.origins if not origin.folder and origin.source == self._source)
            origin, prefix = next(namesakes, None) or self._new(listing), ""
        else:
            return Origin("", listing.name, None), ""
        origin.named |= origin.source == self._source
        self._placed.add(origin)
        return origin, prefix

    def absorb(self, origin: Origin, listing: Listing, prefix: str) -> dict[str, str]:
        """Join to `origin` those that it now holds. Returns their keys, and what their files' names gain."""
        self._find_moved_into(listing)
        joined = []
        for other in self.origins:
            path = self._within(listing.folder, other.folder, local=listing.local)
            held = listing.whole or (path == "" and other.scopes.keys() == set(listing.scopes))
            if path is not None and held and not (other.named or other in self._placed or is_hidden(path)):
                joined.append((other, prefix + path))
        for other, path in joined:
            self.origins.remove(other)
            origin.renumbered = True
            origin.scopes |= {(path + name).rstrip("/"): options for name, options in other.scopes.items()}
        absorbed = {other.key: path for other, path in joined}
        if self._store and origin.folder and (unplaced := self._unplaced(origin.source)):
            view = View(listing, origin.folder, prefix)
            if self._source or compare(self._store, unplaced, view, self._edit).bears_out:
                origin.scopes = former_scopes(self._store, unplaced.key, view, self._edit) | origin.scopes
                absorbed[unplaced.key] = ""
        return absorbed

    def _holder(self, listing: Listing) -> tuple[Origin, str] | None:
        holders = []
        for origin in self.origins:
            prefix = self._within(origin.folder, listing.folder, local=listing.local)
            if prefix is None or self._source not in ("", origin.source, f"{origin.source}/{prefix}"[:-1]):
                continue
            covers = origin.covers((prefix + listing.scopes[0]).rstrip("/"))
            if covers or (not prefix and (self._source or not origin.named)):
                holders.append(((not covers, len(prefix), origin.named), origin, prefix))
        return min(holders, key=lambda holder: holder[0])[1:] if holders else None

    def _recognised(self, listing: Listing) -> tuple[Origin, str] | None:
        if not (store := self._store):
            return None
        free = [
            origin
            for origin in self.origins
            if origin.folder and origin.folder[:2] not in self._given and self._source in ("", origin.source)
        ]
        for view in views(listing):
            for origin in free:
                covers = not view.prefix or origin.covers(view.prefix[:-1])
                if covers and origin not in self._placed and has_moved(store, origin, view, self._edit):
                    self._move(origin, view.folder)
                    return origin, view.prefix
            for origin in free:  # the original keeps its documents: a copy that is changed later is another source
                if origin not in self._placed and is_copy(store, origin, view, self._edit):
                    return origin, ""
            if (unplaced := self._unplaced(self._source or view.name)) and (
                self._source or compare(store, unplaced, view, self._edit).bears_out
            ):
                unplaced.folder, unplaced.scopes = view.folder, former_scopes(store, unplaced.key, view, self._edit)
                self.origins.append(unplaced)
                return unplaced, view.prefix
        return None

    def _find_moved_into(self, listing: Listing) -> None:
        if not (self._store and listing.folder and listing.whole and listing.local):
            return
        gone = {o.folder.inode: o for o in self.origins if o.folder and o not in self._placed and is_gone(o.folder)}
        paths = {path for file in listing.files for path in Path(file.name).parents[:-1]} if gone else ()
        for folder in (folder_at(listing.folder.path / path) for path in sorted(paths)):
            view = View(Listing(folder, "", whole=False), folder, "")
            if (origin := gone.get(folder.inode)) and has_moved(self._store, origin, view, self._edit):
                self._move(origin, folder)

    def _move(self, origin: Origin, folder: Folder) -> None:
        if origin.folder and origin.folder.path != folder.path:
            message = f"The source {origin.source!r} was recognised in a new place, and is read from there."
            self.warnings.append(IndexWarning(origin.source, "moved", message))
        origin.folder = folder

    def _new(self, listing: Listing) -> Origin:
        source = self._source or next(name for name in _names(listing) if self._is_free(name, listing))
        if source not in (self._source, listing.name):
            message = (
                f"Another folder was indexed as {listing.name!r}, so this one is the source {source!r}. "
                f"If they are the same, index it again with --source {listing.name!r}."
            )
            self.warnings.append(IndexWarning(source, "qualified_source", message))
        used = {origin.key for origin in self.origins}
        keys = (digest("origin", source, listing.folder and listing.folder[:2], salt) for salt in count())
        self.origins.append(origin := Origin(next(key for key in keys if key not in used), source, listing.folder))
        return origin

    def _is_free(self, source: str, listing: Listing) -> bool:
        store = self._store
        for origin in (origin for origin in self.origins if origin.source == source):
            if origin in self._placed or (store and store.stamps_from(origin.key)):
                return False
        unplaced = self._unplaced(source)
        return not (store and unplaced and compare(store, unplaced, next(views(listing)), self._edit).likeness)

    def _unplaced(self, source: str) -> Origin | None:
        """The documents of a source that were migrated from format 1, until a folder is found to be theirs."""
        key = UNPLACED + source
        if not self._store or any(origin.key == key for origin in self.origins) or not self._store.stamps_from(key):
            return None
        return Origin(key, source, None)

    def _within(self, outer: Folder | None, inner: Folder | None, *, local: bool) -> str | None:
        """The way from one to the other, with a final slash; `None` if there is none."""
        if not (outer and inner and outer.host == inner.host):
            return None
        pairs = [(outer.path, inner.path), *([(self._real(outer.path), self._real(inner.path))] if local else [])]
        for start, end in pairs:
            if end.startswith(start) and PurePath(end).is_relative_to(start):
                return clean_name("".join(f"{part}/" for part in PurePath(end).relative_to(start).parts))
        return None


def _names(listing: Listing) -> Iterator[str]:
    """minutes, south/minutes, minutes~2. Folders further up would put the machine's own paths into ids."""
    parent = clean_name(Path(listing.folder.path).parent.name) if listing.folder else ""
    numbered = (f"{listing.name}~{number}" for number in count(2))
    return chain([listing.name], [f"{parent}/{listing.name}"] if parent else [], numbered)
