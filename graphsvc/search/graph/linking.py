"""Which entities a question names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex

from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import Array
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc.snapshot.names import Link, bearers_of, called_by, nearest_entities
from graphsvc.snapshot.phrases import find_phrases, outermost
from graphsvc.snapshot.rows import CUE_VALUES, cues
from graphsvc_core.text.keys import could_be_synonyms
from graphsvc_core.text.tokens import STOP_WORDS, distinguishing_marks, terms, words

_MAX_LOOKUPS = 3  # by vector, per question: each costs an encoding
_MOST_CALLED = 5  # entities that go by one alias; more, and it tells nothing
_PHRASE_CONFIDENCE = 0.3  # "steam engine" is a weaker lead than a proper name
_UNCAPITALISED = 0.4  # for a lower-case match, in a question that does capitalise names

_CAPITALISED_RUN = regex.compile(r"(?<![\w'’])\p{Lu}[\w\-]*(?: \p{Lu}[\w\-]*)*")


@dataclass(frozen=True, slots=True)
class Linked:
    """The entities that a question names and, in its other words, the relation that it asks for."""

    entities: Array
    confidences: Array
    in_name: Array  # by term of the question
    cues: Array  # by cue value: whether a word outside the names has it, as "director" has that of "directed by"


def link_question(snapshot: Snapshot, question: Question) -> Linked:
    links = link_entities(snapshot, question)
    named = {term for link in links if link.confidence > 0.5 for term in terms(words(snapshot.name(link.entity)))}
    asked = np.zeros(CUE_VALUES, bool)
    asked[cues(term for term in question.terms if term not in named)] = True
    return Linked(
        np.array([link.entity for link in links], np.int64),
        np.array([link.confidence for link in links], float),
        np.array([term in named for term in question.terms], bool),
        asked,
    )


def with_full_names(snapshot: Snapshot, question: Question, linked: Linked) -> str:
    """Its text, where a surname that only one person has is written out."""
    text = question.text
    for name in map(snapshot.name, linked.entities[linked.confidences == 1].tolist()):
        *given, surname = name.split()
        is_alone = given and surname.istitle() and set(words(" ".join(given))).isdisjoint(question.words)
        if is_alone and (written := regex.search(rf"\b{regex.escape(surname)}\b", text)):
            text = text[: written.start()] + name + text[written.end() :]
    return text


def link_entities(snapshot: Snapshot, question: Question) -> list[Link]:
    """By longest match in the name table, whatever the case; else, with capitals, as a surname or by its vector."""
    spelt = dict(zip(question.typed, question.words, strict=True))
    runs = [[spelt.get(word, word) for word in run] for run in _capitalised_runs(question.text)]
    capitalised = {word for run in runs for word in run}
    spans, ends, entities = question.phrases
    confidences = snapshot.nameness[entities].tolist()
    for at, span in enumerate(spans):
        content = [word for word in span if word not in STOP_WORDS]
        lettered = [word for word in content or span if word[0].upper() != word[0]]  # those that could have a capital
        if confidences[at] and lettered and capitalised.issuperset(lettered):
            confidences[at] = 1
        elif not content:
            confidences[at] = 0
        elif not confidences[at] and len(content) > 1:
            confidences[at] = _PHRASE_CONFIDENCE
        if capitalised and lettered and capitalised.isdisjoint(lettered):
            confidences[at] *= _UNCAPITALISED
    outside = outermost(ends, np.array(confidences) > _PHRASE_CONFIDENCE).tolist()
    kept = [at for at, confidence in enumerate(confidences) if outside[at] and confidence >= MIN_NAMENESS]
    found = {int(entities[at]): float(confidences[at]) for at in kept}

    matched = [set(spans[at]) for at in kept]
    for span, called in _called(snapshot, question, capitalised, [spans[at] for at in kept]):
        matched.append(set(span))
        found = dict.fromkeys(called, 1 / len(called)) | found
    unknown = [run for run in runs if not any(span.issuperset(set(run) - STOP_WORDS) for span in matched)]
    covered = set().union(*matched)
    for run in [run for run in unknown if not covered.issuperset(set(run) - STOP_WORDS)][:_MAX_LOOKUPS]:
        name = " ".join(run)
        if len(run) == 1 and 0 < len(bearers := bearers_of(snapshot, name)) <= _MOST_CALLED:
            found = dict.fromkeys(bearers, 1 / len(bearers)) | found
            continue
        for near in nearest_entities(snapshot, question.encoder(), name):
            known = snapshot.name(near.entity)
            if distinguishing_marks(known) == distinguishing_marks(name) and could_be_synonyms(
                known, name, near.confidence
            ):
                found.setdefault(near.entity, near.confidence)
                break
    return [Link(entity, confidence) for entity, confidence in found.items()]


def _called(
    snapshot: Snapshot, question: Question, capitalised: set[str], matched: list[list[str]]
) -> Iterator[tuple[list[str], list[int]]]:
    """Aliases and local names that are no part of a name that was matched. One word alone must have its capital."""
    if not len(snapshot.form_phrases):
        return
    starts, ends, positions = find_phrases(question.hashes, snapshot.form_phrases)
    for at in np.flatnonzero(outermost(ends, np.ones(len(ends), bool))).tolist() if len(ends) else ():
        span = question.words[starts[at] : ends[at]]
        if (len(span) > 1 or span[0] in capitalised) and not any(set(span) <= set(name) for name in matched):
            called = called_by(snapshot, int(snapshot.form_phrases[positions[at]]))
            yield from [(span, called)] * (0 < len(called) <= _MOST_CALLED and not STOP_WORDS.issuperset(span))


def _capitalised_runs(text: str) -> list[list[str]]:
    """The words of each run of capitalised words, less an opening word that only grammar capitalised."""
    runs = []
    for match in _CAPITALISED_RUN.finditer(text):
        run = words(match[0])
        if run and not text[: match.start()].strip() and (len(run) == 1 or run[0] in STOP_WORDS):
            del run[0]
        if run:
            runs.append(run)
    return runs
