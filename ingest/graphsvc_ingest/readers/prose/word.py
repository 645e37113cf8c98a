"""DOCX, as Word shows it with tracked changes accepted."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.prose import blocks

MAX_XML_BYTES = 100_000_000
MAX_ELEMENTS = 1_000_000  # of XML, each of which takes memory and time however empty it is
MAX_UNPACKED_BYTES = 1_000_000_000  # with its pictures, which the library loads too

_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"  # of .doc files, and of any Office file with a password
_P, _TABLE, _ROW, _CELL, _TEXT, _BOX = map(qn, ("w:p", "w:tbl", "w:tr", "w:tc", "w:t", "w:txbxContent"))
_VALUE = qn("w:val")
_SPACING = {qn("w:tab"): " ", qn("w:ptab"): " ", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_NOTES = {qn("w:footnoteReference"): "footnotes", qn("w:endnoteReference"): "endnotes"}
# A fallback repeats the text box beside it, for older programs.
_UNSEEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rt")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
_HEADING = re.compile(r"heading (\d)")
_ON = ("", "1", "true")
_MAX_SPAN = 100


def read_docx(path: Path) -> blocks.Read:
    with path.open("rb") as file:
        if file.read(4) == _OLD_CONTAINER:
            raise InputError("it is encrypted, or in Word's old format. Save it as .docx without a password.")
        try:
            members = (archive := zipfile.ZipFile(file)).infolist()
            xml = sum(member.file_size for member in members if member.filename.endswith((".xml", ".rels")))
            if xml > MAX_XML_BYTES or sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
                raise InputError(
                    f"it unpacks to more than {MAX_XML_BYTES // 1_000_000} MB of text or "
                    f"{MAX_UNPACKED_BYTES // 1_000_000:,} MB in all. Split it into several files."
                )
            if xml > 4 * MAX_ELEMENTS and _elements(archive) > MAX_ELEMENTS:
                raise InputError(f"it has more than {MAX_ELEMENTS:,} elements. Split it into several files.")
            document = docx.Document(file)
            text = blocks.joined(_Body(document).blocks(document.element.body))
            stated = document.core_properties.title
        except InputError:
            raise
        except Exception as error:  # zipfile, zlib, lxml and the library each have errors of their own
            raise InputError(
                f"it is damaged, or is no Word document ({type(error).__name__}). Save it again."
            ) from None
    if not text and any("/media/" in member.filename for member in members):
        raise InputError("it holds pictures and no text. If they are scans, run OCR on them first.")
    return blocks.Read(blocks.opening_heading(text) or ("" if stated == "Word Document" else stated.strip()), text)


def _elements(archive: zipfile.ZipFile) -> int:
    parts = (archive.read(name) for name in archive.namelist() if name.endswith(".xml"))
    return sum(part.count(b"<") - part.count(b"</") for part in parts)


class _Body:
    def __init__(self, document: Any) -> None:
        self._styles = {style.style_id: style for style in document.styles}
        self._notes = {
            (kind, note.get(qn("w:id"))): note
            for relation in document.part.rels.values()
            if (kind := relation.reltype.rpartition("/")[2]) in _NOTES.values()
            for note in parse_xml(relation.target_part.blob)
        }

    def blocks(self, container: Any) -> Iterator[str]:
        for element in _within(container, (_P, _TABLE)):
            yield from self._paragraph(element) if element.tag == _P else [self._table(element)]

    def _paragraph(self, element: Any) -> Iterator[str]:
        """Its text, and then that of its text boxes and notes."""
        parts, asides = [], []
        for piece in _within(element, (_TEXT, qn("m:t"), _BOX, *_SPACING, *_NOTES)):
            if piece.tag == _BOX:
                asides.append(piece)
            elif piece.tag in _NOTES:
                asides.append(self._notes.pop((_NOTES[piece.tag], piece.get(qn("w:id"))), ()))
            elif _setting(run := piece.getparent(), "w:rPr", "w:vanish") not in _ON:
                written = _SPACING.get(piece.tag) or piece.text or ""
                is_raised = _setting(run, "w:rPr", "w:vertAlign") == "superscript"
                parts.append(blocks.raised(written) if is_raised else written)
        if not (parts or asides):
            return
        text, styles = "".join(parts), self._style_names(element)
        outline = _setting(element, "w:pPr", "w:outlineLvl") or "9"
        levels = [int(match[1]) for name in styles if (match := _HEADING.fullmatch(name))]
        if levels or "title" in styles or outline in tuple("012345678"):
            yield blocks.heading(levels[0] if levels else 1 if "title" in styles else int(outline) + 1, text)
        elif text.strip() and not any(name.startswith("toc ") for name in styles):
            listed = _setting(element, "w:pPr", "w:numPr", "w:numId") not in (None, "0") or any(
                name.startswith(("list bullet", "list number")) for name in styles
            )
            yield "- " * listed + blocks.paragraph(text)
        for aside in asides:
            yield from self.blocks(aside)

    def _style_names(self, element: Any) -> list[str]:
        """Its style and those that this is based on. Built-in styles have English names in every language's files."""
        names: list[str] = []
        style = self._styles.get(_setting(element, "w:pPr", "w:pStyle"))
        while style is not None and len(names) < 20:
            names.append((style.name or "").lower())
            style = getattr(style, "base_style", None)
        return names

    def _table(self, element: Any) -> str:
        rows: list[list[str]] = []
        originals = list(_within(element, (_ROW,)))
        for row in originals:
            cells = [""] * _count(row, "w:trPr", "w:gridBefore")
            for cell in _within(row, (_CELL,)):
                text = " ".join(self.blocks(cell))
                if rows and _setting(cell, "w:tcPr", "w:vMerge") in ("", "continue"):
                    text = "".join(rows[-1][len(cells) : len(cells) + 1])
                cells += [text, *[""] * (_count(cell, "w:tcPr", "w:gridSpan") - 1)]
            rows.append(cells)
        marked = any(_setting(row, "w:trPr", "w:tblHeader") is not None or _is_bold(row) for row in originals[:1])
        return blocks.table(rows, has_header=marked)


def _within(container: Any, tags: tuple[str, ...]) -> Iterator[Any]:
    """The outermost elements with these tags, also inside links, insertions and content controls."""
    for child in container:
        if child.tag in tags:
            yield child
        elif child.tag not in _UNSEEN:
            yield from _within(child, tags)


def _setting(element: Any, *path: str) -> str | None:
    found = element.find("/".join(map(qn, path)))
    return None if found is None else str(found.get(_VALUE, ""))


def _count(element: Any, *path: str) -> int:
    return min(int(_setting(element, *path) or 0), _MAX_SPAN)


def _is_bold(row: Any) -> bool:
    return all(_setting(text.getparent(), "w:rPr", "w:b") in _ON for text in row.iter(_TEXT))
