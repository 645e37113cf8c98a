"""Finding an entity by its exact name, or by its name's vector."""

from typing import NamedTuple

import numpy as np

from graphsvc import kernels
from graphsvc.kernels.layouts import NAME
from graphsvc.snapshot.arrays import Array, locate, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc.snapshot.phrases import find_phrases, phrase_hash, word_hash, word_hashes
from graphsvc_core.models.encoders.encoder import Encoder, name_cosines
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.tokens import terms

_SHORTLIST = 128  # names with the most sign bits in common, which are then compared exactly
_MOST_HOLDERS = 200  # of a surname, beyond which its bearers are not sought
_NAME_WORDS = 4  # the most that a person's name is taken to have


class NameMatches(NamedTuple):
    """The runs of some words that spell a known name: sorted by start, and the longest first."""

    starts: Array
    ends: Array
    entities: Array

    def spans(self, words: list[str]) -> list[list[str]]:
        """Return the words of each match."""
        return [words[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]


def entities_named(snapshot: Snapshot, name: str) -> list[int]:
    """Return the entity with this name, in any case and punctuation, as a list of one; or an empty list."""
    position = locate(snapshot.phrases, np.array([phrase_hash(name_key(name).split())], np.uint64))
    return [int(entity) for entity in snapshot.phrase_entities[position[position >= 0]] if snapshot.nameable[entity]]


def names_in(snapshot: Snapshot, words: Array) -> NameMatches:
    """Find the known names among some words, which are given as hashes."""
    starts, ends, positions = find_phrases(words, snapshot.phrases)
    entities = snapshot.phrase_entities[positions]
    are_known = snapshot.nameable[entities]
    if are_known.all():
        return NameMatches(starts, ends, entities)
    return NameMatches(starts[are_known], ends[are_known], entities[are_known])


def entities_called(snapshot: Snapshot, name: str) -> list[int]:
    """Return the entities for which some document uses this alias or local name, the most often so called first."""
    return called_by(snapshot, phrase_hash(name_key(name).split()))


def called_by(snapshot: Snapshot, phrase: int) -> list[int]:
    """Return `entities_called` for the hash of a name."""
    first = snapshot.form_phrases.searchsorted(np.uint64(phrase), "left")
    last = snapshot.form_phrases.searchsorted(np.uint64(phrase), "right")
    uses = snapshot.form_uses[first:last]
    entities, counts = np.unique(uses["entity"][snapshot.allowed[uses["passage"]]], return_counts=True)
    return [int(entity) for entity in entities[np.argsort(-counts, kind="stable")]]


def nearest_entities(snapshot: Snapshot, encoder: Encoder, name: str, least: float) -> list[tuple[int, float]]:
    """Return the entities whose names have a cosine of at `least` with `name`, each with it, the nearest first."""
    vectors = encoder.names([name_key(name)])
    shortlist = snapshot.name_sketch.nearest(vectors[0], _SHORTLIST, snapshot.nameable)
    [cosines] = name_cosines(vectors, snapshot.segment.entities.vector[shortlist])
    nearest = top(cosines, int((cosines >= least).sum()))
    return list(zip(shortlist[nearest].tolist(), cosines[nearest].tolist(), strict=True))


def bearers_of(snapshot: Snapshot, surname: str) -> list[int]:
    """Return the entities whose name of several words ends in this one, whatever their type, for a tagger errs.

    There are none if very many passages have the word.
    """
    passages = snapshot.segment.passages
    stem = word_hashes(terms([surname])[:1])
    if not 0 < kernels.lexical.frequencies(snapshot.index, stem, len(snapshot.searched)).sum() <= _MOST_HOLDERS:
        return []
    holders, _, _ = kernels.lexical.scan(snapshot.index, stem, np.ones(1))

    # Look for names in the few words up to each occurrence. These windows are laid end to end and searched at once.
    _, positions = passages.words.spread(holders)
    occurrences = positions[passages.words.values[positions] == np.uint64(word_hash(surname))]
    windows = passages.words.values.take(occurrences[:, None] + np.arange(1 - _NAME_WORDS, 1), mode="clip")
    starts, ends, entities = names_in(snapshot, np.unique(windows, axis=0).ravel())
    lengths = ends - starts
    entities = entities[(ends % _NAME_WORDS == 0) & (lengths > 1) & (lengths <= _NAME_WORDS)]

    _, positions = passages.mentions.spread(holders)
    mentions = passages.mentions.values[positions]
    are_names = np.isin(snapshot.segment.entities.key[entities], mentions["entity"][mentions["kind"] <= NAME])
    return list(np.unique(entities[are_names]).tolist())
