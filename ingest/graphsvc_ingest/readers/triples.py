"""Extractions made elsewhere: HippoRAG's OpenIE file, or JSON Lines."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphsvc_core.errors import InputError, NotFoundError
from graphsvc_core.records import Document, Failure
from graphsvc_core.text.keys import digest
from graphsvc_ingest.extractors.statements import Statements
from graphsvc_ingest.readers.decoding import reading
from graphsvc_ingest.readers.records import as_id, take
from graphsvc_ingest.readers.tabular.json_file import read_values


def text_key(*parts: str) -> str:
    """Equal for texts that differ only in white space, which tools join sentences with in different ways."""
    return digest("".join(unicodedata.normalize("NFC", "".join(parts)).split()))


class ImportedTriples:
    """Entries are matched to documents by id, or by title and text."""

    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise NotFoundError(f"There is no file of triples at {path}. Check the path.")
        self._entries: dict[tuple[str, str], Statements] = {}
        self._matched: set[tuple[str, str]] = set()
        with reading(path):
            for number, entry in enumerate(_entries(path), 1):
                if not isinstance(entry, dict):
                    raise InputError(f"entry {number} is not an object.")
                entities = take(entry, None, ("extracted_entities", "entities"))
                triples = take(entry, None, ("extracted_triples", "triples"))
                id = take(entry, None, ("document_id", "_id", "id"))
                title = take(entry, "title")
                text = take(entry, None, ("passage", "text"))
                if not isinstance(triples, list) or (id is None and not isinstance(text, str)):
                    raise InputError(
                        f'entry {number} needs a list "triples", and the "id" or the "text" of its document.'
                    )
                if isinstance(text, str):
                    # HippoRAG's "passage" begins with the title.
                    whole = not isinstance(title, str) or text.startswith(f"{title}\n")
                    key = ("text", text_key(text) if whole else text_key(title, text))
                else:
                    key = ("id", as_id(id))
                self._entries.setdefault(key, Statements()).add(entities if isinstance(entities, list) else [], triples)

    def of(self, document: Document, id_prefix: str) -> Statements | None:
        for key in (
            ("id", document.id.removeprefix(id_prefix)),
            ("text", text_key(document.title, document.text)),
            ("text", text_key(document.text)),
        ):
            if key in self._entries:
                self._matched.add(key)
                return self._entries[key]
        return None

    def counts(self) -> dict[str, int]:
        """Of the documents that were asked for so far."""
        matched = [self._entries[key] for key in self._matched]
        unmatched = [found for key, found in self._entries.items() if key not in self._matched]
        return {
            "imported_triples": sum(len(found.triples) for found in matched),
            "malformed_triples": sum(found.dropped_triples for found in matched),
            "unmatched_triples": sum(len(found.triples) + found.dropped_triples for found in unmatched),
        }


def _entries(path: Path) -> Iterator[Any]:
    for value, _, _ in read_values(path):
        if isinstance(value, Failure):
            raise InputError(f"line {value.message.removeprefix(f'{path}:')}")
        yield from value["docs"] if isinstance(value, dict) and isinstance(value.get("docs"), list) else [value]
