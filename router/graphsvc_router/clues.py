"""A question's form, as the short strings that the classifiers of type and complexity weigh.

Most words give way to their class, so that what is learnt is the form and not the topic. The classes are English.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import regex

from graphsvc_core.text.tokens import STOP_WORDS
from graphsvc_router.frequency import zipf

MAX_TOKENS = 60  # of a longer question, the rest says nothing more about its form
_COMMON = 4.6  # Zipf frequency: the 2,500 or so commonest words

_TOKEN = regex.compile(r"n't|'s\b|\w+?(?=n't)|\w+|[,\"]")
_CLASSES = {
    "AUX": "is was are were do does did has have had can could will would",
    "WH": "what which who whom whose when where why how",
    "NOT": "not n't never no without besides except excluding non nor neither cannot unlike",
    "NTH": "second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth penultimate",
    "END": "first last final debut original latest next previous",
    "MOST": "most least best worst fewest top",
    "MORE": """more less fewer older younger taller shorter longer larger bigger smaller higher lower earlier later
        better worse greater deeper wider closer farther further faster newer heavier""",
    "THAN": "than before after same prior",
    "ROLE": """author writer director singer actor actress star creator founder composer producer developer publisher
        president leader king queen governor mayor ceo coach quarterback winner owner lead protagonist capital performer
        artist band team person man woman""",
    "KIN": """father mother wife husband spouse son daughter child children brother sister sibling parent parents
        grandfather grandmother uncle aunt""",
    "MEASURE": "old tall long big large high far deep much age height population size length area",
    "PLACE": "city country state town continent county province",
    "TIME": "year date day month century decade",
    "LIFE": "born die died birth birthday birthplace death married",
}
_CLASS_OF = {word: name for name, members in _CLASSES.items() for word in members.split()}
_KEPT = STOP_WORDS | {
    ",",
    '"',
    "'s",
    "many",
    "other",
    "between",
    "during",
    "only",
    "name",
    "number",
    "times",
    "current",
}
_NOT_SUPERLATIVE = regex.compile(r".*(?:west|quest|forest|interest|contest|protest|arrest|guest|chest|fest|harvest)")
_JOINTS = ("and", "or", "that", "but", "'s", "many", "of")
_OPEN = ("WORD", "RARE")


def clues(question: str) -> set[str]:
    """The same whatever the case, and with or without a question mark."""
    tokens = _TOKEN.findall(question.casefold().replace("’", "'").replace("“", '"').replace("”", '"'))[:MAX_TOKENS]
    classes = list(map(_word_class, tokens))
    shape = [name for at, name in enumerate(classes) if not (at and name in _OPEN and classes[at - 1] in _OPEN)]
    shape = ["WORD" if name in _OPEN else name for name in shape]
    asking = next((at for at, name in enumerate(classes) if name == "WH"), 0)
    opening = "AUX" if classes[:1] == ["AUX"] else " ".join(tokens[asking:][: 1 + ("how" in tokens[asking:][:1])])
    marks = [name for name in shape if name.isupper() and name != "WORD"] + [t for t in tokens if t in _JOINTS]
    return {
        *(f"w {gram}" for gram in _grams(tokens, 2)),
        *(f"s {gram}" for gram in _grams(shape, 3)),
        *(f"m {gram}" for gram in _grams([name for name in shape if name in marks], 2)),
        *(f"o {opening} {name}" for name in {"", *shape}),
        *(f"n {name} {min(shape.count(name), 3)}" for name in {*shape}),
        *(f"p {first} {second}" for first in {*marks} for second in {*marks} if first < second),
        f"l {len(tokens) // 3}",
    }


@lru_cache(maxsize=1 << 14)
def _word_class(word: str) -> str:
    if word in _CLASS_OF:
        return _CLASS_OF[word]
    if word in _KEPT:
        return word
    if word[0].isdigit():
        return "NTH" if word[-2:] in ("st", "nd", "rd", "th") else "YEAR" if len(word) == 4 else "NUMBER"
    if len(word) > 5 and word.endswith("est") and not _NOT_SUPERLATIVE.fullmatch(word):
        return "MOST"
    if len(word) > 4 and word.endswith("ed"):
        return "DONE"
    return "WORD" if zipf(word) >= _COMMON else "RARE"


def _grams(items: Sequence[str], longest: int) -> Iterator[str]:
    grams = padded = ["^", *items, "$"]
    for length in range(1, longest + 1):
        yield from grams
        grams = (
            [f"{gram} {item}" for gram, item in zip(grams, padded[length:], strict=False)] if length < longest else []
        )
