"""XLSX, XLS and ODS: the cells that each sheet shows, as it shows them. No formula or macro is run."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import date, datetime, time, timedelta
from typing import IO, Any, NamedTuple

from lxml import etree
from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape
from selectolax.lexbor import LexborHTMLParser

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.blocks import MAX_SPAN
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.hidden import left_out
from graphsvc_ingest.readers.inline import Style, styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.odt import require_unlocked
from graphsvc_ingest.readers.office.package import OLD_CONTAINER, Package, attribute, opened, tag_of, transitional
from graphsvc_ingest.readers.tabular.number_formats import (
    BUILT_IN_FORMATS,
    LOCAL_DATE_FORMATS,
    iso,
    shown_date,
    shown_number,
)
from graphsvc_ingest.readers.tabular.sheet_layout import MAX_COLUMNS, Merge, SheetLayout, read_annotations, xlsx_layout

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 20_000_000  # with the empty ones between others

_STYLES: dict[str | None, Style] = {"superscript": "raised", "subscript": "lowered"}

_HTML = re.compile(rb"(?i)<(?:html|table|!doctype html)\b")
_LAST_DAY = 2_958_465  # the end of the year 9999

Warn = Callable[[str], None]
Fonts = dict[str, dict[str, bool]]  # by the name of a style


class Cell(NamedTuple):
    """`value` is what a filter compares: a number, an ISO date, or the text."""

    text: str
    value: str | float = ""
    is_bold: bool = False
    is_struck: bool = False
    comment: str = ""

    def in_font(self, *, bold: bool, struck: bool) -> "Cell":
        if struck and self.text:
            return Cell(text := styled([("struck", self.text)]), text, bold, True, self.comment)
        return self._replace(is_bold=True) if bold else self


class Row(NamedTuple):
    cells: list[Cell]
    is_after_gap: bool


class _SavedSheet(NamedTuple):
    """`rows` has the number of each, from 0, and is `None` for a hidden sheet. `layout` may grow as they are read."""

    name: str
    rows: Iterator[tuple[int, list[Cell]]] | None
    layout: SheetLayout


class Sheet(NamedTuple):
    """`asides` are the texts of its text boxes. They are complete once its rows have been taken."""

    name: str
    rows: Iterator[Row]
    asides: list[str]


def sheets_in(file: IO[bytes], context: Context) -> Iterator[Sheet]:
    """By its content, as exports are often misnamed. A sheet's rows must be taken before the next sheet."""
    opening = file.read(1000)
    warn = context.warn
    left = MAX_CELLS
    file.seek(0)

    def checked(rows: Iterator[tuple[int, list[Cell]]]) -> Iterator[tuple[int, list[Cell]]]:
        nonlocal left
        try:
            for number, row in rows:
                if (left := left - len(row)) < 0:
                    raise InputError(f"it has more than {MAX_CELLS:,} cells. Split it, or save it as CSV.")
                yield number, row
        except InputError:
            raise
        except Exception as error:  # each library has errors of its own
            raise InputError(f"it is damaged ({type(error).__name__}). Save it again.") from None

    if _HTML.search(opening.replace(b"\0", b"")) and not opening.startswith((OLD_CONTAINER, b"PK")):
        saved = _html(file, context)
    else:
        saved = _xls(file) if opening.startswith(OLD_CONTAINER) else _zipped(file, context)
    for name, rows, layout in saved:
        if rows is None:
            warn(f"the hidden sheet {name!r} was left out.")
            continue
        if layout.lacks_results:
            warn(f"formulas of the sheet {name!r} have no saved values. Save it from a spreadsheet.")
        yield Sheet(name, _filled_rows(_shown(name, checked(rows), layout, warn)), layout.asides)


def _filled_rows(rows: Iterable[list[Cell]]) -> Iterator[Row]:
    is_after_gap = False
    for row in rows:
        is_filled = any(cell.text for cell in row)
        if is_filled:
            yield Row(row, is_after_gap)
        is_after_gap = not is_filled


def _shown(name: str, rows: Iterable[tuple[int, list[Cell]]], layout: SheetLayout, warn: Warn) -> Iterator[list[Cell]]:
    """The rows without what is hidden. Then a warning lists the hidden rows and columns that held something."""
    skipped_rows = []
    skipped_columns = set[int]()
    for number, row in rows:
        if number in layout.hidden_rows:
            if any(cell.text for cell in row):
                skipped_rows.append(number + 1)
            continue
        for column, comment in layout.comments.get(number, {}).items():
            if column < len(row) and row[column].text:
                row[column] = row[column]._replace(comment=comment)
            elif column not in layout.hidden_columns:
                layout.asides.append(comment)
        if placeholders := layout.placeholders.get(number):
            row = [Cell("") if column in placeholders else cell for column, cell in enumerate(row)]
        if hidden := layout.hidden_columns:
            skipped_columns.update(column + 1 for column, cell in enumerate(row) if cell.text and column in hidden)
            row = [cell for column, cell in enumerate(row) if column not in hidden]
        yield row
    if skipped_rows:
        warn(left_out("row", skipped_rows, f" of the sheet {name!r}"))
    if skipped_columns:
        warn(left_out("column", skipped_columns, f" of the sheet {name!r}", get_column_letter))


