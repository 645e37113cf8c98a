"""How far the approximations of a large collection agree with exact work, on the real corpora pooled.

    python bench/approximation.py DATA STORE [--set NAME]...

The pool is too small for the limits to bite, so a second row cuts each to the share that it is of a million passages.
"""

import argparse
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
from pooling import POOLED, pool
from routing import SETS

from graphsvc.collection import Collection
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import load_dataset
from graphsvc.options.search import SearchOptions
from graphsvc.search.pipeline import search
from graphsvc.search.revision import Revision
from graphsvc.snapshot import scale
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.view import View
from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER, profile_of
from graphsvc_core.progress import Progress
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from graphsvc_ingest.resolution.synonyms import near_names
from graphsvc_ingest.resolution.synonyms.name_table import NameTable

SAMPLED_NAMES = 4096
LIMITS = ("SCANNED_VECTORS", "SCANNED_POSTINGS", "SHORTLIST", "POOL", "HUB_EDGES")


def top_five(revision: Revision, text: str) -> list:
    return search(lambda: revision, text, SearchOptions(mode="graph")).results


def compare_searches(exact: Revision, queries: list) -> None:
    expected = [top_five(exact, query.text) for query in queries]
    snapshot = exact.view.snapshot
    share = snapshot.passage_count / 1e6
    scans = {name: max(int(share * getattr(scale, name)), 5) for name in LIMITS}

    def show(row: str, found: list) -> None:
        shared = [
            len({h.passage_id for h in a} & {h.passage_id for h in b}) / 5 for a, b in zip(expected, found, strict=True)
        ]
        recalls = [measure(query, hits)["recall@5"] for query, hits in zip(queries, found, strict=True)]
        print(f"| {row} | {estimate(shared)} | {100 * np.mean(recalls):.2f} |", flush=True)

    print(f"{snapshot.passage_count:,} passages, {len(queries):,} questions\n| | hits in common | Recall@5 |")
    show("exact", expected)
    with patch.object(scale, "EXACT_PASSAGES", 0):
        large = replace(
            exact,
            view=View(
                derive(snapshot.segment.compacted()),
                exact.view.encoder,
                exact.view.default_encoder,
                exact.view.profile,
                exact.tuning.links,
            ),
        )
        show("forced on", [top_five(large, query.text) for query in queries])
        with patch.multiple(scale, **scans):
            show("and every limit cut", [top_five(large, query.text) for query in queries])


def compare_synonyms(store: str) -> None:
    """Names are in the order of their hashes, so the last ones are a fair sample."""
    with closing(open_store(load_settings(store=store, collection=POOLED))) as source:
        rows = NameTable(source).rows
    found = []
    for limit in (np.inf, 0):
        with patch.object(near_names, "EXACT_COMPARISONS", limit):
            near = near_names.NearNames(rows, np.arange(len(rows)), profile_of(DEFAULT_ENCODER).synonym, Progress())
            found.append(set(near.of(len(rows) - SAMPLED_NAMES, len(rows))))
    every, some = found
    print(f"{len(rows):,} names: cells find {len(some & every) / len(every):.1%} of {len(every):,} sampled near pairs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("store")
    parser.add_argument("--set", action="append")
    parser.add_argument("--split", default="test")
    arguments = parser.parse_args()
    names = arguments.set or SETS
    pool(arguments.store, names)
    queries = [
        query
        for name in names
        if (arguments.data / name / "qrels" / f"{arguments.split}.tsv").exists()
        for query in load_dataset(arguments.data / name, arguments.split).queries
    ]
    with closing(Collection(load_settings(store=arguments.store, collection=POOLED))) as graph:
        compare_searches(graph.revision(), queries)
    compare_synonyms(arguments.store)


if __name__ == "__main__":
    main()
