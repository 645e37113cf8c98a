import pytest

from support import synonyms


def mention_each(graph, *names):
    graph.add([{"id": name, "title": name, "text": "something happened."} for name in names])


@pytest.mark.parametrize(
    ("one", "other", "origin"),
    [
        ("Kelmouth Harbour Board", "Kelmouth Harbor Board", "vector"),
        ("Zürich", "Zurich", "vector"),
        ("NTA", "Northern Tidewater Authority", "acronym"),
    ],
)
def test_names_in_different_documents_are_joined(graph, one, other, origin):
    mention_each(graph, one, other, "Ada Quill")
    assert synonyms(graph) == {frozenset((one, other)): origin}


@pytest.mark.parametrize(
    "names",
    [
        ("CYP2C9", "CYP2C19"),
        ("Henry II", "Henry III"),
        ("C++", "C#"),
        ("鼹鼠", "麒麟"),
        ("Москва", "Морква"),
        ("Nta", "Northern Tidewater Authority"),
    ],
)
def test_names_that_only_look_alike_to_the_encoder_are_not(graph, names):
    mention_each(graph, *names)
    assert synonyms(graph) == {}


@pytest.mark.parametrize(
    ("title", "text", "pair"),
    [
        ("", "Helix Works, also known as Blue Anvil, closed.", ("Helix Works", "Blue Anvil")),
        ("", "It joined the Western Union (WU) later.", ("Western Union", "WU")),
        ("Bill Tarn", "William Jasper Tarn (born 1950) is a judge.", ("Bill Tarn", "William Jasper Tarn")),
    ],
)
def test_an_alias_lasts_as_long_as_the_passage_that_states_it(graph, title, text, pair):
    mention_each(graph, *pair)
    before = synonyms(graph)
    graph.add([{"id": "says", "title": title, "text": text}])
    assert synonyms(graph) == {frozenset(pair): "alias"}
    graph.delete("says")
    assert synonyms(graph) == before
