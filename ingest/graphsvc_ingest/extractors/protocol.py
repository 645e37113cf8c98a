"""What an extractor is, and what it finds: names and triples in the text's own words."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol, TypeAlias

# A proper name; a common noun phrase; a date or a quantity; a word that stands for a name.
NameKind: TypeAlias = Literal["name", "phrase", "value", "pronoun"]


class Name(NamedTuple):
    """`start` and `end` are -1 if the extractor did not say where. `type` is its guess, if it has one.

    `role` is "subject" for that of a clause. `label` is a type of the user's schema, as an LLM gave it.
    """

    text: str
    kind: NameKind = "name"
    start: int = -1
    end: int = -1
    type: str = ""
    role: str = ""
    label: str = ""


class Triple(NamedTuple):
    subject: Name
    predicate: str
    object: Name


class Findings(NamedTuple):
    """What an extractor has found in one passage."""

    names: tuple[Name, ...] = ()
    triples: tuple[Triple, ...] = ()
    failure: str | None = None


class Extractor(Protocol):
    def extract(self, title: str, text: str) -> Findings:
        """Safe to call from several threads."""


def failed_extraction(error: Exception) -> Findings:
    """One odd passage must not end a job of hours. It is listed, and tried again by the next."""
    return Findings(failure=f"{type(error).__name__}: {error}")


def longest(names: Iterable[Name]) -> list[Name]:
    """Of names that overlap, the longest; in order of position."""
    kept = []
    taken = set[int]()
    for name in sorted(names, key=lambda name: name.start - name.end):
        if taken.isdisjoint(span := range(name.start, name.end)):
            kept.append(name)
            taken.update(span)
    return sorted(kept, key=lambda name: name.start)
