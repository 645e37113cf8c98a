"""PDF: each page's text from PDFium or, for a scan, from OCR."""

import re
import threading
import unicodedata
from contextlib import closing
from typing import IO, Any

import pypdfium2
import pypdfium2.raw as pdfium

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.pdf.forms import with_fields
from graphsvc_ingest.readers.pdf.layout import Page, lay_out
from graphsvc_ingest.readers.pdf.order import lines_in_order
from graphsvc_ingest.readers.pdf.segments import segments_by_turn, strokes_on, turned

MAX_PAGES = 20_000

_STAMP_CHARACTERS = 150  # a page that is mostly a picture, and has no more text, is a scan
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_UNMAPPED = re.compile("[\x00-\x08\x0e-\x1f\ufffd\ue000-\uf8ff]")
_NO_TITLE = re.compile(r"untitled|\(?anonymous\)?$|about:blank|microsoft \w+ - |powerpoint |.*\.\w{3,4}$", re.I)

_pdfium = threading.Lock()  # the library must not be entered from two threads


def read_pdf(file: IO[bytes], context: Context) -> blocks.Read:
    try:
        with _pdfium, closing(pypdfium2.PdfDocument(file)) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"it has more than {MAX_PAGES:,} pages. Split it into several files.")
            if document.get_formtype() in (pdfium.FORMTYPE_ACRO_FORM, pdfium.FORMTYPE_XFA_FOREGROUND):
                document.init_forms()
            elif document.get_formtype():
                context.warn("it is an XFA form, whose fields are not read. Print it to a new PDF.")
            read = [_page(document, number, ocr=context.ocr) for number in range(len(document))]
            stated = _stated_title(document)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise InputError("it is encrypted. Save a copy without the password.") from None
        raise InputError("it is damaged, or is no PDF. Save or download it again.") from None
    text = lay_out([page for page, _ in read])
    scans = [str(at) for at, (_, is_unread) in enumerate(read, 1) if is_unread]
    stamps = {re.sub(r"\d", "", line.text) for page, _ in read for line in page.lines}
    if (
        scans
        and all(is_unread or not page.lines for page, is_unread in read)
        and len("".join(stamps)) < _STAMP_CHARACTERS
    ):
        raise blocks.needs_ocr("it is a scan, with no text or only a stamp")
    if not text.strip():
        raise InputError("it has no text.") if context.ocr else blocks.needs_ocr("it has no text")
    if 3 * len(_UNMAPPED.findall(text)) > len(text):
        raise blocks.needs_ocr("its fonts do not say which letters they draw")
    if scans:
        context.warn(
            str(blocks.needs_ocr(f"these pages are scans: {', '.join(scans[:20])}{', ...' * (len(scans) > 20)}"))
        )
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), _UNMAPPED.sub("\ufffd", text))
    return blocks.Read(blocks.opening_heading(text) or stated, text)


def _stated_title(document: pypdfium2.PdfDocument) -> str:
    try:
        title = blocks.one_line(document.get_metadata_value("Title"))
    except UnicodeError:
        return ""
    return "" if _NO_TITLE.match(title) else title


def _page(document: pypdfium2.PdfDocument, number: int, *, ocr: bool) -> tuple[Page, bool]:
    """And whether it holds more than could be read."""
    with closing(document[number]) as page, closing(page.get_textpage()) as text:
        (turn, segments), *others = segments_by_turn(text, strokes_on(page)) or [(page.get_rotation() // 90, [])]
        if document.formenv:
            segments = with_fields(page, document.formenv.raw, turn % 4, segments)
        written = "".join(segment.text for segment in segments)
        is_unread = len(written) < _STAMP_CHARACTERS and _picture_share(page) > (0.4 if written else 0)
        is_unread |= 3 * len(_UNMAPPED.findall(written)) > len(written)
        if ocr and (is_unread or not written):
            from graphsvc_ingest.readers.pdf.ocr import LONGEST_SIDE, recognised

            return recognised(page.render(scale=LONGEST_SIDE / max(page.get_size())).to_pil()), False
        _, bottom, _, top = turned(page.get_bbox(), turn % 4)
        asides = [line.text for own, part in others for line in (lines_in_order(part) if own < 4 else part)]
        return Page(lines_in_order(segments), bottom, top, asides), is_unread


def _picture_share(page: Any) -> float:
    """Of the page's area. A picture inside a form is measured by that form, as its own bounds are relative."""
    pictures = page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])
    boxes = [(own.container or own).get_bounds() for own in pictures]
    return float(
        sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
        / max(page.get_width() * page.get_height(), 1)
    )
