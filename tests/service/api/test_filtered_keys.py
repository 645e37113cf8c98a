"""Under a key's filter, the other documents do not exist."""

import json
import random
import threading
from contextlib import closing
from urllib.parse import quote

import pytest

from graphsvc import Client, ForbiddenError, KnowledgeGraph, NotFoundError
from graphsvc.api.runtime.watcher import Watcher
from graphsvc.collection import Collection
from graphsvc.explore.entities import find_entities
from graphsvc.explore.facts import list_facts
from graphsvc.options.exploring import DocumentOptions, DocumentsOptions, FactsOptions
from graphsvc.options.filters import conditions_of
from graphsvc_core.settings import load_settings
from graphsvc_core.text.keys import entity_id
from service_support import Served, bearer
from support import ADA, BORIS, both_stores, found, invented_names, write_files

pytestmark = pytest.mark.slow

SEEDS = range(3)
KEYS = """
[[keys]]
key = "red"
role = "read"
filter = { team = ["red", "all"] }
"""
SECRETS = ("zorblat", "quenwick", "nightjar", "clearance", "blue", "sealed", "veiled")
TRADES = ["mended nets for", "sold maps to", "founded", "audited", "was employed by", "wrote to"]
FIRMS = ["Helix Works", "Kelmouth Harbour Board", "Tern Ferry Company"]
MODES = ["auto", "graph", "broad", "flat", "dense", "bm25", "hipporag", "hipporag2"]
VARYING = ("revision", "elapsed_ms", "total_ms", "created", "default")
REFUSED = {
    *("GET /v1/stats", "GET /metrics", "GET /v1/jobs", "GET /v1/jobs/{id}", "DELETE /v1/jobs/{id}"),
    *("GET /v1/curation", "POST /v1/curation", "DELETE /v1/curation/{id}", "POST /v1/documents"),
    *(
        "POST /v1/documents/delete",
        "POST /v1/documents/uploaded",
        "POST /v1/documents/update",
        "PATCH /v1/documents/{id}",
        "DELETE /v1/documents/{id}",
    ),
}


def corpus(seed):
    """The hidden documents name the visible ones' people, spell them better, give them aliases and replace them."""
    chance = random.Random(seed)
    people = chance.sample(invented_names(60), 6)

    def text(*others):
        facts = (
            f"{chance.choice(people)} {chance.choice(TRADES)} {chance.choice([*FIRMS, *others])}." for _ in range(3)
        )
        return " ".join(facts)

    visible = [
        {
            "id": f"adr-{at}",
            "title": f"ADR {at}",
            "text": text(*people),
            "team": chance.choice(["red", "all"]),
            "year": 2015 + at,
        }
        for at in range(1, 9)
    ]
    visible[0]["text"] += " They met at the office of OSTLER MILL. See ADR 12."
    texts = [
        f"Supersedes: ADR 2\n\n{people[0]} paid Ilka Zorblat. Ilka Zorblat founded Helix Works.",
        "Helix Works (also known as Nightjar) bought Ostler Mill from Ilka Zorblat.",
        f"The {people[1]} Quenwick Trust audited Kelmouth Harbour Board. It requires ADR 3.",
        *(text("Ilka Zorblat", "Quenwick Trust") for _ in range(4)),
    ]
    hidden = [
        {"id": f"sealed-{at}", "title": f"ADR {at} veiled", "text": own, "team": "blue", "clearance": at, "year": 2016}
        for at, own in enumerate(texts, 11)
    ]
    return visible, hidden, people


def requests_for(people):
    """By route: the id in its path, and its query or its body. Some ask for what is hidden, or nearly spell it."""
    names = [*people[:2], *FIRMS[:2], "Ostler Mill", "Ilka Zorblat", "Ilka Zorblet", "Nightjar", "Quenwick", "ADR 12"]
    questions = [f"Who worked with {name}?" for name in names] + ["What are the main themes?", "What replaced ADR 2?"]
    filters = [{"team": "blue"}, {"clearanse": 1}, {"clearance": {"gte": 0}}, {"year": 2016}, {"id": {"ne": "adr-3"}}]
    filtered = [{"filter": json.dumps(own)} for own in filters]
    searches = [{"question": own, "mentions": True, "context": 1} for own in questions]
    searches += [{"question": "Who paid her?", "previous": ["Who founded Helix Works?"]}]
    searches += [{"question": questions[2], "filter": own} for own in filters]
    chats = [{"messages": [{"role": "user", "content": own}]} for own in questions[2::3]]
    return {
        "POST /v1/search": [
            *searches,
            *({"question": own, "mode": mode, "k": 20} for mode in MODES for own in questions[2::4]),
        ],
        "POST /v1/search/batch": [{"questions": questions[4:7]}],
        "POST /v1/ask": [*searches[::2], {"question": questions[-2], "stream": True}],
        "POST /v1/route": [{"question": own} for own in questions],
        "POST /v1/summarize": [
            {},
            *({"entity": own} for own in names),
            *({"document": own} for own in ("adr-2", "sealed-11")),
        ],
        "POST /v1/chat/completions": chats,
        "GET /v1/models": [{}],
        "GET /v1/models/{id}": [{"id": "default"}],
        "GET /v1/collections": [{}],
        "GET /v1/metadata": [{}, *filtered],
        "GET /v1/topics": [{}, {"topic": "quenwick"}, *filtered],
        "GET /v1/entities": [{"limit": 100}, {"type": "person"}, *({"q": own} for own in names), *filtered],
        "GET /v1/entities/{id}": [{"id": own} for own in (*names, entity_id("Ilka Zorblat"))],
        "GET /v1/facts": [{}, {"predicate": "founded"}, *({"subject": own} for own in names), *filtered],
        "GET /v1/connect": [{"a": names[0], "b": own} for own in names[1:]],
        "GET /v1/documents": [{}, {"limit": 3}, *({"count_by": own} for own in ("team", "clearance", "id")), *filtered],
        "GET /v1/documents/{id}": [{"id": own} for own in ("adr-1", "adr-2", "adr-3", "sealed-11", "sealed-99")],
    }


