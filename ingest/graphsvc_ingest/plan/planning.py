"""All that a run on files will do, decided before it changes anything.

A guess may ask, but it never replaces text, deletes, or widens who sees a document. A file in doubt is held back: it
is not indexed, the stored documents that it may be stay as they are, and it is listed as failed.
"""

from collections import defaultdict, deque
from collections.abc import Iterable
from typing import NamedTuple

from graphsvc_core.records import Failure
from graphsvc_ingest.plan import questions
from graphsvc_ingest.plan.announcing import announce
from graphsvc_ingest.plan.departures import note_departures
from graphsvc_ingest.plan.doubts import Doubt
from graphsvc_ingest.plan.identity import Seen
from graphsvc_ingest.plan.losses import Losses, plan_losses
from graphsvc_ingest.plan.origins.moves import is_missing
from graphsvc_ingest.plan.succession import Succession, handle_of, trace_succession
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.folders import File


class Plan(NamedTuple):
    """The `heirs` take over another document's overlay, and the `ended` documents have one that their id must lose.

    Both happen in the job's first commit. If it were killed in between, nothing would say whose overlay was whose.
    """

    survey: Survey
    losses: Losses
    heirs: list[Seen]
    ended: list[str]


class _Question(NamedTuple):
    """`kept` are stored documents that the file may hold."""

    file: File
    failure: Failure
    kept: tuple[str, ...] = ()


def make_plan(survey: Survey) -> Plan:
    succession = trace_succession(survey)
    survey.inheritances = succession.inheritances
    _keep_reserved(survey)
    _hold_back(survey, succession, _questions(survey, succession))
    losses = plan_losses(survey)
    while losses.cuts and not losses.refusal:
        _hold_back(survey, succession, [_Question(cut.file, questions.about_cut(survey, cut)) for cut in losses.cuts])
        losses = plan_losses(survey)
    announce(survey, losses)
    heirs = [seen for seen in survey.wanted if seen in survey.inheritances and survey.inheritances[seen].id]
    replaced = {seen.id for seen in survey.wanted} - {seen.id for seen in heirs}
    leaving = {*losses.gone, *(seen.id for seen in survey.wanted if seen.id in succession.ended)}
    note_departures(old for old in succession.heirless if old.id in leaving)
    return Plan(survey, losses, heirs, sorted(succession.ended & replaced))


def _keep_reserved(survey: Survey) -> None:
    """Keep the stored documents that an earlier run asked about, unless this one looks at the file in doubt again."""
    for origin in survey.found.registry.origins:
        claim = survey.found.claims.get(origin.key)
        for file, ids in list(origin.reserved.items()):
            if (claim and claim.covers(file)) or not origin.folder or is_missing(origin.folder, file):
                del origin.reserved[file]
            else:
                _keep(survey, ids)


def _keep(survey: Survey, ids: Iterable[str]) -> None:
    for id in ids:
        if id in survey.held and survey.held[id].state != "elsewhere":
            survey.held[id] = survey.held[id]._replace(state="kept")


def _questions(survey: Survey, succession: Succession) -> list[_Question]:
    found = survey.found
    asked = []
    for file in found.files:
        origin = found.claims[file.origin].origin
        if (path := found.registry.unsettled_path(origin, file.name)) is not None:
            asked.append(_Question(file, questions.about_unsettled_label(survey, file, path)))
            found.relabelled.append((origin, file.name))
    asked += [
        _Question(seen.file, questions.about_rival(survey, seen), (seen.rival,)) for seen in survey.seen if seen.rival
    ]
    doubts_about = defaultdict[Seen, list[Doubt]](list)
    for doubt in succession.doubts:
        doubts_about[doubt.seen].append(doubt)
    reserved = defaultdict[File, set[str]](set)
    for seen, doubts in doubts_about.items():
        stored = tuple(doubt.old.id for doubt in doubts if doubt.old.is_stored)
        reserved[seen.file].update(stored)
        asked.append(_Question(seen.file, questions.about_succession(survey, doubts), stored))
        if any(doubt.overlay for doubt in doubts):
            found.claims[seen.file.origin].origin.questions.setdefault(handle_of(seen), (seen.file.name, None))
    for file, ids in reserved.items():
        found.claims[file.origin].origin.reserved[file.name] = sorted(ids)
    return asked


def _hold_back(survey: Survey, succession: Succession, asked: Iterable[_Question]) -> None:
    """Take these files out of the run, and then each that would replace a document which has to stay."""
    todo = deque(asked)
    if not todo:
        return
    documents = defaultdict[File, list[Seen]](list)
    for seen in survey.seen:
        documents[seen.file].append(seen)
    stored = defaultdict[tuple[str, str], list[str]](list)
    for id, held in survey.held.items():
        stored[held.claim.origin.key, held.stamp.file].append(id)
    replacing = {seen.id: seen.file for seen in survey.wanted}
    files = {question.file for question in todo}
    done = set[File]()
    failures: dict[Failure, None] = {}
    while todo:
        file, failure, kept = todo.popleft()
        failures[failure] = None
        if file not in done:
            done.add(file)
            sources = (id for seen in documents[file] for id in succession.sources.get(seen, ()))
            taken = (seen.id for seen in documents[file] if seen.stamp and not seen.twin)
            kept = (*kept, *stored[file.origin, file.name], *sources, *taken)
        _keep(survey, kept)
        for id in kept:
            if id in replacing and replacing[id] not in files:
                files.add(replacing[id])
                todo.append(_Question(replacing[id], questions.about_waiting(replacing[id], id)))
    survey.outcome.failed += failures
    survey.leave_out(files)
