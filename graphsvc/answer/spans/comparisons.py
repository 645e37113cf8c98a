"""Questions that compare two things. Each is asked about alone, and the two answers are compared in code."""

import math
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple, TypeAlias

import regex

from graphsvc.answer.spans.descriptions import name_spans
from graphsvc.answer.spans.finding import Finding
from graphsvc.results import Step
from graphsvc.search.flat.matcher import Matcher
from graphsvc_core.dates.days import Days, dates_in
from graphsvc_core.text.tokens import terms, words
from graphsvc_core.text.values import number_of

# Answers a simple question. Only a span for which the second argument holds will do.
Find: TypeAlias = Callable[[str, Callable[[str], bool]], Finding | None]

_SOONER = "first|earl(?:ier|iest)|soon(?:er|est)|old(?:er|est)"
_LATER = "last|lat(?:er|est)|(?:more|most) recent(?:ly)?|new(?:er|est)|young(?:er|est)"
_LESS = "fewer|less|small(?:er|est)|short(?:er|est)|low(?:er|est)|cheap(?:er|est)|light(?:er|est)"
_MORE = "more|most|(?:larg|bigg|long|high|tall|great|heavi|wid|deep)(?:er|est)"
_COMPARATIVE = regex.compile(rf"\b(?:(?P<sooner>{_SOONER})|(?P<later>{_LATER})|(?P<less>{_LESS})|(?P<more>{_MORE}))\b")
# The adjective with which English asks for the amount of one that means little of it.
_MEASURES = {"small": "large", "short": "long", "low": "high", "cheap": "expensive", "light": "heavy"}
_BETWEEN = regex.compile(r"(?i),?\s(?P<joint>or|and)\s(?P<lead>(?:[\w-]+\s){0,4})")
_ASKING = regex.compile(r"(?i)^\W*(?:(?:which|what)(?:\s(?:of\s\w+\s|one\s)?\w+)?|who|between|of)\b")
_AUXILIARY = regex.compile(r"(?i)^\W*(?:(?:is|are|was|were|do|does|did|both)\b\s*)+")
_HOLDER = regex.compile(r"(?i)^(?:ha(?:s|ve|d)\s(?:the|an?)|whose|['’]s)\s(?P<role>\w+)\s?(?:who\s|that\s|which\s)?")
_SAME = regex.compile(r"(?i)\b(?:the\s)?same\s(?P<attribute>\w+)")
_ROLES = regex.compile(r"(?i)\b(?P<role>\w{3,}?)s?\s(?:of|for)\s|\b(?:have|has)\s(?:the\s)?(?P<role>\w{3,}?)s\b")
_YEAR = regex.compile(r"(?<![\d,.])\d{3,4}(?!\d|[,.]\d)")
_AMOUNT = regex.compile(
    r"(?i)(?P<number>\d[\d,]*(?:\.\d+)?)\s?(?P<scale>thousand|million|billion)?\s?(?P<unit>[\p{L}%]*)"
)
_SCALES = {"": 1, "thousand": 10**3, "million": 10**6, "billion": 10**9}


class _Pair(NamedTuple):
    """The two things of a question, and its words before and after them."""

    names: tuple[str, str]
    joint: str
    before: str
    after: str


def compared(matcher: Matcher, find: Find) -> Finding | None:
    """Return the answer, if the question compares two things that it names, and the documents allow that."""
    pair = _pair_in(matcher)
    if pair is None:
        return None
    rest = f"{pair.before} {pair.after}"
    if same := _SAME.search(rest):
        return _sameness(pair, rest, same, find)
    if comparative := _COMPARATIVE.search(rest):
        return _order(pair, rest, comparative, find)
    return None


def _pair_in(matcher: Matcher) -> _Pair | None:
    text = matcher.text
    spans = name_spans(matcher)
    for (start, first_end), (second_start, end) in pairwise(spans):
        if between := _BETWEEN.fullmatch(text, first_end, second_start):
            names = text[start:first_end], text[second_start:end]
            return _Pair(names, between["joint"].lower(), text[:start].strip(), text[end:].strip(" ,?"))
    return None


