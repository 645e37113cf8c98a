"""An entity's profile: what it is, its other names, and then what else is said of it, in order of date."""

from collections.abc import Sequence

import regex

from graphsvc.answer.summaries.evidence import Part
from graphsvc.answer.summaries.extraction import Quote, choose
from graphsvc.explore.facts import fact_at
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.exact import VALUE, exact_terms
from graphsvc_core.text.keys import name_key
from graphsvc_core.text.values import periods_of

_DATED = 1.4  # how much a sentence with a date is preferred
_UNNAMED = 0.6  # and one that states a fact about it with a pronoun
_DEFINES = r"(?: \w+){0,8}? (?:is|was|are|were) (?:a|an|the|our|one of) "
_DATE = regex.compile(rf"{VALUE}\d{{4}}-\d\d(?:-\d\d)?")
_YEAR = regex.compile(r"(?<![\w$€£.,/#-])(?:1[0-9]|20)\d\d(?![\w%]|[.,]\d)")
_DATE_KEY = regex.compile(r"(?i)date|created|published|sent|time")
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
    chosen = choose(snapshot, [part], own, length, lambda quote: prefer(quote) or 1, first)
    dates = {quote.text: _date_in(quote.text) or _date_of(snapshot, quote.passage) or "9" for quote in chosen}
    order = [
        (dates[q.text], snapshot.document(q.passage)["document_id"], snapshot.positions[q.passage], q.place)
        for q in chosen
    ]
    return [*first, *(chosen[at] for at in sorted(range(len(first), len(chosen)), key=order.__getitem__))]


def _date_in(text: str) -> str | None:
    """The first, as 2024-03-02 or a part of that."""
    dates = [(at, term[1:]) for term, at in exact_terms(text) if _DATE.fullmatch(term)]
    return min(
        [*dates, *((year.start(), year[0]) for year in _YEAR.finditer(text))], key=lambda d: d[0], default=(0, None)
    )[1]


def _date_of(snapshot: Snapshot, passage: int) -> str | None:
    """That of its document: in its metadata, else in its title or its id."""
    document = snapshot.document(passage)
    for key, value in document["metadata"].items():
        if _DATE_KEY.search(key) and (periods := periods_of(str(value)[:100])):
            return f"{periods[0].start:%Y-%m-%d}"
    return _date_in(document["title"]) or _date_in(document["document_id"].replace("/", " ").replace("_", " "))
