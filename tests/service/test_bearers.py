"""A short name across documents: it is its one bearer, among the documents that a reader may see."""

import pytest

from graphsvc import Client, UsageError
from service_support import Served
from support import both_stores, cli, facts, names, synonyms

ROSTER = {"id": "roster", "text": "Present: Lorenz Amberg @lorax, Teresa Winslade", "team": "red"}
NOTE = {"id": "note", "text": "We heard that Teresa visited Oslo. Later Teresa thanked Boris Tarn.", "team": "red"}
RIVAL = {"id": "rival", "text": "The cup went to Teresa Okonedo in Leeds.", "team": "blue"}


def first(graph, name, **options):
    return graph.entities(name, 1, **options)[0]


@both_stores
def test_a_first_name_is_its_one_bearer_until_there_are_two(graph, no_polling):
    graph.add([NOTE, ROSTER])
    bearer = first(graph, "Teresa")
    assert (bearer.name, bearer.aliases, bearer.passages) == ("Teresa Winslade", ["Teresa"], 2)
    assert [(fact.subject, fact.object) for fact in graph.facts(predicate="thanked").facts] == [
        ("Teresa Winslade", "Boris Tarn")
    ]
    assert graph.connect("Teresa Winslade", "Boris Tarn").results[0].entity is None
    assert "Teresa" not in [match.name for match in graph.entities()]
    graph.add([RIVAL])
    assert first(graph, "Teresa").name == "Teresa"
    assert first(graph, "Teresa", filter={"team": "red"}).name == "Teresa Winslade"
    graph.delete(["rival"])
    assert first(graph, "Teresa") == bearer


def test_a_bearer_in_a_hidden_document_is_not_shown(graph):
    graph.add([NOTE, RIVAL])
    assert first(graph, "Teresa").name == "Teresa Okonedo"
    assert first(graph, "Teresa", filter={"team": "red"}).name == "Teresa"
    assert graph.facts(predicate="thanked", filter={"team": "red"}).facts[0].subject == "Teresa"


@pytest.mark.parametrize("short", ["Winslade", "Teresa W", "TeresaW", "TWinslade"])
def test_a_surname_and_a_name_with_an_initial_lead_to_their_bearer(graph, short):
    graph.add([ROSTER, {"id": "b", "text": f"We asked {short} to chair it, and she agreed."}])
    assert first(graph, short).name == "Teresa Winslade"


def test_an_acronym_is_the_name_that_one_document_gives_it(graph):
    graph.add(["We wrote to the Coastal Dues Authority (CDA) in May.", "The fee is set by CDA each year."])
    assert (first(graph, "CDA").name, first(graph, "CDA").passages) == ("Coastal Dues Authority", 2)
    graph.add(["She joined the Chess and Draughts Association (CDA) too."])
    assert "CDA" in [match.name for match in graph.entities("CDA", 3)]


def test_a_place_is_not_the_person_of_that_name(graph):
    graph.add(["We met Victoria Hale there.", "Our office in Victoria opens at eight. Flights to Victoria are dear."])
    assert (first(graph, "Victoria").name, first(graph, "Victoria").type) == ("Victoria", "place")


def test_curation_acts_on_what_is_shown(graph):
    graph.add([NOTE, ROSTER])
    removal = graph.curation.remove_fact("Teresa Winslade", "thanked", "Boris Tarn")
    assert not graph.facts(predicate="thanked").total
    graph.curation.undo(removal.id)
    hiding = graph.curation.hide("Teresa Winslade")
    assert not any("Teresa" in name for name in names(graph))
    graph.delete(["roster"])
    graph.compact()
    assert "Teresa" not in names(graph)
    [hiding] = graph.curation.list()
    assert hiding.names == ["Teresa"]
    graph.curation.undo(hiding.id)
    graph.add([ROSTER])
    graph.curation.split("Teresa Winslade", "Teresa")
    assert first(graph, "Teresa").name == "Teresa"


def test_an_entity_has_one_count_of_passages(graph):
    graph.add(["We saw Blue Anvil there.", "Then blue anvil closed down.", "We paid Blue Anvil."])
    assert first(graph, "Blue Anvil").passages == graph.entity("Blue Anvil").totals["sources"] == 3


@both_stores
def test_a_new_name_survives_indexing_compacting_and_a_filter_until_it_is_undone(graph, no_polling):
    graph.add([NOTE, RIVAL])
    before = list(graph.export())
    statement = graph.curation.rename("Boris Tarn", "B. Tarn-Whitlow")
    graph.delete(["note"])
    graph.add([NOTE])
    graph.compact()
    assert ("Teresa", "thanked", "B. Tarn-Whitlow") in facts(graph)
    for name in ("Boris Tarn", "B. Tarn-Whitlow"):
        match = first(graph, name, filter={"team": "red"})
        assert (match.name, match.aliases) == ("B. Tarn-Whitlow", ["Boris Tarn"])
    graph.curation.undo(statement.id)
    assert list(graph.export()) == before


def test_a_name_is_given_on_the_command_line_and_over_http_unless_it_is_taken(graph, address):
    graph.add([NOTE])
    assert cli("curate", "rename", "Oslo", "Christiania", "--store", address).returncode == 0
    with Served(address, reader="none") as served, Client(served.url, served.key) as client:
        client.curation.rename("Christiania", "CHRISTIANIA")
        assert client.entities("Oslo")[0].name == "CHRISTIANIA"
        for name, message in (("Boris Tarn", "curate merge"), ("?!", "a letter or a digit")):
            with pytest.raises(UsageError, match=message):
                client.curation.rename("Oslo", name)


@pytest.mark.parametrize("pair", [("Saltmouth", "Saltmouth Ropery Works"), ("Osprey board", "OspreyX board")])
def test_a_place_and_its_firm_or_two_models_are_no_synonyms(graph, pair):
    graph.add([f"We looked at the {name} last week." for name in pair])
    assert not [ends for ends in synonyms(graph) if len({name.split()[0] for name in ends} & {"Osprey", "OspreyX"}) > 1]
    assert frozenset(pair) not in synonyms(graph)
