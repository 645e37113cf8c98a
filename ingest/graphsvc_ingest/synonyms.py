"""The synonym pass: after the documents, each new name is compared with all others.

Whether two entities are synonyms depends on those two alone, so the order of arrival cannot matter. Edges between
entities that are no longer pending are always complete, which is what lets a killed pass resume.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from graphsvc_core.keys import could_be_synonyms
from graphsvc_core.models.encoder import name_cosines
from graphsvc_core.progress import Progress
from graphsvc_core.records import Synonym, SynonymOrigin
from graphsvc_core.stores.lease import Commit
from graphsvc_core.stores.protocol import Batch, Store
from graphsvc_core.tokens import distinguishing_marks
from graphsvc_ingest.acronyms import initials, short_form
from graphsvc_ingest.corrections import load_corrections

MIN_COSINE = 0.8  # HippoRAG's threshold; search weighs the weaker pairs down
_STATED_SCORE = 1.0  # a passage or the user says so
_ACRONYM_SCORE = 0.9  # the letters fit, but no passage says so
_MIN_ACRONYM_LETTERS = 3  # two letters fit too many names
_NAMES_PER_COMMIT = 2048
_COLUMNS = 2048  # of the cosine matrix at a time: 16 MB
_ROUNDING = 1e-3

Pair = tuple[int, int]


def find_synonyms(store: Store, commit: Commit, progress: Progress) -> None:
    """Settle every pending entity. Uses stored vectors only."""
    if not store.has_pending():
        return
    entities = sorted(store.entities(), key=lambda entity: (entity.pending, entity.id))
    settled = sum(not entity.pending for entity in entities)
    ids, names = [entity.id for entity in entities], [entity.name for entity in entities]
    vectors = np.frombuffer(b"".join(entity.vector for entity in entities), np.int8).reshape(len(ids), -1)
    del entities
    rows = {id: row for row, id in enumerate(ids)}
    acronyms = _acronym_pairs(names)
    classes: dict[tuple[str, ...], int] = {}
    marks = np.array([classes.setdefault(tuple(distinguishing_marks(name)), len(classes)) for name in names])
    corrections = {
        (max(rows[id] for id in pair), min(rows[id] for id in pair)): correction.verdict
        for pair, correction in load_corrections(store).items()
        if all(id in rows for id in pair)
    }
    progress.begin("Linking synonyms", "names", (len(ids) ** 2 - settled**2) / 2)
    for start in range(settled, len(ids), _NAMES_PER_COMMIT):
        stop = min(start + _NAMES_PER_COMMIT, len(ids))
        # Each pair is (later row, earlier row), and is found with the block of its later row.
        found: dict[Pair, tuple[float, SynonymOrigin]] = {
            (row, other): (cosine, "vector")
            for row, other, cosine in _near_pairs(vectors, marks, start, stop)
            if could_be_synonyms(names[row], names[other], cosine)
        }
        for row in range(start, stop):
            found.update({(row, other): (_ACRONYM_SCORE, "acronym") for other in acronyms.get(row, ())})
        for ends in store.aliases(ids[start:stop]):
            other, row = sorted(rows[end] for end in ends)
            if row < stop:
                found[row, other] = (_STATED_SCORE, "alias")
        for pair, verdict in corrections.items():
            if start <= pair[0] < stop and verdict == "added":
                found[pair] = (_STATED_SCORE, "added")
            else:
                found.pop(pair, None)
        synonyms = [
            Synonym(min(ids[row], ids[other]), max(ids[row], ids[other]), score, origin)
            for (row, other), (score, origin) in found.items()
        ]
        commit(Batch(settled=ids[start:stop], synonyms=sorted(synonyms)))
        progress.advance(stop - start, (stop**2 - start**2) / 2)


def _near_pairs(
    vectors: NDArray[np.int8], marks: NDArray[np.int64], start: int, stop: int
) -> Iterator[tuple[int, int, float]]:
    """Names are compared within their class of marks. Rounded cosines find the candidates, and exact ones decide."""
    for mark in np.unique(marks[start:stop]):
        members = np.flatnonzero(marks[:stop] == mark)
        block = members[members >= start]
        units = _units(vectors[block])
        for offset in range(0, len(members) - 1, _COLUMNS):
            columns = members[offset : offset + _COLUMNS]
            near = np.flatnonzero(units @ _units(vectors[columns]).T >= MIN_COSINE - _ROUNDING)
            rows, others = block[near // len(columns)], columns[near % len(columns)]
            rows, others = rows[others < rows], others[others < rows]
            distinct, firsts = np.unique(rows, return_index=True)
            for row, earlier in zip(distinct.tolist(), np.split(others, firsts)[1:], strict=True):
                for other, cosine in zip(
                    earlier.tolist(), name_cosines(vectors[[row]], vectors[earlier])[0], strict=True
                ):
                    if cosine >= MIN_COSINE:
                        yield row, other, min(round(float(cosine), 4), 1.0)


def _units(vectors: NDArray[np.int8]) -> NDArray[np.float32]:
    floats = vectors.astype(np.float32)
    floats /= np.sqrt(np.maximum(np.einsum("ij,ij->i", floats, floats), 1))[:, None]
    return floats


def _acronym_pairs(names: Sequence[str]) -> dict[int, list[int]]:
    """For each row, the earlier rows that it abbreviates or that abbreviate it."""
    short = defaultdict(list)
    for row, name in enumerate(names):
        if (letters := short_form(name)) and len(letters) >= _MIN_ACRONYM_LETTERS:
            short[letters].append(row)
    pairs = defaultdict(list)
    for row, name in enumerate(names if short else ()):
        for letters in initials(name):
            for other in short.get(letters, ()):
                pairs[max(row, other)].append(min(row, other))
    return pairs
