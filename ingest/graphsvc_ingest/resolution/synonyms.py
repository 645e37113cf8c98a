"""The synonym pass: after the documents, each new name is compared with the others.

Whether two entities are synonyms depends on those two alone, so the order of arrival cannot matter. Edges between
entities that are no longer pending are always complete, which is what lets a killed pass resume.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from graphsvc_core.progress import Progress
from graphsvc_core.records import Synonym, SynonymOrigin
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.text.keys import could_be_synonyms
from graphsvc_ingest.resolution.corrections import load_corrections
from graphsvc_ingest.resolution.name_table import Array, NameTable
from graphsvc_ingest.resolution.near_names import NearNames, Pairs, in_turns, within

_STATED_SCORE = 1.0  # a passage or the user says so
_ACRONYM_SCORE = 0.9  # the letters fit, but no passage says so
_NAMES_PER_COMMIT = 2048


def find_synonyms(store: Store, commit: Commit, progress: Progress) -> None:
    """Settle every pending entity. Uses stored vectors only."""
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

    near, acronyms = NearNames(table.rows, turns, progress), in_turns(_acronym_pairs(table.rows, turns), len(turns))
    corrections = {
        in_order(rows.values()): correction.verdict
        for pair, correction in load_corrections(store).items()
        if len(rows := table.find(pair)) == len(pair)
    }
    settled = len(turns) - len(pending)
    progress.begin("Linking synonyms", "names", (len(turns) ** 2 - settled**2) / 2)
    for start in range(0, len(pending), _NAMES_PER_COMMIT):
        stop = min(start + _NAMES_PER_COMMIT, len(pending))
        ids = table.ids(pending[start:stop])
        found: dict[tuple[int, int], tuple[float, SynonymOrigin]] = {
            pair: (cosine, "vector") for pair, cosine in _believable(store, table, list(near.of(start, stop)))
        }
        later, earlier = (side.tolist() for side in within(acronyms, pending[start:stop]))
        found |= dict.fromkeys(zip(later, earlier, strict=True), (_ACRONYM_SCORE, "acronym"))
        for pair in (in_order(table.find(ends).values()) for ends in store.aliases(ids)):
            if turns[pair[0]] < stop:
                found[pair] = (_STATED_SCORE, "alias")
        for pair, verdict in corrections.items():
            if start <= turns[pair[0]] < stop and verdict == "added":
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


def _believable(
    store: Store, table: NameTable, near: list[tuple[int, int, float]]
) -> Iterator[tuple[tuple[int, int], float]]:
    rows = np.array(sorted({row for pair in near for row in pair[:2]}), np.intp)
    ids = dict(zip(table.ids(rows), rows.tolist(), strict=True))
    names = {ids[entity.id]: entity.name for entity in store.entities(ids)}
    for row, other, cosine in near:
        if could_be_synonyms(names[row], names[other], cosine):
            yield (row, other), cosine


def _acronym_pairs(rows: Array, turns: Array) -> Iterator[Pairs]:
    """Names of which one abbreviates the other, and one is pending."""
    short = np.flatnonzero(rows["short"])
    short = short[np.argsort(rows["short"][short])]
    letters = rows["short"][short]
    for initials in rows["initials"].T:
        long = np.flatnonzero(initials)
        first, last = (letters.searchsorted(initials[long], side) for side in ("left", "right"))
        for offset in range(int((last - first).max(initial=0))):  # "WHO" and "W.H.O." have the same letters
            one, other = long[first + offset < last], short[first[first + offset < last] + offset]
            for later, earlier in ((one, other), (other, one)):
                ordered = turns[later] > turns[earlier]
                yield Pairs(later[ordered], earlier[ordered])