def _zipped(file: IO[bytes], context: Context) -> Iterator[_SavedSheet]:
    with opened(file, "an .xlsx or .ods file") as package:
        if sum(member.file_size for member in package.archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"it unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB. Split it, or save it as CSV."
            )
        yield from _ods(package) if "content.xml" in package else _xlsx(package, file, context)


def _cell(value: object, form: str) -> Cell:
    if isinstance(value, bool):
        return Cell(text := str(value).upper(), text)
    if isinstance(value, int | float):
        return _number(shown_number(value, form), value)
    if isinstance(value, date | time | timedelta):
        return Cell(text := shown_date(value, form), iso(value) if isinstance(value, date) else text)
    if isinstance(value, list):
        value = styled(
            (_STYLES.get(getattr(getattr(run, "font", None), "vertAlign", None), ""), str(run)) for run in value
        )
    return Cell(text := "" if value is None else unescape(str(value)).replace("\r", "").strip(), text)


def _number(text: str, value: float) -> Cell:
    """A code with leading zeros, and a percentage, are what they look like."""
    return Cell(
        text, text if re.match(r"0\d|.*%", text) else int(value) if value % 1 == 0 and abs(value) < 1e15 else value
    )


def _with_merges(rows: Iterable[list[Cell]], merges: Iterable[Merge]) -> Iterator[tuple[int, list[Cell]]]:
    """Each row with its number. A cell that spans rows belongs to each."""
    starting = defaultdict(list)
    spanning = dict[int, tuple[Cell, int]]()
    for column, first, last in merges:
        starting[first].append((column, last))
    for number, row in enumerate(rows):
        for column, (cell, last) in spanning.items() if any(own.text for own in row) else ():
            if number <= last:
                row += [Cell("")] * (column + 1 - len(row))
                row[column] = cell
        spanning |= {column: (row[column], last) for column, last in starting.get(number, ()) if column < len(row)}
        yield number, row


def _xlsx(package: Package, file: IO[bytes], context: Context) -> Iterator[_SavedSheet]:
    if b"purl.oclc.org" in package.read("_rels/.rels"):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for name in package.archive.namelist():
                copy.writestr(name, transitional(package.archive.read(name)))
    warnings.filterwarnings("ignore", module="openpyxl")  # of parts that it would not save again
    book = load_workbook(file, read_only=True, data_only=True, keep_links=False, rich_text=True)
    [workbook] = package.related("", "officeDocument")
    is_calculated = attribute(package.xml(workbook).find("{*}calcPr"), "fullCalcOnLoad") not in ("1", "true")
    with closing(book):
        for sheet in book.worksheets:
            with package.archive.open(sheet._worksheet_path) as part:
                layout = xlsx_layout(part, is_calculated=is_calculated)
            sheet.reset_dimensions()
            rows = ([_xlsx_cell(cell, book.epoch) for cell in row] for row in sheet.iter_rows())
            is_visible = sheet.sheet_state == "visible"
            if is_visible:
                read_annotations(package, sheet._worksheet_path, layout, context)
            yield _SavedSheet(sheet.title, _with_merges(rows, layout.merges) if is_visible else None, layout)


def _xlsx_cell(cell: Any, epoch: datetime) -> Cell:
    value = cell.value
    if value is None:
        return Cell("")
    form = BUILT_IN_FORMATS.get(cell.style_array.numFmtId) or cell.number_format or "General"
    if isinstance(value, int | float) and cell.style_array.numFmtId in LOCAL_DATE_FORMATS and 0 <= value < _LAST_DAY:
        value = from_excel(value, epoch)
    font = cell.font
    return _cell(value, form).in_font(bold=bool(font.b), struck=bool(font.strike))


def _html(file: IO[bytes], context: Context) -> Iterator[_SavedSheet]:
    """Many programs export a web page under the name of a workbook."""
    page = LexborHTMLParser(read_whole(file, context.warn))
    if page.css_first("td") is None:
        raise InputError("it is damaged, or is a web page with no table. Save it again, or name it .html.")

    def rows() -> Iterator[tuple[int, list[Cell]]]:
        for table in (own for own in page.css("table") if len(own.css("table")) == 1):
            for row in table.css("tr"):
                cells = []
                for own in row.css("th, td"):
                    text = " ".join(own.text(separator=" ").split())
                    span = own.attributes.get("colspan") or ""
                    cells.append(Cell(text, text, own.tag == "th" or own.css_first("b, strong") is not None))
                    cells += [Cell("")] * (min(int(span[:3]), MAX_SPAN) - 1 if span.isdecimal() else 0)
                yield 0, cells
            yield 0, []

    yield _SavedSheet("Sheet1", rows(), SheetLayout())


