"""Whether some rows of a sheet begin with a header, and what that calls each column."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from graphsvc_ingest.english import is_known
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.records import folded
from graphsvc_ingest.readers.tabular.csv_file import distinct_names
from graphsvc_ingest.readers.tabular.sheets import Cell
from graphsvc_ingest.resolution.names.given_names import is_given_name

_ADDRESS = re.compile(r"\S+@\S+\.\w+|https?://\S+")
_FULL_NAME = re.compile(r"([A-Z][a-z]+) [A-Z][\w'-]+")
_UNIT_CHARACTERS = 12
_FORM_ROWS = 6  # fewer, in two columns, are labels with their values unless something shows a header


class Header(NamedTuple):
    """It takes `height` rows. `written` has an empty text for a column with no name."""

    written: list[str]
    names: list[str]
    height: int
    first_row: list[str]
    upper: bool  # whether its first row groups the columns of its second


def texts_of(cells: Sequence[Cell]) -> list[str]:
    return [cell.text for cell in cells[: max(filled(cells), default=-1) + 1]]


def filled(cells: Sequence[Cell]) -> list[int]:
    return [at for at, cell in enumerate(cells) if cell.text]


def figures(cells: Sequence[Cell]) -> set[int]:
    """Return the columns with a number or a date."""
    return {at for at, cell in enumerate(cells) if cell.text and (cell.value != cell.text or cell.text[0].isdigit())}


def header_of(rows: Sequence[list[Cell]], known: set[str], *, needs_proof: bool) -> Header | None:
    """Return the header that the rows begin with. A sheet's first table gets the benefit of the doubt."""
    if len(rows) < 2:
        return None
    upper = len(rows) > 2 and _groups(rows[0], rows[1]) and _is_header(rows[1], rows[2:], known, needs_proof=True)
    if not upper and not _is_header(rows[0], rows[1:], known, needs_proof=needs_proof):
        return None
    height = 1 + upper
    names = blocks.column_names([texts_of(cells) for cells in rows[:height]])
    if len(rows) > height + 1 and _has_units(rows[height], rows[height + 1 :]):
        units = (text.strip("()[]") for text in texts_of(rows[height]))
        names = [f"{name} ({unit})" if unit else name for name, unit in zip_longest(names, units, fillvalue="")]
        height += 1
    return Header(names, distinct_names(names), height, texts_of(rows[0]), upper)


def _is_header(cells: list[Cell], rows: Sequence[list[Cell]], known: set[str], *, needs_proof: bool) -> bool:
    places = filled(cells)
    body = [row for row in rows if len(filled(row)) > 1]
    # Years may name columns, but other numbers seldom do.
    numbers = sum(not isinstance(cell.value, str) and not 1900 < cell.value < 2100 for cell in cells)
    if (len(places) < 2 and not (places == [1] and body)) or not body or 2 * numbers >= len(places):
        return False
    if _is_bold(cells) and not _is_bold(body[0]):
        return True
    is_form = all(row[0].text.endswith(":") or row[0].is_bold for row in (cells, *body)) and len(places) == 2
    if is_form or any(_is_like_column(cells[at], at, body) for at in places):
        return False
    if any(map(blocks.NO_FIGURE.match, texts_of(cells))) and needs_proof:
        return False
    worded = [at for at in places if at not in figures(cells)]
    if any(_is_of_figures(at, body) for at in worded) or not known.isdisjoint(map(folded, texts_of(cells))):
        return True
    if needs_proof:
        return False
    return max(len(filled(row)) for row in (cells, *body)) > 2 or (len(body) + 1 >= _FORM_ROWS and _is_even(body))


def _is_like_column(cell: Cell, at: int, body: Sequence[list[Cell]]) -> bool:
    """Whether a cell is of the kind of those under it: an address, a person's name, a code, or one of their values."""
    column = [row[at].text for row in body if at in filled(row)]
    if _ADDRESS.fullmatch(cell.text) or column.count(cell.text) > 1:
        return True
    if name := _FULL_NAME.fullmatch(cell.text):
        is_person = is_given_name(name[1].lower()) and not all(map(is_known, cell.text.lower().split()))
        return is_person and 2 * sum(bool(_FULL_NAME.fullmatch(text)) for text in column) > len(column)
    shape = re.sub(r"\d+", "0", cell.text)
    is_code = shape != cell.text and isinstance(cell.value, str)
    return is_code and 2 * sum(re.sub(r"\d+", "0", text) == shape for text in column) > len(column)


def _is_of_figures(at: int, body: Sequence[list[Cell]]) -> bool:
    column = [row for row in body if at in filled(row) and not blocks.NO_FIGURE.match(row[at].text)]
    return bool(column) and sum(at in figures(row) for row in column) >= 0.7 * len(column)


def _is_even(body: Sequence[list[Cell]]) -> bool:
    """The values of a form are of mixed kinds, and those of a table's column of one."""
    return len({bool(figures(row[1:])) for row in body}) == 1


def _is_bold(cells: list[Cell]) -> bool:
    return all(cell.is_bold for cell in cells if cell.text)


def _groups(upper: list[Cell], lower: list[Cell]) -> bool:
    """Whether a row has names that each stand over several of the next, as 2024 does over Loads and Tonnes."""
    above, below = texts_of(upper), texts_of(lower)
    spans = any(not "".join(above[at + 1 : at + 2]) and at + 1 in filled(lower) for at in filled(upper) if at)
    return spans and (not above[0] or below[0] in ("", above[0]))


def _has_units(cells: list[Cell], body: Sequence[list[Cell]]) -> bool:
    places = filled(cells)
    return not figures(cells) and all(
        len(cells[at].text) <= _UNIT_CHARACTERS
        and not blocks.NO_FIGURE.match(cells[at].text)
        and _is_of_figures(at, body)
        for at in places
    )
