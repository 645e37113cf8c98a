"""A first pass over files: which documents they hold, and which of those need work.

Knowing all of that beforehand lets a run be refused, or only shown, before it has changed anything.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from typing import NamedTuple

from graphsvc_core.progress import Progress
from graphsvc_core.records import GRAPH_VERSION, Document, Failure, IndexWarning, Skipped
from graphsvc_core.settings import Settings
from graphsvc_core.stores import require_head
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.changes import Inheritance, Placed, needs_work, task_for
from graphsvc_ingest.plan.file_memo import MAX_DOCUMENTS, Entry, FileMemo
from graphsvc_ingest.plan.identity import Identities, Seen, text_hash
from graphsvc_ingest.plan.origins.claims import Found, Held, claim_files, held_documents
from graphsvc_ingest.plan.origins.edit import Edit
from graphsvc_ingest.plan.tasks import Extras, Task, document_mark
from graphsvc_ingest.readers.files import NO_RECORDS, catching_warnings, read_file
from graphsvc_ingest.readers.folders import File, Listing, require_files
from graphsvc_ingest.readers.records import Item

FileReader = Callable[[Sequence[File]], Iterator[Iterator[Item]]]  # gives the items of each file


class FileJob(NamedTuple):
    """What `graphsvc index` was asked to do."""

    listings: Sequence[Listing]
    edit: Edit
    settings: Settings
    extras: Extras = Extras()
    sync: bool = False
    max_delete: float | None = None


@dataclass
class Survey:
    """What a run has found out about its files. Planning changes it further."""

    store: Store | None  # `None` if there is no collection yet
    job: FileJob
    found: Found
    outcome: Outcome  # as far as it is known before any work is done
    seen: list[Seen] = field(default_factory=list)  # every document in the files
    held: dict[str, Held] = field(default_factory=dict)  # by id, the stored documents from the same origins
    wanted: list[Seen] = field(default_factory=list)  # those of `seen` that need work
    refiled: dict[str, tuple[str, str]] = field(default_factory=dict)  # by id, a stored document's new origin and file
    inheritances: dict[Seen, Inheritance] = field(default_factory=dict)
    held_back: set[File] = field(default_factory=set)  # in doubt, and so not indexed
    target_flags: Sequence[str] = ()  # that point a command at this collection

    @property
    def size(self) -> int:
        return sum(seen.entry.length for seen in self.wanted)

    def leave_out(self, files: Set[File]) -> None:
        """Take all the documents of these files out of the run."""
        wanted = set(self.wanted)
        for seen in (seen for seen in self.seen if seen.file in files):
            self.outcome.unchanged -= seen not in wanted and not (seen.dispute and seen.stamp)
            if self.refiled.get(seen.id) == (seen.file.origin, seen.file.name) and seen.stamp:
                # Its folder may still have become part of another.
                self.refiled[seen.id] = seen.stamp.origin, seen.stamp.file
        self.seen = [seen for seen in self.seen if seen.file not in files]
        self.wanted = [seen for seen in self.wanted if seen.file not in files]
        self.held_back |= files

    def task_for(self, seen: Seen, document: Document) -> Task:
        """Return the task of indexing a wanted document, which was just read again."""
        stamp = self.held[seen.former].stamp if seen.former else seen.stamp
        prefix = seen.file.options.id_prefix
        placed = Placed(seen.id, not seen.stamp, seen.former or seen.id, stamp, prefix, self.inheritances.get(seen))
        return task_for(self.store, document, _extras_of(self.job, seen.file), seen.entry.length, placed)


def by_file(documents: Iterable[Seen]) -> dict[File, dict[str, Seen]]:
    """Group documents by their files, and there by the ids that the files themselves give."""
    files: dict[File, dict[str, Seen]] = defaultdict(dict)
    for seen in documents:
        files[seen.file][seen.entry.id] = seen
    return files


def take_survey(
    store: Store | None,
    job: FileJob,
    outcome: Outcome,
    memo: FileMemo,
    progress: Progress,
    reading: FileReader | None = None,
) -> Survey:
    """Find each file's origin, read the files, give each document its id, and compare it with what is stored."""
    target_flags = _target_flags(store, job)
    found = claim_files(store, job.listings, job.edit, target_flags, sync=job.sync)
    outcome.failed = found.failures
    outcome.skipped = found.skipped
    outcome.warnings = found.warnings
    survey = Survey(store, job, found, outcome, target_flags=target_flags)
    progress.begin("Reading", "files", sum(file.status.st_size for file in found.files))
    _read(survey, memo, progress, reading or (lambda files: map(read_file, files)))
    if store:
        survey.held, survey.refiled = held_documents(store, found)
    if not survey.held and found.claims:
        require_files(job.listings)
    outcome.warnings += Identities(store, found.claims, survey.held).assign(survey.seen, sync=job.sync)
    graph_version = require_head(store).settings.graph_version if store else GRAPH_VERSION
    for seen in survey.seen:
        _judge(survey, seen, graph_version)
    _pass_over_settings(survey)
    return survey


