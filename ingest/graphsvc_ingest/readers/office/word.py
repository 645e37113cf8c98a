"""DOCX, as Word shows it with tracked changes accepted."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import IO, Any, NamedTuple

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.inline import Style, in_font, link, styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.drawings import RELATION, drawing_blocks, embedded_text
from graphsvc_ingest.readers.office.equations import office_math
from graphsvc_ingest.readers.office.package import Package, attribute, opened, tag_of
from graphsvc_ingest.readers.office.word_styles import ON, Numbering, Styles, W, find, setting

_SPACING = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnoteReference": "footnotes", "endnoteReference": "endnotes"}
_UNSEEN = ("del", "moveFrom", "pPr", "rPr", "rt", "Fallback")  # a fallback repeats the text box beside it
_SCRIPTS: dict[str | None, Style] = {"superscript": "raised", "subscript": "lowered"}
_HEADING = re.compile(r"heading (\d)")
_SHIFT = 4  # half points, by which text must be moved to count as raised or lowered


class _Look(NamedTuple):
    is_hidden: bool
    is_bold: bool
    style: Style
    font: str


def read_docx(file: IO[bytes], context: Context) -> blocks.Read:
    with opened(file, "a .docx file") as package:
        name = next(iter(package.related("", "officeDocument")), "word/document.xml")
        body = package.xml(name).find(f"{W}body")
        stated = package.stated_title()
        text = blocks.joined(_Body(package, name, context).blocks(body))
        pictures = package.related(name, "image")
        if not text and pictures:
            if not context.ocr:
                raise blocks.needs_ocr("it holds pictures and no text")
            text = blocks.joined(context.embedded(picture, package.read(picture)) for picture in pictures)
    return blocks.Read(blocks.opening_heading(text) or stated, text)


class _Body:
    def __init__(self, package: Package, name: str, context: Context) -> None:
        self._package = package
        self._relations = package.relations(name)
        self._context = context

        def parts(kind: str) -> list[Any]:
            return list(map(package.xml, package.related(name, kind)))

        styles = Styles(parts("styles"))
        self._chain = cache(styles.chain)
        self._numbering = Numbering(parts("numbering"), styles)
        self._notes = {
            (kind, attribute(note, "id")): note for kind in _NOTES.values() for part in parts(kind) for note in part
        }
        self._plain_look = cache(lambda id: _look(self._chain(id)))

    def blocks(self, container: Any) -> Iterator[str]:
        for element in _within(container, ("p", "tbl", "altChunk", "oMathPara")):
            if (tag := tag_of(element)) == "p":
                yield from self._paragraph(element) if len(element) else ()
            elif tag == "altChunk":
                name = self._relations[element.get(f"{RELATION}id")].target
                yield self._context.embedded(name, self._package.read(name))
            else:
                yield self._table(element) if tag == "tbl" else blocks.paragraph(office_math(element))

    def _paragraph(self, element: Any) -> Iterator[str]:
        """Its text, and then that of its text boxes, drawings and notes."""
        style = setting([element], "pPr", "pStyle")
        asides = list[Any]()
        text = styled(self._runs(element, style, asides))
        holders = [element, *self._chain(style)]
        # Built-in styles have English names in every language's files.
        names = [(setting([each], "name") or "").lower() for each in holders[1:]]
        is_gone = find([element], "pPr", "rPr", "del") is not None or setting(holders, "rPr", "vanish") in ON
        label = "" if is_gone and not text else self._numbering.label(holders)
        levels = [int(found[1]) for name in names if (found := _HEADING.fullmatch(name))] + [1] * ("title" in names)
        outline = setting(holders, "pPr", "outlineLvl")
        if text.strip() and (levels or outline in tuple("012345678")):
            yield blocks.heading(levels[0] if levels else int(outline or 0) + 1, f"{label} {text}")
        elif not any(name.startswith("toc ") for name in names):
            yield blocks.item(label, text)
        for aside in asides:
            if tag_of(aside) == "OLEObject":
                yield embedded_text(self._package, self._relations, aside, self._context)
            elif tag_of(aside) in ("chart", "relIds"):
                yield from drawing_blocks(self._package, self._relations, aside)
            else:
                yield from self.blocks(aside)

    def _runs(self, parent: Any, style: str | None, asides: list[Any]) -> Iterator[tuple[Style, str]]:
        wanted = ("t", "sym", "oMath", "hyperlink", "txbxContent", "chart", "relIds", "OLEObject", *_SPACING, *_NOTES)
        for piece in _within(parent, wanted):
            if (tag := tag_of(piece)) == "oMath":
                yield "", office_math(piece)
            elif tag == "hyperlink":
                target = self._relations.get(piece.get(f"{RELATION}id"))
                yield "", link(styled(self._runs(piece, style, asides)), target.target if target else "")
            elif tag in ("txbxContent", "chart", "relIds", "OLEObject"):
                asides.append(piece)
            elif not (look := self._look_of(piece.getparent(), style)).is_hidden:
                if tag == "sym":
                    yield look.style, in_font(chr(int(attribute(piece, "char"), 16)), attribute(piece, "font"))
                elif tag not in _NOTES:
                    yield look.style, _SPACING.get(tag) or in_font(piece.text or "", look.font)
                elif (note := self._notes.pop((_NOTES[tag], attribute(piece, "id")), None)) is not None:
                    asides.append(note)

    def _look_of(self, run: Any, style: str | None) -> _Look:
        if run.find(f"{W}rPr") is None:
            return self._plain_look(style)
        return _look([run, *self._chain(setting([run], "rPr", "rStyle")), *self._chain(style)])

    def _table(self, element: Any) -> str:
        rows: list[list[str]] = []
        originals = list(_within(element, ("tr",)))
        for row in originals:
            cells = [""] * _count(row, "trPr", "gridBefore")
            for cell in _within(row, ("tc",)):
                text = " ".join(self.blocks(cell))
                if rows and setting([cell], "tcPr", "vMerge") in ("", "continue"):
                    text = "".join(rows[-1][len(cells) : len(cells) + 1])
                cells += [text, *[""] * (_count(cell, "tcPr", "gridSpan") - 1)]
            rows.append(cells)
        repeated = len(list(takewhile(lambda row: setting([row], "trPr", "tblHeader") in ON, originals)))
        return blocks.table(rows, header_rows=repeated or int(bool(rows) and self._stands_out(element, originals[0])))

    def _stands_out(self, table: Any, row: Any) -> bool:
        """By the table's style, or by bold type."""
        options = find([table], "tblPr", "tblLook")
        styles = self._chain(setting([table], "tblPr", "tblStyle"))
        flagged = str(int(attribute(options, "val", "20"), 16) >> 5 & 1)
        if (
            attribute(options, "firstRow", flagged) in ON
            and find(styles, f"tblStylePr[@{W}type='firstRow']") is not None
        ):
            return True
        runs = [(run, setting([own], "pPr", "pStyle")) for own in row.iter(f"{W}p") for run in own.iter(f"{W}r")]
        return all(self._look_of(run, style).is_bold for run, style in runs if run.findtext(f"{W}t", "").strip())


def _look(holders: list[Any]) -> _Look:
    shift = int(re.sub(r"[^\d-].*", "", setting(holders, "rPr", "position") or "") or 0)
    moved: Style = "raised" if shift >= _SHIFT else "lowered" if shift <= -_SHIFT else ""
    struck = setting(holders, "rPr", "strike") in ON or setting(holders, "rPr", "dstrike") in ON
    return _Look(
        setting(holders, "rPr", "vanish") in ON,
        setting(holders, "rPr", "b") in ON,
        _SCRIPTS.get(setting(holders, "rPr", "vertAlign")) or moved or ("struck" if struck else ""),
        attribute(find(holders, "rPr", f"rFonts[@{W}ascii]"), "ascii"),
    )


def _within(container: Any, tags: tuple[str, ...]) -> Iterator[Any]:
    """The outermost elements with these tags, also inside insertions and content controls."""
    for child in container.xpath("*[* or @*]") if tag_of(container) == "body" else container:  # less empty ones
        if (tag := tag_of(child)) in tags:
            yield child
        elif tag not in _UNSEEN:
            yield from _within(child, tags)


def _count(element: Any, *path: str) -> int:
    return min(int(setting([element], *path) or 0), blocks.MAX_SPAN)
