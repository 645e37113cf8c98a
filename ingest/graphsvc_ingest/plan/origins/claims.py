"""What a run answers for: each origin's files, with their options, and the stored documents that came from there."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

from graphsvc_core.metadata import laid_over
from graphsvc_core.records import Failure, IndexWarning, Skipped
from graphsvc_core.stores.protocol import Stamp, Store
from graphsvc_ingest.migration import format_1
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.origins.labels import labels_at, places
from graphsvc_ingest.plan.origins.moves import follow_renames, is_missing
from graphsvc_ingest.plan.origins.placing import Placing
from graphsvc_ingest.plan.origins.remembering import inherit, kin_of, remember_labels, remember_options, unreached
from graphsvc_ingest.plan.origins.stored import Origin, Registry
from graphsvc_ingest.readers.folders import File, Listing, clean_name, file_at, is_hidden, skips_picture
from graphsvc_ingest.readers.kinds import holds_records

_FEW_SCOPES = 20  # are looked up one by one

# Of a stored document's place: the run has read it; could not read it; has not looked at it, but its file is gone; has
# not looked at it; or leaves it as it is until a question is answered.
State = Literal["read", "unread", "lost", "elsewhere", "kept"]


@dataclass(eq=False)
class Claim:
    """The part of one origin that a run has looked at."""

    origin: Origin
    local: bool  # the files are on this machine, and were not uploaded
    whole_source: bool = False  # the run syncs all of a source that the user has named
    scopes: set[str] = field(default_factory=set)  # the paths within the origin that were given
    kin: set[str] = field(default_factory=set)  # the keys of the other origins of a named source
    absorbed: dict[str, str] = field(default_factory=dict)  # by key, the place of each origin that becomes part of this
    files: dict[str, File] = field(default_factory=dict)  # by name
    unread: dict[str, str] = field(default_factory=dict)  # why a path was not read in full; empty if it was skipped

    def covers(self, name: str) -> bool:
        return not self.scopes.isdisjoint(places(name))

    def gap_at(self, name: str) -> str | None:
        """Return the path that holds this file and was not read in full, if there is one."""
        return next((place for place in places(name) if place in self.unread), None)

    def has_lost(self, name: str) -> bool:
        """Whether a file is certainly no longer there."""
        folder = self.origin.folder
        if not (self.local and folder) or name in self.files or self.gap_at(name) is not None:
            return False
        return is_missing(folder, name)


class Held(NamedTuple):
    """A stored document. The run answers for its absence only if its place was `read`. A `lost` one may have moved."""

    stamp: Stamp
    claim: Claim
    state: State


@dataclass
class Found:
    """The files that a run has found, by origin.

    `relabelled` has the paths whose labels the run changes, also of origins that it does not index.
    """

    registry: Registry
    warnings: list[IndexWarning]
    relabelled: list[tuple[Origin, str]] = field(default_factory=list)
    claims: dict[str, Claim] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [file for claim in self.claims.values() for file in claim.files.values()]


def claim_files(
    store: Store | None, listings: Sequence[Listing], edit: Edit, target_flags: Sequence[str], *, sync: bool
) -> Found:
    """Give each file its origin and its options, and remember those. `target_flags` end the commands of a question."""
    placing = Placing(store, listings, edit, target_flags)
    found = Found(placing.registry, placing.warnings)
    claimed = []
    for listing in _outermost_first(listings):
        placed = placing.place(listing)
        if isinstance(placed, Failure):
            found.failures.append(placed)
            continue
        origin, prefix = placed
        is_first = origin.key not in found.claims
        claim = found.claims.setdefault(origin.key, Claim(origin, listing.local))
        if is_first or listing.whole:
            claim.absorbed |= placing.absorb(claim.origin, listing, prefix)
        is_all = listing.whole or not claim.origin.covers("")
        claim.whole_source |= sync and bool(edit.given.source) and not prefix and is_all
        claimed.append((claim, listing, prefix))
    for claim in found.claims.values():
        files = {
            prefix + file.name: file for other, listing, prefix in claimed if other is claim for file in listing.files
        }
        _find_kin(found, claim, {listing.name for other, listing, _ in claimed if other is claim})
        if store and claim.local and claim.origin.folder:
            follow_renames(store, claim.origin, claim.origin.folder, files)
        if store and "" in claim.kin:
            _keep_upload_labels(store, claim.origin, files)
    for claim, listing, prefix in claimed:
        for path in ((prefix + scope).rstrip("/") for scope in listing.scopes):
            _remember(found, claim.origin, path, edit, is_folder=listing.whole)
            if listing.local:
                claim.scopes.add(path)
    for claim, listing, prefix in claimed:
        _take_files(found, claim, listing, prefix)
    for claim in found.claims.values():
        if claim.local:
            _take_twins(claim)
    return found


def held_documents(store: Store, found: Found) -> tuple[dict[str, Held], dict[str, tuple[str, str]]]:
    """Return the stored documents from the run's origins, and the new origin and file of those of an absorbed one."""
    held = dict[str, Held]()
    refiled = {}
    for claim in found.claims.values():
        stamps = _stamps_of(store, claim)
        for key, prefix in claim.absorbed.items():
            for id, stamp in store.stamps_from(key).items():
                stamps[id] = Stamp(stamp.fingerprint, claim.origin.key, prefix + stamp.file)
                refiled[id] = claim.origin.key, prefix + stamp.file
        for key in sorted(claim.kin):
            stamps |= {id: stamp for id, stamp in store.stamps_from(key).items() if stamp.file}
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


