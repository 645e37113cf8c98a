"""Entities and triples that a model wrote as plain strings, made into `Findings`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import regex

from graphsvc_core.text.tokens import STOP_WORDS, storable, words
from graphsvc_ingest.extractors.capitals import CALENDAR, find_names
from graphsvc_ingest.extractors.markup import placed_in, prose
from graphsvc_ingest.extractors.phrasing import find_aliases
from graphsvc_ingest.extractors.protocol import Findings, Name, NameKind, Triple

_MAX_CHARACTERS = 300  # of a name or a predicate
_STEM_LETTERS = 4
_ENDING_LETTERS = 2
_CAPITAL_OR_UNCASED = regex.compile(r"[\p{Lu}\p{Lo}]")
_PARTS = (("subject", "predicate", "object"), ("subject", "relation", "object"), ("head", "relation", "tail"))


@dataclass(slots=True)
class Statements:
    """What could be used of a list of entities and a list of triples, and how many of each could not."""

    entities: list[str] = field(default_factory=list)
    triples: list[tuple[str, str, str]] = field(default_factory=list)
    dropped_entities: int = 0
    dropped_triples: int = 0

    def add(self, entities: list[Any], triples: list[Any], support: "Support | None" = None) -> None:
        """Take in JSON values of any shape. With `support`, keep only names that the passage bears out."""
        names = [name for name in map(_as_text, entities) if name and (not support or support.holds(name))]
        facts = [
            t for t in map(as_triple, triples) if t and (not support or (support.holds(t[0]) and support.holds(t[2])))
        ]
        self.entities += names
        self.triples += facts
        self.dropped_entities += len(entities) - len(names)
        self.dropped_triples += len(triples) - len(facts)


class Support:
    """Whether a passage bears a name out: it has each of the name's words, perhaps with another ending."""

    def __init__(self, *texts: str) -> None:
        self._words = {word for text in texts for word in words(text)}
        self._stems = {stem for word in self._words for stem in _stems(word)}

    def holds(self, name: str) -> bool:
        parts = words(name)
        wanted = [word for word in parts if word not in STOP_WORDS] or parts
        return bool(wanted) and all(word in self._words or not self._stems.isdisjoint(_stems(word)) for word in wanted)


def to_findings(text: str, found: Iterable[Statements]) -> Findings:
    """The aliases that the passage states are found by rule, as for the other extractors."""
    found = list(found)
    plain = prose(text)
    listed = dict.fromkeys(name for statements in found for name in statements.entities)

    def named(name: str) -> Name:
        return Name(name, kind_of(name, listed=name in listed))

    triples = [Triple(named(s), predicate, named(o)) for statements in found for s, predicate, o in statements.triples]
    return placed_in(text, plain, map(named, listed), [*find_aliases(plain, find_names(plain)), *triples])


def kind_of(name: str, *, listed: bool) -> NameKind:
    parts = words(name)
    plain = " ".join(part for part in name.split() if part.casefold().strip(",.") not in CALENDAR)
    if any(part[0].isdigit() for part in parts) and not _CAPITAL_OR_UNCASED.search(plain):
        return "value"
    return "name" if listed or _CAPITAL_OR_UNCASED.search(name) else "phrase"


def _stems(word: str) -> list[str]:
    if not word.isalpha():
        return []
    return [word[:length] for length in range(max(len(word) - _ENDING_LETTERS, _STEM_LETTERS), len(word) + 1)]


def _as_text(value: Any) -> str | None:
    if isinstance(value, dict):
        value = value.get("name")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = " ".join(storable(str(value)).split())
    return text if 0 < len(text) <= _MAX_CHARACTERS else None


def as_triple(value: Any) -> tuple[str, str, str] | None:
    if isinstance(value, dict):
        value = next(([value[key] for key in keys] for keys in _PARTS if all(key in value for key in keys)), None)
    if not isinstance(value, list) or len(value) != 3:
        return None
    subject, predicate, object = map(_as_text, value)
    return (subject, predicate, object) if subject and predicate and object else None
