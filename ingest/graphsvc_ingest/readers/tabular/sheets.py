"""XLSX, XLS and ODS: each visible sheet's rows, with values as they are shown. No formula or macro is run."""

import io
import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from datetime import date, time, timedelta
from typing import IO, Any, NamedTuple

from lxml import etree

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.inline import Style, styled
from graphsvc_ingest.readers.office.odt import require_unlocked
from graphsvc_ingest.readers.office.package import OLD_CONTAINER, Package, attribute, opened, tag_of, transitional
from graphsvc_ingest.readers.tabular.number_formats import iso, shown_date, shown_number

MAX_UNPACKED_BYTES = 500_000_000
MAX_CELLS = 20_000_000  # with the empty ones between others

_MERGED = re.compile(rb'mergeCell ref="([A-Z]{1,3}\d{1,7}:[A-Z]{1,3}\d{1,7})"')
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_STYLES: dict[str | None, Style] = {"superscript": "raised", "subscript": "lowered"}
_BLOCK = 1 << 20

Warn = Callable[[str], None]
Merge = tuple[int, int, int]  # a column, and the first and the last row, all from 0


class Cell(NamedTuple):
    """`value` is what a filter compares: a number, an ISO date, or the text."""

    text: str
    value: str | float = ""


class Row(NamedTuple):
    cells: list[Cell]
    is_after_gap: bool


Sheet = tuple[str, Iterator[Row]]


def sheets_in(file: IO[bytes], warn: Warn) -> Iterator[Sheet]:
    """By its content, as exports are often misnamed. A sheet's rows must be taken before the next sheet."""
    is_old, left = file.read(4) == OLD_CONTAINER, MAX_CELLS
    file.seek(0)

    def checked(rows: Iterator[list[Cell]]) -> Iterator[Row]:
        nonlocal left
        is_after_gap = False
        try:
            for row in rows:
                if (left := left - len(row)) < 0:
                    raise InputError(f"it has more than {MAX_CELLS:,} cells. Split it, or save it as CSV.")
                if any(cell.text for cell in row):
                    yield Row(row, is_after_gap)
                is_after_gap = not any(cell.text for cell in row)
        except InputError:
            raise
        except Exception as error:  # each library has errors of its own
            raise InputError(f"it is damaged ({type(error).__name__}). Save it again.") from None

    for name, rows in _xls(file) if is_old else _zipped(file, warn):
        if rows is None:
            warn(f"the hidden sheet {name!r} was left out.")
        else:
            yield name, checked(rows)


