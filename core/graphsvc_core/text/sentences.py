"""Where sentences end, by rule, in any script."""

from bisect import bisect_right
from collections import Counter
from functools import cached_property
from itertools import pairwise

import regex

from graphsvc_core.text.tokens import terms, words

_END = regex.compile(r"""(?<![.!?…।؟])[.!?…।؟]++["'”’»)\]]*+\s++(?!\p{Ll})|[。！？]+[”’」』）]*\s*""")
# A line of under 40 characters was ended by its author, and not wrapped.
_BLOCK = regex.compile(
    r"""\n(?: [^\S\n]*+\n\s*+
            | [^\S\n]*+(?= [-*+•|>#] | \(?(?:\d[\d.]{0,11}|[a-z]{1,3})[.)]\s | \[?\d\d?[:/]\d\d
                         | \p{Lu}[\w.'’\-]{0,30}(?:[ ][\w.'’()\-]{1,30}){0,4}\**:\s )
            | (?<=(?:^|\n)(?:[^\n]{0,39}|[#|][^\n]{0,200})\n)[^\S\n]*+(?=[^\s\p{Ll}]) )""",
    regex.X,
)
_LAST_WORD = regex.compile(r"(?r)[\p{L}.]+$")
_ABBREVIATIONS = frozenset(
    """mr mrs ms dr prof mme mlle messrs cllr st mt ft jr sr gen col lt sgt capt rev hon gov sen rep no nos vol pp fig
    vs inc ltd co corp bros approx ca cf al jan feb mar apr jun jul aug sep sept oct nov dec""".split()  # noqa: SIM905
)


def is_abbreviation(word: str) -> bool:
    """Whether a full stop after `word` is likely to belong to it: an initial, "U.S", "Dr"."""
    last = word.rpartition(".")[2]
    return (len(last) == 1 and last.lower() != last.upper()) or word.lower() in _ABBREVIATIONS


def sentence_starts(text: str) -> list[int]:
    """The offset of each sentence but the first."""
    starts = []
    for end in _END.finditer(text):
        word = _LAST_WORD.search(text[max(end.start() - 12, 0) : end.start()])
        if end.end() < len(text) and not (end[0][0] == "." and word and is_abbreviation(word[0])):
            starts.append(end.end())
    return starts


def block_starts(text: str) -> list[int]:
    """The offset of each line that no sentence runs on to: a paragraph, a heading, an item, a field or a turn."""
    return [gap.end() for gap in _BLOCK.finditer(text)] if "\n" in text else []


class Sentences:
    """Those of a text, which also end where a block does."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.blocks = block_starts(text)
        self.starts = sorted({0, *sentence_starts(text), *self.blocks})

    def number(self, offset: int) -> int:
        return max(bisect_right(self.starts, offset) - 1, 0)

    def block_start(self, offset: int) -> int:
        return self.blocks[at - 1] if (at := bisect_right(self.blocks, offset)) else 0

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Of the sentences that hold the text from `start` to `end`."""
        first = self.starts[self.number(start)]
        after = self.number(max(end - 1, start)) + 1
        last = self.starts[after] if after < len(self.starts) else len(self._text)
        return first, first + len(self._text[first:last].rstrip())

    def stating(self, *parts: str) -> tuple[int, int]:
        """The span of the one that has most of the words of `parts`, the rare ones above all."""
        scores = Counter[int]()
        for stem in dict.fromkeys(terms(words(" ".join(parts)))):
            for number in (holding := self._by_stem.get(stem, ())):
                scores[number] += 10 + 10 // len(holding)
        start = self.starts[min(scores, key=lambda number: (-scores[number], number), default=0)]
        return self.span(start, start)

    @cached_property
    def _by_stem(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for number, (start, end) in enumerate(pairwise([*self.starts, len(self._text)])):
            for stem in set(terms(words(self._text[start:end]))):
                found.setdefault(stem, []).append(number)
        return found
