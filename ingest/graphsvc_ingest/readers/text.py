"""Plain text and Markdown: one file, one document."""

import re
from pathlib import Path

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers.decoding import has_undecoded_bytes, open_text

MAX_FILE_BYTES = 200_000_000

_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)\n(?:---|\.\.\.)[ \t]*\n", re.S)
_TITLE_KEY = re.compile(r"^title:[ \t]*(\S.*)$", re.M | re.I)
_OPENING_HEADING = re.compile(r"\s*(?:<!--.*?-->\s*)?(?:#{1,6}[ \t]+(\S.*)|(\S.*)\n={3,}[ \t]*$)", re.M)


def read_text(path: Path, *, markdown: bool) -> tuple[str, str]:
    """The title and the text. The title is the one that Markdown states, else the file's name."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB. Split it into several files.")
    with open_text(path) as file:
        text = file.read().removesuffix("\x1a")
    if has_undecoded_bytes(text):
        line = next(number for number, line in enumerate(text.split("\n"), 1) if has_undecoded_bytes(line))
        raise InputError(f"line {line} holds bytes that are not UTF-8, unlike the rest. Save the file as UTF-8.")
    if not text.strip():
        return "", text
    return (markdown and _stated_title(text)) or path.stem.replace("_", " "), text


def _stated_title(text: str) -> str:
    front = _FRONT_MATTER.match(text)
    if front and (key := _TITLE_KEY.search(front[1])):
        return key[1].strip().strip("\"'")
    heading = _OPENING_HEADING.match(text, front.end() if front else 0)
    if not heading:
        return ""
    title = (heading[1] or heading[2]).strip()
    closed = title.rstrip("#")  # "# Title #", but not "# C#"
    return (closed if closed.endswith(" ") else title).strip(" *`")
