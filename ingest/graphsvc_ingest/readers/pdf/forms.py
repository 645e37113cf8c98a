"""What was filled into a PDF's form fields."""

import ctypes
from collections.abc import Iterator
from typing import Any

import pypdfium2.raw as pdfium

from graphsvc_ingest.readers.pdf.segments import Segment, turned

_TICKED = (pdfium.FPDF_FORMFIELD_CHECKBOX, pdfium.FPDF_FORMFIELD_RADIOBUTTON)
_FILLED = (pdfium.FPDF_FORMFIELD_TEXTFIELD, pdfium.FPDF_FORMFIELD_COMBOBOX, pdfium.FPDF_FORMFIELD_LISTBOX)
_PASSWORD = 1 << 13
_REACH = 25  # times the size of the type: how far to the left a field's label may end


def with_fields(page: Any, form: Any, turn: int, segments: list[Segment]) -> list[Segment]:
    """A value follows the label on its left, or else above it. Without either, it follows the field's own name."""
    segments = list(segments)
    for name, value, box in _fields(page, form):
        left, bottom, right, top = turned(box, turn)
        level = [(at, own) for at, own in enumerate(segments) if bottom - 0.4 * own.size < own.baseline < top]
        before = [
            (left - own.right, at) for at, own in level if own.left < left and left - own.right < _REACH * own.size
        ]
        after = [(own.left - right, at) for at, own in level if -2 < own.left - right < 2 * own.size]
        over = [
            (own.baseline - top, at)
            for at, own in enumerate(segments)
            if 0 <= own.baseline - top < 1.5 * own.size and abs(own.left - left) < 2 * own.size
        ]
        if value in ("☒", "☐") and after:
            label = segments[at := min(after)[1]]
            segments[at] = label._replace(text=f"{value} {label.text}")
        elif before or over:
            label = segments[at := min(before or over)[1]]
            segments[at] = label._replace(text=f"{label.text.rstrip(' :_')}: {value}")
        else:
            segments.append(Segment(f"{name}: {value}", left, right, top - 10, 10))
    return segments


def _fields(page: Any, form: Any) -> Iterator[tuple[str, str, tuple[float, ...]]]:
    for number in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        field = pdfium.FPDFPage_GetAnnot(page.raw, number)
        box = pdfium.FS_RECTF()
        try:
            kind = pdfium.FPDFAnnot_GetFormFieldType(form, field)
            if pdfium.FPDFAnnot_GetFlags(field) & pdfium.FPDF_ANNOT_FLAG_HIDDEN or kind not in (*_TICKED, *_FILLED):
                continue
            if kind in _TICKED:
                value = "☒" if pdfium.FPDFAnnot_IsChecked(form, field) else "☐"
            else:
                is_secret = pdfium.FPDFAnnot_GetFormFieldFlags(form, field) & _PASSWORD
                value = "" if is_secret else _text(pdfium.FPDFAnnot_GetFormFieldValue, form, field)
            name = _text(pdfium.FPDFAnnot_GetFormFieldAlternateName, form, field)
            if value and pdfium.FPDFAnnot_GetRect(field, box):
                name = name or _text(pdfium.FPDFAnnot_GetFormFieldName, form, field)
                yield name, value, (box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top))
        finally:
            pdfium.FPDFPage_CloseAnnot(field)


def _text(get: Any, form: Any, field: Any) -> str:
    buffer = ctypes.create_string_buffer(get(form, field, None, 0))
    get(form, field, ctypes.cast(buffer, ctypes.POINTER(pdfium.FPDF_WCHAR)), len(buffer))
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
