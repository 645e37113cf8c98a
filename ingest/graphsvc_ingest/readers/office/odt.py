"""OpenDocument text and slides, with tracked changes accepted."""

import re
from collections.abc import Iterator
from typing import IO, Any

from graphsvc_core.errors import InputError
from graphsvc_core.text.layout import PAGE_END
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.hidden import left_out
from graphsvc_ingest.readers.inline import Style, in_font, link, numeral, styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.equations import mathml
from graphsvc_ingest.readers.office.package import Package, attribute, beside, opened, tag_of
from graphsvc_ingest.readers.office.reading_order import Box, in_reading_order

_UNSEEN = (
    "tracked-changes",
    "annotation",
    "table-of-content",
    "note-citation",
    "ruby-text",
    "number",
    "binary-data",
    "page-number",
)
_SPACING = {"s": " ", "tab": " ", "line-break": "\n"}


def read_odt(file: IO[bytes], context: Context) -> blocks.Read:
    with opened(file, "an .odt file") as package:
        require_unlocked(package)
        parts = [package.xml(name) for name in ("styles.xml", "content.xml") if name in package]
        text = blocks.joined(_Body(package, parts).blocks(parts[-1].find("{*}body")))
        stated = package.xml("meta.xml").findtext(".//{*}title", "") if "meta.xml" in package else ""
    return blocks.Read(blocks.opening_heading(text) or stated.strip(), text)


def read_odp(file: IO[bytes], context: Context) -> blocks.Read:
    """Each slide is a page. A hidden one leaves an empty page, so that the others keep their numbers."""
    with opened(file, "an .odp file") as package:
        require_unlocked(package)
        parts = [package.xml(name) for name in ("styles.xml", "content.xml") if name in package]
        body = _Body(package, parts)
        pages = [body.slide(page) for page in parts[-1].iterfind("{*}body/{*}presentation/{*}page")]
    if hidden := [number for number, page in enumerate(pages, 1) if page is None]:
        context.warn(left_out("slide", hidden))
    text = "".join(f"{page or ''}\n{PAGE_END}" for page in pages)
    return blocks.Read(blocks.opening_heading(text), text)


def require_unlocked(package: Package) -> None:
    if "META-INF/manifest.xml" in package and b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise InputError("it is encrypted. Save a copy without the password.")


