"""What the grammar of an English question says of its answer's form."""

import regex

from graphsvc_core.text.tokens import NEGATIONS, terms, words
from graphsvc_core.text.values import MONTHS

_EXPLANATION = regex.compile(
    r"(?i)(?:^\W*|[.,;:?]\s+)"
    r"(?:why|for what reason|how\s+(?:do|does|did|can|could|should|would|will|is|are|was|were|to))\b"
)
_VERDICT = regex.compile(
    r"(?i)(?:^\W*|[.:?]\s+)(?:am|is|are|was|were|do|does|did|has|have|had|can|could|may|must|shall|should|will|would)\s"
)
_CHOICE = regex.compile(r"(?i)\b(?:or|wh(?:at|ich|o|en|ere|y)|how)\b")
_QUANTITY = regex.compile(r"(?i)\bhow\s+(?:many|much|long|old|far|big|large)\b|\bwhat\s+(?:percent|number|amount)")
_TIME = regex.compile(r"(?i)^\W*when\b|\b(?:what|which)\s+(?:year|date|day|time|month)\b")
_PERSON_OR_PLACE = regex.compile(r"(?i)^\W*(?:who|where)\b")
_NUMBER = regex.compile(
    r"(?i)\d|\b(?:an?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|hundred|half|no)\b"
)
_DAY = regex.compile(r"(?i)\d|\b(?:\L<months>|\w+day)\b", months=[name for name in MONTHS if len(name) > 3])
_EMPTY_AUXILIARIES = ("do", "does", "did")
_CONDITION = regex.compile(r"(?i)\b(?:if|unless|except|only|but|until|provided|without|whether)\b|\?")


def asks_for_explanation(question: str) -> bool:
    return bool(_EXPLANATION.search(question))


def asks_for_verdict(question: str) -> bool:
    """Whether it is to be answered by yes or no."""
    opening = _VERDICT.search(question)
    return bool(opening) and not _CHOICE.search(question, opening.end())  # type: ignore[union-attr]


def fits_form(question: str, span: str) -> int:
    """Return 1 if the span is of the sort that the question word asks for, -1 if not, and 0 if any would do."""
    if _QUANTITY.search(question):
        fits = bool(_NUMBER.search(span))
    elif _TIME.search(question):
        fits = bool(_DAY.search(span))
    elif _PERSON_OR_PLACE.search(question):
        fits = span != span.lower()
    else:
        return 0
    return 1 if fits else -1


def gives_number_for_name(question: str, span: str) -> bool:
    """The span model would rather answer "Where did she die?" with a year than with nothing."""
    return bool(_PERSON_OR_PLACE.search(question)) and not regex.search(r"\p{L}", _DAY.sub("", span))


def verdict_of(question: str, sentence: str) -> str | None:
    """Return "Yes" or "No" if the sentence is the question itself, stated or denied; and else `None`."""
    asked = words(question)
    said = words(sentence)
    denials = [at for at, word in enumerate(said) if word in NEGATIONS or word == "cannot"]
    if _CONDITION.search(sentence) or NEGATIONS.intersection(asked) or len(denials) > 1:
        return None
    stems = [term for term in terms(asked[1:]) if term != "i"]  # the first word is its auxiliary
    places = {term: at for at, word in reversed(list(enumerate(said))) for term in terms([word])}
    if not stems or any(term not in places for term in stems):
        return None
    order = [places[term] for term in stems]
    if order != sorted(order) or asked[0] not in {*said, *_EMPTY_AUXILIARIES}:  # who does what, or may, can differ
        return None
    if not denials:
        return "Yes"
    return "No" if order[0] - 2 <= denials[0] < order[-1] else None
