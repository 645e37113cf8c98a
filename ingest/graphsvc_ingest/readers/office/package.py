"""A ZIP archive of XML parts, opened within limits. No entity, DTD or address is followed."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from graphsvc_core.errors import InputError

MAX_XML_BYTES = 100_000_000  # of the parts that are read
MAX_ELEMENTS = 1_000_000  # each takes memory and time, however empty it is

OLD_CONTAINER = b"\xd0\xcf\x11\xe0"  # of .doc, .xls and .ppt files, and of any Office file with a password
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


class Relation(NamedTuple):
    """`target` is a part's name or, if it is external, an address."""

    kind: str
    target: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self._bytes = self._elements = 0

    def __contains__(self, name: str) -> bool:
        return name in self.archive.NameToInfo

    def read(self, name: str) -> bytes:
        self._bytes += self.archive.getinfo(name).file_size
        if self._bytes > MAX_XML_BYTES:
            raise InputError(
                f"it unpacks to more than {MAX_XML_BYTES // 1_000_000} MB of text. Split it into several files."
            )
        return self.archive.read(name)

    def xml(self, name: str) -> Any:
        content = self.read(name)
        self._elements += content.count(b"<") - content.count(b"</")
        if self._elements > MAX_ELEMENTS:
            raise InputError(f"it has more than {MAX_ELEMENTS:,} elements. Split it into several files.")
        return parse_xml(transitional(content))

    def relations(self, name: str = "") -> dict[str, Relation]:
        """By id. Without a `name`, the package's own."""
        folder, file = posixpath.split(name)
        if (listed := posixpath.join(folder, "_rels", f"{file}.rels")) not in self:
            return {}
        return {
            each.get("Id"): Relation(
                each.get("Type").rpartition("/")[2],
                each.get("Target")
                if each.get("TargetMode") == "External"
                else beside(name, unquote(each.get("Target"))),
            )
            for each in self.xml(listed)
        }

    def related(self, name: str, kind: str) -> list[str]:
        return [each.target for each in self.relations(name).values() if each.kind == kind and each.target in self]

    def stated_title(self) -> str:
        titles = (self.xml(part).findtext("{*}title", "").strip() for part in self.related("", "core-properties"))
        return next((title for title in titles if title not in ("Word Document", "PowerPoint Presentation")), "")


@contextmanager
def opened(file: IO[bytes], what: str) -> Iterator[Package]:
    if file.read(4) == OLD_CONTAINER:
        raise InputError(f"it is encrypted, or in Office's old format. Save it as {what} without a password.")
    try:
        with zipfile.ZipFile(file) as archive:
            yield Package(archive)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and lxml have errors of their own, and any part may be missing
        raise InputError(f"it is damaged, or is not {what} ({type(error).__name__}). Save it again.") from None


def parse_xml(content: bytes) -> Any:
    parser = etree.XMLParser(resolve_entities="internal", no_network=True, remove_comments=True, remove_pis=True)
    try:
        return etree.fromstring(content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"its XML is damaged, or needs another file ({error.msg[:200]}).") from None


def transitional(content: bytes) -> bytes:
    """Strict Open XML differs in its namespaces."""
    return _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", content)


def beside(name: str, relative: str) -> str:
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), relative)).lstrip("/")


def tag_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str, default: str = "") -> str:
    """In whatever namespace. The element may be `None`."""
    pairs = () if element is None else element.items()
    return next((str(value) for key, value in pairs if key.rpartition("}")[2] == name), default)
