"""Python, the client, the command line and HTTP offer the same things under the same names."""

import inspect
import json
from unittest.mock import create_autospec

import pytest
import typer.main

from graphsvc import Client, KnowledgeGraph, NotFoundError, UsageError
from graphsvc.api.http.schemas import AskRequest, RouteRequest, SearchRequest, UploadForm
from graphsvc.cli.main import app
from graphsvc.options.declaring import declared
from graphsvc.options.files import UploadOptions
from graphsvc.options.search import AskOptions, RouteOptions, SearchOptions
from support import ADA, BORIS, EXAMPLES, both_stores, cli, found

QUESTIONS = EXAMPLES / "questions.jsonl"
TEAMS = [
    {**ADA, "team": "Red", "tags": ["a", "b"]},
    {**BORIS, "team": "red", "tags": ["a"]},
    {"id": "memo", "text": "Boris Tarn owes money to Zofia Wexcombe.", "team": "blue"},
]


@pytest.mark.parametrize(
    ("name", "record", "body"),
    [
        ("search", SearchOptions, SearchRequest),
        ("ask", AskOptions, AskRequest),
        ("route", RouteOptions, RouteRequest),
        ("index", UploadOptions, UploadForm),
    ],
)
def test_each_surface_has_every_option_with_its_default(name, record, body):
    surfaces = [
        *(
            {p.name: p.default for p in inspect.signature(getattr(kind, name)).parameters.values()}
            for kind in (KnowledgeGraph, Client)
        ),
        {flag.name: flag.default for flag in typer.main.get_command(app).commands[name].params},
        {key: field.default for key, field in body.model_fields.items()},
    ]
    for surface in surfaces:
        assert {own.name: own.default for own in declared(record)}.items() <= surface.items()


@pytest.mark.parametrize("kind", [KnowledgeGraph, Client])
def test_both_classes_can_be_mocked_and_the_mock_knows_their_arguments(kind):
    mock = create_autospec(kind, instance=True)
    mock.search("Who?", 3, mode="flat")
    mock.search.assert_called_once_with(question="Who?", k=3, mode="flat")
    with pytest.raises(TypeError):
        mock.search("Who?", depth=3)


def test_many_questions_give_the_results_of_each_and_a_bad_one_is_named(graph):
    graph.add([ADA, BORIS])
    assert list(map(found, graph.search_many(iter(["zebrafish", "Kelmouth"]), 1))) == [["boris"], ["ada"]]
    with pytest.raises(UsageError, match="question at 1 is empty"):
        graph.search_many(["zebrafish", " "])
    with pytest.raises(UsageError, match="use `search`"):
        graph.search_many("zebrafish")


@both_stores
def test_documents_are_filtered_paged_and_counted(graph):
    graph.add(TEAMS)
    assert (graph.documents(limit=1).total, graph.documents(count_by="Team").counts) == (3, {"Red": 2, "blue": 1})
    first = graph.documents(filter={"team": "red"}, limit=1, count_by="tags")
    assert (first.documents[0].id, first.total, first.counts) == ("ada", 2, {"a": 2, "b": 1})
    last = graph.documents(filter={"team": "red"}, after=first.next)
    assert (last.documents, last.next) == (graph.documents().documents[1:2], None)
    assert graph.documents(filter={"team": "green"}).to_dict() == {"documents": [], "next": None, "total": 0}


def test_under_a_filter_an_entity_shows_nothing_of_other_documents(graph):
    graph.add(TEAMS)
    assert "Wexcombe" in json.dumps(graph.entity("Boris Tarn").to_dict())
    assert "Wexcombe" not in json.dumps(graph.entity("Boris Tarn", filter={"team": "red"}).to_dict())
    assert graph.entities("Zofia Wexcombe", filter={"team": "red"}) == []
    with pytest.raises(NotFoundError):
        graph.entity("Zofia Wexcombe", filter={"team": "red"})


@pytest.mark.slow
def test_the_commands_entity_and_documents_print_what_python_gives(graph, address):
    graph.add(TEAMS)
    counted = cli("documents", "--filter", "team=red", "--count-by", "tags", "--store", address, "--json")
    assert json.loads(counted.stdout) == graph.documents(filter={"team": "red"}, count_by="tags").to_dict()
    assert "bred zebrafish" in cli("documents", "boris", "--store", address).stdout
    shown = cli("entity", "boris tarn", "--filter", "team=blue", "--store", address).stdout
    assert "Zofia Wexcombe" in shown
    assert "Ostrava" not in shown


def test_python_evaluates_and_calibrates(graph):
    graph.index(EXAMPLES / "corpus")
    measured = graph.evaluate(QUESTIONS).to_dict()
    assert measured["questions"] == 5
    assert measured["modes"]["graph"]["all@5"]["mean"] > measured["modes"]["flat"]["all@5"]["mean"]
    assert graph.calibrate(QUESTIONS).best_level == {"passages": 0.833}
    assert graph.search("Who built the Winter Heron?", coverage=0.8).coverage.valid
    assert graph.evaluate(QUESTIONS, coverage=0.8).modes["auto"][0].coverage.mean == 100
    with pytest.raises(UsageError, match="DATASET or --outcomes"):
        graph.train_router()
