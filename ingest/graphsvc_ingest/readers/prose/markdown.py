"""Markdown. It is kept as it is, but for what a passage could not be read without: headers of tables, list numbers."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import IO, Any

from graphsvc_core.text.layout import body_start, find_headings
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.inline import styled
from graphsvc_ingest.readers.kinds import Context

_NOTHING = re.compile(r"\s*(?:<!--.*?-->\s*)?", re.S)
_EMBEDDED = re.compile(
    r"data:[\w/+.-]{0,80}(?:;[\w=.-]{1,40}){0,3};base64,[\w+/=%-]*+(?:\n[A-Za-z0-9+/=]++(?=[\n)\"'>]))*+"
)
_FENCE = re.compile(r"\s*+(`{3,}|~{3,})")
_RULE = re.compile(r"[ \t>]*+\|?+(?: *+:?-++:? *+(?:\||$))++\s*")
_BAR = re.compile(r"(?<!\\)\|")
_ITEM = re.compile(r"( {0,40})(\d{1,9})(?=[.)]\s)")
_SCRIPT = re.compile(r"<(sup|sub)>([^<>]{1,40})</\1>", re.I)
_BREAK = re.compile(r"<br ?/?>", re.I)


def read_markdown(file: IO[bytes], context: Context) -> blocks.Read:
    source = _EMBEDDED.sub("", read_whole(file, context.warn))
    start = body_start(source)
    fields = _front_matter(source[:start])
    text = source[:start] + rewritten(source[start:])
    if (key := next((key for key in fields if key.lower() == "title"), None)) and isinstance(fields[key], str):
        return blocks.Read(blocks.one_line(fields.pop(key)), text, fields)
    first = next(find_headings(text), None)
    return blocks.Read(first.text if first and _NOTHING.fullmatch(text, start, first.start) else "", text, fields)


def rewritten(text: str) -> str:
    parts = groupby(_marking_code(_EMBEDDED.sub("", text).split("\n")), lambda pair: pair[0])
    counts: dict[int, tuple[str, int]] = {}
    made: list[str] = []
    for is_code, pairs in parts:
        lines = [line for _, line in pairs]
        made += lines if is_code else _with_tables([_numbered(_with_scripts(line), counts) for line in lines])
    return "\n".join(made)


def _marking_code(lines: list[str]) -> Iterator[tuple[bool, str]]:
    fence = ""
    for line in lines:
        mark = found[1] if (found := _FENCE.match(line)) and found[1][0] not in line[found.end() :] else ""
        yield bool(fence or mark), line
        fence = mark if not fence else "" if mark.startswith(fence) else fence


def _with_scripts(line: str) -> str:
    def marked(found: re.Match[str]) -> str:
        before = line[max(found.start() - 1, 0) : found.start()]
        return styled([("", before), ("raised" if found[1].lower() == "sup" else "lowered", found[2])])[len(before) :]

    return _SCRIPT.sub(marked, line) if "<" in line else line


def _numbered(line: str, counts: dict[int, tuple[str, int]]) -> str:
    """A list whose items are all written as `1.` is shown as 1, 2, 3. `counts` has each depth's first and last."""
    if line.strip():
        item = _ITEM.match(line)
        depth = len(line) - len(line.lstrip())
        for other in [other for other in counts if other > depth or (other == depth and not item)]:
            del counts[other]
        if item:
            first, last = counts.get(depth, ("", 0))
            counts[depth] = (first, last + 1) if item[2] == first else (first or item[2], int(item[2]))
            return f"{item[1]}{counts[depth][1]}{line[item.end() :]}" if item[2] == first else line
    return line


def _with_tables(lines: list[str]) -> Iterator[str]:
    at = 0
    while at < len(lines):
        line = lines[at]
        end = at + 1
        if "|" in line and end < len(lines) and "|" in lines[end] and _RULE.fullmatch(lines[end]):
            end = next((row for row in range(at + 2, len(lines)) if "|" not in lines[row]), len(lines))
            line = blocks.table([_cells(row) for row in (line, *lines[at + 2 : end])], header_rows=1)
        elif line.lstrip()[:6].lower() == "<table":
            from graphsvc_ingest.readers.prose.html import html_text

            end = next((row + 1 for row in range(at, len(lines)) if "</table" in lines[row].lower()), len(lines))
            line = html_text("\n".join(lines[at:end]))
        yield line
        at = end


def _cells(line: str) -> list[str]:
    cells = _BAR.split(_BREAK.sub(" ", line).strip(" \t>").removeprefix("|"))
    return [cell.replace("\\|", "|").replace("**", "") for cell in (cells if cells[-1] else cells[:-1])]


def _front_matter(block: str) -> dict[str, Any]:
    """Values stay texts, so that `1984`, `2.10` and `No` are as they were typed."""
    if not block:
        return {}
    import yaml

    try:
        if any(isinstance(event, yaml.AliasEvent) for event in yaml.parse(block, yaml.BaseLoader)):
            raise yaml.YAMLError  # a few lines of aliases can stand for gigabytes
        fields = next(yaml.load_all(block, yaml.BaseLoader), None)
    except (yaml.YAMLError, RecursionError):  # as after `title: Minutes: May`, which people type and YAML forbids
        fields = {key: value.strip().strip("\"'") for key, value in re.findall(r"^([\w-]+):(.*)", block, re.M)}
    return {key: value for key, value in fields.items() if value != ""} if isinstance(fields, dict) else {}
