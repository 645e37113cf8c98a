import json
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from graphsvc import Client
from graphsvc.api.jobs.indexer import MAX_ATTEMPTS, run_job
from graphsvc.api.jobs.uploads import pack
from graphsvc.api.runtime.watcher import Watcher
from graphsvc.collection import Collection
from graphsvc.explore.entities import find_entities
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_queue
from graphsvc_core.stores.lease import holding
from graphsvc_ingest.readers.records import ReadOptions
from neo4j_support import Relay
from service_support import Served, until
from support import ADA, BORIS, both_stores, found, meetings, on_neo4j, texts, write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def queue(address, store):
    with closing(open_queue(load_settings(store=address))) as opened:
        yield opened
        for name in (store.collection, f"{store.collection}2"):
            opened.forget(name, only_ended=False)


@both_stores
def test_a_collections_jobs_are_taken_in_order_by_one_taker_each_and_a_lapsed_one_again(queue, store):
    first, second, other = (secrets.token_hex(8) for _ in range(3))
    assert not queue.has_work()
    assert [queue.add(id, store.collection, id.encode(), 2) for id in (first, second, "third")] == [True, True, False]
    assert (queue.has_jobs_for(store.collection), queue.has_jobs_for("absent")) == (True, False)
    queue.add(other, f"{store.collection}2", b"", 2)
    with ThreadPoolExecutor(6) as pool:
        taken = {
            got[0].id: owner
            for owner, got in zip("abcdef", pool.map(queue.take, "abcdef", [600] * 6), strict=True)
            if got
        }
    assert taken.keys() == {first, other}
    assert queue.update(first, taken[first], "running", "{}", 0)
    job, payload = queue.take("next", 600)
    assert (job.id, job.attempts, payload) == (first, 2, first.encode())
    assert not queue.update(first, taken[first], "done", "{}", 0)
    assert queue.update(first, "next", "done", '{"a": 1}', 0)
    assert (queue.get(first).status, queue.get(first).detail) == ("done", '{"a": 1}')
    assert queue.take("next", 600)[0].id == second


@both_stores
def test_a_kill_right_after_the_202_loses_nothing_and_two_replicas_run_each_job_once(address):
    with Served(address) as first:
        ids = [first.submit([record]) for record in (ADA, BORIS)]
        first.process.kill()
    with Served(address) as one, Served(address) as other:
        ids += [service.submit([record]) for service, record in zip((one, other), meetings(2), strict=True)]
        assert [other.ended(id)["result"]["added"] for id in ids] == [1] * 4
        for service in (one, other):
            assert service.search("Who bred zebrafish?")[0] == "boris"
        until(lambda: (one.log() + other.log()).count('"status": "done"') >= 4)
        done = [
            line["job"]
            for line in map(json.loads, (one.log() + other.log()).splitlines())
            if line.get("status") == "done"
        ]
        assert sorted(done) == sorted(ids)


def test_a_shutdown_hands_a_running_job_back_and_two_workers_finish_it(address, llm, queue):
    released, answer = threading.Event(), llm.script
    llm.script = lambda call: released.wait(120) and answer(call)
    with Served(address, extractor="llm") as service:
        id = service.submit([ADA])
        until(lambda: llm.calls)
    assert (queue.get(id).status, queue.get(id).attempts) == ("queued", 0)
    released.set()
    with Served(address, "--workers", "2", extractor="llm") as service:
        assert service.ended(id)["result"]["added"] == 1
        assert service.search("Ada Quill") == ["ada"]
        assert "graphsvc_stage_seconds_count" in service.http.get("/metrics").text
        service.process.kill()
        until(lambda: service.log().count("Application shutdown complete") == 2)


def test_a_job_waits_for_a_busy_collection_and_one_that_keeps_killing_its_indexer_fails(
    graph, store, queue, monkeypatch
):
    monkeypatch.setattr("graphsvc_core.stores.lease.LEASE_SECONDS", 1.0)
    monkeypatch.setattr("graphsvc.api.jobs.indexer._RETRY_SECONDS", 0)
    settings = load_settings(store=store.location)
    graph.add([ADA])
    queue.add("job", store.collection, pack(ReadOptions(), [BORIS]), 1)
    with holding(store):
        run_job(queue, *queue.take("me", 60), "me", settings)
    assert (queue.get("job").status, queue.get("job").attempts) == ("queued", 0)
    for _ in range(MAX_ATTEMPTS):
        queue.take("one that dies", 0)
    run_job(queue, *queue.take("me", 60), "me", settings)
    assert (queue.get("job").status, "died" in queue.get("job").detail) == ("failed", True)


def test_uploaded_files_are_indexed_under_their_names_and_leave_no_copy(address, graph, tmp_path):
    files = [("files", ("../../Café_notes.TXT", b"Quenby Xylander left.")), ("files", ("a/scan.pdf", b"%PDF-broken"))]
    with Served(address) as service:
        assert service.http.get("/readyz").json()["status"] == "ready"
        assert not (tmp_path / "store").exists()
        job = service.ended(service.http.post("/v1/documents", files=files, data={"metadata": '{"a": 1}'}).json()["id"])
        [failure] = job["result"]["failed"]
        assert (failure["id"], failure["message"][:25]) == ("uploads/a/scan.pdf", "a/scan.pdf: it is damaged")
        stored = service.http.get("/v1/documents/uploads/Café_notes.TXT").json()
        assert (stored["title"], stored["metadata"]) == ("Café notes", {"a": 1})
        assert service.http.delete("/v1/documents/uploads/Café_notes.TXT").json()["deleted"] == 1
        assert service.search("Xylander") == []
        graph.compact()
        assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"xylander" in path.read_bytes().lower()]
        assert "scan" not in service.log()


