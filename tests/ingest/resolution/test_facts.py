from types import SimpleNamespace

import pytest

from graphsvc_ingest.extractors import _loaded
from graphsvc_ingest.extractors.statements import Statements, to_findings
from support import resolved, triples


def test_a_title_that_only_names_the_document_is_nobodys_referent(graph_of):
    assert triples(graph_of("Meeting notes", "She approved Project Heron. It went to Orlock Ltd.")) == set()


def test_he_and_she_go_to_the_nearby_person_who_fits(graph_of):
    found = triples(graph_of("Minutes", "Tom Hale and Laura Okafor came late. She hired Boris Tarn."))
    assert "Laura Okafor | hired | Boris Tarn" in found


def test_a_pronoun_that_two_people_fit_gives_no_fact(graph_of):
    assert not [
        t for t in triples(graph_of("Minutes", "Tom Hale and John Tarn came late. He visited Oslo.")) if "Oslo" in t
    ]


@pytest.mark.parametrize(
    ("text", "metadata"),
    [
        ("Tom Hale: I agree.\nDana Reyes: I visited Oslo.", {}),
        ("[09:15] Tom Hale: I agree.\n[09:16] Dana Reyes: I visited Oslo.", {}),
        ("12/03/2024, 09:15 - Tom Hale: I agree.\n12/03/2024, 09:16 - Dana Reyes: I visited Oslo.", {}),
        ("From: Dana Reyes <dana@example.org>\nTo: Tom Hale\n\nI visited Oslo.", {}),
        ("I visited Oslo.", {"sender": "Dana Reyes"}),
    ],
)
def test_i_is_the_speaker(graph_of, text, metadata):
    assert "Dana Reyes | visited | Oslo" in triples(graph_of("Trips", text, **metadata))


def test_an_i_in_a_quotation_or_without_a_speaker_is_nobody(graph_of):
    for text in ("I visited Oslo.", 'Tom Hale: I agree.\nDana Reyes: I heard him shout "I visited Oslo."'):
        assert not [triple for triple in triples(graph_of("Trips", text)) if "Oslo" in triple]


@pytest.mark.parametrize(
    "text",
    [
        "Has Mary Stone bought Initech?",
        '"So Mary Stone bought Initech?" asked Tom.',
        "I wish Mary Stone owned Initech.",
        "We hope that Mary Stone buys Initech.",
        "If prices fall, Mary Stone buys Initech.",
        "It is not true that Mary Stone bought Initech.",
    ],
)
def test_a_question_a_wish_or_a_condition_is_not_stated(graph_of, text):
    assert not [triple for triple in triples(graph_of("", text)) if "Initech" in triple]


@pytest.mark.parametrize(
    ("text", "predicate"),
    [
        ("Orlock Ltd must pay Initech.", "must pay"),
        ("Orlock Ltd may not sue Initech.", "may not sue"),
        ("Orlock Ltd must pay Initech if the rope breaks.", "must pay (conditionally)"),
    ],
)
def test_a_rule_keeps_its_must_or_may(graph_of, text, predicate):
    assert f"Orlock Ltd | {predicate} | Initech" in triples(graph_of("", text))


def test_a_fact_knows_its_sentence_through_markup(graph_of):
    text = "## Staff\n\nSee [the list](list.md). **Mary Stone** lives in [Oslo](oslo.md). That is all."
    [fact] = graph_of("", text).facts
    assert text[fact.start : fact.end] == "**Mary Stone** lives in [Oslo](oslo.md)."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Owner: Dana Reyes\n**Due**: 1 May 2025", {"Plan | owner | Dana Reyes", "Plan | due | 1 May 2025"}),
        ("Present: Dana Reyes, Tom Hale", {"Plan | present | Dana Reyes", "Plan | present | Tom Hale"}),
        ("Intro.\n\n## Billing Gateway\n- Owner: Dana Reyes", {"Billing Gateway | owner | Dana Reyes"}),
        ("Ship: Grey Petrel; Port: Oslo; Masts: 3.", {"Grey Petrel | port | Oslo", "Grey Petrel | masts | 3"}),
        ("| Ship | Port |\n|---|---|\n| Grey Petrel | Oslo |", {"Grey Petrel | port | Oslo"}),
        ("Note: old\n\n```\nOwner: Dana Reyes\n```", set()),
    ],
)
def test_a_field_is_a_fact_about_its_row_section_or_document(graph_of, text, expected):
    extraction = graph_of("Plan", text)
    assert triples(extraction) == expected
    assert {fact.origin for fact in extraction.facts} <= {"field"}


def test_a_records_fields_are_about_its_short_name(graph_of):
    assert triples(graph_of("Login fails", "No more.", "INC-87", owner="Dana Reyes")) == {"INC-87 | owner | Dana Reyes"}


@pytest.mark.parametrize(
    ("text", "stated", "expected"),
    [
        ("She approved the budget.", ("Meeting notes", "approved", "budget"), set()),
        (
            "Laura Okafor came. She approved the budget.",
            ("Meeting notes", "approved", "budget"),
            {"Laura Okafor | approved | budget"},
        ),
        ("Dana Reyes came. Reyes left Oslo.", ("Reyes", "left", "Oslo"), {"Dana Reyes | left | Oslo"}),
        ("Orlock must not sell rope.", ("Orlock", "sells", "rope"), {"Orlock | must not sells | rope"}),
        ("It rained. Did Orlock sell rope?", ("Orlock", "sold", "rope"), set()),
    ],
)
def test_a_models_triples_are_held_to_the_same_rules(text, stated, expected):
    names = [name for name in ("Laura Okafor", "Dana Reyes") if name in text]
    model = SimpleNamespace(extract=lambda _, text: to_findings(text, [Statements(names, [stated])]))
    assert triples(resolved(model, "Meeting notes", text)) == expected


def test_a_document_that_cannot_be_resolved_is_listed_and_the_job_goes_on(graph, monkeypatch):
    from graphsvc_ingest.resolution import document

    layout = document.Layout
    with monkeypatch.context() as patch:
        patch.setattr(document, "Layout", lambda own: 1 / 0 if own.id == "odd" else layout(own))
        result = graph.add([{"id": "odd", "text": "Ada Quill rows."}, {"id": "fine", "text": "Boris Tarn sails."}])
    assert [failure.id for failure in result.failed] == ["odd"]
    assert not graph.add({"id": "odd", "text": "Ada Quill rows."}).failed
    assert {match.name for match in graph.entities()} == {"Ada Quill", "Boris Tarn"}


def test_a_contracts_parties_keep_their_prohibitions_and_conditions(spacy_pipeline):
    text = (
        'Norvik Steel Ltd (the "Supplier") and Halden Marine Inc. (the "Customer") agree.\n\n'
        "1.3 Neither the Supplier nor the Customer may assign this Agreement.\n\n"
        "The Customer may audit the Supplier only with written consent."
    )
    found = triples(resolved(_loaded("parser", "en_core_web_sm", None), "Deal", text))
    assert {fact for fact in found if "consent" not in fact} == {
        "Norvik Steel Ltd | may not assign | Agreement",
        "Halden Marine Inc | may not assign | Agreement",
        "Halden Marine Inc | may audit (conditionally) | Norvik Steel Ltd",
    }
