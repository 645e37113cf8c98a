import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from graphsvc import (
    KnowledgeGraph,
    NotFoundError,
    Progress,
    StoreBusyError,
    TargetExistsError,
    UnfinishedCopyError,
    UsageError,
)
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc_core.settings import load_settings
from graphsvc_core.stores import open_store
from support import ADA, BORIS, EXAMPLES, both_stores, cli, forbid_models, found

pytestmark = both_stores


def contents(address):
    with closing(open_store(load_settings(store=str(address)))) as store:
        entities = sorted(store.entities(), key=lambda entity: entity.id)
        return store.head(), list(store.documents()), entities, sorted(store.synonyms()), store.artifacts()


class Interrupting(Progress):
    def __init__(self, action):
        self.actions = [action]

    def advance(self, count, work):
        while self.actions:
            self.actions.pop()()


@pytest.fixture
def folder(address, tmp_path):
    """An embedded store with the same collection's name."""
    with KnowledgeGraph(tmp_path / "folder", extractor="names") as graph:
        graph.index(EXAMPLES / "corpus")
        graph.synonyms.block("NTA", "Northern Tidewater Authority")
    return tmp_path / "folder"


def test_a_copy_there_and_back_keeps_everything_and_loads_no_model(folder, address, tmp_path, monkeypatch):
    forbid_models(monkeypatch)
    with KnowledgeGraph(folder) as graph:
        graph.copy(address)
    with KnowledgeGraph(address) as graph:
        graph.copy(tmp_path / "back")
        assert graph.index(EXAMPLES / "corpus").unchanged == graph.stats().documents
    assert contents(folder) == contents(address) == contents(tmp_path / "back")
    assert contents(address)[-1]


@pytest.mark.slow
def test_a_target_with_data_is_replaced_only_when_asked_and_its_searchers_follow(folder, graph, store, address):
    graph.add([ADA, BORIS])
    assert found(graph.search("zebrafish"))[0] == "boris"
    before = contents(address)
    refused = cli("copy", "--store", folder, "--to", address, "--json")
    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (1, TargetExistsError.code)
    assert contents(address) == before
    assert cli("copy", "--store", folder, "--to", address, "--replace").returncode == 0
    assert contents(address) == contents(folder)
    graph._collection.follower.expire()
    assert "boris" not in found(graph.search("zebrafish"))


def test_a_collection_cannot_be_copied_onto_itself(graph, address):
    graph.add([ADA])
    with pytest.raises(UsageError, match="itself"):
        graph.copy(address.replace("neo4j:", "bolt:") + "/", replace=True)
    assert graph.stats().documents == 1


def test_a_source_that_fails_leaves_the_target_as_it_was(folder, graph, address):
    graph.add([ADA])
    before = contents(address)
    with KnowledgeGraph(folder, progress=Interrupting(lambda: 1 / 0)) as source, pytest.raises(ZeroDivisionError):
        source.copy(address, replace=True)
    assert contents(address) == before


def test_a_copy_that_is_stopped_never_passes_for_whole(folder, graph, address):
    with KnowledgeGraph(folder, progress=Interrupting(lambda: 1 / 0)) as source, pytest.raises(ZeroDivisionError):
        source.copy(address)
    for operation in (graph.stats, lambda: graph.search("Ada")):
        with pytest.raises(UnfinishedCopyError if "://" in address else NotFoundError):
            operation()
    with KnowledgeGraph(folder) as source:
        source.copy(address)
    assert contents(address) == contents(folder)


def test_a_read_that_spans_a_restore_of_the_same_revision_is_not_kept(folder, store, address, monkeypatch):
    with KnowledgeGraph(folder) as backup:
        expected = backup.copy(address).passages
        documents = store.documents

        def torn(ids=None):
            monkeypatch.setattr(store, "documents", documents)
            with ThreadPoolExecutor(1) as other_job:
                other_job.submit(backup.copy, address, replace=True).result()
            return iter(()) if "://" in address else documents(ids)  # what Neo4j gives while it is emptied

        monkeypatch.setattr(store, "documents", torn)
        assert current_snapshot(store)[1].snapshot.passage_count == expected


def test_a_write_during_a_copy_gives_one_revision_or_leaves_the_backup_as_it_was(folder, new_graph, address):
    new_graph().add([ADA])
    source, backup = contents(address), contents(folder)
    with ThreadPoolExecutor(1) as other_job:
        copier = new_graph(progress=Interrupting(lambda: other_job.submit(new_graph().add, [BORIS]).result()))
        if "://" in address:
            with pytest.raises(StoreBusyError):
                copier.copy(folder, replace=True)
        else:
            copier.copy(folder, replace=True)
    assert contents(folder) == (backup if "://" in address else source)
