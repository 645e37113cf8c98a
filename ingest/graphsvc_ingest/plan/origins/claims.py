"""What a run answers for: each origin's files, with their options, and the stored documents that came from there."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from graphsvc_core.records import Failure, IndexWarning, Skipped
from graphsvc_core.stores.protocol import UNPLACED, Stamp, Store
from graphsvc_ingest.plan.origins.adoption import in_common
from graphsvc_ingest.plan.origins.placing import Placing
from graphsvc_ingest.plan.origins.stored import Edit, Origin, places
from graphsvc_ingest.readers.folders import File, Listing, file_at, folder_at, is_hidden, skips_picture
from graphsvc_ingest.readers.kinds import holds_records

_FEW_SCOPES = 20  # are looked up one by one

State = Literal["read", "unread", "lost", "elsewhere"]


@dataclass(eq=False)
class Claim:
    """`scopes` are the paths within the origin that the run has looked at.

    `kin` are the keys of the other origins of a source that the user has named, and `absorbed` those of origins that
    become part of this one. `unread` has the cause for each file or folder that was not read in full: none if skipped.
    """

    origin: Origin
    local: bool
    whole_source: bool = False
    scopes: set[str] = field(default_factory=set)
    kin: set[str] = field(default_factory=set)
    absorbed: dict[str, str] = field(default_factory=dict)
    files: dict[str, File] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)

    def covers(self, name: str) -> bool:
        return not self.scopes.isdisjoint(places(name))

    def gap_at(self, name: str) -> str | None:
        return next((place for place in places(name) if place in self.unread), None)

    def has_lost(self, name: str) -> bool:
        """Whether a file is certainly no longer there."""
        folder = self.origin.folder
        if not (self.local and folder) or name in self.files or self.gap_at(name) is not None:
            return False
        return not os.path.lexists(Path(folder.path, name))


class Held(NamedTuple):
    """A stored document. The run answers for its absence only if its place was `read`. A `lost` one may have moved."""

    stamp: Stamp
    claim: Claim
    state: State


@dataclass
class Found:
    origins: list[Origin]
    warnings: list[IndexWarning]
    claims: dict[str, Claim] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [file for claim in self.claims.values() for file in claim.files.values()]


def claim_files(store: Store | None, listings: Sequence[Listing], edit: Edit, *, sync: bool) -> Found:
    placing = Placing(store, listings, edit)
    found = Found(placing.origins, placing.warnings)
    for listing in _outermost_first(listings):
        origin, prefix = placing.place(listing)
        is_first = origin.key not in found.claims
        claim = found.claims.setdefault(origin.key, Claim(origin, listing.local))
        origin = claim.origin
        if is_first or listing.whole:
            claim.absorbed |= placing.absorb(origin, listing, prefix)
        kin = _kin(origin, found.origins)
        claim.kin = {other.key for other in kin} | ({UNPLACED + origin.source} if origin.named else set())
        claim.whole_source |= (
            sync and bool(edit.given.source) and not prefix and (listing.whole or not origin.covers(""))
        )
        if listing.local and (is_first or listing.whole):
            _follow_renames(origin, listing, prefix)
        for scope in ((prefix + scope).rstrip("/") for scope in listing.scopes):
            _remember(origin, scope, edit, kin, is_folder=listing.whole)
            claim.scopes |= {scope} if listing.local else set()
        _take_files(found, claim, listing, prefix)
    for claim in found.claims.values():
        claim.kin -= {*found.claims, *claim.absorbed}
        if claim.local:
            _note_files(claim)
    return found


def held_documents(store: Store, found: Found) -> tuple[dict[str, Held], dict[str, tuple[str, str]]]:
    """And the new place of each document of an absorbed origin."""
    held, refiled = dict[str, Held](), {}
    for claim in found.claims.values():
        stamps = _own_stamps(store, claim)
        for key, prefix in claim.absorbed.items():
            for id, stamp in store.stamps_from(key).items():
                stamps[id] = Stamp(stamp.fingerprint, claim.origin.key, prefix + stamp.file)
                refiled[id] = claim.origin.key, prefix + stamp.file
        for key in sorted(claim.kin):
            stamps |= store.stamps_from(key)
        for id, stamp in stamps.items():
            if id not in held or held[id].state != "unread":
                held[id] = Held(stamp, claim, _state(claim, stamp))
    return held, refiled


def _state(claim: Claim, stamp: Stamp) -> State:
    if not (claim.whole_source or (stamp.origin == claim.origin.key and claim.covers(stamp.file))):
        return "lost" if stamp.origin == claim.origin.key and claim.has_lost(stamp.file) else "elsewhere"
    if claim.gap_at(stamp.file) is not None:
        return "unread"
    passed_over = is_hidden(stamp.file) and stamp.file not in claim.files and not claim.has_lost(stamp.file)
    return "elsewhere" if passed_over else "read"


def _own_stamps(store: Store, claim: Claim) -> dict[str, Stamp]:
    if not (key := claim.origin.key):
        return {}
    if not (claim.whole_source or "" in claim.scopes or len(claim.scopes) > _FEW_SCOPES):
        stamps = {id: stamp for scope in sorted(claim.scopes) for id, stamp in store.stamps_from(key, scope).items()}
        # A new file may be one from elsewhere in the folder, renamed.
        if not claim.local or claim.files.keys() <= {stamp.file for stamp in stamps.values()}:
            return stamps
    return store.stamps_from(key)


def _kin(origin: Origin, origins: Sequence[Origin]) -> list[Origin]:
    """An upload that names no folder has no say over a folder that merely has the source's name."""
    namesakes = [other for other in origins if other.source == origin.source and other is not origin]
    return [other for other in namesakes if origin.named and (origin.folder or other.named)]


