"""The stored documents whose metadata says more than their place would, and which a run may be about to disturb.

Those are documents that `update` has changed, and documents under a path with labels of its own. If their text turns
up elsewhere without that metadata, a key may see it that must not.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from graphsvc_core.metadata import folded
from graphsvc_core.records import Document
from graphsvc_core.stores.protocol import Stamp, Store
from graphsvc_ingest.plan.identity import Seen, record_id, text_hash
from graphsvc_ingest.plan.origins.labels import Label, deciding_labels, is_within, labels_at, places, relative
from graphsvc_ingest.plan.origins.moves import is_missing
from graphsvc_ingest.plan.origins.stored import Origin
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.files import is_known_by_place
from graphsvc_ingest.readers.kinds import holds_records


@dataclass(frozen=True, eq=False)
class Predecessor:
    """A stored document that a new or changed one may come from.

    `is_near` if the run has read its place, or knows that its file is gone, and it was still there in the last run.
    `gone_paths` are the labelled paths above it that are not there any more. Of one that an earlier run has deleted,
    and so is not `is_stored`, only the hash, the file and the metadata are known.
    """

    document: Document
    text_hash: str
    mark: str
    origin: Origin
    is_near: bool
    gone_paths: frozenset[str]
    is_stored: bool = True

    @property
    def id(self) -> str:
        return self.document.id

    @property
    def record_id(self) -> str:
        return record_id(self.id, self.document.file) if self.is_stored else ""

    @property
    def label_paths(self) -> tuple[str, ...]:
        return tuple(label.path for label in deciding_labels(self.origin.labels, self.document.file).values())

    @property
    def is_labelled(self) -> bool:
        """Whether it has metadata that the documents around it need not have."""
        return bool(self.document.overlay or self.gone_paths) or any(self.label_paths)

    def lost_labels(self, seen: Seen, origin: Origin) -> list[Label]:
        """Return its labels that `seen` would lack, other than those that a label for the new place outranks."""
        labels = deciding_labels(origin.labels, seen.file.name)
        lost = []
        for key, label in deciding_labels(self.origin.labels, self.document.file).items():
            new = labels.get(key)
            if new is None:
                if label.value is not None and (origin is self.origin or label.path):
                    lost.append(label)
            elif not self._is_outranked(label, new, seen.file.name, origin):
                # An equal value is no longer pinned: the next change of the outer label would reach it.
                is_unpinned = label.path != new.path and label.path in self.gone_paths
                if new.value != label.value or is_unpinned:
                    lost.append(label)
        given = {folded(key): value for key, value in seen.file.options.metadata.items()}
        # A link has its target's labels, whatever its own path has.
        return [label for label in lost if label.path in self.gone_paths or given.get(folded(label.key)) != label.value]

    def counterpart(self, label: Label, seen: Seen) -> str:
        """Return the folder of `seen` that would be the label's, had that been renamed.

        It is empty if there is none.
        """
        depth = _depth(relative(self.document.file, label.path))
        return "/".join(seen.file.name.split("/")[:-depth]) if label.path in self.gone_paths else ""

    def outranked_labels(self) -> list[Label]:
        """Return the labels of the folders above it that are gone, and that a label further in has outranked."""
        deciding = deciding_labels(self.origin.labels, self.document.file).values()
        given = (Label(key, value, path) for path in self.gone_paths for key, value in self.origin.labels[path].items())
        return sorted((label for label in given if label not in deciding), key=lambda label: label.path)

    def _is_outranked(self, label: Label, new: Label, name: str, origin: Origin) -> bool:
        """Whether the `new` label of the file `name` rightly replaces `label`.

        To put a file under a labelled path is to give it that label, unless it has brought its own along.
        """
        if origin is self.origin and is_within(self.document.file, new.path):
            return False
        if label.path not in self.gone_paths:
            return True
        return _depth(relative(name, new.path)) <= _depth(relative(self.document.file, label.path))


def find_predecessors(store: Store, survey: Survey) -> list[Predecessor]:
    """Return the stored documents whose place the run changes or misses; or none, if no labels are at stake."""
    origins = {origin.key: origin for origin in survey.found.registry.origins}
    overlaid = store.overlaid()
    settled = {seen.id for seen in survey.seen} - {seen.id for seen in survey.wanted}
    changing = {(seen.file.origin, seen.file.name) for seen in survey.wanted}
    near: dict[str, tuple[Origin, Stamp]] = {}
    for id, (stamp, claim, state) in survey.held.items():
        # A row that seems unchanged may be an equal one, which has shifted into its place.
        may_have_shifted = id in overlaid and is_known_by_place(id) and (stamp.origin, stamp.file) in changing
        if state != "elsewhere" and (id not in settled or may_have_shifted):
            near[id] = origins.get(stamp.origin, claim.origin), stamp
    further = {id: place for id, place in _further_away(store, survey, overlaid) if id not in settled}
    further |= _originals(survey, overlaid)
    if not further and not any(
        id in overlaid or _has_inner_label(origin, stamp.file) for id, (origin, stamp) in near.items()
    ):
        return []
    vanished = {id for origin in origins.values() for id in origin.vanished}
    predecessors = []
    for indexed in store.documents((further | near).keys()):
        id = indexed.document.id
        origin, stamp = near.get(id) or further[id]
        held = survey.held.get(id) if id in near else None
        predecessors.append(
            Predecessor(
                replace(indexed.document, file=stamp.file),
                text_hash(indexed.document),
                stamp.fingerprint.partition(" ")[0],
                origin,
                is_near=bool(held and held.state != "unread" and id not in vanished),
                gone_paths=gone_paths_of(survey, origin, stamp.file),
            )
        )
    return predecessors


def gone_paths_of(survey: Survey, origin: Origin, file: str) -> frozenset[str]:
    """Return the labelled paths that hold a file, and that may not exist any more."""
    paths = origin.labels.keys() & places(file)
    return frozenset(path for path in paths if _may_be_gone(survey, origin, path))


def _originals(survey: Survey, overlaid: set[str]) -> dict[str, tuple[Origin, Stamp]]:
    """Return the unchanged, labelled files of which a new file is an exact copy."""
    wanted = set(survey.wanted)
    arriving = {seen.entry.text for seen in wanted if not seen.stamp and not holds_records(seen.file.name)}
    originals = {}
    unlabelled = set()
    for seen in survey.seen:
        if seen.stamp and seen not in wanted and seen.entry.text in arriving and not holds_records(seen.file.name):
            origin = survey.found.claims[seen.file.origin].origin
            is_link = seen.file.options.metadata != labels_at(origin.labels, seen.file.name)
            if is_link:
                continue
            if seen.id in overlaid or _has_inner_label(origin, seen.file.name):
                originals[seen] = origin, seen.stamp
            else:
                unlabelled.add(seen.entry.text)
    return {seen.id: place for seen, place in originals.items() if seen.entry.text not in unlabelled}


def _further_away(store: Store, survey: Survey, overlaid: set[str]) -> Iterator[tuple[str, tuple[Origin, Stamp]]]:
    """Yield the labelled documents outside the run's paths, whose files may have been moved into them."""
    claims = survey.found.claims.values()
    hosts = {claim.origin.folder.host for claim in claims if claim.origin.folder}
    origins = {
        origin.key: origin
        for origin in survey.found.registry.origins
        if origin.key in survey.found.claims or (origin.folder and origin.folder.host in hosts)
    }
    for id, stamp in store.stamps(overlaid).items():
        if stamp.origin in origins and _may_be_gone(survey, origins[stamp.origin], stamp.file):
            yield id, (origins[stamp.origin], stamp)
    # The files of a folder that has moved keep their names.
    names = {PurePosixPath(seen.file.name).name for seen in survey.wanted}
    is_upload = not any(claim.local for claim in claims)
    for origin in origins.values():
        for path in origin.labels:
            if (path or not is_upload) and _may_be_gone(survey, origin, path):
                for id, stamp in store.stamps_from(origin.key, path).items():
                    if stamp.file == path or (is_within(stamp.file, path) and PurePosixPath(stamp.file).name in names):
                        yield id, (origin, stamp)


def _may_be_gone(survey: Survey, origin: Origin, path: str) -> bool:
    """Whether a path is missing, or may be: an upload does not show what its folder no longer has."""
    is_upload = not any(claim.local for claim in survey.found.claims.values())
    return is_upload or not origin.folder or is_missing(origin.folder, path)


def _has_inner_label(origin: Origin, file: str) -> bool:
    return any(label.path for label in deciding_labels(origin.labels, file).values())


def _depth(name: str) -> int:
    return len(PurePosixPath(name).parts)
