"""Fit the ranker to the dev splits, and write it into the package. It needs the extra `local`.

    python bench/train_ranker.py DATA STORE [--leave-out FOLDER]

DATA holds the sets of dev_sets.py, and STORE a collection named after each. The figures that it prints are
of those same splits. With `--leave-out` it also writes a ranker that has not seen each set, for bench/recall.py.
"""

import argparse
import random
from pathlib import Path

import numpy as np
from dev_sets import ALIKE, DOCUMENTS, GENERATED, PATHS, PUBLIC, Split
from ranker_fitting import TUNING, Case, fit_ranker

import graphsvc.search.ranker
from graphsvc.evaluation.metrics import holders
from graphsvc.search.pipeline import gather, read_words
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import RANKER_FILE, Ranker
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.snapshot.arrays import top

LOWER_CASE = 0.3  # the share of questions that are trained on without their capitals
# Of a set as a whole. Those that are nearly solved have less to teach.
WEIGHTS = {"2wiki-dev": 0.6, "2wiki-dev-untitled": 0.8, "hotpotqa": 1.5, "musique": 1.8, "news": 1.4, "nq": 1.2}
WEIGHTS |= dict.fromkeys(PATHS, 0.25) | dict.fromkeys(ALIKE, 0.06)
ANCHOR = 1.0  # for the sets of documents, whose few questions a network would learn by heart


def cases_of(split: Split) -> list[Case]:
    graph, chance, cases = split.view.graph, random.Random(0), []
    for query in split.queries:
        text = query.text.lower() if chance.random() < LOWER_CASE else query.text
        question, linked, _ = worded = read_words(graph, split.question(text), TUNING)
        _, _, candidates, links = gather(graph, worded, TUNING)
        pieces = holders(query, [split.hit(row) for row in candidates.passages.tolist()])
        gold = np.array(sorted([at in piece for at in range(len(candidates))] for piece in pieces))
        signals = measure_signals(graph.snapshot, question, linked, candidates, links)
        cases.append(
            Case(signals, gold, WEIGHTS.get(split.name, 1) / len(split.queries), ANCHOR * (split.name in DOCUMENTS))
        )
    return cases


def recall(ranker: Ranker, cases: list[Case]) -> float:
    rankings = (find_chains(case.signals, ranker, TUNING).scores for case in cases)
    return 100 * np.mean([c.gold[:, top(own, 5)].any(axis=1).mean() for c, own in zip(cases, rankings, strict=True)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--leave-out", type=Path)
    arguments = parser.parse_args()
    sets = {name: cases_of(Split(arguments.data, arguments.store, name)) for name in (*PUBLIC, *GENERATED)}
    targets = {Path(graphsvc.search.ranker.__file__).with_name(RANKER_FILE): ()}
    if arguments.leave_out:
        arguments.leave_out.mkdir(parents=True, exist_ok=True)
        groups = {name: (name,) for name in ("2wiki", "hotpotqa", "musique", "nq", "news", *DOCUMENTS)} | {
            "paths": PATHS
        }
        targets |= {arguments.leave_out / f"{name}.npz": left_out for name, left_out in groups.items()}
    for file, left_out in targets.items():
        ranker = fit_ranker([case for name, own in sets.items() if not name.startswith(left_out) for case in own])
        file.write_bytes(ranker.to_bytes())
        print(file.name, {name: round(float(recall(ranker, own)), 1) for name, own in sets.items()}, flush=True)


if __name__ == "__main__":
    main()
