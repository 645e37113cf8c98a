"""Naming a group of passages by the phrases that it has more often than the passages around it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import regex

from graphsvc.explore.templates import Templates
from graphsvc.kernels.layouts import ABOUT, NAME, PHRASE
from graphsvc.snapshot.arrays import Array, top
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.cells import units
from graphsvc_core.text.tokens import STOP_WORDS, placed_words, terms, words
from graphsvc_router.frequency import zipf

ENTITIES = 8  # of a topic
_SAMPLE = 2000  # passages that are counted
_SHORTLIST = 40
_NAMENESS = 0.3
_READ = 12  # passages, for a group whose phrases make no label
_PHRASES = 3  # of a label
_CHARACTERS = 60  # of a label
_EVERYDAY = 6.2  # the Zipf frequency at which a word says nothing of a topic
_KEY = regex.compile(r"(?m)(?:^|; )[\w ]{1,30}: ")  # of a field
_NOISE = regex.compile(r"(?i)^(?:mm+|u+[mh]+|hm+|yeah|okay)\b|n['’]t$")  # of speech


class Labeller:
    """Gives no label twice."""

    def __init__(self, snapshot: Snapshot, templates: Templates) -> None:
        self._snapshot = snapshot
        self._templates = templates
        self._taken: set[str] = set()
        links = snapshot.links.values
        titled, self._named, phrased = (
            np.bincount(links["entity"][links["kind"] == kind], minlength=snapshot.entity_count) > 0
            for kind in (ABOUT, NAME, PHRASE)
        )
        self._written = self._named | phrased
        self._usable = titled | self._written

    def shares(self, passages: Array) -> Array:
        """For each entity, the share of `passages` that have its words."""
        sample = np.sort(passages)[:_SAMPLE]
        occurrences = self._snapshot.occurrences
        held = occurrences.values[occurrences.spread(sample)[1]]
        return np.asarray(np.bincount(held, minlength=len(self._usable)) / len(sample))

    def describe(self, passages: Array, centre: Array, inside: Array, outside: Array) -> tuple[str, list[int]]:
        """The label, and the main names. `inside` and `outside` are the `shares` of the group and of its siblings."""
        snapshot = self._snapshot
        rows = np.flatnonzero(inside)
        rows = rows[self._usable[rows] & (inside[rows] * len(passages) > min(len(passages) - 1, 1.5))]
        contrast = inside[rows] ** 0.7 * np.log((inside[rows] + 0.02) / (outside[rows] + 0.02)).clip(0.05)
        is_name = self._named[rows] & (snapshot.nameness[rows] >= _NAMENESS)
        names = rows[is_name][top(contrast[is_name], 3 * ENTITIES)].tolist()
        named = {snapshot.name(row): row for row in names}  # several local entities may have one name
        named = {name: row for name, row in named.items() if self._templates.share_of(name) < 1}
        names = [row for name, row in named.items() if not name.islower() and _telling(name)][:ENTITIES]

        best = top(contrast, _SHORTLIST)
        phrases = [snapshot.name(row) for row in rows[best].tolist()]
        nearness = (units(snapshot.segment.entities.vector[rows[best]]) @ centre).clip(0) + 0.1
        scores = contrast[best] * nearness * np.array([_telling(phrase) for phrase in phrases])
        # A title such as "Meeting 14" is on all its passages, and says nothing of them.
        scores *= self._written[rows[best]] | ~np.array([any(map(str.isdigit, phrase)) for phrase in phrases], bool)
        ranked = [phrases[at] for at in top(scores, int(np.count_nonzero(scores))).tolist()]
        offered = chain(ranked, self._frequent_words(passages))
        return self._distinct(_without_repeats(self._outside_templates(offered))), names

    def _outside_templates(self, phrases: Iterable[str]) -> Iterator[str]:
        """Yield the phrases that have no word of template text; or all, if each has one."""
        passed_over = []
        has_own = False
        for phrase in phrases:
            if self._templates.share_of(phrase):
                passed_over.append(phrase)
            else:
                has_own = True
                yield phrase
        if not has_own:
            yield from passed_over

    def _frequent_words(self, passages: Array) -> Iterator[str]:
        counts = Counter[str]()
        spellings = dict[str, str]()
        for passage in map(self._snapshot.passage, passages[:_READ].tolist()):
            text = f"{passage['title']}\n{_KEY.sub(' ', passage['text'])}"
            own = {word: text[start:end] for word, start, end in placed_words(text) if word not in STOP_WORDS}
            counts.update(list(own))
            spellings = own | spellings
        ranked = sorted(counts, key=lambda word: -counts[word] * _telling(word))
        yield from (spellings[word] for word in ranked if _telling(word))

    def _distinct(self, phrases: Iterator[str]) -> str:
        label = ""
        count = 0
        for count, phrase in enumerate(phrases):
            longer = f"{label}, {phrase}" if label else phrase[0].upper() + phrase[1:] if phrase.islower() else phrase
            is_full = count >= _PHRASES or (label and len(longer) > _CHARACTERS)
            if is_full and (slug(label) not in self._taken or count > _PHRASES):
                break
            label = longer
        first = label = label or "Other"
        while slug(label) in self._taken:
            count += 1
            label = f"{first} {count}"
        self._taken.add(slug(label))
        return label


def _without_repeats(phrases: Iterable[str]) -> Iterator[str]:
    said: set[str] = set()
    for phrase in phrases:
        stems = set(terms(words(phrase)))
        if stems and said.isdisjoint(stems):
            said |= stems
            yield phrase


def slug(label: str) -> str:
    """A topic's id."""
    return "-".join(word for word in words(label) if any(map(str.isalnum, word)))


def _telling(phrase: str) -> float:
    """More for uncommon words, and for two or three of them."""
    own = words(phrase)
    if not 0 < len(own) <= 5 or len(phrase) > 40 or sum(map(str.isalpha, phrase)) < max(2, len(phrase) / 2):
        return 0
    if (not phrase[-1].isalnum() and phrase[-1] not in "+#)") or phrase[0] == "_" or _NOISE.search(phrase):
        return 0
    content = [word for word in own if word not in STOP_WORDS and word.isalpha()] or own
    return min(max(_EVERYDAY - min(map(zipf, content)), 0), 2) * (1 + 0.5 * (len(content) > 1))
