"""The route `deep`."""

import asyncio
import json
import os
import threading
from contextlib import closing

import httpx2
import numpy as np
import pytest

from graphsvc import KnowledgeGraph
from graphsvc.api.http.app import create_app
from graphsvc.collection import Collection
from graphsvc.kernels import signal_names
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.judging import JUDGED
from graphsvc.search.walked import Walked
from graphsvc_core.models.encoders.onnx_embedder import ONNX_FILES
from graphsvc_core.models.encoders.profiles import DEFAULT_ENCODER
from graphsvc_core.models.hub import model_folder, saved_folder
from graphsvc_core.models.judge import Judge
from graphsvc_core.settings import load_settings
from graphsvc_router.policy import DEEP, Router
from support import PETREL, both_stores, cli, found

NOTES = {
    "answer": "Staff may borrow up to six books at once from the Kelmouth Library.",
    "echo": "How many books can staff borrow? The Kelmouth Library is often asked how many books staff can borrow.",
    "bees": "The hives at Skerrow are treated in August.",
}


@pytest.fixture
def always_climbing(monkeypatch):
    skips = Router._skips
    monkeypatch.setattr(
        Router, "_skips", lambda self, name, *rest: skips(self, name, *rest) and name not in (DEEP, "graph")
    )


@both_stores
def test_deep_hits_have_paths_and_keep_to_a_filter(graph):
    graph.add({"id": id, "text": text} for id, text in NOTES.items())
    question = "How many books can staff borrow from the Kelmouth Library?"
    result = graph.search(question, mode="deep")
    assert result.route == "deep"
    assert all(hit.path[-1].id == hit.passage_id for hit in result.results)
    assert found(result)[-1] == "bees"
    assert "answer" not in found(graph.search(question, mode="deep", filter={"id": {"ne": "answer"}}))


def test_the_judge_does_not_lose_a_second_hop(example_store):
    with KnowledgeGraph(example_store) as graph:
        assert "ilsa-marrowby" in found(graph.search(PETREL, 2, mode="deep"))


def test_the_signals_of_the_judge_follow_its_logits(example_store):
    with closing(Collection(load_settings(store=str(example_store)))) as collection:
        revision = collection.revision()
    query = read_query(revision.view, "Who built lighthouses?")
    walked = Walked.of(revision.view.graph, query, revision.tuning, revision.ranker())
    alone = walked.judged(revision.judge(), revision.deep_ranker()).signals.alone
    are_judged = alone[:, signal_names.JUDGED] == 1
    assert are_judged.sum() == min(JUDGED, len(alone))
    records = map(revision.view.snapshot.passage, walked.candidates.passages[are_judged])
    logits = revision.judge().logits(query.text, [f"{own['title']}\n{own['text']}".strip() for own in records])
    expected = {
        signal_names.JUDGE: np.maximum(1 + (logits - logits.max()) / 10, 0),
        signal_names.JUDGE_NEAR_BEST: np.exp((logits - logits.max()) / 2),
        signal_names.JUDGE_SURE: 1 / (1 + np.exp(-logits / 2)),
        signal_names.BEST_JUDGE: 1 / (1 + np.exp(-logits.max() / 3)),
    }
    for column, values in expected.items():
        assert alone[are_judged, column] == pytest.approx(values, abs=1e-4)
    assert not walked.signals.alone[:, list(expected)].any()


def test_auto_takes_the_route_that_it_announces(example_store, always_climbing):
    with KnowledgeGraph(example_store) as graph:
        result = graph.search(PETREL)
        assert (result.route, graph.route(PETREL).route) == ("deep", "deep")
        assert result.results == graph.search(PETREL, mode="deep").results


def test_the_reasoning_of_the_router_is_shown_only_on_request(example_store):
    plain, explained = (cli("search", PETREL, "--store", example_store, *flag).stdout for flag in ([], ["--explain"]))
    assert "should gain" in explained.removeprefix(plain)


def test_without_the_judge_search_goes_on_and_says_so_once(example_store, tmp_path):
    saved_folder(tmp_path, DEFAULT_ENCODER).symlink_to(model_folder(DEFAULT_ENCODER, None, ONNX_FILES))
    (queries := tmp_path / "questions.jsonl").write_text(f"{json.dumps(PETREL)}\n" * 2)
    arguments = ["--queries", queries, "--mode", "deep", "--json", "--store", example_store]
    done = cli("search", *arguments, env=os.environ | {"GRAPHSVC_MODELS": str(tmp_path)})
    assert [json.loads(line)["route"] for line in done.stdout.splitlines()] == ["graph", "graph"]
    assert (done.returncode, done.stderr.count("without the route `deep`")) == (0, 1)


@pytest.fixture
def at_once(example_store, always_climbing, monkeypatch):
    """Posts a question `count` times, and lets the judge start only once the load `is_enough`."""
    monkeypatch.setenv("GRAPHSVC_STORE", str(example_store))
    monkeypatch.setenv("GRAPHSVC_READER", "quote")
    released = threading.Event()
    logits = Judge.logits
    monkeypatch.setattr(Judge, "logits", lambda *arguments: released.wait(60) and logits(*arguments))
    app = create_app()

    async def post(path, count, is_enough):
        transport = httpx2.ASGITransport(app)
        async with (
            app.router.lifespan_context(app),
            httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client,
        ):
            requests = [asyncio.create_task(client.post(path, json={"question": PETREL})) for _ in range(count)]
            async with asyncio.timeout(60):
                while not is_enough(app.state.service, sum(request.done() for request in requests)):
                    await asyncio.sleep(0.01)
            released.set()
            return [response.json() for response in await asyncio.gather(*requests)]

    return lambda *arguments: asyncio.run(post(*arguments))


def test_a_busy_service_sheds_the_judge_and_no_search(at_once):
    bodies = at_once("/v1/search", 6, lambda service, done: done == 4)
    assert sorted(body["route"] for body in bodies) == ["deep"] * 2 + ["graph"] * 4
    assert all("busy" in body["reason"] for body in bodies if body["route"] == "graph")


def test_a_busy_service_sheds_the_judge_and_no_answer(at_once):
    bodies = at_once("/v1/ask", 11, lambda service, done: service.answers.waiting + done == 11)
    assert sorted(body["route"] for body in bodies) == ["deep"] * 8 + ["graph"] * 3
    assert {(body["status"], body["mode"]) for body in bodies} == {("answered", "auto")}
