"""What only the Neo4j store has to get right. It also passes the contract suite and the laws."""

import logging
import os
import re
import socket
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from graphsvc import KnowledgeGraph, NotFoundError, StoreError, StoreUnavailableError, StoreVersionError
from graphsvc_core.stores.lease import holding
from graphsvc_core.stores.neo4j.cypher import key_prefix, statements
from graphsvc_core.stores.protocol import Batch
from neo4j_support import Relay, free_ports
from support import ADA, BORIS, COMMAND, EXAMPLES, cli, exported, found, invented_names, on_neo4j, write_lines

pytestmark = on_neo4j


@pytest.fixture
def letters(tmp_path):
    people = invented_names(300)
    records = [
        {"id": str(at), "text": f"{people[at % 300]} wrote letter {at} to {people[at * 7 % 300]}."}
        for at in range(1500)
    ]
    return write_lines(tmp_path / "letters.jsonl", records)


def embedded_export(path, tmp_path):
    with KnowledgeGraph(tmp_path / "embedded", extractor="names") as graph:
        graph.index(path)
        return list(graph.export())


def start_indexing(path, address, *options):
    command = [*COMMAND, "index", path, "--store", address, "--extractor", "names", *options]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.mark.usefixtures("spacy_pipeline")
def test_both_stores_export_equal_bytes_and_rank_alike(new_graph, address, tmp_path):
    remote = new_graph(extractor="parser")
    with KnowledgeGraph(tmp_path / "embedded", extractor="parser") as embedded:
        for graph in (remote, embedded):
            graph.index(EXAMPLES / "corpus")
            graph.add([{**ADA, "nested": {"b": [1.5, None, {"é": True}], "a": 10**30}}, BORIS])
            graph.delete("skerrow")
        assert cli("export", "--store", address).stdout == cli("export", "--store", tmp_path / "embedded").stdout != ""
        for mode in ("graph", "flat", "dense", "bm25", "hipporag", "hipporag2"):
            for question in ("Who founded the company that built the Winter Heron?", "who kept bees"):
                assert (
                    remote.search(question, 20, mode=mode).results == embedded.search(question, 20, mode=mode).results
                )


def test_a_new_process_needs_only_the_address(graph, address, tmp_path):
    graph.add([ADA, BORIS])
    done = cli(
        "search", "zebrafish", "--store", address, env={**os.environ, "GRAPHSVC_CACHE_DIR": str(tmp_path / "new")}
    )
    assert done.stdout.startswith("1. Boris Tarn")


def test_long_names_nested_metadata_and_quotes_are_stored_as_data(new_graph):
    graph = new_graph("`}) DETACH DELETE n //'\"", passage_words=0)
    name = "N" * 9000
    record = {"id": "i" * 9000, "title": "", "text": f"It's `odd` at {name}.", "metadata": {"a": {"b": [1, "x", None]}}}
    graph.add([record])
    hit = graph.search("odd").results[0]
    assert (hit.document_id, hit.title, hit.metadata) == (record["id"], record["title"], record["metadata"])
    assert [row["name"] for row in exported(graph, "entity")] == [name]


def test_other_peoples_nodes_are_neither_read_nor_changed(graph, store, neo4j_server, tmp_path):
    graph.add([ADA, BORIS])
    before, counts = list(graph.export()), store.counts()
    theirs = {"mark": store.collection}
    neo4j_server.query(
        """MATCH (ours:Entity {graphsvc_collection: $mark, name: 'Ada Quill'})
        MATCH (document:Document {graphsvc_collection: $mark, document_id: 'ada'})-[:HAS_PASSAGE]->(passage)
        CREATE (d:Document {mark: $mark, id: 'ada', document_id: 'ada'})-[:HAS_PASSAGE]->(p:Passage {mark: $mark}),
          (p)-[:MENTIONS]->(e:Entity {mark: $mark, name: 'Ada Quill'})-[:RELATES {passage: $long}]->(e),
          (p)-[:MENTIONS {name: 'ADA', kind: 'name'}]->(ours)-[:SYNONYM {score: 1, origin: 'theirs'}]->(e),
          (ours)-[:RELATES {predicate: 'also known as'}]->(e), (passage)-[:MENTIONS]->(e),
          (document)-[:HAS_PASSAGE]->(p)""",
        long="x" * 9000,
        **theirs,
    )
    look = "MATCH (n {mark: $mark}) RETURN properties(n), COUNT { (n)-->({mark: $mark}) } ORDER BY labels(n)"
    seen = neo4j_server.query(look, **theirs)
    try:
        assert (list(graph.export()), store.counts()) == (before, counts)
        graph.add([{**ADA, "text": "Ada Quill, also known as Lady Q, left."}])
        assert neo4j_server.query("MATCH (:Document {graphsvc_collection: $mark})-->({mark: $mark}) RETURN 1", **theirs)
        graph.copy(tmp_path / "backup")
        graph.delete(["ada", "boris"])
        assert list(graph.export()) == []
        with holding(store) as owner, store.emptied(owner):
            pass
        assert neo4j_server.query(look, **theirs) == seen
        assert len(seen) == 3
    finally:
        neo4j_server.query("MATCH (n {mark: $mark}) DETACH DELETE n", **theirs)