def _stamps_of(store: Store, claim: Claim) -> dict[str, Stamp]:
    """Return the stamps of the origin's documents: only of those under the claimed paths, where that is enough."""
    if not (key := claim.origin.key):
        return {}
    if not (claim.whole_source or "" in claim.scopes or len(claim.scopes) > _FEW_SCOPES):
        stamps = {id: stamp for scope in sorted(claim.scopes) for id, stamp in store.stamps_from(key, scope).items()}
        # A new file may be one from elsewhere in the folder, renamed.
        if not claim.local or claim.files.keys() <= {stamp.file for stamp in stamps.values()}:
            return stamps
    return store.stamps_from(key)


def _find_kin(found: Found, claim: Claim, folder_names: Collection[str]) -> None:
    """Fill `claim.kin`. `folder_names` are those of the run's listings for this claim."""
    origin = claim.origin
    claim.kin = {other.key for other in kin_of(origin, found.registry.origins)}
    if origin.named:
        claim.kin.add(format_1.unplaced_key(origin.source))
    if origin.named and not origin.folder and origin.source in folder_names:
        claim.kin.add("")  # uploads that named no source went into this one
    claim.kin -= {*found.claims, *claim.absorbed}


def _keep_upload_labels(store: Store, origin: Origin, names: Iterable[str]) -> None:
    """An upload with no source has no origin to remember its labels, so they are read from its documents."""
    for name in names:
        ids = [id for id, stamp in store.stamps_from("", name).items() if stamp.file == name]
        for document in (indexed.document for indexed in store.documents(sorted(ids)[:1])):
            if document.label_keys:
                origin.labels.setdefault(name, {key: document.metadata.get(key) for key in document.label_keys})


def _remember(found: Found, origin: Origin, path: str, edit: Edit, *, is_folder: bool) -> None:
    """Keep the run's options and labels for a path, and note what that relabels."""
    origins = found.registry.origins
    inherit(origin, path, origins, is_folder=is_folder)
    remember_options(origin, path, edit, is_folder=is_folder)
    if edit.has_labels:
        found.registry.settle(origin, path)
        relabelled = remember_labels(origin, path, edit, origins)
        found.relabelled += relabelled
        if is_folder and relabelled:
            found.warnings += unreached(origin, path, edit)


def _take_twins(claim: Claim) -> None:
    """Also claim each file with a record that is stored as another file's: it needs its own once that one changes."""
    origin = claim.origin
    if not origin.folder or not any(map(holds_records, claim.files)):
        return
    for name in origin.with_twins:
        if not claim.covers(name) and (file := file_at(origin.folder, name)):
            claim.files[name] = replace(file, options=origin.options(name), origin=origin.key)
            claim.scopes.add(name)


def _take_files(found: Found, claim: Claim, listing: Listing, prefix: str) -> None:
    """Add a listing's files to the claim, each with its options, and list those that cannot be read."""
    origin = claim.origin
    gaps = list(listing.gaps)
    for file in listing.files:
        name = prefix + file.name
        options = origin.options(name)
        if listing.local and origin.labels and (target := _link_target(origin, file)):
            labels = laid_over(options.metadata, labels_at(origin.labels, target))
            options = replace(options, metadata=labels)
        if gap := skips_picture(file, options):
            gaps.append(gap)
            continue
        # Two files of one upload may have one name.
        slot = f"{name}/{file.path.name}" if not listing.local and name in claim.files else name
        claim.files[slot] = replace(file, name=name, options=options, origin=origin.key)
        if not listing.local:
            claim.scopes.add(name)
    for gap in gaps:
        name = (prefix + gap.name).rstrip("/")
        claim.unread[name] = gap.cause if gap.code else ""
        if gap.code:
            found.failures.append(gap.failure(f"{origin.source}/{name}"))
        else:
            found.skipped.append(Skipped(f"{origin.source}/{name}", gap.cause))


def _link_target(origin: Origin, file: File) -> str | None:
    """Return the name that the file really has in its folder, which differs if it is reached through a link."""
    if not origin.folder:
        return None
    folder = Path(origin.folder.path).resolve()
    target = file.path.resolve()
    return clean_name(target.relative_to(folder).as_posix()) if target.is_relative_to(folder) else None


def _outermost_first(listings: Sequence[Listing]) -> list[Listing]:
    """Order the listings so that a folder comes before the paths inside it."""
    folders = {Path(listing.folder.path) for listing in listings if listing.folder and listing.whole}

    def holders(listing: Listing) -> int:
        path = Path(listing.folder.path, listing.scopes[0]) if listing.folder else Path()
        return len(folders.intersection(path.parents))

    return sorted(listings, key=holders)
