"""The synonym pass: after the documents, each new name is compared with the others.

Whether two entities are synonyms depends on those two alone, so the order of arrival cannot matter. Edges between
entities that are no longer pending are always complete, which is what lets a killed pass resume.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np

from graphsvc_core.curation import ON_SYNONYMS, load_curation
from graphsvc_core.models.encoders.profiles import EncoderProfile, profile_of
from graphsvc_core.progress import Progress
from graphsvc_core.records import Synonym, SynonymOrigin
from graphsvc_core.stores import require_head
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.text.keys import could_be_synonyms, name_key
from graphsvc_ingest.english import is_common
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from graphsvc_ingest.resolution.names.given_names import is_given_name
from graphsvc_ingest.resolution.synonyms.name_table import Array, NameTable
from graphsvc_ingest.resolution.synonyms.near_names import NearNames, Pairs, in_turns, within
from graphsvc_ingest.resolution.synonyms.pairs import ONE_WORD_SCORE, contrast, short_forms, short_key, titles_differ

_STATED_SCORE = 1.0  # a passage or the user says so
_ACRONYM_SCORE = 0.9  # the letters fit, but no passage says so
_NAMES_PER_COMMIT = 2048


def find_synonyms(store: Store, commit: Commit, models: Path | None, progress: Progress) -> None:
    """Settle every pending entity. It encodes nothing; the tagger reads the names of a few doubtful pairs."""
    if not store.has_pending():
        return
    table = NameTable(store)
    pending = np.flatnonzero(table.rows["pending"])
    turns = np.full(len(table.rows), -1)
    turns[pending] = np.arange(len(pending))

    def in_order(ends: Iterable[int]) -> tuple[int, int]:
        """A pair is found in the turn of its later name, which comes first here."""
        later, earlier = sorted(ends, key=lambda row: -turns[row])
        return later, earlier

    profile = profile_of(require_head(store).settings.encoder)
    near = NearNames(table.rows, turns, profile.synonym, progress)
    acronyms, shortened = (
        in_turns(_matching_pairs(table.rows[short], table.rows[long], turns), len(turns))
        for short, long in (("letters", "initials"), ("key", "short_forms"))
    )
    corrections = {
        in_order(rows.values()): each.action
        for each in load_curation(store).saying("split", *ON_SYNONYMS)
        if len(rows := table.find(each.entities)) == 2
    }
    likeliest_type = cache(lambda name: load_tagger(models).likeliest_type(name))
    settled = len(turns) - len(pending)
    progress.begin("Linking synonyms", "names", (len(turns) ** 2 - settled**2) / 2)
    for start in range(0, len(pending), _NAMES_PER_COMMIT):
        stop = min(start + _NAMES_PER_COMMIT, len(pending))
        ids = table.ids(pending[start:stop])
        short = within(shortened, pending[start:stop])
        found = _by_name(store, table, list(near.of(start, stop)), short, profile, likeliest_type)
        later, earlier = (side.tolist() for side in within(acronyms, pending[start:stop]))
        found |= dict.fromkeys(zip(later, earlier, strict=True), (_ACRONYM_SCORE, "acronym"))
        for rows in map(table.find, store.aliases(ids)):
            if len(rows) == 2 and turns[(pair := in_order(rows.values()))[0]] < stop:
                found[pair] = (_STATED_SCORE, "alias")
        for pair, action in corrections.items():
            if start <= turns[pair[0]] < stop and action == "add-synonym":
                found[pair] = (_STATED_SCORE, "added")
            else:
                found.pop(pair, None)
        firsts, seconds = map(table.ids, np.sort(np.array(list(found), np.intp).reshape(-1, 2)).T)
        synonyms = [
            Synonym(first, second, *how) for first, second, how in zip(firsts, seconds, found.values(), strict=True)
        ]
        commit(Batch(settled=ids, synonyms=sorted(synonyms)))
        progress.advance(stop - start, ((settled + stop) ** 2 - (settled + start) ** 2) / 2)
    table.keep()


def _by_name(
    store: Store,
    table: NameTable,
    near: list[tuple[int, int, float]],
    shortened: Pairs,
    profile: EncoderProfile,
    likeliest_type: Callable[[str], str],
) -> dict[tuple[int, int], tuple[float, SynonymOrigin]]:
    """Those pairs that the names themselves bear out."""
    short = list(zip(shortened.later.tolist(), shortened.earlier.tolist(), strict=True))
    rows = np.array(sorted({row for pair in (*near, *short) for row in pair[:2]}), np.intp)
    ids = dict(zip(table.ids(rows), rows.tolist(), strict=True))
    names = {ids[entity.id]: entity.name for entity in store.entities(ids)}
    found: dict[tuple[int, int], tuple[float, SynonymOrigin]] = {}
    for row, other, cosine in near:
        pair = sorted((names[row], names[other]))
        if contrast(*pair) or not could_be_synonyms(*pair, may_be_translations=cosine >= profile.translation):
            continue
        brief, full = sorted(pair, key=len)
        if not _is_named_after(brief, full, likeliest_type):
            found[row, other] = (cosine, "vector")
    for row, other in short:
        brief, full = sorted((names[row], names[other]), key=lambda name: len(short_key(name) or name))
        score = short_forms(full).get(short_key(brief), 0)
        if not score or titles_differ(brief, full):
            continue
        if score > ONE_WORD_SCORE or is_given_name(name_key(full).split()[0]) or likeliest_type(full) == "person":
            found[row, other] = (score, "short")
    return found


def _is_named_after(brief: str, full: str, likeliest_type: Callable[[str], str]) -> bool:
    """Whether a name is a place's and more, as a firm's or a club's may be."""
    if " " in brief or not brief.istitle() or not full.startswith(f"{brief} ") or is_common(brief.lower()):
        return False
    return likeliest_type(brief) == "place" and likeliest_type(full) not in ("place", "person")


def _matching_pairs(own: Array, offered: Array, turns: Array) -> Iterator[Pairs]:
    """Names of which one has its `own` hash among those that the other has `offered`, and one is pending."""
    short = np.flatnonzero(own)
    short = short[np.argsort(own[short])]
    hashes = own[short]
    for column in offered.T:
        long = np.flatnonzero(column)
        first, last = (hashes.searchsorted(column[long], side) for side in ("left", "right"))
        for offset in range(int((last - first).max(initial=0))):  # "WHO" and "W.H.O." have the same letters
            one = long[first + offset < last]
            other = short[first[first + offset < last] + offset]
            for later, earlier in ((one, other), (other, one)):
                ordered = turns[later] > turns[earlier]
                yield Pairs(later[ordered], earlier[ordered])
