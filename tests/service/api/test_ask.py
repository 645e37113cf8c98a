import threading

import httpx2
import pytest

from chat_support import ChatServer, completion, refusal, streamed
from graphsvc import Client, NotFoundError
from service_support import Served, bearer
from support import PETREL, Heard

pytestmark = [pytest.mark.xdist_group("ask"), pytest.mark.slow]


@pytest.fixture(scope="module")
def reader():
    with ChatServer() as server:
        yield server


@pytest.fixture(scope="module")
def service(shared_store, reader):
    with Served(shared_store, llm_url=reader.url, llm_model="scripted", read_key="r" * 20) as served:
        served.http.headers.update(bearer("r" * 20))
        yield served


def test_events_come_as_they_happen_and_a_waiting_reader_holds_up_no_search(service, reader):
    go_on = threading.Event()
    reader.script = lambda call: streamed("Sker", lambda: go_on.wait(60), "row [2]")
    with service.http.stream("POST", "/v1/ask", json={"question": PETREL, "stream": True}) as response:
        events = iter(httpx2.EventSource(response))
        assert (next(events).event, next(events).json()) == ("passages", {"text": "Sker"})
        assert service.search(PETREL)
        go_on.set()
        text, result = events
    assert (text.json(), result.event, result.json()["answer"]) == ({"text": "row"}, "result", "Skerrow")


def test_the_client_gives_the_same_result_and_errors(service, reader):
    reader.script = lambda call: completion("enough" if call.is_reasoning else "Skerrow [2]")
    plain = service.http.post("/v1/ask", json={"question": PETREL, "iterative": True}).json()
    with Client(service.url, "r" * 20) as client:
        result = client.ask(PETREL, iterative=True, listener=(heard := Heard()))
    times = {"elapsed_ms": 0, "total_ms": 0}
    assert result.to_dict() | times == plain | times
    assert (heard.events, heard.pieces, result.llm_calls) == (["round", "passages"], ["Skerrow"], 2)
    with Client(service.url, "r" * 20, collection="absent") as client, pytest.raises(NotFoundError):
        client.ask(PETREL)


def test_a_failed_reader_gives_the_passages_and_keeps_its_address_to_the_log(service, reader):
    reader.script = lambda call: refusal(401, "No")
    response = service.http.post("/v1/ask", json={"question": PETREL})
    assert (response.status_code, response.json()["status"], len(response.json()["results"])) == (200, "failed", 5)
    assert f":{reader.server_port}" not in response.json()["problem"]["message"]
    assert f":{reader.server_port}" in service.log()


def test_a_read_key_may_ask_for_the_route(service):
    with Client(service.url, "r" * 20) as client:
        routed, searched = client.route(PETREL), client.search(PETREL)
    assert (routed.route, routed.features) == ("graph", searched.features)
