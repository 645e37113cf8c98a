"""Fit the constants in graphsvc/search/tuning.py by coordinate search on the dev splits, all sets together.

    python bench/tune.py DATA STORE

DATA holds the data sets, and STORE a collection named after each (`graphsvc eval DATA/NAME --index --split dev`).
"""

import argparse
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path

import numpy as np

from graphsvc.evaluation.metrics import DEPTH, measure
from graphsvc.evaluation.questions import load_dataset
from graphsvc.results import Hit
from graphsvc.search.arrays import top
from graphsvc.search.chains import Chains
from graphsvc.search.graph import Graph
from graphsvc.search.linking import link_entities
from graphsvc.search.question import Question
from graphsvc.search.snapshot.refresh import current_snapshot
from graphsvc.search.tuning import Tuning
from graphsvc.search.walk import Walk
from graphsvc_core.models.encoders import stored_encoder
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store

SETS = ("2wiki-dev", "hotpotqa", "musique", "nq", "news")
MAX_QUESTIONS = 500
MIN_GAIN = 0.05  # points; smaller gains are mostly noise
# The other constants set the cost of a search or a scale, and are chosen by hand.
FITTED = """walk_share step_bridge step_cost step_link step_terms temperature plain_terms step_cue
    step_walk step_cosine first_link first_cosine covered step_subject step_same_document decay
    repeat about phrase synonym_sharpness seed_link seed_temperature steering fact_cue
    entity_restart""".split()  # noqa: SIM905
AT_MOST_ONE = ("walk_share", "decay", "repeat", "phrase", "entity_restart")


class DevSet:
    def __init__(self, data: Path, store: str, name: str) -> None:
        settings = load_settings(store=store, collection=name)
        head, self.snapshot = current_snapshot(open_store(settings))
        encoder = cache(lambda: stored_encoder(head.settings, settings))
        self.queries = load_dataset(data / name, "dev").queries[:MAX_QUESTIONS]
        self.questions = [Question(query.text, self.snapshot, encoder) for query in self.queries]
        self.links = [link_entities(question) for question in self.questions]
        self.hit = cache(lambda row: Hit(score=0, path=[], **self.snapshot.passage(row)))

    def scores(self, tuning: Tuning) -> np.ndarray:
        """The mean of the main metric at 5, then of recall at 2 and at 10."""
        graph, rows = Graph(self.snapshot, tuning), []
        for query, question, links in zip(self.queries, self.questions, self.links, strict=True):
            walk = Walk(graph, question, links)
            chains = Chains(walk, walk.run(), DEPTH)
            found = measure(query, [self.hit(row) for row in chains.passages[top(chains.scores, DEPTH)].tolist()])
            rows.append([found.get("evidence@5", found["recall@5"]), found["recall@2"], found["recall@10"]])
        return 100 * np.mean(rows, axis=0)


def objective(sets: list[DevSet], tuning: Tuning) -> tuple[float, list[float]]:
    """Recall at 2 and at 10 count a little, which makes the search less prone to chance."""
    table = np.array([dev.scores(tuning) for dev in sets])
    return float(table.mean(axis=0) @ [0.7, 0.15, 0.15]), table[:, 0].round(1).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    arguments = parser.parse_args()
    sets = [DevSet(arguments.data, arguments.store, name) for name in SETS]
    tuning = Tuning()
    best, figures = objective(sets, tuning)
    print(f"start {best:.2f} {dict(zip(SETS, figures, strict=True))}", flush=True)
    for step in (1.5, 1.2):
        for name in FITTED:
            for factor in (step, 1 / step):
                start = tuning
                while (value := float(f"{getattr(tuning, name) * factor:.2g}")) <= 1 or name not in AT_MOST_ONE:
                    score, figures = objective(sets, replace(tuning, **{name: value}))
                    if score < best + MIN_GAIN:
                        break
                    tuning, best = replace(tuning, **{name: value}), score
                    print(f"{name} = {value}: {best:.2f} {figures}", flush=True)
                if tuning != start:
                    break
    print(asdict(tuning))


if __name__ == "__main__":
    main()
