import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import schemathesis
from hypothesis import given, settings
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families

from graphsvc import KnowledgeGraph, OverloadedError
from graphsvc.api.http.routes.documents import MAX_WAITING_JOBS
from graphsvc.api.runtime.lanes import Lane
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_queue
from service_support import Served, until
from support import ADA, cli

pytestmark = [pytest.mark.xdist_group("routes"), pytest.mark.slow]

QUESTION = "In which town did the designer of the Grey Petrel grow up?"


def error_of(response, status):
    assert response.status_code == status, response.text
    [error] = response.json().values()
    assert error.keys() == {"code", "message", "retryable"}
    return error


def test_a_search_gives_the_json_of_the_command_line(served, shared_store):
    over_http = served.http.post("/v1/search", json={"question": QUESTION, "k": 3, "filter": {"year": 1887}}).json()
    printed = json.loads(cli("search", QUESTION, "-k", 3, "--store", shared_store, "--json").stdout)
    assert len(over_http["results"]) == 3
    assert over_http | {"elapsed_ms": 0} == printed | {"elapsed_ms": 0}


def test_a_batch_keeps_its_order_and_a_failed_question_has_an_error_in_its_place(served):
    questions = ["Grey Petrel", " ", {"id": "q3", "question": "Winter Heron"}]
    first, failed, last = served.http.post("/v1/search/batch", json={"questions": questions, "k": 1}).json()["results"]
    assert (first["results"][0]["title"], failed["error"]["code"]) == ("Grey Petrel", "usage")
    assert (last["id"], last["results"][0]["title"]) == ("q3", "Winter Heron")


def test_documents_are_paged_and_an_id_may_hold_slashes(served):
    ids, after = [], ""
    while after is not None:
        page = served.http.get("/v1/documents", params={"limit": 7, "after": after}).json()
        ids, after = ids + [document["id"] for document in page["documents"]], page["next"]
    assert ids == sorted(set(ids))
    assert len(ids) == served.http.get("/v1/stats").json()["documents"]
    assert served.http.get("/v1/documents/corpus/ships/grey-petrel.md").json()["text"].startswith("# Grey Petrel")


def test_two_collections_with_the_same_ids_are_never_mixed(served):
    def text(at):
        body = {"question": "Ada Quill's parrot", "collection": ("red", "blue")[at % 2]}
        return served.http.post("/v1/search", json=body).json()["results"][0]["text"].split()[-2]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(text, range(60))) == ["crimson", "azure"] * 30


