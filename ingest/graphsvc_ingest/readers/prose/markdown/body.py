"""Markdown's blocks. Lines stay where they are, with the marks of headings, lists, quotations and code."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, repeat
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.utils import EnvType

from graphsvc_core.records import Link
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.prose.markdown.inline import LINK_MARKS, InlineReader

_EMBEDDED = re.compile(
    r"data:[\w/+.-]{0,80}(?:;[\w=.-]{1,40}){0,3};base64,[\w+/=%-]*+(?:\n[A-Za-z0-9+/=]++(?=[\n)\"'>]))*+"
)
_BAR = re.compile(r"(?<!\\)\|")
_COMMENT = re.compile(r"<!--.*?(?:(-->)|\Z)", re.S)
_ADDRESS = re.compile(r"^$|[/#]|^\w+:|\.\w{2,5}$")
_OPENS_TABLE = re.compile(r"\s*<table\b", re.I)
_OPENS_NO_PROSE = re.compile(r"\s*<(?:script|style|pre)\b", re.I)


class Body(NamedTuple):
    text: str
    links: tuple[Link, ...]


class _Change(NamedTuple):
    """The source's lines from `start` to before `end` become `lines`."""

    start: int
    end: int
    lines: Sequence[str]


def read_body(source: str) -> Body:
    source = LINK_MARKS.sub("", _EMBEDDED.sub("", source)).replace("\r\n", "\n")
    parser = _parser()
    definitions: EnvType = {}
    tokens: list[Token] = []
    parser.block.parse(source, parser, definitions, tokens)
    lines = source.split("\n")
    _number_items(tokens, lines)
    inline = InlineReader(parser, definitions)
    marked = "\n".join(_changed(lines, _changes(tokens, lines, inline)))
    return Body(*inline.take_links(marked))


class _Parser(MarkdownIt):
    """No HTML is made from a link, so none is refused or encoded."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser() -> MarkdownIt:
    return _Parser("commonmark", {"inline_definitions": True}).enable("table")


def _number_items(tokens: Sequence[Token], lines: list[str]) -> None:
    """Number as 1, 2, 3 the items of a list that are all written as `1.`."""
    lists: list[tuple[str, int]] = []  # for each open list, how its first item is numbered, and its latest number
    for token in tokens:
        if token.type == "ordered_list_open":
            lists.append(("", 0))
        elif token.type == "ordered_list_close":
            lists.pop()
        elif token.type == "list_item_open" and token.info and token.map:
            first, latest = lists[-1]
            if token.info == first:
                lists[-1] = (first, latest + 1)
                line = token.map[0]
                lines[line] = lines[line].replace(first + token.markup, f"{latest + 1}{token.markup}", 1)
            else:
                lists[-1] = (first or token.info, int(token.info))


def _changes(tokens: Sequence[Token], lines: Sequence[str], inline: InlineReader) -> Iterator[_Change]:
    done = 0  # the lines before this one have been dealt with
    for token in tokens:
        if token.map and token.map[0] >= done and (change := _change(token, *token.map, lines=lines, inline=inline)):
            done = change.end
            yield change


def _change(token: Token, start: int, end: int, *, lines: Sequence[str], inline: InlineReader) -> _Change | None:
    source = token.content
    if token.type == "table_open":
        rows = [list(map(inline.text_of, _cells(line))) for line in (lines[start], *lines[start + 2 : end])]
        return _Change(start, end, [blocks.table(rows, header_rows=1)])
    if token.type == "definition":
        # "[Ada]: Agreed" has the form of a link's definition too.
        return _Change(start, end, []) if _ADDRESS.search(token.meta["url"]) else None
    if token.type == "html_block" and _OPENS_TABLE.match(source):  # for the parser it ends at a blank line
        last = next((at for at in range(start, len(lines)) if "</table" in lines[at].lower()), len(lines) - 1)
        after = [inline.text_of(line, is_html=True) for line in lines[last + 1 : end]]
        return _Change(start, max(last + 1, end), [_html_text(lines[start : last + 1]), *after])
    if token.type == "html_block" and _OPENS_NO_PROSE.match(source):
        return _Change(start, end, _html_text([source]).splitlines())
    if token.type == "html_block":
        # A comment that is never closed would hide the rest of the document.
        uncommented = _COMMENT.sub(lambda comment: "" if comment[1] else comment[0], source)
        text = inline.text_of(uncommented, is_html=True)
    elif token.type == "inline":
        text = inline.text_of(source)
    else:
        return None
    return None if text == source else _Change(start, end, _in_place(text, source, lines[start:end]))


def _html_text(lines: Sequence[str]) -> str:
    from graphsvc_ingest.readers.prose.html import html_text

    return html_text("\n".join(lines))


def _cells(line: str) -> list[str]:
    """All of a row's cells. The parser would drop those for which the header has no column."""
    cells = _BAR.split(line.lstrip(" \t>").rstrip().removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in (cells if cells[-1] else cells[:-1])]


def _in_place(text: str, source: str, lines: Sequence[str]) -> list[str]:
    """Return the lines of `text`, each after what stood before `source` in its own line, such as a list's mark."""
    parts = source.rstrip("\n").split("\n")
    leads = [line[: max(line.rfind(part.strip()), 0)] for line, part in zip(lines, parts, strict=False)]
    written = filter(None, map(str.strip, text.split("\n")))
    padded = chain(leads, repeat(leads[-1]))
    return [lead + line if lead else blocks.paragraph(line) for line, lead in zip(written, padded, strict=False)]


def _changed(lines: Sequence[str], changes: Iterator[_Change]) -> list[str]:
    """Return the lines after the changes. A block that has gone takes the blank line under it along."""
    made: list[str] = []
    at = 0
    for change in changes:
        made += lines[at : change.start]
        made += change.lines
        at = change.end
        if not (made and made[-1].strip()) and at < len(lines) and not lines[at].strip():
            at += 1
    return [*made, *lines[at:]]
