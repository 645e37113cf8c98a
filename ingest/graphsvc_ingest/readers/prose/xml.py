"""Any XML: an element's attributes and simple children as a row of fields, and mixed content as a paragraph."""

from collections.abc import Iterator
from typing import IO, Any

from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.inline import Style, styled
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.office.package import parse_xml, tag_of

_PARAGRAPHS = ("p", "para", "paragraph", "text")
_STYLES: dict[str, Style] = {"sup": "raised", "superscript": "raised", "sub": "lowered", "subscript": "lowered"}


def read_xml(file: IO[bytes], context: Context) -> blocks.Read:
    root = parse_xml(file.read())
    return blocks.Read(blocks.one_line(root.findtext("{*}title", "")), blocks.joined(_blocks(root)))


def _blocks(element: Any, prefix: str = "") -> Iterator[str]:
    """`prefix` tells a buyer's name from a seller's, where an element has groups of several kinds."""
    fields = _attributes(element)
    if _is_text(element):
        text = styled(_runs(element))
        if tag_of(element) in _PARAGRAPHS:
            yield blocks.paragraph(blocks.one_line(text))
        else:
            yield blocks.fields([(tag_of(element), text), *fields])
        return
    are_mixed = len({child.tag for child in element if not _is_text(child)}) > 1
    for child in element:
        if _is_text(child) and tag_of(child) not in _PARAGRAPHS and not child.attrib:
            fields.append((prefix + tag_of(child), styled(_runs(child))))
        else:
            yield blocks.fields(fields)
            yield from _blocks(child, f"{tag_of(child)}." * are_mixed)
            fields = []
    yield blocks.fields(fields)


def _attributes(element: Any) -> list[tuple[str, str]]:
    return [(name, value) for name, value in element.items() if not name.startswith("{")]


def _is_text(element: Any) -> bool:
    return not len(element) or any((text or "").strip() for text in (element.text, *(child.tail for child in element)))


def _runs(element: Any, style: Style = "") -> Iterator[tuple[Style, str]]:
    yield style, element.text or ""
    for child in element:
        yield from _runs(child, _STYLES.get(tag_of(child), style))
        yield style, child.tail or " " * (tag_of(child) not in _STYLES)
