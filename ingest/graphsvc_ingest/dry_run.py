"""What indexing some files would change, worked out with no model and no write."""

from typing import Literal, NamedTuple

from graphsvc_core.progress import Progress
from graphsvc_core.records import Failure
from graphsvc_core.settings import Settings
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.collection import require_compatible
from graphsvc_ingest.file_memo import FileMemo
from graphsvc_ingest.readers.folders import Found
from graphsvc_ingest.selection import Extras, Outcome
from graphsvc_ingest.survey import Survey, take_survey
from graphsvc_ingest.sync import Sync, plan_deletions


class Plan(NamedTuple):
    outcome: Outcome
    changes: list[tuple[str, Literal["add", "update", "delete"]]]


def survey_only(
    store: Store, found: Found, wanted: Settings, extras: Extras, sync: Sync | None, progress: Progress
) -> Survey:
    if head := store.head():
        require_compatible(wanted, head.settings)
    memo = FileMemo(store.cache_dir, found)
    return take_survey(store if head else None, found, extras, memo, progress, own_source_only=bool(sync))


def plan_job(store: Store, survey: Survey, sync: Sync | None) -> Plan:
    """A deletion that would be refused is listed as failed."""
    head = store.head()
    gone, refusal = plan_deletions(store, survey, sync) if sync and head else ([], None)
    added = sum(wanted.is_new for wanted in survey.wanted.values())
    failed = [*survey.failed, *([Failure("", refusal.code, str(refusal))] if refusal else [])]
    revision = head.revision if head else ""
    plan = Plan(Outcome(added, len(survey.wanted) - added, survey.unchanged, len(gone), failed, {}, revision), [])
    plan.changes.extend((id, "add" if wanted.is_new else "update") for id, wanted in survey.wanted.items())
    plan.changes.extend((id, "delete") for id in gone)
    return plan
