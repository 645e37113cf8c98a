"""graphsvc beside HippoRAG's own package, with the same triples and encoder and no LLM. Run it on an idle machine.

    python bench/reference.py DATA/musique-small FOLDER

The package gets an environment of its own in FOLDER, which is kept for the next run: torch makes it 6 GB.
Each side indexes in one new process, and searches in another.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
from pathlib import Path

from measuring import latencies, report, shown, step

PACKAGE = "hipporag==2.0.0a4"
# What it needs to search, without its LLM servers and clients; and what our encoder needs.
REQUIREMENTS = (
    *("torch", "transformers", "python-igraph==0.11.8", "pandas", "pyarrow", "openai", "httpx", "tenacity", "tiktoken"),
    *("onnxruntime", "PyStemmer", "regex"),
)
TRIPLES = "openie_gpt-3.5.json"
PASSES = 3  # each side searches in turn so many times, so that a slow minute of the machine does not hit only one


def environment(folder: Path) -> Path:
    python = folder / "bin" / "python"
    done = folder / "installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for arguments in (REQUIREMENTS, ("--no-deps", PACKAGE)):
            subprocess.run([python, "-m", "pip", "install", "--quiet", "--no-compile", *arguments], check=True)
        subprocess.run([python, Path(__file__).with_name("reference_side.py"), "load", folder, folder], check=True)
        done.touch()
    return python


def index(dataset: Path, folder: Path) -> dict[str, float]:
    from graphsvc import KnowledgeGraph

    with KnowledgeGraph(folder, "reference") as graph:
        return {"documents": graph.index(dataset / "corpus.jsonl", triples=dataset / TRIPLES).added}


def search(dataset: Path, folder: Path) -> dict[str, float]:
    from graphsvc import KnowledgeGraph

    gold = json.loads((folder.parent / "questions.json").read_text())
    recalls = []
    with KnowledgeGraph(folder, "reference") as graph:
        graph.search("Ready?")

        def ask(question: str) -> None:
            found = {f"{hit.title}\n{hit.text}" for hit in graph.search(question).results}
            recalls.append(len(found.intersection(gold[question])) / len(gold[question]))

        return {**latencies(ask, gold), "Recall@5": 100 * statistics.mean(recalls)}


def floor(dataset: Path, folder: Path) -> dict[str, float]:
    from speed import encoder_rate

    from graphsvc_core.models.encoders.loading import wanted_encoder
    from graphsvc_core.settings import load_settings

    questions = json.loads((folder.parent / "questions.json").read_text())
    encoding = latencies(wanted_encoder(load_settings()).question, questions)
    return {**encoding, "passages/s": encoder_rate(dataset / "corpus.jsonl")}


def write_questions(dataset: Path, folder: Path) -> None:
    """Each with the title and text of its gold passages."""
    from graphsvc.evaluation.questions import load_dataset

    records = map(json.loads, (dataset / "corpus.jsonl").read_text().split("\n")[:-1])
    passages = {record["_id"]: f"{record['title']}\n{record['text'].strip()}" for record in records}
    gold = {query.text: [passages[id] for id in query.gold] for query in load_dataset(dataset, "dev").queries}
    (folder / "questions.json").write_text(json.dumps(gold))


def compare(dataset: Path, folder: Path) -> None:
    python = environment(folder / "environment")
    theirs = folder / "hipporag"
    ours = folder / "graphsvc"
    for store in (theirs, ours):
        shutil.rmtree(store, ignore_errors=True)
    write_questions(dataset, folder)
    sides = {
        "hipporag": lambda name: step(
            Path(__file__).with_name("reference_side.py"), name, dataset, theirs, python=python
        ),
        "graphsvc": lambda name: step(__file__, dataset, ours, "--here", name),
    }
    figures = {(side, "index"): run("index") for side, run in sides.items()}
    passes = [{side: run("search") for side, run in sides.items()} for _ in range(PASSES)]
    for side in sides:
        runs = [one[side] for one in passes]
        figures[side, "search"] = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
    for (side, name), own in figures.items():
        print(f"{side} {name}: {shown(own)}")
    print(f"the encoder alone: {shown(sides['graphsvc']('floor'))}")
    for name, figure in (("index", "seconds"), ("search", "median ms"), ("search", "peak MB")):
        ratio = figures["hipporag", name][figure] / figures["graphsvc", name][figure]
        print(f"{name}, {figure}: hipporag takes {ratio:.1f} times as much")


def main() -> None:
    steps = {function.__name__: function for function in (index, search, floor)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--here", choices=steps, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.here:
        report(steps[arguments.here](arguments.dataset, arguments.folder))
    else:
        compare(arguments.dataset, arguments.folder)


if __name__ == "__main__":
    main()
