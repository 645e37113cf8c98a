"""The approximate search of a large collection, brought on early by lowering its limits."""

import json
import random
import shutil

import numpy as np
import pytest

from graphsvc.snapshot import scale
from graphsvc.snapshot.build.refresh import current_snapshot
from graphsvc.snapshot.sketch import Sketch
from graphsvc_core.cells import units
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
    assert current_snapshot(store)[1].is_large
    approximate = [large.search(question, mode=mode).results for question, mode in asked]

    monkeypatch.undo()
    shutil.rmtree(store.cache_dir)
    exact = new_graph()
    assert not current_snapshot(store)[1].segment.is_compact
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
    assert not current_snapshot(store)[1].segment.is_compact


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
        hits = [int((rows @ question).argmax()) in sketch.nearest(question, 10) for question in questions]
        assert np.mean(hits) >= 0.97
