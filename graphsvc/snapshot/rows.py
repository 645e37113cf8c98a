"""One stored passage as a row of a segment."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from xxhash import xxh3_64_digest

from graphsvc.kernels.layouts import ABOUT, CUES, HEAD, NAME, PHRASE, PLACES, TERM, UNIT, VALUE, Array
from graphsvc.snapshot.dates import DATES, dates_row
from graphsvc.snapshot.metadata.cells import CELL, cells_of
from graphsvc.snapshot.phrases import phrase_hash, word_hash, word_hashes
from graphsvc_core.dates.days import Days
from graphsvc_core.dates.documents import Dating, dating_of
from graphsvc_core.dates.relative import relative_dates, when_stated
from graphsvc_core.dates.sections import section_dates
from graphsvc_core.records import ALIAS_PREDICATE, Document, Extraction, Fact, IndexedDocument, Mention, Passage
from graphsvc_core.references import RELATIONS
from graphsvc_core.text import exact
from graphsvc_core.text.keys import KEY_LENGTH, is_local, name_key
from graphsvc_core.text.layout import Outline, rejoined
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import terms, words

_KINDS = {"name": NAME, "term": NAME, "phrase": PHRASE, "value": VALUE}
_TITLE_CHARACTERS = 1000  # of a hit; the stored document has all of it
_MAX_COUNT = np.iinfo(np.uint16).max

CUE_VALUES = 1 << 16  # few enough for a lookup table per question, and enough that a clash is rare
_CUE_LETTERS = 5
_AGENT = re.compile(r"(?<=...)[eo]r$")  # so that "editor" meets "edited", which the stemmer keeps apart

ID = f"S{KEY_LENGTH}"
# `places` are those of its forms. One that curation has `merged` into the entity does not give it its name.
_MENTION = np.dtype([("entity", "u8"), ("kind", "u1"), ("type", "u4"), ("places", "u2"), ("merged", "?")])
_FORM = np.dtype([("entity", "u8"), ("phrase", "u8")])
_REFERENCE = np.dtype([("key", "u8"), ("relation", "u1"), ("inverse", "?")])
_FACT = np.dtype(
    [
        ("subject", "u8"),
        ("object", "u8"),
        ("cues", "u2", (CUES,)),
        ("span", "u4", (2,)),
        ("days", "i4", (2,)),  # where its sentence has a date such as "yesterday"; else 0, and its passage's holds
        ("field", "?"),
        ("predicate", "u8"),
        ("relation", "u4"),
    ]
)
PASSAGE_COLUMNS: dict[str, Any] = {
    "id": ID,
    "document": "u8",
    "start": "i8",
    "dates": DATES,
    "heading": "u8",
    "length": "f4",
    "record": "u1",
    "shared": "u1",
    "predicates": "u1",
    "relations": "u1",
    "vector": "i2",
    "digest": "u8",
    "name": "u1",
    "cells": CELL,
    "spellings": "u1",
    "words": "u8",
    "places": "u1",
    "stems": "u2",
    "terms": TERM,
    "mentions": _MENTION,
    "facts": _FACT,
    "forms": _FORM,
    "spelt": "u1",
    "aliases": "u8",
    "references": _REFERENCE,
}


def in_integers(vector: Array) -> Array:
    """Return a unit vector in int16, as the kernels compare it."""
    return np.asarray(np.rint(vector * UNIT), np.int16)


def short_key(id: str) -> int:
    """Return the first 64 bits of an id, which sort as the ids do."""
    return int(id[:16], 16)


def type_code(type: str) -> int:
    return word_hash(type) % (1 << 32)


def cues(stems: Iterable[str]) -> list[int]:
    """Return the cue of each stem: a small hash, never 0, that a predicate must share with a question to answer it."""
    return list(map(_cue, stems))


@lru_cache(maxsize=1 << 14)
def _cue(stem: str) -> int:
    return word_hash(_AGENT.sub("", stem)[:_CUE_LETTERS]) % (CUE_VALUES - 1) + 1


@lru_cache(maxsize=1 << 12)
def predicate_cues(predicate: str) -> tuple[int, ...]:
    """Return the cues of a predicate's first words, padded with 0."""
    return (*cues(terms(words(predicate))), *[0] * CUES)[:CUES]


class _DocumentTerms(NamedTuple):
    """The terms that every passage of a document gets from its title, its id and its metadata."""

    terms: list[str]
    only_in_id: set[str]  # without their prefix


class _Sentences(NamedTuple):
    """A passage's text, with the words that line ends have broken put together again."""

    text: str
    starts: list[int]
    words: list[list[str]]
    places: list[int]  # the number of each one's bit
    exact: list[tuple[str, int]]  # the terms of its values and codes, each with its offset


