"""CSV and TSV, as spreadsheets save them: a record for each row, streamed."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import NamedTuple, TextIO

from graphsvc_core.errors import InputError
from graphsvc_core.records import Failure
from graphsvc_ingest.readers.compression import checked_size, suffix_of
from graphsvc_ingest.readers.decoding import has_undecoded_bytes, open_text
from graphsvc_ingest.readers.records import folded
from graphsvc_ingest.readers.tabular.jsonl import MAX_LINE_CHARACTERS, Line, limited_lines

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_SAMPLE_CHARACTERS = 1 << 18
_SAMPLE_ROWS = 60  # the header must be among them
_ERROR_PAGE = re.compile(r'\s*(?:<!doctype|<html|<\?xml|\{\s*")', re.I)
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?$', re.I)

log = logging.getLogger("graphsvc.readers")


class _Layout(NamedTuple):
    """Layouts compare by how well they fit."""

    known_columns: int
    fit: tuple[bool, float, int]
    delimiter: str
    header_row: int


def read_rows(path: Path, known: Sequence[str]) -> Iterator[Line]:
    """Each row as a dictionary of all columns, in their order. The header is the row that has most of `known`."""
    checked_size(path)
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    with open_text(path) as file:
        sample = file.read(_SAMPLE_CHARACTERS)
        if _ERROR_PAGE.match(sample):
            raise InputError("it holds a web page or JSON, and no table. Export it again.")
        layout = _layout(sample, suffix_of(path), {folded(name) for name in known})
        file.seek(0)
        rows = _rows(file, layout.delimiter)
        above = [cells for cells, _ in islice(rows, layout.header_row) if cells and any(cells)]
        header = next(rows, ([], 0))[0]
        if header is None:
            raise InputError("its header has a quotation mark that is not closed.")
        if any(map(has_undecoded_bytes, header)):
            raise InputError("its header holds bytes that are not UTF-8. Save the file as UTF-8.")
        if data := sum(sum(map(bool, cells)) >= max(min(len(header), 3), 2) for cells in above):
            log.warning("%s: the header was found under %d rows of cells, which are left out.", path, data)
        names = _distinct(header)
        for cells, number in rows:
            place = f"{path}:{number}"
            if fault := _fault(cells, len(header)):
                yield Line(Failure(place, "bad_csv", f"{place}: {fault}"), place)
            elif cells and any(cells) and cells != header:
                yield Line(dict(zip(names, [*cells, *[""] * len(names)], strict=False)), place)


def _fault(cells: list[str] | None, width: int) -> str | None:
    if cells is None:
        return 'a quoted cell in this row does not end properly. Write a " inside a cell as "".'
    if any(cells[width:]):
        return f"the row has {len(cells)} cells, and the header {width}. Put a cell that holds the separator in quotes."
    if any(map(has_undecoded_bytes, cells)):
        return "the row holds bytes that are not UTF-8. Save the file as UTF-8."
    return None


def _rows(file: TextIO, delimiter: str) -> Iterator[tuple[list[str] | None, int]]:
    """The cells of each row, or `None` for a malformed one, and its first line."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in limited_lines(file):
            taken.append(line.strip("\ufeff\x1a"))
            yield taken[-1]

    reader = _reader(lines(), delimiter, strict=True)
    number, width = 1, 0
    while True:
        try:
            cells: list[str] | None = next(reader)
        except StopIteration:
            return
        except csv.Error:
            cells = None
        if delimiter == "\t" and len(taken) > 1 and all(line.count("\t") + 1 == width > 1 for line in taken):
            cells = None  # whole rows, between two quotes that only happen to pair up
        if cells is not None:
            width = len(cells) or width
            yield [cell.strip() for cell in cells], number
        elif delimiter in ("\t", _NO_DELIMITER):  # many writers of these never quote, so a quote is just a character
            yield from (([cell.strip() for cell in line.split(delimiter)], at) for at, line in enumerate(taken, number))
        elif re.search(r'" +(?:$|[,;|])', "".join(taken)) and "".join(taken).count('"') % 2 == 0:
            yield [cell.strip() for cell in next(_reader(iter(taken), delimiter, strict=False))], number
        else:
            yield None, number
            yield from ((_whole_row(line, delimiter, width), at) for at, line in enumerate(taken[1:], number + 1))
        number += len(taken)
        taken.clear()


def _whole_row(line: str, delimiter: str, width: int) -> list[str] | None:
    """A line that an unclosed quote swallowed, if it is a row by itself and not the rest of a cell."""
    with suppress(csv.Error):
        cells = [cell.strip() for cell in next(_reader(iter([line]), delimiter, strict=True), [])]
        return cells if len(cells) == width or not any(cells) else None
    return None


def _reader(lines: Iterator[str], delimiter: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _layout(sample: str, suffix: str, known: set[str]) -> _Layout:
    stated = _STATED_DELIMITER.match(sample.partition("\n")[0])
    usual = "\t" if suffix == ".tsv" else ","
    delimiters = [stated[1]] if stated and stated[1] in _DELIMITERS else [usual, *_DELIMITERS]
    layouts = []
    for delimiter in delimiters:
        rows = [cells or [] for cells, _ in islice(_rows(StringIO(sample), delimiter), _SAMPLE_ROWS)]
        if stated:
            rows[0] = []
        layouts.append(_best_header(rows, delimiter, known))
    best = max(layouts, key=lambda layout: layout[:2])
    return best if best.fit[0] else best._replace(delimiter=_NO_DELIMITER)  # in one column, a comma is text


def _best_header(rows: list[list[str]], delimiter: str, known: set[str]) -> _Layout:
    """The first row with the most known names; else the first that is about as full as the fullest."""
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = median_low([count for count in filled if count] or [0])
    # A data frame's index has no name.
    named = [
        count + (len(cells) == usual > 1 and not cells[0] and all(cells[1:]))
        for count, cells in zip(filled, rows, strict=True)
    ]
    plausible = next((at for at, count in enumerate(named) if count and count >= usual - (usual > 3)), 0)
    # Under a plausible header, a cell that says "title" is data; and so is any row once the table has begun.
    matches = [len(known.intersection(map(folded, cells))) for cells in rows]
    begun = next((at for at in range(plausible + 1, len(rows)) if min(named[at - 1 : at + 1]) >= usual), len(rows))
    matches = [count if at <= plausible or (count > 1 and at <= begun) else 0 for at, count in enumerate(matches)]
    at = max(range(len(rows)), key=lambda at: (matches[at], matches[at] and filled[at]), default=0)
    at = at if any(matches) else plausible
    widths = Counter(len(cells) for cells in rows[at:] if any(cells))
    width = len(rows[at]) if rows else 0
    return _Layout(max(matches, default=0), (width > 1, widths[width] / max(widths.total(), 1), width), delimiter, at)


def _distinct(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[f"{name or 'column'} {number}" if not name or name in names else name] = None
    return list(names)
