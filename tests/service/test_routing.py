import json
import subprocess
import sys

import pytest

from chat_support import completion
from graphsvc import InputError, KnowledgeGraph, NotFoundError, UsageError
from graphsvc.training.router.rows import read_outcomes, read_table
from support import ADA, BORIS, EXAMPLES, PETREL, both_stores, cli, found, invented_names, needs_torch, write_lines

ONE_HOP = "who commanded the lantern maid"
WORLDLY = "Muscat is the capital of which country?"


@pytest.fixture(scope="module")
def example(example_store):
    with KnowledgeGraph(example_store) as graph:
        yield graph


@pytest.fixture(scope="module")
def eager_router(tmp_path_factory):
    """One that has seen retrieval gain nothing. It is trained with no collection, so it goes into a file."""
    folder = tmp_path_factory.mktemp("router")
    rows = [
        {
            "question": f"Who is {name}?" + " Why?" * (at % 3),
            "correct_with_retrieval": 1,
            "correct_without_retrieval": 1,
        }
        for at, name in enumerate(invented_names(30))
    ]
    done = cli("train", "router", "--outcomes", write_lines(folder / "o.jsonl", rows), "--without", "type", cwd=folder)
    assert "Set GRAPHSVC_ROUTER" in done.stdout, done.stderr
    assert not (folder / "graphsvc-data").exists()
    return folder / "graphsvc-router.npz"


def test_auto_is_the_default_and_gives_what_its_route_gives(example):
    result = example.search(PETREL)
    assert (result.mode, result.route) == ("auto", "graph")
    assert result.results == example.search(PETREL, mode="graph").results
    assert result.features == example.route(PETREL).features
    assert "features" not in example.search(PETREL, mode="graph").to_dict()


def test_case_and_the_question_mark_change_no_feature(example):
    for line in (EXAMPLES / "questions.jsonl").read_text().splitlines():
        question = json.loads(line)["text"]
        variants = question, question.lower().rstrip("?"), question.upper(), question.replace("?", " ?")
        routes = [example.route(variant, allow_direct=True) for variant in variants]
        assert all((other.route, other.features) == (routes[0].route, routes[0].features) for other in routes)


@pytest.mark.slow
def test_route_needs_no_store_and_loads_nothing_heavy(tmp_path):
    script = "import sys, graphsvc; graphsvc.KnowledgeGraph().route('Why?'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path).stdout.split()
    assert "graphsvc_router.policy" in loaded
    assert not {"sklearn", "torch", "spacy", "httpx2"} & set(loaded)
    queries = write_lines(tmp_path / "q.jsonl", [{"id": "a", "text": PETREL}, {"id": "b", "text": " "}])
    done = cli("route", "--queries", queries, "--json", cwd=tmp_path)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, first["id"], first["route"], "error" in second) == (3, "a", "graph", True)
    assert first["features"]["context.best_score"] is None
    assert [path.name for path in tmp_path.iterdir()] == ["q.jsonl"]
    with pytest.raises(NotFoundError):
        KnowledgeGraph(tmp_path, "mistyped").route("Why?")


@pytest.mark.slow
def test_direct_must_be_allowed_and_is_not_taken_for_what_only_the_corpus_knows(
    example_store, eager_router, llm, monkeypatch
):
    monkeypatch.setenv("GRAPHSVC_ROUTER", str(eager_router))
    llm.script = lambda call: completion("Oman")
    with KnowledgeGraph(example_store) as graph:
        assert graph.route(WORLDLY).route != "direct"
        assert graph.route(WORLDLY, allow_direct=True, filter={"source": "corpus"}).route != "direct"
        assert graph.route("How many staff do we have?", allow_direct=True).route != "direct"
        for question in (PETREL, ONE_HOP, "How many kids does Ilsa have?", "How many people work at Tidewater?"):
            assert "the collection knows" in graph.route(question, allow_direct=True).reason
        assert llm.calls == []
        result = graph.ask(WORLDLY, allow_direct=True)
        assert (result.route, result.answer, result.results, result.retrieval_calls) == ("direct", "Oman", [], 0)
        assert not any(name.startswith("type.") for name in result.features)

        llm.script = lambda call: completion(f"{next(iter(call.passages))} [1]" if call.passages else "unanswerable")
        result = graph.ask(WORLDLY, allow_direct=True)
        assert (result.answer, result.llm_calls, len(found(result))) == (result.results[0].title, 2, 5)
        with pytest.raises(UsageError, match="Only the router"):
            graph.ask(WORLDLY, mode="flat", allow_direct=True)


