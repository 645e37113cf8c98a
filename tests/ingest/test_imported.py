"""Moving over from HippoRAG, or from any other extractor."""

import json

import pytest

from graphsvc import InputError, SettingsConflictError
from support import ADA, BORIS, cli, exported, facts, write_lines

CHILD, FIRM = ["Ada Quill", "child of", "Boris Tarn"], ["Boris Tarn", "employed by", "Helix Works"]


def write_json(path, value):
    path.write_text(json.dumps(value, indent=2))
    return path


@pytest.mark.parametrize(
    ("corpus", "gold"),
    [
        (
            [{"idx": at, "title": d["title"], "text": d["text"]} for at, d in enumerate([ADA, BORIS])],
            {
                "paragraphs": [
                    {"title": d["title"], "paragraph_text": d["text"], "is_supporting": True} for d in (ADA, BORIS)
                ]
                + [{"title": "Absent", "paragraph_text": "x", "is_supporting": False}]
            },
        ),
        (
            {d["title"]: d["text"].replace(". ", ".| ").split("|") for d in (ADA, BORIS)},
            {"supporting_facts": [["Ada Quill", 0], ["Ada Quill", 1], ["Boris Tarn", 0]]},
        ),
    ],
)
@pytest.mark.slow
def test_hipporags_corpus_triples_and_questions_are_read_without_a_call(
    llm, new_graph, address, tmp_path, corpus, gold
):
    docs = [
        {
            "passage": f"{ADA['title']}\n{ADA['text']}",
            "extracted_entities": ["Kelmouth"],
            "extracted_triples": [CHILD, ["two", "items"]],
        },
        {
            **BORIS,
            "passage": f"{BORIS['title']}\n{BORIS['text']}",
            "extracted_entities": [],
            "extracted_triples": [FIRM],
        },
        {"passage": "Another\ncorpus", "extracted_entities": [], "extracted_triples": [CHILD, FIRM]},
    ]
    triples = write_json(tmp_path / "openie.json", {"docs": docs, "avg_ent_chars": 9})
    done = cli("index", write_json(tmp_path / "corpus.json", corpus), "--triples", triples, "--store", address)
    assert "2 imported triples, 1 malformed triples, 2 unmatched triples" in done.stdout
    graph = new_graph(extractor="auto")
    assert (facts(graph), llm.calls) == ({tuple(CHILD), tuple(FIRM)}, [])
    assert "child of" in [step.via for step in graph.search("Who employed Ada Quill's father?").results[1].path]
    questions = write_json(
        tmp_path / "questions.json", [{"question": "Who employed Ada Quill's father?", "answer": "x", **gold}]
    )
    assert (
        json.loads(cli("eval", questions, "--store", address, "--json").stdout)["modes"]["graph"]["all@5"]["mean"]
        == 100
    )


def test_json_lines_match_by_id_and_other_documents_are_extracted_as_usual(graph, tmp_path):
    corpus = write_lines(tmp_path / "corpus.jsonl", [ADA, BORIS])
    triples = write_lines(tmp_path / "triples.jsonl", [{"id": "ada", "triples": [CHILD, ["Ada Quill", "born", 1815]]}])
    assert graph.index(corpus, triples=triples).usage["passages_extracted"] == 1
    assert facts(graph) >= {tuple(CHILD), ("Boris Tarn", "bred zebrafish in", "Ostrava")}
    assert {row["name"]: row["type"] for row in exported(graph, "mention")}["1815"] == "value"
    assert graph.index(corpus, triples=triples).unchanged == graph.index(corpus).unchanged == 2
    write_lines(triples, [{"id": "ada", "triples": [["Ada Quill", "left", "Kelmouth"]]}])
    assert graph.index(corpus, triples=triples).updated == 1
    assert tuple(CHILD) not in facts(graph)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"id": "ada"}', "entry 1 needs"), ("\n{broken", "line 2: the line is not JSON"), ("[1]", "not an object")],
)
def test_a_bad_file_of_triples_stops_the_job_before_it_starts(graph, store, tmp_path, content, cause):
    (tmp_path / "triples.jsonl").write_text(content)
    with pytest.raises(InputError, match=cause):
        graph.index(write_lines(tmp_path / "corpus.jsonl", [ADA]), triples=tmp_path / "triples.jsonl")
    assert store.head() is None


def test_triples_need_a_collection_of_whole_documents(graph, tmp_path):
    graph.add([ADA])
    with pytest.raises(SettingsConflictError, match="--triples needs 0"):
        graph.index(write_lines(tmp_path / "corpus.jsonl", [ADA]), triples=write_lines(tmp_path / "triples.jsonl", []))
