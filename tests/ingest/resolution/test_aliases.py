import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphsvc_core.text.keys import name_key
from graphsvc_ingest.extractors.names import NamesExtractor
from graphsvc_ingest.extractors.tagging.tagger import load_tagger
from support import resolved


def ids(extraction, *names):
    written = {name_key(form): m.entity for m in extraction.mentions for form in m.written or (m.name,)}
    return [written[name_key(name)] for name in names]


@pytest.mark.parametrize(
    ("text", "full", "short"),
    [
        ("Dana Reyes leads the team. We asked Reyes about it.", "Dana Reyes", "Reyes"),
        ("Dana Reyes leads the team. We asked Dana about it.", "Dana Reyes", "Dana"),
        ("Dana Reyes leads the team. We asked Dr. Reyes about it.", "Dana Reyes", "Dr. Reyes"),
        ("Martin Okafor signed first. It names M. Okafor twice.", "Martin Okafor", "M. Okafor"),
        ("Margaret Ellison came in. Then we saw Peggy at the door.", "Margaret Ellison", "Peggy"),
        ("Robert Tarn came in. Then we saw Bob Tarn at the door.", "Robert Tarn", "Bob Tarn"),
        ("It joined the Fish and Game Authority (FGA). Then FGA grew.", "Fish and Game Authority", "FGA"),
        ("We paid Orlock Holdings Ltd in May. Then we sued Orlock.", "Orlock Holdings Ltd", "Orlock"),
        (
            "We paid Orlock Limited in May. Then we sued Orlock Ltd again. We pay Orlock Ltd.",
            "Orlock Ltd",
            "Orlock Limited",
        ),
        ('Orlock Ltd, a company with its office in Leeds ("the Supplier"), sells rope.', "Orlock Ltd", "Supplier"),
        ('It binds Orlock GmbH (hereinafter referred to as the "Licensee").', "Orlock GmbH", "Licensee"),
    ],
)
def test_a_short_name_goes_to_the_fullest_one(graph_of, text, full, short):
    extraction = graph_of("", text)
    [id] = set(ids(extraction, full, short))
    assert {mention.name for mention in extraction.mentions if mention.entity == id} == {full}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (
            "We met Mr. Hale there. We met Mrs. Hale later. We met Miss Hale last.",
            ["Mr. Hale", "Mrs. Hale", "Miss Hale"],
        ),
        ("We met John Hale there. We met Mrs. Hale later.", ["John Hale", "Mrs. Hale"]),
        ("We met John Hale there. We met Mrs. John Hale later.", ["John Hale", "Mrs. John Hale"]),
        ("We met John Hale there. We met Mary Hale later. We thanked Hale.", ["John Hale", "Mary Hale", "Hale"]),
        ("We met John Hale Jr. there. We met John Hale Sr. later.", ["John Hale Jr", "John Hale Sr"]),
        ("We met Anna Hale there. We met Anne Hale later.", ["Anna Hale", "Anne Hale"]),
        ("We paid Orlock Ltd there. We paid Orlock Inc later.", ["Orlock Ltd", "Orlock Inc"]),
        ("We met Paris Hale there. She lives in Paris now.", ["Paris Hale", "Paris"]),
    ],
)
def test_names_that_disagree_stay_apart(graph_of, text, names):
    assert len(set(ids(graph_of("", text), *names))) == len(names)


def test_a_role_holds_only_in_its_document(graph_of):
    text = "Speaker 2: I like the plan.\nSpeaker 1: I paid the Supplier."
    first, second = (ids(graph_of("", text, id), "Supplier", "Speaker 2") for id in ("a", "b"))
    assert len({*first, *second}) == 4


@pytest.mark.parametrize(
    ("text", "name", "type"),
    [
        ("We wrote to Dr. Oyelaran today.", "Dr. Oyelaran", "person"),
        ("We wrote to the Kelmouth Rowing Club today.", "Kelmouth Rowing Club", "organization"),
        ("We wrote to Orlock GmbH today.", "Orlock GmbH", "organization"),
        ("We sailed up the Ormsey River today.", "Ormsey River", "place"),
        ("We read the Harbour Dues Act today.", "Harbour Dues Act", "work"),
        ("We filed the Kelmouth Parish Minutes today.", "Kelmouth Parish Minutes", "document"),
        ("We went to the Kelmouth Festival today.", "Kelmouth Festival", "event"),
        ("It binds each Approved Vendor. It pays an Approved Vendor.", "Approved Vendor", "concept"),
    ],
)
def test_a_name_has_a_type(graph_of, text, name, type):
    assert {mention.name: mention.type for mention in graph_of("", text).mentions}[name] == type


PIECES = [
    "Mr. ",
    "Hale",
    "Ada ",
    "I ",
    "she ",
    "is a ",
    ": ",
    "; ",
    "|",
    "---",
    "\n",
    "\n\n",
    "# ",
    "(",
    ")",
    '"',
    "the ",
]
PIECES += [
    "ADR 3",
    " replaces ",
    "[x](a.md)",
    "clause 4.2",
    "4.2 ",
    ". ",
    ", ",
    " Ltd",
    " Jr",
    "From",
    "-",
    "北",
    "é",
    "?",
    "*",
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=600)
@given(texts, texts, texts, st.dictionaries(texts, texts | st.integers() | st.lists(texts, max_size=2), max_size=2))
def test_any_document_resolves_to_facts_whose_ends_are_mentioned(title, text, id, metadata):
    extraction = resolved(
        NamesExtractor(load_tagger(None)), title, text, id, **{f"{key}_": value for key, value in metadata.items()}
    )
    mentioned = [mention.entity for mention in extraction.mentions]
    assert len(mentioned) == len(set(mentioned))
    for fact in extraction.facts:
        assert fact.subject != fact.object
        assert {fact.subject, fact.object} <= set(mentioned)
        assert 0 <= fact.start <= fact.end <= len(text)


def test_a_surname_of_two_stays_apart_though_the_woman_also_has_a_title(graph_of):
    text = "We met Mary Okafor. We met John Okafor. We thanked Mrs. Okafor. Then we paid Okafor."
    assert len(set(ids(graph_of("Minutes", text), "Mary Okafor", "John Okafor", "Okafor"))) == 3
