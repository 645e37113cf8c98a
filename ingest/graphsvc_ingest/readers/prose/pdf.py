"""PDF: each page's lines of text, with their places, from PDFium."""

import ctypes
import logging
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pypdfium2
import pypdfium2.raw as pdfium

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.prose import blocks
from graphsvc_ingest.readers.prose.pdf_layout import Line, Page, lay_out

MAX_FILE_BYTES = 1_000_000_000
MAX_PAGES = 20_000

_CELL_GAP = 1.0  # times the size of the type. The spaces of justified text may be wider, but are all alike
_BREAKING_HYPHENS = "\x02\ufffe"  # what PDFium puts for a hyphen and the line's end after it
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ufffd\ue000-\uf8ff]")
_NO_TITLE = re.compile(r"untitled|\(?anonymous\)?$|about:blank|microsoft \w+ - |powerpoint |.*\.\w{3,4}$", re.I)

_pdfium = threading.Lock()  # the library must not be entered from two threads

log = logging.getLogger("graphsvc.readers")


def read_pdf(path: Path) -> blocks.Read:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 1_000_000:,} MB. Split it into several files.")
    try:
        with _pdfium, path.open("rb") as file, closing(pypdfium2.PdfDocument(file)) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"it has more than {MAX_PAGES:,} pages. Split it into several files.")
            pages = [_page(document, number) for number in range(len(document))]
            stated = _stated_title(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted. Save a copy without the password.") from None
        raise InputError("it is damaged, or is no PDF. Save or download it again.") from None
    text = lay_out(pages)
    if not text.strip():
        raise InputError("it has no text: it is scanned, or blank. Run OCR on it first, with OCRmyPDF for one.")
    if 3 * len(_UNMAPPED.findall(text)) > len(text):
        raise InputError("its fonts do not say which letters they draw. Run OCR on it first.")
    if scanned := [str(number) for number, page in enumerate(pages, 1) if page.is_picture]:
        listed = ", ".join(scanned[:20]) + ", ..." * (len(scanned) > 20)
        log.warning("%s: these pages are pictures with no text, and need OCR to be found: %s.", path, listed)
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), _UNMAPPED.sub(" ", text))
    return blocks.Read(blocks.opening_heading(text) or stated, text)


def _stated_title(document: pypdfium2.PdfDocument) -> str:
    try:
        title = blocks.one_line(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""
    return "" if _NO_TITLE.match(title) else title


def _page(document: pypdfium2.PdfDocument, number: int) -> Page:
    with closing(document[number]) as page, closing(page.get_textpage()) as text:
        _, bottom, _, top = page.get_bbox()
        lines = [line for run in _runs(text) if (line := _line(text, run))]
        is_picture = not lines and any(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE]))
        return Page(lines, bottom, top, is_picture)


def _runs(text: pypdfium2.PdfTextPage) -> Iterator[list[tuple[int, str]]]:
    """The words of each line, each with the index of its first character."""
    codes = (pdfium.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
    characters = "".join(chr(code) if code < 0x110000 else "\ufffd" for code in codes)
    run = []
    for word in re.finditer(rf"[^\s{_BREAKING_HYPHENS}]+([{_BREAKING_HYPHENS}])?|(\n)", characters):
        if not word[2]:
            run.append((word.start(), word[0][:-1] + "-" if word[1] else word[0]))
        if word[1] or word[2]:
            yield run
            run = []
    yield run


def _line(text: pypdfium2.PdfTextPage, run: list[tuple[int, str]]) -> Line | None:
    if not run:
        return None
    firsts = [text.get_charbox(index, loose=True) for index, _ in run]
    rights = [text.get_charbox(index + len(word) - 1, loose=True)[2] for index, word in run]
    longest = max(range(len(run)), key=lambda at: len(run[at][1]))  # not a bullet or a footnote's mark
    index, (_, bottom, _, top) = run[longest][0], firsts[longest]
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(text.raw, index, matrix)
    size = pdfium.FPDFText_GetFontSize(text.raw, index) * (matrix.c**2 + matrix.d**2) ** 0.5 or top - bottom
    gaps = [first[0] - right for first, right in zip(firsts[1:], rights, strict=False)]
    justified = any(word.islower() for _, word in run[1:]) and max(gaps) - min(gaps) < size / 8
    cells: list[list[str]] = []
    for at, (_, word) in enumerate(run):
        if not at or (gaps[at - 1] > _CELL_GAP * size and not justified):
            cells.append([])
        # Characters beyond U+FFFF come as two halves.
        cells[-1].append(word.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    bold = all(_is_bold(text, run[at][0]) for at in {0, longest, len(run) - 1})
    return Line([" ".join(cell) for cell in cells], firsts[0][0], rights[-1], bottom, round(size, 1), bold)


def _is_bold(text: pypdfium2.PdfTextPage, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(text.raw, index, name, len(name), None)
    return b"bold" in name.value.lower()