def answer_to(service, route, asked, key, collection):
    (method, path), asked = route.split(), dict(asked)
    path = path.replace("{id}", quote(asked.pop("id", "adr-1")))
    body = asked | ({"model": collection} if "chat" in path else {}) if method in ("POST", "PATCH") else None
    query = {"collection": collection} | ({} if body is not None else asked)
    return service.http.request(method, path, params=query, json=body, headers=bearer(key))


def steady(response):
    def without(fields):
        return {key: value for key, value in fields.items() if key not in VARYING and "chatcmpl" not in str(value)[:8]}

    lines = [line.removeprefix("data: ") for line in response.text.splitlines()]
    return response.status_code, [json.loads(line, object_hook=without) for line in lines if line.startswith("{")]


@pytest.fixture(scope="module")
def stores(tmp_path_factory, spacy_pipeline):
    folder = write_files(tmp_path_factory.mktemp("scopes"), {"keys.toml": KEYS})
    for seed in SEEDS:
        visible, hidden, _ = corpus(seed)
        for name, documents in (("mixed", visible + hidden), ("alone", visible)):
            with KnowledgeGraph(folder / name, f"c{seed}") as graph:
                graph.add(documents)
                graph.topics()  # which are kept in the cache
    return folder


@pytest.mark.xdist_group("scopes")
@pytest.mark.parametrize("is_small", [True, False])
def test_every_route_gives_what_the_visible_documents_alone_would(stores, is_small, tmp_path, monkeypatch):
    """A scope of many passages shares the whole's arrays, and so may rank otherwise. It must hide as much."""
    if not is_small:
        limit = "from graphsvc.snapshot import scale\nscale.SCOPE_PASSAGES = 0\n"
        monkeypatch.setenv("PYTHONPATH", str(write_files(tmp_path, {"sitecustomize.py": limit})))
    with (
        Served(stores / "mixed", api_key="all", keys_file=stores / "keys.toml", reader="quote") as mixed,
        Served(stores / "alone", api_key="all", reader="quote") as alone,
    ):
        paths = mixed.http.get("/openapi.json").json()["paths"]
        routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
        assert routes == {*requests_for(["a", "b"]), *REFUSED, "GET /healthz", "GET /readyz"}
        assert {answer_to(mixed, route, {}, "red", "c0").status_code for route in REFUSED} == {403}
        leaking = set()
        for seed in SEEDS if is_small else SEEDS[:1]:
            for route, requests in requests_for(corpus(seed)[2]).items():
                for asked in requests:
                    secrets = [own for own in SECRETS if own not in json.dumps(asked).lower()]
                    seen, whole = (answer_to(mixed, route, asked, key, f"c{seed}") for key in ("red", "all"))
                    assert [own for own in secrets if own in seen.text.lower()] == [], (route, asked)
                    assert "Ostler Mill" not in seen.text or "Ostler Mill" in str(asked), (route, asked)
                    expected = steady(answer_to(alone, route, asked, "all", f"c{seed}"))
                    leaking |= {route} if steady(whole) != expected else set()
                    if "collections" in route:
                        expected[1][0]["writable"] = False
                    is_ranked = not is_small and route.startswith(("POST", "GET /v1/connect", "GET /v1/topics"))
                    assert steady(seen)[0] == expected[0] if is_ranked else steady(seen) == expected, (route, asked)
        assert leaking == requests_for(["a", "b"]).keys() - {
            "GET /v1/models",
            "GET /v1/models/{id}",
        }  # so each had something to hide