@pytest.mark.parametrize(
    ("method", "path", "request_", "status"),
    [
        ("POST", "/v1/search", {"json": {"question": " "}}, 422),
        ("POST", "/v1/search", {"json": {"question": "a" * 10_001}}, 422),
        ("POST", "/v1/search", {"json": {"question": "a", "k": 1001}}, 422),
        ("POST", "/v1/search", {"json": {"question": "a", "filter": {"a": {"near": 1}}}}, 422),
        ("POST", "/v1/search", {"json": {"question": "a", "store": "other"}}, 422),
        ("POST", "/v1/search", {"json": {"question": "a", "collection": "../absent"}}, 404),
        ("POST", "/v1/search", {"content": "{", "headers": {"content-type": "application/json"}}, 422),
        ("POST", "/v1/search", {"content": "[" * 200_000, "headers": {"content-type": "application/json"}}, 422),
        ("POST", "/v1/search", {"content": "x" * 1_000_001}, 413),
        ("POST", "/v1/search", {"content": iter([b"x" * 600_000] * 2)}, 413),
        ("POST", "/v1/search/batch", {"json": {"questions": ["a"] * 101}}, 422),
        ("POST", "/v1/documents", {"json": {"documents": [ADA, {"id": "no text"}]}}, 422),
        ("POST", "/v1/documents", {"json": {"documents": [ADA], "encoder": "other"}}, 422),
        ("POST", "/v1/documents", {"json": {"path": "documents"}}, 422),
        ("POST", "/v1/documents?collection=" + "a" * 201, {"json": {"documents": [ADA]}}, 422),
        ("POST", "/v1/search?collection=" + "a" * 201, {"json": {"question": "a"}}, 422),
        ("POST", "/v1/documents", {"files": {"files": ("a.exe", b"x")}}, 422),
        ("POST", "/v1/documents", {"files": {"files": ("a.txt", b"x" * 2_000_001)}}, 413),
        (
            "POST",
            "/v1/documents",
            {"content": "x", "headers": {"content-type": "multipart/form-data; boundary=b"}},
            422,
        ),
        ("DELETE", "/v1/documents/skerrow?colection=red", {}, 422),
        ("GET", "/v1/documents/absent", {}, 404),
        ("DELETE", "/v1/documents/absent", {}, 404),
        ("GET", "/v1/entities/absent", {}, 404),
        ("GET", "/v1/jobs/absent", {}, 404),
        ("GET", "/v1/absent", {}, 404),
        ("PUT", "/v1/search", {}, 405),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else None,
)
def test_every_refusal_has_one_shape_and_names_no_path_of_the_server(
    served, shared_store, method, path, request_, status
):
    assert str(shared_store) not in error_of(served.http.request(method, path, **request_), status)["message"]


def test_work_past_a_lanes_bound_is_refused_at_once():
    async def overfill():
        lane, released = Lane("test", 1, 2), threading.Event()
        waiting = [asyncio.ensure_future(lane.run(released.wait)) for _ in range(2)]
        await asyncio.sleep(0)
        with pytest.raises(OverloadedError):
            await lane.run(int)
        released.set()
        return await asyncio.gather(*waiting), await lane.run(int)

    with ThreadPoolExecutor(1) as thread:  # the browser's tests leave a loop running on the main one
        assert thread.submit(asyncio.run, overfill()).result() == ([True, True], 0)


def test_too_many_jobs_waiting_give_a_429_and_a_deletion_does_not_overtake_them(tmp_path):
    with KnowledgeGraph(tmp_path, extractor="names") as graph:
        graph.add([ADA])
    queue = open_queue(load_settings(store=str(tmp_path)))
    for number in range(MAX_WAITING_JOBS):
        queue.add(str(number), "default", b"", MAX_WAITING_JOBS)
    queue.take("another replica", 600)
    with Served(tmp_path) as service:
        response = service.http.post("/v1/documents", json={"documents": [ADA]})
        assert error_of(service.http.delete("/v1/documents/ada"), 409)["retryable"]
    assert error_of(response, 429)["retryable"]
    assert response.headers["retry-after"]


def test_metrics_cover_each_stage_and_the_log_has_request_ids_and_no_text_of_users(served):
    response = served.http.post(
        "/v1/search", json={"question": "Grey Petrel xylander"}, headers={"X-Request-ID": "r-1"}
    )
    served.http.get("/v1/documents/xylander?collection=red")
    served.http.get("/v1/entities?q=xylander", headers={"X-Request-ID": '"xylander"'})
    metrics = served.http.get("/metrics").text
    samples = [sample for family in text_string_to_metric_families(metrics) for sample in family.samples]
    stages = {sample.labels["stage"] for sample in samples if sample.name == "graphsvc_stage_seconds_count"}
    assert stages >= {"queue", "encode", "link", "seed", "walk", "chain", "explain"}
    until(lambda: '"/metrics"' in served.log())
    [line] = [line for line in map(json.loads, served.log().splitlines()) if line.get("request_id") == "r-1"]
    assert (line["route"], line["status"], response.headers["x-request-id"]) == ("/v1/search", 200, "r-1")
    assert "xylander" not in served.log() + metrics


def test_requests_made_from_the_openapi_description_get_no_5xx_and_answers_that_fit_it(tmp_path, llm):
    with KnowledgeGraph(tmp_path, extractor="names") as graph:
        graph.add([ADA])
    with Served(tmp_path) as service:
        schema = schemathesis.openapi.from_url(f"{service.url}/openapi.json")
        operations = [result.ok() for result in schema.get_all_operations()]
        checks = [
            schemathesis.checks.not_a_server_error,
            schemathesis.checks.status_code_conformance,
            schemathesis.checks.response_schema_conformance,
        ]

        @settings(max_examples=250)
        @given(
            st.one_of(o.as_strategy(generation_mode=mode) for o in operations for mode in schemathesis.GenerationMode)
        )
        def call(case):
            case.call_and_validate(checks=checks)

        call()
        assert len(operations) >= 15
        assert "unexpected error" not in service.log()
