"""The named statements in cypher/."""

import re
from functools import cache
from pathlib import Path

from graphsvc_core.text.keys import digest

# A wheel holds a copy inside the package; an editable install sees only the repository's own folder.
_PACKAGED = Path(__file__).parents[2] / "cypher"
FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[4] / "cypher"

_STATEMENT = re.compile(r"^// name: (\w+)\n(.*?);$", re.M | re.S)


@cache
def statements(*files: str) -> dict[str, str]:
    return {
        name: text
        for file in files
        for name, text in _STATEMENT.findall((FOLDER / f"{file}.cypher").read_text("utf-8"))
    }


def statement(name: str) -> str:
    return statements("schema", "collection", "read", "write", "derived", "migrate", "jobs")[name]


def key_prefix(collection: str) -> str:
    """The statements' `$prefix`, with which every key of a collection begins."""
    return digest("collection", collection)[:16]
