"""A JSON file of records, as HippoRAG keeps its corpora and questions."""

import json
from collections.abc import Iterator
from pathlib import Path

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.decoding import has_undecoded_bytes, open_text
from graphsvc_ingest.readers.jsonl import Line, read_lines

MAX_FILE_BYTES = 1_000_000_000  # it is read whole


def read_values(path: Path) -> Iterator[Line]:
    """The records of a file named *.json, or else of JSON Lines."""
    return _read_json(path) if path.suffix.lower() == ".json" else read_lines(path)


def _read_json(path: Path) -> Iterator[Line]:
    """The items of an array; a record for each entry of an object from titles to sentences; else the one value."""
    size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 1_000_000:,} MB. Save it as JSON Lines.")
    with open_text(path) as file:
        text = file.read()
    if has_undecoded_bytes(text):
        raise InputError("it holds bytes that are not UTF-8, unlike the rest. Save it as UTF-8.")
    try:
        value = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise InputError(
                f"it is not JSON ({error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno})."
            ) from None
        yield from read_lines(path)  # JSON Lines under another name
        return
    except (RecursionError, ValueError):
        raise InputError("it is nested too deeply, or holds a number of thousands of digits.") from None
    if isinstance(value, dict) and value and "text" not in value and all(map(_is_sentences, value.values())):
        value = [{"title": title, "text": " ".join(map(str.strip, sentences))} for title, sentences in value.items()]
    items = value if isinstance(value, list) else [value]
    for number, item in enumerate(items, 1):
        yield Line(item, f"{path}: record {number}", size // len(items))


def _is_sentences(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(sentence, str) for sentence in value)
