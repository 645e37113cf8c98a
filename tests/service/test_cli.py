import json
import os
import pty
import signal
import subprocess
import sys
import time
from pathlib import Path

import igraph
import pytest

from graphsvc import KnowledgeGraph
from support import ADA, BORIS, COMMAND, PETREL, cli, write_lines


@pytest.fixture
def address(tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_STORE", str(tmp_path / "store"))
    monkeypatch.setenv("GRAPHSVC_EXTRACTOR", "names")
    return str(tmp_path / "store")


@pytest.mark.slow
def test_index_search_stats_and_delete_print_the_documented_json(address, tmp_path):
    path = write_lines(tmp_path / "people.jsonl", [ADA, BORIS])
    indexed = json.loads(cli("index", path, "--metadata", "team=a", "--source", "hr", "--json").stdout)
    assert indexed.keys() == {
        "added",
        "updated",
        "unchanged",
        "deleted",
        "failed",
        "usage",
        "revision",
        "skipped",
        "warnings",
    }
    result = json.loads(cli("search", "What did the father of Ada Quill breed?", "--json").stdout)
    assert result.keys() == {
        "id",
        "question",
        "mode",
        "route",
        "revision",
        "elapsed_ms",
        "reason",
        "results",
        "features",
    }
    hit = result["results"][1]
    assert [(step["kind"], step["name"], step["via"]) for step in hit.pop("path")] == [
        ("entity", "Ada Quill", None),
        ("passage", "Ada Quill", "about"),
        ("entity", "Boris Tarn", "was daughter of"),
        ("passage", "Boris Tarn", "about"),
    ]
    del hit["score"], hit["passage_id"]
    assert hit == {
        "document_id": "boris",
        "title": "Boris Tarn",
        "text": BORIS["text"],
        "source": "hr",
        "page": None,
        "headings": [],
        "start": 0,
        "end": len(BORIS["text"]),
        "metadata": {"team": "a"},
        "summary": False,
        "covers": [],
        "superseded_by": [],
        "date": None,
    }
    assert json.loads(cli("delete", "boris", "--json").stdout)["deleted"] == 1
    stats = json.loads(cli("stats", "--json").stdout)
    assert [stats[name] for name in ("documents", "passages", "entities", "facts", "synonyms", "failed")] == [
        1,
        1,
        3,
        2,
        0,
        0,
    ]


@pytest.mark.slow
def test_the_terminal_shows_paths_and_users_text_stays_text(graph):
    graph.add([ADA, {**BORIS, "text": BORIS["text"] + " [bold red]x[/] \x1b[2J\x9b :smile:"}])
    shown = cli("search", "What did the father of Ada Quill breed?").stdout
    assert "-> Boris Tarn  fact: Ada Quill | was daughter of | Boris Tarn" in shown
    assert "[bold red]x[/] \\x1b[2J\\x9b :smile:" in " ".join(shown.split())
    assert "\x1b" not in shown


@pytest.mark.slow
def test_a_broken_line_is_named_and_the_rest_is_indexed(address, tmp_path):
    path = tmp_path / "people.jsonl"
    path.write_text(f"{json.dumps(ADA)}\n{{broken\n{json.dumps(BORIS)}\n")
    done = cli("index", path, "--json")
    assert (done.returncode, json.loads(done.stdout)["added"]) == (3, 2)
    assert "people.jsonl:2: the line is not JSON" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["index", "absent"], 1, "no file or folder at absent"),
        (["index", ".", "--metadata", "x"], 2, "KEY=VALUE"),
        (["index", ".", "--extractor", "best"], 2, "'extractor' is not valid"),
        (["search", ""], 2, "question is empty"),
        (["search"], 2, "either a question"),
        (["search", "Ada", "--mode", "best"], 2, "no mode 'best'"),
        (["search", "Where", "is", "Oslo"], 2, "in quotes"),
        (["search", "Ada", "-k", "many"], 2, "'-k'"),
        (["stats", "--store", "neo4j:/127.0.0.1"], 2, "neo4j://HOST:PORT"),
        (["stats", "--store", "127.0.0.1:1"], 2, "neo4j://HOST:PORT"),
        (["search", "Ada"], 1, "no collection 'default'"),
        (["export"], 1, "no collection 'default'"),
    ],
)
@pytest.mark.slow
def test_an_expected_error_is_one_line_and_creates_nothing(address, arguments, status, cause):
    done = cli(*arguments, "--json")
    assert (done.returncode, done.stderr.count("\n")) == (status, 1)
    assert cause in done.stderr
    assert json.loads(done.stdout)["error"].keys() == {"code", "message", "retryable"}
    assert not Path(address).exists()


