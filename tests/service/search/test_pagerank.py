import igraph
import numpy as np
import pytest

from graphsvc.kernels.layouts import SEED
from graphsvc.search.graph.pagerank import Edges, personalized_pagerank
from graphsvc.search.graph.tuning import Tuning
from graphsvc.snapshot.arrays import Ragged


def random_case(seed):
    """A weighted, directed graph with self-loops, parallel edges, dead ends and isolated nodes."""
    rng = np.random.default_rng(seed)
    size = int(rng.integers(8, 150))
    count = int(rng.integers(size // 2, 4 * size))
    source, target = rng.integers(0, size - 3, (2, count))  # the last three nodes are isolated
    target[:3] = source[:3]
    weight = rng.lognormal(0, 1.5, count)
    seeds = np.unique([*rng.integers(0, size, 3), *([size - 1] if seed % 2 else [])])
    restart = rng.dirichlet(np.ones(len(seeds)))
    damping = float(rng.choice([0.5, 0.7, 0.85]))
    reset = np.zeros(size)
    reset[seeds] = restart
    oracle = igraph.Graph(size, np.stack([source, target], 1).tolist(), directed=True)
    exact = np.array(oracle.personalized_pagerank(damping=damping, reset=reset.tolist(), weights=weight.tolist()))
    rows = Ragged.grouped(source, np.arange(count), size)

    def edges_from(nodes):
        own = rows.take(nodes)
        return Edges(target[own.values], weight[own.values], own.offsets)

    def run(threshold, rounds):
        return personalized_pagerank(edges_from, seeds, restart, damping, np.ones(size, np.float32), threshold, rounds)

    return run, exact, oracle


@pytest.mark.parametrize("seed", range(40))
def test_the_distance_from_igraphs_pagerank_is_the_stated_error(seed):
    run, exact, _ = random_case(seed)
    for threshold, rounds in [(Tuning().threshold, Tuning().rounds), (1e-3, 500), (1e-12, 500)]:
        ranks = run(threshold, rounds)
        scores = ranks.reached.of(np.arange(len(exact)))
        assert np.abs(scores - exact).sum() == pytest.approx(ranks.error, abs=1e-8)
        assert (scores <= exact + 1e-9).all()
    assert ranks.error < 1e-9


@pytest.mark.parametrize("seed", range(10))
def test_parents_lead_back_to_a_seed_along_real_edges(seed):
    run, exact, oracle = random_case(seed)
    ranks = run(1e-6, 50)
    for node in ranks.reached.rows[ranks.reached.scores > 0]:
        for _ in exact:
            if ranks.parent(node) == SEED:
                break
            assert oracle.are_adjacent(ranks.parent(node), int(node))
            node = ranks.parent(node)
        assert ranks.parent(node) == SEED
