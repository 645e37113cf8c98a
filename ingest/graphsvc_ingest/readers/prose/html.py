"""HTML: the text that a reader of the page would call its content."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.prose import blocks

MAX_FILE_BYTES = 50_000_000

_NEVER_CONTENT = frozenset(
    "script style noscript template svg canvas iframe object nav del select textarea dialog head rt rp".split()  # noqa: SIM905
)
_ROLES = frozenset({"navigation", "contentinfo", "search", "menu", "menubar", "dialog"})
_CHROME = frozenset(
    """nav navbar navigation menu breadcrumb breadcrumbs toc site-header site-footer cookie-banner skip-link headerlink
    mw-editsection""".split()  # noqa: SIM905
)
_BLOCKS = frozenset(
    """address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form
    header hr legend li main ol p section summary table td th tr ul""".split()  # noqa: SIM905
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_HIDDEN = re.compile(r"display\s*:\s*none", re.I)
_SPACE = re.compile(r"\s+")
_CHARSET = re.compile(rb"""<(?:meta|\?xml)[^>]{0,200}?(?:charset|encoding)\s*=\s*["']?([\w-]+)""", re.I)
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|ul|ol|table)\b", re.I)
_MAX_UNCLOSED = 5000  # the parser's time grows with the square of this
_MAX_SPAN = 100


def read_html(path: Path) -> blocks.Read:
    source = read_whole(path, MAX_FILE_BYTES, declaration=_CHARSET)
    depth = 0
    for tag in _CONTAINER.finditer(source):
        if (depth := max(depth + (-1 if tag[1] else 1), 0)) > _MAX_UNCLOSED:
            raise _too_deep()
    page = LexborHTMLParser(source)
    page.unwrap_tags(["font", "b", "i", "u"])  # old pages never close them, which nests all that follows
    text = blocks.joined(_Flow(page.body, 0, in_content=False).blocks) if page.body else ""
    if not text and page.css_first("script"):
        raise InputError("it has no text until its scripts have run. Open it in a browser, and save the complete page.")
    stated = title.text() if (title := page.css_first("head > title")) else ""
    opening = blocks.opening_heading(text)
    # "Ada Quill | Harbour Wiki" above the heading "Ada Quill"
    return blocks.Read(opening if opening and opening in stated else blocks.one_line(stated) or opening, text)


class _Flow:
    """The blocks inside an element. Outside an article, a header or a footer is the site's and not the page's."""

    def __init__(self, root: LexborNode, depth: int, *, in_content: bool) -> None:
        self.blocks: list[str] = []
        self._line: list[str] = []
        self._bullet = ""
        self._visit_children(root, depth, in_content)
        self._end_block()

    def _visit_children(self, parent: LexborNode, depth: int, in_content: bool) -> None:
        if depth > blocks.MAX_NESTING:
            raise _too_deep()
        for node in parent.iter(include_text=True):
            if node.tag == "-text":
                self._line.append(_SPACE.sub(" ", node.text_content or ""))
            elif node.is_element_node and not _is_chrome(node, in_content):
                self._visit(node, depth + 1, in_content or node.tag in ("article", "main", "section", "blockquote"))

    def _visit(self, node: LexborNode, depth: int, in_content: bool) -> None:
        tag = node.tag or ""
        if tag == "br":
            self._line.append("\n")
        elif tag == "sup":
            self._line.append(blocks.raised(node.text()))
        elif tag in _HEADINGS:
            self._add(blocks.heading(_HEADINGS[tag], _flat(node, depth)))
        elif tag == "pre":
            code = node.text().replace("\f", "\n").strip("\n").replace("\n```", "\n ```")
            self._add(f"```\n{code}\n```" if code.strip() else "")
        elif tag == "table" and not node.css_first("td table, td h1, td h2, td h3, td nav"):  # else it is for layout
            self._add(*_table(node, depth))
        elif tag in _BLOCKS:
            self._end_block()
            self._bullet = "- " if tag == "li" else self._bullet
            self._visit_children(node, depth, in_content)
            self._end_block()
            self._bullet = ""
        else:
            self._visit_children(node, depth, in_content)

    def _add(self, *made: str) -> None:
        self._end_block()
        self.blocks += made

    def _end_block(self) -> None:
        if text := blocks.paragraph("".join(self._line)):
            self.blocks.append(self._bullet + text)
            self._bullet = ""
        self._line = []


def _is_chrome(node: LexborNode, in_content: bool) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower().split()
    if node.tag in _NEVER_CONTENT or attributes.get("role") in _ROLES:
        return True
    if attributes.get("hidden", "until-found") != "until-found" or _HIDDEN.search(attributes.get("style") or ""):
        return True
    if not in_content and (node.tag in ("header", "footer") or attributes.get("role") == "banner"):
        return not node.css_first("h1" if node.tag == "footer" else "h1, h2, h3")
    if node.tag == "button":  # one that opens a section is that section's heading
        return "aria-expanded" not in attributes and not (node.parent and node.parent.tag in _HEADINGS)
    return (node.tag == "aside" or not _CHROME.isdisjoint(names)) and _is_mostly_links(node)


def _is_mostly_links(node: LexborNode) -> bool:
    """A class name alone is no proof: a restaurant's menu is content."""
    linked = node.text() if node.tag == "a" else "".join(link.text() for link in node.css("a, button"))
    return 2 * len("".join(linked.split())) > len("".join(node.text().split()))


def _flat(node: LexborNode, depth: int) -> str:
    return " ".join(_Flow(node, depth, in_content=True).blocks)


def _table(node: LexborNode, depth: int) -> Iterator[str]:
    yield from (blocks.paragraph(_flat(caption, depth)) for caption in node.css("caption"))
    rows: list[list[str]] = []
    above: dict[int, tuple[str, int]] = {}  # by column: a cell that spans rows, and the row after its last
    has_header = False
    for number, row in enumerate(row for row in node.css("tr") if not _is_chrome(row, True)):
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th")]
        texts = {column: text for column, (text, end) in above.items() if number < end}
        column = 0
        for cell in cells:
            text = _flat(cell, depth)
            for _ in range(_span(cell, "colspan")):
                while column in texts:
                    column += 1
                texts[column] = text
                above[column] = text, number + _span(cell, "rowspan")
                text = ""  # a cell that spans columns is said once
        rows.append([texts.get(column, "") for column in range(max(texts, default=-1) + 1)])
        all_heads = len(cells) > 1 and all(cell.tag == "th" or not cell.text(strip=True) for cell in cells)
        is_head = all_heads or (row.parent is not None and row.parent.tag == "thead")
        if is_head and has_header and len(rows) == 2:  # "Size" over "Length" and "Beam"
            lower, spanning = rows.pop(), rows.pop()
            upper = [next(filter(None, reversed(spanning[: at + 1])), "") for at in range(len(spanning))]
            rows.append([" ".join(dict.fromkeys(pair)).strip() for pair in zip_longest(upper, lower, fillvalue="")])
        has_header |= number < 2 and is_head
    yield blocks.table(rows, has_header=has_header)


def _span(cell: LexborNode, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()[:4]
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1


def _too_deep() -> InputError:
    return InputError(f"its elements are nested more than {blocks.MAX_NESTING} levels deep.")
