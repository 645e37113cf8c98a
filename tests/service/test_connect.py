"""Looking at one entity, and at what joins two."""

from itertools import pairwise

import pytest

from graphsvc import NotFoundError, UsageError
from support import ADA, BORIS, both_stores, cli, exported, invented_names

CHAIN = [{"id": str(at), "text": f"{a} wrote to {b}."} for at, (a, b) in enumerate(pairwise(invented_names(7)))]


@both_stores
def test_an_entity_shows_its_neighbours_facts_and_sources_by_page(graph):
    graph.add([ADA, BORIS])
    boris = graph.entity("boris tarn")
    assert boris == graph.entity(boris.id) == graph.entity("Tarn")
    assert {neighbour.name for neighbour in boris.neighbours} >= {"Ada Quill", "Ostrava"}
    assert ("Ada Quill", "was daughter of", "ada") in [(f.subject, f.predicate, f.document_id) for f in boris.facts]
    assert [(source.document_id, source.about) for source in boris.sources] == [("boris", True), ("ada", False)]
    page = graph.entity(boris.id, limit=1, offset=1)
    assert (page.sources, page.neighbours, page.totals) == (boris.sources[1:], boris.neighbours[1:2], boris.totals)
    assert [document.id for document in graph.documents(after="ada").documents] == ["boris"]


@pytest.mark.parametrize("distance", [1, 2, 3, 4, 5])
def test_two_entities_are_joined_by_stored_links_through_up_to_four_passages(graph, distance):
    graph.add(CHAIN)
    names = invented_names(7)
    joins = graph.connect(names[0], names[distance]).results
    assert [[hit.document_id for hit in join.evidence] for join in joins] == [list("0123")[:distance]] * (distance < 5)
    mentions = {frozenset((row["passage_id"], row["entity_id"])) for row in exported(graph, "mention")}
    for join in joins:
        assert [step.name for step in join.path[::2]] == names[: distance + 1]
        assert all(frozenset((a.id, b.id)) in mentions for a, b in pairwise(join.path))
        assert (join.entity in names[1:distance]) if distance > 1 else join.entity is None


def test_a_rare_go_between_ranks_above_a_hub(graph):
    crowd = [f"{name} was born in Kelmouth." for name in [*invented_names(20), "Ada Quill", "Boris Tarn"]]
    graph.add([*crowd, "Ada Quill hired Zed Varga.", "Zed Varga sued Boris Tarn."])
    assert [join.entity for join in graph.connect("Ada Quill", "Boris Tarn").results] == ["Zed Varga", "Kelmouth"]


def test_the_command_prints_the_way_and_an_unknown_or_repeated_name_is_refused(graph, address):
    graph.add([ADA, BORIS])
    shown = cli("connect", "Kelmouth", "Ostrava", "--store", address).stdout
    assert shown.startswith("1. through Boris Tarn\n")
    assert f"boris: {BORIS['text']}" in shown
    with pytest.raises(NotFoundError, match="Nobody"):
        graph.connect("Ada Quill", "Nobody")
    with pytest.raises(UsageError, match="one entity"):
        graph.connect("Ada Quill", "ADA QUILL")
