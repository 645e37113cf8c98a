"""Laying the user's schema over a document's graph: their types on its entities, and their relations on its facts."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from graphsvc_core.entity_types import TYPES
from graphsvc_core.models.encoders.encoder import Encoder
from graphsvc_core.predicates import Normal, normal_predicate
from graphsvc_core.records import ALIAS_PREDICATE, Extraction, Fact, Mention
from graphsvc_core.schema import Relation, Schema
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import NEGATIONS, STOP_WORDS, terms, words
from graphsvc_ingest.extractors.protocol import Name

# The cosine from which two verbs are taken to mean the same. It is high, because opposites are near too: "opened" and
# "closed" have 0.70.
_ALIKE = 0.72
_REVERSING = ("un", "di", "de")  # prefixes, as in "divorced" and "demolished"
_OF_TYPE = 0.4  # the cosine of a definition, such as "paddle ferry", with what a type means
_UNSURE = ("other", "document")  # the types of a name that could be anything
_THINGS = (*_UNSURE, "product", "work", "concept")  # and those that a type of the user's own is likely to be given


class Conformer:
    def __init__(self, schema: Schema, encoder: Callable[[], Encoder]) -> None:
        self._schema = schema
        self._encoder = encoder
        self._wordings = {relation.name: list(_wordings_of(relation)) for relation in schema.relations}
        self._vector = lru_cache(1 << 14)(self._encoded)

    def conformed(self, extractions: Sequence[Extraction], names: Iterable[Name]) -> Sequence[Extraction]:
        """`names` are those that the extractor has found in the whole document. They are read only if needed."""
        if not self._schema.entities and not self._schema.relations:
            return extractions
        labels = self._labels(extractions, names)
        return [self._conformed(extraction, labels) for extraction in extractions]

    def _labels(self, extractions: Sequence[Extraction], names: Iterable[Name]) -> dict[str, str]:
        """Return the user's type of each entity that has one: as the text defines it, or else as an LLM said."""
        said = {name_key(name.text): name.label for name in names if name.label in self._schema.own_types}
        labels: dict[str, str] = {}
        for mention in (mention for extraction in extractions for mention in extraction.mentions):
            keys = [key for key in map(name_key, (mention.name, *mention.written)) if key in said]
            if keys and mention.kind != "value":
                labels.setdefault(mention.entity, said[keys[0]])
        for extraction in extractions:
            by_id = {mention.entity: mention for mention in extraction.mentions}
            for fact in extraction.facts:
                subject, object = by_id[fact.subject], by_id[fact.object]
                is_definition = fact.predicate in ("is", "was") and (subject.kind, object.kind) == ("name", "phrase")
                if is_definition and (type := self._defined_type(subject, object.name)):
                    labels[fact.subject] = type
        return labels

    def _defined_type(self, subject: Mention, phrase: str) -> str | None:
        """Return the user's type that a phrase ends in or, for a thing that is no person or the like, resembles."""
        stems = "".join(terms(words(phrase)))
        cosines = {}
        for type in self._schema.own_types:
            name = type.replace("_", " ")
            if phrase.endswith(name) or stems == "".join(terms(words(name))):
                return type
            cosines[type] = float(self._vector(phrase) @ self._vector(f"{name}: {self._schema.entities[type]}"))
        best = max(cosines, key=cosines.__getitem__, default=None)
        return best if best and cosines[best] >= _OF_TYPE and subject.type in _THINGS else None

    def _conformed(self, extraction: Extraction, labels: dict[str, str]) -> Extraction:
        mentions = {
            own.entity: replace(own, label=own.label or labels.get(own.entity, "")) for own in extraction.mentions
        }
        facts = (self._related(fact, mentions[fact.subject], mentions[fact.object]) for fact in extraction.facts)
        return replace(extraction, mentions=tuple(mentions.values()), facts=tuple(facts))

    def _related(self, fact: Fact, subject: Mention, object: Mention) -> Fact:
        """Return the fact with the relation whose wording is most like its own, of those that its ends fit."""
        if fact.predicate == ALIAS_PREDICATE:
            return fact
        said = normal_predicate(fact.predicate)
        best = replace(fact, relation="", inverse=False)
        bar = _ALIKE
        for relation in self._schema.relations:
            for wording in self._wordings[relation.name]:
                inverse = said.inverse != wording.inverse
                source, target = (object, subject) if inverse else (subject, object)
                if not (_fits(source, relation.sources) and _fits(target, relation.targets)):
                    continue
                if (likeness := self._likeness(said.name, wording.name)) > bar:
                    best = replace(fact, relation=relation.name, inverse=inverse)
                    bar = likeness
        return best

    def _likeness(self, said: str, wording: str) -> float:
        """Only single verbs or nouns, with the same preposition, are compared by their meaning."""
        if said == wording:
            return 2
        first, *rest = said.split("_")
        other, *others = wording.split("_")
        is_plain = STOP_WORDS.isdisjoint([first, other]) and NEGATIONS.isdisjoint([first, other])
        if rest != others or not is_plain or first.startswith(_REVERSING) != other.startswith(_REVERSING):
            return 0
        return float(self._vector(first) @ self._vector(other))

    def _encoded(self, text: str) -> np.ndarray:
        return np.asarray(self._encoder().passages([text])[0])


def _wordings_of(relation: Relation) -> Iterator[Normal]:
    """Yield its name, its wordings, and what its meaning says before an article: "started" of "started a firm"."""
    opening: list[str] = []
    for word in words(relation.means):
        if opening and word in ("a", "an", "the", "another", "someone", "something"):
            break
        opening.append(word)
    for wording in dict.fromkeys(filter(None, [relation.name, *relation.wordings, " ".join(opening)])):
        yield normal_predicate(wording)


def _fits(mention: Mention, types: Sequence[str]) -> bool:
    own = "_".join(mention.vote.lower().split())
    if not types or own in types or mention.type in types:
        return True
    if mention.label or mention.kind != "name":
        return False
    return any(own in (_UNSURE if type in TYPES else _THINGS) for type in types if type != "value")
