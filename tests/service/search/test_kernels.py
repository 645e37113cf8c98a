"""Each compiled loop beside a plain statement of what it means. The walk and the beam have files of their own."""

import math
import os
import random
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import closing
from itertools import pairwise, product

import numpy as np
import pytest

from graphsvc import KnowledgeGraph, kernels
from graphsvc.collection import Collection
from graphsvc.kernels.layouts import ABOUT, DERIVED, HEAD, PHRASE, VALUE
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.pipeline import gather, read_words
from graphsvc.search.question import Question
from graphsvc.search.ranker.signal_names import AFTER, ALONE, BRIDGES
from graphsvc.search.ranker.signals import measure_signals
from graphsvc.snapshot.arrays import NO_ROWS, Ragged
from graphsvc.snapshot.phrases import find_phrases, phrase_hash, sieve_of, word_hash, word_hashes
from graphsvc.snapshot.rows import in_integers
from graphsvc_core.cells import units
from graphsvc_core.settings import load_settings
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


class Plain:
    """A snapshot as dictionaries, and the weights of docs/method.md."""

    def __init__(self, snapshot):
        self.snapshot, self.count = snapshot, snapshot.passage_count
        self.terms = [
            {t: (n, at) for t, n, at in snapshot.segment.passages.terms[p].tolist()} for p in range(self.count)
        ]
        self.links = [(p, e, kind, repeat, at) for e, p, kind, repeat, at in snapshot.links.values.tolist()]
        self.holders, self.totals = Counter(link[1] for link in self.links), Counter()
        for link in self.links:
            self.totals[link[1]] += self.pull(link) * (not link[3])
        self.facts = [(s, o, p, set(cues.tolist())) for s, o, p, cues in snapshot.facts.values.tolist()]

    def trust(self, link):
        return {PHRASE: 0.3, VALUE: 0, DERIVED: self.snapshot.nameness[link[1]] ** 0.5}.get(link[2], 1)

    def pull(self, link):
        return self.trust(link) * (21 if link[2] == ABOUT else 1)

    def strength(self, link):
        return self.pull(link) * (0.5 if link[3] else 1) / max(self.totals[link[1]], 1)

    def synonyms(self, entity):
        own = max(self.totals[entity], 1)
        return {
            other: ((score - 0.75) / 0.25) ** 1.3 * max(self.totals[other], 1) / (max(self.totals[other], 1) + own)
            for other, score, _ in self.snapshot.synonyms[entity].tolist()
        }

    def exit(self, link):
        onward = min(self.holders[link[1]] - 1 + sum(self.synonyms(link[1]).values()), 1)
        return self.trust(link) * onward / self.holders[link[1]] ** 0.5

    def is_cued(self, link, cues):
        return any(p == link[0] and link[1] in (s, o) and any(cues[c] for c in own) for s, o, p, own in self.facts)

    def idf(self, term):
        holding = sum(term in own for own in self.terms)
        return math.log(1 + (self.count - holding + 0.5) / (holding + 0.5))

    def bm25(self, passage, term):
        count, lengths = self.terms[passage].get(term, (0,))[0], self.snapshot.lengths
        return self.idf(term) * count / (count + 1.2 * (0.25 + 0.75 * lengths[passage] / lengths.mean()))


def test_every_kernel_has_one_form_and_releases_the_interpreters_lock():
    found = [
        own for name in kernels.__all__ for own in vars(getattr(kernels, name)).values() if hasattr(own, "py_func")
    ]
    compiled = [own for own in found if not own.targetoptions.get("no_cpython_wrapper")]
    assert len(compiled) > 30
    assert all(own.targetoptions["nogil"] and len(own.signatures) == 1 for own in compiled)
    with pytest.raises(TypeError):
        kernels.scans.best(np.zeros(3, np.float32), NO_ROWS, 1)


@pytest.mark.slow
def test_an_install_that_cannot_be_written_to_compiles_nothing(tmp_path):
    kernels.load()
    script = """if True:
        import os, tempfile, numba.core.compiler
        os.makedirs = os.mkdir = os.replace = tempfile.TemporaryFile = numba.core.compiler.compile_extra = None
        from graphsvc import kernels
        kernels.load()"""
    subprocess.run([sys.executable, "-B", "-c", script], env={**os.environ, "HOME": str(tmp_path)}, check=True)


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
    plain, question, rows = Plain(view.snapshot), Question.of(view, text), view.snapshot.searched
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
    linked, expected = read_words(view.graph, Question.of(view, text), Tuning()).linked, defaultdict(Counter)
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


