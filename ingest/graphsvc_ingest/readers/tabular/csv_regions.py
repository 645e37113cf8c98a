"""A CSV file that was saved from a sheet with more than one tidy table: totals, units, sections or further tables."""

from collections.abc import Sequence
from itertools import islice

from graphsvc_core.errors import InputError
from graphsvc_core.text.values import number_of
from graphsvc_ingest.readers.decoding import has_undecoded_bytes
from graphsvc_ingest.readers.records import ID_FIELDS, TEXT_FIELDS, field_named, folded
from graphsvc_ingest.readers.tabular.csv_file import Table, distinct_names
from graphsvc_ingest.readers.tabular.jsonl import Line
from graphsvc_ingest.readers.tabular.regions import TableRow, Text, parts_of
from graphsvc_ingest.readers.tabular.sheets import Cell, Row

_MOST_CHARACTERS = 2_000_000  # a longer file is an export that nobody laid out, and is streamed


def untidy_rows(table: Table, name: str, known: Sequence[str]) -> list[Line]:
    """Return the rows as dictionaries, and then all other lines as one text. Return nothing for a tidy table."""
    # Usual names help to find a header under a title. Further down, a cell that says "text" is only a value.
    usual_names = set(map(folded, known)) if table.header_row else set()
    parts = list(parts_of(iter(_sheet_rows(table)), usual_names))
    rows = [part for part in parts if isinstance(part, TableRow)]
    texts = [part for part in parts if isinstance(part, Text)]
    if not rows or any(cell.text for row in rows for cell in row.cells[len(row.names) :]):
        return []  # a row with too many cells is a fault that the tidy reading reports
    header, _ = next(islice(table.rows(), table.header_row, None))
    names = distinct_names(header or [])
    holds_records = bool(field_named(names, None, (*ID_FIELDS, *TEXT_FIELDS)))
    has_total = any(text.is_total for text in texts)
    if not has_total and all(_is_plain(row, names, holds_records=holds_records) for row in rows):
        return []
    lines = [Line(_fields(row), f"{name}: row {number}") for number, row in enumerate(rows, 1)]
    if texts:
        lines.append(Line("\n".join(text.line for text in texts), name))
    return lines


def _sheet_rows(table: Table) -> list[Row]:
    """Return the rows as a sheet would give them; or none, if the file is long or has a row that cannot be read."""
    table.text.seek(0)
    whole = table.text.read(_MOST_CHARACTERS)
    if len(whole) == _MOST_CHARACTERS or has_undecoded_bytes(whole):
        return []
    rows = []
    is_after_gap = False
    try:
        for cells, _ in table.rows():
            if cells is None:
                return []
            if any(cells):
                rows.append(Row([_cell(text, table.delimiter) for text in cells], is_after_gap))
            is_after_gap = not any(cells)
    except InputError:
        return []
    is_double_spaced = 2 * sum(row.is_after_gap for row in rows) > len(rows)
    return [Row(row.cells, False) for row in rows] if is_double_spaced else rows


def _cell(text: str, delimiter: str) -> Cell:
    number = number_of(text, decimal_comma=delimiter == ";")
    return Cell(text, text if number is None else float(number))


def _is_plain(row: TableRow, names: list[str], *, holds_records: bool) -> bool:
    """Whether a row stands under the file's one header. Where rows have ids or texts, a lone cell heads no section."""
    is_set_apart = "Table" in row.setting or ("Section" in row.setting and not holds_records)
    return row.names == names[: len(row.names)] and not is_set_apart


def _fields(row: TableRow) -> dict[str, str]:
    texts = [cell.text for cell in row.cells] + [""] * len(row.names)
    return row.setting | dict(zip(row.names, texts, strict=False))
