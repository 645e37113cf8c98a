"""Finding the passage of an amendment that changes what a question asks of its original."""

from itertools import pairwise

import numpy as np
import regex

from graphsvc.search.flat.matcher import Matcher
from graphsvc.snapshot.arrays import distinct
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.references import RELATIONS
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import terms, words

_SAME_MATTER = 0.7  # the share of what the clause has of the question that its amendment must have too
_MOST_PASSAGES = 200  # of one amendment
_NUMBER = r"(?P<number>\d{1,3}(?:\.\d{1,3}){0,4})"
_PART = r"(?:\b(?:clause|section|article|paragraph|rule)s?\s|§\s?)"
_OPENS_CLAUSE = regex.compile(rf"(?im)^[#*\s]*(?:{_PART})?{_NUMBER}[.):*]*\s")
_NAMES_CLAUSE = regex.compile(rf"(?i){_PART}{_NUMBER}")


def amending_passages(snapshot: Snapshot, matcher: Matcher, passage: int) -> list[int]:
    """Return, for each amendment of the passage's document that changes the clause asked for, the passage that does.

    The oldest comes first.
    """
    edges = snapshot.references[snapshot.openings[passage]]
    amendments = distinct(edges["source"][edges["relation"] == RELATIONS.index("amends")]).tolist()
    if not amendments:
        return []
    original = snapshot.passage(passage)
    weights = dict(zip(matcher.terms, matcher.bm25.idf.tolist(), strict=True))
    for term in terms(words(original["title"])):  # which both documents have, whatever is asked
        weights.pop(term, None)
    asked, number = _clause_asked_for(original["text"], weights)
    found = []
    for amendment in amendments:
        rows = snapshot.siblings[amendment][:_MOST_PASSAGES].tolist()
        fits = [_fit(snapshot.passage(row)["text"], asked, number) for row in rows]
        if max(fits, default=0) >= _SAME_MATTER:
            found.append(rows[int(np.argmax(fits))])
    return sorted(found, key=lambda row: snapshot.dates["passage"][row, 0])


def _clause_asked_for(text: str, weights: dict[str, float]) -> tuple[dict[str, float], str]:
    """Return the question's terms that the best sentence of the text has, and the number of that sentence's clause."""
    best: dict[str, float] = {}
    best_end = 0
    for start, end in pairwise([0, *sentence_starts(text), len(text)]):
        held = {term: weights[term] for term in terms(words(text[start:end])) if term in weights}
        if sum(held.values()) > sum(best.values()):
            best = held
            best_end = end
    numbers = [opening["number"] for opening in _OPENS_CLAUSE.finditer(text, 0, best_end)] if best else []
    return best, numbers[-1] if numbers else ""


def _fit(text: str, asked: dict[str, float], number: str) -> float:
    """Return the share of `asked` that the text has; and 1 more if it names the clause, or one that holds it.

    A text that names only other clauses does not fit.
    """
    held = set(terms(words(text)))
    share = sum(weight for term, weight in asked.items() if term in held) / (sum(asked.values()) or 1)
    named = [clause["number"] for clause in _NAMES_CLAUSE.finditer(text)]
    if not named or not number:
        return share
    if any(f"{number}.".startswith(f"{own}.") for own in named):
        return share + 1
    return share if any(own.startswith(f"{number}.") for own in named) else 0
