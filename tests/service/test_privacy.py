"""With default settings, nothing reaches another user, a repository or a proxy."""

import json
import os
import socket
import stat
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import httpx2
import pytest

from graphsvc import AccessError, Client
from graphsvc.own_keys import running_here
from service_support import Served
from support import ADA, BORIS, both_stores, cli, found, write_files

pytestmark = pytest.mark.slow


@pytest.fixture
def open_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture
def proxy(monkeypatch):
    """One that never answers. The test fails if anything has connected to it."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)

        def use():
            for name in ("http_proxy", "all_proxy", "no_proxy"):
                for spelling in (name, name.upper()):
                    address = f"http://127.0.0.1:{listener.getsockname()[1]}"
                    monkeypatch.setenv(spelling, "" if name == "no_proxy" else address)

        yield use
        with pytest.raises(BlockingIOError):
            listener.accept()


def open_to_others(folder):
    return [path for path in (folder, *folder.rglob("*")) if stat.S_IMODE(path.stat().st_mode) & 0o077]


@both_stores
def test_a_store_its_caches_and_a_backup_are_owner_only_and_ignored_by_git(open_umask, llm, new_graph, store, tmp_path):
    graph = new_graph(extractor="llm")
    graph.index(write_files(tmp_path / "docs", {"a.txt": ADA["text"]}))
    graph.search("Who is Ada Quill?", mode="hipporag2")
    graph.copy(tmp_path / "backup")
    assert open_to_others(store.folder) == open_to_others(tmp_path / "backup") == []
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    status = subprocess.run(["git", "status", "-suall"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert status.stdout.split() == ["??", "docs/a.txt"]


def test_a_folder_that_holds_other_things_is_not_hidden_from_git_or_closed(open_umask, graph, address):
    write_files(Path(address), {"README.md": "Mine."})
    graph.add([ADA])
    assert [path.name for path in open_to_others(Path(address))] == ["store", "README.md"]
    assert "*" not in Path(address, ".gitignore").read_text().split()


@both_stores
def test_a_drop_erases_the_collections_replies_and_keeps_those_that_another_uses(llm, new_graph, store):
    first, second = new_graph("a", extractor="llm"), new_graph("b", extractor="llm")
    first.add([ADA, BORIS])
    second.add([BORIS])
    first.drop()
    left = b"".join(path.read_bytes() for path in store.replies.folder.glob("replies*"))
    assert (b"Ada Quill" in left, b"Boris Tarn" in left) == (False, True)


def test_a_local_llm_is_reached_without_the_proxy(llm, new_graph, proxy, monkeypatch):
    new_graph("warm").add([ADA])  # the encoder may have to be fetched
    monkeypatch.setenv("GRAPHSVC_LLM_TIMEOUT", "2")
    proxy()
    assert new_graph(extractor="llm").add([ADA]).usage["llm_calls"] > 0


def test_serve_makes_a_key_that_only_its_owners_client_finds(graph, address, proxy, monkeypatch, tmp_path):
    graph.add([ADA])
    with Served(address) as service:
        assert httpx2.get(f"{service.url}/v1/documents", trust_env=False).status_code == 401
        assert Path(service.key_file).read_text() == service.key
        assert open_to_others(Path(service.key_file).parent) == []
        with monkeypatch.context() as patch, Client(service.url) as stranger, pytest.raises(AccessError):
            patch.setenv("XDG_STATE_HOME", str(tmp_path / "another user"))
            stranger.stats()
        proxy()
        with Client(service.url.replace("127.0.0.1", "localhost"), timeout=5) as client:
            assert found(client.search("Ada Quill")) == ["ada"]
        assert service.key not in service.log()
        service.process.kill()
        service.process.wait()
    assert running_here("127.0.0.1", httpx2.URL(service.url).port) is None


WATCH = """
import os, sys
def watch(event, arguments):
    host = arguments[1] if event in ("socket.connect", "socket.sendto") else arguments
    away = event in ("socket.connect", "socket.sendto", "socket.getaddrinfo") and isinstance(host, tuple)
    if away and host[0] not in ("127.0.0.1", "::1", "localhost"):
        print(event, host[0], file=open(os.environ["WATCHED"], "a"))
        raise OSError("intercepted")
    if event == "import" and arguments[0] == "onnxruntime":
        print("telemetry off:", os.environ.get("ORT_DISABLE_TELEMETRY"), file=open(os.environ["WATCHED"], "a"))
sys.addaudithook(watch)
"""


def test_indexing_searching_and_serving_try_no_connection_off_loopback(graph, tmp_path, monkeypatch):
    """Compiled code cannot be watched from here, so onnxruntime's switch is checked as it is imported."""
    graph.add([ADA])  # which fetches the encoder
    monkeypatch.setenv("PYTHONPATH", str(write_files(tmp_path / "site", {"sitecustomize.py": WATCH})))
    monkeypatch.setenv("WATCHED", str(tmp_path / "watched"))
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or "TELEMETRY" in name]:
        monkeypatch.delenv(name)
    store = str(tmp_path / "other")
    for arguments in (("index", write_files(tmp_path / "docs", {"a.txt": "Ada rows."})), ("search", "Ada")):
        assert cli(*arguments, "--store", store).returncode == 0
    with Served(store, extractor="auto") as service:
        assert service.ended(service.submit([BORIS]))["status"] == "done"
        assert service.search("zebrafish")[0] == "boris"
    assert (tmp_path / "watched").read_text().splitlines() == ["telemetry off: 1"] * 4


def test_an_export_holds_nothing_that_a_terminal_obeys(graph):
    graph.add({"id": "a", "text": (text := "Ada \u202erows\x9b far.")})
    lines, graphml = list(graph.export()), "".join(graph.export("graphml"))
    assert not {"\u202e", "\x9b"} & {*"".join(lines), *graphml}
    assert json.loads(lines[0])["text"] == text
    assert text in "".join(ElementTree.fromstring(graphml).itertext())
