"""How a document's text carries its layout: headings as in Markdown, and a form feed after each page.

Every reader writes this one form, so pages and headings need nothing stored beside the text.
"""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import regex

PAGE_END = "\f"

_HEADING_CHARACTERS = 200
_HEADING_OR_FENCE = regex.compile(
    r"""(?:^|(?<=\f))(?: (?P<fence>```|~~~).*
                     | (?P<marks>\#{1,6})[ \t]+(?P<text>\S.*)
                     | (?P<text>\w.*)\n(?P<rule>={3,}|-{3,})[ \t]*$ )\n*""",
    regex.M | regex.X,
)
_FRONT_MATTER = regex.compile(r"---[ \t]*\n(?:.*\n){1,50}?---[ \t]*\n")
_CLOSING_MARKS = regex.compile(r"(?r) #+$")
_BROKEN_WORD = regex.compile(r"(?<=\p{L}{2})[-\u00ad\u2010][ \t]?\n[ \t]*(?=\p{Ll}{2})")


class Heading(NamedTuple):
    """`end` is past the blank lines under it."""

    start: int
    end: int
    level: int
    text: str


class Outline:
    """Where in its document an offset lies."""

    def __init__(self, text: str) -> None:
        self._text = text

    def page(self, offset: int) -> int | None:
        """Counted from 1; `None` in a text without pages."""
        return bisect_right(self.page_starts, offset) + 1 if self.page_starts else None

    def headings(self, offset: int) -> list[str]:
        """The heading of the section, after those of the sections that hold it."""
        starts, trails = self._trails
        return [heading.text for heading in trails[bisect_right(starts, offset)]]

    @cached_property
    def page_starts(self) -> list[int]:
        """Of each page but the first."""
        return [match.end() for match in regex.finditer(PAGE_END, self._text)]

    @cached_property
    def _trails(self) -> tuple[list[int], list[list[Heading]]]:
        starts: list[int] = []
        trails: list[list[Heading]] = [[]]
        end = -1
        for heading in find_headings(self._text):
            trail = [*(above for above in trails[-1] if above.level < heading.level), heading]
            if heading.start == end:  # a heading directly under another opens the same passage
                trails[-1] = trail
            else:
                starts.append(heading.start)
                trails.append(trail)
            end = heading.end
        return starts, trails


def body_start(text: str) -> int:
    """Past any front matter."""
    return front.end() if (front := _FRONT_MATTER.match(text)) else 0


def find_headings(text: str) -> Iterator[Heading]:
    """Those outside code and front matter."""
    fence = None
    for match in _HEADING_OR_FENCE.finditer(text, body_start(text)):
        if match["fence"]:
            fence = match["fence"] if fence is None else None if fence == match["fence"] else fence
        elif fence is None:
            level = len(match["marks"]) if match["marks"] else 1 if match["rule"][0] == "=" else 2
            name = _CLOSING_MARKS.sub("", match["text"].rstrip())  # "# Title #", but not "# C#"
            yield Heading(*match.span(), level, name.strip(" *`")[:_HEADING_CHARACTERS])


def rejoined(text: str) -> str:
    """`text` with the words whole that were hyphenated at a line's end."""
    return _BROKEN_WORD.sub("", text) if "\n" in text else text