def _xls(file: IO[bytes]) -> Iterator[_SavedSheet]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=file.read(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception:  # it has many
        raise InputError("it is encrypted or damaged. Save it as .xlsx without a password.") from None

    def cell(own: Any) -> Cell:
        value = own.value
        form = book.format_map[book.xf_list[own.xf_index].format_key].format_str or "General"
        if own.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = timedelta(value) if "[h" in form.lower() else moment.time() if value < 1 else moment
        elif own.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            value = bool(value) if own.ctype == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code.get(value)
        font = book.font_list[book.xf_list[own.xf_index].font_index]
        return _cell(value, form).in_font(bold=font.weight >= 700, struck=bool(font.struck_out))

    for sheet in book.sheets():
        layout = SheetLayout(
            merges=[(left, top, end - 1) for top, end, left, _ in sheet.merged_cells],
            hidden_rows={number for number, row in sheet.rowinfo_map.items() if row.hidden},
            hidden_columns={number for number, column in sheet.colinfo_map.items() if column.hidden},
        )
        for (row, column), note in sheet.cell_note_map.items():
            layout.comments.setdefault(row, {})[column] = note.text
        rows = (list(map(cell, row)) for row in sheet.get_rows())
        yield _SavedSheet(sheet.name, None if sheet.visibility else _with_merges(rows, layout.merges), layout)


def _ods(package: Package) -> Iterator[_SavedSheet]:
    require_unlocked(package)
    tags = ("{*}table", "{*}table-column", "{*}table-row", "{*}table-properties", "{*}text-properties", "{*}shapes")
    hidden_styles = set()
    fonts: Fonts = {}
    with package.archive.open("content.xml") as part:
        events = etree.iterparse(part, ("start", "end"), tag=tags, resolve_entities=False, no_network=True)
        for event, element in events:
            if tag_of(element) == "table-properties" and attribute(element, "display") == "false":
                hidden_styles.add(attribute(element.getparent(), "name"))
            elif tag_of(element) == "text-properties":
                is_struck = attribute(element, "text-line-through-style", "none") != "none"
                is_bold = attribute(element, "font-weight") == "bold"
                fonts[attribute(element.getparent(), "name")] = {"bold": is_bold, "struck": is_struck}
            elif event == "start" and tag_of(element) == "table":
                layout = SheetLayout()
                is_hidden = attribute(element, "style-name") in hidden_styles
                yield _SavedSheet(
                    attribute(element, "name"), None if is_hidden else _ods_rows(events, layout, fonts), layout
                )


def _ods_rows(events: Iterable[tuple[str, Any]], layout: SheetLayout, fonts: Fonts) -> Iterator[tuple[int, list[Cell]]]:
    """The rows of the table that has just begun, of which it notes the hidden ones. Empty rows in a run count once."""
    spanning: dict[int, tuple[Cell, int]] = {}
    first_row = first_column = 0
    for element in (element for event, element in events if event == "end"):
        if tag_of(element) == "table":
            return
        is_hidden = attribute(element, "visibility", "visible") != "visible"
        if tag_of(element) == "table-column":
            count = int(attribute(element, "number-columns-repeated", "1"))
            if is_hidden:
                layout.hidden_columns.update(range(first_column, min(first_column + count, MAX_COLUMNS)))
            first_column += count
            continue
        if not is_hidden:
            boxes = element.iter("{*}text-box", "{*}custom-shape")
            layout.asides += filter(None, map(_ods_text, boxes))
        if tag_of(element) != "table-row":
            continue
        row = _ods_row(element, spanning, fonts)
        count = int(attribute(element, "number-rows-repeated", "1"))
        for number in range(first_row, first_row + (count if row else 1)):
            if is_hidden:
                layout.hidden_rows.add(number)
            yield number, list(row)
        first_row += count
        element.getparent().remove(element)


def _ods_row(element: Any, spanning: dict[int, tuple[Cell, int]], fonts: Fonts) -> list[Cell]:
    """`spanning` has, by column, a cell and the number of rows that it has yet to cover."""
    row = list[Cell]()
    column = 0
    for own in element:
        cell, left = spanning.pop(column, (None, 0))
        if cell is None:
            font = fonts.get(attribute(own, "style-name"), {"bold": False, "struck": False})
            comment = " ".join(map(_ods_text, own.iterfind("{*}annotation")))
            cell = _ods_cell(own)._replace(comment=comment).in_font(**font)
            left = int(attribute(own, "number-rows-spanned", "1"))
        if left > 1:
            spanning[column] = cell, left - 1
        count = min(int(attribute(own, "number-columns-repeated", "1")), MAX_COLUMNS)
        if cell.text and column < MAX_COLUMNS:
            row += [Cell("")] * (column - len(row)) + [cell] * count
        column += count
    return row


def _ods_text(element: Any) -> str:
    for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    return "\n".join("".join(own.itertext()) for own in element.iterfind("{*}p")).strip()


def _ods_cell(element: Any) -> Cell:
    text = _ods_text(element)
    number = attribute(element, "value")
    day = attribute(element, "date-value").removesuffix("T00:00:00")
    return _number(text or number, float(number)) if number else Cell(text or day, day or text)
