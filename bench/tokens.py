"""Answers with K virtual tokens, beside the plain prompt (K = 0) and a few-shot prompt, as rows of a table.

    python bench/tokens.py DATASET STORE READER [--tokens FILE] [--limit 300] [--counts few-shot 0 1 5 20 50]

STORE holds a collection named after the data set. The few-shot examples are from its dev split.
"""

import argparse
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from graphsvc import KnowledgeGraph
from graphsvc.answer.context import fit_context
from graphsvc.answer.metrics import measure_answer
from graphsvc.answer.readers.choice import local_reader
from graphsvc.answer.readers.local import ANSWER, PASSAGE, LocalReader
from graphsvc.answer.readers.protocol import Task
from graphsvc.evaluation.metrics import estimate
from graphsvc.evaluation.questions import load_dataset
from graphsvc_core.models.llm.generator import Prompt
from graphsvc_core.settings import load_settings
from graphsvc_core.text.sentences import sentence_starts

RUNS = (("auto", 1), ("auto", 3), ("bm25", 1))  # the mode, and the number of passages
SHOTS = 4


class FewShot(LocalReader):
    """Earlier turns of the chat show the same task, each with the sentence that holds its short answer."""

    def learn(self, graph: KnowledgeGraph, path: Path) -> "FewShot":
        turns, openings = [], set()
        for query in load_dataset(path, "dev").sampled(200).queries:
            document, answer, opening = graph.document(min(query.gold)), query.answers[0], query.text.split()[0]
            bounds = pairwise([0, *sentence_starts(document.text), len(document.text)])
            holding = [text for a, b in bounds if answer in (text := document.text[a:b].strip()) and len(text) < 200]
            if holding and opening not in openings and len(openings) < SHOTS and len(answer.split()) <= 3:
                openings.add(opening)
                asked = PASSAGE.format(title=f"{document.title}: ", text=holding[0]) + ANSWER.format(
                    question=query.text
                )
                turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
        tokenizer = self.generator.tokenizer
        text = tokenizer.apply_chat_template([*turns, {"role": "user", "content": "\0"}], tokenize=False)
        self._head = tokenizer(text.partition("\0")[0], add_special_tokens=False)["input_ids"]
        return self

    def prompt(self, task: Task) -> Prompt:
        plain = super().prompt(task)
        return Prompt([*self._head, *plain.before[len(self.generator.head) :]], plain.after)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("store")
    parser.add_argument("reader")
    parser.add_argument("--tokens", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, default=300)
    parser.add_argument("--counts", nargs="+", default=["few-shot", "0", "1", "5", "20", "50"])
    arguments = parser.parse_args()
    dataset = load_dataset(arguments.dataset, arguments.split).sampled(arguments.limit)
    print("| K | mode | passages | EM | F1 | In-Accuracy |")
    with KnowledgeGraph(arguments.store, dataset.name) as graph:
        for count in arguments.counts:
            if count == "few-shot":
                reader = FewShot(arguments.reader, load_settings()).learn(graph, arguments.dataset)
            else:
                tokens = {"tokens": arguments.tokens, "token_count": int(count)} if int(count) else {}
                reader = local_reader(load_settings(reader=arguments.reader, **tokens))
            answer = cache(reader.answer)  # the modes often agree on the first passage
            for mode, k in RUNS[: 1 if count == "few-shot" else None]:
                rows = []
                for query in dataset.queries:
                    sources = fit_context(
                        reader, query.text, graph.search(query.text, k, mode=mode).results
                    ).task.sources
                    rows.append(measure_answer(answer(Task(query.text, tuple(sources))).answer, query.answers))
                f1, within = (100 * np.mean([row[name] for row in rows]) for name in ("f1", "in_accuracy"))
                exact = estimate([row["em"] for row in rows])
                print(f"| {count} | {mode} | {k} | {exact} | {f1:.1f} | {within:.1f} |", flush=True)


if __name__ == "__main__":
    main()