@pytest.mark.slow
def test_a_file_of_questions_gives_a_line_each_and_errors_in_place(graph, tmp_path):
    graph.add([ADA, BORIS])
    path = tmp_path / "questions.jsonl"
    path.write_text('{"_id": "a", "text": "Kelmouth"}\n{"id": 7, "question": ""}\n{broken\n{"question": "zebrafish"}\n')
    done = cli("search", "--queries", path, "--json", "-k", 1)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    outcomes = [
        (line["id"], line["error"]["code"] if "error" in line else line["results"][0]["document_id"]) for line in lines
    ]
    assert (done.returncode, outcomes) == (3, [("a", "ada"), ("7", "usage"), ("3", "bad_json"), ("4", "boris")])


@pytest.mark.slow
def test_export_is_sorted_json_lines_or_graphml(graph, tmp_path):
    graph.add([ADA, {**BORIS, "id": '<b & "c">', "text": "Boris Tarn \0 \u2028 <b>"}])
    lines = cli("export").stdout.splitlines()
    assert lines == sorted(lines) == list(graph.export())
    (tmp_path / "graph.xml").write_text(cli("export", "--format", "graphml").stdout, encoding="utf-8")
    loaded = igraph.Graph.Read_GraphML(str(tmp_path / "graph.xml"))
    stats = graph.stats()
    assert loaded.vcount() == stats.documents + stats.passages + stats.entities
    assert sorted(loaded.es.select(type="RELATES")["predicate"]) == ["lived in", "was daughter of"]


@pytest.mark.slow
def test_a_terminal_gets_a_bar_with_rate_and_time_left_and_ctrl_c_keeps_finished_work(store, tmp_path):
    path = write_lines(tmp_path / "many.jsonl", [{"text": f"Note number {at} is short."} for at in range(20_000)])
    ours, theirs = pty.openpty()
    os.set_blocking(ours, False)
    with subprocess.Popen(
        [*COMMAND, "index", path], stderr=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    ) as job:
        drawn = b""
        while job.poll() is None and not (b" left" in drawn and store.counts().documents):
            time.sleep(0.05)
            drawn += open(ours, "rb", closefd=False).read() or b""  # noqa: SIM115
        job.send_signal(signal.SIGINT)
    os.close(ours)
    os.close(theirs)
    assert b" passages, " in drawn
    assert b"/s, " in drawn
    assert job.returncode == 130
    assert store.counts().documents > 0
    assert store.claim("next job", 1) is None


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pydantic_settings", "onnxruntime"}),
        (
            ["search", "Ada"],
            {
                "spacy",
                "sklearn",
                "torch",
                "igraph",
                "neo4j",
                "graphsvc_ingest.readers",
                "lxml",
                "transformers",
            },
        ),
    ],
)
@pytest.mark.slow
def test_commands_import_only_what_they_need(graph, arguments, unwanted):
    graph.add([ADA])
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "graphsvc", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & unwanted


def test_an_answer_is_followed_by_the_text_of_its_own_passages_only_unless_it_is_explained(example_store):
    with KnowledgeGraph(example_store) as graph:
        result = graph.ask(PETREL)
    [unused, *_] = [hit for hit in result.results if hit.passage_id not in result.citations]
    cited = next(hit for hit in result.results if hit.passage_id in result.citations)
    plain = " ".join(cli("ask", PETREL, "--store", example_store).stdout.split())
    explained = " ".join(cli("ask", PETREL, "--explain", "--store", example_store).stdout.split())
    assert " ".join(cited.text.split()[:12]) in plain
    assert unused.document_id in plain
    assert " ".join(unused.text.split()[:12]) not in plain
    assert " ".join(unused.text.split()[:12]) in explained


def test_a_new_vocabulary_is_confirmed_once(address, tmp_path):
    (tmp_path / "terms.txt").write_text("bilge pump\nkeelson|kelson\n")
    notes = write_lines(tmp_path / "notes.jsonl", [{"id": "a", "text": "The bilge pump sits on the kelson."}])
    command = "index", notes, "--vocabulary", tmp_path / "terms.txt", "--extractor", "names", "--store", address
    assert "Terms in the collection's vocabulary: 2." in cli(*command).stderr
    assert "vocabulary" not in cli(*command).stderr
