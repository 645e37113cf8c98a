"""The pass over one document that makes its part of the graph from what was found in each passage.

It needs no model, and looks at no other document. docs/graph.md has its rules.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import regex

from graphsvc_core.curation import Curation
from graphsvc_core.entity_types import NAMED_TYPES
from graphsvc_core.records import Document, Extraction, IndexedDocument, Passage, Reference
from graphsvc_core.text.keys import KEY_LENGTH, entity_id, local_id
from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_core.vocabulary import Term
from graphsvc_ingest.extractors.packing import findings_of
from graphsvc_ingest.extractors.protocol import Name
from graphsvc_ingest.migration import graph_1
from graphsvc_ingest.resolution.assembly import Assembly
from graphsvc_ingest.resolution.conforming import Conformer
from graphsvc_ingest.resolution.curating import Curator
from graphsvc_ingest.resolution.glossary import Glossary
from graphsvc_ingest.resolution.layout import Claim, Layout
from graphsvc_ingest.resolution.names.acronyms import short_form
from graphsvc_ingest.resolution.names.clusters import NameEvidence, Thing, find_things
from graphsvc_ingest.resolution.names.forms import key_of
from graphsvc_ingest.resolution.names.words import INTERJECTIONS
from graphsvc_ingest.resolution.pronouns import Pronouns
from graphsvc_ingest.resolution.reading import ReadPassage, read
from graphsvc_ingest.resolution.structure.fields import metadata_fields
from graphsvc_ingest.resolution.structure.references import Referrer
from graphsvc_ingest.resolution.subjects import Subject, defined_type, find_lead, find_subject

_HELD_PASSAGES = 2000  # a longer document is read twice, which takes less memory than holding its readings
_LOWER_CASE = regex.compile(r"(?<![\w/@.\-`])\p{Ll}{2,30}(?![\w/@\-`]|\.\w)")
_AND = regex.compile(r",?\s(?:and|or)\s")
_HASH = regex.compile(rf"(?:^|\W)[0-9a-f]{{{KEY_LENGTH}}}$")


class Resolver:
    """Holds what is laid over every document: the vocabulary, the user's curation, and then their schema."""

    def __init__(self, terms: Sequence[Term], curation: Curation, conformer: Conformer | None = None) -> None:
        self._glossary = Glossary(terms)
        self._curator = Curator(curation)
        self._conformer = conformer

    def resolved(self, indexed: IndexedDocument, *, renew: bool = False) -> IndexedDocument:
        """Return the document with its graph. One of graph version 1 keeps that graph, unless it is to be renewed."""
        document = indexed.document
        passages = [graph_1.with_findings(passage, renew=renew) for passage in indexed.passages]
        extractions: Iterable[Extraction] | None = graph_1.kept_graph(passages)
        if extractions is None:
            extractions = _extractions(document, passages, self._curator.split)
        curated: Sequence[Extraction] = [
            self._curator.curated(self._glossary.mark(document.heading, passage.text, extraction))
            for passage, extraction in zip(passages, extractions, strict=True)
        ]
        if self._conformer:
            curated = self._conformer.conformed(curated, (name for own in passages for name in findings_of(own).names))
        pairs = zip(passages, curated, strict=True)
        return replace(indexed, passages=tuple(replace(passage, extraction=own) for passage, own in pairs))


def _extractions(document: Document, passages: Sequence[Passage], split: set[frozenset[str]]) -> Iterator[Extraction]:
    layout = Layout(document)
    subject = find_subject(document)
    title = key_of(subject.name) if subject and not subject.is_topic else ""

    def readings() -> Iterator[ReadPassage]:
        return (read(passage, findings_of(passage), layout, title) for passage in passages)

    held = list(readings()) if len(passages) <= _HELD_PASSAGES else []
    fields = list(layout.metadata_claims())
    evidence = _gather(document, held or readings(), fields, layout, subject)
    things = find_things(evidence, document.id, split)
    itself = _itself(layout, subject, thing_of := _lookup(things))
    if itself and subject:
        things[key_of(subject.name)] = itself
    pronouns = Pronouns(document.text, layout, thing_of)
    referrer = Referrer(document, layout.short_name)
    for at, reading in enumerate(held or readings()):
        passage = reading.passage
        assembly = Assembly(thing_of, itself or _by_id(document), evidence.misread)
        lead = _lead(reading, subject, thing_of)
        topic = itself if subject and subject.is_topic else lead if not at else None
        referents = {} if passage.summary else pronouns.resolve(reading, topic)
        assembly.add_subjects([itself, lead, *(thing_of(Name(name)) for name in layout.clauses_in(passage))])
        if itself and subject and not at and itself.id != entity_id(subject.name):
            assembly.add(itself, subject.name)  # "ADR 3" is also "ADR 3: Use MongoDB"
        assembly.add_names(reading.names)
        claims = [_of_itself(claim, passage.text, topic) for claim in reading.claims]
        assembly.add_claims([*claims, *([] if at else fields)], referents)
        assembly.add_aliases(name for name, full in reading.defined if full and short_form(name.text))
        assembly.add_aliases(name for name in reading.names if topic and " " in name.text and thing_of(name) == topic)
        references = [] if passage.summary else _references(document, reading, layout, referrer, is_first=not at)
        yield assembly.extraction(passage.extraction.failure, references)


