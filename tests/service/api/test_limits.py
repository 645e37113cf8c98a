"""What a caller can make the service hold, and for how long."""

import asyncio
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
import uvicorn
from starlette.requests import Request

from chat_support import sensible
from graphsvc import Client
from graphsvc.api.http import gate, protocol
from graphsvc.api.http.app import create_app
from graphsvc.api.jobs.intake import Intake
from graphsvc.api.runtime.service import Service
from graphsvc_core.files.scratch import scratch_folder
from graphsvc_core.settings import load_settings
from service_support import Served, until
from support import ADA, BORIS, both_stores, found, meetings, texts

pytestmark = pytest.mark.slow

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@on_linux
def test_only_the_collections_in_recent_use_hold_descriptors_and_threads(new_graph, address):
    def held():
        threads = [own for own in threading.enumerate() if "question" not in own.name]  # that pool is the process's
        return len(list(Path("/proc/self/fd").iterdir())), len(threads)

    for at in range(8):
        with new_graph(f"c{at}") as graph:
            graph.add([ADA])
    before = held()
    with closing(Service(load_settings(store=address, open_collections=2))) as service:
        for at in (*range(8), 0):
            with service.collection(f"c{at}") as graph:
                assert found(graph.search("Ada")) == ["ada"]
        until(lambda: held()[1] <= before[1] + 4)
        assert held()[0] <= before[0] + 20


def test_stalled_callers_are_dropped_and_make_room_for_others(address, monkeypatch):
    monkeypatch.setenv("GRAPHSVC_STORE", address)
    monkeypatch.setattr(gate, "BODY_SECONDS", 0.3)
    server = uvicorn.Server(uvicorn.Config(create_app(), http=protocol.TimedProtocol, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as stack:
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)

        def sending(data):
            connection = stack.enter_context(socket.create_connection(listener.getsockname(), timeout=30))
            connection.sendall(data)
            return connection

        start = b"POST /v1/documents HTTP/1.1\r\nHost: localhost\r\n"
        assert b" 408 " in sending(start + b"Content-Length: 99\r\n\r\n{").recv(99)
        with monkeypatch.context() as patch:
            patch.setattr(protocol, "HEADER_SECONDS", 0.3)
            assert sending(b"").recv(9) == sending(start).recv(9) == b""
        monkeypatch.setattr(protocol, "HEADER_SECONDS", 600)
        monkeypatch.setattr(protocol, "MAX_CONNECTIONS", 3)
        idle = [sending(b"") for _ in range(3)]
        assert b" 200 " in sending(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n").recv(99)
        assert idle[0].recv(9) == b""


def test_uploads_are_received_side_by_side_and_held_in_memory_one_at_a_time():
    async def upload(intake, log, body):
        async def receive():
            log.append("received")
            return {"type": "http.request", "body": body}

        async with intake.received(Request({"type": "http"}, receive)) as request:
            log.append("held")
            assert await request.body() == body
            log.append("freed")

    async def both(log):
        intake = Intake(2)
        await asyncio.gather(upload(intake, log, b"a" * 3_000_000), upload(intake, log, b"b"))
        return log

    assert asyncio.run(both([])) == ["received", "held", "received", "freed", "held", "freed"]


@both_stores
def test_jobs_are_listed_and_cancelled_and_a_killed_indexer_leaves_no_upload(llm, address, new_graph, store):
    llm.script = llm.hang
    with Served(address, extractor="llm") as service:
        form = {"files": ("a.txt", b"Quenby Xylander left Kelmouth.")}
        running = service.http.post("/v1/documents", files=form).json()["id"]
        waiting = service.submit([ADA])
        until(lambda: llm.calls)
        listed = service.http.get("/v1/jobs").json()["jobs"]
        assert [(job["id"], job["status"]) for job in listed] == [(waiting, "queued"), (running, "running")]
        for id in (waiting, running):
            assert service.http.delete(f"/v1/jobs/{id}").json()["error"]["code"] == "cancelled"
        llm.script = sensible
        done = service.ended(service.submit([BORIS]))
        assert service.http.delete(f"/v1/jobs/{done['id']}").json()["status"] == "done"
    graph = new_graph(extractor="llm")
    assert set(texts(graph)) == {"boris"}
    killed = (
        "import os; from graphsvc_core.files.scratch import scratch_folder\n"
        "from graphsvc_core.stores import open_store\n"
        "from graphsvc_core.settings import load_settings\n"
        f"with scratch_folder(open_store(load_settings(store={address!r}))) as f: (f / 'a').touch(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", killed], check=True)
    with scratch_folder(store) as living:
        assert not list(store.folder.glob("*/*/a"))
        subprocess.run([sys.executable, "-c", killed], check=True)
        graph.compact()
        assert (living.exists(), list(store.folder.glob("*/*/a"))) == (True, [])


def test_passages_are_sent_while_every_call_to_the_reader_hangs(llm, graph, address):
    graph.add([ADA])
    llm.script = llm.hang
    with Served(address, llm_concurrency=2) as service, ExitStack() as stack:
        stack.callback(llm.ended.set)
        for _ in range(5):
            asked = service.http.stream("POST", "/v1/ask", json={"question": "Ada?", "stream": True}, timeout=20)
            lines = stack.enter_context(asked).iter_lines()
            stack.callback(lines.close)
            assert next(lines) == "event: passages"
        assert len(llm.calls) <= 2


def test_the_client_finds_a_repeated_id_across_parts_and_deletes_in_one_request(address, monkeypatch):
    with Served(address) as service, Client(service.url) as remote:
        with monkeypatch.context() as patch:
            patch.setattr("graphsvc.client.uploads._PART_ITEMS", 3)
            result = remote.add([*meetings(3), {"id": "0", "text": "An impostor."}])
        assert [(failure.id, failure.code) for failure in result.failed] == [("0", "duplicate_id")]
        assert remote.document("0").text == meetings(1)[0]["text"]
        result = remote.delete(["0", "1", "absent"])
        assert (result.deleted, [failure.id for failure in result.failed]) == (2, ["absent"])
        until(lambda: "/v1/documents/delete" in service.log())
        assert service.log().count("/v1/documents/delete") == 1


def test_a_dead_worker_leaves_the_gauges(tmp_path):
    def run(code):
        command = [sys.executable, "-c", f"from graphsvc.api.runtime.metrics import *; {code}"]
        return subprocess.run(
            command, env={**os.environ, "PROMETHEUS_MULTIPROC_DIR": str(tmp_path)}, capture_output=True
        )

    assert run("WAITING.labels('read').set(7); os.kill(os.getpid(), 9)").returncode == -signal.SIGKILL
    shown = run("WAITING.labels('read').set(1); print(exposition().decode())").stdout
    assert b'graphsvc_waiting{lane="read"} 1.0' in shown
