import json

import pytest

from graphsvc import Client, KnowledgeGraph, NotFoundError, UsageError
from service_support import Served
from support import both_stores, cli, facts, names, synonyms, write_lines

DOCUMENTS = [
    {"id": "a", "text": "Dana Reyes founded Helix Works. Later Reyes visited Oslo.", "team": "red"},
    {"id": "b", "text": "Blue Anvil hired Boris Tarn. Boris Tarn lives in Oslo.", "team": "blue"},
]
STATEMENTS = {
    "merge": (("Blue Anvil", "Helix Works"), lambda g: ("Helix Works", "hired", "Boris Tarn") in facts(g)),
    "split": (("Dana Reyes", "Reyes"), lambda g: ("Reyes", "visited", "Oslo") in facts(g) and not synonyms(g)),
    "hide": (("Oslo",), lambda g: "Oslo" not in names(g) and not g.facts(predicate="lives").total),
    "set_type": (("Helix Works", "product"), lambda g: [e.name for e in g.entities(type="product")] == ["Helix Works"]),
    "remove_fact": (("Reyes", "Visited", "Oslo"), lambda g: not g.facts(predicate="visit").total),
}


@pytest.fixture
def graph(graph):
    graph.add(DOCUMENTS)
    return graph


@both_stores
@pytest.mark.parametrize("method", STATEMENTS)
def test_a_statement_holds_at_once_after_reindexing_and_in_a_copy_until_it_is_undone(
    graph, no_polling, method, tmp_path
):
    (arguments, holds), before = STATEMENTS[method], list(graph.export())
    assert not holds(graph)
    statement = getattr(graph.curation, method)(*arguments)
    assert holds(graph)
    curated = list(graph.export())
    graph.delete(["a", "b"])
    graph.add(reversed(DOCUMENTS))
    graph.copy(tmp_path / "copy")
    with KnowledgeGraph(tmp_path / "copy", graph.stats().collection) as copy:
        assert list(copy.export()) == list(graph.export()) == curated
        assert copy.curation.list() == [statement]
    assert graph.curation.undo(statement.id) == statement
    assert list(graph.export()) == before


def test_a_merged_name_is_an_alias_and_a_later_split_parts_the_two_again(graph):
    graph.curation.merge("Blue Anvil", "Helix Works")
    [match] = graph.entities("Blue Anvil", 1)
    assert (match.name, match.aliases) == ("Helix Works", ["Blue Anvil"])
    assert graph.entities("Helix Works", 1, filter={"team": "red"})[0].aliases == []
    graph.curation.split("Helix Works", "Blue Anvil")
    assert graph.entities("Blue Anvil", 1)[0].name == "Blue Anvil"


def test_a_statement_that_is_stopped_half_way_is_finished_by_the_next_job(graph, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("graphsvc_ingest.maintenance.overlays.plan_batch", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            graph.curation.hide("Oslo")
    graph.add(DOCUMENTS)
    assert "Oslo" not in names(graph)


def test_synonym_corrections_are_statements_too(graph):
    graph.synonyms.add("Blue Anvil", "Helix Works")
    [statement] = graph.curation.list()
    graph.curation.undo(statement.id)
    assert (statement.action, synonyms(graph)) == ("add-synonym", {})


def test_compacting_keeps_a_statement_while_a_text_has_its_name(graph):
    graph.curation.hide("Blue Anvil")
    assert (graph.compact().corrections, len(graph.curation.list())) == (0, 1)
    graph.delete("b")
    assert (graph.compact().corrections, graph.curation.list()) == (1, [])


def test_what_cannot_be_meant_is_refused_and_stores_nothing(graph):
    graph.add({"id": id, "text": "We paid the Supplier."} for id in ("c", "d"))
    for error, message, call in (
        (NotFoundError, "no entity", lambda: graph.curation.hide("Nobody Here")),
        (UsageError, "one entity", lambda: graph.curation.merge("Reyes", "Dana Reyes")),
        (UsageError, "person", lambda: graph.curation.set_type("Oslo", "town")),
        (NotFoundError, "'visited'", lambda: graph.curation.remove_fact("Dana Reyes", "left", "Oslo")),
        (UsageError, r"\(c\)", lambda: graph.curation.hide("Supplier")),
        (NotFoundError, "curate list", lambda: graph.curation.undo("0")),
    ):
        with pytest.raises(error, match=message):
            call()
    assert graph.curation.list() == []


def test_entities_are_listed_names_first_and_facts_with_their_sentences(graph):
    main = graph.entities()
    assert [(match.name, match.type) for match in main[:1]] == [("Oslo", "place")]
    assert [match.type == "value" for match in main] == sorted(match.type == "value" for match in main)
    assert {match.name for match in graph.entities(type="Person")} == {"Dana Reyes", "Boris Tarn"}
    [fact] = graph.facts(subject="Reyes", predicate="visit", object="Oslo").facts
    assert (fact.sentence, fact.document_id, fact.origin) == ("Later Reyes visited Oslo.", "a", "text")
    assert [fact.subject for fact in graph.facts(object="Oslo", filter={"team": "blue"}).facts] == ["Boris Tarn"]
    assert (graph.facts(limit=1).total, graph.facts(subject="Nobody Here").total) == (6, 0)


@pytest.mark.slow
def test_the_command_line_and_the_service_do_the_same(graph, address):
    def run(*arguments):
        return json.loads(cli(*arguments, "--store", address, "--json").stdout)

    hidden = run("curate", "hide", "Oslo")
    with Served(address) as service, Client(service.url) as client:
        merged = client.curation.merge("Blue Anvil", "Helix Works")
        assert client.entities("Blue Anvil", 1)[0].name == "Helix Works"
        assert run("curate", "list") == {"statements": [hidden, merged.to_dict()]}
        assert client.curation.undo(hidden["id"]).names == ["Oslo"]
        assert client.facts(object="Oslo").to_dict() == run("facts", "--object", "Oslo")
        assert [match.to_dict() for match in client.entities(type="person")] == run("entities", "--type", "person")[
            "entities"
        ]
    assert cli("curate", "merge", "Oslo", "--store", address).returncode == 2


def test_a_name_that_is_split_from_one_person_does_not_go_to_a_namesake(graph):
    text = "John Okafor is a pilot. We met Mary Okafor. Then Okafor visited Bergen."
    graph.add([{"id": "c", "title": "John Okafor", "text": text}])
    assert ("John Okafor", "visited", "Bergen") in facts(graph)
    graph.curation.split("John Okafor", "Okafor")
    assert ("Okafor", "visited", "Bergen") in facts(graph)


@both_stores
def test_removing_a_fact_leaves_the_facts_that_extend_it(new_graph, tmp_path):
    stated = [["Tern Line", "runs no", "ferries"], ["Tern Line", "runs no ferries in", "winter"]]
    corpus = write_lines(tmp_path / "c.jsonl", [{"id": "a", "text": "Tern Line runs no ferries in winter."}])
    graph = new_graph("ferries")
    graph.index(corpus, triples=write_lines(tmp_path / "t.jsonl", [{"id": "a", "triples": stated}]))
    graph.curation.remove_fact(*stated[0])
    assert facts(graph) == {tuple(stated[1])}
