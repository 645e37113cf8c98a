"""Plain text and Markdown, which are kept as they are."""

import re
from pathlib import Path
from typing import Any

import yaml

from graphsvc_core.text.layout import body_start, find_headings
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.prose.blocks import Read

MAX_FILE_BYTES = 200_000_000

_NOTHING = re.compile(r"\s*(?:<!--.*?-->\s*)?", re.S)


def read_text(path: Path) -> Read:
    return Read("", read_whole(path, MAX_FILE_BYTES))


def read_markdown(path: Path) -> Read:
    text = read_whole(path, MAX_FILE_BYTES)
    if title := _front_matter(text[: (start := body_start(text))]).get("title"):
        return Read(" ".join(str(title).split()), text)
    first = next(find_headings(text), None)
    return Read(first.text if first and _NOTHING.fullmatch(text, start, first.start) else "", text)


def _front_matter(block: str) -> dict[str, Any]:
    """Values stay texts, so that the title `1984` or `No` is as it was typed."""
    try:
        fields = next(yaml.load_all(block, yaml.BaseLoader), None)
    except (yaml.YAMLError, RecursionError):  # as after `title: Minutes: May`, which people type and YAML forbids
        fields = dict(re.findall(r"^(\w+):[ \t]*(.*)", block, re.M))
    return (
        {key.lower(): value for key, value in fields.items() if isinstance(value, str)}
        if isinstance(fields, dict)
        else {}
    )
