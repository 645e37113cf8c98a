"""HTML: the text that a reader of the page would call its content."""

import re
from collections.abc import Iterator
from itertools import islice, repeat
from typing import IO
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.inline import Style, in_font, link, numeral, styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.equations import mathml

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
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)", re.I)
_STYLES: dict[str, Style] = {"sup": "raised", "super": "raised", "sub": "lowered", "s": "struck", "strike": "struck"}
_FORMS = {
    "loweralpha": "a",
    "lowerlatin": "a",
    "upperalpha": "A",
    "upperlatin": "A",
    "lowerroman": "i",
    "upperroman": "I",
}
_SHIFTED = re.compile(r"vertical-align\s*:\s*(super|sub)\b", re.I)
_FONT = re.compile(r"font-family\s*:\s*([^;,]*)", re.I)
_BOLD = "b, strong, [style*=bold], [style*='weight:700'], [style*='weight: 700']"
# In XHTML, <script/> is empty. HTML's rules would take the rest of the page for its content.
_SELF_CLOSING = re.compile(r"<(?!(?:br|hr|img|input|meta|link|col)\b)([a-z][\w:-]*+)(\s[^<>]*)?(?<=[\w\"'\s])/>", re.I)
_SPACE = re.compile(r"\s+")
_CONTAINER = re.compile(r"<(/?)(?:div|section|article|blockquote|ul|ol|table)\b", re.I)
_MAX_UNCLOSED = 5000  # the parser's time grows with the square of this


def read_html(file: IO[bytes], context: Context) -> blocks.Read:
    page = _parsed(read_whole(file, context.warn))
    text = _text(page)
    if not text and page.css_first("script"):
        raise InputError("it has no text until its scripts have run. Open it in a browser, and save the complete page.")
    stated = title.text() if (title := page.css_first("head > title")) else ""
    opening = blocks.opening_heading(text)
    # "Ada Quill | Harbour Wiki" above the heading "Ada Quill"
    return blocks.Read(opening if opening and opening in stated else blocks.one_line(stated) or opening, text)


def html_text(source: str) -> str:
    """For HTML within another kind of file."""
    return _text(_parsed(source))


def _parsed(source: str) -> LexborHTMLParser:
    source = _SELF_CLOSING.sub(r"<\1\2></\1>", source)
    depth = 0
    for tag in _CONTAINER.finditer(source):
        if (depth := max(depth + (-1 if tag[1] else 1), 0)) > _MAX_UNCLOSED:
            raise _too_deep()
    return LexborHTMLParser(source)


def _text(page: LexborHTMLParser) -> str:
    for row in (row for table in page.css("table") for row in islice(_rows_of(table), 3)):
        cells = [cell for cell in row.iter() if cell.text(strip=True)]
        if cells and all(
            any(own.text(strip=True) == cell.text(strip=True) for own in cell.css(_BOLD)) for cell in cells
        ):
            row.attrs["data-bold"] = "yes"
    for font in page.css("font[face=symbol i]"):
        font.replace_with(in_font(font.text(), "symbol"))
    page.unwrap_tags(["font", "b", "i", "u"])  # old pages never close them, which nests all that follows
    return blocks.joined(_Flow(page.body, 0, in_content=False).blocks) if page.body else ""


class _Flow:
    """The blocks inside an element. Outside an article, a header or a footer is the site's and not the page's."""

    def __init__(self, root: LexborNode, depth: int, *, in_content: bool) -> None:
        self.blocks: list[str] = []
        self._line: list[tuple[Style, str]] = []
        self._label = ""
        self._style: Style = ""
        self._font = ""
        self._visit_children(root, depth, in_content)
        self._end_block()

    def _visit_children(self, parent: LexborNode, depth: int, in_content: bool) -> None:
        if depth > blocks.MAX_NESTING:
            raise _too_deep()
        labels = _labels(parent) if parent.tag == "ol" else repeat("-")
        for node in parent.iter(include_text=True):
            if node.tag == "-text":
                self._line.append((self._style, in_font(_SPACE.sub(" ", node.text_content or ""), self._font)))
            elif node.is_element_node and not _is_chrome(node, in_content):
                if node.tag == "li":
                    self._end_block()
                    self._label = next(labels)
                self._visit(node, depth + 1, in_content or node.tag in ("article", "main", "section", "blockquote"))

    def _visit(self, node: LexborNode, depth: int, in_content: bool) -> None:
        tag = node.tag or ""
        if tag == "br":
            self._line.append(("", "\n"))
        elif tag == "math":
            self._line.append(("", _formula(node, depth)))
        elif tag in _HEADINGS:
            self._add(blocks.heading(_HEADINGS[tag], _flat(node, depth)))
        elif tag == "pre":
            self._add(blocks.code(node.text()))
        elif tag == "table" and not node.css_first("td table, td h1, td h2, td h3, td nav"):  # else it is for layout
            self._add(*_table(node, depth))
        elif tag in _BLOCKS:
            self._end_block()
            self._visit_children(node, depth, in_content)
            self._end_block()
            self._label = ""
        else:
            self._visit_inline(node, depth, in_content)

    def _visit_inline(self, node: LexborNode, depth: int, in_content: bool) -> None:
        look = node.attributes.get("style") or ""
        before = (self._style, self._font)
        start = len(self._line)
        count = len(self.blocks)
        shifted = _SHIFTED.search(look)
        font = _FONT.search(look)
        self._style = _STYLES.get(shifted[1].lower() if shifted else node.tag or "", self._style)
        self._style = "struck" if "line-through" in look else self._style
        self._font = font[1] if font else self._font
        self._visit_children(node, depth, in_content)
        self._style, self._font = before
        if node.tag == "a" and len(self.blocks) == count:
            text = styled(self._line[start:])
            if (linked := link(text, unquote(node.attributes.get("href") or ""))) != text and not self._style:
                self._line[start:] = [("", linked)]

    def _add(self, *made: str) -> None:
        self._end_block()
        self.blocks += made

    def _end_block(self) -> None:
        if text := blocks.item(self._label, styled(self._line)):
            self.blocks.append(text)
            self._label = ""
        self._line = []


