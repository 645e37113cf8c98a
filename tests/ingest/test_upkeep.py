import json
from pathlib import Path

import pytest

from graphsvc import NotFoundError, StoreBusyError
from graphsvc_core.stores.lease import holding
from support import ADA, both_stores, cli, found, meetings, write_lines

pytestmark = both_stores

SECRET = {"id": "xylander-file", "title": "Quenby Xylander", "text": "Quenby Xylander paid Ada Quill.", "k": "xylander"}


def files_with(word, *folders):
    paths = (path for folder in folders for path in Path(folder).rglob("*"))
    return [path for path in paths if path.is_file() and word in path.read_bytes().lower()]


def test_after_compact_no_local_file_has_a_word_of_a_deleted_document(new_graph, store, llm, tmp_path, monkeypatch):
    monkeypatch.setattr("graphsvc_ingest.plan.file_memo.SETTLE_SECONDS", 0)
    graph, other_process = new_graph(extractor="llm"), new_graph()
    graph.index(source := write_lines(tmp_path / "in.jsonl", [ADA, SECRET, *meetings(3)]))
    graph.synonyms.block("Quenby Xylander", "Ada Quill")
    graph.synonyms.block("Boris Tarn", "Ada Quill")
    other_process.search("Who paid?", mode="hipporag2")
    graph.delete(SECRET["id"])
    source.unlink()
    places, before = (tmp_path, store.replies.folder), list(graph.export())
    assert len(files_with(b"xylander", *places)) >= 2  # the replies and a snapshot, besides the store

    erased = graph.compact()
    assert (erased.replies > 0, erased.corrections) == (True, 1)
    assert files_with(b"xylander", *places) == []
    assert list(graph.export()) == before
    assert [pair.first for pair in graph.synonyms.list() if pair.origin == "blocked"] == ["Ada Quill"]
    other_process._collection.follower.expire()
    assert SECRET["id"] not in found(other_process.search("Quenby Xylander"))
    assert "llm_calls" not in graph.add([ADA]).usage
    assert graph.add([SECRET]).added == 1


@pytest.mark.slow
def test_collections_are_listed_and_one_is_dropped_without_harm_to_another(new_graph, store, address):
    kept, dropped = new_graph(), new_graph("b/ü")
    kept.add([ADA])
    dropped.add(meetings(2))
    dropped.search("Ada")

    def listed():
        rows = json.loads(cli("collections", "list", "--store", address, "--json").stdout)["collections"]
        return {row["name"]: row["documents"] for row in rows if row["name"] in (store.collection, name)}

    name = dropped.stats().collection
    assert listed() == {store.collection: 1, name: 2}
    assert cli("collections", "drop", "--store", address).returncode == 2
    assert cli("collections", "drop", name, "--store", address).returncode == 0
    assert listed() == {store.collection: 1}
    assert not dropped._store.cache_dir.exists()
    dropped._collection.follower.expire()
    for operation in (dropped.stats, dropped.drop, lambda: dropped.search("Ada")):
        with pytest.raises(NotFoundError):
            operation()
    assert found(kept.search("Ada")) == ["ada"]
    assert dropped.add(meetings(1)).added == 1


def test_a_collection_that_a_job_is_writing_to_is_not_dropped(graph, store, monkeypatch):
    monkeypatch.setattr("graphsvc_core.stores.lease.LEASE_SECONDS", 1.5)
    graph.add([ADA])
    with holding(store), pytest.raises(StoreBusyError):
        graph.drop()
    assert graph.stats().documents == 1
