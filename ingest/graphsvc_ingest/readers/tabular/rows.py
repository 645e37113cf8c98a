"""The rows of a table or of a workbook's sheets, as records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_core.records import Failure
from graphsvc_core.text.values import Conventions
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.folders import File
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.records import (
    ID_FIELDS,
    NO_TEXT,
    TEXT_FIELDS,
    TITLE_FIELDS,
    ReadOptions,
    field_named,
    folded,
)
from graphsvc_ingest.readers.tabular.csv_file import Table, table_at, table_in, tidy_rows
from graphsvc_ingest.readers.tabular.jsonl import Line

if TYPE_CHECKING:
    from graphsvc_ingest.readers.tabular.regions import TableRow
    from graphsvc_ingest.readers.tabular.sheets import Cell

_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0{1,2}")  # three zeros may be a thousand
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")
_COUNTER = re.compile(r"\d{0,3}")  # an id that nobody would search for


class Record(NamedTuple):
    """`fields` may be a `Failure`. `label` names a record without an id within its file, such as `row-3`."""

    fields: Any
    place: str
    label: str
    options: ReadOptions


def table_records(file: File, context: Context) -> Iterator[Record]:
    """A row's text is its column of text, and then its other cells; with --text-field, that column alone."""
    with table_at(file.path, _known(file.options), context.warn) as table:
        yield from _table_records(_rows_of(table, str(file.path), file.options, context), file, context)


def _rows_of(table: Table, name: str, options: ReadOptions, context: Context) -> Iterable[Line]:
    """Each has a dictionary of cells, a `Failure`, or the text of the lines that are no records."""
    from graphsvc_ingest.readers.tabular.csv_regions import untidy_rows

    return untidy_rows(table, name, _known(options)) or tidy_rows(table, name, context.warn)


def _table_records(rows: Iterable[Line], file: File, context: Context) -> Iterator[Record]:
    options = file.options
    has_rows = False
    for number, (row, place, _) in enumerate(rows, 1):
        if isinstance(row, Failure):
            yield Record(row, place, "", options)
            continue
        if isinstance(row, str):
            yield Record({NO_TEXT: blocks.paragraph(row)}, place, "notes", _as_plain_text(options))
            continue
        has_rows = True
        id, title, text = _columns(tuple(row), options.id_field, options.title_field, options.text_field)
        record = {name: cell for name, cell in row.items() if cell}
        if _ROUNDED_NUMBER.fullmatch(record.get(id, "")):
            message = f"{place}: a spreadsheet has rounded the id to {record[id]}. Save that column as text."
            yield Record(Failure(place, InputError.code, message), place, "", options)
            continue
        if whole := _WHOLE_NUMBER.fullmatch(record.get(id, "")):
            record[id] = whole[1]
        if options.text_field and text not in record and title not in record:
            context.warn(f"row {number} has no {text!r}, and is left out.")
            continue
        said = {text, title, id * bool(_COUNTER.fullmatch(record.get(id, "")))} if text else set()
        others = "" if options.text_field else blocks.fields(pair for pair in record.items() if pair[0] not in said)
        record[text or NO_TEXT] = blocks.joined([row.get(text, ""), others])
        yield Record(record, place, f"row-{number}", replace(options, text_field=text or NO_TEXT))
    if file.status.st_size and not has_rows:
        context.warn("it has no rows under its header.")


def sheet_records(file: File, context: Context) -> Iterator[Record]:
    """Sheets number their rows alike, so a column gives ids only if --id-field names it.

    What stands above a sheet's first row, such as "in thousands of euros", is a record too: `row-0`. Its other text,
    such as totals and text boxes, is one more: `notes`.
    """
    options = file.options
    plainly = _as_plain_text(options)
    with file.path.open("rb") as opened:
        for sheet, parts in _sheets(opened, context, options):
            place = f"{file.path}: sheet {sheet!r}"
            lines: list[str] = []
            number = 0
            for part in chain(parts, [None]):
                if isinstance(part, str):
                    lines.append(part)
                    continue
                if lines and not (part and number):
                    fields = {NO_TEXT: blocks.paragraph("\n".join(lines)), "metadata": {"sheet": sheet}}
                    yield Record(fields, place, f"{sheet}/{'notes' if number else 'row-0'}", plainly)
                    lines = []
                if part:
                    number += 1
                    fields = _row_fields(sheet, part, options, context)
                    yield Record(fields, f"{place}, row {number}", f"{sheet}/row-{number}", plainly)


def _as_plain_text(options: ReadOptions) -> ReadOptions:
    return replace(options, id_field=None, title_field=None, text_field=NO_TEXT)


