import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphsvc.snapshot.build import files, refresh
from graphsvc.snapshot.build.derivation import derive
from graphsvc.snapshot.build.refresh import current_snapshot
from support import ADA, BORIS, EXAMPLES, both_stores, cli, found, invented_names, write_lines

pytestmark = both_stores


def assert_equals_a_fresh_build(store, updated):
    shutil.rmtree(store.cache_dir)
    fresh, updated = current_snapshot(store)[1].snapshot, updated.snapshot
    for (name, one), (_, other) in zip(files._arrays(updated, ""), files._arrays(fresh, ""), strict=True):
        assert (one.dtype, one.shape) == (other.dtype, other.shape), name
        assert one.tobytes() == other.tobytes(), name


@pytest.mark.slow
def test_new_documents_are_found_whichever_process_indexed_them(graph, store, address, tmp_path):
    graph.add([ADA])
    assert found(graph.search("zebrafish")) == ["ada"]
    graph.add([BORIS])
    assert found(graph.search("zebrafish"))[0] == "boris"
    cli(
        "index",
        write_lines(tmp_path / "new.jsonl", [{"id": "new", "text": "A walrus."}]),
        "--store",
        address,
        check=True,
    )
    time.sleep(store.poll_seconds)
    assert found(graph.search("walrus"))[0] == "new"


def test_an_update_reads_only_what_changed_and_equals_a_fresh_build(graph, store, monkeypatch):
    graph.index(EXAMPLES / "corpus")
    graph.add([ADA, {"id": "skerrow", "text": "Skerrow, also known as Eel Town, lies near Kessock Quays."}])
    graph.delete("northern-tidewater-authority")
    asked, documents = [], store.documents
    monkeypatch.setattr(store, "documents", lambda ids=None: asked.append(ids) or documents(ids))
    _, updated = current_snapshot(store)
    assert asked == [{"ada", "skerrow", "northern-tidewater-authority"}]
    assert len(files.listed(store.cache_dir)) == 1
    assert_equals_a_fresh_build(store, updated)


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-9]),
    ],
)
def test_a_harmed_snapshot_is_rebuilt(new_graph, store, harm):
    new_graph().add([ADA, BORIS])
    expected = new_graph().search("Ada Quill's father").results
    harm(next(store.cache_dir.glob("snapshot-*")))
    assert new_graph().search("Ada Quill's father").results == expected
    assert files.load(store.cache_dir, files.Saved(*[store.head().revision] * 2))


def test_of_several_that_need_a_snapshot_at_once_only_one_builds_it(graph, store, monkeypatch):
    graph.add([ADA, BORIS])
    built = []
    monkeypatch.setattr(refresh, "derive", lambda *parts: built.append(time.sleep(0.3)) or derive(*parts))
    with ThreadPoolExecutor(3) as pool:
        counts = [layers.snapshot.passage_count for _, layers in pool.map(current_snapshot, [store] * 3)]
    assert (counts, len(built)) == ([2, 2, 2], 1)


def test_search_works_where_no_snapshot_can_be_saved(graph, store, caplog):
    graph.add([ADA])
    store.cache_dir.parent.mkdir(parents=True, exist_ok=True)
    store.cache_dir.write_text("in the way")
    assert found(graph.search("Ada")) == ["ada"]
    assert "cannot be saved" in caplog.text


def test_searches_that_run_during_writes_each_see_one_revision(graph):
    graph.add([{"text": "A singer."}])

    def write():
        for name in invented_names(15):
            graph.add([f"{name} is a singer."])

    def watch(writing):
        seen = set()
        while not writing.done():
            result = graph.search("singer", 100)
            seen.add((result.revision, len(result.results)))
        return seen

    with ThreadPoolExecutor(3) as pool:
        writing = pool.submit(write)
        seen = set().union(*pool.map(watch, [writing] * 2))
        writing.result()
    assert len(dict(seen)) == len(seen) > 1
    assert len(graph.search("singer", 100).results) == 16


def test_a_commit_that_lands_while_the_store_is_read_leaves_no_trace_of_two_revisions(graph, store, monkeypatch):
    graph.add([ADA, BORIS])
    entities, interrupted = store.entities, []

    def entities_after_a_commit(ids=None):
        if not interrupted:
            with ThreadPoolExecutor(1) as other_job:
                interrupted.append(other_job.submit(graph.delete, "boris").result())
        return entities(ids)

    monkeypatch.setattr(store, "entities", entities_after_a_commit)
    head, layers = current_snapshot(store)
    snapshot = layers.snapshot
    deleted = head.revision == interrupted[0].revision
    assert (snapshot.passage_count, snapshot.entity_count) == ((1, 3) if deleted else (2, 5))


def test_a_documents_title_and_metadata_are_kept_once_and_shown_with_every_passage(new_graph, store):
    graph = new_graph(passage_words=6)
    title, html = "A long title " * 500, "<p>" * 30_000
    graph.add(
        [{"title": title, "html": html, "text": " ".join(f"{name} sang very well." for name in invented_names(40))}]
    )
    hits = graph.search("Who sang?", 40, mode="dense").results
    assert sum((hit.title, hit.metadata) == (title[:1000], {"html": html}) for hit in hits) == 40
    assert len({hit.score for hit in hits}) > 30
    assert sum(path.stat().st_size for path in store.cache_dir.glob("snapshot-*")) < 4 * len(html)


def test_a_commit_that_changes_no_document_leaves_the_snapshots_file_as_it_is(graph, store):
    graph.add([ADA, BORIS])
    before = graph.search("Ada Quill's father")
    [base] = store.cache_dir.glob("snapshot-*")
    written = base.stat().st_mtime_ns
    for note in (b"one", b"two"):
        graph._collection.keep("note", note)
        after = graph.search("Ada Quill's father")
    assert (after.results, base.stat().st_mtime_ns) == (before.results, written)
    assert after.revision != before.revision
    assert len(list(store.cache_dir.glob("snapshot-*"))) == 2
