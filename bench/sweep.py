"""Puts all that a collection lists to every call that reads, and reports each exception that is not a refusal.

    python bench/sweep.py FOLDER --store STORE

The inputs are every entity's name and id, every alias, document, topic and metadata key. Exits with 1 on a fault.
"""

import argparse
import json
import sys
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from graphsvc import GraphsvcError, KnowledgeGraph, UsageError

Call = tuple[str, str, Callable[[], Any]]  # the call's name, its input, and the call


def calls_for_name(graph: KnowledgeGraph, name: str, other: str) -> Iterator[Call]:
    yield "entities", name, partial(graph.entities, name)
    yield "entity", name, partial(graph.entity, name)
    yield "facts", name, partial(graph.facts, subject=name)
    yield "facts", name, partial(graph.facts, object=name)
    yield "connect", name, partial(graph.connect, name, other)
    yield "synonyms", name, partial(graph.synonyms.list, name)
    yield "summarize", name, partial(graph.summarize, entity=name)
    yield from calls_for_question(graph, f"What about {name}?")


def calls_for_question(graph: KnowledgeGraph, question: str, **options: Any) -> Iterator[Call]:
    yield "route", question, partial(graph.route, question, **options)
    yield "search", question, partial(graph.search, question, mentions=True, context=1, **options)
    yield "ask", question, partial(graph.ask, question, **options)


def calls_for_filter(graph: KnowledgeGraph, filter: dict[str, Any], question: str) -> Iterator[Call]:
    for call in (graph.documents, graph.entities, graph.facts, graph.topics, graph.summarize):
        yield call.__name__, str(filter), partial(call, filter=filter)
    yield from calls_for_question(graph, question, filter=filter)


def all_calls(graph: KnowledgeGraph) -> Iterator[Call]:
    rows = [json.loads(line) for line in graph.export()]
    entities = [row for row in rows if row["kind"] == "entity"]
    documents = [row for row in rows if row["kind"] == "document"]
    aliases = {alias for row in rows if row["kind"] == "mention" for alias in (row["name"], *row["written"])}
    main = graph.entities(k=1)[0].id
    for name in sorted(aliases.union(row["name"] for row in entities)):
        yield from calls_for_name(graph, name, main)
    for row in entities:
        yield "entity", row["id"], partial(graph.entity, row["id"])
    for predicate in sorted({row["predicate"] for row in rows if row["kind"] == "fact"}):
        yield "facts", predicate, partial(graph.facts, predicate=predicate)
    for row in documents:
        yield "document", row["id"], partial(graph.document, row["id"])
        yield "summarize", row["id"], partial(graph.summarize, document=row["id"])
        yield from calls_for_filter(graph, {"id": row["id"]}, row["title"] or row["id"])
    topics = graph.topics()
    for topic in topics:
        topics += graph.topics(topic.id)[1:]
        yield "topics", topic.label, partial(graph.topics, topic.label)
        yield "summarize", topic.id, partial(graph.summarize, topic=topic.id)
        yield from calls_for_question(graph, topic.label)
    for key in sorted({key for row in documents for key in row["metadata"]}):
        yield "documents", key, partial(graph.documents, count_by=key)
        for value in list(graph.documents(count_by=key).counts)[:3]:
            yield from calls_for_filter(graph, {key: value}, f"{key} {value}"[:1000])


def sweep(graph: KnowledgeGraph) -> tuple[Counter[str], list[str]]:
    """How many calls of each kind were answered or refused, and the faults.

    A name that fits several entities is rightly refused. Any other error is a fault: the collection listed that input.
    """
    counts = Counter[str]()
    faults = []
    for name, given, call in all_calls(graph):
        try:
            result = call()
            json.dumps([each.to_dict() for each in (result if isinstance(result, list) else [result])], allow_nan=False)
            counts[name] += 1
        except UsageError:
            counts[f"{name}, refused"] += 1
        except GraphsvcError as error:
            faults.append(f"{name}({given!r}): {error}")
        except Exception:
            faults.append(f"{name}({given!r}): {traceback.format_exc(limit=-2)}")
    return counts, faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("--store", required=True)
    arguments = parser.parse_args()
    with KnowledgeGraph(arguments.store, reader="quote") as graph:
        graph.index(arguments.folder)
        counts, faults = sweep(graph)
    print(*faults, sep="\n")
    print(json.dumps({"calls": counts.total(), "faults": len(faults), **dict(sorted(counts.items()))}))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
