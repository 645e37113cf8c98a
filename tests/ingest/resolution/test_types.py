"""What the tagger makes of names that it was not trained on, and what is no name."""

import pytest


def names_of(extraction):
    return {mention.name: mention.type for mention in extraction.mentions if mention.kind == "name"}


@pytest.mark.parametrize(
    ("text", "name", "type"),
    [
        ("Sign in to Zentrio and upload your timesheet. Ask for a Zentrio licence first.", "Zentrio", "product"),
        ("We opened a depot in Harlingen, and flights to Harlingen are cheap.", "Harlingen", "place"),
        ("Then Oyelaran said that she would draft it. We thanked Oyelaran.", "Oyelaran", "person"),
        ("Everyone at Brackwell gets a badge. Staff of Brackwell may apply.", "Brackwell", "organization"),
    ],
)
def test_a_name_is_typed_by_the_words_around_its_mentions(graph_of, text, name, type):
    assert names_of(graph_of("", text))[name] == type


def test_emphasis_a_constant_and_a_number_are_no_names(graph_of):
    text = "Each server MAY retry, and Senders SHALL wait. The flag is False by default. We shipped 20170305 to Leeds."
    assert names_of(graph_of("", text)).keys().isdisjoint({"MAY", "SHALL", "Senders SHALL", "False", "20170305"})


def test_a_pair_is_one_name_if_it_is_a_singular_subject(graph_of):
    assert "Rope and Anchor" in names_of(graph_of("", "We like Rope and Anchor. Rope and Anchor was founded in Leeds."))
    assert {"Anna", "Boris"} <= names_of(graph_of("", "We saw Anna and Boris. Anna and Boris were late.")).keys()


def test_a_label_among_speakers_is_no_person(graph_of):
    turns = "Anna: I would wait.\nBoris: I would not.\nAnna: I see.\nBoris: I am glad.\nOutcome: We wait a week.\n"
    found = names_of(graph_of("", f"{turns}To Anna: Can I ask why?\n"))
    assert {name for name, type in found.items() if type == "person"} == {"Anna", "Boris"}


def test_the_name_of_one_who_speaks_once_is_no_predicate(graph_of):
    extraction = graph_of("Minutes", "- Ingrid: Nothing new from the yard\n- Venue: The Old Rope Works\n")
    assert {fact.predicate for fact in extraction.facts if fact.origin == "field"} == {"venue"}
