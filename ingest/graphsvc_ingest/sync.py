"""What a sync deletes, and when that is too much."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from graphsvc_core.errors import MassDeletionError, UsageError
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.readers.folders import Found
from graphsvc_ingest.survey import Survey, text_hash

DEFAULT_SHARE = 0.2
HANDFUL = 5  # documents that may always go, unless the user sets a share

log = logging.getLogger("graphsvc")


@dataclass(frozen=True, slots=True)
class Sync:
    max_delete: float | None = None

    def check(self, found: Found) -> None:
        if self.max_delete is not None and not 0 <= self.max_delete <= 1:
            raise UsageError(f"--max-delete is a share from 0 to 1, not {self.max_delete:g}.")
        if len(found.sources) > 1:
            raise UsageError(
                f"--sync acts on one source, and these paths are {len(found.sources)}: "
                f"{', '.join(sorted(found.sources))}. Run it once for each, or join them with --source."
            )


def plan_deletions(store: Store, survey: Survey, sync: Sync) -> tuple[list[str], MassDeletionError | None]:
    """The ids that the source no longer has, and the refusal if they are too many."""
    [source] = survey.found.sources
    stored = store.files(source)
    if not survey.found.options.source and not any(path.is_dir() for path in survey.found.paths):
        # Single files take their folder's name as their source, but say nothing of its other files.
        names = {file.name for file in survey.found.files}
        stored = {id: file for id, file in stored.items() if file in names}
    missing = [id for id in stored if id not in survey.seen]
    doubtful = {id for id in missing if not survey.unread.isdisjoint(_places(stored[id]))}
    if records := sum(not id.endswith(f"{source}/{stored[id]}") for id in doubtful):
        log.warning("%d records were not found, and stay indexed until their files can be read in full.", records)
    gone = sorted(set(missing) - doubtful)
    allowed = max(DEFAULT_SHARE * len(stored), HANDFUL) if sync.max_delete is None else sync.max_delete * len(stored)
    allowed = round(allowed, 6)  # 0.58 x 50 is just under 29
    if len(gone) <= allowed or (lost := len(gone) - _moved(store, survey, gone)) <= allowed:
        return gone, None
    return gone, MassDeletionError(
        f"The sync would delete {lost:,} of the {len(stored):,} documents of the source {source!r}, so nothing was "
        f"changed. Check that all of it is there; if so, add --max-delete {-(-100 * lost // len(stored)) / 100:g}."
    )


def _places(file: str) -> list[str]:
    """The file's name, and those of the folders that hold it; the source's own is empty."""
    return [file, "", *map(str, PurePosixPath(file).parents)]


def _moved(store: Store, survey: Survey, gone: list[str]) -> int:
    """How many of `gone` arrive again, with the same text, under a new id."""
    arriving = Counter(wanted.text for wanted in survey.wanted.values() if wanted.is_new)
    leaving = Counter(text_hash(indexed.document) for indexed in store.documents(gone if arriving else ()))
    return (arriving & leaving).total()
