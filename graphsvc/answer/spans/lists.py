"""Lists and counts that are read off a list or a table in a document, whole."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import regex

from graphsvc.answer.context import source_of
from graphsvc.answer.spans.finding import Finding, Models, Searched, asking_part, on_one_line, quote_of
from graphsvc.answer.spans.selection import Selection, selection_in
from graphsvc.answer.spans.sentences import wording_to_read
from graphsvc.results import Hit
from graphsvc.snapshot.indexes import Snapshot
from graphsvc_core.text.sentences import sentence_starts
from graphsvc_core.text.tokens import terms, words
from graphsvc_router.frequency import zipf

_LOOKED_AT = 3  # hits
_MOST_PASSAGES = 200  # on each side of a hit, over which a list may run
_MOST_ITEM_WORDS = 25
_READ_ITEMS = 8  # of a list, by the models
_DOUBTFUL = -8  # in the span model's logits: it parts right lists from wrong ones on the dev splits
_HOW_MANY = regex.compile(r"\bhow many\b", regex.IGNORECASE)
_LEAST_COVER = 0.7  # of the question's weight, which a list's introduction and headings must have
_ITEM = regex.compile(r"(?P<indent>[ \t]*)(?:[-*+•]|\(?(?:\d{1,3}|[a-z])[.)])\s+(?P<text>\S.*)")
_CELL = regex.compile(r"(?:^|; )(?P<column>[^:;]{1,60}): (?P<value>[^;]*?)(?=\.?$|; )")
_LINE = regex.compile(r".*\S")


class _Line(NamedTuple):
    hit: Hit
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.hit.text[self.start : self.end]

    @property
    def cells(self) -> dict[str, str]:
        """Those of a table's row, by their columns' names. Any other line has none."""
        cells = {cell["column"]: cell["value"] for cell in _CELL.finditer(self.text)}
        return cells if len(cells) > 1 and not _ITEM.match(self.text) else {}


class _Run(NamedTuple):
    """The items of one list, or the rows of one table, under the line that introduces them."""

    introduction: _Line | None
    lines: list[_Line]

    @property
    def context(self) -> str:
        introduction = self.introduction.text if self.introduction else ""
        return f"{source_of(self.lines[0].hit, 0).title}\n{introduction}"


def listed(models: Models, searched: Searched, *, as_count: bool) -> Finding | None:
    """Return the list or the table among the best hits that the question asks for, if there is one."""
    query = searched.query
    question = asking_part(query.mended.text)
    fitting = []
    for hit in searched.hits[:_LOOKED_AT]:
        for run in _runs_through(query.mended.snapshot, hit):
            rows = [line.cells for line in run.lines]
            selection = selection_in(question, rows, run.context) if rows[0] else None
            cover = 1.0 if selection else 0 if rows[0] else _cover(question, run.context)
            if cover >= _LEAST_COVER:
                fitting.append((run, selection, cover))
    if not fitting:
        return None
    texts = ["\n".join([run.context, *(line.text for line in run.lines[:_READ_ITEMS])]) for run, _, _ in fitting]
    logits = models.judge.logits(wording_to_read(query), texts)
    confidences = np.array([cover for _, _, cover in fitting]) / (1 + np.exp(-logits / 3 - 1))
    run, selection, _ = fitting[int(confidences.argmax())]
    confidence = float(confidences.max())
    if not selection:
        confidence *= _chance_of_answering(models, wording_to_read(query), run)
    return _finding(run, selection, confidence, as_count=as_count)


def _chance_of_answering(models: Models, question: str, run: _Run) -> float:
    """Return how likely the items are the things that are asked for, and not other points under a fitting heading.

    The span model reads the list as one sentence. It cannot count, so it is asked "which" in place of "how many".
    """
    opening = f"{run.context.strip().rstrip(':')}: "
    items = ", ".join(_item(line.text).rstrip(".;,") for line in run.lines[:_READ_ITEMS])
    text = f"{opening}{items}."
    [scores] = models.spans.read(_HOW_MANY.sub("which", question), [text])
    in_items = scores.best_span(len(opening), len(text))
    in_opening = scores.best_span(0, len(opening))
    if not in_items:
        return 0
    lead = in_items.margin
    if in_opening and not set(words(text[in_opening.start : in_opening.end])) <= set(words(question)):
        lead -= max(in_opening.margin, 0)  # the opening answers by itself, and does not just echo the question
    return float(1 / (1 + np.exp((_DOUBTFUL - lead) / 2)))


def shown_items(items: Sequence[str], note: str, *, as_count: bool) -> str:
    """Return a count or a list as an answer. `note` says what was counted."""
    if as_count or not items:
        return f"{len(items):,} ({note})"
    return "\n".join([f"{note[:1].upper()}{note[1:]}:", *(f"- {item}" for item in items)])


def _finding(run: _Run, selection: Selection | None, confidence: float, *, as_count: bool) -> Finding:
    lines = [line for line in run.lines if not selection or selection.takes(line.cells)]
    items = [selection.shown(line.cells) if selection else _item(line.text) for line in lines]
    introduction = on_one_line(run.introduction.text).lstrip("# ").rstrip(":") if run.introduction else ""
    note = f"listed under “{introduction or run.context.strip()}”"
    if selection and selection.values:
        note += f", with {selection.filter}"
    quotes = []
    hits = []
    for _, group in groupby(lines or run.lines, lambda line: line.hit.passage_id):
        first, *rest = group
        hits.append(first.hit)
        quotes += [quote_of(*line) for line in (first, *rest)]
    span = str(len(items)) if as_count else None
    return Finding(shown_items(items, note, as_count=as_count), confidence, hits, quotes, span, items)


def _item(line: str) -> str:
    """Return an item without its mark; of a long one, the first sentence."""
    text = on_one_line(_ITEM.sub(r"\g<text>", line))
    return (
        text[: min(sentence_starts(text), default=len(text))].strip() if len(text.split()) > _MOST_ITEM_WORDS else text
    )


def _cover(question: str, context: str) -> float:
    held = set(terms(words(context)))
    weights = {term: max(5.6 - zipf(word), 0.1) for word in words(question) for term in terms([word])}
    return sum(weight for term, weight in weights.items() if term in held) / (sum(weights.values()) or 1)


def _runs_through(snapshot: Snapshot, hit: Hit) -> Iterator[_Run]:
    """Yield each list and table that has a line in the hit, with what it has in the rest of the hit's section."""
    introduction = None
    for shape, group in groupby(_outer_lines(_section_of(snapshot, hit)), _shape):
        lines = list(group)
        is_in_hit = any(line and line.hit is hit for line in (introduction, *lines))
        if shape and len(lines) > 1 and is_in_hit:
            yield _Run(introduction, lines)
        introduction = lines[-1]


