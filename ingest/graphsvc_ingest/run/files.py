"""Carrying out the plan of a run on files, in an order that leaves the collection sound wherever it is killed."""

from collections import Counter
from functools import partial
from typing import TYPE_CHECKING

from graphsvc_core.errors import BudgetSpentError
from graphsvc_core.portions import portions
from graphsvc_core.progress import Progress
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_ingest.maintenance.overlays import Overlays
from graphsvc_ingest.pipeline import Pipeline, read
from graphsvc_ingest.plan.departures import forget_returned
from graphsvc_ingest.plan.origins.stored import save_registry
from graphsvc_ingest.plan.planning import Plan
from graphsvc_ingest.plan.relabelling import relabelled_documents
from graphsvc_ingest.run.batches import remove_documents
from graphsvc_ingest.run.workers import Workers

if TYPE_CHECKING:
    from graphsvc_ingest.run.ray.datasets import Cluster

_REFILED = 5000  # documents in one commit


def carry_out(
    plan: Plan, store: Store, commit: Commit, workers: Workers, progress: Progress, cluster: "Cluster | None"
) -> None:
    """Documents are added before any is deleted, so a moved one reuses its model work and is never absent."""
    survey = plan.survey
    outcome = survey.outcome
    overlays = Overlays(store, commit, workers, progress)
    resolver = overlays.resolver(survey.job.extras.vocabulary)
    # The origins are saved after these two steps, so that a run that is stopped before then decides the same again.
    outcome.updated += overlays.store_resolved(relabelled_documents(store, plan), resolver)
    for portion in portions(survey.refiled.items(), _REFILED):
        commit(Batch(refiled=dict(portion), quiet=True))
    save_registry(store, commit, survey.found.registry)

    progress.begin("Indexing", "passages", survey.size)
    pipeline = Pipeline(store, commit, workers, resolver, outcome, progress)
    is_done = pipeline.run_as_one(read(survey, plan.heirs), plan.ended)
    if is_done:
        heirs = set(plan.heirs)
        others = [seen for seen in survey.wanted if seen not in heirs]
        if cluster:
            tasks = cluster.with_work(read(survey, others, partial(cluster.prepare, survey, others, workers.settings)))
        else:
            tasks = read(survey, others)
        pipeline.run(tasks)
    if is_done and not any(failure.code == BudgetSpentError.code for failure in outcome.failed):
        _finish(plan, store, commit)
    outcome.deleted += len(plan.losses.moved.keys() - store.stamps(plan.losses.moved).keys())
    elsewhere = cluster.usage if cluster else Counter()
    outcome.usage = {name: count + elsewhere[name] for name, count in workers.usage.items()}


def _finish(plan: Plan, store: Store, commit: Commit) -> None:
    survey = plan.survey
    losses = plan.losses
    survey.outcome.deleted = remove_documents(store, commit, losses.gone)
    # An earlier run may have stored a moved document under its new id already.
    stored = store.stamps({*losses.moved, *losses.moved.values()})
    remove_documents(store, commit, [old for old, new in losses.moved.items() if old in stored and new in stored])
    held_back = {(file.origin, file.name) for file in survey.held_back}
    forget_returned(survey)
    for key, claim in survey.found.claims.items():
        origin = claim.origin
        origin.renumbered &= bool(claim.unread or held_back)
        origin.questions = {
            handle: (name, answer)
            for handle, (name, answer) in origin.questions.items()
            if (key, name) in held_back or not claim.covers(name)
        }
    save_registry(store, commit, survey.found.registry)
