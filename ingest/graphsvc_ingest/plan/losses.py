"""The stored documents that a run did not find: which have moved, go or stay, and when too many would go."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graphsvc_core.errors import MassDeletionError
from graphsvc_core.records import IndexWarning
from graphsvc_core.text.keys import KEY_LENGTH
from graphsvc_ingest.plan.identity import Seen, own_id, some_of, stored_texts
from graphsvc_ingest.plan.origins.claims import Claim, Held
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.files import is_known_by_place
from graphsvc_ingest.readers.kinds import holds_records

DEFAULT_SHARE = 0.2
HANDFUL = 5  # documents that may always go while others are left, unless the user sets a share

_HASH = re.compile(f"[0-9a-f]{{{KEY_LENGTH}}}$")


class Losses(NamedTuple):
    """`moved` has the new id of each document that lives on under another."""

    gone: list[str]
    moved: dict[str, str]
    refusal: MassDeletionError | None


def plan_losses(survey: Survey) -> Losses:
    """What stays is announced in the survey's outcome, and noted in its origins."""
    found = {seen.id for seen in survey.seen}
    absent = sorted(id for id, held in survey.held.items() if id not in found and held.state != "elsewhere")
    missing = [id for id in absent if survey.held[id].state != "unread"]
    arriving = [seen for seen in survey.wanted if not seen.stamp]
    blanks = [seen.id for seen in survey.wanted if seen.stamp and not seen.entry.text]
    may_have_moved = arriving or any(claim.origin.renumbered for claim in survey.found.claims.values())
    texts = stored_texts(survey.store, [*blanks, *(missing if may_have_moved else ())])
    moved = _moves(survey, missing, texts) if may_have_moved else {}
    left = [id for id in missing if id not in moved and survey.held[id].state == "read"]
    rows = Counter((seen.file.origin, seen.file.name) for seen in survey.seen if is_known_by_place(seen.entry.id))
    gone = [id for id in left if survey.job.sync or _belongs_to_its_file(id, survey.held[id], rows)]
    _announce(survey, [id for id in absent if survey.held[id].state == "unread"], sorted({*left} - {*gone}))

    returning, lost = Counter(seen.entry.text for seen in arriving if not seen.former), []
    new_rows = Counter((s.file.origin, s.file.name) for s in arriving if not s.former and is_known_by_place(s.entry.id))
    for id in gone:
        place = survey.held[id].claim.origin.key, survey.held[id].stamp.file
        if returning[text := texts.get(id, "")] and text:
            returning[text] -= 1
        elif new_rows[place] and _HASH.search(id):
            new_rows[place] -= 1
        else:
            lost.append(id)
    lost += [id for id in (*blanks, *(id for id, seen in moved.items() if not seen.entry.text)) if texts[id]]
    return Losses(gone, {id: seen.id for id, seen in moved.items()}, _refusal(survey, lost))


def _belongs_to_its_file(id: str, held: Held, rows: Counter[tuple[str, str]]) -> bool:
    """Whether it is a record with no id, of a file that is still there. Format 1 knew such a record by a hash."""
    stamp, claim, _ = held
    is_row = is_known_by_place(id) or (bool(_HASH.search(id)) and rows[claim.origin.key, stamp.file] > 0)
    return is_row and stamp.file in claim.files


def _moves(survey: Survey, missing: Sequence[str], texts: dict[str, str]) -> dict[str, Seen]:
    successors = defaultdict(list)
    for seen in (seen for seen in reversed(survey.seen) if not seen.twin):
        file, text, is_record = seen.file, seen.entry.text, holds_records(seen.file.name)
        if not is_record or survey.found.claims[file.origin].origin.renumbered:
            successors["place", file.origin, file.name, text].append(seen)
        if not is_record:
            successors["file", file.origin, file.name, ""].append(seen)
        if text and not seen.stamp:
            successors["text", text, own_id(seen.entry.id, file.name) if is_record else "", ""].append(seen)
    moved = {}
    for id in missing:
        stamp, claim, _ = survey.held[id]
        keys = [("place", claim.origin.key, stamp.file, texts[id])]
        if holds_records(stamp.file):
            keys.append(("text", texts[id], own_id(id, stamp.file), ""))
        elif stamp.file not in claim.files:
            keys.append(("text", texts[id], "", ""))
        elif id in survey.refiled:  # its folder has become part of another
            keys.append(("file", claim.origin.key, stamp.file, ""))
        for key in keys:
            while successors.get(key) and id not in moved:
                if not (seen := successors[key].pop()).former:
                    moved[id], seen.former = seen, id
    return moved


