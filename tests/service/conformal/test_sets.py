import json
from dataclasses import replace
from itertools import cycle

import pytest

from chat_support import completion, refusal
from graphsvc import CalibrationError, Client, CoverageError, KnowledgeGraph, UsageError
from graphsvc.answer.readers.choice import open_reader
from graphsvc.answer.readers.local import LocalReader
from graphsvc.answer.readers.protocol import Source, Task
from graphsvc.answer.sets.clusters import cluster, likeness, overlapping
from graphsvc.answer.sets.sampling import Chain, Sampler
from graphsvc_core.models.llm.reply_cache import ReplyScope
from graphsvc_core.settings import load_settings
from graphsvc_router.policy import Router
from service_support import Served
from support import SEQ2SEQ, both_stores, cli, found, invented_names, needs_torch, write_lines

pytestmark = pytest.mark.slow

NAMES = invented_names(48)
PAIRS = list(zip(NAMES[:24], NAMES[24:], strict=True))
QUESTION = f"Which boat has the mentor of {NAMES[0]}?"


@pytest.fixture
def questions(graph, tmp_path):
    graph.add([{"id": a, "title": a, "text": f"{a} had {b} as a mentor."} for a, b in PAIRS])
    graph.add([{"id": b, "title": b, "text": f"{b} has the boat {at}."} for at, (_, b) in enumerate(PAIRS)])
    rows = [
        {"question": f"Which boat has the mentor of {a}?", "gold": [a, b], "answers": [f"boat {at}"]}
        for at, (a, b) in enumerate(PAIRS)
    ]
    return write_lines(tmp_path / "q.jsonl", rows)


@both_stores
def test_a_set_holds_both_hops_and_says_when_it_is_outside_the_guarantee(questions, new_graph, address, tmp_path):
    with pytest.raises(CalibrationError, match="graphsvc calibrate"):
        new_graph().search(QUESTION, coverage=0.8)
    assert (
        json.loads(cli("calibrate", questions, "--store", address, "--json").stdout)["best_level"]["passages"] == 0.96
    )
    graph = new_graph()
    result = graph.search(QUESTION, k=1, coverage=0.96)
    assert (found(result)[:2], result.coverage.valid) == (list(PAIRS[0]), True)
    assert len(graph.search(QUESTION, coverage=0.5).results) <= len(result.results) < 5
    assert "filter" in graph.search(QUESTION, coverage=0.8, filter={"source": ""}).coverage.reason
    with pytest.raises(CoverageError, match="at least 99"):
        graph.search(QUESTION, coverage=0.99)
    with pytest.raises(CalibrationError, match=r"mode flat \(it has one for: auto\)"):
        graph.search(QUESTION, mode="flat", coverage=0.8)
    for level in (0, 1, 90, float("nan"), "0.9"):
        with pytest.raises(UsageError, match="between 0 and 1"):
            graph.search(QUESTION, coverage=level)

    graph.copy(tmp_path / "copy")
    with KnowledgeGraph(tmp_path / "copy") as copy:
        assert copy.search(QUESTION, coverage=0.8).coverage.valid
    graph.add({"id": "new", "text": "Oslo has a harbour."})
    assert "has changed" in graph.search(QUESTION, coverage=0.8).coverage.reason
    graph.delete("new")
    assert graph.search(QUESTION, coverage=0.8).coverage.valid


def test_the_service_and_eval_use_a_calibration_and_another_router_or_encoder_is_refused(
    questions, new_graph, address, tmp_path, monkeypatch
):
    cli("calibrate", questions, "--store", address)
    with Served(address) as service, Client(service.url) as client:
        assert client.search(QUESTION, coverage=0.9).results == new_graph().search(QUESTION, coverage=0.9).results
        with pytest.raises(CoverageError):
            client.search(QUESTION, coverage=0.99)
    options = "--coverage", 0.8, "--coverage", 0.99, "--plot", tmp_path / "p.png", "--store", address, "--json"
    done = cli("eval", questions, *options)
    reached, refused = json.loads(done.stdout)["modes"]["auto"]
    assert (reached["coverage"]["mean"] >= 80, reached["fixed_k"], "at least 99" in refused["refused"]) == (
        True,
        2,
        True,
    )
    assert "24 of these questions were calibrated on" in done.stderr
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")

    (tmp_path / "r.npz").write_bytes(Router({}, without=["type"]).to_bytes())
    monkeypatch.setenv("GRAPHSVC_ROUTER", str(tmp_path / "r.npz"))
    with pytest.raises(CalibrationError, match="another router"):
        new_graph().search(QUESTION, coverage=0.8)
    monkeypatch.setenv("GRAPHSVC_QUERY_PREFIX", "query: ")
    new_graph().rebuild(encoder="Xenova/all-MiniLM-L6-v2")
    with pytest.raises(CalibrationError, match="another encoder"):
        new_graph().search(QUESTION, coverage=0.8)


