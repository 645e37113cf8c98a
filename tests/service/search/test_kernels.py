"""Each compiled loop beside a plain statement of what it means. The signals and the walk have their own files."""

import math
import random
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise

import numba
import numpy as np
import pytest

from graphsvc import KnowledgeGraph, kernels
from graphsvc.collection import Collection
from graphsvc.kernels.layouts import ABOUT
from graphsvc.search.query.reading import read_query
from graphsvc.snapshot.arrays import NO_ROWS, Ragged
from graphsvc.snapshot.phrases import find_phrases, phrase_hash, sieve_of, word_hash, word_hashes
from graphsvc.snapshot.rows import in_integers
from graphsvc_core.cells import units
from graphsvc_core.settings import load_settings
from search_support import Plain
from support import EXAMPLES, PETREL

QUESTIONS = [PETREL, "What joins Skerrow and the Grey Petrel?", "who kept the harbour log at Kelmouth"]


@pytest.fixture(scope="module")
def view(own_environment, tmp_path_factory):
    """The examples, cut so that most documents have several passages."""
    folder = tmp_path_factory.mktemp("kernels")
    with KnowledgeGraph(folder, extractor="names", passage_words=20) as graph:
        graph.index(EXAMPLES / "corpus")
    with closing(Collection(load_settings(store=str(folder)))) as collection:
        yield collection.view()


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_every_kernel_has_one_form_and_releases_the_interpreters_lock():
    found = [
        own for name in kernels.__all__ for own in vars(getattr(kernels, name)).values() if hasattr(own, "py_func")
    ]
    compiled = [own for own in found if not own.targetoptions.get("no_cpython_wrapper")]
    assert len(compiled) > 30
    assert all(own.targetoptions["nogil"] and len(own.signatures) == 1 for own in compiled)
    with pytest.raises(TypeError):
        kernels.scans.best(np.zeros(3, np.float32), NO_ROWS, 1)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_scores_are_those_of_a_sort(seed):
    chance = np.random.default_rng(seed)
    scores, ties = chance.integers(9, size=60).astype(float), chance.permutation(60)
    for k in (0, 1, 7, 60, 99):
        assert kernels.scans.best(scores, ties, k).tolist() == np.lexsort((ties, -scores))[:k].tolist()
        assert kernels.scans.best(scores, NO_ROWS, k).tolist() == np.argsort(-scores, kind="stable")[:k].tolist()


@pytest.mark.parametrize("dimensions", [3, 384, 3072])
def test_cosines_in_integers_are_those_of_the_floats(dimensions):
    vectors = units(np.random.default_rng(0).normal(size=(40, dimensions)))
    vectors[1], vectors[2], vectors[3], rows = -vectors[0], 0, np.eye(dimensions)[0], np.arange(40)
    compact = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True, initial=1e-9)).astype(np.int8)
    for own in vectors[[0, 3]]:
        assert kernels.scans.cosines(in_integers(vectors), in_integers(own), rows) == pytest.approx(
            vectors @ own, abs=1e-4
        )
        assert kernels.scans.compact_cosines(compact, in_integers(own), rows) == pytest.approx(vectors @ own, abs=5e-3)


def test_the_nearest_signs_are_those_of_the_first_cells_and_of_what_follows_the_last():
    chance = np.random.default_rng(0)
    signs, own = (
        chance.integers(1 << 63, size=(50, 3), dtype=np.uint64),
        chance.integers(1 << 63, size=3, dtype=np.uint64),
    )
    rows, allowed = chance.permutation(50).astype(np.int32), np.arange(50) % 5 > 0
    seen = [at for at in (*range(45, 50), *range(30, 45), *range(10)) if allowed[rows[at]]]
    expected = sorted(seen, key=lambda at: np.bitwise_count(signs[at] ^ own).sum())[:9]
    cells = np.array([0, 10, 30, 45]), np.array([2, 0, 1])
    assert (
        kernels.scans.nearest_signs(signs, own, rows, *cells, allowed, len(seen), 9).tolist() == rows[expected].tolist()
    )


@pytest.mark.parametrize("size", [0, 1, 2, 1000])
def test_a_hash_is_found_at_its_first_place_however_the_table_is_spread(size):
    chance = np.random.default_rng(size)
    for limit in (5, 1 << 64):
        table = np.sort(chance.integers(limit, size=size, dtype=np.uint64))
        wanted = np.concatenate(
            [table, chance.integers(limit, size=20, dtype=np.uint64), np.array([0, 2**64 - 1], "u8")]
        )
        listed = table.tolist()
        expected = [listed.index(key) if key in listed else -1 for key in wanted.tolist()]
        assert kernels.lexical.positions(table, wanted).tolist() == expected