def passage_rows(indexed: IndexedDocument) -> Iterator[dict[str, bytes]]:
    """Yield each passage's bytes for every one of PASSAGE_COLUMNS. `Passages` says what they hold."""
    outline = Outline(indexed.document.text)
    document_terms = _document_terms(indexed.document)
    dating = dating_of(indexed.document)
    before = None
    for passage, section in zip(indexed.passages, section_dates(indexed), strict=True):
        headings = outline.headings(passage.start)
        said = section or (dating.days if dating else None)
        sentences = _sentences_of(passage, said)
        word_columns, field_terms = _word_columns(indexed.document, passage, sentences, headings, document_terms)
        yield {
            **_shown_columns(indexed, passage, headings, before, dating),
            **word_columns,
            **_graph_columns(passage, sentences, said),
            "dates": dates_row(dating, section),
            "heading": np.uint64(phrase_hash(terms(words(headings[-1]))) if headings else 0).tobytes(),
            "vector": in_integers(np.frombuffer(passage.vector, "<f4")).tobytes(),
            "digest": _digest(indexed.document, passage, field_terms, said),
        }
        before = passage


def _document_terms(document: Document) -> _DocumentTerms:
    in_title = {exact.FIELD + term for term in terms(words(document.heading))}
    found = [term for term in exact.field_terms(document.id, document.current_metadata) if term not in in_title]
    found += [term for term, _ in exact.exact_terms(document.heading[:_TITLE_CHARACTERS])]
    in_id = {term[1:] for term in exact.field_terms(document.id, {})}
    in_metadata = {term[1:] for term in exact.field_terms("", document.current_metadata)}
    return _DocumentTerms(found, in_id - in_metadata)


def _sentences_of(passage: Passage, said: Days | None) -> _Sentences:
    text = rejoined(passage.text)
    starts = [0, *sentence_starts(text)]
    sentence_words = [words(text[start:end]) for start, end in pairwise([*starts, len(text)])]
    places = [min(number, PLACES - 1) for number in range(1, len(starts) + 1)]
    values = list(exact.exact_terms(text))
    for found in relative_dates(text, said) if said else ():
        values += [(term, found.start) for term, _ in exact.exact_terms(found.readings[0].iso)]
    return _Sentences(text, starts, sentence_words, places, values)


def _shown_columns(
    indexed: IndexedDocument, passage: Passage, headings: list[str], before: Passage | None, dating: Dating | None
) -> dict[str, bytes]:
    """Return the columns that a hit is made from.

    Only a document's first passage, with none `before`, has its fields.
    """
    document = indexed.document
    record = {
        "text": passage.text,
        "page": passage.page,
        "headings": headings,
        "start": passage.start,
        "end": passage.end,
        "summary": passage.summary,
        "covers": indexed.covered_by(passage),
    }
    if before and not passage.summary:
        record["gap"] = document.text[before.end : passage.start]
    fields = {
        "document_id": document.id,
        "title": document.title[:_TITLE_CHARACTERS],
        "source": document.source,
        "metadata": document.current_metadata,
        "file": document.file,
        "dated": dating.text if dating else None,
    }
    return {
        "id": passage.id.encode(),
        "document": np.uint64(word_hash(document.id)).tobytes(),
        "start": np.int64(passage.start).tobytes(),
        "record": json.dumps(record, ensure_ascii=False).encode(),
        "shared": b"" if before else json.dumps(fields, ensure_ascii=False).encode(),
        "name": b"" if before else document.id.encode(),
        "cells": b"" if before else cells_of(fields, dating.batch if dating else ""),
    }


def _word_columns(
    document: Document, passage: Passage, sentences: _Sentences, headings: list[str], document_terms: _DocumentTerms
) -> tuple[dict[str, bytes], list[str]]:
    """Return the columns of a passage's words and terms, and those of its document's terms that it was given."""
    title = words(document.heading)
    subjects = [mention for mention in passage.extraction.mentions if mention.about]
    stems = terms(title)
    places = {term: HEAD for mention in subjects for term in terms(words(mention.name))}
    for place, sentence in zip(sentences.places, sentences.words, strict=True):
        sentence_stems = terms(sentence)
        stems += sentence_stems
        places |= {term: places.get(term, 0) | 1 << place for term in sentence_stems}
    counts = Counter(stems)

    # A passage is also found by its section's headings, and by the halves of a word that a line's end may have broken.
    # A ticket's id is in neither its title nor its text.
    context = [*headings, passage.text if sentences.text != passage.text else ""]
    context += [mention.name for mention in subjects if mention.type == "document"]
    _count_missing(counts, terms(words("\n".join(context))))
    length = counts.total()

    # A word of the document's id that the passage has anyway must not count twice.
    in_both = document_terms.only_in_id & counts.keys()
    field_terms = [term for term in document_terms.terms if term[1:] not in in_both]
    for term, offset in sentences.exact:
        if term.startswith(exact.VALUE) or term not in counts:
            counts[term] += 1
        place = sentences.places[bisect_right(sentences.starts, offset) - 1]
        places[term] = places.get(term, 0) | 1 << place
    _count_missing(counts, [*field_terms, *(term for term, _ in exact.exact_terms("\n".join(headings)))])

    table = [(word_hash(term), min(count, _MAX_COUNT), places.get(term, 0)) for term, count in counts.items()]
    word_counts = [len(title) + 1, *map(len, sentences.words), 1]
    columns = {
        "length": np.float32(length).tobytes(),
        # No name holds the empty word, so none is found across it.
        "words": word_hashes([*title, "", *chain(*sentences.words), ""]).tobytes(),
        "places": np.array([0, *sentences.places, 0], np.uint8).repeat(word_counts).tobytes(),
        "stems": word_hashes(stems).astype(np.uint16).tobytes(),
        "terms": np.array(table, TERM).tobytes(),
    }
    return columns, field_terms


