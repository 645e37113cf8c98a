"""The queries that people paste into Neo4j Browser."""

import json
import secrets
from itertools import pairwise
from urllib.parse import parse_qs, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc import KnowledgeGraph, UsageError
from graphsvc_core.stores.neo4j.cypher import FOLDER
from support import both_stores, cli, exported, on_neo4j

RECORDS = [
    {"id": "ada", "title": "Ada Quill", "text": "Ada Quill was the daughter of Boris Tarn. She lived in Kelmouth."},
    {"id": "boris", "title": "Boris Tarn", "text": "Boris Tarn worked for the NTA. He died in Kelmouth."},
    {"id": "nta", "title": "Northern Tidewater Authority", "text": "It was founded by Cyra Vane. It left Kelmouth."},
    {"id": "new", "text": "Later we saw Dana Reyes and her dog. We thanked Reyes.", "replaces": "ada"},
    {"id": "newest", "text": "", "title": "latest", "replaces": "new"},
]
VERSIONS = [
    {"title": "ADR 1: Oars", "text": "We rowed in Orlock. Superseded by ADR 2."},
    {"title": "ADR 2: Sails", "text": "This decision replaces ADR 1. She works for Orlock."},
    {"title": "Notes", "text": "See ADR 1 and ADR 2. We saw Orlock."},
]
PARAMETERS = {"name": "Ada Quill", "other": "Cyra Vane", "predicate": "founded", "document": "ada"}


def table(rows):
    return [tuple(row) for row in rows]


def edges(rows):
    return {(edge.type, edge.get("predicate"), node["name"][:10]) for _, edge, node in rows}


def routes(rows):
    return [[node["name"][:10] for node in path.nodes] for (path,) in rows]


OVERVIEW = [("Document", None, 5), ("Entity", "person", 4), ("Passage", None, 5)]
EXPECTED = {
    "01-overview": (lambda rows: [row for row in table(rows) if row[1] in (None, "person")], OVERVIEW),
    "02-find-entities": (table, [("Ada Quill", "person", 1)]),
    "03-neighbourhood": (
        edges,
        {
            ("RELATES", "was daughter of", "Boris Tarn"),
            ("RELATES", "lived in", "Kelmouth"),
            ("RELATES", "date", "2024-03-05"),
            ("MENTIONS", None, "Ada Quill "),
            ("ABOUT", None, "Ada Quill "),
        },
    ),
    "04-connection": (routes, [["Ada Quill", "Kelmouth", "Northern T", "Cyra Vane"]]),
    "05-connection-by-passages": (routes, [["Ada Quill", "Ada Quill ", "Kelmouth", "It was fou", "Cyra Vane"]]),
    "06-in-common": (table, [("Kelmouth", 3)]),
    "07-fact-sources": (
        table,
        [
            ("Ada Quill", "date", "2024-03-05", "ada", RECORDS[0]["text"]),
            ("Ada Quill", "lived in", "Kelmouth", "ada", "She lived in Kelmouth."),
            ("Ada Quill", "was daughter of", "Boris Tarn", "ada", "Ada Quill was the daughter of Boris Tarn."),
        ],
    ),
    "08-facts-by-predicate": (edges, {("RELATES", "was founded by", "Cyra Vane")}),
    "09-synonym-clusters": (table, [(["NTA", "Northern Tidewater Authority"],)]),
    "10-hubs": (lambda rows: table(rows)[:2], [("Kelmouth", 3), ("Boris Tarn", 2)]),
    "11-document": (
        lambda rows: {(row["e"]["name"], row["fact"] and row["fact"]["predicate"]) for row in rows},
        {
            ("Ada Quill", "lived in"),
            ("Ada Quill", "was daughter of"),
            ("Boris Tarn", None),
            ("Kelmouth", None),
            ("Ada Quill", "date"),
            ("2024-03-05", None),
        },
    ),
    "12-aliases": (table, [("Dana Reyes", "person", ["Reyes"])]),
    "13-references": (
        lambda rows: [(edge["kind"], other["document_id"]) for _, edge, other in rows],
        [("replaces", "new")],
    ),
    "15-topics": (lambda rows: "Kelmouth" in {row["part"]["name"] for row in rows if row["part"]}, True),
    "14-superseded": (table, [("ada", ["newest"]), ("new", ["newest"])]),
    "16-history": (
        lambda rows: sorted((row["date"].iso_format(), row["document"], row["sentence"]) for row in rows),
        [
            ("2024-03-05", "ada", "Ada Quill was the daughter of Boris Tarn."),
            ("2024-03-05", "ada", RECORDS[0]["text"]),  # a field's fact has no sentence of its own
            ("2024-03-05", "ada", "She lived in Kelmouth."),
        ],
    ),
}


