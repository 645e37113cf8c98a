"""A JSON file of records. An array is streamed."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TextIO

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.compression import checked_size, suffix_of
from graphsvc_ingest.readers.decoding import has_undecoded_bytes, text_at
from graphsvc_ingest.readers.records import TEXT_FIELDS, folded
from graphsvc_ingest.readers.tabular.jsonl import Line, read_lines

MAX_OBJECT_BYTES = 1_000_000_000  # a file that is no array is read whole

# An object with one of these is a record, whatever else it holds. A description may as well be that of an export.
_OWN_TEXT_FIELDS = tuple(name for name in TEXT_FIELDS if name != "description")
_WRAPPERS = {"data", "items", "result", "results", "records", "documents", "docs", "rows", "entries", "hits", "value"}
_WRAPPINGS = 3  # levels of objects around a list of records
_BLOCK = 1 << 20
_SPACE = re.compile(r"[\s\ufeff\x1a]*")
_decoder = json.JSONDecoder(strict=False)


def read_values(path: Path) -> Iterator[Line]:
    """The values in a JSON or JSON Lines file. The content tells which it is, as the two are often misnamed."""
    with text_at(path) as file:
        opening = file.read(_BLOCK).lstrip("\ufeff \t\n")
        file.seek(0)
        if _is_lines(opening, named_so=suffix_of(path) != ".json"):
            yield from read_lines(file, path)
            return
        if not opening.startswith("["):
            checked_size(path, MAX_OBJECT_BYTES, "Save it as an array, or as JSON Lines")
        for number, (value, is_last) in enumerate(_Stream(file).values(), 1):
            yield Line(value, f"{path}: record {number}", alone=is_last and number == 1 and opening[:1] == "{")


def unwrapped(value: Any, text_field: str | None) -> list[Any]:
    """The records in an object that is none itself: {"data": [...]}, records by id, or sentences by title."""
    if not isinstance(value, dict) or not value or _has_text(value, text_field, _OWN_TEXT_FIELDS):
        return [value]
    if lists := list(_record_lists(value, text_field)):
        rest = {key: part for key, part in value.items() if not _holds_records(part)}
        is_record = _has_text(value, text_field) and _WRAPPERS.isdisjoint(map(folded, value))  # a ticket with comments
        return [*[rest] * is_record, *(record for records in lists for record in records)]
    if not _has_text(value, text_field) and all(_has_text(part, text_field) for part in value.values()):
        return [{"id": key, **record} for key, record in value.items()]
    if len(lists := [part for part in value.values() if _holds_records(part)]) == 1 == len(value) and isinstance(
        lists[0], list
    ):
        return lists[0]  # such as {"faq": [{"question": ..., "answer": ...}]}
    if not _has_text(value, text_field) and all(map(_is_sentences, value.values())):
        return [{"title": title, "text": " ".join(map(str.strip, lines))} for title, lines in value.items()]
    return [value]


def _record_lists(wrapper: dict[str, Any], text_field: str | None, depth: int = 0) -> Iterator[list[Any]]:
    for part in wrapper.values():
        if isinstance(part, list) and any(_has_text(item, text_field) for item in part):
            yield part
        elif isinstance(part, dict) and depth < _WRAPPINGS and not _has_text(part, text_field, _OWN_TEXT_FIELDS):
            yield from _record_lists(part, text_field, depth + 1)


def _is_sentences(value: Any) -> bool:
    strings = isinstance(value, list) and all(isinstance(line, str) for line in value)
    return strings and (not value or any(" " in line.strip() or not line.isascii() for line in value))


def _has_text(value: Any, text_field: str | None, usual: tuple[str, ...] = TEXT_FIELDS) -> bool:
    wanted = [folded(text_field)] if text_field else usual
    return isinstance(value, dict) and any(folded(key) in wanted and not _holds_records(value[key]) for key in value)


def _holds_records(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(item, dict) for item in value))


def _is_lines(opening: str, *, named_so: bool) -> bool:
    first, _, rest = opening.partition("\n")
    if not named_so:
        return first.startswith("{") and first.rstrip().endswith("}") and rest.lstrip().startswith("{")
    one_array = re.match(r"\[\s*\{", opening) and not (first.rstrip().endswith("]") and rest.strip())
    return not (one_array or (first.strip() == "{" and rest.startswith((" ", "\t"))))


class _Stream:
    """Holds one value of a file at a time.

    ijson would do that, but refuses what real exports hold: NaN, a raw line break in a string, a trailing comma.
    """

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._text = ""
        self._at = 0
        self._line = 1  # of the start of `_text`

    def values(self) -> Iterator[tuple[Any, bool]]:
        """Each value in turn, and in place of an array its items; and whether the file ends there."""
        while opening := self._peek():
            if opening != "[":
                yield self._value(), not self._peek()
                continue
            self._at += 1
            while self._peek() != "]":
                yield self._value(), False
                if self._peek() not in (",", "]"):
                    raise self._broken("Expecting ',' or ']'", self._at)
                self._at += self._peek() == ","
            self._at += 1

    def _peek(self) -> str:
        while True:
            self._at = space.end() if (space := _SPACE.match(self._text, self._at)) else self._at
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 20
                if not (cut_short and self._read_more()):
                    raise self._broken(error.msg.removesuffix(" at").removesuffix(" starting"), error.pos) from None
            except (RecursionError, ValueError):
                raise InputError("it is nested too deeply, or holds a number of thousands of digits.") from None
            else:
                if end < len(self._text) - 20 or not self._read_more():  # else a number may go on
                    self._at = end
                    return value

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        more = self._file.read(max(_BLOCK, held))
        if has_undecoded_bytes(more):
            raise InputError("it holds bytes that are not UTF-8, unlike the rest. Save it as UTF-8.")
        if more:
            if held > MAX_OBJECT_BYTES:
                raise InputError(f"one of its values is larger than {MAX_OBJECT_BYTES // 1_000_000:,} MB. Split it.")
            self._line += self._text.count("\n", 0, self._at)
            self._text = self._text[self._at :] + more
            self._at = 0
        return bool(more)

    def _broken(self, cause: str, at: int) -> InputError:
        line = self._line + self._text.count("\n", 0, at)
        return InputError(f"it is not JSON ({cause} at line {line}).")
