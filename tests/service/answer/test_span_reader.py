"""The default reader, with its real models, on a small invented collection."""

import json
import subprocess
import sys

import pytest

from graphsvc import KnowledgeGraph, UsageError
from graphsvc.answer.chat import questions_in, reply_to
from graphsvc.answer.spans.forms import verdict_of
from graphsvc_core.models import span_model
from support import PETREL, Heard, cli

pytestmark = pytest.mark.xdist_group("span reader")

FILES = {
    "dam.md": "# Torvik dam\n\nThe Torvik dam was designed by Hedda Brannigan. It was completed in 1931.",
    "weir.md": "# Sallow weir\n\nThe Sallow weir was designed by Osric Pell. It was completed in 1902.",
    "brannigan.md": "# Hedda Brannigan\n\nHedda Brannigan was a civil engineer. She studied in Trondheim.",
    "pell.md": "# Osric Pell\n\nOsric Pell was a surveyor. He studied in Durham.",
    "club.md": "# Rowing club\n\nThe president of the rowing club is Maud Ferris. Boats are washed after each outing, "
    "because salt ruins the riggers. The boathouse is heated. Guests may not use the sauna.",
    "kit.md": "# Kit\n\n## What a new rower needs\n\n- A life jacket\n- Wool socks\n- A whistle\n- A dry bag\n\n"
    "## What a cox needs\n\n- A megaphone\n- Gloves",
    "lockers.md": "# Lockers\n\nThe club has only a few lockers, so before you ask for one:\n\n- Pay your fee\n"
    "- Row for a full season\n- Speak to your coach",
    "2023-04-02 notes.md": "# Committee\n\nThe annual membership fee is 80 euros.",
    "2025-04-06 notes.md": "# Committee\n\nThe annual membership fee is 95 euros.",
    "repairs.csv": "id,boat,state,text\n"
    + "".join(
        f"R-{at},{'Otter' if at % 3 else 'Tern'},{'open' if at < 5 else 'done'},Mend it.\n" for at in range(1, 13)
    ),
}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with KnowledgeGraph(tmp_path_factory.mktemp("store")) as graph:
        graph.index(folder)
        yield graph


def cited(result):
    return [hit.document_id.rpartition("/")[2] for hit in result.results if hit.passage_id in result.citations]


def test_an_answer_is_a_few_words_with_the_sentence_that_bears_them(club):
    result = club.ask("Who is the president of the rowing club?", listener=(heard := Heard()))
    assert result.answer == "Maud Ferris. “The president of the rowing club is Maud Ferris.”"
    assert (result.span, cited(result), result.reader, result.llm_calls) == ("Maud Ferris", ["club.md"], "span", 0)
    assert (result.confidence > 0.5, heard.pieces) == (True, [result.answer])
    [quote] = result.quotes
    [hit] = [hit for hit in result.results if hit.passage_id == quote.passage_id]
    assert hit.text[quote.start : quote.end] == quote.text


def test_a_reason_is_quoted(club):
    result = club.ask("Why are the boats washed?")
    assert (result.span, "salt ruins the riggers" in result.answer) == (None, True)


def test_a_chain_is_read_in_two_steps_and_cites_both(club):
    result = club.ask("Where did the designer of the Sallow weir study?")
    assert [step.answer for step in result.steps] == ["Osric Pell", "Durham"]
    assert (result.span, sorted(cited(result))) == ("Durham", ["pell.md", "weir.md"])


def test_a_step_keeps_to_the_filter(club):
    ids = [own.id for own in club.documents().documents if "pell" not in own.id]
    result = club.ask("Where did the designer of the Sallow weir study?", filter={"id": ids})
    assert (result.status, "Durham" in json.dumps(result.to_dict())) == ("abstained", False)


@pytest.mark.parametrize(("word", "name"), [("first", "Sallow"), ("later", "Torvik")])
def test_two_dates_are_compared_in_code(club, word, name):
    result = club.ask(f"Which was completed {word}, the Torvik dam or the Sallow weir?")
    assert (name in result.span, [step.answer for step in result.steps]) == (True, ["1931", "1902"])


