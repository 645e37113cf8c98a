import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from graphsvc import KnowledgeGraph, NotFoundError, StoreDamagedError, StoreError, StoreVersionError
from graphsvc_core.stores.lease import writing
from graphsvc_core.stores.protocol import Batch
from graphsvc_core.stores.sqlite.file import SqliteFile
from support import ADA, BORIS, found


@pytest.fixture
def file(new_graph, address):
    with new_graph() as graph:
        graph.add([ADA])
        graph.search("Ada")
    return next(Path(address).glob("*.sqlite"))


def operations(graph):
    return [
        graph.stats,
        graph.export,
        lambda: graph.search("Ada"),
        lambda: graph.add([BORIS]),
        lambda: graph.delete("ada"),
    ]


def test_only_adding_creates_a_store(graph, address):
    for operation in (graph.stats, graph.export, lambda: graph.search("Ada"), lambda: graph.delete("ada")):
        with pytest.raises(NotFoundError, match="graphsvc index"):
            operation()
    assert not Path(address).exists()


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: b"not a database" * 99, lambda data: data[:5000]])
def test_a_damaged_file_is_named_and_left_alone(file, new_graph, damage):
    file.write_bytes(content := damage(file.read_bytes()))
    for operation in operations(new_graph()):
        with pytest.raises(StoreDamagedError, match=file.name):
            operation()
    assert file.read_bytes() == content


def test_a_newer_format_is_refused_and_left_alone(file, new_graph):
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA user_version = 99")
    content = file.read_bytes()
    with new_graph() as graph:
        for operation in operations(graph):
            with pytest.raises(StoreVersionError, match=r"format 99.*Upgrade"):
                operation()
    assert file.read_bytes() == content


def test_a_snapshot_of_a_later_state_does_not_pass_for_a_restored_backup(file, new_graph, tmp_path):
    backup = shutil.copy(file, tmp_path / "backup")
    with new_graph() as graph:
        graph.add([BORIS])
        assert "boris" in found(graph.search("zebrafish"))
    shutil.copy(backup, file)
    graph = new_graph()
    graph.add([{"id": "other", "text": "Another history, of the same length."}])
    assert set(found(graph.search("zebrafish"))) == {"ada", "other"}


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(file, new_graph, monkeypatch):
    before = list(new_graph().export())
    large = {"id": "large", "text": "Helix Works. " + "word " * 100, "padding": "x" * 500_000}
    borrow = SqliteFile._borrow

    def on_a_full_disk(self):
        db, inode = borrow(self)
        db.execute("PRAGMA max_page_count = 1")  # SQLite then refuses to grow the file, as it does on a full disk
        return db, inode

    with monkeypatch.context() as patch:
        patch.setattr(SqliteFile, "_borrow", on_a_full_disk)
        with pytest.raises(StoreError, match="disk is full"):
            new_graph().add([large])
    assert list(new_graph().export()) == before
    assert new_graph().add([large]).added == 1


def test_collection_names_cannot_leave_the_folder_or_collide(new_graph, address):
    collections = ["../escape", "Notes", "notes", "a/b", "北京"]
    for name in collections:
        new_graph(name).add([{"id": name, "text": "Some text."}])
    assert [found(new_graph(name).search("text")) for name in collections] == [[name] for name in collections]
    assert len(list(Path(address).glob("*.sqlite"))) == len(collections)


def test_a_store_path_that_is_a_file_is_refused(graph, address):
    Path(address).write_text("mine")
    with pytest.raises(StoreError, match="Check the path"):
        graph.add([ADA])
    assert Path(address).read_text() == "mine"


def test_a_backup_restores_over_a_damaged_file_which_is_kept(file, new_graph, address, tmp_path):
    with new_graph() as graph:
        graph.copy(tmp_path / "backup")
    file.write_bytes(damaged := file.read_bytes()[:5000])
    with KnowledgeGraph(tmp_path / "backup") as backup:
        backup.copy(address, replace=True)
    assert found(new_graph().search("Ada")) == ["ada"]
    assert [path.read_bytes() for path in file.parent.glob("*.damaged-????????")] == [damaged]


def test_a_backup_that_is_moved_into_place_under_an_open_store_is_what_is_then_read(file, new_graph, tmp_path):
    backup = shutil.copy(file, tmp_path / "backup")
    graph = new_graph()
    graph.add([BORIS])
    graph.search("Ada")
    Path(backup).replace(file)
    assert found(graph.search("Ada")) == ["ada"]


def test_a_killed_jobs_log_is_not_replayed_into_a_new_file(file, new_graph, store):
    with writing(store) as commit:
        commit(Batch(artifacts={"a": b"x" * 100_000}))
        log = Path(f"{file}-wal").read_bytes()
    store.close()
    file.unlink()
    Path(f"{file}-wal").write_bytes(log)
    new_graph().add([BORIS])
    assert (found(new_graph().search("Ada")), store.artifacts()) == (["boris"], {})


def test_a_reader_that_cannot_write_to_the_folder_still_follows_it(file, new_graph, monkeypatch):
    def search_without_write_access(graph):
        with monkeypatch.context() as patch:
            patch.setattr("os.access", lambda *_: False)
            return found(graph.search("zebrafish"))

    reader = new_graph()
    assert search_without_write_access(reader) == ["ada"]
    with new_graph() as writer:
        writer.add([BORIS])
    assert search_without_write_access(reader)[0] == "boris"
