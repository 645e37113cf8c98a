import pytest

from overview_support import BEES, DOCUMENTS, OTHER_COMPLAINTS, SUBJECT
from support import both_stores, cli, found, invented_names

COMPLAINTS = "What are the main complaints about the late ferry?"


@both_stores
def test_the_hits_make_different_points_where_flat_search_repeats_the_commonest(village):
    result = village.search(COMPLAINTS, 5)
    assert (result.route, village.route(COMPLAINTS).route) == ("broad", "broad")
    assert set(OTHER_COMPLAINTS) < set(found(result))
    assert not set(OTHER_COMPLAINTS) < set(found(village.search(COMPLAINTS, 5, mode="flat")))
    assert {SUBJECT[id] for id in found(result)} == {"ferry"}
    assert {SUBJECT[id] for id in found(village.search(COMPLAINTS, filter={"on": "bees"}))} == {"bees"}


def test_more_hits_only_add_to_the_first_and_scores_fall(village):
    hits = village.search(COMPLAINTS, 100, mode="broad").results
    assert hits[:3] == village.search(COMPLAINTS, 3, mode="broad").results
    assert len({hit.passage_id for hit in hits}) == len(hits) == len(DOCUMENTS)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize("question", ["What is in here?", "what are these documents about", "Summarise everything."])
def test_a_question_with_no_subject_gets_something_of_each(village, question):
    result = village.ask(question)
    assert result.route == "broad"
    for own in (result, village.search(question, 3)):
        assert {SUBJECT[id] for id in found(own)} == {"bees", "ferry", "tax"}


@pytest.mark.parametrize(
    ("question", "is_broad"),
    [
        ("Tell me all we know about the Revenue Office", True),
        ("Give me an overview of beekeeping", True),
        ("What do customers say about the ferry?", True),
        ("recurring problems with hives", True),
        ("Who complained about the ramp?", False),
        ("What is the main deadline for tax returns?", False),
        ("When are all hives treated?", False),
        ("Which documents must be kept for six years?", False),
        ("varroa mite treatment", False),
    ],
)
def test_auto_goes_broad_by_the_wording(village, question, is_broad):
    assert (village.route(question).route == "broad") == is_broad


def test_a_bare_subject_goes_broad_only_if_many_documents_share_it(graph):
    graph.add({"id": name, "text": f"{name} spoke on harbour dredging costs."} for name in invented_names(20))
    assert graph.route("harbour dredging costs").route == "broad"
    assert graph.route(f"{invented_names(3)[2]} on dredging costs").route != "broad"
    assert graph.route("What does harbour dredging cost?").route != "broad"


def test_ask_lists_cited_points_with_no_model(village, address):
    result = village.ask(COMPLAINTS, mentions=True)
    texts = {hit.passage_id: hit.text for hit in result.results}
    assert all(point.text in texts[point.citations[0]] for point in result.points)
    assert set(OTHER_COMPLAINTS.values()) < {point.text for point in result.points}
    assert sum("late" in point.text for point in result.points) <= 3
    assert not any("tax" in point.text or "hive" in point.text for point in result.points)
    assert result.answer.splitlines() == [f"- {point.text}" for point in result.points]
    assert (result.citations, result.reader, result.llm_calls) == (list(texts), "quote", 0)
    assert f"- {result.points[0].text} [1]" in cli("ask", COMPLAINTS, "--store", address).stdout


def test_a_name_gets_its_profile_and_an_unknown_subject_no_points(village):
    profile = village.summarize(entity="Revenue Office").sentences
    assert village.ask("Tell me all we know about the Revenue Office").points == profile
    result = village.ask("What are the main complaints about parking?")
    assert (result.status, result.reason) == ("abstained", "No passage has a word of the subject.")


def test_the_best_match_comes_first_whatever_it_covers(village):
    assert found(village.search("ferry ramp", 1, mode="broad")) == found(village.search("ferry ramp", 1, mode="flat"))


def test_a_subject_that_one_document_holds_stays_on_the_graph(new_graph):
    graph = new_graph(passage_words=20)
    remarks = [
        f"{name} said that dredging the harbour would cost far more than anyone had planned for."
        for name in invented_names(10)
    ]
    graph.add([{"id": "meeting", "text": "\n\n".join(remarks)}, *BEES])
    question = "Give me an overview of the views on dredging the harbour"
    assert graph.route(question).route != "broad"
    graph.delete(["meeting"])
    graph.add(remarks)
    assert graph.route(question).route == "broad"
