"""Search results for people to read."""

import sys
from collections.abc import Iterator, Mapping, Set
from itertools import pairwise

from rich.console import Console
from rich.table import Table
from rich.text import Text

from graphsvc.cli.render.output import shown
from graphsvc.results import NO_ENTITY, Connection, Hit, PathStep, SearchResult
from graphsvc_core.text.sentences import Sentences

_EXCERPT = 400  # characters
_MAX_WIDTH = 110
_SHOWN = {"graph.names": "names", "complexity.multi_hop": "multi-hop", "context.best_coverage": "best match"}


def print_heading(id: str | None, question: str) -> None:
    """For a question from a file."""
    if id is not None:
        Console(highlight=False).print(Text(shown(f"{id}: {question}"), "bold underline"))


def print_result(
    result: SearchResult, tags: Mapping[str, str] | None = None, *, brief: Set[str] = frozenset(), explain: bool = False
) -> None:
    """`tags` are shown beside the passages that have their ids, and those whose ids are in `brief` take one line.

    To `explain` is to give the router's reasoning.
    """
    console = Console(highlight=False)
    console.width = min(console.width, _MAX_WIDTH)
    print_heading(result.id, result.question)
    if result.reason and (explain or result.reason != NO_ENTITY):
        print(result.reason, file=sys.stderr)
    if result.carried:
        console.print(Text(shown(f"Carried over: {'; '.join(result.carried)}"), "dim"), end="\n\n")
    for rank, hit in enumerate(result.results, 1):
        grid = Table.grid(padding=(0, 1))
        grid.add_column(min_width=2)
        grid.add_column(overflow="fold")
        grid.add_row(f"{rank}.", _title_line(hit, (tags or {}).get(hit.passage_id, ""), explain=explain))
        if hit.superseded_by:
            grid.add_row("", Text(shown(f"superseded by {', '.join(hit.superseded_by)}"), "yellow"))
        if hit.passage_id not in brief:
            for line in _body_lines(hit, explain=explain):
                grid.add_row("", line)
        # A table pads its lines to one width, which is noise in a file.
        for segments in console.render_lines(grid):
            padded = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            padded.rstrip()
            console.print(padded)
        console.print()
    if result.coverage and result.coverage.valid:
        console.print(
            Text(f"Such a set holds all the evidence for {100 * result.coverage.level:g}% of questions.", "dim")
        )
    elif result.coverage:
        print(f"warning: This is outside the guarantee. {result.coverage.reason}", file=sys.stderr)
    if explain and result.features:
        console.print(Text(_route_line(result.route, result.features), "dim"), end="\n\n" if result.id else "\n")
    if result.cypher:  # not wrapped, so that both can be copied
        print(f"{result.cypher}\n\nOpen it in Neo4j Browser:\n{shown(result.browser_url or '')}\n")


def print_connection(connection: Connection) -> None:
    console = Console(highlight=False, soft_wrap=True)
    if not connection.results:
        print(shown(f"Nothing joins {connection.a} and {connection.b} within four passages."))
    for rank, join in enumerate(connection.results, 1):
        console.print(Text(shown(f"{rank}. {f'through {join.entity}' if join.entity else 'in one passage'}"), "bold"))
        for line in _path_lines(join.path, opening=""):
            console.print(Text("   ") + line)
        for hit in join.evidence:
            names = [step.name for step in join.path if step.kind == "entity"]
            facts = [step.fact for step in join.path if step.fact and step.fact.passage_id == hit.passage_id]
            stated = [part for fact in facts for part in (fact.subject, fact.predicate, fact.object)]
            start, end = Sentences(hit.text).stating(*stated or names)
            console.print(
                Text.assemble((f"   {shown(hit.document_id)}: ", "dim"), shown(hit.text[start:end][:_EXCERPT]))
            )
        console.print()


def _title_line(hit: Hit, tag: str, *, explain: bool) -> Text:
    page = f", page {hit.page}" if hit.page else ""
    about = [f"{hit.document_id if hit.title else ''}{page}", hit.date, "summary" * hit.summary]
    about.append(f"score {hit.score:.2g}" * explain)
    where = shown(f"  {'  '.join(filter(None, about))}")
    title = shown(hit.title or hit.document_id)
    return Text.assemble((title, "bold"), " ", (where, "dim"), (f"  {tag}" if tag else "", "yellow"))


def _body_lines(hit: Hit, *, explain: bool) -> Iterator[Text]:
    """Yield a hit's headings, its text and its path."""
    if section := [heading for heading in hit.headings if heading != hit.title]:
        yield Text(shown(" > ".join(section)), "italic")
    text = shown(hit.text)
    if hit.before is None and len(text) > _EXCERPT:
        text = text[:_EXCERPT].rsplit(" ", 1)[0] + " ..."
    yield from filter(None, (Text(shown(hit.before or ""), "dim"), Text(text), Text(shown(hit.after or ""), "dim")))
    if explain or _explains(hit.path):
        yield from _path_lines(hit.path)


def _route_line(route: str, features: Mapping[str, float | None]) -> str:
    if route == "broad":
        return "route broad: the question has no one best passage, so these cover different points"
    step = {"direct": "retrieval", "deep": "deep"}.get(route, "graph")
    gain = features[f"{step}_gain"]
    threshold = features[f"{step}_threshold"]
    line = f"route {route}: {step} should gain {gain:.1f} points, and is skipped below {threshold:.1f}"
    if route == "graph" and (gain or 0) < (threshold or 0):
        return "route graph: flat search would ignore references, dates or the documents that the question names"
    known = [f"{label} {features[name]:.2g}" for name, label in _SHOWN.items() if features.get(name) is not None]
    return f"{line} ({', '.join(known)})" if known else line


def _explains(path: list[PathStep]) -> bool:
    """A path that only says that the passage has a word of the question tells a reader nothing new."""
    return len(path) > 2 or any(step.fact or step.edge in ("reference", "synonym") for step in path)


def _path_lines(path: list[PathStep], opening: str | None = None) -> Iterator[Text]:
    for before, step in pairwise([None, *path]):
        if step is None:
            continue
        name = shown(step.name)
        node = (name, "cyan") if step.kind == "entity" else (f"[{name}]", "green")
        edge = _edge(before, step) if before or opening is None else opening
        yield Text.assemble(("   -> " if before else "path  ", "dim"), node, (f"  {shown(edge)}".rstrip(), "dim"))


def _edge(before: PathStep | None, step: PathStep) -> str:
    if before is None:
        return "is in the question" if step.kind == "entity" else "matches the question"
    if step.fact and step.fact != before.fact:
        return f"fact: {step.fact.subject} | {step.fact.predicate} | {step.fact.object}"
    if step.fact:
        return "by the same fact"
    if step.edge == "reference" and step.via != "refers to":
        return f"reference: the document before {step.via} this one"
    if step.edge == "reference":
        return "refers to it" if step.kind == "passage" else "is referred to there"
    if step.edge == "synonym":
        return "is a synonym"
    if step.edge == "about":
        return "is about it" if step.kind == "passage" else "is its subject"
    return ("mentions it" if step.kind == "passage" else "is mentioned there") + (" (derived)" if step.derived else "")
