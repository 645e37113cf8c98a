"""Charts and diagrams, which Word and PowerPoint keep in parts of their own."""

from collections.abc import Iterator
from typing import Any

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.office.package import Package, Relation, tag_of

RELATION = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}"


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
            name, labels = series.findtext("{*}tx//{*}v", ""), _points(series, "cat") or _points(series, "xVal")
            for at, value in (_points(series, "val") or _points(series, "yVal")).items():
                rows.setdefault(at, [("", labels.get(at, ""))]).append((name, value))
        yield "\n".join(map(blocks.fields, rows.values()))


def _points(series: Any, name: str) -> dict[str, str]:
    return {point.get("idx"): point.findtext("{*}v", "") for point in series.iterfind(f"{{*}}{name}//{{*}}pt")}
