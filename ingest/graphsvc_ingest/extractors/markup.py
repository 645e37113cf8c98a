"""The prose inside Markdown and HTML, so that markup becomes neither an entity nor part of a predicate."""

import regex

from graphsvc_core.text.layout import PAGE_END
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
