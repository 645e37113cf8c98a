"""What a release stored: making it with that release's code, and putting it back for a test.

To add a release, run this file with that commit installed and NEO4J_PASSWORD set:

    python tests/release_support.py COMMIT neo4j://127.0.0.1
"""

import base64
import gzip
import inspect
import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import closing
from dataclasses import fields, is_dataclass
from pathlib import Path

import neo4j
import numpy as np
import pytest
import typer.main

import graphsvc
from chat_support import OMAN, ChatServer, half_knowing
from graphsvc.answer.readers.virtual_tokens import VirtualTokens
from graphsvc.api.jobs.uploads import pack
from graphsvc.cli.main import app
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_queue
from graphsvc_core.stores.neo4j.cypher import key_prefix
from graphsvc_ingest.readers.records import ReadOptions
from support import ADA, BORIS, invented_names, write_lines

FOLDER = Path(__file__).parent / "releases"
COLLECTION = "released-collection"
JOB = "0123456789abcdef01234567"
DEEP_VECTORS = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
ROWERS = [f"{first} {last}" for first in ("Arvo", "Bela", "Cyra", "Dorn") for last in ("Gullick", "Ormerod", "Rudkin")]
QUESTIONS = [
    {"question": form.format(name), "gold": [f"crew-{at}"]}
    for form in ("Which boat has {}?", "What does {} row?", "Which oar did {} take?")
    for at, name in enumerate(ROWERS)
]


def write_sources(parent):
    """A folder of whole files, and one of records."""
    (parent / "club" / "minutes").mkdir(parents=True)
    (parent / "club" / "minutes" / "may.md").write_text("# May\nAda Quill bought the Grey Fox from Helix Works.\n")
    (parent / "club" / "rules.txt").write_text("Boris Tarn keeps the boathouse key. Each hull is tarred in spring.\n")
    (parent / "crew").mkdir()
    rows = "".join(f"{at},{name} rows boat {at}.\n" for at, name in enumerate(ROWERS))
    (parent / "crew" / "rowers.csv").write_text(f"seat,text\n{rows}")
    return parent / "club", parent / "crew"


def surface():
    """Python's public names, arguments and fields, and each command and flag."""
    items = set(_commands(typer.main.get_command(app), "graphsvc"))
    for name in graphsvc.__all__:
        thing = getattr(graphsvc, name)
        items.add(name)
        if is_dataclass(thing):
            items.update(f"{name}.{field.name}" for field in fields(thing))
        elif name in ("KnowledgeGraph", "Client", "Listener", "Progress"):
            for method, function in inspect.getmembers_static(thing, inspect.isfunction):
                if method == "__init__" or not method.startswith("_"):
                    items.update(_arguments(f"{name}.{method}", function))
    return items


def restore(release, address, collection):
    """Into the folder `address`; or into Neo4j, under the name `collection`. Returns the name to open it by."""
    if "://" not in address:
        shutil.copytree(FOLDER / release / "store", address)
        return COLLECTION
    text = gzip.decompress((FOLDER / release / "neo4j.json.gz").read_bytes()).decode()
    text = text.replace(key_prefix(COLLECTION), key_prefix(collection)).replace(COLLECTION, collection)
    nodes, edges = json.loads(text, object_hook=lambda o: base64.b64decode(o["bytes"]) if "bytes" in o else o)
    with _driver(address) as driver, driver.session() as session:
        ids = {
            id: session.run(f"CREATE (n:{label}) SET n = $all RETURN elementId(n)", all=properties).single()[0]
            for id, label, properties in nodes
        }
        for start, kind, properties, end in edges:
            query = f"MATCH (a), (b) WHERE elementId(a) = $a AND elementId(b) = $b CREATE (a)-[:{kind} $r]->(b)"
            session.run(query, a=ids[start], b=ids[end], r=properties).consume()
    return collection


def _commands(command, path):
    yield from (f"{path} {option}" for parameter in command.params for option in parameter.opts if option[0] == "-")
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _arguments(name, function):
    for at, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind == parameter.POSITIONAL_OR_KEYWORD:
            yield f"{name}({parameter.name} at {at})"
        elif parameter.kind == parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name})"


