import json

import pytest

from graphsvc import NotFoundError, UsageError
from support import both_stores, cli, synonyms

pytestmark = both_stores

NAMES = ["Kelmouth Harbour Board", "Kelmouth Harbor Board", "Helix Works", "Blue Anvil"]
RECORDS = [{"id": name, "title": name, "text": "something happened."} for name in NAMES]
FOUND, MISSED = frozenset(NAMES[:2]), frozenset(NAMES[2:])


@pytest.fixture
def graph(new_graph):
    graph = new_graph()
    graph.add(RECORDS)
    return graph


def test_corrections_survive_updating_deleting_and_adding_again(graph):
    assert synonyms(graph) == {FOUND: "vector"}
    graph.synonyms.block(*FOUND)
    graph.synonyms.add("helix works", "BLUE ANVIL")
    assert synonyms(graph) == {MISSED: "added"}
    graph.add([{"id": "says", "text": "Kelmouth Harbour Board, also known as Kelmouth Harbor Board, met."}])
    assert synonyms(graph) == {MISSED: "added"}
    graph.delete([*NAMES, "says"])
    assert synonyms(graph) == {}
    for record in RECORDS:
        graph.add([record])
    assert synonyms(graph) == {MISSED: "added"}
    assert graph.synonyms.reset(*FOUND) == 1
    assert synonyms(graph) == {MISSED: "added", FOUND: "vector"}
    assert graph.synonyms.reset() == 1
    assert synonyms(graph) == {FOUND: "vector"}


def test_search_follows_a_correction_at_once(graph):
    def path():
        hits = graph.search("What is Helix Works?").results
        return [step.name for hit in hits if hit.document_id == "Blue Anvil" for step in hit.path]

    assert "Helix Works" not in path()
    graph.synonyms.add(*MISSED)
    assert "Helix Works" in path()


def test_an_unknown_name_or_one_name_twice_is_refused(graph):
    with pytest.raises(NotFoundError, match="no entity 'Helix Wroks'"):
        graph.synonyms.add("Helix Wroks", "Blue Anvil")
    with pytest.raises(UsageError, match="one entity"):
        graph.synonyms.block("Helix Works", "HELIX WORKS")


@pytest.mark.slow
def test_the_command_lists_corrections_before_what_was_found(graph, address):
    assert (
        cli("synonyms", "block", *sorted(MISSED), "--store", address).stdout
        == "blocked 0.00  Blue Anvil  !=  Helix Works\n"
    )
    listed = json.loads(cli("synonyms", "list", "--json", "--store", address).stdout)["synonyms"]
    assert [({pair["first"], pair["second"]}, pair["origin"]) for pair in listed] == [
        (MISSED, "blocked"),
        (FOUND, "vector"),
    ]
    assert [pair.origin for pair in graph.synonyms.list("kelmouth harbor board")] == ["vector"]
    assert cli("synonyms", "add", "Helix Works", "--store", address).returncode == 2


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("TCP/IP", "TCP/IP"),
        ("C++", "C++"),
        ("AND", "AND Gate"),
        ('"', 'The "Quoted" Co'),
        ("anvil", "Blue Anvil"),
        ("Helix Work Ltd", "Helix Works"),
        ("*~(", None),
    ],
)
def test_entities_are_looked_up_by_any_text(graph, query, first):
    graph.add([{"title": name, "text": "x"} for name in ("TCP/IP", "C++", "C#", "AND Gate", 'The "Quoted" Co')])
    assert next((match.name for match in graph.entities(query)), None) == first


def test_the_entities_command_shows_mentions_and_synonyms(graph, address):
    shown = cli("entities", "kelmouth harbor board", "-k", 1, "--store", address).stdout
    assert shown == "Kelmouth Harbor Board  (document; 1 passage; synonyms: Kelmouth Harbour Board)\n"
