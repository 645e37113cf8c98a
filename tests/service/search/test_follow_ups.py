"""Questions that lean on earlier ones."""

import pytest

from chat_support import completion
from graphsvc import KnowledgeGraph, UsageError
from support import cli, found

MINUTES = {
    "2019": "Dana Reyes chaired the Harbour Board in 2019. The board bought the Tern Ferry.",
    "2021": "Oskar Lind replaced Dana Reyes in the spring of 2021.",
    "choir": "Mira Holt replaced Petra Vance as the leader of the Kelmouth Choir.",
    "bakery": "Who replaced the ovens? The bakery's owner replaced them herself.",
    "ferry": "The Tern Ferry was launched in 1998. Its captain is Ivo Marsh.",
    "gull": "The Gull Ferry was launched in 2004. Its captain is Lena Frost.",
    "leave": "Parental leave lasts twenty weeks. It can be split into three periods.",
    "invoices": "An invoice can be split into instalments.",
}
CHAIR, FERRY = "Who chaired the Harbour Board?", "When was the Tern Ferry launched?"


@pytest.fixture(scope="module")
def minutes(tmp_path_factory, spacy_pipeline):
    with KnowledgeGraph(tmp_path_factory.mktemp("minutes")) as graph:
        graph.add({"id": id, "text": text} for id, text in MINUTES.items())
        yield graph


@pytest.mark.parametrize(
    ("previous", "question", "carried", "wanted"),
    [
        ([CHAIR], "and who replaced her?", ["Dana Reyes"], "2021"),
        ([CHAIR, "Dana Reyes"], "and who replaced her?", ["Dana Reyes"], "2021"),
        ([FERRY, "1998"], "Who is its captain?", ["Tern Ferry"], "ferry"),
        ([FERRY, "Who is its captain?"], "Who bought it?", ["Tern Ferry"], "2019"),
        ([FERRY], "Who is the captain?", ["Tern Ferry"], "ferry"),
        (["How long is parental leave?"], "Can it be split?", ["parental leave"], "leave"),
    ],
)
def test_a_follow_up_is_searched_with_what_it_leans_on(minutes, previous, question, carried, wanted):
    result = minutes.search(question, 2, previous=previous)
    assert (result.question, result.carried) == (question, carried)
    assert wanted in found(result)


@pytest.mark.parametrize(
    ("previous", "question", "searched"),
    [
        (FERRY, "What about the Gull Ferry?", "When was the Gull Ferry launched?"),
        ("Who chaired the Harbour Board in 2019?", "And in 2021?", "Who chaired the Harbour Board in 2021?"),
        ("Who is the father of Dana Reyes?", "Where does she live?", "Where does Dana Reyes live?"),
        ("Who is the father of Dana Reyes?", "Where does he live?", "Where does the father of Dana Reyes live?"),
        (FERRY, "Is it older than the Gull Ferry?", "Is Tern Ferry older than the Gull Ferry?"),
    ],
)
def test_it_is_written_out_as_a_question_of_its_own(minutes, previous, question, searched):
    assert minutes.search(question, previous=previous).searched_as == searched


@pytest.mark.parametrize(
    "question",
    [
        "Who leads the Kelmouth Choir?",
        "When did Mira Holt take up her post?",
        "How long is parental leave?",
        "What is parental leave, and can it be split?",
        "How long does it take to pay an invoice?",
        "Is there a bakery?",
        "Can an employee split his leave?",
        "Who runs the IT desk?",
        "Which of these choirs is older, the Kelmouth Choir or the Ostby Singers?",
    ],
)
def test_a_change_of_subject_carries_nothing(minutes, question):
    result = minutes.search(question, previous=[FERRY, CHAIR])
    assert (result.carried, result.results) == ([], minutes.search(question).results)


def test_the_passage_that_gave_a_name_comes_after_those_that_answer(minutes):
    result = minutes.search("Did she see the bakery's ovens in the spring?", 2, previous=CHAIR, mode="bm25")
    assert found(minutes.search(result.searched_as, 2, mode="bm25")) == [found(result)[0], "bakery"]
    assert found(result) == ["2021", "2019"]


def test_under_a_filter_no_name_comes_from_another_document(minutes):
    result = minutes.search("and who replaced her?", previous=CHAIR, filter={"id": {"ne": "2019"}})
    assert "Reyes" not in result.searched_as


def test_the_reader_and_the_terminal_get_what_was_carried(minutes, llm):
    store, llm.script = minutes._collection.settings.store, lambda call: completion("Oskar Lind [1]")
    done = cli("ask", "and who replaced her?", "--previous", CHAIR, "--store", store)
    assert "Carried over: Dana Reyes" in done.stdout
    assert "Dana Reyes" in llm.calls[0].message["question"]


def test_an_earlier_question_that_is_no_text_is_refused(minutes):
    with pytest.raises(UsageError):
        minutes.search("Who?", previous=[7])
    assert "carried" not in minutes.search("Who?").to_dict()
