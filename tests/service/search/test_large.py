"""The approximate search of a large collection, brought on early by lowering its limits."""

import json
import random
import shutil
import threading
from contextlib import closing
from itertools import product

import numpy as np
import pytest

from graphsvc.api.runtime.watcher import Watcher
from graphsvc.collection import Collection
from graphsvc.snapshot import scale
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc.snapshot.sketch import Sketch
from graphsvc_core.cells import units
from graphsvc_core.settings import load_settings
from service_support import until
from support import EXAMPLES, found, invented_names

pytestmark = pytest.mark.slow

NAMES = invented_names(300)
TRADES = ["mended nets", "brewed cider", "kept bees", "built clocks", "bred horses", "sold maps", "taught Greek"]


@pytest.fixture
def large(graph, monkeypatch):
    limits = {"EXACT_PASSAGES": 200, "SCANNED_VECTORS": 150, "SCANNED_POSTINGS": 120, "POOL": 20, "HUB_EDGES": 40}
    for name, value in {**limits, "SHORTLIST": 60}.items():
        monkeypatch.setattr(scale, name, value)
    chance = random.Random(0)
    graph.add(
        {"id": name, "title": name, "text": f"{name} {chance.choice(TRADES)} in Ostrava.", "shelf": at % 10}
        for at, name in enumerate(NAMES)
    )
    graph.index(EXAMPLES / "corpus")
    return graph


def test_a_large_collection_gives_the_hits_and_paths_of_an_exact_search(large, new_graph, store, monkeypatch):
    """No question gives away its passage by name, and five hits are compared, so the scans must really find them."""
    ships = [json.loads(line)["text"] for line in (EXAMPLES / "questions.jsonl").read_text().splitlines()]
    asked = [(question, mode) for question in ships for mode in ("auto", "graph", "flat", "dense", "bm25")]
    assert not current_snapshot(store).layers.snapshot.limits.scans_all
    approximate = [large.search(question, mode=mode).results for question, mode in asked]

    monkeypatch.undo()
    shutil.rmtree(store.cache_dir)
    exact = new_graph()
    assert current_snapshot(store).layers.snapshot.segment.passages.vector.dtype == np.int16
    shared = []
    for (question, mode), hits in zip(asked, approximate, strict=True):
        expected = exact.search(question, mode=mode).results
        shared += [hit.passage_id in {own.passage_id for own in hits} for hit in expected]
        if mode == "graph":
            assert {hit.passage_id: hit.path for hit in hits[:2]} == {hit.passage_id: hit.path for hit in expected[:2]}
    assert np.mean(shared) >= 0.9


@pytest.mark.parametrize("mode", ["auto", "graph", "flat", "dense", "hipporag", "hipporag2"])
def test_a_filter_holds_in_a_large_collection(large, mode):
    for shelves in ([3], [0, 1, 2, 3, 4, 5, 6, 7]):  # few enough for an exact search, and too many
        hits = large.search(f"Did {NAMES[9]} keep bees in Ostrava?", 20, mode=mode, filter={"shelf": shelves}).results
        assert len(hits) == 20
        assert {hit.metadata["shelf"] for hit in hits} <= set(shelves)


def test_a_question_of_unknown_words_still_gets_its_passages(large):
    assert [len(large.search(question, 50, mode="graph").results) for question in ("xqzzy?", "the", "Ostrava")] == [
        50
    ] * 3


def test_a_large_collection_follows_changes_and_turns_exact_when_it_shrinks(large, store):
    large.add({"id": "new", "text": "A walrus slept on the pier."})
    large.delete(NAMES[0])
    assert found(large.search("Which sea mammal dozed?", 1, mode="dense")) == ["new"]
    assert NAMES[0] not in found(large.search(NAMES[0], 20))
    large.delete(NAMES[1:200])
    assert found(large.search("Which sea mammal dozed?", 1, mode="dense")) == ["new"]
    assert current_snapshot(store).layers.snapshot.segment.passages.vector.dtype == np.int16


