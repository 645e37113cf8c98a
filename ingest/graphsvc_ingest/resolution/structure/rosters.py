"""The people whom a document lists, such as those who were present, with their handles and addresses."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from graphsvc_core.text.layout import find_headings
from graphsvc_ingest.english import is_common
from graphsvc_ingest.resolution.names.given_names import is_given_name
from graphsvc_ingest.resolution.names.people import personal_name
from graphsvc_ingest.resolution.names.typing import type_by_head
from graphsvc_ingest.resolution.names.words import is_ordinary
from graphsvc_ingest.resolution.structure.fields import is_of_people

_NAME = r"\p{Lu}[\p{L}\p{M}'’.\-]*+(?:[ ](?!and[ ])\p{L}[\p{L}\p{M}'’.\-]*+){0,4}"
_HANDLE = r"(?P<handle>[\w.+\-]{0,64}@\w(?:[\w.\-]{0,60}\w)?)"
_ENTRY = regex.compile(
    rf"""[ \t]*(?:and[ ])?"?(?P<name>{_NAME})"?
         (?:[ ]+(?:[-–][ ])?[(<]?{_HANDLE}[)>]?)?
         (?:[ ]+\([^()\n]{{1,80}}\))*
         \.?[ \t]*(?:[,;]|$|(?=and[ ]))""",
    regex.X,
)
_LINE = regex.compile(
    r"^(?=.)[ \t]*(?:[-*+•][ \t]+)?(?:(?P<key>\p{L}[\p{L} /()\-]{0,40}):(?:[ \t]+|$))?(?P<rest>.*)", regex.M
)
_LONGEST_LINE = 3000
_MOST_HEADING_WORDS = 3


class Listed(NamedTuple):
    """A person in a list. `start` and `end` are those of the name, and `last` is where the entry ends.

    `handle` is a handle or an address, which begins at `handle_start`.
    """

    start: int
    end: int
    last: int
    name: str
    handle: str
    handle_start: int


def find_listed(text: str) -> list[Listed]:
    """Return the people of each line that holds nothing but names.

    A name is a person's if it has a handle or an address, or if its line's key or its heading is one for people.
    """
    headings = {heading.start: heading.text for heading in find_headings(text)}
    heading = ""
    listed = []
    for line in _LINE.finditer(text):
        heading = headings.get(line.start(), heading)
        start, end = line.span("rest")
        if line["key"] and start == end:  # "Present:" above a list
            heading = line["key"]
        is_under_people = heading.count(" ") < _MOST_HEADING_WORDS and is_of_people(heading)
        is_for_people = is_under_people or is_of_people(line["key"] or "")
        if end - start > _LONGEST_LINE or not (is_for_people or "@" in line["rest"]):
            continue
        entries = list(_entries(text, start, end))
        if entries and entries[-1].last == end:
            listed += [entry for entry in entries if _is_person(entry, is_for_people=is_for_people)]
    return listed


def _entries(text: str, start: int, end: int) -> Iterator[Listed]:
    while start < end and (entry := _ENTRY.match(text, start, end)):
        name = entry["name"].removesuffix(".")
        first = entry.start("name")
        yield Listed(first, first + len(name), entry.end(), name, entry["handle"] or "", entry.start("handle"))
        start = entry.end()


def _is_person(entry: Listed, *, is_for_people: bool) -> bool:
    """Not "Security Team @security", nor a firm that is listed among the people."""
    name = personal_name(entry.name)
    if not name:
        return False
    if name.is_plainly_titled or is_given_name(name.parts[0]):
        return is_for_people or bool(entry.handle)
    has_rare_word = not all(is_common(part) or is_ordinary(part) for part in name.parts)
    return bool(entry.handle) and name.is_full and has_rare_word and not type_by_head(list(name.parts))