def _zipped(file: IO[bytes], warn: Warn) -> Iterator[tuple[str, Iterator[list[Cell]] | None]]:
    with opened(file, "an .xlsx or .ods file") as package:
        if sum(member.file_size for member in package.archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(
                f"it unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB. Split it, or save it as CSV."
            )
        yield from _ods(package) if "content.xml" in package else _xlsx(package, file, warn)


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
    return Cell(text := "" if value is None else str(value).strip(), text)


def _number(text: str, value: float) -> Cell:
    """A code with leading zeros, and a percentage, are what they look like."""
    return Cell(
        text, text if re.match(r"0\d|.*%", text) else int(value) if value % 1 == 0 and abs(value) < 1e15 else value
    )


def _filled(rows: Iterable[list[Cell]], merges: Iterable[Merge]) -> Iterator[list[Cell]]:
    """A cell that spans rows belongs to each."""
    starting, spanning = defaultdict(list), dict[int, tuple[Cell, int]]()
    for column, first, last in merges:
        starting[first].append((column, last))
    for number, row in enumerate(rows):
        for column, (cell, last) in spanning.items() if any(own.text for own in row) else ():
            if number <= last:
                row += [Cell("")] * (column + 1 - len(row))
                row[column] = cell
        spanning |= {column: (row[column], last) for column, last in starting.get(number, ()) if column < len(row)}
        yield row


def _xlsx(package: Package, file: IO[bytes], warn: Warn) -> Iterator[tuple[str, Iterator[list[Cell]] | None]]:
    from openpyxl import load_workbook
    from openpyxl.utils import range_boundaries

    if b"purl.oclc.org" in package.read("_rels/.rels"):
        with zipfile.ZipFile(file := io.BytesIO(), "w") as copy:
            for name in package.archive.namelist():
                copy.writestr(name, transitional(package.archive.read(name)))
    warnings.filterwarnings("ignore", module="openpyxl")  # of parts that it would not save again
    book = load_workbook(file, read_only=True, data_only=True, keep_links=False, rich_text=True)
    with closing(book):
        for sheet in book.worksheets:
            ranges, lacks_values, tail = set[bytes](), False, b""
            with package.archive.open(sheet._worksheet_path) as part:  # a streamed sheet tells of neither
                while block := part.read(_BLOCK):
                    ranges.update(_MERGED.findall(tail + block))
                    lacks_values, tail = lacks_values or bool(_UNCALCULATED.search(tail + block)), block[-60:]
            if lacks_values:
                warn(f"formulas of the sheet {sheet.title!r} have no saved values. Save it from a spreadsheet.")
            sheet.reset_dimensions()
            boxes: list[Any] = [range_boundaries(own.decode()) for own in ranges]
            rows = ([_cell(cell.value, cell.number_format or "General") for cell in row] for row in sheet.iter_rows())
            merges = [(left - 1, top - 1, bottom - 1) for left, top, _, bottom in boxes]
            yield sheet.title, _filled(rows, merges) if sheet.sheet_state == "visible" else None


def _xls(file: IO[bytes]) -> Iterator[tuple[str, Iterator[list[Cell]] | None]]:
    import xlrd

    try:
        book = xlrd.open_workbook(
            file_contents=file.read(), formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception:  # it has many
        raise InputError("it is encrypted or damaged. Save it as .xlsx without a password.") from None

    def cell(own: Any) -> Cell:
        value, form = own.value, book.format_map[book.xf_list[own.xf_index].format_key].format_str or "General"
        if own.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(value, book.datemode)
            value = timedelta(value) if "[h" in form.lower() else moment.time() if value < 1 else moment
        elif own.ctype in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            value = bool(value) if own.ctype == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code.get(value)
        return _cell(value, form)

    for sheet in book.sheets():
        merges = [(left, top, end - 1) for top, end, left, _ in sheet.merged_cells]
        yield (
            sheet.name,
            None if sheet.visibility else _filled((list(map(cell, row)) for row in sheet.get_rows()), merges),
        )


def _ods(package: Package) -> Iterator[tuple[str, Iterator[list[Cell]] | None]]:
    require_unlocked(package)
    tags, hidden = ("{*}table", "{*}table-row", "{*}table-properties"), set()
    with package.archive.open("content.xml") as part:
        events = etree.iterparse(part, ("start", "end"), tag=tags, resolve_entities=False, no_network=True)

        def rows() -> Iterator[list[Cell]]:
            spanning: dict[int, tuple[Cell, int]] = {}
            for event, element in events:
                if event == "end" and tag_of(element) == "table":
                    return
                if event == "end":
                    row, count = _ods_row(element, spanning), int(attribute(element, "number-rows-repeated", "1"))
                    yield from (list(row) for _ in range(count if row else 1))
                    element.getparent().remove(element)

        for event, element in events:
            if tag_of(element) == "table-properties" and attribute(element, "display") == "false":
                hidden.add(attribute(element.getparent(), "name"))
            elif event == "start" and tag_of(element) == "table":
                yield attribute(element, "name"), None if attribute(element, "style-name") in hidden else rows()


def _ods_row(element: Any, spanning: dict[int, tuple[Cell, int]]) -> list[Cell]:
    """`spanning` has, by column, a cell and the number of rows that it has yet to cover."""
    row, column = list[Cell](), 0
    for own in element:
        cell, left = spanning.pop(column, (None, 0))
        if cell is None:
            cell, left = _ods_cell(own), int(attribute(own, "number-rows-spanned", "1"))
        if left > 1:
            spanning[column] = cell, left - 1
        count = min(int(attribute(own, "number-columns-repeated", "1")), 16_384)
        if cell.text and column < 16_384:
            row += [Cell("")] * (column - len(row)) + [cell] * count
        column += count
    return row


def _ods_cell(element: Any) -> Cell:
    for space in element.iter("{*}s", "{*}tab", "{*}line-break"):
        space.text = " "
    text = "\n".join("".join(own.itertext()) for own in element.iterfind("{*}p")).strip()
    number, day = attribute(element, "value"), attribute(element, "date-value").removesuffix("T00:00:00")
    return _number(text or number, float(number)) if number else Cell(text or day, day or text)