def test_a_sketch_finds_near_vectors_in_a_tenth_of_its_rows_also_after_an_update(monkeypatch):
    monkeypatch.setattr(scale, "SCANNED_VECTORS", 500)
    chance = np.random.default_rng(0)
    vectors = units(chance.normal(size=(50, 128))[chance.integers(50, size=5500)] + chance.normal(size=(5500, 128)))
    former = np.concatenate([np.arange(100, 5000), np.full(500, -1)])
    before = Sketch.of(vectors[:5000])
    after = before.updated(vectors[100:], former)
    assert after.centres is before.centres
    for sketch, rows in ((before, vectors[:5000]), (after, vectors[100:])):
        questions = units(rows[::50] + 0.05 * chance.normal(size=rows[::50].shape))
        hits = [
            int((rows @ question).argmax()) in sketch.nearest(question, 10, np.ones(len(rows), bool))
            for question in questions
        ]
        assert np.mean(hits) >= 0.97


def files_of(store):
    return {path.name: path.stat().st_size for path in store.cache_dir.glob("snapshot-*")}


def change_much(graph):
    """Adds, replaces and deletes documents, with names that come, go and are spelt anew, an alias and a reference."""
    graph.add(
        {"id": "walrus", "title": "Odo Walrus", "text": "Odo Walrus rebuilt the Grey Petrel in Ostrava.", "shelf": 3}
    )
    graph.delete([NAMES[0], "ilsa-marrowby"])
    graph.add({"id": NAMES[1], "title": NAMES[1], "text": f"{NAMES[1]} sold kites to Odo Walrus.", "shelf": "new"})
    graph.search("Ready?")
    graph.add({"id": "shout", "text": "The QUAY LAMP GUILD (QLG) thanks Odo Walrus."})
    graph.add({"id": "adr-1", "title": "ADR 1: Tar", "text": "We seal hulls with tar."})
    graph.add({"id": "adr-2", "title": "ADR 2: Resin", "text": "Supersedes: ADR 1\n\nWe seal hulls with resin."})
    graph.add({"id": "calm", "text": "The Quay Lamp Guild met in Skerrow."})
    graph.delete("walrus")


def all_that_is_shown(graph):
    main = graph.entities(None, 1000)
    named = [graph.entity(name, limit=500) for name in ("Odo Walrus", "Quay Lamp Guild", "Skerrow", "Grey Petrel")]
    return {
        "entities": sorted((own.name, own.type, own.passages, sorted(own.synonyms), own.aliases) for own in main),
        "details": [
            (own.name, sorted(map(str, own.facts)), sorted(s.passage_id for s in own.sources)) for own in named
        ],
        "facts": graph.facts(limit=1000),
        "said": graph.facts(predicate="sold", limit=1000),
        "documents": [
            graph.documents(filter=own, count_by="shelf") for own in ({"shelf": ["new", 0]}, {"shelf": {"ne": 3}})
        ],
        "references": graph.document("adr-1"),
        "found": [own.name for own in graph.entities("walr")],
        "content": graph._collection.revision().guarantees.corpus,
    }


def test_changes_to_a_large_collection_are_a_small_file_and_show_all_that_a_fresh_build_shows(large, new_graph, store):
    [(base, size)] = files_of(store).items()
    change_much(large)
    questions = ["Who sold kites?", "What seals hulls?", "Who thanks Odo Walrus?", f"What did {NAMES[0]} do?", "QLG"]
    layered = all_that_is_shown(large), [found(large.search(question, 1)) for question in questions[:3]]
    for question, mode in product(
        questions, ["auto", "graph", "flat", "dense", "bm25", "broad", "hipporag", "hipporag2"]
    ):
        shown = str(large.search(question, 50, mode=mode, mentions=True).results)
        assert not any(gone in shown for gone in (NAMES[0], "rebuilt", "ilsa-marrowby", f"{NAMES[1]} kept"))
    sizes = files_of(store)
    assert (sizes.pop(base), len(sizes)) == (size, 1)
    assert sum(sizes.values()) < size / 10
    assert all_that_is_shown(new_graph()) == layered[0]
    shutil.rmtree(store.cache_dir)
    fresh = new_graph()
    assert layered == (all_that_is_shown(fresh), [found(fresh.search(question, 1)) for question in questions[:3]])
    assert layered[1] == [[NAMES[1]], ["adr-2"], ["shout"]]


