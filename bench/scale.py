"""Building, opening, searching and updating a synthetic collection, each step in a process of its own.

    python bench/scale.py PASSAGES FOLDER [--release COMMIT] [--step STEP]...

Extractions and vectors are bench/large_corpus.py's. All else is real: the store, the synonym pass, the snapshot, and
searches with the default encoder and router. A million passages need 12 GB of disk for each side.

A release stores the collection and finds its synonyms, and the checkout then migrates a copy. Both build their
snapshots at once, on a core each, and search in turns.
"""

import argparse
import json
import shutil
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from measuring import latencies, memory, report, shown, step
from sides import Side, in_turns, sides_in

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

QUESTIONS = 1000
BATCH = 25_000
ADDITIONS = 5
FILTERS = 8


def settings_of(folder: Path, passages: int) -> Settings:
    return load_settings(store=str(folder), collection=f"synthetic-{passages}")


def questions_file(settings: Settings) -> Path:
    return Path(settings.store, f"{settings.collection}-questions.json")


def store(settings: Settings, passages: int) -> dict[str, float]:
    from large_corpus import LargeCorpus

    corpus = LargeCorpus(passages)
    questions = {}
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
        find_synonyms(target, commit, None, Progress())
        counts = target.counts()
    return {"entities": counts.entities, "synonyms": counts.synonyms}


def snapshot(settings: Settings, _: int) -> dict[str, float]:
    with closing(open_store(settings)) as source:
        current_snapshot(source)
        return {"MB on disk": sum(path.stat().st_size for path in source.cache_dir.glob("snapshot-*")) / 1e6}


def search(settings: Settings, _: int) -> dict[str, float]:
    """Opening lasts until the first result, and includes loading the encoder."""
    sources = json.loads(questions_file(settings).read_text())
    found = []
    started = time.perf_counter()
    with KnowledgeGraph(settings.store, settings.collection) as graph:
        graph.search(next(iter(sources)), mode="graph")
        figures = {"seconds to open": time.perf_counter() - started}

        def ask(question: str) -> None:
            hits = graph.search(question, mode="graph").results
            found.append(sources[question] in [hit.document_id for hit in hits])

        figures |= {f"graph {name}": value for name, value in latencies(ask, sources).items()}
        figures |= {f"auto {name}": value for name, value in latencies(graph.search, sources).items()}
        figures |= memory()
    return {**figures, "percent that find their passage": 100 * statistics.mean(found)}


def filters(settings: Settings, _: int) -> dict[str, float]:
    """What each new filter adds to a search: its first use, less the same question without it."""
    questions = list(json.loads(questions_file(settings).read_text()))[:FILTERS]
    figures = {}
    kinds = {
        "a tenth": lambda at: {"team": f"team{at}"},
        "one owner": lambda at: {"owner": f"u{at}"},
        "dates": lambda at: {"date": {"gte": f"{2015 + at}-06-01"}},
        "two keys": lambda at: {"team": f"team{at}", "date": {"lt": f"{2016 + at}-01-01"}},
    }
    with KnowledgeGraph(settings.store, settings.collection) as graph:

        def taken(question: str, **options: object) -> float:
            started = time.perf_counter()
            graph.search(question, mode="graph", **options)
            return 1000 * (time.perf_counter() - started)

        plain = [min(taken(question), taken(question)) for question in questions]
        for name, kind in kinds.items():
            added = [taken(question, filter=kind(at)) - plain[at] for at, question in enumerate(questions)]
            figures |= {f"{name}, median ms": statistics.median(added), f"{name}, most ms": max(added)}
    return figures


def add(settings: Settings, _: int) -> dict[str, float]:
    """From `add` until a search on another thread finds the document, and until `add` has found its synonyms too."""
    found = []
    ended = []
    names = [f"{first} Quill" for first in ("Ada", "Boris", "Cyra", "Dorn", "Elke", "Faro")]
    with KnowledgeGraph(settings.store, settings.collection) as graph, ThreadPoolExecutor(1) as pool:
        graph.search("Ready?")
        for name in names[: 1 + ADDITIONS]:
            started = time.perf_counter()
            text = f"{name} built lighthouses for the Kelmouth Harbour Board."
            adding = pool.submit(graph.add, {"id": name, "text": text})
            while graph.search(f"What did {name} build?").results[0].document_id != name:
                time.sleep(0.02)
            found.append(time.perf_counter() - started)
            adding.result()
            ended.append(time.perf_counter() - started)
        graph.delete(names)
    later = {"median s": statistics.median(found[1:]), "slowest s": max(found[1:])}
    return {"first s, with loading the models": found[0], **later, "with synonyms s": statistics.median(ended[1:])}


STEPS = {function.__name__: function for function in (store, synonyms, snapshot, search, filters, add)}


def run_step(side: Side, passages: int, name: str) -> None:
    """Each side has its own version of this script."""
    figures = step(
        side.source / "bench" / "scale.py", passages, side.store, "--here", name, environment=side.environment
    )
    print(f"{side.name}, {name}: {shown(figures)}", flush=True)


def run_on_sides(sides: list[Side], passages: int, name: str) -> None:
    first = sides[0]
    last = sides[-1]
    if name in ("store", "synonyms"):
        run_step(first, passages, name)
    elif name == "snapshot":
        if not last.store.exists():
            shutil.copytree(first.store, last.store, ignore=shutil.ignore_patterns("cache"))
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda side: run_step(side, passages, name), sides))
    elif name == "search":
        for side in sides:
            run_step(side, passages, name)
        settings = settings_of(first.store, passages)
        in_turns(sides, settings.collection, list(json.loads(questions_file(settings).read_text())))
    else:
        run_step(last, passages, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passages", type=int)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--release")
    parser.add_argument("--step", action="append", choices=STEPS)
    parser.add_argument("--here", choices=STEPS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        report(STEPS[arguments.here](settings_of(arguments.folder, arguments.passages), arguments.passages))
        return
    sides = sides_in(arguments.folder, arguments.release)
    for name in arguments.step or STEPS:
        run_on_sides(sides, arguments.passages, name)


if __name__ == "__main__":
    main()