@pytest.fixture(scope="module")
def collection(neo4j_server):
    """Beside a twin, which no query may mix in."""
    for name in (neo4j_server.new_collection(), neo4j_server.new_collection()):
        with KnowledgeGraph(neo4j_server.address, name, extractor="names") as graph:
            graph.add([{**RECORDS[0], "metadata": {"date": "2024-03-05"}}, *RECORDS[1:]])
            graph.write_topics()
    return name


@pytest.mark.parametrize("path", sorted((FOLDER / "explore").glob("*.cypher")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_each_query_gives_the_expected_rows(neo4j_server, collection, path):
    summarise, expected = EXPECTED[path.stem]
    assert summarise(neo4j_server.query(path.read_text(), collection=collection, **PARAMETERS)) == expected


@pytest.mark.slow
def test_a_searchs_cypher_draws_its_paths_and_the_link_carries_it(neo4j_server, collection):
    question = "Who founded the employer of Ada Quill's father? ' \" $paths"
    result = json.loads(
        cli(
            "search", question, "--cypher", "--json", "--store", neo4j_server.address, "--collection", collection
        ).stdout
    )
    rows = neo4j_server.query(result["cypher"])
    drawn = {(node["graphsvc_key"][-24:], after["graphsvc_key"][-24:]) for node, _, after, _ in rows if after}
    drawn |= {tuple(end["graphsvc_key"][-24:] for end in (way.start_node, way.end_node)) for *_, way in rows if way}
    steps = {
        (a["id"], b["id"]) for hit in result["results"] for a, b in pairwise(hit["path"]) if b["via"] != "refers to"
    }
    assert drawn == steps
    assert len(steps) > 2
    link = parse_qs(urlsplit(result["browser_url"]).query)
    assert (link["cmd"], link["arg"]) == (["edit"], [result["cypher"]])


def test_cypher_is_refused_on_an_embedded_store(graph):
    with pytest.raises(UsageError, match="needs a Neo4j store"):
        graph.search("Ada", cypher=True)


@on_neo4j
@settings(max_examples=6)
@given(st.lists(st.tuples(st.sampled_from("abc"), st.none() | st.sampled_from(range(len(VERSIONS)))), max_size=8))
def test_types_and_references_in_neo4j_follow_every_change(neo4j_server, new_graph, no_polling, changes):
    graph = new_graph(secrets.token_hex(4))
    graph.add({"id": "c", **VERSIONS[0]})
    for id, version in changes:
        graph.delete(id) if version is None else graph.add({"id": id, **VERSIONS[version]})
    scope, collection = "{graphsvc_collection: $collection}", graph.stats().collection
    edges = f"MATCH (a {scope})-[r:REFERS_TO]->(b) RETURN a.document_id, b.document_id, r.kind, r.passage"
    assert sorted(table(neo4j_server.query(edges, collection=collection))) == sorted(
        (row["document_id"], row["target_id"], row["relation"], row["passage_id"])
        for row in exported(graph, "reference")
    )
    nodes = neo4j_server.query(f"MATCH (e:Entity {scope}) RETURN e.name, e.type, labels(e)", collection=collection)
    assert sorted((name, type, sorted(labels)) for name, type, labels in nodes) == sorted(
        (row["name"], row["type"], sorted(["Entity", row["type"].title().replace("Doc", "NamedDoc")]))
        for row in exported(graph, "entity")
    )


@both_stores
def test_a_name_that_is_both_an_entity_and_an_alias_finds_both(graph):
    graph.add(["Dana Reyes founded Helix Works. Later Reyes left.", "We saw Reyes. Reyes won.", "We met Ivo Reyes."])
    assert {match.name for match in graph.entities("Reyes", 2)} == {"Dana Reyes", "Reyes"}
