"""Helpers that several test files share."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from forked_cli import can_fork, run_forked
from graphsvc import Listener
from graphsvc.cli.main import app
from graphsvc_core.curation import Curation
from graphsvc_core.records import Document, Extraction, IndexedDocument, Passage
from graphsvc_ingest.extractors.packing import pack
from graphsvc_ingest.resolution.document import Resolver

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
COMMAND = [sys.executable, "-m", "graphsvc"]

both_stores = pytest.mark.parametrize("address", ["sqlite", "neo4j"], indirect=True)
on_neo4j = pytest.mark.parametrize("address", ["neo4j"], indirect=True)
needs_torch = pytest.mark.usefixtures("local_extra")

PETREL = "In which town did the designer of the Grey Petrel grow up?"  # two hops in the example corpus
SEQ2SEQ = "google/flan-t5-small"
CAUSAL = "HuggingFaceTB/SmolLM2-135M-Instruct"

ADA = {"id": "ada", "title": "Ada Quill", "text": "Ada Quill was the daughter of Boris Tarn. She lived in Kelmouth."}
BORIS = {"id": "boris", "title": "Boris Tarn", "text": "Boris Tarn bred zebrafish in Ostrava for Helix Works."}


def unavailable(reason):
    """Skip for want of a real part; in CI, fail."""
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def cli(*arguments, **options):
    if not options and can_fork():
        return run_forked(list(map(str, arguments)), timeout=180)
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=180, **options
    )


def exported(graph, kind):
    return [row for row in map(json.loads, graph.export()) if row["kind"] == kind]


def names(graph):
    return {row["name"] for row in exported(graph, "entity")}


def synonyms(graph):
    return {frozenset((row["first"], row["second"])): row["origin"] for row in exported(graph, "synonym")}


def found(result):
    return [hit.document_id for hit in result.results]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records), encoding="utf-8")
    return path


def invented_names(count):
    """Distinct two-word names that are not spelt alike."""
    first = "Arvo Bela Cyra Dorn Elke Faro Gita Hugo Ines Joss Kira Lutz Mona Nils Orla Pavo Runa".split()  # noqa: SIM905
    last = """Ashgrove Blenkiron Cudworth Drabble Eastlake Farthing Gullick Hepworth Inchbald Jellicoe Kettleby Lumsden
        Mortlock Nuttall Ormerod Pickersgill Quarmby Rudkin Scholefield""".split()  # noqa: SIM905
    assert count <= len(first) * len(last)
    return [f"{first[at % len(first)]} {last[at % len(last)]}" for at in range(count)]


def facts(graph):
    return {(row["subject"], row["predicate"], row["object"]) for row in exported(graph, "fact")}


def meetings(count):
    return [{"id": str(at), "text": f"{name} met Ada Quill."} for at, name in enumerate(invented_names(count))]


def forbid_models(monkeypatch):
    for loader in ("graphsvc_core.models.encoders.loading._loaded", "graphsvc_ingest.extractors._loaded"):
        monkeypatch.setattr(loader, lambda *_: pytest.fail("a model was loaded"))


class Heard(Listener):
    def __init__(self):
        self.events, self.pieces = [], []

    def round(self, round):
        self.events.append("round")

    def passages(self, found):
        self.events.append("passages")

    def text(self, text):
        self.pieces.append(text)


def write_files(folder, contents):
    for name, text in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def texts(graph):
    return {row["id"]: row["text"] for row in exported(graph, "document")}


def resolved(extractor, title, text, id="d", **metadata):
    """The graph of a text that is one passage."""
    passage = Passage("p", 0, len(text), text, "", b"", Extraction(), findings=pack(extractor.extract(title, text)))
    indexed = IndexedDocument(Document(id, title, text, metadata=metadata), "", (passage,))
    return Resolver((), Curation()).resolved(indexed).passages[0].extraction


def triples(extraction):
    name = {mention.entity: mention.name for mention in extraction.mentions}
    return {f"{name[fact.subject]} | {fact.predicate} | {name[fact.object]}" for fact in extraction.facts}


def follow(failure, address, which=0):
    """Run one of the commands that a failure names."""
    _, *arguments = shlex.split(re.findall(r"`(graphsvc [^`]*)`", failure.message)[which])
    done = CliRunner().invoke(app, [*arguments, "--store", address])
    assert done.exit_code in (0, 3), done.output
