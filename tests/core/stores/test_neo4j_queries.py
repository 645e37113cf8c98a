"""What users' own Cypher, and neo4j-graphrag, find in the real server."""

import os

import neo4j
import pytest
from neo4j_graphrag.retrievers import HybridRetriever, VectorRetriever

from graphsvc_core.models.encoders.loading import default_encoder
from graphsvc_core.settings import load_settings
from support import ROOT, on_neo4j

pytestmark = [pytest.mark.slow, on_neo4j]


@pytest.fixture
def driver(address):
    with neo4j.GraphDatabase.driver(address, auth=("neo4j", os.environ["NEO4J_PASSWORD"])) as opened:
        yield opened


def test_a_schema_gives_relationships_and_labels_that_go_with_their_documents(new_graph, store, driver):
    def rows(query):
        return {tuple(row) for row in driver.execute_query(query, collection=store.collection).records}

    graph = new_graph(extractor="parser")
    graph.index(ROOT / "examples/corpus", schema=ROOT / "examples/schema.toml")
    founders = "MATCH (p:Person {graphsvc_collection: $collection})-[:FOUNDED]->(o) RETURN p.name, o.name"
    assert rows(founders) == {
        ("Gunnar Eskeld", "Orlock Slipway Company"),
        ("Alder Moss", "Fenhythe Boatworks"),
        ("Rhoda Stenning", "Caddock Iron Company"),
        ("Piers Valdane", "Heron Line"),
        ("Una Threlkeld", "Ebbling Rope Company"),
        ("Cato Brill", "Westerlode Dock Company"),
    }
    assert ("Grey Petrel",) in rows("MATCH (s:Ship {graphsvc_collection: $collection}) RETURN s.name")
    named = "MATCH ({graphsvc_collection: $collection})-[r:RELATES {name: 'founded'}]->() RETURN r.predicate, r.passive"
    assert rows(named) >= {("was founded by", True), ("founded", False), ("is founder of", False)}
    early = "MATCH (v:Value {graphsvc_collection: $collection}) WHERE 1886 < v.year < 1888 RETURN v.name"
    assert rows(early) == {("1887",)}
    graph.delete(["heron-line"])
    assert len(rows(founders)) == 5


def test_graphrags_retrievers_return_passages_with_their_text(new_graph, store, driver, monkeypatch):
    monkeypatch.delenv("NEO4J_VECTOR_INDEX")
    graph = new_graph()
    graph.add(["The violin was tuned on Tuesday.", "Barges carry gravel down the canal."])
    driver.execute_query("CALL db.awaitIndexes()")
    vector = default_encoder(load_settings()).question("a musical instrument").tolist()
    by_vector = VectorRetriever(driver, store.vector_index, return_properties=["text"])
    hybrid = HybridRetriever(driver, store.vector_index, "graphsvc_passage_text", return_properties=["text"])
    assert "violin" in by_vector.search(query_vector=vector, top_k=1).items[0].content
    assert "violin" in hybrid.search(query_text="violin", query_vector=vector, top_k=1).items[0].content
