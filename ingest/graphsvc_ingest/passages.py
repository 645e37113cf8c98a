"""Cutting a text into passages, at places that its content chooses, so that an edit does not shift the rest."""

import zlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from graphsvc_core.dates.sections import day_starts
from graphsvc_core.records import Document
from graphsvc_core.text.layout import Outline, body_start, find_headings
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import UNSPACED

# The most words in a passage. Passages then average about two thirds of it, which fits the encoder's window.
DEFAULT_PASSAGE_WORDS = 200
# Raise it when cuts move, so that the next job cuts unchanged documents again.
CUTTING_VERSION = 1

# Two characters of an unspaced script count as a word, and so do 40 of anything else without a space.
_WORD = regex.compile(rf"(?:[{UNSPACED}]\p{{M}}*){{1,2}}\p{{P}}{{0,3}}|[^\s{UNSPACED}]{{1,40}}")
_RUNS_ON = regex.compile(r"(?<=[^\s.!?。]\s{1,4})\p{Ll}")
_LONGEST_TAIL = 600  # characters of a sentence that may follow it on to the next page
_LINE_START = regex.compile(r"\n\s*")
_CONTEXT = 48  # characters after a boundary whose hash ranks it

# Kinds of boundary, the best first.
_PARAGRAPH, _SENTENCE_AND_LINE, _SENTENCE, _LINE = range(4)


def cut_passages(text: str, max_words: int) -> list[tuple[int, int]]:
    """The start and end of each passage. Together they hold all of `text` but the space between them.

    Only a sentence longer than `max_words` is cut inside. With `max_words` 0 the text stays whole.
    """
    if not max_words:
        spans = [(0, len(text))]
    else:
        starts = {*_section_starts(text), *_page_starts(text), *day_starts(text)}
        spans = [
            (offset + start, offset + end)
            for offset, stop in pairwise([0, *sorted(starts), len(text)])
            for start, end in _cut_section(text[offset:stop], max_words)
        ]
    trimmed = ((end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in spans)
    return [(start, end) for start, end in trimmed if start < end]


def count_words(text: str) -> int:
    return sum(1 for _ in _WORD.finditer(text))


def _section_starts(text: str) -> Iterator[int]:
    """A heading directly under another, or under front matter, stays with it."""
    previous_end = body_start(text)
    for heading in find_headings(text):
        if text[previous_end : heading.start].strip():
            yield heading.start
        previous_end = heading.end


def _page_starts(text: str) -> Iterator[int]:
    """A sentence that runs over a page's end stays whole, with the page on which it began."""
    for start, end in pairwise([*Outline(text).page_starts, len(text)]):
        tail = text[start : min(start + _LONGEST_TAIL, end)] if _RUNS_ON.match(text, start) else ""
        yield start + min(sentence_starts(tail), default=0)


def _cut_section(text: str, max_words: int) -> Iterator[tuple[int, int]]:
    """Split at the best-ranked boundary, then each side likewise, until all pieces fit."""
    word_starts = array("q", (word.start() for word in _WORD.finditer(text)))  # a fifth of a list's size
    kinds = _boundaries(text) if len(word_starts) > max_words else {}
    offsets = [offset for offset in word_starts if offset in kinds]
    ranks = array("q", (kinds[offset] << 32 | _hash(text, offset) for offset in offsets))
    del kinds
    margin = max(max_words // 3, 1)
    todo = [(0, len(text))]
    while todo:
        start, end = todo.pop()
        first = bisect_left(word_starts, start)
        last = bisect_left(word_starts, end)
        if last - first <= max_words:
            yield start, end
            continue
        low = word_starts[first + margin]
        high = word_starts[last - margin]
        roomy = slice(bisect_left(offsets, low), bisect_right(offsets, high))
        if roomy.start < roomy.stop:
            cut = _best(offsets[roomy], ranks[roomy])
        elif inside := offsets[bisect_right(offsets, word_starts[first]) : bisect_left(offsets, end)]:
            cut = min(inside, key=lambda offset: abs(2 * offset - start - end))
        else:
            gaps = word_starts[first + margin : last - margin + 1]
            cut = _best(gaps, array("q", (_hash(text, offset) for offset in gaps)))
        todo += [(cut, end), (start, cut)]


def _best(offsets: Sequence[int], ranks: Sequence[int]) -> int:
    """Of several that rank best the middle one, so that repeated text is halved and not peeled piece by piece."""
    lowest = min(ranks)
    tied = [offset for offset, rank in zip(offsets, ranks, strict=True) if rank == lowest]
    return tied[len(tied) // 2]


def _boundaries(text: str) -> dict[int, int]:
    kinds = dict.fromkeys(sentence_starts(text), _SENTENCE)
    for gap in _LINE_START.finditer(text):
        if gap[0].count("\n") > 1:
            kinds[gap.end()] = _PARAGRAPH
        elif gap.end() in kinds:
            kinds[gap.end()] = _SENTENCE_AND_LINE
        elif not text[gap.end() : gap.end() + 1].islower():  # a hard-wrapped sentence goes on in lower case
            kinds[gap.end()] = _LINE
    return kinds


def _hash(text: str, offset: int) -> int:
    return zlib.crc32(text[offset : offset + _CONTEXT].encode())


def passage_spans(document: Document, passage_words: int) -> list[tuple[int, int]]:
    """Return where each of a document's passages starts and ends. A title with no text is still something to find."""
    return cut_passages(document.text, passage_words) or ([(0, 0)] if document.title else [])
