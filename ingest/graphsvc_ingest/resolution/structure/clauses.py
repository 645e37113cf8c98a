"""Numbered clauses, and the places in the same document that say "see clause 4.2"."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

_WORD = r"(?:[Cc]lause|[Ss]ection|[Aa]rticle|[Pp]aragraph|[Rr]ule|CLAUSE|SECTION|ARTICLE|§)"
_NUMBER = r"(?P<number>\d{1,3}(?:\.\d{1,3}){0,4})"
_OPENS = regex.compile(rf"^[ \t]*(?P<marks>\#+[ ])?\**(?:(?P<word>{_WORD})[ ]?)?{_NUMBER}[.):]?\**[ \t]", regex.M)
# "of the Companies Act" makes it another document's, and "of this agreement" does not.
_CITES = regex.compile(
    rf"(?<![\w#]|\p{{Lu}}{{2}}[ ])(?P<word>{_WORD})s?\s?\u200e?{_NUMBER}(?!\w|\.\d|(?:\(\w+\))*\sof\s(?!th(?:is|ese)))"
)


class Clause(NamedTuple):
    """`cited` has the span of each reference to it."""

    name: str
    start: int
    cited: list[tuple[int, int]]


def find_clauses(text: str) -> Iterator[Clause]:
    """Those that are referred to. A number that opens several lines, as in lists, counts only in a heading."""
    cited: dict[str, list[regex.Match[str]]] = {}
    for match in _CITES.finditer(text):
        cited.setdefault(match["number"], []).append(match)
    opened: dict[str, list[regex.Match[str]]] = {}
    for match in _OPENS.finditer(text) if cited else ():
        opened.setdefault(match["number"], []).append(match)
    for number in cited.keys() & opened.keys():
        found = [match for match in opened[number] if match["marks"] or match["word"]] or opened[number]
        others = [match for match in cited[number] if not found[0].start() <= match.start() < found[0].end()]
        if others and (len(found) == 1 or "." in number):
            yield Clause(f"{others[0]['word'].lower()} {number}", found[0].start("number"), [m.span() for m in others])
