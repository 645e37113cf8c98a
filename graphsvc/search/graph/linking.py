"""Which entities a question names."""

from dataclasses import dataclass

import numpy as np
import regex

from graphsvc.search.question import Question
from graphsvc.snapshot.arrays import locate, top
from graphsvc.snapshot.indexes import MIN_NAMENESS, Snapshot
from graphsvc.snapshot.phrases import outermost, phrase_hash
from graphsvc_core.models.encoders.encoder import Encoder, name_cosines
from graphsvc_core.text.keys import could_be_synonyms, name_key
from graphsvc_core.text.tokens import STOP_WORDS, distinguishing_marks, words

MIN_COSINE = 0.75  # for a name that the table lacks
_MAX_LOOKUPS = 3  # by vector, per question: each costs an encoding
_SHORTLIST = 128  # names with the most sign bits in common, which are then compared exactly
_PHRASE_CONFIDENCE = 0.3  # "steam engine" is a weaker lead than a proper name
_UNCAPITALISED = 0.4  # for a lower-case match, in a question that does capitalise names

_CAPITALISED_RUN = regex.compile(r"(?<![\w'’])\p{Lu}[\w\-]*(?: \p{Lu}[\w\-]*)*")


@dataclass(frozen=True, slots=True)
class Link:
    entity: int
    confidence: float


def link_entities(question: Question) -> list[Link]:
    """By longest match in the name table, whatever the case; and by nearest vector for capitalised names it lacks."""
    snapshot = question.snapshot
    spelt = dict(zip(question.typed, question.words, strict=True))
    runs = [[spelt.get(word, word) for word in run] for run in _capitalised_runs(question.text)]
    capitalised = {word for run in runs for word in run}
    spans, ends, entities = question.phrases
    confidences = snapshot.nameness[entities]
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
    kept = np.flatnonzero(outermost(ends, confidences > _PHRASE_CONFIDENCE) & (confidences >= MIN_NAMENESS)).tolist()
    found = {int(entities[at]): float(confidences[at]) for at in kept}

    matched = [set(spans[at]) for at in kept]
    unknown = [run for run in runs if not any(span.issuperset(set(run) - STOP_WORDS) for span in matched)]
    covered = set().union(*matched)
    for run in [run for run in unknown if not covered.issuperset(set(run) - STOP_WORDS)][:_MAX_LOOKUPS]:
        name = " ".join(run)
        for near in nearest_entities(snapshot, question.encoder(), name):
            known = snapshot.name(near.entity)
            if distinguishing_marks(known) == distinguishing_marks(name) and could_be_synonyms(
                known, name, near.confidence
            ):
                found.setdefault(near.entity, near.confidence)
                break
    return [Link(entity, confidence) for entity, confidence in found.items()]


def entities_named(snapshot: Snapshot, name: str) -> list[int]:
    """The entity with this name's key, if there is one."""
    position = locate(snapshot.phrases, np.array([phrase_hash(name_key(name).split())], np.uint64))
    return [int(entity) for entity in snapshot.phrase_entities[position[position >= 0]]]


def nearest_entities(snapshot: Snapshot, encoder: Encoder, name: str, least: float = MIN_COSINE) -> list[Link]:
    """Entities whose names are near `name` by vector, the nearest first."""
    vector = encoder.names([name_key(name)])
    shortlist = snapshot.name_sketch.nearest(vector[0], _SHORTLIST)
    cosines = name_cosines(vector, snapshot.segment.entities.vector[shortlist])[0]
    return [Link(int(shortlist[at]), float(cosines[at])) for at in top(cosines, int((cosines >= least).sum()))]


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