def test_phrases_are_every_run_of_words_that_the_table_has():
    chance = random.Random(0)
    words = chance.choices("abc", k=300)
    known = sorted({phrase_hash(chance.choices("abc", k=chance.randint(1, 5))) for _ in range(80)})
    runs = [
        (start, end, phrase_hash(words[start:end]))
        for start in range(300)
        for end in range(min(start + 6, 300), start, -1)
    ]
    expected, table = (
        [[start, end, known.index(own)] for start, end, own in runs if own in known],
        np.array(known, "u8"),
    )
    for sieve in (sieve_of(table, 0), sieve_of(table, 10**9)):
        assert find_phrases(word_hashes(words), table, sieve).T.tolist() == expected


def test_a_table_is_spliced_as_its_lists_would_be():
    table = Ragged.of([np.array(row, np.int32) for row in ([0, 1], [], [2, 3, 4])], np.int32)
    thinned, kept = np.array([0, 0, 1, 0], bool), np.array([0, 1, 1, 0, 1], bool)
    added = np.array([0, 0, 1, 3]), np.array([5, 6, 7, 8], np.int32), np.array([1, 0, 0, 1], bool)
    later = Ragged(*kernels.tables.spliced(table.offsets, table.values, thinned, kept, *added))
    assert [later[row].tolist() for row in range(4)] == [[5, 0, 1, 6], [7], [2, 4], [8]]


@pytest.mark.parametrize("text", QUESTIONS)
def test_bm25_by_postings_by_passages_and_by_its_formula_agree(view, text):
    plain, question, rows = Plain(view.snapshot), read_query(view, text).matcher, view.snapshot.searched
    bm25 = question.bm25
    table = np.array([[plain.bm25(passage, term) for term in bm25.hashes.tolist()] for passage in rows])
    assert bm25.of(rows) == pytest.approx(table.sum(axis=1))
    assert kernels.lexical.scores(view.snapshot.index, bm25.hashes, bm25.idf, rows) == pytest.approx(table.sum(axis=1))
    assert bm25.of_mixtures(rows[:, None], np.ones(1)) == pytest.approx(table.sum(axis=1))
    assert bm25.tables(rows)[0] == pytest.approx(table / table.sum(axis=1).max())
    documents, snapshot = view.snapshot.openings.astype(np.int64), view.snapshot
    for postings in (0, 10**9):
        siblings = snapshot.openings, snapshot.siblings.offsets, snapshot.siblings.values
        held = kernels.lexical.in_documents(snapshot.index, bm25.hashes, postings, documents, *siblings)
        assert held.tolist() == [table[documents == own].any(axis=0).tolist() for own in documents]
    for stems in pairwise(question.terms):
        places = [[plain.terms[row].get(word_hash(stem), (0, 0))[1] for stem in stems] for row in rows]
        together = {row: first & second for row, (first, second) in enumerate(places) if first & second}
        assert dict(zip(*bm25.written_together(list(stems), 1000), strict=True)) == together


@pytest.mark.parametrize("text", QUESTIONS)
def test_the_walks_edges_have_the_weights_of_the_method(view, text):
    plain, net, first = Plain(view.snapshot), view.graph.net, view.snapshot.passage_count
    linked, expected = read_query(view, text).linked, defaultdict(Counter)
    sure, appeal = linked.entities[linked.confidences > 0.5].tolist(), np.random.default_rng(0).random(first)
    for link in plain.links:
        passage, entity, kind = link[:3]
        back = 0.1 if kind == ABOUT or entity in sure else 1
        expected[passage][first + entity] += plain.exit(link) * back * (1 + 4 * plain.is_cued(link, linked.cues))
        total = sum(plain.strength(own) * math.exp(appeal[own[0]]) for own in plain.links if own[1] == entity)
        expected[first + entity][passage] += plain.strength(link) * math.exp(appeal[passage]) / (total or 1)
    for entity in plain.holders:
        expected[first + entity].update({first + other: weight for other, weight in plain.synonyms(entity).items()})
        own = [(o if s == entity else s, cues) for s, o, _, cues in plain.facts if entity in (s, o)]
        for other, cues in own:
            weight = (view.snapshot.nameness[other] > 0) * (1 + 4 * any(linked.cues[cue] for cue in cues))
            expected[first + entity][first + other] += 0.2 * weight / len(own)

    nodes = np.array(sorted(expected))
    ways = kernels.walking.ways_in(net, nodes)
    asked = linked.entities, linked.confidences, linked.cues
    targets, weights, starts = kernels.walking.edges(net, nodes, *ways, appeal[ways[0]], *asked, 0.1, 4, 0.2, 4)
    for node, (start, end) in zip(nodes.tolist(), pairwise(starts), strict=True):
        actual = Counter()
        for target, weight in zip(targets[start:end].tolist(), weights[start:end], strict=True):
            actual[target] += weight
        assert dict(actual) == pytest.approx(dict(expected[node]), abs=1e-5)