def _labels(listed: LexborNode) -> Iterator[str]:
    items = [node for node in listed.iter() if node.tag == "li" and not _is_chrome(node, True)]
    own = listed.attributes
    look = f"{own.get('style')} {own.get('class')}".replace("-", "")
    form = own.get("type") or next((form for name, form in _FORMS.items() if name in look), "1")
    step = -1 if "reversed" in own else 1
    number = _whole(own.get("start"), len(items) if step < 0 else 1) - step
    for item in items:
        number = _whole(item.attributes.get("value"), number + step)
        yield f"{numeral(number, form[:1])}."


def _whole(text: str | None, default: int) -> int:
    return int(found[0]) if (found := re.match(r"\s*-?[0-9]{1,9}", text or "")) else default


def _formula(node: LexborNode, depth: int) -> str:
    parts = [_formula(child, depth + 1) for child in node.iter()] if depth < blocks.MAX_NESTING else []
    return mathml(node.tag or "", parts) if parts else node.text(strip=True)


def _is_chrome(node: LexborNode, in_content: bool) -> bool:
    attributes = node.attributes
    names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower().split()
    if node.tag in _NEVER_CONTENT or attributes.get("role") in _ROLES:
        return True
    if _is_hidden(node) or _HIDDEN.search(attributes.get("style") or ""):
        return True
    if not in_content and (node.tag in ("header", "footer") or attributes.get("role") == "banner"):
        return not node.css_first("h1" if node.tag == "footer" else "h1, h2, h3")
    if node.tag == "button":  # one that opens a section is that section's heading
        return "aria-expanded" not in attributes and not (node.parent and node.parent.tag in _HEADINGS)
    return (node.tag == "aside" or not _CHROME.isdisjoint(names)) and _is_mostly_links(node)


def _is_hidden(node: LexborNode) -> bool:
    """So that it takes no room. A cell that is only invisible keeps its column."""
    look = "".join((node.attributes.get("style") or "").lower().split())
    return node.attributes.get("hidden", "until-found") != "until-found" or "display:none" in look


def _rows_of(table: LexborNode) -> Iterator[LexborNode]:
    return (row for part in table.iter() if not _is_hidden(part) for row in part.iter() if row.tag == "tr")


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
    header_rows = 0
    for number, row in enumerate(row for row in _rows_of(node) if not _is_chrome(row, True)):
        cells = [cell for cell in row.iter() if cell.tag in ("td", "th") and not _is_hidden(cell)]
        texts = {column: text for column, (text, end) in above.items() if number < end}
        column = 0
        for cell in cells:
            text = "" if _HIDDEN.search(cell.attributes.get("style") or "") else _flat(cell, depth)
            for _ in range(_span(cell, "colspan")):
                while column in texts:
                    column += 1
                texts[column] = text
                above[column] = text, number + _span(cell, "rowspan")
                text = ""  # a cell that spans columns is said once
        rows.append([texts.get(column, "") for column in range(max(texts, default=-1) + 1)])
        all_heads = all(cell.tag == "th" or not cell.text(strip=True) for cell in cells)
        is_bold = "data-bold" in row.attributes and (not header_rows or not all(rows[-2]))
        is_head = all_heads or is_bold or (row.parent is not None and row.parent.tag == "thead")
        header_rows += is_head and header_rows == number < 3
    yield blocks.table(rows, header_rows=header_rows)


def _span(cell: LexborNode, name: str) -> int:
    return min(max(_whole(cell.attributes.get(name), 1), 1), blocks.MAX_SPAN)


def _too_deep() -> InputError:
    return InputError(f"its elements are nested more than {blocks.MAX_NESTING} levels deep.")
