"""CSV and TSV, as spreadsheets save them: a record for each row, streamed."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import StringIO
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import IO, NamedTuple, TextIO

from graphsvc_core.errors import InputError
from graphsvc_core.records import Failure
from graphsvc_ingest.readers.compression import checked_size, open_bytes, suffix_of
from graphsvc_ingest.readers.decoding import has_undecoded_bytes, open_text, warner
from graphsvc_ingest.readers.records import folded
from graphsvc_ingest.readers.tabular.jsonl import MAX_LINE_CHARACTERS, Line, limited_lines

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"
_SAMPLE_CHARACTERS = 1 << 18
SAMPLE_ROWS = 60  # the header must be among them
_ERROR_PAGE = re.compile(r'\s*(?:<!doctype|<html|<\?xml|\{\s*")', re.I)
_CLOSING_FENCE = ["```"]  # of a table that was copied out of a chat
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?$', re.I)


class _Layout(NamedTuple):
    """Layouts compare by how well they fit."""

    known_columns: int
    fit: tuple[bool, float, int]
    delimiter: str
    header_row: int


class Table(NamedTuple):
    """An open file, and how it is written."""

    text: TextIO
    delimiter: str
    is_quoted: bool
    header_row: int

    def rows(self) -> Iterator[tuple[list[str] | None, int]]:
        """Yield, from the top, the cells of each row, or `None` for a malformed one; and its first line."""
        self.text.seek(0)
        return _rows(self.text, self.delimiter, is_quoted=self.is_quoted)


def read_rows(path: Path, known: Sequence[str]) -> Iterator[Line]:
    """Yield the rows of a file that holds one tidy table."""
    with table_at(path, known, warner(path)) as table:
        yield from tidy_rows(table, str(path), warner(path))


@contextmanager
def table_at(path: Path, known: Sequence[str], warn: Callable[[str], None]) -> Iterator[Table]:
    checked_size(path)
    with open_bytes(path) as file, table_in(file, "\t" if suffix_of(path) == ".tsv" else ",", known, warn) as table:
        yield table


@contextmanager
def table_in(file: IO[bytes], usual: str, known: Sequence[str], warn: Callable[[str], None]) -> Iterator[Table]:
    """`usual` is the separator that the file's name suggests. The header is the row that has most of `known`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    with open_text(file, warn) as text:
        sample = text.read(_SAMPLE_CHARACTERS)
        if _ERROR_PAGE.match(sample):
            raise InputError("it holds a web page or JSON, and no table. Export it again.")
        layout = _layout(sample, usual, set(map(folded, known)))
        text.seek(0)
        is_quoted = layout.delimiter not in ("\t", _NO_DELIMITER) or _quotes_pair_up(text, layout.delimiter)
        yield Table(text, layout.delimiter, is_quoted, layout.header_row)


def tidy_rows(table: Table, name: str, warn: Callable[[str], None]) -> Iterator[Line]:
    """Yield each row under the header as a dictionary of all columns, in their order."""
    rows = table.rows()
    above = [cells for cells, _ in islice(rows, table.header_row) if cells and any(cells)]
    header = next(rows, ([], 0))[0]
    if header is None:
        raise InputError("its header has a quotation mark that is not closed.")
    if any(map(has_undecoded_bytes, header)):
        raise InputError("its header holds bytes that are not UTF-8. Save the file as UTF-8.")
    if data := sum(sum(map(bool, cells)) >= max(min(len(header), 3), 2) for cells in above):
        warn(f"the header was found under {data} rows of cells, which are left out.")
    names = distinct_names(header)
    for cells, number in rows:
        place = f"{name}:{number}"
        if fault := _fault(cells, len(header)):
            yield Line(Failure(place, "bad_csv", f"{place}: {fault}"), place)
        elif cells and any(cells) and cells not in (header, _CLOSING_FENCE):
            yield Line(dict(zip(names, [*cells, *[""] * len(names)], strict=False)), place)


