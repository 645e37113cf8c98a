"""Answers with virtual tokens, beside the plain prompt, a few-shot prompt and the default reader, as a table.

    python bench/tokens.py DATASET STORE READER ROW... [--split dev] [--limit 300] [-k 3]

A row is `plain`, `few-shot`, `default`, or a file of tokens, with `:K` to use its first K. STORE holds a collection
named after the data set. Questions that any of the files was trained on are left out, so dev can be used to choose.
"""

import argparse
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from graphsvc import KnowledgeGraph
from graphsvc.answer.context import fit_context
from graphsvc.answer.metrics import measure_answer
from graphsvc.answer.readers.choice import local_reader
from graphsvc.answer.readers.local import PASSAGE, LocalReader
from graphsvc.answer.readers.protocol import Reading, Task
from graphsvc.answer.readers.virtual_tokens import read_tokens
from graphsvc.evaluation.metrics import estimate
from graphsvc.evaluation.questions import load_dataset
from graphsvc_core.models.llm.generator import Prompt
from graphsvc_core.settings import load_settings
from graphsvc_core.text.keys import question_hash
from graphsvc_core.text.sentences import sentence_starts

SHOTS = 4
ASKED = "{}Question: {}?\nShort answer:"
METRICS = ("em", "f1", "in_accuracy")
PROMPTED = ("plain", "few-shot", "default")


class FewShot(LocalReader):
    """Solved dev questions come first, each with the sentence that holds its short answer.

    It is plain text to go on with. As turns of a chat, or after the passages, they gave half the EM on dev.
    """

    def learn(self, graph: KnowledgeGraph, path: Path) -> "FewShot":
        self._solved = ""
        openings = set()
        for query in load_dataset(path, "dev").sampled(200).queries:
            document = graph.document(min(query.gold))
            answer = query.answers[0]
            opening = query.text.split()[0]
            bounds = pairwise([0, *sentence_starts(document.text), len(document.text)])
            holding = [text for a, b in bounds if answer in (text := document.text[a:b].strip()) and len(text) < 200]
            if holding and opening not in openings and len(openings) < SHOTS and len(answer.split()) <= 3:
                openings.add(opening)
                passage = PASSAGE.format(title=f"{document.title}: ", text=holding[0])
                self._solved += f"{ASKED.format(passage, query.text)} {answer}\n\n"
        return self

    def prompt(self, task: Task) -> Prompt:
        passages = "".join(PASSAGE.format(title=f"{source.title}: ", text=source.text) for source in task.sources)
        return Prompt(self.generator.encode(self._solved + ASKED.format(passages, task.question)))

    def answer(self, task: Task, on_text: None = None) -> Reading:
        """Cut to its first answer: the first sentence of its first line."""
        text = super().answer(task).answer
        return Reading(text and text[: next(iter(sentence_starts(text)), None)])


def reader_of(row: str, name: str, graph: KnowledgeGraph, dataset: Path) -> LocalReader:
    if row == "few-shot":
        return FewShot(name, load_settings()).learn(graph, dataset)
    if row in PROMPTED:
        return local_reader(load_settings(reader=name if row == "plain" else "google/flan-t5-base"))
    path, _, count = row.partition(":")
    return local_reader(load_settings(reader=name, tokens=path, token_count=count or None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    parser.add_argument("reader")
    parser.add_argument("rows", nargs="+")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, default=300)
    parser.add_argument("-k", type=int, default=3)
    arguments = parser.parse_args()
    files = [Path(row.partition(":")[0]) for row in arguments.rows if row not in PROMPTED]
    seen = {hash for path in files for hash in read_tokens(path)[0].questions}
    dataset = load_dataset(arguments.dataset, arguments.split)
    unseen = [query for query in dataset.queries if question_hash(query.text) not in seen]
    queries = replace(dataset, queries=unseen).sampled(arguments.limit).queries
    print(f"| {len(queries)} questions | EM | F1 | In-Accuracy | Words | Each less the row above |")
    above = None
    with KnowledgeGraph(arguments.store, dataset.name) as graph:
        hits = [graph.search(query.text, arguments.k).results for query in queries]
        for row in arguments.rows:
            reader = reader_of(row, arguments.reader, graph, arguments.dataset)
            tasks = [fit_context(reader, query.text, own).task for query, own in zip(queries, hits, strict=True)]
            answers = [reader.answer(task).answer for task in tasks]
            measured = [measure_answer(answer, query.answers) for answer, query in zip(answers, queries, strict=True)]
            shares = np.array([[own[name] for own in measured] for name in METRICS])
            words = np.mean([len(answer.split()) for answer in answers if answer])
            gains = "" if above is None else "; ".join(str(estimate(own)) for own in shares - above)
            print(f"| {row} | {' | '.join(str(estimate(own)) for own in shares)} | {words:.1f} | {gains} |", flush=True)
            above = shares


if __name__ == "__main__":
    main()
