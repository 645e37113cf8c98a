"""Which passages a reader is shown, and in what order."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from graphsvc.answer.readers.protocol import Reader, Source, Task
from graphsvc.results import Hit
from graphsvc_core.errors import ReplyError

_LEAST_PART = 48  # tokens: less of a passage is not worth showing


@dataclass(frozen=True, slots=True)
class Context:
    """`shown` is parallel to the task's sources. `truncated` is among them, and `omitted` are not."""

    task: Task
    shown: list[Hit]
    truncated: list[Hit]
    omitted: list[Hit]


def chain_of(hit: Hit, hits: Sequence[Hit]) -> list[Hit]:
    """Those of `hits` that its path leads through, and then itself."""
    by_id = {other.passage_id: other for other in hits if other is not hit}
    return [*(by_id[step.id] for step in hit.path if step.id in by_id), hit]


def in_chain_order(hits: Sequence[Hit]) -> list[Hit]:
    """By rank, except that a passage comes after those that lead to it."""
    return list({member.passage_id: member for hit in hits for member in chain_of(hit, hits)}.values())


def without_superseded(hits: Sequence[Hit], *, and_rest: bool) -> list[Hit]:
    """Less those that stand below a later document of their line.

    `and_rest` is for a reader that goes by words: it would prefer a poor match to a successor that is worded anew.
    """

    def is_outranked(at: int, hit: Hit) -> bool:
        later = (own for own in hits[:at] if not own.superseded_by)
        return any(
            own.document_id in hit.superseded_by or "is replaced by" in {s.via for s in own.path} for own in later
        )

    outdated = [at for at, hit in enumerate(hits) if hit.superseded_by and is_outranked(at, hit)]
    return (
        list(hits[: outdated[0]]) if outdated and and_rest else [h for at, h in enumerate(hits) if at not in outdated]
    )


def source_of(hit: Hit, number: int) -> Source:
    return Source(number, " > ".join(dict.fromkeys(filter(None, [hit.title, *hit.headings]))), hit.text)


def fit_context(
    reader: Reader, question: str, hits: Sequence[Hit], notes: Sequence[str] = (), *, keeps_superseded: bool = False
) -> Context:
    """Passages in chain order until the window is full. Only the last may be cut short.

    Room that is left goes to the text around them, in the same order.
    """
    task = Task(question, notes=notes)
    room = reader.room(task)
    if room < _LEAST_PART:
        raise ReplyError("the question leaves no room in its window; shorten it, or raise GRAPHSVC_READER_WINDOW")
    ranks = {hit.passage_id: rank for rank, hit in enumerate(hits, 1)}
    ordered = in_chain_order(hits if keeps_superseded else without_superseded(hits, and_rest=not reader.is_llm))
    sources = []
    truncated = []
    for hit in ordered:
        source = source_of(hit, ranks[hit.passage_id])
        if (size := reader.size(source)) > room:
            if room >= _LEAST_PART and (part := _opening(reader, source, room)).text:
                sources.append(part)
                truncated.append(hit)
            break
        sources.append(source)
        room -= size
    if hits and not sources:
        raise ReplyError("no passage fits in its window; raise GRAPHSVC_READER_WINDOW")
    if len(sources) == len(ordered) and not truncated:
        sources = list(_widened(reader, sources, ordered, room))
    return Context(replace(task, sources=sources), ordered[: len(sources)], truncated, ordered[len(sources) :])


def _widened(reader: Reader, sources: list[Source], hits: list[Hit], room: int) -> Iterator[Source]:
    """Each with its hit's `before` and `after`, as far as they fit and are not shown anyway."""
    shown = [(hit.document_id, hit.text) for hit in hits if hit.text]
    for source, hit in zip(sources, hits, strict=True):
        before = hit.before or ""
        after = hit.after or ""
        for text in (text for id, text in shown if id == hit.document_id):
            before = before.rpartition(text)[2].strip()
            after = after.partition(text)[0].strip()
        if (before or after) and room >= _LEAST_PART:
            own = reader.size(source)
            wider = partial(_with_sides, source, before, after)
            lengths = range(1, max(len(before), len(after)) + 1)
            length = bisect_right(lengths, room + own, key=lambda n: reader.size(wider(n)))
            shown += [(hit.document_id, side) for side in (before, after) if 0 < len(side) <= length]
            source = wider(length)
            room -= reader.size(source) - own
        yield source


def _with_sides(source: Source, before: str, after: str, length: int) -> Source:
    """Up to `length` characters of each, in whole words."""
    before = before if len(before) <= length else before[len(before) - length :].partition(" ")[2]
    after = after if len(after) <= length else after[:length].rpartition(" ")[0]
    return replace(source, text="\n\n".join(filter(None, (before, source.text, after))))


def _opening(reader: Reader, source: Source, room: int) -> Source:
    """As much as fits, to the end of a word."""
    lengths = range(1, len(source.text))
    text = source.text[: bisect_right(lengths, room, key=lambda n: reader.size(replace(source, text=source.text[:n])))]
    space = text.rfind(" ")
    return replace(source, text=text[:space] if space > len(text) // 2 else text)
