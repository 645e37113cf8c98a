import json
import random
from itertools import combinations

import pytest

from graphsvc import NotFoundError, UsageError
from graphsvc.explore.topics import clustering, tree
from overview_support import BEES, DOCUMENTS, LATE, OTHER_COMPLAINTS, SUBJECT, TAXES
from support import both_stores, cli, on_neo4j


def subjects(topics):
    return sorted("+".join(sorted({SUBJECT[id] for id in topic.documents})) for topic in topics)


def many_notes():
    chance, kinds = random.Random(0), {"b": BEES, "t": TAXES, "f": [LATE[0], *OTHER_COMPLAINTS.values()]}
    return [
        {"id": f"{kind}{at}", "text": f"{texts[at % len(texts)]} Note {chance.randrange(999)}."}
        for kind, texts in kinds.items()
        for at in range(48)
    ]


@both_stores
def test_each_subject_is_a_topic_whose_label_names_it(village):
    topics = village.topics()
    assert (set(subjects(topics)), sum(topic.size for topic in topics)) == ({"bees", "ferry", "tax"}, len(DOCUMENTS))
    keywords = {"bees": ("bee", "hive", "honey"), "ferry": ("ferry", "passenger"), "tax": ("tax", "revenue")}
    for topic in topics:
        assert any(word in topic.label.lower() for word in keywords[SUBJECT[topic.documents[0]]]), topic.label
        assert village.topics(topic.id)[0] == village.topics(topic.label.upper())[0] == topic
    assert any("Revenue Office" in topic.entities for topic in topics)
    with pytest.raises(NotFoundError, match="graphsvc topics"):
        village.topics("volcanoes")


def test_hiding_an_entity_moves_no_passage_and_leaves_the_other_labels(graph):
    graph.add(many_notes())
    before = graph.topics()
    graph.curation.hide("Revenue Office")
    after = graph.topics()
    assert [topic.documents for topic in after] == [topic.documents for topic in before]
    assert {topic.id for topic in after} >= {topic.id for topic in before if "revenue-office" not in topic.id}


def test_topics_are_those_of_the_documents_whatever_came_and_went_or_is_filtered_out(village, new_graph):
    kept = [document for document in DOCUMENTS if document["on"] != "tax"]
    (alone := new_graph("alone")).add(reversed(kept))
    assert village.topics(filter={"on": ["bees", "ferry"]}) == alone.topics() != village.topics()
    village.delete(id for id, subject in SUBJECT.items() if subject == "tax")
    assert village.topics() == alone.topics()
    assert village.topics(filter={"on": "tax"}) == []


@pytest.mark.parametrize(
    "texts", [["?"], ["Ada rows."], ["Ada rows.", "Ada rows."], ["北京很大。", "上海也很大。", "1 2"]]
)
def test_the_smallest_collections_have_topics_and_summaries(graph, texts):
    graph.add({"id": str(at), "text": text} for at, text in enumerate(texts))
    assert sum(topic.size for topic in graph.topics()) == len(texts)
    assert all(topic.id for topic in graph.topics())
    assert {own.text for own in graph.summarize().sentences} <= set(texts)
    assert len(graph.search("What is in here?", 9).results) == len(texts)


@pytest.mark.parametrize("sample", [clustering.SAMPLE, 110])
def test_children_divide_their_parent_and_no_label_is_repeated(graph, monkeypatch, sample):
    monkeypatch.setattr(clustering, "SAMPLE", sample)
    monkeypatch.setattr(clustering, "_LEVELS", ((0.01, 3), (1, 8)))
    graph.add(notes := many_notes())
    tops, labels = graph.topics(), []
    assert sum(topic.size for topic in tops) == len(notes)
    assert any(topic.children for topic in tops)
    for parent, *children in (graph.topics(topic.id) for topic in tops):
        assert [child.id for child in children] == parent.children
        assert sum(child.size for child in children) == parent.size * bool(children)
        assert all(set(a.documents).isdisjoint(b.documents) for a, b in combinations(children, 2))
        labels += [own.label for own in (parent, *children)]
    assert len(set(labels)) == len(labels)


def test_they_are_found_once_for_a_revision_and_never_by_an_update(village, new_graph, monkeypatch):
    topics = village.topics()
    monkeypatch.setattr(tree, "cluster", lambda *_: pytest.fail("clustered again"))
    assert new_graph().topics() == topics
    village.add("Otters eat eels.")
    assert village.search("otters", 1).results


def test_the_command_lists_them_and_writes_only_into_neo4j(village, address):
    listed = json.loads(cli("topics", "--store", address, "--json").stdout)
    assert listed == {"topics": [topic.to_dict() for topic in village.topics()]}
    assert listed["topics"][0]["label"] in cli("topics", listed["topics"][0]["id"], "--store", address).stdout
    with pytest.raises(UsageError, match="Neo4j"):
        village.write_topics()


@on_neo4j
def test_in_neo4j_they_are_written_out_until_a_document_changes(graph, neo4j_server, store, monkeypatch):
    monkeypatch.setattr(clustering, "_LEVELS", ((0.01, 3), (1, 8)))
    graph.add(many_notes())

    def written():
        query = """MATCH (t:Topic {graphsvc_collection: $collection})
            RETURN t.topic_id, COLLECT { MATCH (t)-[h:HAS_DOCUMENT]->(d) RETURN d.document_id ORDER BY h.rank },
                COLLECT { MATCH (t)-[:HAS_SUBTOPIC]->(c) RETURN c.topic_id }, COUNT { (t)-[:HAS_ENTITY]->() }"""
        return {
            id: (own, set(children), n)
            for id, own, children, n in neo4j_server.query(query, collection=store.collection)
        }

    assert graph.write_topics() == graph.write_topics() == len(nodes := written())
    assert all(nodes[own.id] == (own.documents, set(own.children), len(own.entities)) for own in graph.topics())
    graph.delete("b0")
    assert written() == {}
    graph.write_topics()
    graph.drop()
    assert written() == {}
