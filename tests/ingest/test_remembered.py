"""What one run says outlasts it."""

import pytest

from graphsvc import UsageError
from support import both_stores, cli, exported, facts, texts, write_files, write_lines

FILES = {"a.txt": "Ada Quill rows.", "sub/t.csv": "seat,text\n7,Boris Tarn steers.\n"}


def metadata(graph):
    return {row["id"]: row["metadata"] for row in exported(graph, "document")}


@both_stores
def test_options_are_kept_until_they_are_unset(graph, tmp_path):
    docs = write_files(tmp_path / "docs", FILES)
    graph.index(docs, metadata={"team": "red"}, id_prefix="x-", id_field="seat")
    graph.index(docs / "sub", metadata={"deck": "aft"})
    result = graph.index(write_files(docs, {"b.txt": "Cyra Drabble swims."}), sync=True)
    assert (result.added, result.unchanged) == (1, 2)
    red = {"team": "red"}
    assert metadata(graph) == {"x-docs/a.txt": red, "x-docs/b.txt": red, "x-7": {**red, "deck": "aft"}}
    graph.index(docs, unset=["id-prefix", "metadata.team"])
    assert metadata(graph) == {"docs/a.txt": {}, "docs/b.txt": {}, "7": {"deck": "aft"}}


@pytest.mark.slow
def test_the_command_unsets_and_names_what_it_can_unset(graph, address, tmp_path):
    graph.index(docs := write_files(tmp_path / "docs", {"a.txt": "Ada rows."}), metadata={"team": "red"})
    assert cli("index", docs, "--unset", "metadata", "--store", address).returncode == 0
    assert metadata(graph) == {"docs/a.txt": {}}
    with pytest.raises(UsageError, match=r"metadata\.KEY, not 'team'"):
        graph.index(docs, unset="team")


@both_stores
@pytest.mark.slow
def test_summaries_go_on_being_made_until_they_are_unset(llm, new_graph, tmp_path, monkeypatch):
    text = " ".join(f"Ada Quill rowed boat {number} round the harbour wall." for number in range(150))
    graph, docs = new_graph(), write_files(tmp_path / "docs", {"a.txt": text})
    graph.index(docs, summaries=True)
    graph.index(write_files(docs, {"b.txt": text.replace("Ada Quill", "Boris Tarn")}))
    assert {row["document_id"] for row in exported(graph, "passage") if row["summary"]} == set(texts(graph))
    monkeypatch.delenv("GRAPHSVC_LLM_MODEL")
    monkeypatch.delenv("GRAPHSVC_LLM_URL")
    graph = new_graph()
    assert graph.index(docs).unchanged == 2
    with pytest.raises(UsageError, match="--unset summaries"):
        graph.index(write_files(docs, {"c.txt": "Short."}))
    graph.index(docs, unset="summaries")
    assert not any(row["summary"] for row in exported(graph, "passage"))


@both_stores
def test_a_second_vocabulary_joins_the_first_and_a_changed_one_replaces_itself(graph, tmp_path):
    def labels():
        return {(row["name"], row["label"]) for row in exported(graph, "mention") if row["label"]}

    lists = {"drugs.csv": "name,type\naspirin,drug\n", "parts.csv": "name,type\nknee,part\n"}
    docs = write_files(tmp_path / "docs", {"a.txt": "She took aspirin for her knee and her hip.", **lists})
    graph.index(docs / "a.txt", vocabulary=docs / "drugs.csv")
    graph.index(docs, vocabulary=docs / "parts.csv")
    assert (labels(), set(texts(graph))) == ({("aspirin", "drug"), ("knee", "part")}, {"docs/a.txt"})
    graph.index(write_files(docs, {"parts.csv": "name,type\nhip,part\n"}), vocabulary=docs / "parts.csv")
    assert labels() == {("aspirin", "drug"), ("hip", "part")}
    graph.index(docs / "a.txt", unset="vocabulary")
    assert labels() == set()


@both_stores
def test_imported_triples_outlast_a_rebuild_and_new_metadata_but_not_their_text(llm, new_graph, tmp_path):
    corpus = write_lines(tmp_path / "c.jsonl", [{"id": "a", "text": "Ada Quill met Boris Tarn."}])
    triples = write_lines(tmp_path / "t.jsonl", [{"id": "a", "triples": [["Ada Quill", "outwitted", "Boris Tarn"]]}])
    graph, imported = new_graph(), {("Ada Quill", "outwitted", "Boris Tarn")}
    graph.index(corpus, triples=triples)
    for step in (
        lambda: graph.rebuild(extractor="llm"),
        lambda: graph.index(corpus, metadata={"a": "b"}, id_prefix="x-"),
        lambda: graph.rebuild(extractor="names"),
    ):
        step()
        assert facts(graph) == imported
    graph.index(write_lines(corpus, [{"id": "a", "text": "Ada Quill paid Boris Tarn."}]))
    assert facts(graph) == {("Ada Quill", "paid", "Boris Tarn")}
