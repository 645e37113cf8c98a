"""A question's kind is told by its meaning, and not by one of its words."""

import pytest

from graphsvc import KnowledgeGraph
from support import found

DOCUMENTS = {
    "note-2": ("NOTE 2: Boat fuel", "The launches run on diesel, which is bought from Tarn Oil."),
    "note-6": ("NOTE 6: Boat fuel", "This note replaces NOTE 2. The launches run on batteries, charged at the quay."),
    "keys": ("Keys", "Main gate key requests are signed by Odile Brandt."),
    "north": ("Harlingen depot", "The Harlingen depot is run by Petra Vance."),
    "south": ("Leeds depot", "The Leeds depot is run by Ivo Marsh."),
    "stock": ("Stock", "Counting the stock is compulsory each spring."),
}
DEPOT = "Who runs the Harlingen depot?"


@pytest.fixture(scope="module")
def harbour(own_environment, tmp_path_factory):
    with KnowledgeGraph(tmp_path_factory.mktemp("harbour"), extractor="names") as graph:
        graph.add({"id": id, "title": title, "text": text} for id, (title, text) in DOCUMENTS.items())
        yield graph


@pytest.mark.parametrize(
    ("question", "document"),
    [
        ("Which fuel is used to run the launches?", "note-6"),
        ("What do the old wooden launches run on?", "note-6"),
        ("What did the launches run on before we switched?", "note-2"),
        ("launch fuel back in the day", "note-2"),
        ("Who signs main gate key requests?", "keys"),
    ],
)
def test_one_word_does_not_make_a_question_past_or_broad(harbour, question, document):
    result = harbour.search(question)
    assert (found(result)[0], result.route != "broad") == (document, True)


@pytest.mark.parametrize("question", ["Likewise for Leeds?", "and Leeds", "Same question, Leeds"])
def test_a_fragment_asks_the_earlier_question_again(harbour, question):
    result = harbour.search(question, previous=DEPOT)
    assert (found(result)[0], "Harlingen" in result.searched_as) == ("south", False)


@pytest.mark.parametrize("question", ["Is it compulsory to count the stock?", "Which stock is counted this spring?"])
def test_a_question_that_stands_alone_is_not_rewritten(harbour, question):
    result = harbour.search(question, previous=DEPOT)
    assert (result.searched_as, found(result)[0]) == (question, "stock")


def test_an_earlier_question_on_the_same_subject_breaks_a_tie(harbour):
    question = "Who is the manager that runs a depot?"
    for place, document in (("Harlingen", "north"), ("Leeds", "south")):
        result = harbour.search(question, mode="flat", previous=f"Where is the {place} depot?")
        assert (found(result)[0], bool(result.carried)) == (document, True)
