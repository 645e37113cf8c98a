"""Cutting a text into passages, at places that its content chooses, so that an edit does not shift the rest."""

import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import pairwise

import regex

from graphsvc_core.tokens import UNSPACED
from graphsvc_ingest.sentences import sentence_starts

# The most words in a passage. Passages then average about two thirds of it, which fits the encoder's window.
DEFAULT_PASSAGE_WORDS = 200

# Two characters of an unspaced script count as a word, and so do 40 of anything else without a space.
_WORD = regex.compile(rf"(?:[{UNSPACED}]\p{{M}}*){{1,2}}\p{{P}}{{0,3}}|[^\s{UNSPACED}]{{1,40}}")
_HEADING_OR_FENCE = regex.compile(r"^(?:(?P<fence>```|~~~)|\#{1,6}[ \t]+\S).*\n*", regex.M)
_FRONT_MATTER = regex.compile(r"---\n(?:.*\n){1,50}?---\n")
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
        spans = [
            (offset + start, offset + end)
            for offset, stop in pairwise([0, *_section_starts(text), len(text)])
            for start, end in _cut_section(text[offset:stop], max_words)
        ]
    trimmed = ((end - len(text[start:end].lstrip()), start + len(text[start:end].rstrip())) for start, end in spans)
    return [(start, end) for start, end in trimmed if start < end]


def count_words(text: str) -> int:
    return sum(1 for _ in _WORD.finditer(text))


def _section_starts(text: str) -> Iterator[int]:
    """Markdown headings outside code. A heading directly under another, or under front matter, stays with it."""
    front_matter = _FRONT_MATTER.match(text)
    fence, previous_end = None, front_matter.end() if front_matter else 0
    for match in _HEADING_OR_FENCE.finditer(text, previous_end):
        if match["fence"]:
            fence = match["fence"] if fence is None else None if fence == match["fence"] else fence
        elif fence is None:
            if text[previous_end : match.start()].strip():
                yield match.start()
            previous_end = match.end()


def _cut_section(text: str, max_words: int) -> Iterator[tuple[int, int]]:
    """Split at the best-ranked boundary, then each side likewise, until all pieces fit."""
    word_starts = [word.start() for word in _WORD.finditer(text)]
    kinds = _boundaries(text) if len(word_starts) > max_words else {}
    offsets = sorted(kinds.keys() & word_starts)
    ranks = {offset: (kind, _hash(text, offset)) for offset, kind in kinds.items()}
    margin = max(max_words // 3, 1)
    todo = [(0, len(text))]
    while todo:
        start, end = todo.pop()
        first, last = bisect_left(word_starts, start), bisect_left(word_starts, end)
        if last - first <= max_words:
            yield start, end
            continue
        low, high = word_starts[first + margin], word_starts[last - margin]
        roomy = offsets[bisect_left(offsets, low) : bisect_right(offsets, high)]
        inside = roomy or offsets[bisect_right(offsets, word_starts[first]) : bisect_left(offsets, end)]
        if roomy:
            cut = _best(roomy, [ranks[offset] for offset in roomy])
        elif inside:
            cut = min(inside, key=lambda offset: abs(2 * offset - start - end))
        else:
            gaps = word_starts[first + margin : last - margin + 1]
            cut = _best(gaps, [(0, _hash(text, offset)) for offset in gaps])
        todo += [(cut, end), (start, cut)]


def _best(offsets: list[int], ranks: list[tuple[int, int]]) -> int:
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
