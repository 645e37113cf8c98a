"""Names with an "and" inside, such as "Salt and Ember", which an extractor takes for two."""

from collections import Counter

import regex

from graphsvc_core.records import Document

_WORD = r"\p{Lu}\p{Ll}{2,}"
_PAIR = regex.compile(
    rf"(?<![\w'’\-])(?<!\p{{Lu}}\w*,? )(?P<first>{_WORD}) and (?P<second>{_WORD})(?![\w\-]| \p{{Lu}})"
    r"(?=(?P<singular> (?:is|was|has)\b)?)"
)
_OPENS_SENTENCE = regex.compile(r"(?r)(?:^|[.!?:\n])\s*$")


def find_joined_names(document: Document) -> list[tuple[int, int, str]]:
    """Return the start, the end and the text of each mention.

    A pair is one name if it opens a sentence as the subject of a singular verb, or is the title; and if the document
    uses neither of its halves alone.
    """
    text = document.text
    pairs = list(_PAIR.finditer(text))
    names = {
        pair[0]
        for pair in pairs
        if pair[0] == document.title or (pair["singular"] and _OPENS_SENTENCE.search(text, 0, pair.start()))
    }
    if not names:
        return []
    uses = Counter(regex.findall(_WORD, text))
    joined = Counter(pair[0] for pair in pairs)
    return [
        (*pair.span(), pair[0])
        for pair in pairs
        if pair[0] in names and uses[pair["first"]] == uses[pair["second"]] == joined[pair[0]]
    ]
