"""An answer for people to read, shown as it is written."""

import sys
from collections.abc import Iterator

from graphsvc.cli.render.hits import print_heading, print_result
from graphsvc.cli.render.output import shown
from graphsvc.cli.render.summaries import print_sentences
from graphsvc.listener import Listener
from graphsvc.results import AskResult, Round, SearchResult


class AnswerPrinter(Listener):
    def __init__(self, id: str | None, question: str) -> None:
        self._rounds = 0
        self._streamed = ""
        self._is_list = False
        print_heading(id, question)

    def round(self, round: Round) -> None:
        self._rounds += 1
        print(shown(f"Round {self._rounds}: {round.query} ({len(round.new)} new)"), flush=True)

    def passages(self, found: SearchResult) -> None:
        if self._rounds:
            print()

    def text(self, text: str) -> None:
        self._is_list |= not self._streamed and text.startswith("- ")  # shown at the end, with each point's citations
        if not self._is_list:
            self._streamed += text
            print(shown(text), end="", flush=True)

    def finish(self, result: AskResult, *, explain: bool) -> None:
        if self._streamed and self._streamed != result.answer:
            print(" (withdrawn)")
        ranks = {hit.passage_id: f"[{rank}]" for rank, hit in enumerate(result.results, 1)}
        if result.points:
            print_sentences(result.points, result.results, result.reader)
        elif result.answer:
            rest = "" if self._streamed == result.answer else shown(result.answer)
            print(f"{rest} {''.join(ranks[id] for id in result.citations)}".rstrip())
            print("".join(f"  {shown(line)}\n" for line in _grounds(result, ranks)), flush=True)
        elif result.status == "abstained":
            nearest = " These passages come nearest." if result.results else ""
            print(f"No answer: the documents do not seem to say.{nearest}\n", flush=True)
        if result.coverage and result.answer_set is not None and result.status != "failed":
            print(
                f"The answer set for a coverage of {result.coverage.level}{':' if result.answer_set else ' is empty.'}"
            )
            for own in result.answer_set:
                print(f"  {own.confidence:.2f}  {shown(own.answer)} {''.join(ranks[id] for id in own.citations)}")
            print(flush=True)
        tags = dict.fromkeys(result.omitted, "not read") | dict.fromkeys(result.truncated, "read in part")
        tags |= {id: f"cited, {tags.get(id, '')}".rstrip(", ") for id in result.citations}
        print_result(result, tags, brief=set() if explain else _unused(result), explain=explain)
        print_notices(result, warnings=True)


def _unused(result: AskResult) -> set[str]:
    """Return the passages that an answer does not refer to, whose text would only push it off the screen."""
    if not result.answer or not result.citations:
        return set()
    used = set(result.citations)
    used.update(step.passage_id for step in result.steps)
    used.update(own.passage_id for own in result.earlier)
    used.update(id for own in result.answer_set or () for id in own.citations)
    return {hit.passage_id for hit in result.results if hit.before is None} - used


def _grounds(result: AskResult, ranks: dict[str, str]) -> Iterator[str]:
    """Yield the lines under an answer: its steps, what earlier sources said, its date and its confidence."""
    for number, step in enumerate(result.steps, 1):
        yield f"Step {number}: {step.question} {step.answer} {ranks[step.passage_id]}"
    for own in result.earlier:
        yield f"Earlier, on {own.date}: {own.answer} {ranks[own.passage_id]}"
    if result.confidence is not None:
        date = max((hit.date or "" for hit in result.results if hit.passage_id in result.citations), default="")
        yield f"{f'As of {date}. ' if date else ''}Confidence: {result.confidence:.0%}."


def print_notices(result: AskResult, *, warnings: bool) -> None:
    sys.stdout.flush()
    for notice in result.warnings if warnings else ():
        print(f"warning: {shown(notice.message)}", file=sys.stderr)
    if result.problem:
        print(f"{'error: ' * (result.status == 'failed')}{shown(result.problem.message)}", file=sys.stderr)