def _row_fields(sheet: str, row: "TableRow", options: ReadOptions, context: Context) -> dict[str, Any]:
    id, title, text = _sheet_columns(tuple(row.names), options.id_field, options.title_field, options.text_field)
    if (options.id_field and not id) or (options.text_field and not text):
        context.warn(f"the sheet {sheet!r} lacks the column that --id-field or --text-field names.")
    cells = _named_cells(row)
    values = {name: cell.value for name, cell in cells.items() if name not in (id, title, text) and not cell.is_struck}
    return {
        "id": cells[id].text if id in cells else None,
        "title": cells[title].text if title in cells else None,
        NO_TEXT: cells[text].text if text in cells else _row_line(row),
        "metadata": {"sheet": sheet} | row.setting | values,
    }


def _named_cells(row: "TableRow") -> dict[str, "Cell"]:
    names = row.names + [f"column {at + 1}" for at in range(len(row.names), len(row.cells))]
    return {name: cell for name, cell in zip(names, row.cells, strict=False) if cell.text}


def _row_line(row: "TableRow") -> str:
    line = blocks.fields([*row.setting.items(), *((name, cell.text) for name, cell in _named_cells(row).items())])
    comments = (blocks.fields([("Comment", cell.comment)]) for cell in row.cells if cell.comment)
    return " ".join([line, *comments])


def noting_dates(records: Iterator[Record], context: Context) -> Iterator[Record]:
    """Warns of each column whose dates could be day-first or month-first."""
    columns = defaultdict[str, Conventions](Conventions)
    for record in records:
        for name, value in record.fields.items() if isinstance(record.fields, dict) else ():
            for key, own in value.items() if name == "metadata" and isinstance(value, dict) else [(name, value)]:
                if isinstance(own, str) and own[:1].isdigit():
                    columns[key].see(own)
        yield record
    for name, seen in columns.items():
        if seen.doubtful and seen.day_first is None:
            context.warn(
                f"the dates of {name!r}, such as {seen.doubtful}, could be day-first or month-first, so "
                "filters will not guess at them. Save them as YYYY-MM-DD."
            )


def read_table(file: IO[bytes], context: Context) -> blocks.Read:
    """As one text, where it is attached to a mail."""
    with table_in(file, ",", _known(ReadOptions()), context.warn) as table:
        rows = [row for row, _, _ in _rows_of(table, "", ReadOptions(), context)]
    if broken := [row.message for row in rows if isinstance(row, Failure)]:
        context.warn(f"line {broken[0].lstrip(':')}")
    lines = [blocks.fields(row.items()) for row in rows if isinstance(row, dict)]
    return blocks.Read("", "\n".join([*lines, *(row for row in rows if isinstance(row, str))]))


def read_workbook(file: IO[bytes], context: Context) -> blocks.Read:
    """Likewise."""
    made = []
    for sheet, parts in _sheets(file, context, ReadOptions()):
        lines = (part if isinstance(part, str) else _row_line(part) for part in parts)
        made += [blocks.heading(2, sheet), blocks.paragraph("\n".join(lines))]
    return blocks.Read("", blocks.joined(made))


def _sheets(
    file: IO[bytes], context: Context, options: ReadOptions
) -> Iterator[tuple[str, Iterator["TableRow | str"]]]:
    """Yield each sheet's name, with the rows of its tables and its other lines."""
    from graphsvc_ingest.readers.tabular.regions import TableRow, parts_of
    from graphsvc_ingest.readers.tabular.sheets import Sheet, sheets_in

    def parts(sheet: Sheet) -> Iterator[TableRow | str]:
        in_doubt = 0
        for part in parts_of(sheet.rows, set(map(folded, _known(options)))):
            in_doubt += not isinstance(part, TableRow) and part.in_doubt
            yield part if isinstance(part, TableRow) else part.line
        yield from sheet.asides
        if in_doubt > 1:
            context.warn(
                f"{in_doubt:,} rows of the sheet {sheet.name!r} seem to have no header, and are kept as text with no "
                "fields. If they have one, set it in bold."
            )

    return ((sheet.name, parts(sheet)) for sheet in sheets_in(file, context))


@lru_cache(maxsize=64)
def _sheet_columns(names: tuple[str, ...], id: str | None, title: str | None, text: str | None) -> tuple[str, ...]:
    return field_named(names, id, ()), field_named(names, title, TITLE_FIELDS), field_named(names, text, ())


def _known(options: ReadOptions) -> list[str]:
    flagged = (options.id_field, options.title_field, options.text_field)
    return [*filter(None, flagged), *ID_FIELDS, *TITLE_FIELDS, *TEXT_FIELDS]


@lru_cache(maxsize=64)
def _columns(names: tuple[str, ...], *flagged: str | None) -> tuple[str, str, str]:
    """Return the columns of the id, the title and the text, which flags may name. One that is lacking is empty."""
    flags = dict(zip(("id", "title", "text"), flagged, strict=True))
    id, title, text = found = list(
        map(field_named, [names] * 3, flags.values(), (ID_FIELDS, TITLE_FIELDS, TEXT_FIELDS))
    )
    for (part, flag), column in zip(flags.items(), found, strict=True):
        if flag and not column:
            raise InputError(
                f"it has no column {flag!r} (its columns: {', '.join(names[:12])[:300]}). Check --{part}-field."
            )
    return id, title, text
