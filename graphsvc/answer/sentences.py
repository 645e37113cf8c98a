"""A passage's sentences, as they can be quoted."""

from graphsvc_core.text.layout import rejoined
from graphsvc_core.text.sentences import Sentences

_MOST_CHARACTERS = 1000


def quotable(text: str) -> list[str]:
    """Each on one line. One that is very long is cut."""
    text = rejoined(text)
    starts = Sentences(text).starts
    lines = (" ".join(text[start:end].split()) for start, end in zip(starts, [*starts[1:], len(text)], strict=True))
    return [line if len(line) <= _MOST_CHARACTERS else _cut(line[:_MOST_CHARACTERS]) for line in lines if line]


def _cut(text: str) -> str:
    return f"{text.rpartition(' ')[0] or text} …"
