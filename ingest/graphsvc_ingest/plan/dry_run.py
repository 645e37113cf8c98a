"""What indexing some files would change."""

from collections import Counter
from dataclasses import replace
from typing import Literal

from graphsvc_core.progress import Progress
from graphsvc_core.records import Failure
from graphsvc_core.stores.protocol import Store
from graphsvc_ingest.collection import require_compatible
from graphsvc_ingest.outcome import Outcome
from graphsvc_ingest.plan.file_memo import FileMemo
from graphsvc_ingest.plan.planning import Plan, make_plan
from graphsvc_ingest.plan.relabelling import relabelled_documents
from graphsvc_ingest.plan.survey import FileJob, take_survey

Changes = list[tuple[str, Literal["add", "update", "delete"]]]


def plan_only(store: Store, job: FileJob, progress: Progress) -> Plan:
    if head := store.head():
        require_compatible(job.settings, head.settings)
    outcome = Outcome(revision=head.revision if head else "")
    memo = FileMemo(store.cache_dir, job.listings)
    return make_plan(take_survey(store if head else None, job, outcome, memo, progress))


def list_changes(plan: Plan) -> tuple[Outcome, Changes]:
    """Return the outcome that the plan would have, and each change. A refusal is listed as a failure."""
    survey = plan.survey
    losses = plan.losses
    changes: Changes = [(seen.id, "update" if seen.stamp else "add") for seen in survey.wanted]
    if survey.store:
        changes += [(indexed.document.id, "update") for indexed in relabelled_documents(survey.store, plan)]
    changes += [(id, "delete") for id in sorted([*losses.gone, *losses.moved])]
    counts = Counter(action for _, action in changes)
    outcome = replace(survey.outcome, added=counts["add"], updated=counts["update"], deleted=counts["delete"])
    if losses.refusal:
        outcome.failed.append(Failure("", losses.refusal.code, str(losses.refusal)))
    outcome.announce()
    return outcome, changes
