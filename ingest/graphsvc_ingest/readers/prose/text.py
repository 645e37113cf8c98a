"""Plain text and Markdown, which are kept as they are."""

import re
from pathlib import Path

from graphsvc_core.text.layout import body_start, find_headings
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.prose.blocks import Read

MAX_FILE_BYTES = 200_000_000

_TITLE_KEY = re.compile(r"^title:[ \t]*(?:[>|][+-]?[ \t]*\n[ \t]+)?(\S.*)$", re.M | re.I)
_NOTHING = re.compile(r"\s*(?:<!--.*?-->\s*)?", re.S)


def read_text(path: Path) -> Read:
    return Read("", read_whole(path, MAX_FILE_BYTES))


def read_markdown(path: Path) -> Read:
    text = read_whole(path, MAX_FILE_BYTES)
    if key := _TITLE_KEY.search(text, 0, start := body_start(text)):
        return Read(key[1].strip().strip("\"'"), text)
    first = next(find_headings(text), None)
    return Read(first.text if first and _NOTHING.fullmatch(text, start, first.start) else "", text)
