"""Broad questions: the insights that five hits and a list of points cover, and how often `auto` goes broad.

    python bench/broad.py DATA STORE [--split dev]

STORE holds a collection named after summhay, and after each set of recall.py. An insight is *cited* if a document that
carries it is, and *stated* if a sentence from such a document has a cosine of 0.6 with it.
"""

import argparse
import json
from pathlib import Path

import numpy as np
from recall import SETS

from graphsvc import KnowledgeGraph
from graphsvc.answer.sentences import quotable
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import load_dataset
from graphsvc.options.exploring import SummaryOptions
from graphsvc_core.models.encoders.loading import wanted_encoder
from graphsvc_core.settings import load_settings

STATED = 0.6


def leads(graph: KnowledgeGraph, question: str, mode: str) -> list[tuple[str, str]]:
    """The first sentence of each hit, with its document, up to the length of a summary."""
    firsts = [(quotable(hit.text)[0], hit.document_id) for hit in graph.search(question, 50, mode=mode).results]
    return firsts[: np.cumsum([len(text.split()) for text, _ in firsts]).searchsorted(SummaryOptions.words, "right")]


def points(graph: KnowledgeGraph, question: str) -> list[tuple[str, str]]:
    result = graph.ask(question, mode="broad")
    documents = {hit.passage_id: hit.document_id for hit in result.results}
    return [(point.text, documents[point.citations[0]]) for point in result.points]


def held(sentences: list[tuple[str, str]], labels: dict) -> tuple[float, float]:
    encoder = wanted_encoder(load_settings())
    cosines = encoder.passages(labels["answers"]) @ encoder.passages([text for text, _ in sentences]).T
    cited = np.array([[document in own for _, document in sentences] for own in labels["insights"]])
    return cited.any(axis=1).mean(), (cited & (cosines >= STATED)).any(axis=1).mean()


def insights(data: Path, store: str, split: str) -> None:
    rows = map(json.loads, (data / "summhay" / "queries.jsonl").read_text(encoding="utf-8").splitlines())
    wanted = {query.id for query in load_dataset(data / "summhay", split).queries}
    questions = {row["text"]: row["metadata"] for row in rows if row["_id"] in wanted}
    with KnowledgeGraph(store, "summhay", reader="quote") as graph:
        for mode in ("broad", "auto", "graph", "flat"):
            results = [graph.search(text, mode=mode) for text in questions]
            found = [{hit.document_id for hit in result.results} for result in results]
            pairs = zip(found, questions.values(), strict=True)
            covered = [np.mean([not ids.isdisjoint(own) for own in labels["insights"]]) for ids, labels in pairs]
            print(f"five hits of {mode}: {estimate(covered)}; {sum(r.route == 'broad' for r in results)} broad")
        ways = {"points": points} | {
            f"leads of {m}": lambda *own, m=m: leads(*own, m) for m in ("graph", "flat", "broad")
        }
        for name, way in ways.items():
            cited, stated = zip(*(held(way(graph, text), labels) for text, labels in questions.items()), strict=True)
            print(f"{name}: cited {estimate(cited)}, stated {estimate(stated)}")


def others(data: Path, store: str, split: str) -> None:
    for name in SETS:
        if (data / name / "qrels" / f"{split}.tsv").exists():
            with KnowledgeGraph(store, name) as graph:
                queries = load_dataset(data / name, split).queries
                broad = [query for query in queries if graph.route(query.text).route == "broad"]
                scores = [[measure(q, graph.search(q.text, mode=m).results) for q in broad] for m in ("broad", "graph")]
            own, usual = (sum(one.get("evidence@5", one["recall@5"]) for one in way) for way in scores)
            print(f"{name}: {len(broad)} of {len(queries)} go broad; recall {100 * (own - usual) / len(queries):+.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    for step in (insights, others):
        step(arguments.data, arguments.store, arguments.split)


if __name__ == "__main__":
    main()
