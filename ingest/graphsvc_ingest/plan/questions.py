"""What a run asks where it cannot tell: the failure that it lists, with the command that settles the matter."""

import json
import shlex
from pathlib import Path

from graphsvc_core.errors import MassDeletionError
from graphsvc_core.metadata import Metadata
from graphsvc_core.records import Failure
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.outcome import IN_DOUBT, some_of
from graphsvc_ingest.plan.identity import Seen
from graphsvc_ingest.plan.losses import Cut, share_of
from graphsvc_ingest.plan.origins.claims import Claim
from graphsvc_ingest.plan.succession import Doubt, handle_of
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.folders import File


def about_succession(survey: Survey, doubt: Doubt) -> Failure:
    seen, old = doubt.seen, doubt.old
    labels = {label.key: label.value for label in doubt.labels}
    commands = []
    if labels:
        path = _on_disk(survey, seen.file, doubt.folder or seen.file.name)
        commands.append(f"`graphsvc index {path} {_flags(labels, unset='metadata.')}`")
    if doubt.overlay:
        commands.append(f"`graphsvc update {shlex.quote(handle_of(seen))} {_flags(doubt.overlay)}`")
    keys = ", ".join(map(repr, sorted({*labels, *doubt.overlay})))
    message = (
        f"{seen.file.id} was not indexed: {seen.id!r} may be the stored {old.id!r}, which has another {keys}. "
        f"Say what it has, as with {' and '.join(commands)}; or, if the stored one is gone for good, run "
        f"`graphsvc delete {shlex.quote(old.id)}`. Then index again."
    )
    return _failure(seen.id, message)


def about_rival(seen: Seen) -> Failure:
    message = (
        f"{seen.file.id} was not indexed: it may be another file, renamed, but its record {seen.rival!r} differs from "
        f"the stored one. To replace that, run `graphsvc delete {shlex.quote(seen.rival)}` and index again. "
        "To keep both, index this file with an --id-prefix."
    )
    return _failure(seen.file.id, message)


def about_unsettled_label(survey: Survey, file: File, path: str) -> Failure:
    command = f"graphsvc index {_on_disk(survey, file, path)}"
    message = (
        f"{file.id} was not indexed: it had metadata of its own, which is no longer known. Give that again with "
        f"`{command} --metadata KEY=VALUE`."
    )
    return _failure(file.id, message)


def about_cut(survey: Survey, cut: Cut) -> Failure:
    if _claim_of(survey, cut.file).local:
        path = _on_disk(survey, cut.file, cut.file.name)
        remedy = f"run `graphsvc index {path} --sync --max-delete {share_of(len(cut.lost), cut.total)}`"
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
    return shlex.quote(str(Path(folder.path, path)) if folder else path)


def _claim_of(survey: Survey, file: File) -> Claim:
    return survey.found.claims[file.origin]


def _flags(metadata: Metadata, unset: str = "") -> str:
    """`unset` goes before a key that is to be unset."""
    words = []
    for key, held in metadata.items():
        for value in held if isinstance(held, list) else [held]:
            if value is None:
                words += ["--unset", unset + key]
            else:
                words += ["--metadata", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    return shlex.join(words)