def test_deleting_everything_leaves_no_node_behind(graph, store, neo4j_server):
    graph.add([ADA, BORIS])
    graph.delete(["ada", "boris"])
    labels = neo4j_server.query(
        "MATCH (n) WHERE n.graphsvc_key STARTS WITH $p RETURN DISTINCT labels(n)[0]", p=key_prefix(store.collection)
    )
    assert {label for (label,) in labels} == {"GraphsvcCollection", "GraphsvcChange"}


def test_visible_nodes_have_captions_and_only_passages_have_a_vector(new_graph, store, neo4j_server):
    new_graph(passage_words=8).add([ADA])
    nodes = neo4j_server.query("MATCH (n {graphsvc_collection: $c}) RETURN n", c=store.collection)
    assert {label for (node,) in nodes for label in node.labels} == {"Document", "Passage", "Entity", "Person", "Place"}
    assert all(node["name"] for (node,) in nodes)
    assert all(sum(isinstance(own, list) for own in node.values()) == ("Passage" in node.labels) for (node,) in nodes)
    following = neo4j_server.query(
        "MATCH (a {graphsvc_collection: $c})-[:NEXT]->(b) RETURN a.name, b.name", c=store.collection
    )
    assert [tuple(row) for row in following] == [
        ("Ada Quill was the daughter of Boris Tarn.", "She lived in Kelmouth.")
    ]


def test_no_statement_scans_a_label_a_type_or_a_whole_index(graph, neo4j_server):
    graph.index(EXAMPLES / "corpus")

    def operators(plan):
        return [plan["operatorType"], *(name for child in plan.get("children", ()) for name in operators(child))]

    def scans(query):
        values = {
            "rows": [],
            "without": [],
            "paths": [],
            "properties": {},
            "number": 1,
            "length": 1,
            "commits": 1,
            "seconds": 1,
            "limit": 1,
            "head": 1,
        }
        parameters = {name: values.get(name, "x") for name in re.findall(r"\$(\w+)", query)}
        return [
            name
            for name in operators(neo4j_server.execute(f"EXPLAIN {query}", **parameters).summary.plan)
            if "Scan" in name
        ]

    assert scans("MATCH (e:Entity {name: $name}) RETURN e")
    queries = statements("collection", "read", "write")
    plans = {name: scans(query.replace("{prefix}", "x")) for name, query in queries.items()}
    assert len(plans) > 30
    assert {name: found for name, found in plans.items() if found} == {}


def test_a_commit_that_is_sent_twice_is_applied_once(graph, store):
    graph.add([ADA])
    before = store.head().revision
    batch = Batch(documents=list(store.documents()))
    with holding(store) as owner:
        store.commit(batch, owner)
        store.commit(batch, owner)
    assert store.changes_since(before).documents == {"ada"}
    assert store.changes_since(batch.revision).documents == set()


def test_reading_creates_nothing_and_a_newer_format_is_refused(graph, store, neo4j_server):
    with pytest.raises(NotFoundError):
        graph.search("Ada")
    assert store.identity() is None
    graph.add([ADA])
    neo4j_server.query("MATCH (c:GraphsvcCollection {name: $name}) SET c.format = 99", name=store.collection)
    for operation in (graph.stats, lambda: graph.add([BORIS])):
        with pytest.raises(StoreVersionError, match="format 99"):
            operation()


def test_two_jobs_on_one_collection_leave_no_duplicate(graph, address, letters, tmp_path):
    jobs = [start_indexing(letters, address) for _ in range(2)]
    endings = sorted((job.communicate()[1], job.returncode)[::-1] for job in jobs)
    assert endings[0][0] == 0
    assert endings[1][0] == 0 or "is busy" in endings[1][1]
    assert list(graph.export()) == embedded_export(letters, tmp_path)


def test_a_job_does_not_wait_for_one_on_another_collection(new_graph, store):
    new_graph().add([ADA])
    with holding(store):
        assert new_graph("other").add([{**BORIS, "id": "ada"}]).added == 1
    assert [hit.title for name in ("", "other") for hit in new_graph(name).search("Boris").results] == [
        "Ada Quill",
        "Boris Tarn",
    ]


