"""How often the `quote` reader's answer holds the marked one, beside the first two sentences of the best hit.

    python bench/quoting.py DATA STORE [--set NAME]... [--split dev]

STORE holds a collection named after each set. Letter case, punctuation and articles are ignored.
"""

import argparse
from pathlib import Path

import numpy as np

from graphsvc import KnowledgeGraph
from graphsvc.answer.metrics import measure_answer
from graphsvc.evaluation.metrics import estimate
from graphsvc.evaluation.questions import load_dataset
from graphsvc_core.text.sentences import Sentences

SETS = ("covidqa", "doc2dial")


def lead(text: str) -> str:
    return text[: [*Sentences(text).starts, len(text), len(text)][2]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--set", action="append")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    print("| Set | quoted | lead | words quoted | words of the lead | abstained | median ms |")
    for name in arguments.set or SETS:
        queries = load_dataset(arguments.data / name, arguments.split).queries
        with KnowledgeGraph(arguments.store, name, reader="quote") as graph:
            results = [graph.ask(query.text) for query in queries]
        ways = [result.answer or "" for result in results], [lead(result.results[0].text) for result in results]
        golds = [query.answers for query in queries]
        cells = [estimate([one["in_accuracy"] for one in map(measure_answer, own, golds)]) for own in ways]
        cells += [round(np.mean([len(text.split()) for text in own])) for own in ways]
        cells += [ways[0].count(""), round(np.median([result.total_ms for result in results]))]
        print(f"| {name} | {' | '.join(map(str, cells))} |")


if __name__ == "__main__":
    main()
