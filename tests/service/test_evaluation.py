import json
from types import SimpleNamespace

import pytest

from graphsvc import KnowledgeGraph
from graphsvc.evaluation.metrics import estimate, measure
from graphsvc.evaluation.questions import LabelledQuestion
from support import ADA, BORIS, both_stores, cli, texts, write_lines


@pytest.fixture
def beir(tmp_path):
    folder = tmp_path / "tiny"
    (folder / "qrels").mkdir(parents=True)
    write_lines(folder / "corpus.jsonl", [ADA, BORIS])
    asked = {"_id": "q1", "text": "Who lived in Kelmouth?", "metadata": {"evidence": ["She lived in Kelmouth."]}}
    write_lines(folder / "queries.jsonl", [asked, {"_id": "q2", "text": "In another split"}])
    (folder / "qrels" / "test.tsv").write_text("query-id\tcorpus-id\tscore\nq1\tada\t1\nq1\tboris\t1\nq2\tada\t0\n")
    return folder


def test_recall_counts_passages_and_evidence_matches_either_end():
    long = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
    hits = [SimpleNamespace(document_id=id, text="") for id in "aaxbxxcxxxd"]
    hits[0].text, hits[5].text = f"Before. {long.upper()[:70]}", "Too far down."
    assert measure(LabelledQuestion("q", "?", frozenset("abcd"), (long, "Too far down.")), hits) == {
        "recall@2": 0.25,
        "recall@5": 0.5,
        "recall@10": 0.75,
        "all@5": 0.0,
        "evidence@5": 0.5,
    }


def test_the_interval_agrees_with_the_normal_approximation():
    result = estimate([0, 1] * 200)
    assert result.mean == 50
    assert (result.low, result.high) == pytest.approx((50 - 4.9, 50 + 4.9), abs=0.6)


@pytest.mark.slow
def test_eval_indexes_a_set_and_reports_modes_side_by_side(beir, address, tmp_path, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_EXTRACTOR", "names")
    done = cli(
        "eval",
        beir,
        "--index",
        "--mode",
        "graph",
        "--mode",
        "bm25",
        "--json",
        "--run-out",
        tmp_path / "run",
        "--store",
        address,
    )
    report = json.loads(done.stdout)
    assert (report["collection"], report["questions"]) == ("tiny", 1)
    assert {mode: figures["recall@5"]["mean"] for mode, figures in report["modes"].items()} == {
        "graph": 100,
        "bm25": 50,
    }
    assert [line.split()[:4] for line in (tmp_path / "run").read_text().splitlines()] == [
        ["q1", "Q0", "ada", "1"],
        ["q1", "Q0", "boris", "2"],
        ["q1", "Q0", "ada", "1"],
    ]
    table = cli("eval", beir, "--store", address).stdout
    assert all(
        label in table for label in ("Recall@2", "Recall@10", "All@5", "Evidence@5", "median ms", "graph", "flat")
    )


@pytest.mark.slow
def test_eval_refuses_missing_gold_documents_and_a_missing_split(beir, graph, address):
    graph.add([ADA])
    done = cli("eval", beir, "--store", address)
    assert done.returncode == 1
    assert "1 of the 2 gold documents, such as 'boris'" in done.stderr
    assert "(it has: test)" in cli("eval", beir, "--split", "dev", "--store", address).stderr


@both_stores
@pytest.mark.slow
def test_eval_leaves_the_configured_collection_and_a_namesake_alone(beir, address, new_graph, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_EXTRACTOR", "names")
    namesake = new_graph("tiny")
    name = namesake.add([{"id": "ada", "text": "My own."}]) and namesake.stats().collection
    monkeypatch.setenv("GRAPHSVC_COLLECTION", mine := f"{name}-mine")
    beir = beir.rename(beir.with_name(name))
    for options in (["--index"], []):
        assert (
            json.loads(cli("eval", beir, *options, "--json", "--store", address).stdout)["collection"] == f"eval-{name}"
        )
    assert mine not in [each.name for each in namesake.collections()]
    assert texts(namesake) == {"ada": "My own."}
    with KnowledgeGraph(address, f"eval-{name}") as own:
        own.drop()
