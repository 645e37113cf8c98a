"""Joining the lines of a paragraph that was wrapped."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from graphsvc_core.text.tokens import words
from graphsvc_ingest.english import is_common

_WRAPPED_CHARACTERS = 40  # a shorter line ended because its author ended it
_SPACELESS = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}，。、；：！？（）《》“”]{2}")
_HYPHENATED = regex.compile(r"(?r)(\p{L}+)([-\u2010\u00ad])$")
_CONTINUATION = regex.compile(r"\p{Ll}+")
_OPENS_ITEM = regex.compile(r"[-*+•|#>]|\d{1,3}[.)]\s")


def join_lines(lines: Sequence[str]) -> str:
    """One line. A hyphen that only broke a word goes; that of "well-known" stays."""
    parts = []
    for line, following in pairwise(lines):
        broken = _HYPHENATED.search(line)
        rest = _CONTINUATION.match(following)
        if broken and rest and (broken[2] == "\u00ad" or not _is_compound(broken[1].lower(), rest[0])):
            parts.append(line[:-1])
        else:
            parts.append(line if broken or _SPACELESS.match(line[-1:] + following[:1]) else f"{line} ")
    return "".join([*parts, *lines[-1:]])


def unwrapped(text: str) -> str:
    """Plain text in which each sentence is on one line."""
    paragraphs: list[list[str]] = []
    last = ""
    for line in text.split("\n"):
        line = line.strip()
        full = len(last.encode()) >= _WRAPPED_CHARACTERS and not last.endswith((".", "!", "?", ":", "。"))
        goes_on = full or (line[:1].islower() and bool(words(last[-1:]) or last.endswith(("-", ","))))
        if line and goes_on and not _OPENS_ITEM.match(line):
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
        last = line
    return "\n".join(map(join_lines, paragraphs))


def _is_compound(first: str, second: str) -> bool:
    wordlike = any(is_common(second.removesuffix(ending)) for ending in ("", "s", "ed", "ing"))
    return min(len(first), len(second)) > 3 and is_common(first) and wordlike and not is_common(first + second)