def _order(pair: _Pair, rest: str, comparative: regex.Match[str], find: Find) -> Finding | None:
    """Answer with the name whose date or amount is the least, or the greatest."""
    is_of_time = comparative.lastgroup in ("sooner", "later")
    before, after = rest[: comparative.start()], rest[comparative.end() :]
    predicate = _ASKING.sub("", regex.split(r"[,:]\s+(?=\w)", before)[-1]).strip()
    holder = _HOLDER.match(predicate)
    predicate = _AUXILIARY.sub("", predicate[holder.end() :] if holder else predicate)
    said = " ".join(word for word in f"{predicate} {after.strip(' ,:?')}".split() if word not in ("the", "a", "has"))
    findings = []
    for name in pair.names:
        subject = f"the {holder['role']} of {name}" if holder else name
        if is_of_time:
            questions = [
                f"When was {subject} {own}?" for own in ([said] if terms(words(said)) else ["born", "founded"])
            ]
        elif comparative[0] in ("more", "most", "fewer", "less"):
            questions = [f"How many {said} does {subject} have?"]
        else:
            quality = regex.sub(r"e(?:r|st)$", "", comparative[0])
            questions = [f"What is the {said} of {subject}?" if said else f"How {_measure(quality)} is {subject}?"]
        is_usable = (lambda span: bool(_days_in(span))) if is_of_time else (lambda span: bool(_amount_in(span)))
        found = [(own, question) for question in questions if (own := find(question, is_usable))]
        if not found:
            return None
        findings.append(max(found, key=lambda own: own[0].confidence))
    spans = [finding.span or "" for finding, _ in findings]
    first_is_less = _is_sooner(*spans) if is_of_time else _is_less(*spans)
    if first_is_less is None:
        return None
    winner = int(first_is_less != (comparative.lastgroup in ("sooner", "less")))
    name = pair.names[winner]
    return _joined(f"{name}: {spans[winner]}, against {spans[1 - winner]}.", name, findings)


def _measure(stem: str) -> str:
    return _MEASURES.get(stem) or {"larg": "large", "bigg": "big", "heavi": "heavy", "wid": "wide"}.get(stem, stem)


def _sameness(pair: _Pair, rest: str, same: regex.Match[str], find: Find) -> Finding | None:
    """Answer yes or no. Two answers that share only some of their words settle nothing."""
    if pair.joint != "and" or not _AUXILIARY.match(pair.before):
        return None
    role = _ROLES.search(rest, 0, same.start())
    findings = []
    for name in pair.names:
        subject = f"the {role['role']} of {name}" if role else name
        question = f"What is the {same['attribute']} of {subject}?"
        if (finding := find(question, lambda span: True)) is None:
            return None
        findings.append((finding, question))
    first, second = ({term[:4] for term in terms(words(finding.span or ""))} for finding, _ in findings)
    if first & second not in (first, second, set()):
        return None
    verdict = "Yes" if first & second else "No"
    return _joined(f"{verdict}: {findings[0][0].span}, and {findings[1][0].span}.", verdict, findings)


def _joined(answer: str, span: str, findings: list[tuple[Finding, str]]) -> Finding:
    steps = []
    for finding, question in findings:
        steps += finding.steps or [
            Step(question=question, answer=finding.span or "", passage_id=finding.hits[-1].passage_id)
        ]
    return Finding(
        answer,
        confidence=math.sqrt(math.prod(finding.confidence for finding, _ in findings)),
        hits=[hit for finding, _ in findings for hit in finding.hits],
        quotes=[quote for finding, _ in findings for quote in finding.quotes],
        span=span,
        steps=steps,
    )


def _days_in(span: str) -> Days | None:
    """Return the first date of a span, or else its first year."""
    year = _YEAR.search(span)
    date = next(dates_in(span), None)
    if date and len(date.readings) == 1 and (not year or date.start <= year.start()):
        return date.readings[0]
    return Days.of_months(int(year[0]), 1, 12) if year and int(year[0]) else None


def _is_sooner(first: str, second: str) -> bool | None:
    own, other = _days_in(first), _days_in(second)
    if not own or not other or own.holds(other) or other.holds(own):
        return None
    return own.first < other.first


def _amount_in(span: str) -> tuple[Decimal, str] | None:
    """Return the first number of a span, and the stem of its unit."""
    found = _AMOUNT.search(span)
    number = number_of(found["number"].rstrip(",")) if found else None
    if found is None or number is None:
        return None
    currency = regex.search(r"\p{Sc}", span)
    unit = currency[0] if currency else "".join(terms(words(found["unit"])))
    return number * _SCALES[(found["scale"] or "").lower()], unit


def _is_less(first: str, second: str) -> bool | None:
    """Amounts in different units are not compared."""
    own, other = _amount_in(first), _amount_in(second)
    if not own or not other or own[0] == other[0] or (own[1] != other[1] and own[1] and other[1]):
        return None
    return own[0] < other[0]
