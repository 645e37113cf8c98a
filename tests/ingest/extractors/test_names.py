from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphsvc_ingest.extractors.capitals import find_names
from graphsvc_ingest.extractors.names import NamesExtractor
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from support import resolved

extract = partial(resolved, NamesExtractor(load_tagger(None)))


def facts(extraction):
    name = {mention.entity: mention.name for mention in extraction.mentions}
    return {(name[fact.subject], fact.predicate, name[fact.object]) for fact in extraction.facts}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("However, Dr. J. R. Smith left the Bank of England in March 1990.", ["J. R. Smith", "Bank of England"]),
        (
            "In Paris she met Ludwig van Beethoven's niece. Located nearby is Apollo 11.",
            ["Paris", "Ludwig van Beethoven", "Apollo 11"],
        ),
        ("We use C++, C# and .NET at AT&T.", ["C++", "C#", ".NET", "AT&T"]),
        ("Лев Толстой жил в Москве.", ["Лев Толстой", "Москве"]),
        ("Music was his life, and music paid.", []),
    ],
)
def test_names_are_runs_of_capitalised_words(text, expected):
    assert [name.text for name in find_names(text)] == expected


@pytest.mark.parametrize(
    ("title", "text", "expected"),
    [
        ("Mercury (planet)", "It is small.", {"Mercury"}),
        ("", "Mary Stone wrote to John Hill.", {"Mary Stone"}),
        ("", "The Girl from Skerrow is a film.", {"The Girl from Skerrow"}),
        ("", "Ma and Pa Kettle is a film.", {"Ma and Pa Kettle"}),
        ("", "Mary Ann Stone (born 1950) is a chemist.", {"Mary Ann Stone"}),
        ("", "Orlock Slipway Company (OSC) is a yard.", {"Orlock Slipway Company"}),
        ("", "Mary Stone and John Hill were the founders.", {"Mary Stone"}),
        ("", "Mary Stone met John Hill (a chemist).", {"Mary Stone"}),
        ("", "In Dover (Kent) it rained.", set()),
        ("", "The Girl from Skerrow (1939) is a film.", {"The Girl from Skerrow"}),
        ("", "Meeting with Mary Stone (Sales) about prices.", set()),
        ("", "It is a port.", set()),
        ("scan 0042", "Mary Stone is a chemist.", {"Mary Stone", "scan 0042"}),
        ("Dover, Kent", "Dover is a port.", {"Dover", "Dover, Kent"}),
        ("Mary Stone", "John Hill wrote to her.", {"Mary Stone"}),
    ],
)
def test_the_subject_is_the_title_or_the_opening_name(title, text, expected):
    assert {mention.name for mention in extract(title, text).mentions if mention.about} == expected


def test_the_words_between_two_names_are_a_predicate():
    assert facts(extract("Mary Stone", "She was born in Dover. John Hill and Paul Green did not visit Kent.")) == {
        ("Mary Stone", "was born in", "Dover"),
        ("Paul Green", "did not visit", "Kent"),
    }


@given(st.text(), st.text(st.sampled_from("Aa Bb.(),'\n#&-北1")))
def test_any_text_gives_facts_whose_ends_are_mentioned(title, text):
    extraction = extract(title, text)
    mentioned = [mention.entity for mention in extraction.mentions]
    assert len(mentioned) == len(set(mentioned))
    assert all(fact.subject in mentioned and fact.object in mentioned for fact in extraction.facts)
