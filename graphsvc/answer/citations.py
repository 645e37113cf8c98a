"""Which of the passages that a reader was shown its answer rests on."""

from graphsvc.answer.context import Context, chain_of
from graphsvc.answer.readers.protocol import Reading
from graphsvc.results import Hit, Notice
from graphsvc_core.text.tokens import terms, words

_VERDICTS = (["yes"], ["no"])
_LEAST_KNOWN = 0.3
_LEAST_SHARE = 0.6  # of the terms of an answer that no passage holds word for word


def cite(reading: Reading, context: Context) -> tuple[list[str], list[Notice]]:
    """The ids of the passages, and what a user should know of them. An id is always that of a passage shown."""
    if reading.answer is None or not context.shown:
        return [], []
    shown = {source.number: hit for source, hit in zip(context.task.sources, context.shown, strict=True)}
    notices = []
    if invented := [number for number in reading.cited or () if number not in shown]:
        message = f"The reader cited {invented[:10]}, which it was not shown. That was dropped: check the answer."
        notices.append(Notice(code="invented_citation", message=message))
    cited = [shown[number] for number in reading.cited or () if number in shown]
    cited = cited or attributed(reading.answer, context)
    if not cited or _is_foreign(reading.answer, context):
        notices.append(Notice(code="unsupported", message="The answer is in no passage that the reader was shown."))
    elif reading.cited is not None and len(invented) == len(reading.cited):
        notices.append(Notice(code="uncited", message="The reader cited no passage, so those that fit were taken."))
    return [hit.passage_id for hit in cited], notices


def attributed(answer: str, context: Context) -> list[Hit]:
    """The first passage that holds the answer, after those that lead to it.

    No passage holds a yes or a no: those rest on the first passage for each entity of the question.
    """
    written = words(answer)
    if written in _VERDICTS:
        linked = [hit for hit in context.shown if hit.path and hit.path[0].kind == "entity"]
        firsts = {hit.path[0].id: hit.passage_id for hit in reversed(linked)}
        return [hit for hit in linked if hit.passage_id in firsts.values()] or context.shown[:1]
    shares = [_share_held(written, words(f"{source.title}\n{source.text}")) for source in context.task.sources]
    return chain_of(context.shown[shares.index(max(shares))], context.shown) if max(shares) >= _LEAST_SHARE else []


def _is_foreign(answer: str, context: Context) -> bool:
    """Whether most of its words are in neither the passages nor the question. A sentence has some of its own."""
    given = "\n".join([context.task.question, *(f"{source.title}\n{source.text}" for source in context.task.sources)])
    written = words(answer)
    return bool(written) and written[:1] not in _VERDICTS and _share_held(written, words(given)) < _LEAST_KNOWN


def _share_held(answer: list[str], text: list[str]) -> float:
    """Above 1 for the very words in their order."""
    if answer and f" {' '.join(answer)} " in f" {' '.join(text)} ":
        return 2
    wanted = set(terms(answer))
    return len(wanted.intersection(terms(text))) / max(len(wanted), 1)
