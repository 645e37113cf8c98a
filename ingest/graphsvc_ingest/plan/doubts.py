"""A doubt about which stored document a new text is, and how far one answer must reach to settle it."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from typing import NamedTuple

from graphsvc_core.metadata import Metadata, folded
from graphsvc_ingest.plan.identity import Seen
from graphsvc_ingest.plan.labelled import Predecessor
from graphsvc_ingest.plan.origins.labels import Label, labels_at, places
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import holds_records

SAME_TEXT = 2.0  # as a likeness: more than that of any edit, which is at most 1


class Doubt(NamedTuple):
    """`seen` may be `old`, but would lack these of its labels, or this part of its overlay.

    `likeness` is 0 where only its place suggests it. `metadata` is what `seen` would get instead.
    `folder` is a new one that holds `seen`, and may be the folder that had those labels.
    """

    seen: Seen
    old: Predecessor
    labels: list[Label]
    overlay: Metadata
    likeness: float
    metadata: Metadata
    folder: str = ""

    @property
    def label_values(self) -> Metadata:
        return {label.key: label.value for label in self.labels}


def scoped_doubts(
    survey: Survey,
    doubts: Sequence[Doubt],
    moves: Sequence[tuple[Seen, Predecessor]],
    arriving: Sequence[Seen],
    answered: Container[Seen],
) -> list[Doubt]:
    """Return the doubts, the likeliest first, each about the folder, the file or the row that its answer should label.

    `arriving` are the run's new texts, `moves` those that equal a stored one, and `answered` those that the user has
    given metadata to by their handles.
    """
    if not (doubts or moves):
        return []
    stored_files = {(held.claim.origin.key, held.stamp.file) for held in survey.held.values()}
    likeliest_first = sorted(doubts, key=lambda doubt: -doubt.likeness)
    known = {(origin, path) for origin, file in stored_files for path in places(file)}
    pairs = [*moves, *((doubt.seen, doubt.old) for doubt in likeliest_first)]
    spread = _spread_to_folders(survey, likeliest_first, arriving, known)
    return _about_outer_folders(survey, pairs, arriving, known) + _narrowed_to_rows(
        survey, spread, stored_files, answered
    )


def _about_outer_folders(
    survey: Survey, pairs: Sequence[tuple[Seen, Predecessor]], arriving: Sequence[Seen], known: set[tuple[str, str]]
) -> list[Doubt]:
    """Ask for the label of a folder that may have been renamed, also where its files have labels of their own.

    No stored document would miss that label, but the next file to be put into the folder would.
    """
    by_folder: dict[tuple[str, str], Doubt] = {}
    for seen, old in pairs:
        labels = survey.found.claims[seen.file.origin].origin.labels
        for label in old.outranked_labels():
            folder = old.counterpart(label, seen)
            is_new = folder and (seen.file.origin, folder) not in known
            if is_new and folded(label.key) not in map(folded, labels.get(folder, {})):
                doubt = Doubt(seen, old, [label], {}, SAME_TEXT, labels_at(labels, folder), folder)
                by_folder.setdefault((seen.file.origin, folder), doubt)
    return [
        by_folder[seen.file.origin, path]._replace(seen=seen)
        for seen in (arriving if by_folder else ())
        for path in places(seen.file.name)
        if (seen.file.origin, path) in by_folder
    ]


def _spread_to_folders(
    survey: Survey, doubts: Sequence[Doubt], arriving: Sequence[Seen], known: set[tuple[str, str]]
) -> list[Doubt]:
    """If a new folder may be a labelled one, renamed, then all its documents are in doubt: also those added."""
    by_folder: dict[tuple[str, str], Doubt] = {}
    spread = []
    for doubt in doubts:
        origin = doubt.seen.file.origin
        counterparts = [doubt.old.counterpart(label, doubt.seen) for label in doubt.labels]
        new_folders = [folder for folder in counterparts if folder and (origin, folder) not in known]
        for folder in new_folders:
            by_folder.setdefault((origin, folder), doubt._replace(folder=folder))
        spread.append(doubt._replace(folder=new_folders[-1]) if new_folders else doubt)
    for seen in arriving:
        file = seen.file
        for path in places(file.name):
            first = by_folder.get((file.origin, path))
            if first and (labels := first.old.lost_labels(seen, survey.found.claims[file.origin].origin)):
                spread.append(first._replace(seen=seen, labels=labels, overlay={}, metadata=file.options.metadata))
    return sorted(spread, key=lambda doubt: -doubt.likeness)


def _narrowed_to_rows(
    survey: Survey, doubts: Sequence[Doubt], stored_files: set[tuple[str, str]], answered: Container[Seen]
) -> list[Doubt]:
    """A label is given to a whole file. So rows that have joined other rows are asked about one by one."""
    likeliest = defaultdict[File, dict[Seen, str]](dict)
    for doubt in doubts:
        if doubt.labels and not doubt.folder and holds_records(doubt.seen.file.name):
            likeliest[doubt.seen.file].setdefault(doubt.seen, repr(doubt.label_values))
    sizes = Counter(seen.file for seen in survey.seen)
    mixed_files = {
        file
        for file, rows in likeliest.items()
        if (file.origin, file.name) in stored_files or 2 * len(rows) <= sizes[file] or len(set(rows.values())) > 1
    }
    narrowed = []
    for doubt in doubts:
        if doubt.seen.file not in mixed_files:
            narrowed.append(doubt)
        elif doubt.seen not in answered:
            narrowed.append(doubt._replace(labels=[], overlay={**doubt.label_values, **doubt.overlay}))
    return narrowed
