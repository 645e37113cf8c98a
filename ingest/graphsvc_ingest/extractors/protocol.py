"""What an extractor is, and how its findings become an `Extraction`."""

import sys
from collections.abc import Iterable
from typing import NamedTuple, Protocol

from graphsvc_core.records import Extraction, Fact, Mention, MentionKind
from graphsvc_core.text.keys import entity_id, name_key, spelling_rank

_KIND_RANK = {"name": 0, "value": 1, "phrase": 2}


class Extractor(Protocol):
    def extract(self, title: str, text: str) -> Extraction:
        """The entities and facts of one passage. Safe to call from several threads."""


class Name(NamedTuple):
    """An entity as the passage writes it, and where; offsets are -1 for a name taken from the title."""

    text: str
    kind: MentionKind = "name"
    start: int = -1
    end: int = -1


class Triple(NamedTuple):
    subject: Name
    predicate: str
    object: Name


def failed_extraction(error: Exception) -> Extraction:
    """One odd passage must not end a job of hours. It is listed, and tried again by the next."""
    return Extraction(failure=f"{type(error).__name__}: {error}")


def longest(names: Iterable[Name]) -> list[Name]:
    """Of names that overlap, the longest; in order of position."""
    kept, taken = [], set[int]()
    for name in sorted(names, key=lambda name: name.start - name.end):
        if taken.isdisjoint(span := range(name.start, name.end)):
            kept.append(name)
            taken.update(span)
    return sorted(kept, key=lambda name: name.start)


def assemble(subjects: Iterable[Name], names: Iterable[Name], triples: Iterable[Triple]) -> Extraction:
    """One mention per entity, the ends of every triple among them; no fact twice, and none from a thing to itself."""
    subjects, triples = list(subjects), list(triples)
    every = [*subjects, *names, *(end for triple in triples for end in (triple.subject, triple.object))]
    ids = {
        text: sys.intern(entity_id(text))
        for text in {name.text for name in every}
        if any(map(str.isalnum, name_key(text)))
    }
    about = {ids.get(name.text) for name in subjects}
    mentions: dict[str, Mention] = {}
    for name in sorted(every, key=lambda name: (_KIND_RANK[name.kind], spelling_rank(name.text))):
        if (id := ids.get(name.text)) and id not in mentions:
            mentions[id] = Mention(id, " ".join(name.text.split()), name.kind, id in about)
    facts = {
        Fact(ids[subject.text], " ".join(predicate.split()), ids[object.text])
        for subject, predicate, object in triples
        if subject.text in ids and object.text in ids and ids[subject.text] != ids[object.text]
    }
    return Extraction(tuple(sorted(mentions.values())), tuple(sorted(facts)))