@both_stores
def test_a_document_is_lost_as_its_metadata_changes_while_the_snapshot_is_stale(graph, address, monkeypatch):
    graph.add([{**ADA, "team": "red"}, {**BORIS, "team": "red"}, {"id": "memo", "text": "Tarn rows.", "team": "red"}])
    with closing(Collection(load_settings(store=address), follower=Watcher)) as served:
        red, revision = served.within(conditions_of({"team": "red"})), served.revision().id
        assert len(found(red.search("Tarn"))) == 3
        ended = threading.Event()
        with monkeypatch.context() as patch:
            patch.setattr("graphsvc.api.runtime.watcher.listed", lambda _: [])
            patch.setattr(Watcher, "_build", lambda _: ended.wait())
            graph.update("ada", {"team": "blue"})
            graph.update("memo", {"status": "final"})
            graph.add({**BORIS, "team": "blue"})
            assert (found(red.search("Tarn")), red.revision().id) == (["memo"], revision)
            assert red.documents(DocumentsOptions()).total == 1
            with pytest.raises(NotFoundError):
                red.document("ada", DocumentOptions())
            assert found(served.search("Tarn", filter={"Team": "red"})) == ["memo"]
            assert len(found(served.search("Tarn"))) == 3
            ended.set()
        with pytest.raises(ForbiddenError):
            red.delete("memo")


def test_a_change_to_the_keys_file_holds_from_the_next_request_and_a_faulty_file_opens_nothing(
    graph, address, tmp_path
):
    graph.add([{**ADA, "team": "red"}, {**BORIS, "team": "blue"}])
    (file := tmp_path / "keys.toml").write_text(KEYS)
    with Served(address, keys_file=file, reader="none") as service, Client(service.url, "red") as client:
        assert found(client.search("Tarn")) == ["ada"]
        file.write_text(KEYS.replace('"red", "all"', '"blue", "al"'))
        assert found(client.search("Tarn")) == ["boris"]
        for edit in (lambda: file.write_text(KEYS.replace("filter", "filtre")), file.unlink):
            edit()
            assert [service.http.get("/v1/documents", headers=own).status_code for own in (bearer("red"), {})] == [
                401
            ] * 2
        assert "keys of the file refused" in service.log()
        file.write_text(KEYS)
        assert found(client.search("Tarn")) == ["ada"]


@both_stores
def test_a_keys_equality_is_exact_where_a_filters_goes_by_meaning(graph, address, tmp_path):
    values = ["2024-01", "2024-01-07", "Jan 2024", 1200, "1200", "1,200", "1200.0", "aB7", "ab7"]
    graph.add({"id": repr(value), "text": "Tarn rows.", "case": value} for value in values)
    wanted = ["2024-01", "1200", "aB7"]
    keys = tmp_path / "keys.json"
    keys.write_text(json.dumps([{"key": "k", "role": "read", "filter": {"case": wanted}}]))
    with Served(address, keys_file=keys, reader="none") as service, Client(service.url, "k") as client:
        assert sorted(found(client.search("Tarn", 20))) == ["'1200'", "'2024-01'", "'aB7'", "1200"]
    assert graph.documents(filter={"case": wanted}).total > 4


@both_stores
@pytest.mark.parametrize("most", [10_000, 0], ids=["a snapshot of its own", "shared arrays"])
def test_a_merged_entity_does_not_show_a_name_that_only_a_hidden_document_has(graph, address, monkeypatch, most):
    monkeypatch.setattr("graphsvc.snapshot.scale.SCOPE_PASSAGES", most)
    graph.add({"id": "open", "text": "Blue Anvil hired Boris Tarn.", "team": "red"})
    graph.add({"id": "sealed", "text": "Zorblat Quenwick paid Ada Quill.", "team": "blue"})
    graph.curation.merge("Blue Anvil", "Zorblat Quenwick")
    assert graph.facts(object="Boris Tarn", predicate="hired").facts[0].subject == "Zorblat Quenwick"
    with closing(Collection(load_settings(store=address))) as whole:
        red = whole.within(conditions_of({"team": "red"}))
        view = red.view()
        assert [fact.subject for fact in list_facts(view, FactsOptions(predicate="hired")).facts] == ["Blue Anvil"]
        assert [match.name for match in find_entities(view, "Blue Anvil", 5)] == ["Blue Anvil"]
        assert find_entities(view, "Zorblat Quenwick", 5) == find_entities(view, "Zorblat", 5) == []
        assert "Zorblat" not in json.dumps(red.search("Whom did Blue Anvil hire?", mentions=True).to_dict())


@both_stores
def test_a_stale_snapshot_shows_no_deleted_text_and_no_fact_of_an_unset_field(graph, address, monkeypatch):
    graph.add([ADA, {**BORIS, "owner": "Dana Reyes"}, {"id": "memo", "text": "Tarn rows."}], metadata={"team": "red"})
    monkeypatch.setattr(Watcher, "_keep_looking", lambda _: None)  # so that it never sees the document gone
    with closing(Collection(load_settings(store=address), follower=Watcher)) as served:
        assert len(found(served.search("Tarn"))) == 3
        ended = threading.Event()
        with monkeypatch.context() as patch:
            patch.setattr("graphsvc.api.runtime.watcher.listed", lambda _: [])
            patch.setattr(Watcher, "_build", lambda _: ended.wait())
            graph.delete("ada")
            graph.add({"id": "ada", "text": "Another text."})
            graph.update("boris", {"owner": None})
            served.follower.look()
            assert sorted(found(served.search("Tarn"))) == ["boris", "memo"]
            assert found(served.within(conditions_of({"team": "red"})).search("Tarn")) == ["memo"]
            ended.set()
