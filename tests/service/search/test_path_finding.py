"""The one thing that is tied to both of two hubs, which no passage names together."""

import pytest

from graphsvc import KnowledgeGraph
from graphsvc.search import revision
from graphsvc.search.graph.tuning import Tuning
from support import found, invented_names

PEOPLE = invented_names(240)
SINGERS, ROWERS = PEOPLE[:120], PEOPLE[120:]
# Each also thanks someone of the other side, so that there are many meetings that mean nothing.
CROWD = [
    *(f"{name} sings in the Harbour Choir. Thanks go to {other}." for name, other in zip(SINGERS, ROWERS, strict=True)),
    *(f"{name} rows for the Tarn Boat Club, and keeps bees." for name in ROWERS),
]
EVIDENCE = [
    {"id": "choir", "text": "Last winter the Harbour Choir welcomed Zofia Wexcombe."},
    {"id": "club", "text": "The oars of the Tarn Boat Club are looked after by Zofia Wexcombe."},
]
QUESTION = "Which singer of the Harbour Choir belongs to the Tarn Boat Club?"


@pytest.fixture(scope="module")
def folder(own_environment, tmp_path_factory):
    with KnowledgeGraph(path := tmp_path_factory.mktemp("hubs"), extractor="names") as graph:
        graph.add([*CROWD, *EVIDENCE])
    return path


@pytest.mark.parametrize("question", [QUESTION, QUESTION.lower()])
@pytest.mark.slow
def test_both_pieces_of_evidence_are_found_and_the_path_shows_who_joins_them(folder, question):
    with KnowledgeGraph(folder) as graph:
        hits = [hit for hit in graph.search(question).results if hit.document_id in ("choir", "club")]
        assert len(hits) == 2
        assert any("Zofia Wexcombe" in [step.name for step in hit.path] for hit in hits)
        assert not {"choir", "club"} <= set(found(graph.search(question, mode="flat")))


def test_a_sum_of_walks_does_not_find_them(folder, monkeypatch):
    monkeypatch.setattr(revision, "Tuning", lambda: Tuning(meeting=0))
    with KnowledgeGraph(folder) as graph:
        assert not {"choir", "club"} <= set(found(graph.search(QUESTION, mode="graph")))


def test_connect_puts_a_member_of_both_before_those_who_are_named_in_passing(folder):
    with KnowledgeGraph(folder) as graph:
        best, second, *_ = graph.connect("Harbour Choir", "Tarn Boat Club").results
    assert (best.entity, [hit.document_id for hit in best.evidence]) == ("Zofia Wexcombe", ["choir", "club"])
    assert best.score > 2 * second.score
