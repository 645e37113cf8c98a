"""Where sentences end, by rule, in any script."""

import regex

_END = regex.compile(r"""(?<![.!?…।؟])[.!?…।؟]++["'”’»)\]]*+\s++(?!\p{Ll})|[。！？]+[”’」』）]*\s*""")
_LAST_WORD = regex.compile(r"(?r)[\p{L}.]+$")
_ABBREVIATIONS = frozenset(
    """mr mrs ms dr prof st mt ft jr sr gen col lt sgt capt rev hon gov sen rep no nos vol pp fig vs inc ltd co corp
    bros approx ca cf al jan feb mar apr jun jul aug sep sept oct nov dec""".split()  # noqa: SIM905
)


def is_abbreviation(word: str) -> bool:
    """Whether a full stop after `word` is likely to belong to it: an initial, "U.S", "Dr"."""
    last = word.rpartition(".")[2]
    return (len(last) == 1 and last.lower() != last.upper()) or word.lower() in _ABBREVIATIONS


def sentence_starts(text: str) -> list[int]:
    """The offset of each sentence but the first."""
    starts = []
    for end in _END.finditer(text):
        word = _LAST_WORD.search(text[max(end.start() - 12, 0) : end.start()])
        if end.end() < len(text) and not (end[0][0] == "." and word and is_abbreviation(word[0])):
            starts.append(end.end())
    return starts
