import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsvc_core.text.sentences import sentence_starts
from graphsvc_ingest.passages import cut_passages


def pieces(text, max_words):
    return [text[start:end] for start, end in cut_passages(text, max_words)]


def prose(count, seed=0):
    rng = random.Random(seed)
    return [
        f"Sentence {' '.join(f'w{rng.randrange(999)}' for _ in range(rng.randint(5, 25)))} ends." for _ in range(count)
    ]


@given(
    st.lists(st.sampled_from(["Word", "a", ". ", " ", "\n", "\n\n", "# ", "```", "北", "。", "\0", "é", "x" * 50])),
    st.integers(0, 9),
)
def test_passages_are_ordered_slices_that_lose_nothing_but_space(parts, max_words):
    text = "".join(parts)
    spans = cut_passages(text, max_words)
    assert [offset for span in spans for offset in span] == sorted(offset for span in spans for offset in span)
    assert "".join("".join(pieces(text, max_words)).split()) == "".join(text.split())
    assert all(piece == piece.strip() != "" for piece in pieces(text, max_words))
    assert not max_words or all(len(piece.split()) <= max_words for piece in pieces(text, max_words))


def test_cuts_fall_between_sentences():
    cut = pieces(" ".join(prose(200)), 100)
    assert len(cut) > 20
    assert all(piece.startswith("Sentence") and piece.endswith("ends.") for piece in cut)


@pytest.mark.slow
def test_an_inserted_sentence_changes_few_passages():
    changed = []
    for seed in range(30):
        sentences = prose(400, seed)
        before = pieces(" ".join(sentences), 200)
        sentences.insert(seed * 13, "Sentence that was added later, and is of a fair length too.")
        changed.append(len(set(pieces(" ".join(sentences), 200)) - set(before)))
    assert sum(changed) / len(changed) < 2
    assert max(changed) <= 5 < len(before) / 8


def test_abbreviations_and_initials_do_not_end_a_sentence():
    text = "Dr. J. R. Smith of the U.S. Navy paid $3.50. He left! Did he? 是的。好。"
    assert [text[start:][:2] for start in sentence_starts(text)] == ["He", "Di", "是的", "好。"]


def test_a_heading_starts_a_passage_unless_it_is_in_code():
    text = "# Title\n\n## One\n\nFirst.\n\n```\n# comment\n```\n\n## Two\n\nSecond."
    assert pieces(text, 200) == ["# Title\n\n## One\n\nFirst.\n\n```\n# comment\n```", "## Two\n\nSecond."]


def test_zero_keeps_a_text_whole():
    text = " ".join(prose(100))
    assert pieces(text, 0) == [text]


def test_hard_wrapped_text_is_kept_as_it_is_and_read_as_if_it_were_not(graph):
    text = "The northern breakwater at the harbour was rebuilt by Ada\nQuill after an inter-\nnational appeal."
    graph.add([{"id": "a", "text": text}, {"id": "b", "text": "Bread needs yeast."}])
    [hit] = graph.search("international", mode="bm25").results
    assert hit.text == text
    assert graph.entities("Ada Quill", 1)[0].name == "Ada Quill"
