"""The stored documents that a run did not find: which have moved, go or stay, and when too many would go."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from graphsvc_core.errors import MassDeletionError
from graphsvc_ingest.migration import format_1
from graphsvc_ingest.plan.identity import Seen, record_id, stored_texts
from graphsvc_ingest.plan.origins.claims import Held
from graphsvc_ingest.plan.survey import Survey
from graphsvc_ingest.readers.files import is_known_by_place
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import holds_records

DEFAULT_SHARE = 0.2
HANDFUL = 5  # documents that may always go while others are left, unless the user sets a share


class Cut(NamedTuple):
    """A file that is still there, but would lose too many of its `total` documents."""

    file: File
    lost: list[str]
    total: int


class Losses(NamedTuple):
    """What becomes of the stored documents that a run did not find."""

    gone: list[str]  # to be deleted
    vanished: list[str]  # to stay, with a warning
    moved: dict[str, str]  # the new id of each that lives on under another
    refusal: MassDeletionError | None  # if too much of a source would go
    cuts: list[Cut]  # the files that would each lose too much


def plan_losses(survey: Survey) -> Losses:
    found = {seen.id for seen in survey.seen}
    missing = sorted(id for id, held in survey.held.items() if id not in found and held.state in ("read", "lost"))
    arriving = [seen for seen in survey.wanted if not seen.stamp]
    blanks = [seen.id for seen in survey.wanted if seen.stamp and not seen.entry.text]
    may_have_moved = arriving or any(claim.origin.renumbered for claim in survey.found.claims.values())
    texts = stored_texts(survey.store, [*blanks, *(missing if may_have_moved else ())])
    moved = _moves(survey, missing, texts) if may_have_moved else {}
    left = [id for id in missing if id not in moved and survey.held[id].state == "read"]
    rows = Counter((seen.file.origin, seen.file.name) for seen in survey.seen if is_known_by_place(seen.entry.id))
    gone = [id for id in left if survey.job.sync or _belongs_to_its_file(id, survey.held[id], rows)]
    lost = _without_successor(survey, gone, [seen for seen in arriving if not seen.former], texts)
    emptied = [*blanks, *(id for id, seen in moved.items() if not seen.entry.text)]
    lost += [id for id in emptied if texts[id]]
    new_ids = {id: seen.id for id, seen in moved.items()}
    return Losses(gone, sorted({*left} - {*gone}), new_ids, _refusal(survey, lost), _cuts(survey, lost))


def share_of(count: int, total: int) -> str:
    """Return the least --max-delete that allows `count` of `total` documents to go."""
    return f"{-(-100 * count // total) / 100:g}"


def _without_successor(survey: Survey, gone: Sequence[str], new: Sequence[Seen], texts: dict[str, str]) -> list[str]:
    """Return those of `gone` whose text does not come back under another id."""
    returning = Counter(seen.entry.text for seen in new)
    new_rows = Counter((seen.file.origin, seen.file.name) for seen in new if is_known_by_place(seen.entry.id))
    lost = []
    for id in gone:
        place = survey.held[id].claim.origin.key, survey.held[id].stamp.file
        text = texts.get(id, "")
        if text and returning[text]:
            returning[text] -= 1
        elif new_rows[place] and format_1.is_row_without_id(id, survey.held[id].stamp):
            new_rows[place] -= 1
        else:
            lost.append(id)
    return lost


def _belongs_to_its_file(id: str, held: Held, rows: Counter[tuple[str, str]]) -> bool:
    """Whether it is a record with no id, of a file that is still there."""
    stamp, claim, _ = held
    is_row = is_known_by_place(id) or (format_1.is_row_without_id(id, stamp) and rows[claim.origin.key, stamp.file] > 0)
    return is_row and stamp.file in claim.files


def _moves(survey: Survey, missing: Sequence[str], texts: dict[str, str]) -> dict[str, Seen]:
    """Return the successor of each `missing` document that has only got another id, and set that one's `former`."""
    successors = defaultdict(list)
    for seen in (seen for seen in reversed(survey.seen) if not seen.twin):
        seen.former = ""
        file = seen.file
        text = seen.entry.text
        is_record = holds_records(seen.file.name)
        if not is_record or survey.found.claims[file.origin].origin.renumbered:
            successors["place", file.origin, file.name, text].append(seen)
        if not is_record:
            successors["file", file.origin, file.name, ""].append(seen)
        if text and not seen.stamp:
            successors["text", text, record_id(seen.entry.id, file.name), ""].append(seen)
    moved = {}
    for id in missing:
        stamp, claim, _ = survey.held[id]
        keys = [("place", claim.origin.key, stamp.file, texts[id])]
        if holds_records(stamp.file):
            keys.append(("text", texts[id], record_id(id, stamp.file), ""))
        elif stamp.file not in claim.files:
            keys.append(("text", texts[id], "", ""))
        elif id in survey.refiled:  # its folder has become part of another
            keys.append(("file", claim.origin.key, stamp.file, ""))
        for key in keys:
            while successors.get(key) and id not in moved:
                seen = successors[key].pop()
                if not seen.former:
                    moved[id] = seen
                    seen.former = id
    return moved


def _refusal(survey: Survey, lost: Sequence[str]) -> MassDeletionError | None:
    """Return the error that stops the run, if it would lose too large a share of any source."""
    source_of = {key: claim.origin.source for key, claim in survey.found.claims.items()}
    owners = {id: held.claim for id, held in survey.held.items() if held.state in ("read", "unread", "kept")}
    owners |= {id: survey.held[id].claim for id in lost}
    owners |= {seen.id: survey.found.claims[seen.file.origin] for seen in survey.seen if seen.stamp}
    totals = Counter(claim.origin.source for claim in owners.values())
    share = survey.job.max_delete
    with_text = {source_of[seen.file.origin] for seen in survey.seen if seen.entry.text}
    with_text |= {file.source for file in survey.held_back}
    for source, count in Counter(owners[id].origin.source for id in lost).items():
        total = totals[source]
        allowed = max(DEFAULT_SHARE * total, HANDFUL) if source in with_text or _is_deliberate(survey) else 0
        if count > round(allowed if share is None else share * total, 6):  # 0.58 x 50 is just under 29
            flags = f"{'' if survey.job.sync else '--sync '}--max-delete {share_of(count, total)}"
            return MassDeletionError(
                f"The run would delete or empty {count:,} of the {total:,} documents of the source {source!r}, so "
                f"nothing was changed. Check that all of it is there; if so, add {flags}."
            )
    return None


def _cuts(survey: Survey, lost: Sequence[str]) -> list[Cut]:
    """Return the files that would lose too many documents. One that was cut short is a small loss for its source."""
    totals = Counter((held.claim, held.stamp.file) for held in survey.held.values())
    by_file = defaultdict(list)
    for id in lost:
        by_file[survey.held[id].claim, survey.held[id].stamp.file].append(id)
    cuts = []
    for (claim, name), ids in by_file.items():
        total = totals[claim, name]
        allowed = max((survey.job.max_delete or DEFAULT_SHARE) * total, HANDFUL)
        if not (survey.job.sync or _is_deliberate(survey)):
            allowed = min(allowed, total / 2)
        if name in claim.files and len(ids) > round(allowed, 6):
            cuts.append(Cut(claim.files[name], ids, total))
    return cuts


def _is_deliberate(survey: Survey) -> bool:
    """Whether the run names only single files of text. To empty one and then index that very file is no accident."""
    are_texts = all(not listing.whole and not holds_records(listing.scopes[0]) for listing in survey.job.listings)
    return are_texts and not any(claim.whole_source for claim in survey.found.claims.values())
