"""Charts, diagrams and embedded files, which Word and PowerPoint keep in parts of their own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.kinds import Context, kind_of
from graphsvc_ingest.readers.office.package import Package, Relation, tag_of
from graphsvc_ingest.readers.tabular.number_formats import shown_date, shown_number

RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"
_FIRST_DAY = datetime(1899, 12, 30)  # from which Office counts dates


def drawing_blocks(package: Package, relations: dict[str, Relation], element: Any) -> Iterator[str]:
    """`element` is a `chart` or a diagram's `relIds`."""
    relation = relations.get(element.get(f"{RELATION}id") or element.get(f"{RELATION}dm"))
    if relation is None or relation.target not in package:
        return
    part = package.xml(relation.target)
    yield from (blocks.paragraph("".join(text.text or "" for text in own.iter("{*}t"))) for own in part.iter("{*}p"))
    if tag_of(element) == "chart":
        rows: dict[str, list[tuple[str, str]]] = {}
        for series in part.iter("{*}ser"):
            name = series.findtext("{*}tx//{*}v", "")
            labels = _points(series, "cat") or _points(series, "xVal")
            for at, value in (_points(series, "val") or _points(series, "yVal")).items():
                rows.setdefault(at, [("", labels.get(at, ""))]).append((name, value))
        yield "\n".join(map(blocks.fields, rows.values()))


def embedded_text(package: Package, relations: dict[str, Relation], element: Any, context: Context) -> str:
    """Return the text of an embedded workbook or document. Any other object costs a warning."""
    relation = relations.get(element.get(f"{RELATION}id", ""))
    if relation and relation.target in package and kind_of(Path(relation.target)):
        return context.embedded(relation.target.rpartition("/")[2], package.read(relation.target)).replace("\f", "")
    context.warn(
        f"an embedded object ({(element.get('ProgID') or element.get('progId', 'unknown'))[:40]}) was left out."
    )
    return ""


def _points(series: Any, name: str) -> dict[str, str]:
    form = series.findtext(f"{{*}}{name}//{{*}}formatCode")
    return {
        point.get("idx"): _shown(point.findtext("{*}v", ""), form) for point in series.iterfind(f"{{*}}{name}//{{*}}pt")
    }


def _shown(value: str, form: str | None) -> str:
    with suppress(ValueError, OverflowError):
        if form and re.search("yy|mmm|d[/.-]|[/.-]d", form, re.I):
            return shown_date(_FIRST_DAY + timedelta(float(value)), form)
        return shown_number(float(value), form) if form else value
    return value