@pytest.mark.parametrize(
    "question",
    [
        "Who is the vice-president of the rowing club?",
        "Who designed the Kessock bridge?",
        "When did the designer of the Torvik dam retire?",
        "How much is the parking permit?",
        "Who waters the geraniums?",
    ],
)
def test_what_the_documents_do_not_say_is_declined_and_keeps_its_passages(club, question):
    result = club.ask(question)
    assert (result.status, result.answer, result.citations, len(result.results)) == ("abstained", None, [], 5)


def test_a_list_is_given_whole_and_without_its_neighbour(club):
    result = club.ask("Which things does a new rower need?")
    assert result.items == ["A life jacket", "Wool socks", "A whistle", "A dry bag"]


def test_items_are_counted_only_if_they_are_the_things_that_are_asked_for(club):
    assert club.ask("How many things does a cox need?").span == "2"
    assert club.ask("How many lockers does the club have?").span != "3"


def test_rows_are_counted_beyond_the_hits_and_the_filter_is_told(club):
    result = club.ask("How many repairs did Otter have?")
    assert (result.span, len(result.items), "boat=Otter" in result.answer) == ("8", 8, True)
    assert club.ask("How many repairs did Otter have?", filter={"state": "open"}).span == "3"


def test_the_latest_source_answers_and_an_earlier_one_is_told(club):
    result = club.ask("What is the annual membership fee?")
    assert (result.span, [(own.answer, own.date) for own in result.earlier]) == (
        "95 euros",
        [("80 euros", "2023-04-02")],
    )
    assert club.ask("What is the annual membership fee?", as_of="2024").span == "80 euros"


@pytest.mark.parametrize(
    ("question", "sentence", "verdict"),
    [
        ("Is the boathouse heated?", "The boathouse is heated.", "Yes"),
        ("May guests use the sauna?", "Guests may not use the sauna.", "No"),
        ("May guests use the sauna?", "Guests may use the sauna only on Sundays.", None),
        ("Did Pell hire Ferris?", "Ferris hired Pell.", None),
    ],
)
def test_a_verdict_is_given_only_where_the_sentence_states_it(question, sentence, verdict):
    assert verdict_of(question, sentence) == verdict


def test_a_chat_carries_only_the_few_words_of_an_answer(club):
    reply = reply_to(club.ask("Who designed the Torvik dam?"))
    assert questions_in([("assistant", reply), ("user", "And she?")]) == ["Hedda Brannigan", "And she?"]


def test_a_model_that_cannot_be_had_fails_the_answer_and_leaves_the_passages(example_store, monkeypatch):
    monkeypatch.setattr(span_model, "SPAN_MODEL", "/nowhere/model")
    monkeypatch.setattr(span_model, "_loaded", span_model.SpanModel)
    with KnowledgeGraph(example_store) as graph:
        result = graph.ask(PETREL)
    assert (result.status, result.problem.code, len(result.results)) == ("failed", "model_unavailable", 5)


def test_a_precision_needs_a_confidence(example_store):
    with KnowledgeGraph(example_store, reader="quote") as graph, pytest.raises(UsageError, match="--reader span"):
        graph.ask(PETREL, precision=0.9)


@pytest.mark.slow
def test_the_command_shows_the_steps_and_the_confidence(example_store):
    lines = cli("ask", PETREL, "--store", example_store).stdout.splitlines()
    assert lines[0].startswith("Skerrow. “")
    assert [line.split()[0] for line in lines[1:4]] == ["Step", "Step", "Confidence:"]


@pytest.mark.slow
def test_the_default_reader_does_not_load_torch(example_store):
    script = (
        "import sys; from graphsvc import KnowledgeGraph\n"
        "print(KnowledgeGraph(sys.argv[1]).ask(sys.argv[2]).span, 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, example_store, PETREL], capture_output=True, check=True)
    assert done.stdout.split() == [b"Skerrow", b"False"]
