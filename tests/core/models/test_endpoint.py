"""Servers that refuse, stall and differ."""

import itertools
import signal
import subprocess
import threading
import time
from email.utils import formatdate

import pytest

from chat_support import completion, refusal, sensible
from graphsvc import LlmError
from neo4j_support import free_ports
from support import ADA, COMMAND, cli, facts, meetings, write_lines


@pytest.fixture
def graph_with(llm, new_graph):
    return lambda **options: new_graph(extractor="llm", **options)


def test_requests_carry_the_key_a_strict_schema_and_a_temperature_and_nothing_of_openais(llm, graph_with, monkeypatch):
    for name in ("API_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "not-for-this-server")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Key: not-for-this-server")
    graph_with().add([ADA])
    body, headers = llm.calls[0]
    assert headers["authorization"] == "Bearer sk-s3cret"
    assert "not-for-this-server" not in str(headers)
    assert (body["model"], body["temperature"], body["max_tokens"]) == ("scripted", 0, 1024)
    assert body["response_format"]["json_schema"]["strict"]


def test_the_dialect_follows_the_servers_refusals(llm, graph_with):
    def fussy(call):
        if "max_tokens" in call.body:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        if call.body["temperature"] != 1:
            return refusal(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return refusal(400, "response_format is not supported") if "response_format" in call.body else sensible(call)

    llm.script = fussy
    assert graph_with(concurrency=1).add(meetings(3)).failed == []
    formats = [call.body.get("response_format", {}).get("type") for call in llm.calls]
    assert formats == ["json_schema"] * 3 + ["json_object"] + [None] * 3
    assert llm.calls[-1].body["max_completion_tokens"] == 1024


@pytest.mark.parametrize(
    "header",
    [
        lambda: {"Retry-After": "1"},
        lambda: {"retry-after-ms": "1000"},
        lambda: {"Retry-After": formatdate(time.time() + 2, usegmt=True)},
    ],
)
@pytest.mark.slow
def test_after_a_429_all_16_workers_wait_and_nothing_is_lost(llm, graph_with, header):
    numbers, together, refused_at, arrivals = itertools.count(), threading.Barrier(16), [], []

    def limited(call):
        if (number := next(numbers)) >= 16:
            arrivals.append(time.monotonic())
            return sensible(call)
        together.wait(30)
        if number:
            time.sleep(0.5)  # the other workers are not refused, and must wait all the same
            return sensible(call)
        refused_at.append(time.monotonic())
        return refusal(429, "slow down", header())

    llm.script = limited
    graph = graph_with(concurrency=16)
    assert graph.add(meetings(40)).failed == []
    assert min(arrivals) >= refused_at[0] + 0.99
    assert (len(facts(graph)), len(llm.calls)) == (40, 41)


def test_no_more_calls_run_at_once_than_allowed(llm, graph_with):
    running, peaks = [], []

    def slow(call):
        running.append(call)
        peaks.append(len(running))
        time.sleep(0.05)
        running.pop()
        return sensible(call)

    llm.script = slow
    graph_with(concurrency=3).add(meetings(20))
    assert max(peaks) == 3


@pytest.mark.parametrize("fault", [refusal(503, "busy"), None])
def test_a_passing_fault_is_retried(llm, graph_with, fault):
    llm.script = lambda call: fault if len(llm.calls) < 3 else sensible(call)
    assert graph_with().add([ADA]).failed == []


@pytest.mark.parametrize(
    "fault",
    [refusal(400, "maximum context length exceeded"), refusal(500, "crashed"), completion("", "content_filter")],
)
def test_a_refusal_of_one_passage_fails_that_one_alone(llm, graph_with, fault):
    records = meetings(12)
    llm.script = lambda call: fault if call.text == records[0]["text"] else sensible(call)
    assert [failure.id for failure in graph_with().add(records).failed] == ["0"]


@pytest.mark.parametrize(
    ("answer", "setting"),
    [
        (refusal(401, "Incorrect API key provided: sk-s3cret"), "GRAPHSVC_LLM_API_KEY"),
        (refusal(429, "You exceeded your quota", code="insufficient_quota"), "quota is spent"),
        (refusal(429, "come back tomorrow", {"Retry-After": "86400"}), "Run again later"),
        (refusal(404, "model not found"), "GRAPHSVC_LLM_MODEL"),
        (refusal(400, "invalid model id"), "fails every request"),
        ((200, {}, "<html>"), "not a chat completion"),
    ],
)
@pytest.mark.slow
def test_a_permanent_refusal_stops_the_job_soon_and_names_the_setting(llm, tmp_path, address, answer, setting):
    llm.script = lambda call: answer
    done = cli("index", write_lines(tmp_path / "a.jsonl", meetings(200)), "--store", address)
    assert done.returncode == 1
    assert setting in done.stderr.splitlines()[-1]
    assert "s3cret" not in done.stderr
    assert len(llm.calls) <= 16


def test_a_server_that_never_answers_or_is_not_there_stops_the_job(llm, graph_with, monkeypatch):
    llm.script = llm.hang
    monkeypatch.setenv("GRAPHSVC_LLM_TIMEOUT", "0.5")
    with pytest.raises(LlmError, match="GRAPHSVC_LLM_TIMEOUT"):
        graph_with().add(meetings(100))
    assert len(llm.calls) <= 16
    monkeypatch.setenv("GRAPHSVC_LLM_URL", f"http://127.0.0.1:{free_ports(1)[0]}/v1")
    with pytest.raises(LlmError, match=r"cannot be reached.*GRAPHSVC_LLM_URL"):
        graph_with().add(meetings(100))


@pytest.mark.slow
def test_ctrl_c_under_a_server_that_has_stalled_keeps_finished_work(llm, graph_with, tmp_path, address):
    records = meetings(30)
    answered = {record["text"] for record in records[:10]}
    llm.script = lambda call: sensible(call) if call.text in answered else llm.hang(call)
    with subprocess.Popen([*COMMAND, "index", write_lines(tmp_path / "a.jsonl", records), "--store", address]) as job:
        while job.poll() is None and len(llm.calls) < 18:
            time.sleep(0.05)
        time.sleep(1)
        job.send_signal(signal.SIGINT)
    assert job.returncode == 130
    assert graph_with().stats().documents > 0
    llm.script = sensible
    assert graph_with().index(tmp_path / "a.jsonl").usage["llm_calls"] == 20
