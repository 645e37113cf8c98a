import numpy as np
import pytest

from graphsvc_core.progress import Progress
from graphsvc_ingest.resolution.synonyms import name_table, near_names
from support import both_stores, invented_names, synonyms


def mention_each(graph, *names):
    graph.add([{"id": name, "title": name, "text": "something happened."} for name in names])


@pytest.mark.parametrize(
    ("one", "other", "origin"),
    [
        ("Kelmouth Harbour Board", "Kelmouth Harbor Board", "vector"),
        ("Zürich", "Zurich", "vector"),
        ("NTA", "Northern Tidewater Authority", "acronym"),
        ("Okafor", "Martin Okafor", "short"),
        ("Mr. Okafor", "Martin Okafor", "short"),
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
        ("Northern Tidewater Authority", "Southern Tidewater Authority"),
        ("Martin Okafor Jr", "Martin Okafor Sr"),
        ("Martin Okafor Jr", "Martin Okafor"),
        ("Class A Shares", "Class B Shares"),
        ("Class A", "Class B"),
        ("Mr. Okafor", "Mrs. Okafor"),
        ("Jane Okafor", "Laura Okafor"),
        ("Orlock Ltd", "Orlock Inc"),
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


@pytest.mark.slow
def test_comparing_only_within_near_cells_finds_nearly_all_synonyms_and_no_others(new_graph, monkeypatch):
    names = [f"{name} {ending}" for name in invented_names(150) for ending in ("Harbour", "Harbor")]
    mention_each(exact := new_graph("exact"), *names)
    monkeypatch.setattr(near_names, "EXACT_COMPARISONS", 0)
    monkeypatch.setattr(near_names, "PROBES", 3)  # of 17 cells
    monkeypatch.setattr(near_names.NearNames, "_of_all", lambda *_: pytest.fail("all names were compared"))
    mention_each(approximate := new_graph("approximate"), *names)
    every, some = synonyms(exact).keys(), synonyms(approximate).keys()
    assert some <= every
    assert len(some) >= 0.95 * len(every) >= 140


@both_stores
@pytest.mark.parametrize("harmed", [False, True])
def test_a_later_pass_takes_settled_names_from_its_kept_table(graph, store, monkeypatch, harmed):
    monkeypatch.setattr(name_table, "KEPT_FROM", 10)
    mention_each(graph, "Kelmouth Harbour Board", "Zürich", "NTA", *invented_names(15))
    [kept] = store.cache_dir.glob("names-*")
    if harmed:
        kept.write_bytes(kept.read_bytes()[:-9])
    graph.delete("Zürich")
    asked, entities = [], type(store).entities
    monkeypatch.setattr(type(store), "entities", lambda self, ids=None: asked.append(ids) or entities(self, ids))
    mention_each(graph, "Kelmouth Harbor Board", "Zurich", "Northern Tidewater Authority")
    assert (None in asked) == harmed
    assert synonyms(graph) == {
        frozenset(("Kelmouth Harbour Board", "Kelmouth Harbor Board")): "vector",
        frozenset(("NTA", "Northern Tidewater Authority")): "acronym",
    }


def test_names_that_differ_by_one_word_each_give_no_pairs(graph):
    mention_each(graph, *(f"Kelmouth Harbour Pension Fund of {name}" for name in invented_names(60)))
    assert synonyms(graph) == {}


def test_shortened_vectors_lose_no_near_pair(monkeypatch):
    chance = np.random.default_rng(0)
    vectors = chance.normal(size=(40, 384))[chance.integers(40, size=400)] + chance.normal(0, 0.5, (400, 384))
    rows = np.zeros(400, [("marks", "u8"), ("length", "f4"), ("vector", "i1", (384,))])
    rows["vector"] = np.rint(18 * vectors)
    rows["length"] = np.linalg.norm(rows["vector"].astype(float), axis=1)
    cosines = (unit := rows["vector"] / rows["length"][:, None].astype(float)) @ unit.T
    monkeypatch.setattr(near_names, "_ROWS", 64)
    near = near_names.NearNames(rows, np.arange(400), 0.8, Progress())
    assert near._shortened.shape == (400, 128)
    expected = set(zip(*np.nonzero(np.tril(cosines, -1) >= 0.8), strict=True))
    assert {pair[:2] for pair in near.of(0, 400)} == expected
    assert 300 < len(expected) < 1800
