"""What indexing some files would change."""

from dataclasses import replace
from typing import Literal

from graphsvc_core.progress import Progress
from graphsvc_core.records import Failure
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.collection import require_compatible
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.file_memo import FileMemo
from graphsvc_ingest.plan.losses import plan_losses
from graphsvc_ingest.plan.survey import FileJob, Survey, take_survey

Changes = list[tuple[str, Literal["add", "update", "delete"]]]


def survey_only(store: Store, job: FileJob, progress: Progress) -> Survey:
    if head := store.head():
        require_compatible(job.settings, head.settings)
    outcome = Outcome(revision=head.revision if head else "")
    return take_survey(store if head else None, job, outcome, FileMemo(store.cache_dir, job.listings), progress)


def plan_job(survey: Survey) -> tuple[Outcome, Changes]:
    """A run that would be refused has that listed as failed."""
    gone, moved, refusal = plan_losses(survey)
    changes: Changes = [(seen.id, "update" if seen.stamp else "add") for seen in survey.wanted]
    changes += [(id, "delete") for id in sorted([*gone, *moved])]
    updated = sum(bool(seen.stamp) for seen in survey.wanted)
    outcome = replace(
        survey.outcome, added=len(survey.wanted) - updated, updated=updated, deleted=len(gone) + len(moved)
    )
    outcome.failed += [Failure("", refusal.code, str(refusal))] if refusal else []
    outcome.announce()
    return outcome, changes
