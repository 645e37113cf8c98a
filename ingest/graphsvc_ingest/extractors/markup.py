"""The prose inside Markdown and HTML, so that markup becomes neither an entity nor part of a predicate."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import regex

from graphsvc_core.text.layout import PAGE_END
from graphsvc_ingest.extractors.protocol import Findings, Name, Triple
from graphsvc_ingest.wrapping import unwrapped

_DROPPED = regex.compile(
    r"""\A---\n.*?\n---$                          # front matter
      | ^(```|~~~)(?:.*?^\1)?[^\n]*               # a block of code, or a fence whose partner is in another passage
      | ^[ \t|:=*_\-]{3,}$                        # a rule, or the line under a table's header
      | </?[a-zA-Z][a-zA-Z0-9]*(?:\s[^<>]{0,300})?/?>""",
    regex.M | regex.S | regex.X,
)
_LINK = regex.compile(r"!?\[([^\[\]\n]*)\]\([^()\n]*\)")
_EMPHASIS = regex.compile(r"(?<![\w*])(\*{1,3}|_{1,2}|`)(?=\S)([^\n]{1,200}?)(?<=\S)\1(?![\w*])")
_MARKED_LINE = regex.compile(r"^[ \t]*(?:\#{1,6}|[-*+•]|\d{1,3}[.)])[ \t]+(\S[^\n]*)", regex.M)
_TABLE_ROW = regex.compile(r"^[ \t]*\|([^\n]*)", regex.M)
_QUOTED = regex.compile(r"^>+[ \t]", regex.M)
_WORD = regex.compile(r"[^\W_]+")
_TRIES = 20  # later places of a word, and words that a link or a tag may hold
_GAP = regex.compile(r"[^\S\n]{2,}")


def prose(text: str) -> str:
    """Each heading, list item and table row becomes a sentence of its own, and wrapped lines are joined."""
    text = _DROPPED.sub(" ", text.replace(PAGE_END, " "))
    text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1", _QUOTED.sub("", text)))
    text = _MARKED_LINE.sub(lambda line: _sentence(line, line[1].rstrip()), text)
    text = _TABLE_ROW.sub(lambda row: _sentence(row, "; ".join(filter(None, map(str.strip, row[1].split("|"))))), text)
    return _GAP.sub(" ", unwrapped(text) if "\n" in text else text).strip()


def _sentence(line: regex.Match[str], content: str) -> str:
    goes_on = line.string[line.end() + 1 : line.end() + 9].lstrip(" \t")[:1].islower()  # a wrapped list item
    return content if goes_on or content.endswith((".", "!", "?", "。")) else content.removesuffix(":") + "."


def placed_in(text: str, plain: str, names: Iterable[Name], triples: Iterable[Triple]) -> Findings:
    """What was found in `plain`, which is `prose(text)`, with its offsets moved to `text`."""
    if text.startswith(plain):
        return Findings(tuple(names), tuple(triples))
    starts, origins = _aligned(text, plain)

    def origin(offset: int) -> int:
        at = max(bisect_right(starts, offset) - 1, 0)
        return min(max(origins[at] + offset - starts[at], 0), len(text) - 1)

    def moved(name: Name) -> Name:
        if name.start < 0:
            return name
        return name._replace(start=(start := origin(name.start)), end=max(origin(name.end - 1), start) + 1)

    return Findings(tuple(map(moved, names)), tuple(Triple(moved(s), said, moved(o)) for s, said, o in triples))


def _aligned(text: str, plain: str) -> tuple[list[int], list[int]]:
    """Where the words of `plain` start, there and in `text`. It has the same words in order, less some."""
    whole = list(_WORD.finditer(text))
    left = list(_WORD.finditer(plain))
    places: dict[str, list[int]] = {}
    for at, word in enumerate(whole):
        places.setdefault(word[0], []).append(at)
    starts = [0]
    origins = [0]
    at = 0
    for number, word in enumerate(left):
        if at == len(whole) or whole[at][0] != word[0]:
            own = places.get(word[0], [])
            following = [each[0] for each in left[number : number + 3]]
            later = own[(first := bisect_left(own, at)) : first + _TRIES]
            fitting = [place for place in later if [each[0] for each in whole[place : place + 3]] == following]
            near = [place for place in later if place - at <= _TRIES]
            if not (found := fitting or near):
                continue  # a word that was broken at a line's end
            at = found[0]
        starts.append(word.start())
        origins.append(whole[at].start())
        at += 1
    return starts, origins
