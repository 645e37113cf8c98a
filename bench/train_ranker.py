"""The part of train.py that fits the ranker."""

import random
from collections.abc import Mapping
from contextlib import closing
from functools import cache
from pathlib import Path

import numpy as np
from dev_sets import ALIKE, DOCUMENTS, PATHS
from ranker_fitting import TUNING, Case, fit_ranker

import graphsvc.search.ranker
from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import holders
from graphsvc.evaluation.questions import load_dataset
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import RANKER_FILE, Ranker
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.snapshot.arrays import top
from graphsvc_core.settings import load_settings

LOWER_CASE = 0.3  # the share of questions that are trained on without their capitals
# Of a set as a whole. Those that are nearly solved have less to teach.
WEIGHTS = {"2wiki-dev": 0.6, "2wiki-dev-untitled": 0.8, "hotpotqa": 1.5, "musique": 1.8, "news": 1.4, "nq": 1.2}
WEIGHTS |= dict.fromkeys(PATHS, 0.25) | dict.fromkeys(ALIKE, 0.06)
ANCHOR = 1.0  # for the sets of documents, whose few questions a network would learn by heart


def train_ranker(sets: Mapping[str, Path], store: Path, leave_out: Path | None) -> None:
    """`sets` has the folder of each data set, by the name of its collection."""
    cases = {name: cases_of(name, folder, store) for name, folder in sets.items()}
    unseen_by_file = {Path(graphsvc.search.ranker.__file__).with_name(RANKER_FILE): ()}
    if leave_out:
        leave_out.mkdir(parents=True, exist_ok=True)
        for name in ("2wiki", "hotpotqa", "musique", "nq", "news", *DOCUMENTS):
            unseen_by_file[leave_out / f"{name}.npz"] = (name,)
        unseen_by_file[leave_out / "paths.npz"] = PATHS
    for file, unseen in unseen_by_file.items():
        if unseen and not any(name.startswith(unseen) for name in cases):
            continue
        ranker = fit_ranker([case for name in cases if not name.startswith(unseen) for case in cases[name]])
        file.write_bytes(ranker.to_bytes())
        print(file.name, {name: round(recall(ranker, cases[name]), 1) for name in cases}, flush=True)


def cases_of(name: str, folder: Path, store: Path) -> list[Case]:
    """Measure the signals of every dev question of one set."""
    with closing(Collection(load_settings(store=str(store), collection=name))) as collection:
        view = collection.view()
    questions = load_dataset(folder, "dev").queries
    weight = WEIGHTS.get(name, 1) / len(questions)
    anchor = ANCHOR if name in DOCUMENTS else 0
    hit_of = cache(lambda passage: view.snapshot.hit(passage, 0))
    chance = random.Random(0)
    cases = []
    for question in questions:
        query = read_query(view, question.text.lower() if chance.random() < LOWER_CASE else question.text)
        candidates = find_candidates(view.graph, query, TUNING)
        pieces = holders(question, [hit_of(passage) for passage in candidates.passages.tolist()])
        gold = np.array(sorted([at in piece for at in range(len(candidates))] for piece in pieces))
        cases.append(Case(measure_signals(view.snapshot, query, candidates), gold, weight, anchor))
    return cases


def recall(ranker: Ranker, cases: list[Case]) -> float:
    """Return Recall@5 in percent, by the network's scores alone."""
    best = (top(find_chains(case.signals, ranker, TUNING).scores, 5) for case in cases)
    return 100 * float(np.mean([case.gold[:, five].any(axis=1).mean() for case, five in zip(cases, best, strict=True)]))
