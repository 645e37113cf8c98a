"""Building, opening, searching and updating a synthetic collection, each step in a process of its own.

    python bench/scale.py PASSAGES STORE [--step STEP]...

Extractions and vectors are bench/large_corpus.py's. All else is real: the store, the synonym pass, the snapshot, and
searches with the default encoder and router. A million passages need 12 GB of disk.
"""

import argparse
import json
import statistics
import time
from contextlib import closing
from pathlib import Path

from measuring import latencies, report, shown, step

from graphsvc import KnowledgeGraph
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc_core.progress import Progress
from graphsvc_core.settings import Settings, load_settings
from graphsvc_core.stores import open_store
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch
from graphsvc_ingest.collection import new_settings, with_encoder
from graphsvc_ingest.resolution.synonyms.linking import find_synonyms
from graphsvc_ingest.run.batches import plan_batch

QUESTIONS, BATCH, ADDITIONS = 1000, 25_000, 5


def questions_file(settings: Settings) -> Path:
    return Path(settings.store, f"{settings.collection}-questions.json")


def store(settings: Settings, passages: int) -> dict[str, float]:
    from large_corpus import LargeCorpus

    corpus, questions = LargeCorpus(passages), {}
    with closing(open_store(settings)) as target, writing(target) as commit:
        commit(Batch(settings=with_encoder(new_settings(settings), settings)))
        for documents in corpus.batches(BATCH):
            commit(plan_batch(target, documents, [], corpus.name_vectors))
            asked = documents[:: max(passages // QUESTIONS, 1)]
            questions |= {corpus.question(indexed): indexed.document.id for indexed in asked}
    questions_file(settings).write_text(json.dumps(questions))
    return {}


def synonyms(settings: Settings, _: int) -> dict[str, float]:
    with closing(open_store(settings)) as target, writing(target) as commit:
        find_synonyms(target, commit, Progress())
        counts = target.counts()
    return {"entities": counts.entities, "synonyms": counts.synonyms}


def snapshot(settings: Settings, _: int) -> dict[str, float]:
    with closing(open_store(settings)) as source:
        current_snapshot(source)
        return {"MB on disk": sum(path.stat().st_size for path in source.cache_dir.glob("snapshot-*")) / 1e6}


def search(settings: Settings, _: int) -> dict[str, float]:
    """Opening lasts until the first result, and includes loading the encoder."""
    sources, found = json.loads(questions_file(settings).read_text()), []
    started = time.perf_counter()
    with KnowledgeGraph(settings.store, settings.collection) as graph:
        graph.search(next(iter(sources)))
        figures = {"seconds to open": time.perf_counter() - started}

        def ask(question: str) -> None:
            hits = graph.search(question, mode="graph").results
            found.append(sources[question] in [hit.document_id for hit in hits])

        figures |= {f"graph {name}": value for name, value in latencies(ask, sources).items()}
        figures |= {f"auto {name}": value for name, value in latencies(graph.search, sources).items()}
    return {**figures, "percent that find their passage": 100 * statistics.mean(found)}


def add(settings: Settings, _: int) -> dict[str, float]:
    """From `add` until a search finds the document. The first also loads the models."""
    times, names = [], [f"{first} Quill" for first in ("Ada", "Boris", "Cyra", "Dorn", "Elke", "Faro")]
    with KnowledgeGraph(settings.store, settings.collection) as graph:
        for name in names[: 1 + ADDITIONS]:
            started = time.perf_counter()
            graph.add({"id": name, "text": f"{name} built lighthouses for the Kelmouth Harbour Board."})
            if graph.search(f"What did {name} build?").results[0].document_id != name:
                raise SystemExit(f"{name} was not found.")
            times.append(time.perf_counter() - started)
        graph.delete(names)
    return {"first s": times[0], "median s": statistics.median(times[1:]), "slowest s": max(times[1:])}


STEPS = {function.__name__: function for function in (store, synonyms, snapshot, search, add)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=int)
    parser.add_argument("store")
    parser.add_argument("--step", action="append", choices=STEPS)
    parser.add_argument("--here", choices=STEPS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        settings = load_settings(store=arguments.store, collection=f"synthetic-{arguments.passages}")
        report(STEPS[arguments.here](settings, arguments.passages))
        return
    for name in arguments.step or STEPS:
        print(f"{name}: {shown(step(__file__, arguments.passages, arguments.store, '--here', name))}", flush=True)


if __name__ == "__main__":
    main()
