"""What a run asks where it cannot tell: the failure that it lists, with the command that settles the matter."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from graphsvc_core.errors import MassDeletionError
from graphsvc_core.metadata import Metadata, folded
from graphsvc_core.records import Failure
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.outcome import IN_DOUBT, quoted_command, some_of
from graphsvc_ingest.plan.doubts import SAME_TEXT, Doubt
from graphsvc_ingest.plan.identity import Seen
from graphsvc_ingest.plan.losses import Cut, share_of
from graphsvc_ingest.plan.origins.claims import Claim
from graphsvc_ingest.plan.succession import handle_of
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.folders import File


def about_succession(survey: Survey, doubts: Sequence[Doubt]) -> Failure:
    """`doubts` are all about one document, the likeliest first."""
    doubt = doubts[0]
    seen = doubt.seen
    had = {**doubt.label_values, **doubt.overlay}
    rivals = [
        other
        for other in doubts
        if other.old is not doubt.old and other.likeness == doubt.likeness and other.label_values != doubt.label_values
    ]
    subject = "it" if seen.id == seen.file.id else repr(seen.id)
    suspicion = f"{seen.file.id} was not indexed: {subject} may be {_described(doubt)}"
    if rivals:
        suspicion += f"; or {_described(rivals[0])}"
    instead = _values_for(had, doubt.metadata)
    message = (
        f"{suspicion}. Here it would get {_stated(instead)}. If it should have {_stated(had)}, run "
        f"{_labelling(survey, doubt, had)}. If {_stated(instead)}, run {_labelling(survey, doubt, instead)}."
    )
    if doubt.old.is_stored and doubt.likeness < SAME_TEXT:
        message += f" If the stored one is gone for good, {_command(survey, 'delete', doubt.old.id)} will do too."
    return _failure(seen.id, f"{message} Then index again.")


def about_rival(survey: Survey, seen: Seen) -> Failure:
    message = (
        f"{seen.file.id} was not indexed: it may be another file, renamed, but its record {seen.rival!r} differs from "
        f"the stored one. To replace that, run {_command(survey, 'delete', seen.rival)} and index again. "
        "To keep both, index this file with an --id-prefix."
    )
    return _failure(seen.file.id, message)


def about_unsettled_label(survey: Survey, file: File, path: str) -> Failure:
    command = _command(survey, "index", _on_disk(survey, file, path), "--metadata", "KEY=VALUE")
    message = (
        f"{file.id} was not indexed: it had metadata of its own, which is no longer known. Give that again with "
        f"{command}."
    )
    return _failure(file.id, message)


def about_cut(survey: Survey, cut: Cut) -> Failure:
    if _claim_of(survey, cut.file).local:
        path = _on_disk(survey, cut.file, cut.file.name)
        share = share_of(len(cut.lost), cut.total)
        remedy = f"run {_command(survey, 'index', path, '--sync', '--max-delete', share)}"
    else:
        remedy = f"delete {some_of(cut.lost)} and send it again"
    message = (
        f"{cut.file.id} was not indexed: that would delete or empty {len(cut.lost):,} of its {cut.total:,} documents. "
        f"Check that the file is whole; if so, {remedy}."
    )
    return Failure(cut.file.id, MassDeletionError.code, storable(message))


def about_waiting(file: File, kept: str) -> Failure:
    message = f"{file.id} was not indexed: it would replace {kept!r}, which stays until the others are settled."
    return _failure(file.id, message)


def _failure(id: str, message: str) -> Failure:
    return Failure(id, IN_DOUBT, storable(message))


def _on_disk(survey: Survey, file: File, path: str) -> str:
    """A path within the file's origin, as a command takes it."""
    folder = _claim_of(survey, file).origin.folder
    return str(Path(folder.path, path)) if folder else path


def _claim_of(survey: Survey, file: File) -> Claim:
    return survey.found.claims[file.origin]


def _command(survey: Survey, *arguments: str) -> str:
    return quoted_command(*arguments, *survey.target_flags)


def _described(doubt: Doubt) -> str:
    """Name the stored document, so that it cannot be taken for the new one, with the metadata that is at stake."""
    old = doubt.old
    file = f"{old.origin.source}/{old.document.file}"
    if not old.is_stored:
        name = f"a text that was in {file}"
    elif old.id.startswith(file):
        name = f"what is stored as {old.id!r}"
    else:
        name = f"what is stored as {old.id!r} from {file}"
    return f"{name}, which had {_stated({**doubt.label_values, **doubt.overlay})}"


def _labelling(survey: Survey, doubt: Doubt, metadata: Metadata) -> str:
    """Return the commands that give `metadata` to the document in doubt."""
    commands = []
    if doubt.labels:
        path = _on_disk(survey, doubt.seen.file, doubt.folder or doubt.seen.file.name)
        flags = _flags(_values_for(doubt.label_values, metadata), unset="metadata.")
        commands.append(_command(survey, "index", path, *flags))
    if doubt.overlay:
        flags = _flags(_values_for(doubt.overlay, metadata))
        commands.append(_command(survey, "update", handle_of(doubt.seen), *flags))
    return " and ".join(commands)


def _values_for(keys: Iterable[str], metadata: Metadata) -> Metadata:
    by_folded_key = {folded(key): value for key, value in metadata.items()}
    return {key: by_folded_key.get(folded(key)) for key in keys}


def _stated(metadata: Metadata) -> str:
    return ", ".join(f"no {key}" if value is None else f"{key}={_typed(value)}" for key, value in metadata.items())


def _typed(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _flags(metadata: Metadata, unset: str = "") -> list[str]:
    """`unset` goes before a key that is to be unset."""
    flags = []
    for key, held in metadata.items():
        for value in held if isinstance(held, list) else [held]:
            flags += ["--unset", unset + key] if value is None else ["--metadata", f"{key}={_typed(value)}"]
    return flags