def _driver(address):
    auth = os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ["NEO4J_PASSWORD"]
    return neo4j.GraphDatabase.driver(address, auth=auth, notifications_min_severity="OFF")


def _fill(address, scratch):
    club, crew = write_sources(scratch)
    (scratch / "terms.csv").write_text("name,type,aliases\nhull,part,shell\nboathouse,building,shed\n")
    (scratch / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in QUESTIONS))
    with graphsvc.KnowledgeGraph(address, COLLECTION, extractor="names") as graph:
        graph.index(club, metadata={"team": "harbour"}, vocabulary=scratch / "terms.csv")
        graph.index(crew, metadata={"team": "river"}, id_field="seat", id_prefix="crew-")
        graph.add([{"id": "note", "text": "Helix Work is a yard in Kelmouth."}], source="club")
        graph.index(club / "minutes", metadata={"deck": "upper"})
        graph.update("crew-1", {"team": "shore", "status": "final"})
        graph.curation.set_type("Grey Fox", "product")
        graph.curation.merge("Dorn Rudkin", "Dorn Ormerod")
        graph.curation.hide("Dorn Gullick")
        graph.synonyms.add("Grey Fox", "Boris Tarn")
        graph.synonyms.block("Helix Works", "Helix Work")
        for command in (["train", "router"], ["calibrate"]):
            arguments = *command, scratch / "questions.jsonl", "--store", address, "--collection", COLLECTION
            subprocess.run([sys.executable, "-Pm", "graphsvc", *arguments], check=True)
        with closing(open_queue(load_settings(store=address))) as queue:
            upload = pack(ReadOptions(metadata={"team": "post"}), files=[("letter.txt", b"Elke Lumsden wrote.")])
            queue.add(JOB, COLLECTION, upload, 1)
        return list(graph.export())


def _save_models(target):
    """Deep tokens, and a router that needs drafts: each has a format of its own."""
    VirtualTokens(DEEP_VECTORS, "some/model", "0123abcd").save(target / "deep-tokens.safetensors")
    texts = [f"{name} is the capital of which country?" for name in invented_names(40)]
    with tempfile.TemporaryDirectory() as scratch, ChatServer() as llm, pytest.MonkeyPatch.context() as patch:
        llm.script = half_knowing(set(texts[::2]))
        patch.setenv("GRAPHSVC_LLM_URL", llm.url)
        patch.setenv("GRAPHSVC_LLM_MODEL", "scripted")
        questions = write_lines(Path(scratch, "q.jsonl"), [{"question": text, "answer": "Oman"} for text in texts])
        with graphsvc.KnowledgeGraph(Path(scratch, "store"), extractor="names") as graph:
            graph.add([ADA, BORIS, OMAN])
            graph.train_router(questions, uncertainty=True, out=target / "router-with-drafts.npz")


def _dump(address):
    own = "(n.graphsvc_key STARTS WITH $prefix OR n.graphsvc_key = $job OR n:GraphsvcPayload)"
    with _driver(address) as driver:
        nodes, edges = (
            driver.execute_query(query, prefix=key_prefix(COLLECTION), job=JOB).records
            for query in (
                f"MATCH (n) WHERE {own} RETURN elementId(n), labels(n)[0], properties(n)",
                f"MATCH (n)-[r]->(m) WHERE {own} RETURN elementId(n), type(r), properties(r), elementId(m)",
            )
        )
    return json.dumps([nodes, edges], default=lambda data: {"bytes": base64.b64encode(data).decode()})


def _make(release, server):
    (target := FOLDER / release).mkdir(parents=True)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        lines = _fill(str(target / "store"), Path(one))
        assert _fill(server, Path(other)) == lines
    shutil.rmtree(target / "store" / "cache")
    for hidden in (target / "store").glob(".*"):
        hidden.unlink()
    (target / "neo4j.json.gz").write_bytes(gzip.compress(_dump(server).encode(), mtime=0))
    _save_models(target)
    (target / "export.jsonl").write_text("".join(f"{line}\n" for line in lines))
    (target / "surface.txt").write_text("".join(f"{item}\n" for item in sorted(surface())))
    with graphsvc.KnowledgeGraph(server, COLLECTION) as graph:
        graph.drop()


if __name__ == "__main__":
    _make(*sys.argv[1:])
