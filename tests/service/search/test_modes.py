import bm25s
import igraph
import numpy as np
import pytest

from graphsvc import UsageError
from graphsvc_core.models.encoders.onnx_embedder import OnnxEmbedder
from graphsvc_core.text.tokens import terms, words
from support import ADA, BORIS, EXAMPLES, cli, exported, found

MODES = ["graph", "flat", "dense", "bm25", "hipporag", "hipporag2"]


@pytest.fixture
def examples(graph):
    graph.index(EXAMPLES / "corpus")
    return graph


def test_bm25_scores_equal_those_of_an_independent_implementation(examples):
    titles = {row["id"]: row["title"] for row in exported(examples, "document")}
    passages = exported(examples, "passage")
    oracle = bm25s.BM25(k1=1.2, b=0.75, method="lucene")
    oracle.index([terms(words(f"{titles[row['document_id']]} {row['text']}")) for row in passages], show_progress=False)
    question = "Which designer grew up among net makers?"  # with no word of an id
    expected = {
        row["id"]: score
        for row, score in zip(passages, oracle.get_scores(terms(words(question))), strict=True)
        if score
    }
    hits = examples.search(question, 100, mode="bm25").results
    assert {hit.passage_id: hit.score for hit in hits} == pytest.approx(expected, rel=1e-4)


def test_dense_finds_a_paraphrase_that_bm25_cannot(examples):
    assert found(examples.search("beekeeper", mode="dense"))[0] == "tobias-quennell"
    result = examples.search("beekeeper", mode="bm25")
    assert (result.results, result.reason) == ([], "No passage holds a word of the question.")


def test_hipporag_sums_the_pagerank_of_each_passages_triples(examples):
    facts, pairs = exported(examples, "fact"), exported(examples, "synonym")
    edges = [(row["subject"], row["object"], 1.0) for row in facts] + [
        (row["first"], row["second"], row["score"]) for row in pairs
    ]
    oracle = igraph.Graph.TupleList(edges, weights=True)
    ranks = oracle.personalized_pagerank(damping=0.5, reset_vertices=["Ilsa Marrowby"], weights="weight")
    rank, expected = dict(zip(oracle.vs["name"], ranks, strict=True)), {}
    for row in facts:
        expected[row["passage_id"]] = expected.get(row["passage_id"], 0) + rank[row["subject"]] + rank[row["object"]]
    hits = examples.search("What did Ilsa Marrowby design?", 2, mode="hipporag").results
    assert {hit.document_id for hit in hits} == {"ilsa-marrowby", "corpus/ships/grey-petrel.md"}
    assert [hit.score for hit in hits] == pytest.approx([expected[hit.passage_id] for hit in hits], rel=1e-4)


def test_hipporag2_reaches_a_second_hop_that_dense_misses(examples):
    question = "Who founded the company that built the Winter Heron?"
    assert "orlock-slipway-company" in found(examples.search(question, mode="hipporag2"))
    assert "orlock-slipway-company" not in found(examples.search(question, mode="dense"))


def test_fact_vectors_are_made_once_and_only_when_asked_for(new_graph, store, monkeypatch):
    new_graph().add([ADA])
    new_graph().search("Ada")
    assert not list(store.cache_dir.glob("fact-vectors*"))
    new_graph().search("Ada", mode="hipporag2")
    new_graph().add([{"text": "Helix Works bought Blue Anvil."}])
    encoded, encode = [], OnnxEmbedder.embed
    monkeypatch.setattr(OnnxEmbedder, "embed", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    new_graph().search("Ada", mode="hipporag2")
    assert encoded == ["Ada", "helix works bought blue anvil"]


@pytest.mark.parametrize("mode", MODES)
def test_an_empty_collection_gives_no_results_and_the_reason(graph, mode):
    graph.add([])
    result = graph.search("Ada", mode=mode)
    assert (result.results, result.reason) == ([], "The collection holds no passages.")


@pytest.mark.parametrize(
    ("mode", "reason"), [("graph", "no entities"), ("hipporag", "no entity"), ("hipporag2", "no facts")]
)
def test_a_graph_with_nothing_in_it_gives_flat_results_and_the_reason(graph, mode, reason):
    graph.add([{"id": "a", "text": "the whale sleeps."}, {"id": "b", "text": "bread needs yeast."}])
    result = graph.search("whale", mode=mode)
    assert (found(result)[0], result.route) == ("a", "flat")
    assert reason in result.reason


def test_a_question_with_no_entity_still_gets_results_and_the_reason(graph):
    graph.add([ADA, BORIS])
    result = graph.search("who bred fish")
    assert found(result)[0] == "boris"
    assert "no known entity" in result.reason


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("question", ["?", "the", "\0", "Ada Quill " * 1000, "A B C D E F G", "🙂"], ids=range(6))
def test_odd_questions_give_ordered_finite_scores(graph, mode, question):
    graph.add([ADA, BORIS, {"title": "Only a title", "text": ""}, {"text": "..."}])
    scores = [hit.score for hit in graph.search(question, 50, mode=mode).results]
    assert np.isfinite(scores).all()
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"question": " \n"}, "empty"),
        ({"question": "x" * 10_001}, "longer"),
        ({"question": None}, "string"),
        ({"k": 0}, "k must"),
        ({"mode": "best"}, "no mode"),
    ],
)
def test_a_bad_request_is_refused(graph, arguments, cause):
    with pytest.raises(UsageError, match=cause):
        graph.search(**{"question": "Ada", **arguments})


def test_that_a_question_has_no_entity_is_shown_only_on_request(graph, address):
    graph.add([ADA, BORIS])
    plain, explained = (cli("search", "who bred fish", "--store", address, *flag) for flag in ([], ["--explain"]))
    assert ("no known entity" in plain.stderr, "no known entity" in explained.stderr) == (False, True)
