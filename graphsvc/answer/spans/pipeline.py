"""One answer with no LLM. A question is tried as a list or a count, then as a comparison, and else its span is read."""

from collections.abc import Callable
from functools import partial

from graphsvc.answer.spans.chains import readings_of
from graphsvc.answer.spans.choosing import answer_in, chosen, rated
from graphsvc.answer.spans.comparisons import compared
from graphsvc.answer.spans.finding import Finding, Models, Search, Searched, asking_part
from graphsvc.answer.spans.lists import listed
from graphsvc.answer.spans.signals import options_of
from graphsvc.answer.spans.tallies import tallied
from graphsvc.snapshot.view import View
from graphsvc_core.text.exact import VALUE, exact_terms

_MAY_BE_LIST = 0.15  # the probability from which a list is looked for. One that fits is evidence in itself


def find_answer(models: Models, view: View, searched: Searched, search: Search) -> Finding | None:
    """Return the best answer, however low its confidence; or `None` if the passages offer none."""
    query = searched.query
    if _is_about_absent_value(searched):
        return None
    whole = _find_whole(models, view, searched)
    if whole and not whole.quotes:  # it is counted from fields, with every word of the question accounted for
        return whole
    if not whole and (comparison := compared(query.mended, partial(find_value, models, search))):
        return comparison
    span = chosen(query, rated(options_of(readings_of(models, searched, search))))
    if whole and span and span.confidence > whole.confidence and not _is_from(span, whole):
        return span
    return whole or span


def _find_whole(models: Models, view: View, searched: Searched) -> Finding | None:
    """Return the rows, the list or the table that the question asks for or counts, if there is one."""
    kinds = searched.query.kinds
    if max(kinds.members, kinds.number) < _MAY_BE_LIST:
        return None
    as_count = kinds.number > kinds.members
    return tallied(view, searched, as_count=as_count) or listed(models, searched, as_count=as_count)


def _is_from(span: Finding, whole: Finding) -> bool:
    """Whether a span was read from the passages of a list, of which it is then likely only a part."""
    return any(hit in whole.hits for hit in span.hits)


def find_value(models: Models, search: Search, question: str, is_usable: Callable[[str], bool]) -> Finding | None:
    searched = search(question)
    options = rated(options_of(readings_of(models, searched, search)))
    return chosen(searched.query, [own for own in options if (span := answer_in(own.option)[0]) and is_usable(span)])


def _is_about_absent_value(searched: Searched) -> bool:
    """Whether it asks of a day or a release that no document has, where the best is known by one of its own."""
    asked = asking_part(searched.query.text)
    if not any(value in asked for value in searched.query.absent_values) or not searched.hits:
        return False
    best = searched.hits[0]
    names = " ".join([best.title, best.document_id, *best.headings])
    return bool(best.date) or any(term.startswith(VALUE) and term[1].isdigit() for term, _ in exact_terms(names))
