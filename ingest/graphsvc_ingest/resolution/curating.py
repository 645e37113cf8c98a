"""The user's curation, laid over one passage's mentions and facts."""

from collections import defaultdict
from dataclasses import replace

from graphsvc_core.curation import Curation, Statement
from graphsvc_core.entity_types import TYPES
from graphsvc_core.records import Extraction, Fact, Mention
from graphsvc_core.text.keys import entity_id, name_key

_KIND_RANK = {"name": 0, "term": 1, "value": 2, "phrase": 3}


class Curator:
    """A statement about an entity also holds for the one that it is merged into. `split` has pairs of ids."""

    def __init__(self, curation: Curation) -> None:
        self.split = {frozenset(each.entities) for each in curation.saying("split")}
        self._merged: dict[str, tuple[str, str]] = {}
        self._own_names: set[str] = set()  # the entities that have their name from the user
        self._members = defaultdict[str, list[str]](list)  # by the entity that they are merged into
        splits = [(at, each) for at, each in enumerate(curation.statements) if each.action == "split"]
        for at, each in enumerate(curation.statements):
            if each.action == "rename":
                self._rename(each)
            if each.action == "merge":
                self._merge(each, [split for place, split in splits if place > at])
        self._hidden = {self.final(id) for each in curation.saying("hide") for id in each.entities}
        self._types = {self.final(each.entities[0]): each.value for each in curation.saying("type")}
        self._removed = set(map(self.fact_of, curation.saying("remove-fact")))
        self._named = {*self._merged, *self._hidden, *self._types, *(fact[0] for fact in self._removed)}

    def final(self, entity: str) -> str:
        return self._merged[entity][0] if entity in self._merged else entity

    def fact_of(self, removal: Statement) -> tuple[str, str, str]:
        """The ends of the fact that a statement removes, with the key of its predicate between them."""
        subject, object = map(self.final, removal.entities)
        return subject, name_key(removal.value), object

    def hides(self, entity: str) -> bool:
        return self.final(entity) in self._hidden

    def curated(self, extraction: Extraction) -> Extraction:
        if self._named.isdisjoint(mention.entity for mention in extraction.mentions):
            return extraction
        mentions: dict[str, Mention] = {}
        for mention in sorted(extraction.mentions, key=lambda m: (m.entity in self._merged, _KIND_RANK[m.kind])):
            if not self.hides(mention.entity):
                mention = self._renamed(mention)
                mentions[mention.entity] = _joined(mentions.get(mention.entity, mention), mention)
        for id in mentions.keys() & self._types.keys():
            type = self._types[id]
            mentions[id] = replace(mentions[id], type=type, label="" if type in TYPES else type)
        facts: dict[tuple[str, str, str], Fact] = {}
        for fact in extraction.facts:
            subject = self.final(fact.subject)
            object = self.final(fact.object)
            is_removed = (subject, name_key(fact.predicate), object) in self._removed
            if subject != object and subject in mentions and object in mentions and not is_removed:
                facts.setdefault((subject, fact.predicate, object), replace(fact, subject=subject, object=object))
        aliases = {(self.final(id), other) for id, other in extraction.aliases if self.final(id) in mentions}
        return replace(
            extraction,
            mentions=tuple(sorted(mentions.values())),
            facts=tuple(sorted(facts.values())),
            aliases=tuple(sorted(pair for pair in aliases if pair[0] != pair[1])),
        )

    def _merge(self, merge: Statement, splits: list[Statement]) -> None:
        """Unless a later split would be broken by it."""
        source, target = map(self.final, merge.entities)
        parted = ({self.final(id) for id in each.entities} for each in splits)
        if source != target and {source, target} not in parted:
            into = self._merged.get(merge.entities[1], (target, merge.names[1]))
            self._move(source, into)

    def _rename(self, statement: Statement) -> None:
        """It is a merge into an entity of the new name, which no document need have."""
        old = self.final(statement.entities[0])
        into = (entity_id(statement.value), statement.value)
        self._move(old, into)
        self._merged[into[0]] = into
        self._members[into[0]].append(into[0])
        self._own_names.add(old)

    def _move(self, source: str, into: tuple[str, str]) -> None:
        """Merge an entity, with all that were merged into it."""
        members = [source, *(id for id in self._members.pop(source, []) if self.final(id) == source)]
        self._merged |= dict.fromkeys(members, into)
        self._members[into[0]] += members

    def _renamed(self, mention: Mention) -> Mention:
        if mention.entity not in self._merged:
            return mention
        id, name = self._merged[mention.entity]
        merged_from = "" if mention.entity in self._own_names or mention.entity == id else mention.name
        written = mention.written or (mention.name,)
        return replace(mention, entity=id, name=name, written=written, merged_from=merged_from)


def _joined(first: Mention, second: Mention) -> Mention:
    if first is second:
        return first
    written = {*(first.written or (first.name,)), *(second.written or (second.name,))}
    return replace(first, about=first.about or second.about, written=tuple(sorted(written)))