@pytest.mark.parametrize("text", QUESTIONS)
def test_the_signals_of_terms_and_of_pairs_are_what_their_names_say(view, text):
    plain, snapshot = Plain(view.snapshot), view.snapshot
    question, linked, _ = worded = read_words(view.graph, Question.of(view, text), Tuning())
    _, _, candidates, joined = gather(view.graph, worded, Tuning())
    signals, rows = measure_signals(snapshot, question, linked, candidates, joined), candidates.passages.tolist()
    terms = [term for term in question.bm25.hashes.tolist() if any(term in own for own in plain.terms)]
    share = {term: plain.idf(term) / sum(map(plain.idf, terms)) for term in terms}
    score = {(row, term): plain.bm25(row, term) / question.bm25.best for row in rows for term in terms}
    sure = dict(zip(linked.entities.tolist(), linked.confidences.tolist(), strict=True))
    links = {row: [link for link in plain.links if link[0] == row] for row in rows}

    def into(row, entity):
        """Each link by which `entity` or a synonym enters the passage, with the weight and the strength of that."""
        reach = {entity: 1, **plain.synonyms(entity)}
        usable = (link for link in links[row] if link[1] in reach and plain.strength(link))
        return [(link, reach[link[1]] ** 0.5, (reach[link[1]] * plain.strength(link)) ** 0.5) for link in usable]

    def in_sentence(row, weights):
        places = {term: plain.terms[row][term][1] for term in weights if term in plain.terms[row]}
        return max(sum(weights[term] for term in places if places[term] >> bit & 1) for bit in range(1, 16))

    for at, row in enumerate(rows):
        entries = [sure[entity] * strength for entity in sure for _, _, strength in into(row, entity)]
        expected = {
            "bm25": sum(score[row, term] for term in terms),
            "cover": sum(share[term] for term in terms if score[row, term]),
            "best sentence": in_sentence(row, share) / max(in_sentence(other, share) for other in rows),
            "link from the question": max(entries, default=0),
            "length": math.log(1 + min(max(snapshot.lengths[row], 8), 300)) / 2 - 2,
        }
        assert {name: signals.alone[at, ALONE.index(name)] for name in expected} == pytest.approx(expected, abs=1e-4)

    tables, bridges = signals.after(np.arange(len(rows))[:, None]), 0
    for (start, before), (end, row) in product(enumerate(rows), repeat=2):
        is_apart = snapshot.openings[before] != snapshot.openings[row]
        hops = [
            (way, link, plain.trust(way) ** 0.5 * (1 - sure.get(way[1], 0)), weight, strength)
            for way in links[before] * bool(is_apart)
            if plain.exit(way)
            for link, weight, strength in into(row, way[1])
        ]
        still = {term: share[term] for term in terms if not score[before, term]}
        subject = [term for term, (_, places) in plain.terms[row].items() if places & HEAD]
        named = [term for term in subject if term in plain.terms[before] and term not in question.bm25.hashes.tolist()]
        expected = {
            "fresh bm25": sum(max(score[row, term] - 2 * score[before, term], 0) for term in terms),
            "share still open": sum(still.values()),
            "open terms in one sentence": in_sentence(row, still) / max(sum(still.values()), 0.05),
            "bridge": max((offer * strength for _, _, offer, _, strength in hops), default=0),
            "bridge by an asked fact": max(
                (o * s for way, _, o, _, s in hops if plain.is_cued(way, linked.cues)), default=0
            ),
            "bridge to its subject": max((o * w for a, b, o, w, _ in hops if a[2] != ABOUT == b[2]), default=0),
            "subject named": is_apart * sum(map(plain.idf, named)) / (sum(map(plain.idf, subject)) or 1),
            "same document": 1 - is_apart,
            "next to it": (1 - is_apart) * (abs(snapshot.positions[row] - snapshot.positions[before]) == 1),
        }
        actual = {name: tables[start, end, (AFTER + BRIDGES).index(name)] for name in expected}
        assert actual == pytest.approx(expected, abs=1e-4)
        bridges += bool(hops)
    assert bridges > 10