def _count_missing(counts: Counter[str], more: Iterable[str]) -> None:
    """Count each of these terms once, unless it is counted already."""
    for term in more:
        counts.setdefault(term, 1)


def _graph_columns(passage: Passage, sentences: _Sentences, said: Days | None) -> dict[str, bytes]:
    """Return the columns of a passage's mentions, facts, aliases and references."""
    extraction = passage.extraction
    forms = [(mention.entity, form) for mention in extraction.mentions for form in _forms(mention)]
    places = _places_of_forms(forms, sentences)
    mentions = [
        (
            short_key(mention.entity),
            _kind(mention),
            type_code(mention.vote),
            places[mention.entity],
            bool(mention.merged_from),
        )
        for mention in extraction.mentions
    ]
    spellings = [(mention.merged_from or mention.name).replace("\n", " ") for mention in extraction.mentions]
    facts = [
        (
            short_key(fact.subject),
            short_key(fact.object),
            predicate_cues(fact.predicate),
            (fact.start, fact.end),
            _own_days(fact, passage, said),
            fact.origin == "field",
            word_hash(fact.predicate),
            type_code(fact.relation),
        )
        for fact in extraction.facts
    ]
    stated_aliases = [(fact.subject, fact.object) for fact in extraction.facts if fact.predicate == ALIAS_PREDICATE]
    aliases = [short_key(first) ^ short_key(second) for first, second in (*extraction.aliases, *stated_aliases)]
    form_hashes = [(short_key(entity), phrase_hash(name_key(form).split())) for entity, form in forms]
    return {
        "mentions": np.array(mentions, _MENTION).tobytes(),
        "spellings": "\n".join(spellings).encode(),
        "facts": np.array(facts, _FACT).tobytes(),
        "predicates": json.dumps([fact.predicate for fact in extraction.facts], ensure_ascii=False).encode(),
        "relations": "\n".join(fact.relation for fact in extraction.facts).rstrip().encode(),
        "forms": np.array(form_hashes, _FORM).tobytes(),
        "spelt": "\n".join(form for _, form in forms).encode(),
        "aliases": np.array(aliases, np.uint64).tobytes(),
        "references": np.array(_references(extraction), _REFERENCE).tobytes(),
    }


def _own_days(fact: Fact, passage: Passage, said: Days | None) -> Days:
    stated = when_stated(passage.text[fact.start : fact.end], said) if said else None
    return stated if stated and stated != said else Days(0, 0)


def _kind(mention: Mention) -> int:
    """Return the kind of link that a mention makes."""
    if mention.about:
        return ABOUT
    return NAME if mention.label else _KINDS[mention.kind]


def _forms(mention: Mention) -> list[str]:
    """Return the names by which a passage knows an entity where the table of names cannot: local names, and aliases."""
    is_local_name = mention.kind == "name" and mention.type and is_local(mention.entity, mention.name)
    aliases = [form for form in mention.written if name_key(form) != name_key(mention.name)]
    return [mention.name, *aliases] if is_local_name else aliases


def _places_of_forms(forms: list[tuple[str, str]], sentences: _Sentences) -> Counter[str]:
    """Return, by entity, the bits of the sentences that have one of its forms."""
    places = Counter[str]()
    spaced = [f" {' '.join(sentence)} " for sentence in sentences.words] if forms else []
    for entity, form in forms:
        key = f" {name_key(form)} "
        for place, sentence in zip(sentences.places, spaced, strict=True):
            if key in sentence:
                places[entity] |= 1 << place
    return places


def _references(extraction: Extraction) -> list[tuple[int, int, bool]]:
    return [(short_key(each.key), RELATIONS.index(each.relation), each.inverse) for each in extraction.references]


def _digest(document: Document, passage: Passage, field_terms: list[str], said: Days | None) -> bytes:
    """Return a hash of all that the store has of a passage and that can move a score."""
    extraction = passage.extraction
    lines = [passage.id, document.heading, str(said), *field_terms]
    lines += [f"{mention.entity} {mention.kind} {mention.about} {mention.written}" for mention in extraction.mentions]
    lines += [f"{fact.subject} {fact.predicate} {fact.object}" for fact in extraction.facts]
    lines += map(str, _references(extraction))
    return xxh3_64_digest("\n".join(lines).encode())
