"""A passage's sentences, as they can be quoted."""

import regex

from graphsvc_core.text.layout import rejoined
from graphsvc_core.text.sentences import Sentences

_MOST_CHARACTERS = 1000
_FIELDS = regex.compile(r"[^:;.]{1,40}: [^;]{1,200}; [^:;.]{1,40}: ")


def lists_fields(sentence: str) -> bool:
    """As the line does that holds the other cells of a table's row."""
    return bool(_FIELDS.match(sentence))


def quotable(text: str) -> list[str]:
    """Each on one line. One that is very long is cut."""
    text = rejoined(text)
    starts = Sentences(text).starts
    lines = (" ".join(text[start:end].split()) for start, end in zip(starts, [*starts[1:], len(text)], strict=True))
    return [line if len(line) <= _MOST_CHARACTERS else _cut(line[:_MOST_CHARACTERS]) for line in lines if line]


def _cut(text: str) -> str:
    return f"{text.rpartition(' ')[0] or text} …"
