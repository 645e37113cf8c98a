"""Recall and time on the test splits, as a Markdown table. Indexes each set into STORE first, if it is not there.

    python bench/recall.py DATA STORE [--set NAME]... [--row ROW]... [--limit N] [--plot FILE]

A row is a mode; `left-out`, which is `auto` with the rankers that bench/train.py made without the set; or one of the
VARIANTS of `graph`. Under the table stand the mean of each kind of question, and the shares of the routes.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from path_worlds import TEST

from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.plots import Chart, draw_charts
from graphsvc.evaluation.questions import load_dataset
from graphsvc.options.search import SearchOptions
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.pipeline import search
from graphsvc.search.ranker.network import DEEP_RANKER_FILE, RANKER_FILE, Ranker
from graphsvc.search.revision import Revision
from graphsvc.snapshot.graph import LinkWeights
from graphsvc.snapshot.view import View
from graphsvc_core.settings import load_settings

WORKING = ("minutes", "handbook", "contractnli", "mtrag-cloud", "beam", "herb", "dragonball")
DOCUMENTS = ("locomo", "qmsum", "obliqa", "tatqa", "covidqa", "doc2dial")
PATHS = "paths"  # the generated sets together
SETS = (*WORKING, *DOCUMENTS, "2wiki", "hotpotqa", "musique", "nq", "news", PATHS)


class Scored(NamedTuple):
    """One search."""

    share: float
    ms: float
    route: str
    kind: str


def misspelt(question: str) -> str:
    """With two letters swapped inside the longest capitalised word, but for the first."""
    name = max(re.finditer(r"(?<= )[A-Z][a-z]{4,}", question), key=lambda word: len(word[0]), default=None)
    if not name:
        return question
    at = random.Random(question).randrange(name.start() + 1, name.end() - 1)
    return question[:at] + question[at + 1] + question[at] + question[at + 2 :]


TUNINGS = {
    "no-synonyms": Tuning(LinkWeights(synonym=0)),
    "no-walk": Tuning(rounds=0),
    "no-chains": Tuning(length=1),
    "no-meetings": Tuning(meeting=0),
}
REWORDINGS = {"lower-case": str.lower, "misspelt": misspelt}
VARIANTS = (*TUNINGS, *REWORDINGS)


@cache
def opened(folder: Path, store: Path) -> Revision:
    collection = Collection(load_settings(store=str(store), collection=folder.name))
    if collection.store.head() is None:
        collection.index(folder / "files" if (folder / "files").exists() else folder / "corpus.jsonl")
    collection.search("Ready?", mode="deep")  # loading is no part of a search's time
    return collection.revision()


def for_row(revision: Revision, row: str, left_out: Path) -> Revision:
    if row in TUNINGS:
        view = revision.view
        view = View(view.snapshot, view.encoder, view.default_encoder, view.profile, TUNINGS[row].links)
        return replace(revision, view=view, tuning=TUNINGS[row])
    if row == "left-out" and left_out.exists():  # else no ranker was trained on the set
        ranker, deep = (Ranker.from_bytes((left_out / name).read_bytes()) for name in (RANKER_FILE, DEEP_RANKER_FILE))
        return replace(revision, ranker=lambda: ranker, deep_ranker=lambda: deep)
    return revision


def run(arguments: argparse.Namespace, name: str, part: str, row: str) -> list[Scored]:
    """`part` is one of the generated sets of `paths`, or else the set `name` itself."""
    folder = arguments.data / part if (arguments.data / part).exists() else arguments.store / "generated" / part
    revision = for_row(opened(folder, arguments.store), row, arguments.store / "left-out" / name)
    mode = "graph" if row in VARIANTS else "auto" if row == "left-out" else row
    with (folder / "queries.jsonl").open(encoding="utf-8") as lines:
        kinds = {line["_id"]: line.get("metadata", {}).get("kind", "") for line in map(json.loads, lines)}
    scored = []
    for query in load_dataset(folder, arguments.split).sampled(arguments.limit).queries:
        options = SearchOptions(mode=mode, previous=query.previous)
        result = search(lambda: revision, REWORDINGS.get(row, str)(query.text), options)
        shares = measure(query, result.results)
        share = shares.get("evidence@5", shares["all@5" if name == PATHS else "recall@5"])
        scored.append(Scored(share, result.elapsed_ms, result.route, kinds[query.id]))
    return scored


def summary(by_set: dict[str, list[Scored]]) -> str:
    """Return the mean, over the sets, of each kind of question and of each route's share."""
    kinds = defaultdict(list)
    routes = Counter()
    for scored in by_set.values():
        for kind in {one.kind for one in scored} - {""}:
            kinds[kind].append(np.mean([one.share for one in scored if one.kind == kind]))
        for one in scored:
            routes[one.route] += 1 / len(scored) / len(by_set)
    figures = {**{kind: np.mean(own) for kind, own in sorted(kinds.items())}, **routes}
    return ", ".join(f"{name} {100 * share:.1f}" for name, share in figures.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("store", type=Path)
    parser.add_argument("--row", action="append")
    parser.add_argument("--set", action="append")
    parser.add_argument("--split", default="test")
    parser.add_argument("--limit", type=int, help="questions of each set")
    parser.add_argument("--plot", type=Path, help="draw each row's mean recall against its mean time")
    arguments = parser.parse_args()
    sets = arguments.set or SETS
    print(f"| Row | {' | '.join(sets)} | mean | mean ms |\n|---|{'---|' * (len(sets) + 2)}")
    points = {}
    summaries = []
    for row in arguments.row or ["flat", "graph", "auto", "deep"]:
        by_set = {
            name: [one for part in (TEST if name == PATHS else [name]) for one in run(arguments, name, part, row)]
            for name in sets
        }
        cells = [estimate([one.share for one in scored]) for scored in by_set.values()]
        recall = np.mean([cell.mean for cell in cells])
        ms = np.mean([np.mean([one.ms for one in scored]) for scored in by_set.values()])
        print(f"| `{row}` | {' | '.join(map(str, cells))} | {recall:.1f} | {ms:.1f} |", flush=True)
        points[row] = ms, recall
        summaries.append(f"{row}: {summary(by_set)}")
    print("", *summaries, sep="\n")
    if arguments.plot:
        ladder = [points[row] for row in ("flat", "graph", "deep")]
        lines = {"always flat, graph or deep": tuple(zip(*ladder, strict=True))}
        draw_charts(
            [Chart("Recall against time", "Mean ms", "In the top five (%)", lines, points["auto"])], arguments.plot
        )


if __name__ == "__main__":
    main()
