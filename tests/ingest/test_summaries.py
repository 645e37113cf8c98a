import pytest

from chat_support import completion, sensible
from graphsvc import KnowledgeGraph, UsageError
from support import ADA, both_stores, exported, invented_names, names, write_lines

pytestmark = both_stores

SENTENCES = [
    f"{name} counted the eels of the estuary and wrote the figure down with care." for name in invented_names(60)
]
REPORT = {
    "id": "report",
    "title": "Eel Survey",
    "text": "\n\n".join(f"# Part {at}\n\n{' '.join(SENTENCES[at::3])}" for at in range(3)),
}
WHOLE = "Overall the fishery is in decline, says Invented Person."


@pytest.fixture
def graph(llm, new_graph):
    llm.script = lambda call: completion({"summary": WHOLE}) if "summaries" in call.message else sensible(call)
    return new_graph()


def test_a_question_about_the_whole_lands_on_a_marked_summary_that_links_to_what_it_covers(llm, graph, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [REPORT, ADA])
    graph.index(path)
    own = sorted(
        (row for row in exported(graph, "passage") if row["document_id"] == "report"), key=lambda row: row["start"]
    )
    assert graph.estimate(path, summaries=True).llm_calls == 4
    usage = graph.index(path, summaries=True).usage
    assert (usage["llm_calls"], usage["passages_extracted"]) == (4, 0)
    assert len(llm.calls[-1].message["summaries"]) == 3
    hit = graph.search("Is the fishery declining overall?").results[0]
    assert (hit.summary, hit.text, hit.document_id, hit.covers) == (True, WHOLE, "report", [row["id"] for row in own])
    sections = [row["covers"] for row in exported(graph, "passage") if row["summary"] and row["text"] != WHOLE]
    assert sorted(id for covers in sections for id in covers) == sorted(hit.covers)
    assert "Invented Person" not in names(graph)
    assert graph.index(path, summaries=True).unchanged == graph.index(path).unchanged == 2


def test_summaries_survive_a_copy_and_a_rebuild_and_go_with_their_document(graph, tmp_path):
    graph.add([REPORT], summaries=True)
    graph.copy(tmp_path / "backup")
    with KnowledgeGraph(tmp_path / "backup") as backup:
        assert list(backup.export()) == list(graph.export())
    before = exported(graph, "passage")
    graph.rebuild(extractor="llm")
    assert exported(graph, "passage") == before
    graph.delete("report")
    assert list(graph.export()) == []


def test_an_edit_summarises_only_its_section_again(graph):
    graph.add([REPORT], summaries=True)
    edited = {**REPORT, "text": REPORT["text"].replace("# Part 2", "# Last part")}
    assert graph.add([edited], summaries=True).usage["llm_calls"] == 2


def test_a_failed_summary_leaves_the_document_indexed_and_is_retried(llm, graph):
    script, llm.script = llm.script, lambda call: completion("")
    assert [failure.code for failure in graph.add([REPORT], summaries=True).failed] == ["summary_failed"]
    assert graph.stats().passages > 0
    llm.script = script
    assert graph.add([REPORT], summaries=True).usage["llm_calls"] == 4


def test_summaries_need_an_llm(new_graph):
    with pytest.raises(UsageError, match="--summaries needs an LLM"):
        new_graph().add([REPORT], summaries=True)
