"""The words of a paragraph, a heading or a cell, without their markup."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.common.html_blocks import block_names
from markdown_it.token import Token
from markdown_it.utils import EnvType

from graphsvc_core.records import Link
from graphsvc_ingest.readers.inline import Style, styled

LONGEST_PARAGRAPH = 100_000  # characters. A longer one keeps its markup, for the parser's time grows faster than it

# Until the text is whole, a link is written as \ufdd0 NUMBER \ufdd1 LABEL \ufdd2. Unicode reserves these for such use.
_MARKED_LINK = re.compile("\ufdd0(\\d+)\ufdd1([^\ufdd0\ufdd2]*)\ufdd2|\ufdd0\\d+\ufdd1|\ufdd2")
LINK_MARKS = re.compile("[\ufdd0-\ufdd2]")

_MARKUP = re.compile(r"[*_\[<&\\{]")
_CODE_OR_TEMPLATE = re.compile(
    r"""(?P<code>`[^`]*`)
      | (?:\{%|\{\{[<%])(?P<tag>[^{}]{0,300}?)(?:[>%]\}\}|%\})
      | (?<=\]\()\{\{[^{}]{0,100}\}\}""",
    re.X,
)
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")
_TAG = re.compile(r"</?([a-zA-Z][\w-]*)")
_HREF = re.compile(r"""\shref\s*=\s*["']([^"']*)""", re.I)
_STYLES: dict[str, Style] = {"sup": "raised", "sub": "lowered", "del": "struck", "s": "struck", "strike": "struck"}
_PYTHON_NAME = re.compile(r"[a-z][a-z_]*")


class InlineReader:
    """Reads the parts of one document. `definitions` is where the parser has noted that document's link definitions."""

    def __init__(self, parser: MarkdownIt, definitions: EnvType) -> None:
        self._parser = parser
        self._definitions = definitions
        self._targets: list[str] = []

    def text_of(self, source: str, *, is_html: bool = False) -> str:
        """Return the words of `source`, with its line breaks, and with its links marked for `take_links`."""
        if len(source) > LONGEST_PARAGRAPH or not _MARKUP.search(source):
            return source
        source = _CODE_OR_TEMPLATE.sub(_without_template, source)
        tokens = self._parser.inline.parse(source, self._parser, self._definitions, [])
        closed = {_tag_name(token) for token in tokens if token.content.startswith("</")}
        return styled(self._runs(tokens, closed.union(block_names) if is_html else closed))

    def take_links(self, marked: str) -> tuple[str, tuple[Link, ...]]:
        """Return a text that was put together from those of `text_of` without its marks, and the links in it."""
        links = []
        removed = 0

        def label_of(found: re.Match[str]) -> str:
            nonlocal removed
            label = found[2] or ""
            start = found.start() - removed
            if label.strip():
                links.append(Link(start, start + len(label), self._targets[int(found[1])]))
            removed += len(found[0]) - len(label)
            return label

        text = _MARKED_LINK.sub(label_of, marked)
        return text, tuple(links)

    def _runs(self, tokens: Sequence[Token], elements: set[str]) -> Iterator[tuple[Style, str]]:
        """`elements` are the names of tags that are surely HTML. Another, as in `<your name>`, is text."""
        style: Style = ""
        are_meant = []  # for each emphasis that is open, whether its marks are meant as they stand
        for at, token in enumerate(tokens):
            if token.type in ("em_open", "strong_open"):
                are_meant.append(_is_no_emphasis(tokens, at))
                yield style, token.markup if are_meant[-1] else ""
            elif token.type in ("em_close", "strong_close"):
                yield style, token.markup if are_meant.pop() else ""
            elif token.type == "html_inline" and _tag_name(token) in _STYLES.keys() & elements:
                style = "" if token.content.startswith("</") else _STYLES[_tag_name(token)]
            elif token.type == "html_inline":
                yield "", self._of_tag(token, elements)
            elif token.type == "link_open":
                yield "", self._opening(str(token.attrs["href"]))
            elif token.type == "link_close":
                yield "", "\ufdd2"
            elif token.type == "image":
                yield from self._runs(token.children or (), elements)
            elif token.type == "code_inline":
                yield style, f"{token.markup}{token.content}{token.markup}"
            else:
                yield style, "\n" if token.type in ("softbreak", "hardbreak") else token.content

    def _of_tag(self, token: Token, elements: set[str]) -> str:
        name = _tag_name(token)
        tag = token.content
        if name == "a" and (href := _HREF.search(tag)):
            return self._opening(unescape(href[1]))
        if tag.lower() == "</a>":
            return "\ufdd2"
        if name == "br" or name in elements.intersection(block_names):
            return " "
        is_html = tag.startswith("<!--") or name in elements or "=" in tag or tag.endswith("/>")
        return "" if is_html else tag

    def _opening(self, target: str) -> str:
        self._targets.append(unquote(target))
        return f"\ufdd0{len(self._targets) - 1}\ufdd1"


def _tag_name(token: Token) -> str:
    tag = _TAG.match(token.content) if token.type == "html_inline" else None
    return tag[1].lower() if tag else ""


def _is_no_emphasis(tokens: Sequence[Token], at: int) -> bool:
    """Whether the marks that open here are those of `2*3*4` or of `__init__`, which say something else without them."""
    before = tokens[at - 1].content[-1:] if at else ""
    inside = tokens[at + 1].content
    if tokens[at].markup == "__":
        return bool(_PYTHON_NAME.fullmatch(inside))
    return tokens[at].markup == "*" and before.isascii() and before.isalnum()


def _without_template(found: re.Match[str]) -> str:
    """A site generator's tag within a line stands for its quoted argument: a page's address, or a channel's name."""
    if found["code"]:
        return found[0]
    source = found.string
    before = source[source.rfind("\n", 0, found.start()) + 1 : found.start()]
    is_alone = not before.strip() and source[found.end() : found.end() + 1] in ("", "\n")
    quoted = _QUOTED.search(found["tag"] or "")
    return quoted[1] or quoted[2] or "" if quoted and not is_alone else ""
