"""Which document a reference leads to.

A document answers to some keys: its id, its title and its short name. A passage refers by such a key. Both are stored
as the text has them, and joined whenever the edges are needed, so it does not matter which document came first.
"""

import json
import operator
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from graphsvc_core.records import IndexedDocument, Reference

IS = "is"  # the relation by which a document's first passage lists the keys that it answers to
RELATIONS = ("cites", "requires", "amends", "replaces", IS)

_MOST_TARGETS = 3  # such as one document in several formats; a key that fits more fits none

DOCUMENT_NOUNS = frozenset(
    """addendum agreement amendment contract decision document edition guide guideline manual memo notice order policy
    procedure proposal record regulation report revision rulebook spec specification standard version""".split()  # noqa: SIM905
)


class Stated(NamedTuple):
    """A `Reference`, and the ids of the document and the passage that hold it."""

    key: str
    relation: str
    inverse: bool
    document: str
    passage: str


def stated_in(indexed: IndexedDocument) -> list[Stated]:
    return [
        Stated(each.key, each.relation, each.inverse, indexed.document.id, passage.id)
        for passage in indexed.passages
        for each in passage.extraction.references
    ]


def edges_of(stated: Sequence[Stated]) -> list[tuple[Stated, tuple[str, str]]]:
    """Each reference that leads somewhere, with the document that cites, requires or replaces, and then the other.

    Where one passage refers to a document in several ways, the strongest relation counts.
    """
    edges = {}
    for each, ends in sorted(_joined(stated), key=lambda edge: (RELATIONS.index(edge[0].relation), edge[0].inverse)):
        edges[each.passage, frozenset(ends)] = each, ends
    return list(edges.values())


def _joined(stated: Sequence[Stated]) -> Iterator[tuple[Stated, tuple[str, str]]]:
    answering = defaultdict[str, set[str]](set)
    for each in stated:
        if each.relation == IS:
            answering[each.key].add(each.document)
    nearest: dict[tuple[str, str], list[str]] = {}
    for each in stated:
        if each.relation != IS and (claimants := answering.get(each.key)) and each.document not in claimants:
            folder = each.document.rpartition("/")[0]
            if (each.key, folder) not in nearest:
                nearest[each.key, folder] = _nearest(folder, claimants)
            for other in nearest[each.key, folder]:
                yield each, (other, each.document) if each.inverse else (each.document, other)


def _nearest(folder: str, documents: Iterable[str]) -> list[str]:
    """Two teams may each have an ADR 3. Those whose ids share the most folders with `folder` are meant."""
    own = folder.split("/")
    shared = {id: sum(1 for _ in takewhile(bool, map(operator.eq, own, id.split("/")[:-1]))) for id in documents}
    most = max(shared.values())
    nearest = sorted(id for id, depth in shared.items() if depth == most)
    return nearest if len(nearest) <= _MOST_TARGETS else []


def dump_references(references: Sequence[Reference]) -> str:
    return json.dumps([[each.key, each.relation, each.inverse] for each in references]) if references else ""


def load_references(stored: str) -> tuple[Reference, ...]:
    return tuple(Reference(*row) for row in json.loads(stored)) if stored else ()