def test_a_name_that_loses_its_best_spelling_is_shown_as_the_other_documents_spell_it(large, new_graph, store):
    large.add([{"id": "a", "text": "We met Vera Okonedo there."}, {"id": "b", "text": "We met VERA OKONEDO here."}])
    shutil.rmtree(store.cache_dir)
    assert new_graph().entity("vera okonedo").name == "Vera Okonedo"
    large.delete("a")
    assert (large.entity("vera okonedo").name, len(files_of(store))) == ("VERA OKONEDO", 2)


def test_a_delta_that_has_grown_is_merged(large, store, monkeypatch):
    monkeypatch.setattr(scale, "DELTA_PASSAGES", 4)
    counts = []
    for at in range(5):
        large.add({"id": f"new{at}", "text": f"A walrus{at} slept."})
        assert found(large.search(f"walrus{at}", 1)) == [f"new{at}"]
        counts.append(len(files_of(store)))
    assert counts == [2, 2, 2, 1, 2]


@pytest.mark.parametrize("part", [min, max])
def test_damage_to_the_base_or_to_the_delta_is_found_and_mended(large, new_graph, store, part):
    large.add({"id": "new", "text": "A walrus slept on the pier."})
    expected = found(large.search("walrus on the pier", 1))
    path = store.cache_dir / part(files_of(store), key=len)
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.unlink()
    path.write_bytes(data)
    assert found(new_graph().search("walrus on the pier", 1)) == expected == ["new"]
    assert not path.exists() or path.read_bytes() != data


def test_a_search_that_is_under_way_keeps_its_revision_while_deltas_follow(large):
    large.add({"id": "first", "text": "A walrus slept on the pier."})
    snapshot = large._collection.revision().view.snapshot
    large.delete("first")
    large.add({"id": "second", "text": "An otter woke in the boat, with Odo Varga."})
    assert found(large.search("otter", 1)) == ["second"]
    assert snapshot.passage(snapshot.opening_of("first"))["text"] == "A walrus slept on the pier."
    assert snapshot.opening_of("second") is None


@pytest.mark.parametrize("shelf", [3, {"ne": "secret"}])
def test_under_a_filter_a_large_collection_shows_no_name_alias_or_fact_of_another_document(
    large, new_graph, store, shelf
):
    large.add(
        [
            {
                "id": "s1",
                "text": f"Zelda Hushmore paid {NAMES[3]}. Zelda Hushmore paid {NAMES[13]}.",
                "shelf": "secret",
            },
            {"id": "s2", "text": "The Tin Whistle Club (Nightjars) sings. Zelda Hushmore agrees.", "shelf": "secret"},
            {"id": "a", "text": f"{NAMES[3]} joined the Tin Whistle Club. zelda hushmore did not.", "shelf": 3},
            {"id": "b", "text": "The Nightjars own a green barge.", "shelf": 3},
        ]
    )
    for graph in (large, shutil.rmtree(store.cache_dir) or new_graph()):
        for question in (f"Who paid {NAMES[3]}?", "Whom did Zelda Hushmore pay?", "What has the Tin Whistle Club?"):
            result = graph.search(question, 300, mode="graph", filter={"shelf": shelf}, mentions=True)
            steps = [step for hit in result.results for step in hit.path]
            assert "a" in found(result)
            assert "Hushmore" not in str(result.results)
            assert not any(step.edge == "synonym" and "Nightjars" in step.name for step in steps)
        assert "Hushmore" in str(graph.search(f"Who paid {NAMES[3]}?", mode="graph").results)


def test_a_service_shows_each_delta_at_once_and_merges_it_meanwhile(large, address, store, monkeypatch):
    merged = threading.Event()

    def merge(_):
        current_snapshot(store)
        merged.set()
        return store.head()

    monkeypatch.setattr(scale, "DELTA_PASSAGES", 2)
    monkeypatch.setattr("graphsvc.api.runtime.watcher.save_snapshot_apart", merge)  # another process has other limits
    with closing(Collection(load_settings(store=address), follower=Watcher)) as served:
        base = served.revision().layers.saved.base
        for at in range(3):
            large.add({"id": f"new{at}", "text": f"A walrus{at} slept."})
            until(lambda at=at: found(served.search(f"walrus{at}", 1)) == [f"new{at}"])
            assert at < 1 or merged.wait(60)
        assert served.revision().layers.saved.base != base