def _shape(line: _Line) -> str:
    """Return what the lines of one list or one table have in common; and nothing for prose."""
    return "-" if _ITEM.match(line.text) else next(iter(line.cells), "")


def _outer_lines(hits: list[Hit]) -> Iterator[_Line]:
    """Yield the lines, with those that wrap an item joined to it. An item's own items are left out."""
    item: _Line | None = None
    indent = 0
    for hit in hits:
        for found in _LINE.finditer(hit.text):
            line = _Line(hit, *found.span())
            marked = _ITEM.match(line.text)
            if (
                item
                and not marked
                and item.hit is hit
                and hit.text[item.end : line.start] == "\n"
                and line.text[0].islower()
            ):
                item = item._replace(end=line.end)
                continue
            if item and len(line.text) - len(line.text.lstrip()) > indent:
                continue
            if item:
                yield item
            item = line if marked else None
            indent = len(marked["indent"]) if marked else 0
            if not marked:
                yield line
    if item:
        yield item


def _section_of(snapshot: Snapshot, hit: Hit) -> list[Hit]:
    """Return the passages under the hit's heading, in order."""
    row = snapshot.segment.passage_row(hit.passage_id)
    sides = []
    for step in (-1, 1):
        side = []
        for other in snapshot.around(np.array([row]), step * np.arange(1, _MOST_PASSAGES))[0].tolist():
            neighbour = snapshot.hit(other, 0) if other >= 0 else None
            if not neighbour or neighbour.summary or neighbour.headings != hit.headings:
                break
            side.append(neighbour)
        sides.append(side)
    return [*reversed(sides[0]), hit, *sides[1]]
