"""Questions follow references, and the current document comes before the one that it replaced."""

import pytest

from graphsvc_router.policy import Router
from support import both_stores, found

RULES = [
    ("RULE 1: Mooring", "Boats moor bow first, and pay the mooring fee in coin at the harbour office.", {"year": 2009}),
    ("RULE 4: Berths", "This rule replaces RULE 1. Berths are paid for by cheque.", {"year": 2015}),
    ("RULE 9: Quay charges", "This rule supersedes RULE 4. Charges are settled by card.", {"year": 2021}),
    ("RULE 6: Night lights", "This rule depends on RULE 7. Masts carry a white lantern after dusk.", {}),
    ("RULE 7: Oil", "Only colza may be stored aboard.", {}),
    *(
        (f"RULE {20 + at}: {own}", f"{own} are paid for at the office, after dusk.", {})
        for at, own in enumerate(["Nets", "Oars"])
    ),
]


@pytest.fixture
def rules(graph):
    graph.add(
        {"id": title.split()[1][:-1], "title": title, "text": text, "metadata": own} for title, text, own in RULES
    )
    return graph


@both_stores
def test_the_last_of_a_line_of_documents_comes_first_with_the_path_to_it(rules):
    question = "How is the mooring fee paid?"
    current, *others = rules.search(question).results
    assert (current.document_id, current.path[-1].edge) == ("9", "reference")
    assert "1" in [hit.document_id for hit in others]
    assert found(rules.search(question, 1, filter={"year": {"lt": 2020}})) == ["4"]
    assert found(rules.search(question, 1, filter={"year": 2009})) == ["1"]


@pytest.mark.parametrize(
    "question",
    [
        "How was the mooring fee originally paid?",
        "How does RULE 1 say to pay?",
        "How was the mooring fee paid in 2009?",
    ],
)
def test_a_question_that_asks_for_the_old_document_gets_it(rules, question):
    assert found(rules.search(question, 1)) == ["1"]


@pytest.mark.parametrize(
    ("question", "expected", "via"),
    [
        ("Which rule did the one on settling charges by card replace?", ["9", "4"], "replaces"),
        ("What does the rule about lanterns on masts depend on?", ["6", "7"], "requires"),
        ("What took the place of the rule that boats moor bow first?", ["1", "4"], "is replaced by"),
    ],
)
def test_a_question_follows_the_reference_that_it_describes(rules, question, expected, via):
    result = rules.search(question, 2)
    assert (found(result), result.results[1].path[-1].via) == (expected, via)


def test_a_router_that_would_skip_the_graph_does_not_skip_these_rules(rules, monkeypatch):
    monkeypatch.setattr(Router, "_skips", lambda *_: True)
    assert found(rules.search("How is the mooring fee paid?", 1)) == ["9"]
    assert rules.search("How are nets paid for?", filter={"id": "20"}).route == "flat"


@pytest.fixture
def policies(new_graph):
    (graph := new_graph("policies", reader="quote")).add(
        {"id": id, "title": f"Fuel Policy {year}", "text": f"{more} The daily fuel allowance is {litres} litres."}
        for id, year, litres, more in (
            ("a", 2018, 40, ""),
            ("b", 2020, 55, "This policy supersedes the Fuel Policy 2018."),
        )
    )
    return graph


def test_an_answer_is_from_the_current_document_unless_the_old_one_is_named_by_its_year(policies):
    for question in ("What is the daily fuel allowance?", "Give me an overview of the fuel allowance"):
        answer = policies.ask(question).answer
        assert ("55" in answer, "40" in answer) == (True, False)
    assert found(policies.search("the allowance in Fuel Policy 2018", 1)) == ["a"]
    assert "40" in policies.ask("What was the daily fuel allowance in 2018?").answer
    assert len(policies.ask("How has the daily fuel allowance changed?").context) == 2


@pytest.mark.parametrize(("text", "metadata"), [("", {"Status": "Rejected"}), ("**Status:** draft\n\n", {})])
def test_a_proposal_that_was_not_adopted_supersedes_nothing(rules, text, metadata):
    rules.add({"id": "11", "title": "RULE 11: Gas", "text": f"{text}This rule replaces RULE 7.", "metadata": metadata})
    [hit] = rules.search("What may be stored aboard?", 1).results
    assert (hit.document_id, hit.superseded_by, len(rules.document("11").references)) == ("7", [], 1)


@both_stores
@pytest.mark.parametrize("is_large", [False, True])
def test_namesakes_that_a_filter_excludes_do_not_make_a_reference_ambiguous(graph, monkeypatch, is_large):
    if is_large:
        monkeypatch.setattr("graphsvc.snapshot.scale.EXACT_PASSAGES", 2)
    old = {"title": "ADR 3: Queue", "text": "Orders wait in a queue that Beanstalk keeps."}
    new = {"title": "ADR 7: Broker", "text": "Supersedes: ADR 3\n\nWe now use Kafka."}
    graph.add({**old, "id": f"{team}-3", "team": team} for team in ("red", "blue", "green", "grey"))
    graph.add({**new, "id": "red-7", "team": "red"})
    hits = graph.search("Where do orders wait in a queue?", filter={"team": "red"}).results
    assert [(hit.document_id, hit.superseded_by) for hit in hits] == [("red-7", []), ("red-3", ["red-7"])]
    assert hits[0].path[-1].via in ("is replaced by", "replaces")
    assert graph.document("red-3").superseded_by == []
