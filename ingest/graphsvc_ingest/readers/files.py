"""A file to documents, by the reader for its kind."""

import json
import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any

from graphsvc_core.errors import InputError
from graphsvc_core.records import Document, Failure
from graphsvc_core.text.tokens import storable
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.archives import unpacked
from graphsvc_ingest.readers.chats.exports import conversations_in
from graphsvc_ingest.readers.compression import checked_size, open_bytes, stem_of, suffix_of
from graphsvc_ingest.readers.decoding import log, reading, warner
from graphsvc_ingest.readers.folders import File, clean_name, find_files
from graphsvc_ingest.readers.kinds import KINDS, Context
from graphsvc_ingest.readers.records import (
    ID_FIELDS,
    MAX_NESTING,
    NO_TEXT,
    TEXT_FIELDS,
    Item,
    field_named,
    plain,
    to_document,
)
from graphsvc_ingest.readers.tabular.json_file import read_values, unwrapped
from graphsvc_ingest.readers.tabular.rows import Record, noting_dates, sheet_records, table_records

# Raise it when a reader's output changes, so that unchanged files are read again.
READERS_VERSION = 5
NO_RECORDS = "no_records"  # the code of a JSON file in a folder that may be some program's settings

_BY_PLACE = re.compile(r"#(?:[^/]*/)?(?:row|message)-\d+(?:~\d+)?$")


def read_file(file: File) -> Iterator[Item]:
    """Its documents, as they are read, and the reason for each part that gives none."""
    context = Context(cache(warner(file.path)), file.options.ocr)
    if not file.status.st_size:
        context.warn("it is empty.")
    try:
        with reading(file.path):
            if not KINDS[file.kind].records:
                yield Item(_whole(file, context), str(file.path))
                return
            if file.kind == "archive":
                yield from _members(file, context)
                return
            if file.kind == "workbook":
                checked_size(file.path, KINDS[file.kind].megabytes * 1_000_000)
            records = {"json": _json_records, "table": table_records, "workbook": sheet_records, "mailbox": _messages}
            for fields, place, label, options in noting_dates(records[file.kind](file, context), context):
                read = (
                    fields
                    if isinstance(fields, Failure)
                    else to_document(fields, place, file.source, options, f"{file.id}#{label}")
                )
                yield Item(
                    replace(read, file=file.name, origin=file.origin) if isinstance(read, Document) else read, place
                )
    except InputError as error:
        yield Item(Failure(file.id, error.code, storable(str(error))), file.id)


def is_known_by_place(id: str) -> bool:
    """Whether it is that of a record with no id of its own, which belongs to its file."""
    return bool(_BY_PLACE.search(id[-400:]))


