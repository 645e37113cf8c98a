import pytest

from overview_support import BEES, TAXES
from support import both_stores

FOOTER = "This bulletin is printed by Quillfeather Print Ltd, who accept no liability for misprints."


@pytest.fixture
def bulletins(graph):
    """Each has one sentence of its own, and a heading, an address and a footer that they all have."""
    records = [
        {
            "id": f"b{at}",
            "text": f"# Bulletin {at}\n\n{text}\n\n## Archive\n\nOlder copies: https://old.example/{at}\n\n{FOOTER}",
            "batch": "few" if at < 2 else "rest",
        }
        for at, text in enumerate([*BEES, *TAXES])
    ]
    graph.add(records)
    return graph


def has_template(*texts):
    return any(word in text.lower() for text in texts for word in ("quillfeather", "misprint", "archive", "copies"))


@both_stores
def test_repeated_text_makes_no_label_no_summary_and_no_main_entity(bulletins):
    topics = bulletins.topics()
    assert not has_template(*(text for topic in topics for text in (topic.label, *topic.entities)))
    assert sum(topic.size for topic in topics) == bulletins.stats().passages
    for summary in (bulletins.summarize(), bulletins.summarize(document="b0")):
        assert summary.sentences
        assert not has_template(*(sentence.text for sentence in summary.sentences))
    assert not has_template(bulletins.entities(k=1)[0].name)


def test_repeated_text_is_still_found(bulletins):
    assert FOOTER in bulletins.search("Who accepts no liability for misprints?").results[0].text
    assert bulletins.entities("Quillfeather")[0].name == "Quillfeather Print Ltd"
    assert FOOTER in [sentence.text for sentence in bulletins.summarize(entity="Quillfeather Print Ltd").sentences]


def test_only_the_documents_that_pass_a_filter_count_as_repeating(bulletins):
    def sentences(batch):
        return [sentence.text for sentence in bulletins.summarize(filter={"batch": batch}).sentences]

    assert FOOTER in sentences("few")
    assert FOOTER not in sentences("rest")


def test_versions_of_one_document_are_summarised_by_what_they_share(graph):
    graph.add([{"id": f"v{at}", "text": " ".join([*BEES, f"This is draft {at} of the text."])} for at in range(6)])
    assert any(sentence.text in " ".join(BEES) for sentence in graph.summarize().sentences)
