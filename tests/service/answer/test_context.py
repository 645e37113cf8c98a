from types import SimpleNamespace

import pytest

from graphsvc.answer.context import in_chain_order
from graphsvc.answer.metrics import measure_answer
from graphsvc.answer.readers.protocol import Source
from graphsvc.answer.readers.replies import answer_so_far, is_abstention, next_step, split_citations


def test_a_passage_follows_those_that_lead_to_it():
    paths = {"c": "abc", "x": "zx", "a": "a", "b": "ab"}
    hits = [SimpleNamespace(passage_id=id, path=[SimpleNamespace(id=at) for at in path]) for id, path in paths.items()]
    assert [hit.passage_id for hit in in_chain_order(hits)] == list("abcx")


@pytest.mark.parametrize("marks", ["[1-2]", "【1】【2】", " [Passage 1, Passage 2]", "[^1] [2]"])
def test_the_usual_marks_are_citations_and_a_list_of_numbers_is_not(marks):
    sources = [Source(1, "", ""), Source(2, "", "")]
    assert split_citations(f"It is [10, 20] long{marks}", sources) == ("It is [10, 20] long", [1, 2])


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("According to [1], it is Oslo [2].", "According to [1], it is Oslo."),
        ("Passages [1] and [2] both name Oslo.", "Passages [1] and [2] both name Oslo."),
        ("It is Oslo [1]. [2] says so too.", "It is Oslo. [2] says so too."),
        ("It is Oslo [1], [2].", "It is Oslo."),
        ("It is Oslo (see [1] and [2]), in Norway.", "It is Oslo, in Norway."),
        ("It is Oslo. [1] It lies in Norway. [2]", "It is Oslo. It lies in Norway."),
        ("Oslo [1] and Bergen [2].", "Oslo and Bergen."),
    ],
)
def test_taking_out_the_marks_leaves_whole_sentences_also_while_they_are_written(reply, answer):
    sources = [Source(1, "", ""), Source(2, "", "")]
    assert split_citations(reply, sources) == (answer, [1, 2])
    assert all(answer.startswith(answer_so_far(reply[:end], sources)) for end in range(len(reply)))


def test_a_last_line_of_sources_goes_with_its_marks():
    assert split_citations("Oslo.\n\nSources: [1], [2]", [Source(1, "", ""), Source(2, "", "")]) == ("Oslo.", [1, 2])


def test_brackets_that_a_passage_holds_are_not_citations():
    assert split_citations("argv[1][2], or Oslo[3]", [Source(2, "", "Read argv[1].")]) == ("argv[1], or Oslo", [2, 3])


@pytest.mark.parametrize(
    "answer",
    [
        "no",
        "None",
        "Unknown Pleasures",
        "%",
        "北京",
        "Not Found Records",
        "0",
        "The text does not say when, but in Oslo.",
    ],
)
def test_an_odd_answer_is_no_abstention(answer):
    assert not is_abstention(answer)


def test_a_step_is_the_first_new_sentence_unless_that_concludes():
    text = "Dr. Quill built it. She was born in Oslo. So the answer is Oslo."
    assert next_step(text, []) == "Dr. Quill built it."
    assert next_step(text, ["dr quill built it"]) == "She was born in Oslo."
    assert next_step(text, ["Dr. Quill built it.", "She was born in Oslo."]) is None


@pytest.mark.parametrize(
    ("answer", "gold", "expected"),
    [
        ("The U.S.", "us", [1, 1, 1]),
        ("Norway", "no", [0, 0, 0]),
        ("在北京", "北京", [0, 0.8, 1]),
        (None, "A", [0, 0, 0]),
    ],
)
def test_answers_are_compared_by_whole_normalised_words(answer, gold, expected):
    assert list(measure_answer(answer, [gold]).values()) == expected