class _Body:
    def __init__(self, package: Package, parts: list[Any]) -> None:
        self._package = package
        self._styles = {attribute(own, "name"): own for part in parts for own in part.iter("{*}style", "{*}list-style")}
        self._styles["outline"] = next((own for part in parts for own in part.iter("{*}outline-style")), None)
        self._counts: dict[str, list[int]] = {}

    def blocks(self, parent: Any, listed: str = "", depth: int = 0, label: str = "") -> Iterator[str]:
        """`listed` is the style of the list that `parent` is in, and `label` the number of its first paragraph."""
        for element in parent:
            if (tag := tag_of(element)) in _UNSEEN or attribute(element, "display") == "none":
                continue
            if tag in ("p", "h"):
                yield from self._paragraph(element, label)
                label = ""
            elif tag == "list":
                style = attribute(element, "style-name") or listed
                if not (
                    depth or attribute(element, "continue-numbering") == "true" or attribute(element, "continue-list")
                ):
                    self._counts.pop(style, None)
                for item in element:
                    counted = tag_of(item) == "list-item" and len(item) and tag_of(item[0]) != "list"
                    own = self._label(style, depth + 1, attribute(item, "start-value")) if counted else ""
                    yield from self.blocks(item, style, depth + 1, own)
            else:
                yield from [self._table(element)] if tag == "table" else self.blocks(element, listed, depth)

    def slide(self, page: Any) -> str | None:
        """Return its title, its boxes and its notes; or `None` if it is hidden."""
        looks = (style.find("{*}drawing-page-properties") for style in self._chain(page))
        if any(attribute(own, "visibility") == "hidden" for own in looks):
            return None
        titles = []
        boxes = []
        notes = []
        for shape in page:
            text = blocks.joined(self.blocks(shape))
            if not text or attribute(shape, "class") in ("page-number", "footer", "date-time"):
                continue
            if attribute(shape, "class") == "title":
                titles.append(blocks.heading(2, text))
            elif tag_of(shape) == "notes":
                notes.append(f"Notes: {text}")
            else:
                left, top, width, height = (_length(attribute(shape, side)) for side in ("x", "y", "width", "height"))
                boxes.append(Box(left, top, left + width, top + height, text))
        return blocks.joined([*titles, *(box.text for box in in_reading_order(boxes)), *notes])

    def _paragraph(self, element: Any, label: str) -> Iterator[str]:
        asides: list[Any] = []
        text = styled(self._runs(element, "", asides))
        if tag_of(element) == "h":
            level = min(int(attribute(element, "outline-level", "1")), 10)
            yield blocks.heading(level, f"{label or self._label('outline', level).strip('-')} {text}" * bool(text))
        elif any(attribute(style, "name") == "Title" for style in self._chain(element)):
            yield blocks.heading(1, text)
        else:
            yield blocks.item(label, text)
        for aside in asides:
            yield from self.blocks(aside)

    def _runs(self, element: Any, style: Style, asides: list[Any]) -> Iterator[tuple[Style, str]]:
        if self._property(element, "display") == "none":
            return
        if (position := self._property(element, "text-position").partition(" ")[0]).strip("0%"):
            style = "lowered" if position.startswith(("sub", "-")) else "raised"
        elif self._property(element, "text-line-through-style") not in ("", "none"):
            style = "struck"
        font = self._property(element, "font-name")
        yield style, in_font(element.text or "", font)
        for child in element:
            if (tag := tag_of(child)) in ("note-body", "text-box"):
                asides.append(child)
            elif tag == "object" and (name := beside("", f"{attribute(child, 'href')}/content.xml")) in self._package:
                root = self._package.xml(name)
                if tag_of(root) == "math":
                    yield "", _formula(root)
                asides += root.findall("{*}body/{*}spreadsheet")
            elif tag == "a":
                yield "", link(styled(self._runs(child, style, asides)), attribute(child, "href").removeprefix("../"))
            elif tag not in _UNSEEN:
                yield from [(style, _SPACING[tag])] if tag in _SPACING else self._runs(child, style, asides)
            yield style, in_font(child.tail or "", font)

    def _chain(self, element: Any) -> list[Any]:
        chain = list[Any]()
        name = attribute(element, "style-name")
        while (style := self._styles.get(name)) is not None and len(chain) < 20:
            chain.append(style)
            name = attribute(style, "parent-style-name")
        return chain

    def _property(self, element: Any, name: str) -> str:
        return next(filter(None, (attribute(own.find("{*}text-properties"), name) for own in self._chain(element))), "")

    def _label(self, style: str, depth: int, start: str = "") -> str:
        found = self._styles.get(style)
        levels = {int(attribute(level, "level", "1")): level for level in (() if found is None else found)}
        counts = self._counts.setdefault(style, [])
        first = [int(attribute(levels.get(at), "start-value", "1")) for at in range(1, depth + 1)]
        own = int(start) if start else counts[depth - 1] + 1 if len(counts) >= depth else first[-1]
        counts[:] = [*(counts + first[len(counts) :])[: depth - 1], own]
        if not attribute(level := levels.get(depth), "num-format"):
            return "-"
        shown = range(max(depth - int(attribute(level, "display-levels", "1")), 0), depth)
        number = ".".join(numeral(counts[at], attribute(levels.get(at + 1), "num-format") or "1") for at in shown)
        return attribute(level, "num-prefix") + number + attribute(level, "num-suffix")

    def _table(self, table: Any) -> str:
        rows: list[list[str]] = []
        above: dict[int, tuple[str, int]] = {}  # by column: a cell that spans rows, and the row after its last
        for row in table.xpath("*[local-name()='table-row'] | */*[local-name()='table-row']"):
            cells: list[str] = []
            for cell in row:
                text, end = above.get(len(cells), ("", 0))
                if end <= len(rows):
                    text = " ".join(self.blocks(cell))
                    above[len(cells)] = text, len(rows) + int(attribute(cell, "number-rows-spanned", "1"))
                cells += [text] * min(int(attribute(cell, "number-columns-repeated", "1")), blocks.MAX_SPAN)
            rows.append(cells)
        return blocks.table(rows, header_rows=len(table.findall("{*}table-header-rows/{*}table-row")))


def _length(written: str) -> float:
    """In centimetres."""
    found = re.fullmatch(r"(-?\d+(?:\.\d*)?)(cm|mm|in|pt)", written)
    return float(found[1]) * {"cm": 1, "mm": 0.1, "in": 2.54, "pt": 2.54 / 72}[found[2]] if found else 0


def _formula(element: Any) -> str:
    return mathml(tag_of(element), list(map(_formula, element))) if len(element) else (element.text or "").strip()
