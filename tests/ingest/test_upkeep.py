import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest

from graphsvc import NotFoundError, StoreBusyError
from graphsvc.snapshot.build import refresh
from graphsvc_core.stores.lease import holding
from support import ADA, both_stores, cli, facts, found, meetings, write_files, write_lines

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


def test_compact_erases_a_deleted_subfolders_name_and_labels(graph, store, tmp_path):
    files = {"a.txt": "Ada rows.", "b.txt": "Boris sails.", "xylander/c.txt": "Cyra swims.", "xylander.txt": "Dorn."}
    graph.index(docs := write_files(tmp_path / "docs", files))
    graph.index(docs / "xylander", metadata={"case": "Quenby"}, id_prefix="quenby-")
    shutil.rmtree(docs / "xylander")
    (docs / "xylander.txt").unlink()
    graph.index(docs)
    graph.delete(["quenby-docs/xylander/c.txt", "docs/xylander.txt"])
    graph.compact()
    stored = b"".join(store.artifacts().values()).lower()
    assert (b"xylander" in stored, b"quenby" in stored) == (False, False)
    assert files_with(b"xylander", store.folder) == files_with(b"quenby", store.folder) == []
    assert graph.index(docs).unchanged == 2


def test_compact_erases_the_curation_that_quotes_deleted_text_and_keeps_the_rest(graph, store):
    staying = "Ada Quill met Boris Tarn. Blue Anvil hired Ada Quill. Xylander is a town, and Quenby a river."
    leaving = "Ada Quill blackmailed Boris Tarn. Quenby Xylander paid Night Heron."
    graph.add([{"id": "staying", "text": staying}, {"id": "leaving", "text": leaving}])
    graph.curation.remove_fact("Ada Quill", "blackmailed", "Boris Tarn")
    graph.curation.merge("Blue Anvil", "Night Heron")
    graph.curation.hide("Quenby Xylander")
    kept = [graph.curation.remove_fact("Ada Quill", "met", "Boris Tarn"), graph.curation.hide("Boris Tarn")]
    graph.delete("leaving")
    assert (graph.compact().corrections, graph.curation.list()) == (3, kept)
    assert ("Blue Anvil", "hired", "Ada Quill") in facts(graph)
    for words in (b"blackmailed", b"night heron", b"quenby xylander"):
        assert files_with(words, store.folder) == []


def test_a_snapshot_that_was_being_built_is_not_saved_after_a_compact(graph, new_graph, store, monkeypatch):
    graph.add([ADA, SECRET])
    derive = refresh.derive

    def overtaken(*arguments):
        monkeypatch.setattr(refresh, "derive", derive)
        graph.delete(SECRET["id"])
        graph.compact()
        return derive(*arguments)

    monkeypatch.setattr(refresh, "derive", overtaken)
    monkeypatch.setattr(refresh.files, "building", lambda _: nullcontext())  # a compact removes the lock's file
    new_graph().topics()
    assert files_with(b"xylander", store.cache_dir) == []
