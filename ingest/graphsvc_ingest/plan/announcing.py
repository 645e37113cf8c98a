"""The stored documents that stay although their files lack them: a warning for each, and a note in its origin."""

from collections import defaultdict
from collections.abc import Sequence

from graphsvc_core.metadata import carried_over, changed_keys, laid_over
from graphsvc_core.records import IndexWarning
from graphsvc_ingest.outcome import some_of
from graphsvc_ingest.plan.losses import Losses
from graphsvc_ingest.plan.origins.claims import Claim
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.kinds import holds_records


def announce(survey: Survey, losses: Losses) -> None:
    found = {seen.id for seen in survey.seen}
    for claim in survey.found.claims.values():
        _forget_earlier_runs(survey, claim, found)
    unread = [id for id, held in survey.held.items() if held.state == "unread" and id not in found]
    for (claim, name), ids in _by_file(survey, sorted(unread)).items():
        _announce_unread(survey, claim, name, ids)
    for seen in (seen for seen in survey.seen if seen.dispute and seen.stamp):
        cause = f"{seen.file.name} has the id {seen.entry.id!r} twice, so an older version is served."
        survey.found.claims[seen.file.origin].origin.unreadable.setdefault(seen.file.name, (seen.id, cause))
    kept = [id for id, held in survey.held.items() if held.state == "kept"]
    for (claim, name), ids in _by_file(survey, sorted(kept)).items():
        if claim.files.get(name) in survey.held_back:
            claim.origin.unreadable[name] = ids[0], f"{name} was held back, so an older version is served."
    for (claim, name), ids in _by_file(survey, losses.vanished).items():
        claim.origin.vanished += ids
        what = f"it no longer has {some_of(ids)}" if name in claim.files else "the file is gone"
        remedy = "Run with --sync to delete it." if claim.local else "Delete it by its id."
        _warn(survey, claim, name, "vanished", f"{what}. That is still indexed. {remedy}")
    for claim in survey.found.claims.values():
        claim.origin.vanished = sorted(set(claim.origin.vanished))
    _announce_replaced_updates(survey)


def _announce_replaced_updates(survey: Survey) -> None:
    """Warn of the documents in which a label that this run gives replaces what `update` had set."""
    if not (survey.store and survey.found.relabelled):
        return
    overlaid = survey.store.overlaid()
    labels = {seen.id: seen.file.options.metadata for seen in survey.wanted if seen.id in overlaid}
    replaced = []
    for document in survey.store.described(labels):
        relabelled = laid_over(document.metadata, labels[document.id])
        kept = carried_over(document.overlay, document.metadata, relabelled)
        if changed_keys(laid_over(relabelled, document.overlay), laid_over(relabelled, kept)):
            replaced.append(document.id)
    if replaced:
        message = f"The new label has replaced what `update` had set in {some_of(sorted(replaced))}."
        survey.outcome.warnings.append(IndexWarning(min(replaced), "replaced_update", message))


def _forget_earlier_runs(survey: Survey, claim: Claim, found: set[str]) -> None:
    """Drop what they noted of the paths that this run has looked at."""
    origin = claim.origin
    origin.unreadable = {name: why for name, why in origin.unreadable.items() if not claim.covers(name)}
    twins = {seen.file.name for seen in survey.seen if seen.twin and seen.file.origin == origin.key}
    origin.with_twins = sorted(twins.union(name for name in origin.with_twins if not claim.covers(name)))
    origin.vanished = [id for id in origin.vanished if id not in found and (id in survey.held or not claim.covers(""))]


def _announce_unread(survey: Survey, claim: Claim, name: str, ids: Sequence[str]) -> None:
    if cause := claim.unread[claim.gap_at(name) or ""]:
        claim.origin.unreadable[name] = ids[0], f"{name} could not be read, so an older version is served: {cause}"
    if not cause:
        message = "it is now skipped, and stays as it was indexed."
    elif holds_records(name):
        message = f"the records {some_of(ids)} were not found. They stay until the file can be read in full."
    else:
        message = "it cannot be read, so the version already indexed stays."
    _warn(survey, claim, name, "outdated", message)


def _by_file(survey: Survey, ids: Sequence[str]) -> dict[tuple[Claim, str], list[str]]:
    files = defaultdict(list)
    for id in ids:
        files[survey.held[id].claim, survey.held[id].stamp.file].append(id)
    return files


def _warn(survey: Survey, claim: Claim, name: str, code: str, message: str) -> None:
    id = f"{claim.origin.source}/{name}"
    survey.outcome.warnings.append(IndexWarning(id, code, f"{id}: {message}"))
