"""Every signal of the ranker beside its oracle."""

from contextlib import closing

import numpy as np
import pytest

from graphsvc import KnowledgeGraph
from graphsvc.collection import Collection
from graphsvc.kernels.signal_names import AFTER, ALONE
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.signals import measure_signals
from graphsvc_core.settings import load_settings
from signal_support import Oracle
from support import EXAMPLES, PETREL

QUESTIONS = [
    PETREL,
    "What joins Skerrow and the Grey Petrel?",
    "who kept the harbour log at Kelmouth",
    "Who signed the purser's ledger of Tarn Rowing Club on 3 May 2021?",
]
# test_scope.py and test_deep.py check these.
OWN_ALONE = ALONE[: ALONE.index("has a scope")]
OWN_AFTER = AFTER[: AFTER.index("open part")]
LEDGER = {
    "id": "ledger",
    "text": "On 3 May 2021 Odile Brandt signed the ledger of the Tarn Rowing Club.",
    "metadata": {"owner": "purser"},
}


@pytest.fixture(scope="module")
def measured(own_environment, tmp_path_factory):
    """For each question, its signals and their oracle. The examples are cut so that most have several passages."""
    folder = tmp_path_factory.mktemp("signals")
    with KnowledgeGraph(folder, extractor="names", passage_words=20) as graph:
        graph.index(EXAMPLES / "corpus")
        graph.add(LEDGER)
    pairs = []
    with closing(Collection(load_settings(store=str(folder)))) as collection:
        view = collection.view()
        for text in QUESTIONS:
            query = read_query(view, text)
            candidates = find_candidates(view.graph, query, Tuning())
            pairs.append((measure_signals(view.snapshot, query, candidates), Oracle(view, query, candidates)))
    return pairs


def test_each_signal_of_a_candidate_alone_is_what_its_oracle_says(measured):
    exercised = set()
    for signals, oracle in measured:
        expected = oracle.alone()
        assert set(expected) == set(OWN_ALONE)
        for name, column in zip(OWN_ALONE, signals.alone.T, strict=False):
            assert column == pytest.approx(np.broadcast_to(expected[name], column.shape), abs=2e-3), name
            if column.max() > 0.01 or column.min() < -0.01:
                exercised.add(name)
    assert exercised == set(OWN_ALONE)


def test_each_signal_of_a_candidate_after_a_chain_is_what_its_oracle_says(measured):
    exercised = set()
    for signals, oracle in measured:
        best = np.argsort(-signals.alone[:, ALONE.index("walk")]).tolist()
        for chain in [*([member] for member in best[:6]), best[:2], best[1:4]]:
            [table] = signals.after(np.array([chain]))
            members = [oracle.rows[member] for member in chain]
            for row, values in zip(oracle.rows, table, strict=True):
                if row not in members:
                    expected = dict.fromkeys(OWN_AFTER, 0) | oracle.after(members, row)
                    expected = {name: float(value) for name, value in expected.items()}
                    assert dict(zip(OWN_AFTER, values.tolist(), strict=False)) == pytest.approx(expected, abs=1e-4)
                    exercised.update(name for name, value in expected.items() if value > 0.01)
    assert exercised == set(OWN_AFTER)
