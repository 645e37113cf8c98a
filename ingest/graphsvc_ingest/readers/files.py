"""A file to documents, by the reader for its kind."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from graphsvc_core.errors import InputError
from graphsvc_core.records import Document, Failure
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.readers.compression import stem_of, suffix_of
from graphsvc_ingest.readers.decoding import reading
from graphsvc_ingest.readers.folders import File, clean_name
from graphsvc_ingest.readers.prose.blocks import Read, row_line
from graphsvc_ingest.readers.prose.text import read_markdown, read_text
from graphsvc_ingest.readers.records import (
    ID_FIELDS,
    NO_TEXT,
    TEXT_FIELDS,
    TITLE_FIELDS,
    Item,
    ReadOptions,
    field_named,
    plain,
    to_document,
)
from graphsvc_ingest.readers.tabular.json_file import read_values, unwrapped
from graphsvc_ingest.readers.tabular.tables import read_rows

# Raise it when a reader's output changes, so that unchanged files are read again.
READERS_VERSION = 1
NO_RECORDS = "no_records"  # the code of a JSON file in a folder that may be some program's settings

_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0{1,2}")  # three zeros may be a thousand
_ROUNDED_NUMBER = re.compile(r"\d[.,]\d+E\+\d+")

log = logging.getLogger("graphsvc.readers")


def read_file(file: File) -> Iterator[Item]:
    """Its documents, as they are read, and the reason for each part that gives none."""
    options = file.options
    if not file.status.st_size:
        log.warning("%s is empty.", file.path)
    try:
        with reading(file.path):
            if file.kind in ("json", "table"):
                items = _json_records(file, options) if file.kind == "json" else _table_records(file, options)
                for read, place, _ in items:
                    placed = replace(read, file=file.name, origin=file.origin) if isinstance(read, Document) else read
                    yield Item(placed, place)
            else:
                yield Item(_whole(file, options), str(file.path))
    except InputError as error:
        yield Item(Failure(file.id, error.code, storable(str(error))), file.id)


def read_quietly(file: File) -> Iterator[Item]:
    """For any reading of a file but the one that gives its warnings."""
    items, thread = read_file(file), threading.get_ident()

    def of_other_threads(record: logging.LogRecord) -> bool:
        return record.thread != thread

    while True:
        log.addFilter(of_other_threads)
        try:
            item = next(items, None)
        finally:
            log.removeFilter(of_other_threads)
        if item is None:
            return
        yield item


def _whole(file: File, options: ReadOptions) -> Document:
    title, text = _reader(file.kind)(file.path)
    if file.status.st_size and not text.strip():
        log.warning("%s has no text.", file.path)
    title = clean_name(storable(title)) or (stem_of(Path(file.name)).replace("_", " ") if text.strip() else "")
    id = storable(options.id_prefix) + file.id
    return Document(id, title, storable(text), file.source, plain(options.metadata), file.name, file.origin)


def _reader(kind: str) -> Callable[[Path], Read]:
    """A library is imported only for a file that needs it."""
    if kind == "pdf":
        from graphsvc_ingest.readers.prose.pdf import read_pdf

        return read_pdf
    if kind == "docx":
        from graphsvc_ingest.readers.prose.word import read_docx

        return read_docx
    if kind == "html":
        from graphsvc_ingest.readers.prose.html import read_html

        return read_html
    return read_markdown if kind == "markdown" else read_text


def _json_records(file: File, options: ReadOptions) -> Iterator[Item]:
    titled = False
    for value, place, alone in read_values(file.path):
        records = unwrapped(value, options.text_field) if alone else [value]
        for number, record in enumerate(records, 1):
            place = f"{file.path}: record {number}" if alone else place
            if isinstance(record, str) and suffix_of(file.path) == ".json":
                record = {"text": record}
            read = record if isinstance(record, Failure) else to_document(record, place, file.source, options)
            if alone and record is value and not file.named and isinstance(read, Failure) and read.code == NO_TEXT:
                yield Item(Failure(file.id, NO_RECORDS, storable(f"{file.path}: it has no field of text.")), place)
            else:
                titled |= isinstance(read, Document) and bool(read.title)
                yield Item(read, place)
    if options.title_field and not titled:
        log.warning("%s: no record has a %r. Check --title-field.", file.path, options.title_field)


def _table_records(file: File, options: ReadOptions) -> Iterator[Item]:
    """Where no column holds the text, a row's text is all of its cells."""
    flagged = [name for name in (options.id_field, options.title_field, options.text_field) if name]
    columns = None
    for row, place, _ in read_rows(file.path, [*flagged, *ID_FIELDS, *TITLE_FIELDS, *TEXT_FIELDS]):
        if isinstance(row, Failure):
            yield Item(row, place)
            continue
        id, title, text = columns = columns or _columns(file, list(row), options)
        record = {name: cell for name, cell in row.items() if cell}
        if text and text not in record and title not in record:
            log.warning("%s: the row has no %r, and is left out.", place, text)
        elif _ROUNDED_NUMBER.fullmatch(record.get(id, "")):
            message = f"{place}: a spreadsheet has rounded the id to {record[id]}. Save that column as text."
            yield Item(Failure(place, InputError.code, message), place)
        else:
            record[text or NO_TEXT] = row[text] if text else row_line(list(row), list(row.values()))
            if whole := _WHOLE_NUMBER.fullmatch(record.get(id, "")):
                record[id] = whole[1]
            yield Item(to_document(record, place, file.source, replace(options, text_field=text or NO_TEXT)), place)
    if file.status.st_size and not columns:
        log.warning("%s has no rows under its header.", file.path)


def _columns(file: File, names: list[str], options: ReadOptions) -> tuple[str, str, str]:
    """Those of the id, the title and the text; empty for one that the table lacks."""
    listed = ", ".join(names[:12])[:300]
    id, title, text = (
        field_named(names, flag, usual)
        for flag, usual in (
            (options.id_field, ID_FIELDS),
            (options.title_field, TITLE_FIELDS),
            (options.text_field, TEXT_FIELDS),
        )
    )
    for part, flag, column in (
        ("id", options.id_field, id),
        ("title", options.title_field, title),
        ("text", options.text_field, text),
    ):
        if flag and not column:
            raise InputError(f"it has no column {flag!r} (its columns: {listed}). Check --{part}-field.")
    if not text:
        log.warning(
            "%s has no column of text (its columns: %s), so each row is indexed with all its cells. "
            "To name one, set --text-field.",
            *(file.path, listed),
        )
    return id, title, text
