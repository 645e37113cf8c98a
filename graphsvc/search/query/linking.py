"""Which entities a question names."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import regex

from graphsvc.search.flat.matcher import Matcher
from graphsvc.snapshot.arrays import NO_ROWS, Array
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc.snapshot.names import bearers_of, called_by, nearest_entities
from graphsvc.snapshot.phrases import find_phrases, outermost
from graphsvc.snapshot.rows import CUE_VALUES, cues
from graphsvc.snapshot.view import View
from graphsvc_core.text.keys import could_be_synonyms
from graphsvc_core.text.tokens import STOP_WORDS, distinguishing_marks, terms, words

SURE = 0.5  # the confidence above which a link is taken for a name

_MOST_LOOKUPS = 3  # by vector, for one question: each costs an encoding
_MOST_CALLED = 5  # entities that go by one alias or surname; if more do, it tells nothing
_PHRASE_CONFIDENCE = 0.3  # "steam engine" is a weaker lead than a proper name
_UNCAPITALISED = 0.4  # the factor for a lower-case match, in a question that does capitalise names

_CAPITALISED_RUN = regex.compile(r"(?<![\w'’])\p{Lu}[\w\-]*(?: \p{Lu}[\w\-]*)*")


@dataclass(frozen=True, slots=True)
class Linked:
    """The entities that a question names and, in its other words, the relation that it asks for."""

    entities: Array
    confidences: Array  # by entity: how sure it is that the question means it, up to 1
    in_name: Array  # by term of the question: whether it belongs to a name that is sure
    cues: Array  # by cue value: whether a word outside the names has it, as "director" has that of "directed by"


NOTHING_LINKED = Linked(NO_ROWS, np.zeros(0), np.zeros(0, bool), np.zeros(CUE_VALUES, bool))


def link_question(view: View, matcher: Matcher) -> Linked:
    confidences = _entities_named(view, matcher)
    sure_names = [view.snapshot.name(entity) for entity, confidence in confidences.items() if confidence > SURE]
    name_terms = {term for name in sure_names for term in terms(words(name))}
    asked_cues = np.zeros(CUE_VALUES, bool)
    asked_cues[cues(term for term in matcher.terms if term not in name_terms)] = True
    return Linked(
        entities=np.array(list(confidences), np.int64),
        confidences=np.array(list(confidences.values()), float),
        in_name=np.array([term in name_terms for term in matcher.terms], bool),
        cues=asked_cues,
    )


def with_full_names(snapshot: Snapshot, matcher: Matcher, linked: Linked) -> str:
    """Return the question's text, with each surname that only one person has written out as that person's name."""
    text = matcher.text
    for name in map(snapshot.name, linked.entities[linked.confidences == 1].tolist()):
        *given, surname = name.split()
        is_surname_alone = given and surname.istitle() and set(words(" ".join(given))).isdisjoint(matcher.words)
        if is_surname_alone and (written := regex.search(rf"\b{regex.escape(surname)}\b", text)):
            text = text[: written.start()] + name + text[written.end() :]
    return text


def _entities_named(view: View, matcher: Matcher) -> dict[int, float]:
    """Return the confidence of each entity that the question names.

    The longest matches in the table of names come first, in any letter case. Then come aliases. Capitalised words that
    are still unexplained are tried as a surname, and else by their vector.
    """
    snapshot = view.snapshot
    mended = dict(zip(matcher.typed, matcher.words, strict=True))
    runs = [[mended.get(word, word) for word in run] for run in _capitalised_runs(matcher.text)]
    capitalised = {word for run in runs for word in run}

    found = {}
    matched = []  # the words of each match
    for span, entity, confidence in _stored_names(snapshot, matcher, capitalised):
        found[entity] = confidence
        matched.append(set(span))
    for span, entities in _aliases(snapshot, matcher, capitalised, list(matched)):
        found = dict.fromkeys(entities, 1 / len(entities)) | found
        matched.append(set(span))

    explained = STOP_WORDS.union(*matched)
    unexplained = [run for run in runs if not explained.issuperset(run)]
    for run in unexplained[:_MOST_LOOKUPS]:
        name = " ".join(run)
        bearers = bearers_of(snapshot, name) if len(run) == 1 else []
        if 0 < len(bearers) <= _MOST_CALLED:
            found = dict.fromkeys(bearers, 1 / len(bearers)) | found
        elif nearest := _nearest_by_vector(view, name):
            found.setdefault(*nearest)
    return found


def _stored_names(
    snapshot: Snapshot, matcher: Matcher, capitalised: set[str]
) -> Iterator[tuple[list[str], int, float]]:
    """Yield the words, the entity and the confidence of each known name that is no part of a longer, likely one."""
    spans = matcher.names.spans(matcher.words)
    entities = matcher.names.entities.tolist()
    confidences = [
        _confidence(span, float(snapshot.nameness[entity]), capitalised)
        for span, entity in zip(spans, entities, strict=True)
    ]
    are_whole = outermost(matcher.names.ends, np.array(confidences) > _PHRASE_CONFIDENCE).tolist()
    for span, entity, confidence, is_whole in zip(spans, entities, confidences, are_whole, strict=True):
        if is_whole and confidence >= MIN_NAMENESS:
            yield span, entity, confidence


def _confidence(span: list[str], nameness: float, capitalised: set[str]) -> float:
    """Return how sure it is that these words are a name: by their capitals, and by how often documents use them so."""
    content = [word for word in span if word not in STOP_WORDS]
    with_case = [word for word in content or span if word[0].upper() != word[0]]  # those that could have a capital
    if nameness and with_case and capitalised.issuperset(with_case):
        return 1
    if not content:
        return 0
    confidence = _PHRASE_CONFIDENCE if not nameness and len(content) > 1 else nameness
    if capitalised and with_case and capitalised.isdisjoint(with_case):
        confidence *= _UNCAPITALISED
    return confidence


def _aliases(
    snapshot: Snapshot, matcher: Matcher, capitalised: set[str], matched: list[set[str]]
) -> Iterator[tuple[list[str], list[int]]]:
    """Yield the words of each alias or local name that is no part of a `matched` name, and the entities so called.

    An alias of one word counts only with its capital.
    """
    if not len(snapshot.form_phrases):
        return
    starts, ends, positions = find_phrases(matcher.word_hashes, snapshot.form_phrases)
    for match in np.flatnonzero(outermost(ends, np.ones(len(ends), bool))).tolist():
        span = matcher.words[starts[match] : ends[match]]
        is_namelike = (len(span) > 1 or span[0] in capitalised) and not STOP_WORDS.issuperset(span)
        if is_namelike and not any(name.issuperset(span) for name in matched):
            entities = called_by(snapshot, int(snapshot.form_phrases[positions[match]]))
            if 0 < len(entities) <= _MOST_CALLED:
                yield span, entities


def _nearest_by_vector(view: View, name: str) -> tuple[int, float] | None:
    """Return the entity whose name is nearest by vector and could be a synonym of `name`, and their cosine."""
    profile = view.profile
    for entity, cosine in nearest_entities(view.snapshot, view.encoder(), name, profile.linked_name):
        known = view.snapshot.name(entity)
        has_same_marks = distinguishing_marks(known) == distinguishing_marks(name)
        if has_same_marks and could_be_synonyms(known, name, may_be_translations=cosine >= profile.translation):
            return entity, cosine
    return None


def _capitalised_runs(text: str) -> list[list[str]]:
    """Return the words of each run of capitalised words, less an opening word that only grammar has capitalised."""
    runs = []
    for match in _CAPITALISED_RUN.finditer(text):
        run = words(match[0])
        opens_the_text = not text[: match.start()].strip()
        if run and opens_the_text and (len(run) == 1 or run[0] in STOP_WORDS):
            del run[0]
        if run:
            runs.append(run)
    return runs
