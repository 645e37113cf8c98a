"""Which statements of curation still speak of something that a stored document says. The others quote deleted text."""

from collections.abc import Sequence
from dataclasses import replace

from graphsvc_core.curation import Curation, Statement
from graphsvc_core.stores.protocol import Store
from graphsvc_core.text.keys import entity_id, name_key
from graphsvc_core.text.tokens import words
from graphsvc_core.vocabulary import load_vocabulary
from graphsvc_ingest.resolution.curating import Curator
from graphsvc_ingest.resolution.document import Resolver


def still_founded(store: Store, statements: Sequence[Statement]) -> list[Statement]:
    absent = _absent_names(store, statements)
    for each in statements:  # no document need have a name that the user gave
        if each.action == "rename" and absent.isdisjoint(each.entities):
            absent.discard(entity_id(each.value))
    trimmed = (_without(each, absent) if each.action == "hide" else each for each in statements)
    named = [each for each in trimmed if each.entities and absent.isdisjoint(each.entities)]
    unstated = _unstated_facts(store, named)
    return [each for each in named if each not in unstated]


def _without(hiding: Statement, absent: set[str]) -> Statement:
    """An entity is hidden with its short names, each of which may outlive the others."""
    left = {id: name for id, name in zip(hiding.entities, hiding.names, strict=True) if id not in absent}
    return replace(hiding, entities=tuple(left), names=tuple(left.values()))


def _absent_names(store: Store, statements: Sequence[Statement]) -> set[str]:
    """Their ids. A hidden name is no entity, and one that others were merged into stays one: both are looked for."""
    names = {id: name for each in statements for id, name in zip(each.entities, each.names, strict=True)}
    merged_into = {each.entities[1] for each in statements if each.action == "merge"}
    present = {entity.id for entity in store.entities(names)} - merged_into
    terms = {name_key(term.name) for term in load_vocabulary(store).terms}
    absent = {id: name_key(name) for id, name in names.items() if id not in present and name_key(name) not in terms}
    uncurated = Resolver((), Curation())
    for indexed in store.documents() if absent else ():
        document = indexed.document
        held = words(f"{document.id}\n{document.title}\n{document.text}\n{document.metadata}")
        text = f" {' '.join(held)} "
        absent = {id: key for id, key in absent.items() if f" {key} " not in text}
        vocabulary = set(held)
        # An extractor may have put a name together, as from "Ada and Boris Tarn".
        if any(vocabulary.issuperset(key.split()) for key in absent.values()):
            for passage in uncurated.resolved(indexed).passages:
                for mention in passage.extraction.mentions:
                    absent.pop(mention.entity, None)
    return set(absent)


def _unstated_facts(store: Store, statements: Sequence[Statement]) -> set[Statement]:
    """The removals of facts that no document would give if they were undone."""
    removals = [each for each in statements if each.action == "remove-fact"]
    if not removals:
        return set()
    curator = Curator(Curation(tuple(statements)))
    subjects = {curator.final(each.entities[0]) for each in removals}
    ids = None if any(map(curator.hides, subjects)) else store.mentioning(subjects)
    naming = Curation(tuple(each for each in statements if each.action in ("merge", "split", "rename")))
    resolver = Resolver(load_vocabulary(store).terms, naming)
    stated = {
        (fact.subject, name_key(fact.predicate), fact.object)
        for indexed in store.documents(ids)
        for passage in resolver.resolved(indexed).passages
        for fact in passage.extraction.facts
        if fact.subject in subjects
    }
    return {each for each in removals if curator.fact_of(each) not in stated}