def _fault(cells: list[str] | None, width: int) -> str | None:
    if cells is None:
        return 'a quoted cell in this row does not end properly. Write a " inside a cell as "".'
    if any(cells[width:]):
        return f"the row has {len(cells)} cells, and the header {width}. Put a cell that holds the separator in quotes."
    if any(map(has_undecoded_bytes, cells)):
        return "the row holds bytes that are not UTF-8. Save the file as UTF-8."
    return None


def _rows(file: TextIO, delimiter: str, *, is_quoted: bool = True) -> Iterator[tuple[list[str] | None, int]]:
    """The cells of each row, or `None` for a malformed one, and its first line."""
    lines = (line.strip("\ufeff\x1a") for line in limited_lines(file))
    reader = csv.reader(
        lines, delimiter=delimiter, skipinitialspace=True, strict=True, quotechar='"' if is_quoted else None
    )
    while True:
        number = reader.line_num + 1
        try:
            yield [cell.strip() for cell in next(reader)], number
        except StopIteration:
            return
        except csv.Error:
            if reader.line_num > number:  # then nothing says where the next row begins
                raise InputError(
                    f"a quoted cell that begins on line {number} does not end properly, so the rest was not read. "
                    'Close it, and write a " inside a cell as "".'
                ) from None
            yield None, number


def _quotes_pair_up(file: TextIO, delimiter: str) -> bool:
    """Many writers of tab-separated files never quote, and then a quotation mark is just a character."""
    with suppress(InputError):
        rows = (cells for cells, _ in _rows(file, delimiter))
        return all(cells is not None and not any("\t" in cell and "\n" in cell for cell in cells) for cells in rows)
    return False


def _sample_rows(sample: str, delimiter: str) -> list[list[str]]:
    rows = []
    with suppress(InputError):  # the sample may end within a cell
        is_quoted = (
            delimiter != "\t" or len(sample) == _SAMPLE_CHARACTERS or _quotes_pair_up(StringIO(sample), delimiter)
        )
        for cells, _ in islice(_rows(StringIO(sample), delimiter, is_quoted=is_quoted), SAMPLE_ROWS):
            rows.append(cells or [])
    return rows


def _layout(sample: str, usual: str, known: set[str]) -> _Layout:
    stated = _STATED_DELIMITER.match(sample.partition("\n")[0])
    delimiters = [stated[1]] if stated and stated[1] in _DELIMITERS else [usual, *_DELIMITERS]
    layouts = []
    for delimiter in delimiters:
        rows = _sample_rows(sample, delimiter)
        if stated:
            rows[0] = []
        at, matches = find_header(rows, known)
        widths = Counter(len(cells) for cells in rows[at:] if any(cells))
        width = len(rows[at]) if rows else 0
        layouts.append(_Layout(matches, (width > 1, widths[width] / max(widths.total(), 1), width), delimiter, at))
    best = max(layouts, key=lambda layout: layout[:2])
    return best if best.fit[0] else best._replace(delimiter=_NO_DELIMITER)  # in one column, a comma is text


def find_header(rows: list[list[str]], known: set[str]) -> tuple[int, int]:
    """The first row with the most known names, else the first that is about as full as most; and how many it knows."""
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
    # Above a fuller row of words, "Subject, Fleet list" is a title.
    if (
        rows
        and filled[plausible] > 2
        and not any(character.isdigit() for cell in rows[plausible] for character in cell)
    ):
        matches = [
            0 if at < plausible and count == 1 and filled[at] == 2 else count for at, count in enumerate(matches)
        ]
    at = max(range(len(rows)), key=lambda at: (matches[at], matches[at] and filled[at]), default=0)
    return at if any(matches) else plausible, max(matches, default=0)


def distinct_names(header: Sequence[str]) -> list[str]:
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        names[f"{name or 'column'} {number}" if not name or name in names else name] = None
    return list(names)
