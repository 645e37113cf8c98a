"""An entity's profile: what it is, its other names, and then what else is said of it, in order of date."""

from collections.abc import Sequence

import regex

from graphsvc.answer.summaries.evidence import Part
from graphsvc.answer.summaries.extraction import POOR, Quote, choose
from graphsvc.answer.summaries.history import changes, day_of
from graphsvc.explore.facts import fact_at
from graphsvc.snapshot.dates import iso_of
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import VALUE, exact_terms
from graphsvc_core.text.keys import name_key

_DATED = 1.4  # how much a sentence with a date is preferred
_UNNAMED = 0.6  # and one that states a fact about it with a pronoun
_DEFINES = r"(?: \w+){0,8}? (?:is|was|are|were) (?:a|an|the|our|one of) "
_DATE = regex.compile(rf"{VALUE}\d{{4}}-\d\d(?:-\d\d)?")
_YEAR = regex.compile(r"(?<![\w$€£.,/#-])(?:1[0-9]|20)\d\d(?![\w%]|[.,]\d)")
_MOST_FACTS = 2000


def profile(
    snapshot: Snapshot, entity: int, aliases: Sequence[str], part: Part, quotes: Sequence[Quote], length: int
) -> list[Quote]:
    name = f" {name_key(snapshot.name(entity))} "
    read = set(part.passages.tolist())
    names = [name, *(f" {name_key(alias)} " for alias in aliases)]
    positions = snapshot.entity_facts[entity]
    rows = snapshot.facts.offsets.searchsorted(positions, "right") - 1
    facts = [(row, at) for row, at in zip(rows.tolist(), positions.tolist(), strict=True) if row in read][:_MOST_FACTS]
    stating = {(row, name_key(fact_at(snapshot, at).sentence)) for row, at in facts}
    keys = {quote.text: f" {name_key(quote.text)} " for quote in quotes}

    def prefer(quote: Quote) -> float:
        is_named = any(own in keys[quote.text] for own in names)
        states = (quote.passage, keys[quote.text][1:-1]) in stating
        return (is_named + _UNNAMED * states) * (_DATED if _date_in(quote.text) else 1)

    own = [quote for quote in quotes if prefer(quote)] or quotes
    defines = regex.compile(
        rf"(?: the| an?| mr| mrs| ms| dr)?(?:{'|'.join(regex.escape(n[:-1]) for n in names)}){_DEFINES}"
    )
    first = [quote for quote in own if defines.match(keys[quote.text]) and quote.size <= length][:1]
    days = {day_of(snapshot, quote) for quote in own}
    if len(days) > 1 and 0 not in days:
        own = changes(snapshot, [quote for quote in own if quote.quality >= POOR] or own)
        own = [quote for quote in own if quote not in first]
        is_all = sum(quote.size for quote in (*first, *own)) <= length
        given = [*first, *own] if is_all else [*first, *own[-1:]]
    else:
        given = first
    chosen = choose(snapshot, [part], own, length, lambda quote: prefer(quote) or 1, given)

    def order(quote: Quote) -> tuple[object, ...]:
        stated = _date_in(quote.text) or "9"
        said = iso_of(snapshot.dates["passage"][quote.passage]) or stated
        return said, stated, snapshot.document_id(quote.passage), snapshot.positions[quote.passage], quote.place

    return [*first, *sorted(chosen[len(first) :], key=order)]


def _date_in(text: str) -> str | None:
    """The first, as 2024-03-02 or a part of that."""
    dates = [(at, term[1:]) for term, at in exact_terms(text) if _DATE.fullmatch(term)]
    return min(
        [*dates, *((year.start(), year[0]) for year in _YEAR.finditer(text))], key=lambda d: d[0], default=(0, None)
    )[1]
