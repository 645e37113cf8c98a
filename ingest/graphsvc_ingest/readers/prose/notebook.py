"""Jupyter notebooks: their Markdown, their code, and the text of what it printed."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.prose.html import html_text
from graphsvc_ingest.readers.prose.markdown.body import read_body

_COLOURS = re.compile(r"\x1b\[[\d;]*[a-zA-Z]")


def read_notebook(file: IO[bytes], context: Context) -> blocks.Read:
    try:
        cells = json.loads(read_whole(file, context.warn), strict=False)["cells"]
        text = blocks.joined(block.strip("\n") for cell in cells for block in _blocks(cell))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise InputError("it is damaged, or is no notebook of format 4. Save it again.") from None
    return blocks.Read(blocks.opening_heading(text), text)


def _blocks(cell: dict[str, Any]) -> Iterator[str]:
    source = "".join(cell["source"])
    yield read_body(source).text if cell["cell_type"] == "markdown" else blocks.code(source)
    for output in cell.get("outputs", ()):
        data = {kind: "".join(text) for kind, text in output.get("data", {}).items() if kind.startswith("text/")}
        if "<table" in data.get("text/html", ""):
            yield html_text(data["text/html"])
        elif "text/markdown" in data:
            yield read_body(data["text/markdown"]).text
        else:
            yield blocks.code(_COLOURS.sub("", data.get("text/plain") or "".join(output.get("text", ""))))
