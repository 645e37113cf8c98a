"""What a sheet says of its cells besides their values: which are merged, hidden, commented or never calculated."""

from dataclasses import dataclass, field
from typing import IO, Any

from lxml import etree
from openpyxl.utils import coordinate_to_tuple, range_boundaries

from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.package import Package, attribute, tag_of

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
    comments: dict[int, dict[int, str]] = field(default_factory=dict)  # by row and column
    asides: list[str] = field(default_factory=list)  # texts that belong to no cell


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


def read_annotations(package: Package, sheet: str, layout: SheetLayout, context: Context) -> None:
    """Add the comments, the text boxes and the embedded files of an XLSX sheet to its layout."""
    threads = dict[str, str]()
    for part in package.related(sheet, "threadedComment"):
        for reply in package.xml(part):
            threads[reply.get("ref")] = f"{threads.get(reply.get('ref'), '')} {reply.findtext('{*}text', '')}".strip()
    for part in package.related(sheet, "comments"):
        for comment in package.xml(part).iter("{*}comment"):
            row, column = coordinate_to_tuple(comment.get("ref").partition(":")[0])
            text = threads.get(comment.get("ref")) or _text_in(comment)
            layout.comments.setdefault(row - 1, {})[column - 1] = text
    for part in package.related(sheet, "drawing"):
        for shape in package.xml(part).iter("{*}sp"):
            if attribute(shape.find("*/{*}cNvPr"), "hidden") not in ("1", "true"):
                layout.asides += filter(None, map(_text_in, shape.iterfind("{*}txBody/{*}p")))
    layout.asides += (context.embedded(part, package.read(part)) for part in package.related(sheet, "package"))


def _text_in(element: Any) -> str:
    return " ".join("".join(own.text or "" for own in element.iter("{*}t")).split())


def _is_hidden(line: Any) -> bool:
    return line.get("hidden") in ("1", "true")


def _column_of(cell: Any) -> int:
    name = cell.get("r")
    return int(coordinate_to_tuple(name)[1] - 1 if name else cell.getparent().index(cell))
