"""How much of their wording texts share. This is a guess, which may only ever lead to a question."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import pairwise

from graphsvc_core.text.tokens import words

RELATED = 0.25  # the likeness from which one text may be the other after edits
_MOST_HOLDERS = 50  # a pair of words that more of the texts have tells nothing, and would make comparing quadratic


class Likeness:
    """Compares any text with these, by the share of the shorter one's pairs of words that the other has too."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self._sizes: dict[str, int] = {}
        self._holders = defaultdict[tuple[str, str], list[str]](list)
        for id, text in texts.items():
            pairs = _word_pairs(text)
            self._sizes[id] = len(pairs)
            for pair in pairs:
                self._holders[pair].append(id)

    def of(self, text: str) -> dict[str, float]:
        """Return the likeness of each text to this one, from 0 to 1, by id. One with nothing in common is left out."""
        pairs = _word_pairs(text)
        holders = (self._holders.get(pair, ()) for pair in pairs)
        shared = Counter(id for ids in holders if len(ids) <= _MOST_HOLDERS for id in ids)
        return {id: count / min(len(pairs), self._sizes[id]) for id, count in shared.items()}


def _word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(["", *words(text)]))