@pytest.mark.slow
def test_ratings_are_stored_resumed_and_vouch_for_a_name(graph, new_graph, address, llm, eager_router, monkeypatch):
    names = invented_names(25)
    graph.add([{"id": name, "title": name, "text": f"{name} rowed."} for name in names])

    def rate(call):
        return completion({"ratings": [90 * (name == names[0]) for name in call.message["names"].values()]})

    llm.script = lambda call: rate(call) if len(call.message["names"]) == 20 else completion({"ratings": [1]})
    done = cli("train", "knowledge", "--store", address, "--json")
    assert (done.returncode, json.loads(done.stdout)["rated"]) == (3, 20)
    llm.script, llm.calls = rate, []
    assert "Rated 5 names; 20 were rated before" in cli("train", "knowledge", "--store", address).stdout
    assert len(llm.calls) == 1
    monkeypatch.setenv("GRAPHSVC_ROUTER", str(eager_router))
    known, unknown = (new_graph().route(f"Who is {name}?", allow_direct=True) for name in names[:2])
    assert (known.route, known.features["knowledgability.rating_max"]) == ("direct", 90)
    assert (unknown.route != "direct", unknown.features["knowledgability.rating_max"]) == (True, 0)


@both_stores
@pytest.mark.slow
def test_a_router_is_trained_from_questions_and_travels_with_its_collection(graph, address, tmp_path):
    names = invented_names(32)
    graph.add([{"id": name, "title": name, "text": f"{name} has boat {at}."} for at, name in enumerate(names)])
    rows = [{"question": f"Which boat has {name}?", "answers": [f"boat {at}"]} for at, name in enumerate(names)]
    (views := tmp_path / "views.csv").write_text(f'Name;Views\n{names[0].replace(" ", "_")};"9.999"\n')
    options = "--views", views, "--plot", tmp_path / "p.svg", "--store", address, "--json"
    done = cli("train", "router", write_lines(tmp_path / "q.jsonl", rows), *options)
    report = json.loads(done.stdout)["decisions"]["graph"]
    assert (report["always"], report["never"], report["as_set"]["skipped"]) == (100, 100, 100)
    assert "oracle" in (tmp_path / "p.svg").read_text()
    write_lines(tmp_path / "c.jsonl", [{**row, "gold": [name]} for row, name in zip(rows, names, strict=True)] * 2)
    warnings = cli("calibrate", tmp_path / "c.jsonl", "--store", address).stderr
    assert "32 questions repeat others" in warnings
    assert "32 of these questions trained the router" in warnings
    graph.copy(tmp_path / "copy")
    with KnowledgeGraph(tmp_path / "copy") as copy:
        result = copy.search(f"Who is the father of the maker of the boat of {names[0]}?")
        assert result.results == copy.search(result.question, mode="flat").results
    assert (result.route, result.features["popularity.views_max"]) == ("flat", 4)


@pytest.mark.slow
def test_with_a_reader_the_direct_route_is_labelled_too(graph, address, llm, tmp_path):
    graph.add([ADA, BORIS])
    rows = [
        {"question": f"Where did {name} live" + " then" * (at % 2), "answer": "Kelmouth"}
        for at, name in enumerate(invented_names(30))
    ]
    llm.script = lambda call: completion("Kelmouth" if call.passages or "then" in call.message["question"] else "Oslo")
    done = cli("train", "router", write_lines(tmp_path / "q.jsonl", rows), "--answers", "--store", address, "--json")
    report = json.loads(done.stdout)["decisions"]["retrieval"]
    assert (report["always"], report["never"], report["as_set"]["skipped"], len(llm.calls)) == (100, 50, 50, 90)


@needs_torch
def test_a_cross_encoder_judges_the_flat_results(example_store, tmp_path, monkeypatch):
    from graphsvc_router.policy import Router

    (tmp_path / "r.npz").write_bytes(Router({}, cross_encoder="cross-encoder/ms-marco-MiniLM-L6-v2").to_bytes())
    monkeypatch.setenv("GRAPHSVC_ROUTER", str(tmp_path / "r.npz"))
    with KnowledgeGraph(example_store) as graph:
        near, far = (graph.route(text).features["context.cross_encoder_max"] for text in (ONE_HOP, WORLDLY))
    assert near > 0 > far


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (read_outcomes, '{"question": "Why?"}', "line 1 has neither correct_with_graph"),
        (read_outcomes, '{"question": "Why?", "correct_with_graph": 7}', "not true, false or a share"),
        (lambda path: read_table(path, "views"), '{"name": "Oslo", "views": -1}', "not a count"),
        (lambda path: read_table(path, "views"), '{"name": "Oslo", "hits": 1}', "The fields are: name, views"),
    ],
)
def test_a_bad_training_file_is_refused_with_the_cause(tmp_path, read, text, cause):
    (tmp_path / "f.jsonl").write_text(text + "\n")
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "f.jsonl")


def test_training_without_scikit_learn_names_the_extra(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(UsageError, match="extra `research`"):
        graph.train_router(EXAMPLES / "questions.jsonl")
