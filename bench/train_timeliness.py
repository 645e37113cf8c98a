"""The part of train.py that fits how dates move the ranker's scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
from invented import HISTORIES
from scipy.optimize import minimize
from scipy.special import softmax

import graphsvc.search.ranker
from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import holders
from graphsvc.evaluation.questions import load_dataset
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import default_ranker
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.search.ranker.timeliness import SIGNALS, TENSES, TIMELINESS_FILE, measure_time, tenses_of
from graphsvc_core.settings import load_settings
from graphsvc_router.archive import pack

# The weight of each question. In most of the public sets the dates do not matter, which must be learned too.
DATED = dict.fromkeys(HISTORIES, 1) | {"minutes": 3, "beam": 2, "covidqa": 1.5}
ONLY_FOR = {"is the last on the matter": "latest"} | dict.fromkeys(
    ("is the first on the matter", "is not the very first"), "earliest"
)
# A floor that is set by hand. Without it the fit gives 0, as the histories are full of late mentions that were written
# to mislead. With it, their top five loses 0.2 points and that of the real minutes gains 2.8.
LEAST_FOR_LAST = 1.7
DECAY = 1.0  # chosen by cross-validation
HOPELESS = 1e-3  # a share below this hardly counts
FOLDS = 6


class Case(NamedTuple):
    name: str  # of its set
    log_scores: np.ndarray  # by candidate
    signals: np.ndarray  # by [candidate, tense and signal]
    gold: np.ndarray  # by [piece of evidence, candidate]


def train_timeliness(sets: Mapping[str, Path], store: Path) -> None:
    """Write the weights, and print how each set fares with weights that have not seen it."""
    cases = [case for name, folder in sets.items() if name in DATED for case in cases_of(name, folder, store)]
    names = list(dict.fromkeys(case.name for case in cases))
    recalls = defaultdict(list)
    for fold in range(FOLDS):
        unseen = names[fold::FOLDS]
        weights = fitted([case for case in cases if case.name not in unseen])
        for case in (case for case in cases if case.name in unseen):
            figures = [recall(case, own, k) for k in (1, 5) for own in (0 * weights, weights)]
            recalls[case.name.partition("-")[0]].append(figures)
    for name, own in recalls.items():
        print("{}: first {:.1f} to {:.1f}, top five {:.1f} to {:.1f}".format(name, *100 * np.mean(own, axis=0)))
    weights = np.float32(fitted(cases).reshape(len(TENSES), -1))
    Path(graphsvc.search.ranker.__file__).with_name(TIMELINESS_FILE).write_bytes(pack({}, {"weights": weights}))


def cases_of(name: str, folder: Path, store: Path) -> list[Case]:
    with closing(Collection(load_settings(store=str(store), collection=name))) as collection:
        view = collection.revision().view
    snapshot = view.snapshot
    cases = []
    for question in load_dataset(folder, "dev").queries:
        query = read_query(view, question.text, "graph", question.previous)
        candidates = find_candidates(view.graph, query, Tuning())
        signals = measure_signals(snapshot, query, candidates)
        scores = find_chains(signals, default_ranker(), Tuning()).scores
        measured = measure_time(snapshot, query, candidates.passages, signals, scores)
        if measured is None:
            continue
        pieces = holders(question, [snapshot.hit(passage, 0) for passage in candidates.passages.tolist()])
        gold = np.array([[at in piece for at in range(len(scores))] for piece in pieces], float)
        by_tense = np.hstack([share * measured for share in tenses_of(query)])
        cases.append(Case(name, np.log(scores + 1e-12), by_tense, gold))
    return cases


def fitted(cases: Sequence[Case]) -> np.ndarray:
    """Return the weights that give the evidence most of a softmax. That of the ranker's score is their unit."""
    tables = [np.column_stack([case.log_scores, case.signals]) for case in cases]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total = DECAY * weights[1:] @ weights[1:]
        gradient = 2 * DECAY * np.append(0, weights[1:])
        for case, table in zip(cases, tables, strict=True):
            shares = softmax(table @ weights)
            held = case.gold @ shares
            weight = DATED[case.name] / len(held)
            total -= weight * np.log(held + HOPELESS).sum()
            gradient -= weight * (1 / (held + HOPELESS)) @ (shares * (case.gold - held[:, None])) @ table
        return total, gradient

    start = np.append(1.0, np.zeros(tables[0].shape[1] - 1))
    bounds = [(0.1, None), *(_bounds(tense, signal) for tense in TENSES for signal in SIGNALS)]
    weights = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": 50}).x
    return weights[1:] / weights[0]


def _bounds(tense: str, signal: str) -> tuple[float | None, float | None]:
    """A tense says which way a signal may count. With no cue, being later counts only on the same matter."""
    if tense in ("present", "bygone") and signal in ("at all", "near the question"):
        return 0, 0
    if tense != ONLY_FOR.get(signal, tense):
        return 0, 0
    if signal == "is the last on the matter":
        return LEAST_FOR_LAST, None
    return (None, 0) if tense in ("earliest", "before") else (0, None)


def recall(case: Case, weights: np.ndarray, k: int) -> float:
    best = np.argsort(-case.log_scores - case.signals @ weights, kind="stable")[:k]
    return float(case.gold[:, best].max(axis=1).mean())