def _target_flags(store: Store | None, job: FileJob) -> list[str]:
    """Return the flags that point a command at this collection. Whoever uploads is not told where the store is."""
    flags = []
    is_usual_store = job.settings.store == Settings.model_fields["store"].default
    if store and not is_usual_store and all(listing.local for listing in job.listings):
        flags += ["--store", store.location]
    if store and job.settings.collection:
        flags += ["--collection", store.collection]
    return flags


def _read(survey: Survey, memo: FileMemo, progress: Progress, reading: FileReader) -> None:
    """Fill `survey.seen`: from the memo for a file that is as it was, and else by reading it."""
    files = [(file, None if survey.job.extras.triples else memo.recall(file)) for file in survey.found.files]
    unknown = reading([file for file, recalled in files if recalled is None])
    for file, recalled in files:
        extras = _extras_of(survey.job, file)
        if recalled is None:
            warnings: list[str] = []
            with catching_warnings(warnings.append):
                entries = _read_file(survey, file, next(unknown))
            survey.outcome.warnings += [IndexWarning(file.id, "reading", storable(message)) for message in warnings]
            if entries is not None and not warnings:  # so that each run warns again
                memo.note(file, entries)
        else:
            survey.seen.extend(Seen(file, entry, extras.marks(None)) for entry in recalled)
        progress.advance(1, file.status.st_size)


def _read_file(survey: Survey, file: File, items: Iterator[Item]) -> list[Entry] | None:
    """Add a file's documents to the survey.

    Return their entries if the memo may keep them: if they are few and sound.
    """
    extras = _extras_of(survey.job, file)
    by_id: dict[str, Seen] = {}
    is_clean = True
    for read, place, _ in items:
        if isinstance(read, Failure):
            survey.outcome.failed.append(read)
            cause = read.message.removeprefix(str(file.path)).lstrip(": ")
            cause = f"line {cause}" if cause[:1].isdigit() else cause
            survey.found.claims[file.origin].unread.setdefault(file.name, cause)
            is_clean = False
        elif (first := by_id.get(read.id)) is None:
            entry = Entry(read.id, document_mark(read), text_hash(read), len(read.text) + 1)
            by_id[read.id] = Seen(file, entry, extras.marks(extras.imported(read, file.options.id_prefix)))
        else:
            is_clean = False
            if first.entry.mark == document_mark(read):
                survey.outcome.unchanged += 1
            else:
                first.dispute = first.dispute or place
    survey.seen.extend(by_id.values())
    return [seen.entry for seen in by_id.values()] if is_clean and len(by_id) <= MAX_DOCUMENTS else None


def _judge(survey: Survey, seen: Seen, graph_version: int) -> None:
    """Decide whether a document needs work, and note it if its id is disputed or its file has changed."""
    stamp = seen.stamp
    place = (seen.file.origin, seen.file.name)
    if seen.dispute:
        kept = "The version already indexed stays" if stamp else "The first is indexed"
        message = f"{seen.dispute}: the id {seen.entry.id!r} is also that of a different document in the file. {kept}."
        survey.outcome.failed.append(Failure(seen.id, "duplicate_id", f"{message} Give each its own id."))
    if stamp and not seen.twin and seen.file.origin and (stamp.origin, stamp.file) != place:
        survey.refiled[seen.id] = place
    if seen.twin or not needs_work(stamp, (seen.entry.mark, *seen.extra_marks), graph_version, is_file=True):
        survey.outcome.unchanged += 1
    elif not (seen.dispute and stamp):
        survey.wanted.append(seen)


def _pass_over_settings(survey: Survey) -> None:
    """A file without records has failed only if it had some before, as when an export holds an error message."""
    if doubtful := [failure for failure in survey.outcome.failed if failure.code == NO_RECORDS]:
        indexed = {f"{claim.origin.source}/{stamp.file}" for stamp, claim, _ in survey.held.values()}
        settings = {failure for failure in doubtful if failure.id not in indexed}
        survey.outcome.failed = [failure for failure in survey.outcome.failed if failure not in settings]
        reason = "it looks like a program's settings, with no text."
        survey.outcome.skipped += [Skipped(id, reason) for id in sorted(failure.id for failure in settings)]


def _extras_of(job: FileJob, file: File) -> Extras:
    return job.extras._replace(summaries=file.options.summaries)