@contextmanager
def catching_warnings(catch: Callable[[str], None]) -> Iterator[None]:
    """Those that this thread's readers give go to `catch`, and not to the log."""
    thread = threading.get_ident()

    def of_other_threads(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            catch(record.getMessage())
        return record.thread != thread

    log.addFilter(of_other_threads)
    try:
        yield
    finally:
        log.removeFilter(of_other_threads)


def read_quietly(file: File) -> Iterator[Item]:
    """For any reading of a file but the one that gives its warnings."""
    items = read_file(file)
    while True:
        with catching_warnings(lambda _: None):
            item = next(items, None)
        if item is None:
            return
        yield item


def _whole(file: File, context: Context) -> Document:
    checked_size(file.path, KINDS[file.kind].megabytes * 1_000_000)
    with open_bytes(file.path) as opened:
        title, text, metadata, links = context.read(file.kind, opened)
    if file.status.st_size and not text.strip():
        context.warn("it has no text.")
    title = clean_name(storable(title)) or (
        stem_of(Path(file.name.rpartition(".zip#")[2])).replace("_", " ") if text.strip() else ""
    )
    id = storable(file.options.id_prefix) + file.id
    document = Document(id, title, storable(text), file.source, plain(metadata), file.name, file.origin, links=links)
    return document.labelled(file.options.metadata)


def _members(file: File, context: Context) -> Iterator[Item]:
    """A member is read as if it lay in a folder. Its id is the archive's, a #, and its own path."""
    with file.path.open("rb") as opened, unpacked(opened, context) as folder:
        [listing] = find_files([folder])
        for member in listing.files:
            warnings: list[str] = []
            inner = replace(member, name=f"{file.name}#{member.name}", options=file.options, origin=file.origin)
            with catching_warnings(warnings.append):
                items = list(read_file(inner))
            for warning in warnings:
                context.warn(warning.replace(str(member.path), member.name))
            for read, place, _ in items:
                place = place.replace(str(member.path), f"{file.path}: {member.name}")
                if isinstance(read, Document):
                    yield Item(replace(read, file=file.name), place)
                elif read.code != NO_RECORDS:
                    message = read.message.replace(str(member.path), f"{file.path}: {member.name}")
                    yield Item(Failure(place, read.code, message), place)


def _messages(file: File, context: Context) -> Iterator[Record]:
    from graphsvc_ingest.readers.prose.mail import Threads, messages_in, read_mail

    threads = Threads()
    options = replace(file.options, id_field=None, title_field=None, text_field=None)
    for number, message in enumerate(messages_in(file.path), 1):
        place = f"{file.path}: message {number}"
        try:
            read = read_mail(message, context.within(f"message {number}"), threads)
            fields: Any = {"title": read.title, "text": read.text, "metadata": read.metadata}
        except InputError as error:
            fields = Failure(place, error.code, f"{place}: {error}")
        yield Record(fields, place, f"message-{number}", options)


def _json_records(file: File, context: Context) -> Iterator[Record]:
    """In a file whose records have no field of text, such as questions and answers, the text is all their fields."""
    options = file.options
    number = 0
    titled = False
    have_text = bool(file.options.text_field)
    lines = read_values(file.path)
    first = list(islice(lines, 1))
    lines = chain(first, lines)
    is_told = options.text_field or options.id_field
    chats = (
        conversations_in(file.path, first[0].value, (line.value for line in lines)) if first and not is_told else None
    )
    if chats is not None:
        for number, fields in enumerate(chats, 1):
            yield Record(
                fields, f"{file.path}: conversation {number}", f"message-{number}", replace(options, title_field=None)
            )
        return
    for value, place, alone in lines:
        for record in unwrapped(value, options.text_field) if alone else [value]:
            number = number + 1
            own = options
            place = f"{file.path}: record {number}" if alone else place
            if isinstance(record, str) and suffix_of(file.path) == ".json":
                record = {"text": record}
            if isinstance(record, dict):
                titled |= bool(field_named(record, options.title_field, ()))
                has_text = bool(field_named(record, options.text_field, TEXT_FIELDS))
                have_text |= has_text
                if alone and record is value and not has_text and not file.named:
                    record = Failure(file.id, NO_RECORDS, storable(f"{file.path}: it has no field of text."))
                elif (
                    not have_text and not (alone and record is value) and (text := _as_fields(record, options.id_field))
                ):
                    record = {**record, NO_TEXT: text}
                    own = replace(options, text_field=NO_TEXT)
            yield Record(record, place, f"row-{number}", own)
    if options.title_field and not titled:
        context.warn(f"no record has a {options.title_field!r}. Check --title-field.")


def _as_fields(record: Mapping[str, Any], id_field: str | None) -> str:
    """Empty if it has no words but its id."""
    id = field_named(record, id_field, ID_FIELDS)
    pairs = list(_flattened("", record, 0))
    return blocks.fields(pairs) if any(name != id and any(map(str.isalpha, text)) for name, text in pairs) else ""


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list) and depth < MAX_NESTING:
        for key, inner in value.items() if isinstance(value, dict) else (("", item) for item in value):
            yield from _flattened(".".join(filter(None, (name, key))), inner, depth + 1)
    elif value is not None and not isinstance(value, dict | list):
        yield name, value if isinstance(value, str) else json.dumps(value)


def documents_in(file: File) -> list[Document]:
    """Return the documents of a file, without its failures and warnings."""
    return [item.read for item in read_quietly(file) if isinstance(item.read, Document)]
