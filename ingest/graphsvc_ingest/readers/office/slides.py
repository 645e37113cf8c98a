"""PPTX: each slide as a page, with its title as a heading and its notes after it."""

import re
from collections.abc import Callable, Iterator
from typing import IO, Any

from graphsvc_core.text.layout import PAGE_END
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.hidden import left_out
from graphsvc_ingest.readers.inline import Style, in_font, numeral, styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.drawings import RELATION, drawing_blocks, embedded_text
from graphsvc_ingest.readers.office.equations import office_math
from graphsvc_ingest.readers.office.package import Package, attribute, opened, tag_of
from graphsvc_ingest.readers.office.reading_order import Box, in_reading_order

_TITLES = ("title", "ctrTitle")
_FURNITURE = ("sldNum", "dt", "ftr", "hdr", "sldImg")
_FORMS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}


def read_pptx(file: IO[bytes], context: Context) -> blocks.Read:
    with opened(file, "a .pptx file") as package:
        [name] = package.related("", "officeDocument")
        relations = package.relations(name)
        stated = package.stated_title()
        slides = [relations[own.get(f"{RELATION}id")].target for own in package.xml(name).iterfind("{*}sldIdLst/*")]
        pages = [_slide(package, slide, context) for slide in slides]
        if hidden := [number for number, page in enumerate(pages, 1) if page is None]:
            context.warn(left_out("slide", hidden))
        if not any(pages) and any(package.related(slide, "image") for slide in slides):
            raise blocks.needs_ocr("it holds pictures and no text")
    # A hidden slide leaves an empty page, so that the others keep their numbers.
    text = "".join(f"{page or ''}\n{PAGE_END}" for page in pages)
    return blocks.Read(blocks.opening_heading(text) or stated, text)


def _slide(package: Package, name: str, context: Context) -> str | None:
    """Its text and its notes, or `None` if it is hidden."""
    root = package.xml(name)
    if root.get("show") in ("0", "false"):
        return None
    text = _part(package, name, root, context)
    notes = blocks.joined(_part(package, own, package.xml(own), context) for own in package.related(name, "notesSlide"))
    if not text and context.ocr:
        text = blocks.joined(context.embedded(own, package.read(own)) for own in package.related(name, "image"))
    return blocks.joined([text, notes and f"Notes: {notes}"])


def _part(package: Package, name: str, root: Any, context: Context) -> str:
    relations = package.relations(name)

    def text_of(shape: Any) -> str:
        if (role := _role(shape)) in _TITLES:
            return blocks.heading(1 if role == "ctrTitle" else 2, " ".join(_paragraphs(shape)))
        if tag_of(shape) == "grpSp":
            return _in_order(shape, text_of)
        if (table := shape.find(".//{*}tbl")) is not None:
            return _table(table)
        if role in _FURNITURE:
            return ""
        made = list(_paragraphs(shape))
        for drawing in shape.iter("{*}chart", "{*}relIds"):
            made += drawing_blocks(package, relations, drawing)
        if (embedded := shape.find(".//{*}oleObj")) is not None:
            made.append(embedded_text(package, relations, embedded, context))
        return blocks.joined(made)

    return _in_order(root.find(".//{*}spTree"), text_of)


def _in_order(group: Any, text_of: Callable[[Any], str]) -> str:
    """The title, then the placeholders that the layout places, and then the rest as they stand."""
    titles = []
    unplaced = []
    boxes = []
    for shape in _visible(group):
        if not (text := text_of(shape)):
            continue
        offset = shape.find(".//{*}off")
        if _role(shape) in _TITLES:
            titles.append(text)
        elif offset is None:
            unplaced.append(text)
        else:
            left, top = (int(attribute(offset, axis, "0")) for axis in "xy")
            width, height = (int(attribute(offset.getnext(), side, "0")) for side in ("cx", "cy"))
            boxes.append(Box(left, top, left + width, top + height, text))
    return blocks.joined([*titles, *unplaced, *(box.text for box in in_reading_order(boxes))])


def _visible(group: Any) -> Iterator[Any]:
    for shape in group:
        if tag_of(shape) == "AlternateContent":
            yield from _visible(shape[0])
        elif attribute(shape.find("*/{*}cNvPr"), "hidden") not in ("1", "true"):
            yield shape


def _role(shape: Any) -> str:
    return attribute(shape.find("*/{*}nvPr/{*}ph"), "type")


def _paragraphs(shape: Any) -> Iterator[str]:
    counts: dict[int, int] = {}
    for paragraph in shape.iterfind("{*}txBody/{*}p"):
        if (text := styled(map(_run, paragraph))).strip():
            depth = int(attribute(paragraph.find("{*}pPr"), "lvl", "0"))
            label = ""
            numbered = paragraph.find("{*}pPr/{*}buAutoNum")
            counts = {level: count for level, count in counts.items() if level < depth + (numbered is not None)}
            if numbered is not None:
                counts[depth] = counts.get(depth, int(numbered.get("startAt", 1)) - 1) + 1
                label = numeral(counts[depth], _FORMS.get(numbered.get("type", "")[:7], "1")) + "."
            yield blocks.item(label, text)


def _run(run: Any) -> tuple[Style, str]:
    if tag_of(run) in ("br", "m"):
        return "", office_math(run) or "\n"
    shift = attribute(run.find("{*}rPr"), "baseline")
    text = run.findtext("{*}t", "")
    symbols = attribute(run.find("{*}rPr/{*}sym"), "typeface")
    text = re.sub("[\uf020-\uf0ff]", lambda found: in_font(found[0], symbols), text)
    style: Style = "" if not shift.strip("0%") else "lowered" if shift.startswith("-") else "raised"
    is_struck = attribute(run.find("{*}rPr"), "strike") in ("sngStrike", "dblStrike")
    return "struck" if is_struck else style, in_font(text, attribute(run.find("{*}rPr/{*}latin"), "typeface"))


def _table(table: Any) -> str:
    rows: list[list[str]] = []
    for row in table.iterfind("{*}tr"):
        cells = enumerate(row.iterfind("{*}tc"))
        rows.append(
            [rows[-1][at] if cell.get("vMerge") and rows else " ".join(_paragraphs(cell)) for at, cell in cells]
        )
    return blocks.table(rows, header_rows=int(attribute(table.find("{*}tblPr"), "firstRow") in ("1", "true")))
