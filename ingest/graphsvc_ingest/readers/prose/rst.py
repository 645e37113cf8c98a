"""reStructuredText, through docutils' HTML. No directive reads a file or an address."""

import re
from typing import IO

from docutils.core import publish_parts

from graphsvc_core.errors import InputError
from graphsvc_ingest.readers import blocks
from graphsvc_ingest.readers.decoding import read_whole
from graphsvc_ingest.readers.kinds import Context
from graphsvc_ingest.readers.prose.html import html_text

_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "initial_header_level": 1,
    "syntax_highlight": "none",
    "embed_stylesheet": False,
    "line_length_limit": 1_000_000,
}
# docutils drops a directive that it does not know, as most of Sphinx's are, with all that it holds.
_DIRECTIVE = re.compile(
    r"^([ \t]*)\.\. (?!(?:code|list-table|csv-table|table|math|raw|include|image|contents)::)[\w:-]+:: *(.*)", re.M
)
_ROLE = re.compile(r":(?!(?:sup|sub|superscript|subscript|math):)[\w:-]{1,40}:`~?([^`<]{1,300}?)(?: ?<[^`<>]*>)?`")


def read_rst(file: IO[bytes], context: Context) -> blocks.Read:
    source = _ROLE.sub(r"\1", _DIRECTIVE.sub(r"\1\2\n", read_whole(file, context.warn)))
    try:
        text = html_text(publish_parts(source, writer="html5", settings_overrides=_SETTINGS)["body"])
    except Exception as error:  # docutils has no error of its own for what it trips over
        raise InputError(f"it cannot be read as reStructuredText ({type(error).__name__}).") from None
    return blocks.Read(blocks.opening_heading(text), text)