def _announce(survey: Survey, unread: Sequence[str], vanished: Sequence[str]) -> None:
    for claim in survey.found.claims.values():
        claim.origin.unreadable = {name: why for name, why in claim.origin.unreadable.items() if not claim.covers(name)}
        twins = {seen.file.name for seen in survey.seen if seen.twin and seen.file.origin == claim.origin.key}
        claim.origin.with_twins = sorted(twins.union(n for n in claim.origin.with_twins if not claim.covers(n)))
    for (claim, name), ids in _by_file(survey, unread).items():
        cause = claim.unread[claim.gap_at(name) or ""]
        if cause:
            claim.origin.unreadable[name] = ids[0], f"{name} could not be read, so an older version is served: {cause}"
        if not cause:
            message = "it is now skipped, and stays as it was indexed."
        elif holds_records(name):
            message = f"the records {some_of(ids)} were not found. They stay until the file can be read in full."
        else:
            message = "it cannot be read, so the version already indexed stays."
        _warn(survey, claim, name, "outdated", message)
    for seen in (seen for seen in survey.seen if seen.dispute and seen.stamp):
        cause = f"{seen.file.name} has the id {seen.entry.id!r} twice, so an older version is served."
        survey.found.claims[seen.file.origin].origin.unreadable.setdefault(seen.file.name, (seen.id, cause))
    for (claim, name), ids in _by_file(survey, vanished).items():
        what = f"it no longer has {some_of(ids)}" if name in claim.files else "the file is gone"
        remedy = "Run with --sync to delete it." if claim.local else "Delete it by its id."
        _warn(survey, claim, name, "vanished", f"{what}. That is still indexed. {remedy}")


def _by_file(survey: Survey, ids: Sequence[str]) -> dict[tuple[Claim, str], list[str]]:
    files = defaultdict(list)
    for id in ids:
        files[survey.held[id].claim, survey.held[id].stamp.file].append(id)
    return files


def _warn(survey: Survey, claim: Claim, name: str, code: str, message: str) -> None:
    id = f"{claim.origin.source}/{name}"
    survey.outcome.warnings.append(IndexWarning(id, code, f"{id}: {message}"))


def _refusal(survey: Survey, lost: Sequence[str]) -> MassDeletionError | None:
    source_of = {key: claim.origin.source for key, claim in survey.found.claims.items()}
    owners = {id: held.claim for id, held in survey.held.items() if held.state in ("read", "unread")}
    owners |= {id: survey.held[id].claim for id in lost}
    owners |= {seen.id: survey.found.claims[seen.file.origin] for seen in survey.seen if seen.stamp}
    totals, share = Counter(claim.origin.source for claim in owners.values()), survey.job.max_delete
    with_text = {source_of[seen.file.origin] for seen in survey.seen if seen.entry.text}
    # To empty a text file and then index that very file is no accident.
    deliberate = all(
        not listing.whole and not holds_records(listing.scopes[0]) for listing in survey.job.listings
    ) and not any(claim.whole_source for claim in survey.found.claims.values())
    for source, count in Counter(owners[id].origin.source for id in lost).items():
        total = totals[source]
        allowed = max(DEFAULT_SHARE * total, HANDFUL) if source in with_text or deliberate else 0
        if count > round(allowed if share is None else share * total, 6):  # 0.58 x 50 is just under 29
            flags = f"{'' if survey.job.sync else '--sync '}--max-delete {-(-100 * count // total) / 100:g}"
            return MassDeletionError(
                f"The run would delete or empty {count:,} of the {total:,} documents of the source {source!r}, so "
                f"nothing was changed. Check that all of it is there; if so, add {flags}."
            )
    return None
