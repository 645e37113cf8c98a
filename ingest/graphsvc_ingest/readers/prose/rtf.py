"""RTF, by striprtf. What that would drop in silence is first written out."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import IO

from striprtf.striprtf import rtf_to_text

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.inline import Style, in_font, styled
from graphsvc_ingest.readers.kinds import Context

_TOKEN = re.compile(
    r"\\(?:(super|sub|nosupersub|plain|v|deleted|f|strike|cell|row|trowd|intbl|par)(\d*)(?![a-zA-Z]) ?|[\\{}])|[{}]"
)
_BRACE = re.compile(r"\\[\\{}]|\}|\{(?:(?:\\\*)?\\(footnote|shptxt|shp|listtext|pntext)(?![a-z]) ?)?")
_PARAGRAPH = re.compile(r"\\par(?![a-z]) ?")
_NUMBERED = re.compile(r"(?<![\\'\w])\w{1,4}[.)]|\s\d")  # any other label of a list is a bullet
_SYMBOL_FONT = re.compile(r"\\f(\d+)(?:\\[a-z]+\d* ?|\{[^{}]*\}){0,9}Symbol[;{]")
# Private characters, which pass through the library and say how the text after them is set.
_MARKS = {
    "": "\ue000",
    "raised": "\ue001",
    "lowered": "\ue002",
    "symbol": "\ue003",
    "hidden": "\ue004",
    "struck": "\ue005",
}
_CELL = "\ue006"
_MARKED = re.compile("([\ue000-\ue005])([^\ue000-\ue005]*)")
_STYLES: dict[str, Style] = {_MARKS["raised"]: "raised", _MARKS["lowered"]: "lowered", _MARKS["struck"]: "struck"}


def read_rtf(file: IO[bytes], context: Context) -> blocks.Read:
    source = file.read().decode("latin-1")
    if not source.lstrip().startswith("{\\rtf"):
        raise InputError("it is no RTF file. Save it again.")
    source = re.sub("[\x80-\xff]", lambda byte: f"\\'{ord(byte[0]):02x}", source)
    page = re.search(r"\\ansicpg(\d+)", source[:1000])
    try:
        marked = rtf_to_text(_marked(_with_asides(source)), f"cp{page[1]}" if page else "cp1252", "replace")
    except (LookupError, ValueError, TypeError, OverflowError):
        raise InputError("it is damaged, or has an unknown code page. Save it again.") from None
    runs = [(mark, text) for mark, text in _MARKED.findall(_MARKS[""] + marked) if mark != _MARKS["hidden"]]
    text = styled((_STYLES.get(mark, ""), in_font(text, "symbol" * (mark == _MARKS["symbol"]))) for mark, text in runs)
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return blocks.Read("", blocks.joined(_blocks(text)))


def _with_asides(source: str) -> str:
    """Write out the groups that the library passes over: footnotes, text boxes and the numbers of lists."""
    groups: list[tuple[str, list[str], list[str]]] = [("", [], [])]  # its word, its source, and its text boxes
    at = 0
    for brace in _BRACE.finditer(source):
        groups[-1][1].append(source[at : brace.start()])
        at = brace.end()
        if brace[0][0] == "{":
            groups.append((brace[1] or "", [], []))
        elif brace[0] != "}" or len(groups) == 1:
            groups[-1][1].append(brace[0])
        else:
            word, parts, boxes = groups.pop()
            inner = "".join(parts)
            if len(groups) > blocks.MAX_NESTING:
                raise ValueError("nested too deeply")
            groups[-1][2].extend([*boxes, inner] if word == "shptxt" else boxes if word != "shp" else [])
            written = {
                "": f"{{{inner}}}",
                "footnote": f"{{ (Note: {_PARAGRAPH.sub(' ', inner)})}}",
                "shp": "".join(f"{{\\par {box}\\par }}" for box in boxes),
                "shptxt": "",
            }
            groups[-1][1].append(written.get(word, f"{{{inner}}}" if _NUMBERED.search(inner) else "- "))
    return "{".join("".join(parts) for _, parts, _ in groups) + source[at:]


def _marked(source: str) -> str:
    symbols = set(_SYMBOL_FONT.findall(source[:100_000]))
    stack = [dict[str, str]()]

    def mark() -> str:
        return _MARKS[stack[-1].get("hidden") or stack[-1].get("script") or stack[-1].get("font", "")]

    in_row = False

    def rewrite(token: re.Match[str]) -> str:
        nonlocal in_row
        word = token[1]
        number = token[2]
        before = mark()
        if token[0] == "{":
            stack.append(dict(stack[-1]))
        elif token[0] == "}" and len(stack) > 1:
            stack.pop()
        elif word in ("cell", "row", "trowd", "intbl", "par"):
            in_row = word != "row" and (in_row or word != "par")
            return _CELL if word == "cell" else " " * (word == "par") if in_row else "\\par "
        elif word == "plain":
            stack[-1] = {}
        elif word == "f":
            stack[-1]["font"] = "symbol" * (number in symbols)
        elif word in ("v", "deleted"):
            stack[-1]["hidden"] = "hidden" * (number != "0")
        elif word:
            stack[-1]["script"] = {"super": "raised", "sub": "lowered", "strike": "struck"}.get(word, "") * (
                number != "0"
            )
        return token[0] + (mark() if mark() != before else "")

    body = max(source.find("\\pard"), 0)  # the tables of fonts and styles use the same words
    return source[:body] + _TOKEN.sub(rewrite, source[body:]) if body else _TOKEN.sub(rewrite, source)


def _blocks(text: str) -> Iterator[str]:
    for is_table, lines in groupby(filter(str.strip, text.split("\n")), lambda line: _CELL in line):
        if is_table:
            yield blocks.table([line.removesuffix(_CELL).split(_CELL) for line in lines])
        else:
            yield from map(blocks.paragraph, lines)
