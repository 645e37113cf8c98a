"""One stored passage as a row of a segment."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np
from xxhash import xxh3_64_digest

from graphsvc.kernels.layouts import ABOUT, CUES, HEAD, NAME, PHRASE, PLACES, TERM, UNIT, VALUE, Array
from graphsvc.snapshot.metadata.cells import CELL, cells_of
from graphsvc.snapshot.phrases import phrase_hash, word_hash, word_hashes
from graphsvc_core.records import ALIAS_PREDICATE, IndexedDocument, Mention, Passage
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
        ("field", "?"),
        ("predicate", "u8"),
    ]
)
PASSAGE_COLUMNS: dict[str, Any] = {
    "id": ID,
    "document": "u8",
    "start": "i8",
    "length": "f4",
    "record": "u1",
    "shared": "u1",
    "predicates": "u1",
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
    return np.asarray(np.rint(vector * UNIT), np.int16)


def short_key(id: str) -> int:
    """The first 64 bits of an id, which sort as the ids do."""
    return int(id[:16], 16)


def type_code(type: str) -> int:
    return word_hash(type) % (1 << 32)


def cues(stems: Iterable[str]) -> list[int]:
    """What a predicate and a question must share for the one to answer the other. Never 0."""
    return list(map(_cue, stems))


@lru_cache(maxsize=1 << 14)
def _cue(stem: str) -> int:
    return word_hash(_AGENT.sub("", stem)[:_CUE_LETTERS]) % (CUE_VALUES - 1) + 1


@lru_cache(maxsize=1 << 12)
def predicate_cues(predicate: str) -> tuple[int, ...]:
    return (*cues(terms(words(predicate))), *[0] * CUES)[:CUES]


def passage_rows(indexed: IndexedDocument) -> Iterator[dict[str, bytes]]:
    outline = Outline(indexed.document.text)
    document = indexed.document
    titled = {exact.FIELD + term for term in terms(words(document.heading))}
    shared = [term for term in exact.field_terms(document.id, document.current_metadata) if term not in titled]
    shared += [term for term, _ in exact.exact_terms(document.heading[:_TITLE_CHARACTERS])]
    of_id = {term[1:] for term in exact.field_terms(document.id, {})}
    of_id -= {term[1:] for term in exact.field_terms("", document.current_metadata)}
    for before, passage in zip((None, *indexed.passages), indexed.passages, strict=False):
        yield _passage_row(indexed, passage, outline.headings(passage.start), shared, of_id, before)


def _passage_row(
    indexed: IndexedDocument,
    passage: Passage,
    headings: list[str],
    fields: list[str],
    of_id: set[str],
    before: Passage | None,
) -> dict[str, bytes]:
    document, whole, opening = indexed.document, rejoined(passage.text), before is None
    title = words(document.heading)
    starts = [0, *sentence_starts(whole)]
    sentences = [words(whole[start:end]) for start, end in pairwise([*starts, len(whole)])]
    numbers = [min(number, PLACES - 1) for number in range(1, len(sentences) + 1)]
    extraction = passage.extraction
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
    shared = {
        "document_id": document.id,
        "title": document.title[:_TITLE_CHARACTERS],
        "source": document.source,
        "metadata": document.current_metadata,
        "file": document.file,
    }
    counts, sequence = Counter(terms(title)), terms(title)
    places = {term: HEAD for mention in extraction.mentions if mention.about for term in terms(words(mention.name))}
    for number, stems in zip(numbers, map(terms, sentences), strict=True):
        counts.update(stems)
        sequence += stems
        places |= {term: places.get(term, 0) | 1 << number for term in stems}
    # A passage is also found by its section's headings, and by the halves of a word that a line's end may have broken.
    # A ticket's id is in neither its title nor its text.
    context = [*headings, passage.text if whole != passage.text else ""]
    context += [mention.name for mention in extraction.mentions if mention.about and mention.type == "document"]
    counts.update(term for term in dict.fromkeys(terms(words("\n".join(context)))) if term not in counts)
    length = counts.total()
    fields = [
        term for term in fields if not (term[1:] in of_id and term[1:] in counts)
    ]  # else a word would count twice
    for term, offset in exact.exact_terms(whole):
        counts[term] += term.startswith(exact.VALUE) or not counts[term]
        places[term] = places.get(term, 0) | 1 << numbers[bisect_right(starts, offset) - 1]
    counts.update(
        term
        for term in dict.fromkeys([*fields, *(term for term, _ in exact.exact_terms("\n".join(headings)))])
        if term not in counts
    )
    forms = [(m.entity, form) for m in extraction.mentions for form in _forms(m)]
    spaced, placed = [f" {' '.join(sentence)} " for sentence in sentences] if forms else [], Counter[str]()
    for entity, form in forms:
        key = f" {name_key(form)} "
        placed[entity] |= sum({1 << number for number, own in zip(numbers, spaced, strict=True) if key in own})
    mentions = [
        (
            short_key(m.entity),
            ABOUT if m.about else NAME if m.label else _KINDS[m.kind],
            type_code(m.vote),
            placed[m.entity],
            bool(m.merged_from),
        )
        for m in extraction.mentions
    ]
    aliases = [
        *extraction.aliases,
        *((f.subject, f.object) for f in extraction.facts if f.predicate == ALIAS_PREDICATE),
    ]
    references = [(short_key(r.key), RELATIONS.index(r.relation), r.inverse) for r in extraction.references]
    facts = [
        (
            short_key(fact.subject),
            short_key(fact.object),
            predicate_cues(fact.predicate),
            (fact.start, fact.end),
            fact.origin == "field",
            word_hash(fact.predicate),
        )
        for fact in extraction.facts
    ]
    row = {
        "id": passage.id.encode(),
        "document": np.uint64(word_hash(document.id)).tobytes(),
        "start": np.int64(passage.start).tobytes(),
        "length": np.float32(length).tobytes(),
        "record": json.dumps(record, ensure_ascii=False).encode(),
        "shared": json.dumps(shared, ensure_ascii=False).encode() if opening else b"",
        "predicates": json.dumps([fact.predicate for fact in extraction.facts], ensure_ascii=False).encode(),
        "vector": in_integers(np.frombuffer(passage.vector, "<f4")).tobytes(),
        "name": document.id.encode() if opening else b"",
        "cells": cells_of(shared) if opening else b"",
        "spellings": "\n".join(" ".join((m.merged_from or m.name).split("\n")) for m in extraction.mentions).encode(),
        # No name holds the empty word, so none is found across it.
        "words": word_hashes([*title, "", *chain(*sentences), ""]).tobytes(),
        "places": np.array([0, *numbers, 0], np.uint8).repeat([len(title) + 1, *map(len, sentences), 1]).tobytes(),
        "stems": word_hashes(sequence).astype(np.uint16).tobytes(),
        "terms": np.array(
            [(word_hash(term), min(count, _MAX_COUNT), places.get(term, 0)) for term, count in counts.items()], TERM
        ).tobytes(),
        "mentions": np.array(mentions, _MENTION).tobytes(),
        "facts": np.array(facts, _FACT).tobytes(),
        "forms": np.array(
            [(short_key(id), phrase_hash(name_key(form).split())) for id, form in forms], _FORM
        ).tobytes(),
        "spelt": "\n".join(form for _, form in forms).encode(),
        "aliases": np.array([short_key(first) ^ short_key(second) for first, second in aliases], np.uint64).tobytes(),
        "references": np.array(references, _REFERENCE).tobytes(),
    }
    stated = [f"{m.entity} {m.kind} {m.about} {m.written}" for m in extraction.mentions]
    stated += [f"{fact.subject} {fact.predicate} {fact.object}" for fact in extraction.facts]
    stated += map(str, references)
    return row | {"digest": xxh3_64_digest("\n".join([passage.id, document.heading, *fields, *stated]).encode())}


def _forms(mention: Mention) -> list[str]:
    own = [mention.name] if mention.kind == "name" and mention.type and is_local(mention.entity, mention.name) else []
    return own + [form for form in mention.written if name_key(form) != name_key(mention.name)]
