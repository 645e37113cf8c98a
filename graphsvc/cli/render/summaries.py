"""A summary for people to read."""

import sys
from collections.abc import Sequence
from itertools import groupby

from graphsvc.cli.render.output import shown
from graphsvc.results import Hit, Sentence, Summary


def print_summary(summary: Summary) -> None:
    entity = summary.entity
    about = [entity.type or "", *[f"also: {', '.join(entity.aliases)}"] * bool(entity.aliases)] if entity else []
    print(shown(summary.title) + f"  ({shown('; '.join(about))})" * bool(about), end="\n\n")
    print_sentences(summary.sentences, summary.results, summary.reader)
    for rank, hit in enumerate(summary.results, 1):
        about = [hit.document_id, hit.title, hit.date or "", f"page {hit.page}" * bool(hit.page)]
        print(f"[{rank}] {shown(', '.join(filter(None, about)))}")


def print_sentences(sentences: Sequence[Sentence], hits: Sequence[Hit], reader: str | None) -> None:
    marks = {hit.passage_id: f"[{rank}]" for rank, hit in enumerate(hits, 1)}
    for heading, group in groupby(
        sentences, lambda own: "What they imply" if own.origin == "reflection" else own.topic
    ):
        print(f"{shown(heading)}\n" if heading else "", end="")
        for own in group:
            print(f"- {shown(own.dated_text)} {''.join(marks[id] for id in own.citations)}")
        print()
    if any(own.origin != "quoted" for own in sentences):
        print(shown(f"Written by {reader}. Check it at its sources."), end="\n\n")


def print_remarks(summary: Summary) -> None:
    sys.stdout.flush()
    for text in [*filter(None, [summary.reason]), *(f"warning: {notice.message}" for notice in summary.warnings)]:
        print(shown(text), file=sys.stderr)
