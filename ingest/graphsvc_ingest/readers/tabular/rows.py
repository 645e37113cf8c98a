"""The rows of a table or of a workbook's sheets, as records."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, islice, tee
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
from graphsvc_ingest.readers.tabular.csv_file import SAMPLE_ROWS, distinct_names, find_header, read_rows, rows_in

if TYPE_CHECKING:
    from graphsvc_ingest.readers.tabular.sheets import Cell, Row

_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0{1,2}")  # three zeros may be a thousand
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")
_NO_NAME = re.compile(
    r"(?i:n/?a|tb[adc]|none|unknown|absent|missing|pending|yes|no|[-–?x])$"
)  # what stands for a figure
_COUNTER = re.compile(r"\d{0,3}")  # an id that nobody would search for


class Record(NamedTuple):
    """`fields` may be a `Failure`. `label` names a record without an id within its file, such as `row-3`."""

    fields: Any
    place: str
    label: str
    options: ReadOptions


def table_records(file: File, context: Context) -> Iterator[Record]:
    """A row's text is its column of text, and then its other cells; with --text-field, that column alone."""
    options = file.options
    columns = None
    for number, (row, place, _) in enumerate(read_rows(file.path, _known(options), context.warn), 1):
        if isinstance(row, Failure):
            yield Record(row, place, "", options)
            continue
        id, title, text = columns = columns or _columns(list(row), options)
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
    if file.status.st_size and not columns:
        context.warn("it has no rows under its header.")


def sheet_records(file: File, context: Context) -> Iterator[Record]:
    """Sheets number their rows alike, so a column gives ids only if --id-field names it.

    What stands above a sheet's header, such as "in thousands of euros", is a record too: `row-0`.
    """
    options = file.options
    with file.path.open("rb") as opened:
        for sheet, above, rows in _tables(opened, context, _known(options)):
            place = f"{file.path}: sheet {sheet!r}"
            plainly = replace(options, id_field=None, text_field=NO_TEXT)
            if above:
                yield Record({NO_TEXT: above, "metadata": {"sheet": sheet}}, place, f"{sheet}/row-0", plainly)
            for number, (names, row) in enumerate(rows, 1):
                id, title, text = _sheet_columns(
                    tuple(names), options.id_field, options.title_field, options.text_field
                )
                if (options.id_field and not id) or (options.text_field and not text):
                    context.warn(f"the sheet {sheet!r} lacks the column that --id-field or --text-field names.")
                cells = dict(zip(names + [f"column {at + 1}" for at in range(len(names), len(row))], row, strict=False))
                shown = {name: cell.text for name, cell in cells.items() if cell.text}
                values = {name: cells[name].value for name in shown if name not in (id, title, text)}
                record = {
                    "id": shown.get(id),
                    "title": shown.get(title),
                    NO_TEXT: shown.get(text) or blocks.fields(shown.items()),
                    "metadata": {"sheet": sheet} | values,
                }
                yield Record(
                    record, f"{place}, row {number}", f"{sheet}/row-{number}", replace(plainly, title_field=None)
                )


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
    rows = [row for row, _, _ in rows_in(file, "", ",", _known(ReadOptions()), context.warn)]
    if broken := [row.message for row in rows if isinstance(row, Failure)]:
        context.warn(f"line {broken[0].lstrip(':')}")
    return blocks.Read("", "\n".join(blocks.fields(row.items()) for row in rows if isinstance(row, dict)))


def read_workbook(file: IO[bytes], context: Context) -> blocks.Read:
    """Likewise."""
    parts = []
    for sheet, above, rows in _tables(file, context, _known(ReadOptions())):
        lines = (blocks.row_line(names, [cell.text for cell in row]) for names, row in rows)
        parts += [blocks.heading(2, sheet), above, blocks.paragraph("\n".join(lines))]
    return blocks.Read("", blocks.joined(parts))


def _tables(file: IO[bytes], context: Context, known: list[str]) -> Iterator[tuple[str, str, Iterator[Any]]]:
    """Each sheet's name, the text above its header, and each row with the names of its columns."""
    from graphsvc_ingest.readers.tabular.sheets import sheets_in

    for sheet, rows in sheets_in(file, context.warn):
        first = list(islice(rows, SAMPLE_ROWS))
        texts = [[cell.text for cell in row.cells] for row in first]
        at, matches = find_header(texts, set(map(folded, known)))
        width = max((sum(map(bool, row)) for row in texts), default=0)
        # A few keys, each with its value.
        is_form = (
            width == 2
            and len(first) < 6
            and not matches
            and not all(_figures(row.cells) for row in first[at + 1 : at + 3])
        )
        if len(first) > at + 1 and width > 1 and not is_form and _could_be_header(first[at].cells):
            above = "\n".join(blocks.row_line((), row) for row in texts[:at])
            yield sheet, above, _under(texts[at], chain(first[at + 1 :], rows))
        else:
            yield sheet, blocks.table([[cell.text for cell in row.cells] for row in chain(first, rows)]), iter(())


def _under(header: list[str], rows: Iterator["Row"]) -> Iterator[tuple[list[str], list["Cell"]]]:
    """Another table may begin after a gap: with a row of words, where the row under it has figures."""
    names = distinct_names(header)
    is_after_gap = False
    current, ahead = tee(rows)
    for (cells, has_gap), below in zip(current, chain(islice(ahead, 1, None), [None]), strict=False):
        texts = [cell.text for cell in cells]
        figures = _figures(cells)
        filled = {at for at, text in enumerate(texts) if text}
        is_after_gap = is_after_gap or has_gap
        if (
            is_after_gap
            and below
            and len(filled) > 1
            and not figures
            and not any(map(_NO_NAME.match, texts))
            and filled & _figures(below.cells)
        ):
            header = texts
            names = distinct_names(texts)
        elif texts != header:
            yield names, cells
        is_after_gap &= len(filled) == 1  # a title may stand between


def _figures(cells: list["Cell"]) -> set[int]:
    return {at for at, cell in enumerate(cells) if cell.text and (cell.value != cell.text or cell.text[0].isdigit())}


def _could_be_header(cells: list["Cell"]) -> bool:
    """Years may name columns, but other numbers seldom do."""
    numbers = sum(not isinstance(cell.value, str) and not 1900 < cell.value < 2100 for cell in cells)
    return 2 * numbers < sum(bool(cell.text) for cell in cells)


@lru_cache(maxsize=64)
def _sheet_columns(names: tuple[str, ...], id: str | None, title: str | None, text: str | None) -> tuple[str, ...]:
    return field_named(names, id, ()), field_named(names, title, TITLE_FIELDS), field_named(names, text, ())


def _known(options: ReadOptions) -> list[str]:
    flagged = (options.id_field, options.title_field, options.text_field)
    return [*filter(None, flagged), *ID_FIELDS, *TITLE_FIELDS, *TEXT_FIELDS]


def _columns(names: list[str], options: ReadOptions) -> tuple[str, str, str]:
    """Those of the id, the title and the text; empty for one that the table lacks."""
    flags = {"id": options.id_field, "title": options.title_field, "text": options.text_field}
    id, title, text = found = list(
        map(field_named, [names] * 3, flags.values(), (ID_FIELDS, TITLE_FIELDS, TEXT_FIELDS))
    )
    for (part, flag), column in zip(flags.items(), found, strict=True):
        if flag and not column:
            raise InputError(
                f"it has no column {flag!r} (its columns: {', '.join(names[:12])[:300]}). Check --{part}-field."
            )
    return id, title, text