def _gather(
    document: Document, readings: Iterable[ReadPassage], fields: list[Claim], layout: Layout, subject: Subject | None
) -> NameEvidence:
    evidence = NameEvidence(lower_case={word[0] for word in _LOWER_CASE.finditer(document.text)})

    def note(name: Name, text: str) -> None:
        if name.kind == "name" and any(map(str.isalnum, key := key_of(name.text))):
            evidence.form(key, name.text).note(name, text)

    for reading in readings:
        text = reading.passage.text
        for name in reading.names:
            note(name, text)
        for short, full in reading.defined:
            if full:
                evidence.equated.append((key_of(short.text), key_of(full.text)))
            else:
                evidence.local.add(key_of(short.text))
        names = [name for name in reading.names if name.kind == "name"]
        pairs = [pair for pair in pairwise(names) if _AND.fullmatch(text, max(pair[0].end, 0), max(pair[1].start, 0))]
        pairs += [(claim.subject, claim.object) for claim in reading.claims if claim.subject and claim.origin == "text"]
        evidence.contrasted.update(frozenset(key_of(name.text) for name in pair) for pair in pairs)
        for claim in reading.claims:
            is_defined = claim.subject and claim.predicate in ("is", "was") and claim.object.kind == "phrase"
            form = evidence.forms.get(key_of(claim.subject.text)) if claim.subject and is_defined else None
            if form and (type := defined_type(claim.object.text)):
                form.tags[type] += 2
    for name in (*(claim.object for claim in fields), *(Name(turn.speaker) for turn in layout.turns if not turn.opens)):
        note(name, "")
    if subject and (subject.is_topic or key_of(subject.name) in evidence.forms):
        note(Name(subject.name), "")
        evidence.subject = key_of(subject.name)
        evidence.forms[evidence.subject].text = subject.name
        evidence.forms[evidence.subject].stated = subject.type
    for key in layout.stated.keys() & evidence.forms.keys():
        evidence.forms[key].stated = layout.stated[key]
    evidence.local |= layout.local
    return evidence


def _lookup(things: dict[str, Thing]) -> Callable[[Name], Thing | None]:
    def thing_of(name: Name) -> Thing | None:
        key = key_of(name.text)
        if key in things and (name.kind == "name" or (name.kind == "phrase" and not name.text.islower())):
            return things[key]
        if name.kind == "pronoun" or key in INTERJECTIONS or key in STOP_WORDS or not any(map(str.isalnum, key)):
            return None
        if name.kind == "value" or not any(map(str.isalpha, key)):
            return Thing(entity_id(name.text), name.text, "value", "value")
        return Thing(entity_id(name.text), name.text.lower() if name.kind == "name" else name.text, "phrase", "concept")

    return thing_of


def _itself(layout: Layout, subject: Subject | None, thing_of: Callable[[Name], Thing | None]) -> Thing | None:
    """The entity that every passage is about: the short name, else the title."""
    short = layout.short_name
    # "Apollo 13" is a flight or a film, where "ADR 3" is only ever a document.
    if short and short.is_written and not (subject and subject.is_topic and (subject.type or short.text.istitle())):
        return Thing(entity_id(short.text), short.text, "name", "document")
    if not subject:
        return None
    found = thing_of(Name(subject.name))
    if found and found.kind == "name" and (subject.is_topic or found.type in NAMED_TYPES):
        return found
    return Thing(entity_id(subject.name), subject.name, "name", "document")


def _of_itself(claim: Claim, text: str, topic: Thing | None) -> Claim:
    """In a document on the Caddock Iron Company, "the company" is that one."""
    subject = claim.subject
    if not topic or not subject or subject.kind != "phrase" or subject.start < 0:
        return claim
    is_definite = text[max(subject.start - 4, 0) : subject.start].lower() == "the "
    has_more = text.startswith(("'s", "’s", " of "), subject.end)
    is_topic = is_definite and not has_more and key_of(topic.name).endswith(f" {subject.text.lower()}")
    return claim._replace(subject=Name(topic.name)) if is_topic else claim


def _by_id(document: Document) -> Thing | None:
    """For the fields of a document with no title. An id that is only a hash would say nothing."""
    name = " ".join(document.id[-200:].split())
    is_plain = any(map(str.isalnum, key_of(name))) and not _HASH.search(name)
    return Thing(local_id(name, document.id), name, "name", "document") if is_plain else None


def _lead(reading: ReadPassage, subject: Subject | None, thing_of: Callable[[Name], Thing | None]) -> Thing | None:
    """The name that opens a passage: with no title, if it is the title's first part, or if it is being defined."""
    lead, is_defined = find_lead(reading.passage.text, reading.names)
    if not lead or not (thing := thing_of(lead)) or thing.kind != "name":
        return None
    if not subject or key_of(lead.text) == key_of(subject.name.partition(",")[0]):
        return thing
    return thing if is_defined and not subject.is_topic else None


def _references(
    document: Document, reading: ReadPassage, layout: Layout, referrer: Referrer, *, is_first: bool
) -> list[Reference]:
    passage = reading.passage
    found = referrer.in_text(passage.text, reading.sentences, layout.links_in(passage.start, passage.end))
    for key, start, end in layout.fields_in(passage):
        found += referrer.in_field(key, document.text[start:end], layout.links_in(start, end))
    if is_first:
        found += referrer.claims()
        for key, value in metadata_fields(document.fields):
            found += referrer.in_field(key, value)
    return found