def _follow_renames(origin: Origin, listing: Listing, prefix: str) -> None:
    """Options go with the file or the subfolder that they were given for."""
    if not (folder := origin.folder):
        return
    gone = {inode: name for name, inode in origin.inodes.items() if not os.path.lexists(Path(folder.path, name))}
    older = [prefix + file.name for file in listing.files if gone and file.status.st_mtime_ns <= origin.newest]
    for name in sorted({place for file in older for place in places(file)} - origin.scopes.keys()):
        if before := gone.get(folder_at(Path(folder.path, name)).inode):
            origin.scopes[name] = origin.scopes[before]


def _note_files(claim: Claim) -> None:
    """A file with a twin is read with the others: it needs a document of its own once its twin changes."""
    origin = claim.origin
    if not origin.folder:
        return
    for name in origin.with_twins if any(map(holds_records, claim.files)) else ():
        if not claim.covers(name) and (file := file_at(origin.folder, name)):
            claim.files[name] = replace(
                file, options=replace(origin.options(name), source=origin.source), origin=origin.key
            )
            claim.scopes.add(name)
    origin.newest = max([origin.newest, *(file.status.st_ctime_ns for file in claim.files.values())])
    for name in (name for name in origin.scopes if name and claim.covers(name)):
        if inode := folder_at(Path(origin.folder.path, name)).inode:
            origin.inodes[name] = inode


def _take_files(found: Found, claim: Claim, listing: Listing, prefix: str) -> None:
    origin, gaps = claim.origin, list(listing.gaps)
    for file in listing.files:
        name = prefix + file.name
        if gap := skips_picture(file, origin.options(name)):
            gaps.append(gap)
            continue
        # Two files of one upload may have one name.
        slot = f"{name}/{file.path.name}" if not listing.local and name in claim.files else name
        options = replace(origin.options(name), source=origin.source)
        claim.files[slot] = replace(file, name=name, options=options, origin=origin.key)
        claim.scopes |= set() if listing.local else {name}
    for gap in gaps:
        name = (prefix + gap.name).rstrip("/")
        claim.unread[name] = gap.cause if gap.code else ""
        if gap.code:
            found.failures.append(gap.failure(f"{origin.source}/{name}"))
        else:
            found.skipped.append(Skipped(f"{origin.source}/{name}", gap.cause))


def _remember(origin: Origin, scope: str, edit: Edit, kin: list[Origin], *, is_folder: bool) -> None:
    """An edit holds for the path that it was given with, and for all below it."""
    if not origin.covers(scope):
        inherited = [other.options(scope) for other in kin if other.covers(scope)]
        adopted = origin.scopes.values() if is_folder and origin.key.startswith(UNPLACED) else ()
        origin.scopes[scope] = inherited[-1] if inherited else in_common(adopted)
    deeper = [name for name in origin.scopes if scope in places(name)] if is_folder else []
    for name in (*deeper, scope):
        before = origin.options(name)
        if (after := edit.applied(before)) != before:
            origin.scopes[name] = after
            origin.renumbered |= (before.id_field, before.id_prefix) != (after.id_field, after.id_prefix)


def _outermost_first(listings: Sequence[Listing]) -> list[Listing]:
    folders = {Path(listing.folder.path) for listing in listings if listing.folder and listing.whole}

    def holders(listing: Listing) -> int:
        path = Path(listing.folder.path, listing.scopes[0]) if listing.folder else Path()
        return len(folders.intersection(path.parents))

    return sorted(listings, key=holders)