@pytest.mark.restarts_neo4j
def test_killing_neo4j_under_a_job_loses_nothing_and_warm_searches_go_on(
    new_graph, store, address, neo4j_server, letters, tmp_path, monkeypatch
):
    neo4j_server.require_own()
    monkeypatch.setenv("NEO4J_RETRY_SECONDS", "1")
    searcher = new_graph("other")
    searcher.add([ADA])
    searcher.search("Ada")
    with start_indexing(letters, address) as job:
        while job.poll() is None and not (store.head() and store.counts().documents):
            time.sleep(0.02)
        neo4j_server.stop(kill=True)
        errors = job.communicate()[1]
    try:
        assert found(searcher.search("Ada")) == ["ada"]
    finally:
        neo4j_server.start()
    assert job.returncode == 1
    assert errors.splitlines()[-1].startswith("error: Neo4j at")
    assert "Traceback" not in errors
    result = new_graph().index(letters)
    assert result.added and result.unchanged
    assert list(new_graph().export()) == embedded_export(letters, tmp_path)


@pytest.mark.restarts_neo4j
def test_a_read_only_database_can_be_searched_and_backed_up(new_graph, neo4j_server, tmp_path):
    neo4j_server.require_own()
    new_graph().add([ADA])
    neo4j_server.stop()
    neo4j_server.start({"server.databases.read_only": "neo4j"})
    try:
        with KnowledgeGraph(neo4j_server.address.replace("neo4j:", "bolt:")) as graph:
            assert found(graph.search("Kelmouth")) == ["ada"]
            assert graph.copy(tmp_path / "backup").documents == 1
            with pytest.raises(StoreError, match="does not let 'neo4j' write"):
                graph.add([BORIS])
    finally:
        neo4j_server.stop(kill=True)  # a later test starts it again


@pytest.mark.parametrize(
    ("where", "variables", "cause"),
    [
        (
            "{address}",
            {"NEO4J_PASSWORD": "wrong-s3cret", "NEO4J_USERNAME": "nobody"},
            "Check NEO4J_USERNAME and NEO4J_PASSWORD",
        ),
        ("{address}", {"NEO4J_PASSWORD": ""}, "Set NEO4J_PASSWORD"),
        ("{address}", {"NEO4J_DATABASE": "absent"}, "no database 'absent'"),
        ("neo4j://127.0.0.1:{closed}", {}, "cannot be reached"),
        ("bolt://127.0.0.1:{silent}", {}, "cannot be reached"),
        ("neo4j://neo4j:s3cret@127.0.0.1:{closed}", {}, "cannot hold credentials"),
        ("http://127.0.0.1:{closed}", {}, "neo4j://HOST:PORT"),
        ("neo4j://127.0.0.1:{closed}/db", {}, "NEO4J_DATABASE"),
    ],
)
def test_a_connection_that_fails_gets_one_line_without_the_password(address, where, variables, cause):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        where = where.format(address=address, closed=free_ports(1)[0], silent=silent.getsockname()[1])
        done = cli("index", EXAMPLES / "corpus", "--store", where, "--json", env={**os.environ, **variables})
    assert done.returncode in (1, 2)
    assert done.stderr.count("\n") == 1
    assert cause in done.stderr
    assert "s3cret" not in done.stderr + done.stdout
    assert os.environ["NEO4J_PASSWORD"][:12] not in done.stderr + done.stdout


def test_the_password_is_in_no_log_at_any_level(new_graph, caplog):
    caplog.set_level(logging.DEBUG)
    new_graph().add([ADA])
    assert "LOGON" in caplog.text
    assert os.environ["NEO4J_PASSWORD"][:12] not in caplog.text


def test_a_job_outwaits_an_outage_that_is_longer_than_its_lease_and_a_search_does_not(address, monkeypatch):
    monkeypatch.setattr("graphsvc_core.stores.neo4j.connection._RETRY_SECONDS", 0)
    monkeypatch.setattr("graphsvc_core.stores.lease.LEASE_SECONDS", 1)
    with Relay(address) as relay, KnowledgeGraph(relay.address, extractor="names") as graph:

        def records():
            yield ADA
            relay.cut()
            threading.Timer(3, relay.mend).start()
            yield BORIS

        assert graph.add(records()).added == 2
        relay.cut()
        with pytest.raises(StoreUnavailableError):
            graph.stats()


def test_a_pooled_connection_that_has_fallen_silent_is_not_waited_on(graph, address, monkeypatch):
    monkeypatch.setattr("graphsvc_core.stores.neo4j.connection._CONNECT_SECONDS", 1)
    graph.add([ADA])
    with Relay(address) as relay, KnowledgeGraph(relay.address) as relayed, ThreadPoolExecutor(1) as pool:
        relayed.stats()
        relay.fall_silent()
        try:
            pool.submit(relayed.stats).exception(timeout=60)
            assert relayed.stats().documents == 1
        finally:
            relay.cut()


def test_a_server_without_the_usual_database_is_asked_for_its_home_one(new_graph, monkeypatch):
    monkeypatch.setattr("graphsvc_core.stores.neo4j.connection.USUAL_DATABASE", "absent")
    assert new_graph().add([ADA]).added == 1
