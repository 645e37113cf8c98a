import json

import pytest

from graphsvc import UsageError
from graphsvc.api.http.keys import Keys
from graphsvc_core.settings import load_settings
from graphsvc_core.text.keys import entity_id
from service_support import Served, bearer
from support import ADA, cli

pytestmark = [pytest.mark.xdist_group("routes"), pytest.mark.slow]

KEYS = '[[keys]]\nkey = "red-s3cret"\nrole = "write"\ncollections = ["red", "new"]\n'
BODIES = {
    **{f"/v1/{name}": {"question": "parrot"} for name in ("search", "ask", "route")},
    "/v1/summarize": {"entity": "Ada Quill"},
    "/v1/search/batch": {"questions": ["parrot"]},
    "/v1/documents/delete": {"ids": ["ada"]},
    "/v1/documents/uploaded": {"names": ["ada.txt"]},
    "/v1/documents/update": {"ids": ["ada"], "metadata": {"a": 1}},
    "/v1/documents/{id}": {"metadata": {"a": 1}},
    "/v1/chat/completions": {"model": "blue", "messages": [{"role": "user", "content": "parrot"}]},
    "/v1/documents": {"documents": [ADA]},
    "/v1/curation": {"action": "hide", "names": ["Ada Quill"]},
}
PUBLIC = {"/healthz", "/readyz"}


@pytest.fixture(scope="module")
def keyed(shared_store, tmp_path_factory):
    (file := tmp_path_factory.mktemp("keys") / "keys.toml").write_text(KEYS)
    with Served(shared_store, api_key="write-s3cret", read_key="read-s3cret", keys_file=file, reader="none") as service:
        service.job_id = service.http.post(
            "/v1/documents", json={"documents": [ADA], "collection": "other"}, headers=bearer("write-s3cret")
        ).json()["id"]
        yield service


def every_route(service):
    """From the service's own description, so a new route is walked too. Each request would succeed on `blue`."""
    for path, operations in service.http.get("/openapi.json").json()["paths"].items():
        id = service.job_id if "jobs" in path else entity_id("Ada Quill") if "entities" in path else "ada"
        for method in operations if path not in PUBLIC else ():
            yield method.upper(), path.replace("{id}", id), BODIES[path] if method in ("post", "patch") else None


def call(service, route, headers, collection="blue", in_body=False):
    method, path, body = route
    path = path.replace("models/ada", f"models/{collection}")
    query = {"q": "Ada", "a": "Ada Quill", "b": "Boris Tarn"} if method == "GET" else {}
    query |= {} if in_body or "jobs/" in path else {"collection": collection}
    body = {**body, "collection": collection} if body and in_body else body
    body = {**body, "model": collection} if "chat" in path else body
    return service.http.request(method, path, params=query, json=body, headers=headers)


def test_every_route_refuses_a_missing_or_wrong_key(keyed):
    routes = list(every_route(keyed))
    assert len(routes) >= 13
    for route in [*routes, ("GET", "/v1/absent", None), ("GET", "/page/../v1/stats", None)]:
        for headers in ({}, bearer("write-s3cre"), bearer("x"), {"Authorization": "Basic write-s3cret"}):
            response = call(keyed, route, headers)
            assert (response.status_code, response.headers["www-authenticate"]) == (401, "Bearer"), route
    assert "s3cre" not in keyed.log()


def test_the_read_key_reads_on_every_route_and_cannot_write(keyed):
    statuses = {route[:2]: call(keyed, route, bearer("read-s3cret")).status_code for route in every_route(keyed)}
    assert {route: status for route, status in statuses.items() if status != 200} == {
        ("POST", "/v1/documents"): 403,
        ("POST", "/v1/documents/uploaded"): 403,
        ("POST", "/v1/documents/delete"): 403,
        ("DELETE", "/v1/documents/ada"): 403,
        ("POST", "/v1/documents/update"): 403,
        ("PATCH", "/v1/documents/ada"): 403,
        ("POST", "/v1/curation"): 403,
        ("DELETE", "/v1/curation/ada"): 403,
        ("DELETE", f"/v1/jobs/{keyed.job_id}"): 403,
    }


def test_a_confined_key_cannot_tell_another_collection_from_none(keyed):
    key = bearer("red-s3cret")
    for route in every_route(keyed):
        for in_body in {False, bool(route[2])}:
            there, absent = (call(keyed, route, key, name, in_body) for name in ("blue", "absent"))
            assert (there.status_code, there.text) == (absent.status_code, absent.text)
            is_list = route[1] in ("/v1/collections", "/v1/models")
            assert there.status_code == (
                200 if is_list else 404 if "jobs/" in route[1] or "models/" in route[1] else 403
            ), route
            assert not any(word in there.text for word in ("blue", "azure", "other"))
    assert (
        keyed.http.get("/v1/jobs/absent", headers=key).text
        == keyed.http.get(f"/v1/jobs/{keyed.job_id}", headers=key).text
    )
    form = {"files": {"files": ("a.txt", b"Text.")}, "data": {"collection": "blue"}}
    assert keyed.http.post("/v1/documents?collection=red", **form, headers=key).status_code == 403
    assert "crimson" in keyed.http.post("/v1/search", json=BODIES["/v1/search"], headers=key).text


@pytest.fixture(scope="module")
def unkeyed(shared_store):
    with Served(shared_store, "--no-auth", reader="none") as service:
        assert service.key_file is None
        yield service


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]", "Origin": "http://[::1]"}, 200),
        ({"Host": "site.example"}, 403),
        ({"Host": "127.0.0.1.site.example"}, 403),
        ({"Origin": "http://site.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_a_service_without_keys_refuses_foreign_hosts_and_origins(unkeyed, headers, status):
    response = unkeyed.http.get("/v1/stats", headers=headers)
    assert response.status_code == status
    assert not any(name.startswith("access-control") for name in response.headers)


def test_another_address_needs_a_key_and_a_port_in_use_is_named(served, tmp_path):
    refused = cli("serve", "--host", "0.0.0.0", "--store", tmp_path)
    assert (refused.returncode, "GRAPHSVC_API_KEY" in refused.stderr) == (2, True)
    taken = cli("serve", "--port", served.url.rpartition(":")[2], "--store", tmp_path)
    assert (taken.returncode, taken.stderr.count("\n"), "in use" in taken.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    "content",
    [
        KEYS.replace("collections", "collection"),
        KEYS.replace("write", "admin"),
        KEYS * 2,
        KEYS + 'filter = { team = "s3cret" }',
        KEYS.replace("write", "read") + "filter = {}",
        KEYS.replace("write", "read") + "filter = { s3cret = { near = 1 } }",
        "",
        "s3cret",
        '{"s3cret": "read"}',
    ],
)
def test_a_file_of_keys_with_a_fault_is_refused_without_being_quoted(tmp_path, content):
    (tmp_path / "keys").write_text(content)
    with pytest.raises(UsageError) as raised:
        Keys(load_settings(keys_file=tmp_path / "keys"))
    assert "s3cret" not in str(raised.value).replace(str(tmp_path), "")


def test_a_file_of_keys_may_be_json(tmp_path):
    (tmp_path / "keys.json").write_text(json.dumps([{"key": "k", "role": "read", "collections": ["a"]}]))
    access = Keys(load_settings(keys_file=tmp_path / "keys.json")).access(b"bearer k")
    assert (access.writes, access.collections) == (False, ("a",))
