"""What a sheet says of its cells besides their values: which are merged, hidden or never calculated."""

from dataclasses import dataclass, field
from typing import IO, Any

from lxml import etree
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from graphsvc_ingest.readers.office.package import tag_of

MAX_COLUMNS = 16_384

Merge = tuple[int, int, int]  # a column, and the first and the last row


@dataclass
class SheetLayout:
    """Rows and columns count from 0. `placeholders` has, by row, the columns whose 0 only stands in for a result."""

    merges: list[Merge] = field(default_factory=list)
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    placeholders: dict[int, set[int]] = field(default_factory=dict)
    lacks_results: bool = False


def xlsx_layout(part: IO[bytes], *, is_calculated: bool) -> SheetLayout:
    """From a sheet's XML, of which openpyxl tells none of this while it streams.

    A program that cannot calculate asks for that to be done on opening, and may save 0 for every formula meanwhile.
    """
    layout = SheetLayout()
    row = -1
    has_results = is_calculated
    tags = ("{*}col", "{*}row", "{*}mergeCell")
    for _, element in etree.iterparse(part, tag=tags, resolve_entities=False, no_network=True):
        if tag_of(element) == "mergeCell":
            left, top, _, bottom = range_boundaries(element.get("ref"))
            layout.merges.append((left - 1, top - 1, bottom - 1))
        elif tag_of(element) == "row":
            row = int(element.get("r", row + 2)) - 1
            if _is_hidden(element):
                layout.hidden_rows.add(row)
            for cell in (formula.getparent() for formula in element.iter("{*}f")):
                result = cell.findtext("{*}v")
                if not result:
                    layout.lacks_results |= cell.get("t") != "str"  # a formula may well give an empty text
                elif result != "0":
                    has_results = True
                elif not has_results:
                    layout.placeholders.setdefault(row, set()).add(_column_of(cell))
        elif _is_hidden(element):
            layout.hidden_columns.update(range(int(element.get("min")) - 1, min(int(element.get("max")), MAX_COLUMNS)))
        element.getparent().remove(element)
    if has_results:
        layout.placeholders.clear()
    layout.lacks_results |= bool(layout.placeholders)
    return layout


def _is_hidden(line: Any) -> bool:
    return line.get("hidden") in ("1", "true")


def _column_of(cell: Any) -> int:
    name = cell.get("r")
    return int(coordinate_to_tuple(name)[1] - 1 if name else cell.getparent().index(cell))
