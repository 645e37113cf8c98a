"""A Markdown file: its front matter gives its fields, and the rest its text."""

import re
from typing import IO, Any

import yaml

from graphsvc_core.text.layout import body_start, find_headings
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.prose.markdown.body import read_body

_FIELD = re.compile(r"^([\w-]+):(.*)", re.M)
_NO_FIELD = re.compile(r"^(?![\w-]+:|\s|-\s|---[ \t]*$|\Z)", re.M)


def read_markdown(file: IO[bytes], context: Context) -> blocks.Read:
    return read_source(read_whole(file, context.warn))


def read_source(source: str) -> blocks.Read:
    start = body_start(source)
    fields = _front_matter(source[:start])
    # Between two rules there may be prose, or comments, which no field holds. A file may have nothing else, too.
    is_all_in_fields = fields and not _NO_FIELD.search(source, 0, start) and source[start:].strip()
    text, links = read_body(source[start:].lstrip("\n") if is_all_in_fields else source)
    title_key = next((key for key in fields if key.lower() == "title"), None)
    if title_key and isinstance(fields[title_key], str):
        return blocks.Read(blocks.one_line(fields.pop(title_key)), text, fields, links)
    first = next(find_headings(text), None)
    opens_text = first and not text[body_start(text) : first.start].strip()
    return blocks.Read(first.text if first and opens_text else "", text, fields, links)


def _front_matter(block: str) -> dict[str, Any]:
    """Values stay texts, so that `1984`, `2.10` and `No` are as they were typed."""
    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(block, yaml.BaseLoader)):
            raise yaml.YAMLError  # a few lines of aliases can stand for gigabytes
        fields = next(yaml.load_all(block, yaml.BaseLoader), None)
    except (yaml.YAMLError, RecursionError):  # as after `title: Minutes: May`, which people type and YAML forbids
        fields = {key: value.strip().strip("\"'") for key, value in _FIELD.findall(block)}
    return {key: value for key, value in fields.items() if value != ""} if isinstance(fields, dict) else {}