def test_answer_sets_read_chains_resume_and_keep_to_their_reader(questions, new_graph, address, llm, monkeypatch):
    turns = cycle([True, True, True, False])

    def read(call):
        """Needs both hops, and errs in one sample of four."""
        texts = [passage["text"] for passage in call.message["passages"]]
        if len(texts) < 2 or call.message["question"][29:-1] not in texts[0] or "boat" not in texts[1]:
            return completion("unanswerable")
        return completion(texts[1].split("has ")[1] if not call.body["temperature"] or next(turns) else "a raft")

    monkeypatch.setenv("GRAPHSVC_LLM_CONCURRENCY", "1")
    command = "calibrate", questions, "--answers", "--samples", 4, "--store", address
    llm.script = lambda call: read(call) if len(llm.calls) <= 40 else refusal(401, "No")
    assert cli(*command).returncode == 1
    paid, llm.script, llm.calls = [call.body["messages"] for call in llm.calls[:40]], read, []
    assert "0.92 for answers" in cli(*command).stdout
    assert not any(call.body["messages"] in paid for call in llm.calls)

    cli("calibrate", questions, "--store", address)  # which leaves the answer sets as they are
    result = new_graph().ask(QUESTION, coverage=0.92)
    [candidate] = result.answer_set
    assert (candidate.answer, candidate.confidence, result.coverage.valid) == ("the boat 0.", 0.75, True)
    assert candidate.citations == [hit.passage_id for hit in result.results[:2]]
    assert "0.75  the boat 0. [1][2]" in cli("ask", QUESTION, "--coverage", 0.92, "--store", address).stdout
    with pytest.raises(CoverageError, match="at least 38"):
        new_graph().ask(QUESTION, coverage=0.95)
    with pytest.raises(UsageError, match="--iterative"):
        new_graph().ask(QUESTION, coverage=0.8, iterative=True)
    llm.script = lambda call: refusal(400, "too long") if call.body["temperature"] else read(call)
    result = new_graph().ask(f"{QUESTION} ", coverage=0.92)
    assert (result.status, result.answer_set, result.coverage.valid) == ("failed", [], False)
    monkeypatch.setenv("GRAPHSVC_LLM_MODEL", "another")
    with pytest.raises(CalibrationError, match="another reader"):
        new_graph().ask(QUESTION, coverage=0.8)

    llm.script = lambda call: completion("a raft")
    cli(*command)
    with pytest.raises(CoverageError, match="never sampled a right answer for 12"):
        new_graph().ask(QUESTION, coverage=0.5)


def test_a_sampled_chain_cites_only_what_was_shown_and_a_fault_is_no_abstention(graph, llm, tmp_path):
    graph.add([{"id": name, "text": f"{name} rang. " + "The bell rang out again. " * 35} for name in "ABC"])
    replies = cycle([None, "A"])
    llm.script = lambda call: completion(next(replies))
    sampler = Sampler(
        open_reader(load_settings(reader_window=700, llm_concurrency=1)), 4, overlapping, ReplyScope(tmp_path, "c")
    )
    chain, clusters = sampler.read("Who rang?", Chain(graph.search("Who rang?").results, 0))
    assert len(chain.hits) == len(llm.calls[0].message["passages"]) < 3
    assert (dict(clusters), sampler.llm_calls, sampler.has_cut) == ({"A": 1}, 8, True)


def test_overlap_joins_wordings_but_not_other_names_or_numbers():
    samples = ["John Kennedy", "john kennedy.", "John F. Kennedy", "John Adams", "on 4 May in 1961", "on 5 May in 1961"]
    clusters = cluster("Who?", [*samples, None, None], likeness(None, None))
    assert dict(clusters) == {"John Kennedy": 3 / 8, **dict.fromkeys(samples[3:], 1 / 8)}


@needs_torch
def test_entailment_joins_what_overlap_cannot():
    samples = ["three", "three", "3", "seven"]
    alike = likeness("cross-encoder/nli-MiniLM2-L6-H768", None)
    assert dict(cluster("How many masts has the ship?", samples, alike)) == {"three": 0.75, "seven": 0.25}


@needs_torch
@pytest.mark.xdist_group("readers")
def test_samples_that_share_work_follow_the_model_and_their_seed():
    import torch

    reader = LocalReader(SEQ2SEQ, load_settings())
    task = Task("Where did she live?", [Source(1, "", "She lived in Port Ansel, then in Port Skerrow, then in Oslo.")])
    generator, prompt = reader.generator, replace(reader.prompt(task), first_bias={})
    drawn = generator.sample(prompt, 6, 60, 300, seed=1)
    assert sum(written.times for written in drawn) == 300
    for written in sorted(drawn, key=lambda own: -own.times)[:3]:
        labels = torch.tensor([[*written.tokens, *[generator.tokenizer.eos_token_id] * written.whole]])
        loss = generator.model(torch.tensor([[*prompt.before, *prompt.after]]), labels=labels).loss
        assert written.times / 300 == pytest.approx(float((-loss * labels.shape[1]).exp()), abs=0.08)
    assert reader.sample(task, 8, 2, [].append) == reader.sample(task, 8, 2, [].append)
