"""The reader with no model."""

import pytest

from support import both_stores, needs_torch

REASON = "The ferry stops in January because ice blocks the narrows."
FERRY = {
    "id": "ferry",
    "title": "The Tarn ferry",
    "text": f"The ferry was bought in 1952. It is painted green. {REASON} Tickets are sold aboard.",
    "metadata": {"team": "red"},
}
FAQ = {
    "id": "faq",
    "text": "We are glad to help.\n\nHow do I renew a mooring permit?\n\nSend form B to the clerk with two stamps.",
    "metadata": {"team": "blue"},
}


@pytest.fixture
def quoting(new_graph):
    graph = new_graph(reader="quote")
    graph.add([FERRY, FAQ])
    return graph


@both_stores
def test_the_sentence_that_answers_is_quoted_and_cited(quoting):
    result = quoting.ask("Why does the ferry stop in January?")
    assert REASON in result.answer
    assert "1952" not in result.answer
    assert (result.citations, result.llm_calls, result.warnings) == ([result.results[0].passage_id], 0, [])
    assert quoting.ask("Why does the ferry stop in January?", filter={"team": "blue"}).status == "abstained"


def test_what_follows_a_question_in_the_text_is_its_answer(quoting):
    assert quoting.ask("How can I renew my mooring permit?").answer == "Send form B to the clerk with two stamps."


def test_it_abstains_where_nothing_matches(quoting):
    assert quoting.ask("Why do volcanoes erupt?").status == "abstained"


@needs_torch
def test_a_day_or_a_release_that_no_document_has_gets_no_answer(quoting):
    quoting.add("On 3 May 2021 the ferry got release 2.0.1 of the chart plotter.")
    for asked, status in (("on 4 May 2021", "abstained"), ("in 2.0.2", "abstained"), ("after 1 May 2021", "answered")):
        result = quoting.ask(f"What plotter did the ferry get {asked}?")
        assert (result.status, "No document has" in (result.reason or "")) == (status, status == "abstained")


def test_a_row_is_quoted_with_its_text_when_another_cell_matches(quoting, tmp_path):
    (tmp_path / "t.csv").write_text("text,customer,kind\nThe gangway was icy.,Nuttall,ice\nCold tea.,Rudkin,food\n")
    quoting.index(tmp_path / "t.csv")
    assert quoting.ask("What did Nuttall write?").answer.startswith("The gangway was icy.")
    assert not any("customer:" in own.text for own in quoting.summarize().sentences)
