"""The kinds of file that are read. A reader is imported only for a file that needs it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, NamedTuple

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.blocks import Read
from graphsvc_ingest.readers.compression import suffix_of, too_large

READABLE = "PDF, Office, OpenDocument, mail, HTML, Markdown, text, CSV, JSON or ZIP"
_MAX_DEPTH = 5  # of files within files


class Kind(NamedTuple):
    """`reader` takes the open file and a `Context`, and gives a `Read`.

    A kind that holds `records` has its reader for when it is attached to a mail; files.py reads it otherwise.
    """

    suffixes: str
    reader: str
    megabytes: int
    gzipped: bool = False
    records: bool = False


KINDS = {
    "text": Kind(".txt .text", "prose.text:read_text", 200, gzipped=True),
    "markdown": Kind(".md .markdown", "prose.markdown.document:read_markdown", 200, gzipped=True),
    "html": Kind(".html .htm .xhtml", "prose.html:read_html", 50, gzipped=True),
    "xml": Kind(".xml", "prose.xml:read_xml", 50, gzipped=True),
    "rst": Kind(".rst", "prose.rst:read_rst", 5, gzipped=True),
    "rtf": Kind(".rtf", "prose.rtf:read_rtf", 100),
    "notebook": Kind(".ipynb", "prose.notebook:read_notebook", 200, gzipped=True),
    "epub": Kind(".epub", "prose.epub:read_epub", 1000),
    "mail": Kind(".eml .mht .mhtml", "prose.mail:read_mail", 200, gzipped=True),
    "outlook": Kind(".msg", "prose.outlook:read_msg", 200),
    "captions": Kind(".vtt .srt", "prose.captions:read_captions", 50),
    "doc": Kind(".doc", "office.old_word:read_doc", 200),
    "odp": Kind(".odp", "office.odt:read_odp", 1000),
    "archive": Kind(".zip", "archives:read_archive", 2000, records=True),
    "docx": Kind(".docx .docm", "office.word:read_docx", 1000),
    "pptx": Kind(".pptx .pptm .ppsx", "office.slides:read_pptx", 1000),
    "odt": Kind(".odt", "office.odt:read_odt", 1000),
    "pdf": Kind(".pdf", "pdf.document:read_pdf", 1000),
    "picture": Kind(".png .jpg .jpeg .tif .tiff .bmp .webp", "pdf.ocr:read_picture", 200),
    "workbook": Kind(".xlsx .xlsm .xls .ods", "tabular.rows:read_workbook", 200, records=True),
    "table": Kind(".csv .tsv", "tabular.rows:read_table", 200, gzipped=True, records=True),
    "json": Kind(".json .jsonl .ndjson", "prose.text:read_text", 200, gzipped=True, records=True),
    "mailbox": Kind(".mbox", "prose.text:read_text", 200, records=True),
}
_BY_SUFFIX = {suffix: name for name, kind in KINDS.items() for suffix in kind.suffixes.split()}


@dataclass(frozen=True, slots=True)
class Context:
    """`warn` takes a sentence on what was left out or guessed."""

    warn: Callable[[str], None]
    ocr: bool = False
    depth: int = 0

    def read(self, kind: str, file: IO[bytes]) -> Read:
        read: Read = resolve_name(f"{__package__}.{KINDS[kind].reader}")(file, self)
        return read

    def within(self, name: str) -> "Context":
        return replace(self, warn=lambda message: self.warn(f"{name}: {message}"), depth=self.depth + 1)

    def embedded(self, name: str, content: bytes, kind: str | None = None) -> str:
        """The text of a file within this one. One that cannot be read costs a warning, and not the whole."""
        inner = self.within(name)
        try:
            if not (kind := kind or _BY_SUFFIX.get(Path(name).suffix.lower())) or inner.depth > _MAX_DEPTH:
                raise InputError("it is of a kind that is not read, or lies too deep, and was left out.")
            if len(content) > (limit := KINDS[kind].megabytes * 1_000_000):
                raise too_large(limit)
            return inner.read(kind, BytesIO(content)).text
        except (InputError, UnicodeError) as error:
            inner.warn(str(error))
            return ""


def kind_of(path: Path) -> str | None:
    name = _BY_SUFFIX.get(suffix_of(path))
    return name if name and (KINDS[name].gzipped or path.suffix.lower() != ".gz") else None


@lru_cache(maxsize=1024)
def holds_records(name: str) -> bool:
    return bool((kind := kind_of(Path(name))) and KINDS[kind].records)