@both_stores
def test_searches_go_on_under_an_offline_job_and_each_sees_one_revision(address, graph):
    def edition(number):
        return [{**record, "text": f"{record['text']} Edition {number}."} for record in meetings(3)]

    def editions():
        found = service.http.post("/v1/search", json={"question": "Ada Quill"}).json()["results"]
        [number] = {hit["text"].split()[-1] for hit in found}
        return number

    graph.add(edition(0))
    with Served(address) as service, ThreadPoolExecutor(1) as pool:
        job = pool.submit(lambda: [graph.add(edition(number)) for number in range(1, 9)])
        until(lambda: editions() == "8.")
        job.result()
        graph.drop()
        until(lambda: service.http.post("/v1/search", json={"question": "Ada"}).status_code == 404)
        graph.add(edition(9))
        assert editions() == "9."


@on_neo4j
def test_while_neo4j_is_down_searches_are_answered_and_readyz_says_so(address, graph, neo4j_server):
    graph.add([ADA])
    with Relay(address) as relay, Served(relay.address) as service:
        relay.cut()
        until(lambda: service.http.get("/readyz").json() == {"status": "degraded", "store": "down"})
        assert service.search("Ada Quill") == ["ada"]
        refused = service.http.post("/v1/documents", json={"documents": [BORIS]})
        assert (refused.status_code, refused.json()["error"]["code"]) == (503, "store_unavailable")
        graph.add([BORIS])
        relay.mend()
        until(lambda: service.http.get("/readyz").json()["status"] == "ready")
        until(lambda: "boris" in service.search("zebrafish"))


@both_stores
def test_a_document_that_another_process_deleted_is_gone_before_a_new_snapshot_is_ready(address, graph, monkeypatch):
    graph.add([{**ADA, "team": "a"}, {**BORIS, "team": "a"}, *meetings(3)])
    monkeypatch.setattr(Watcher, "_keep_building", lambda self: None)
    with closing(Collection(load_settings(store=address), follower=Watcher)) as served:
        assert "boris" in found(served.search("zebrafish"))
        graph.delete("boris")
        for mode in ("auto", "bm25", "dense", "hipporag2"):
            assert "boris" not in found(served.search("Who bred zebrafish in Ostrava?", mode=mode))
        assert found(served.search("zebrafish", filter={"team": "a"})) == ["ada"]
        assert "Ostrava" not in [match.name for match in find_entities(served.view(), "Ostrava", 10)]
        graph.delete("ada")
        graph.compact()
        time.sleep(served.store.poll_seconds)
        assert sorted(found(served.search("Ada Quill"))) == ["0", "1", "2"]


@both_stores
def test_an_upload_replaces_only_what_came_from_the_same_place(address, graph, tmp_path):
    graph.index(local := write_files(tmp_path / "uploads", {"notes.txt": "Local."}))
    with Served(address) as service, Client(service.url) as client:
        for text, form in (
            ("First.", {}),
            ("Second.", {}),
            ("Second.", {}),
            ("Old.", {"source": "s"}),
            ("New.", {"source": "s"}),
        ):
            service.ended(
                service.http.post("/v1/documents", files={"files": ("notes.txt", text)}, data=form).json()["id"]
            )
        for parent, text in (("north", "Ada rows."), ("south", "Boris sails."), ("north", "Cyra swims.")):
            client.index(write_files(tmp_path / parent / "minutes", {"may.txt": text}))
    assert graph.index(local, sync=True).unchanged == 1
    assert texts(graph) == {
        "uploads/notes.txt": "Local.",
        "uploads/notes.txt~2": "First.",
        "uploads/notes.txt~3": "Second.",
        "s/notes.txt": "New.",
        "minutes/may.txt": "Cyra swims.",
        "south/minutes/may.txt": "Boris sails.",
    }


@both_stores
def test_uploads_keep_their_labels_when_they_are_replaced_or_their_folder_is_renamed(address, tmp_path):
    pay = "Pay bands for the harbour staff rise by four percent in May."
    docs = write_files(tmp_path / "docs", {"menu.txt": "Soup is served at noon.", "hr/pay.txt": pay})
    with Served(address) as service, Client(service.url) as client:
        for text, form in ((b"Old.", {"metadata": '{"team": "hr"}'}), (b"New.", {"source": "uploads"})):
            service.ended(service.http.post("/v1/documents", files={"files": ("a.txt", text)}, data=form).json()["id"])
        replaced = client.document("uploads/a.txt")
        assert (replaced.text, replaced.metadata) == ("New.", {"team": "hr"})
        client.index(docs, metadata={"team": "all"})
        client.index(docs / "hr", metadata={"team": "hr"})
        (docs / "hr").rename(docs / "people")
        result = client.index(write_files(docs, {"people/pay.txt": f"{pay} Or five."}), metadata={"team": "all"})
        assert [(failure.id, failure.code) for failure in result.failed] == [("docs/people/pay.txt", "in_doubt")]
        client.add({"id": "r", "title": "Rota", "text": "Ada rows."}, metadata={"owner": "Dana Reyes"})
        assert [each.id for each in client.documents(filter={"team": "all"}).documents] == ["docs/menu.txt"]
        assert client.facts(predicate="owner").total == 0
