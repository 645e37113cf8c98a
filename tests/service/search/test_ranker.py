"""The beam search, and the weights in the package."""

from contextlib import closing
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from graphsvc.collection import Collection
from graphsvc.search.graph.candidates import find_candidates
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.query.reading import read_query
from graphsvc.search.ranker.chains import find_chains
from graphsvc.search.ranker.network import Ranker, default_ranker
from graphsvc.search.ranker.signals import measure_signals
from graphsvc_core.errors import ModelError
from graphsvc_core.settings import load_settings
from graphsvc_router.archive import pack, unpacked
from support import PETREL, invented_names


def signals_of(store, text, tuning):
    with closing(Collection(load_settings(store=str(store)))) as collection:
        view = collection.view()
        query = read_query(view, text)
        return measure_signals(view.snapshot, query, find_candidates(view.graph, query, tuning))


def test_with_a_full_beam_a_score_is_the_share_of_all_chains_that_hold_the_candidate(example_store):
    tuning = Tuning(candidates=5, matching=3, nearest=1, meeting=0, beam=100, length=2)
    signals, network = signals_of(example_store, PETREL, tuning), default_ranker()
    count, own = len(signals.alone), signals.alone @ network.alone + network.bias

    def gain(before, last):
        linear, *hidden = own[last] + signals.after(np.array([before], np.intp))[0, last] @ network.after
        return float(linear + np.maximum(hidden, 0) @ network.output)

    chains = [chain for length in (1, 2) for chain in permutations(range(count), length)]
    weights = {chain: np.exp(sum(gain(chain[:at], last) for at, last in enumerate(chain))) for chain in chains}
    searched = find_chains(signals, network, tuning)
    for candidate in range(count):
        holding = {chain: weight for chain, weight in weights.items() if candidate in chain}
        assert searched.scores[candidate] == pytest.approx(sum(holding.values()) / sum(weights.values()), rel=1e-3)
        assert tuple(at for at in searched.heaviest[candidate] if at >= 0) == max(holding, key=holding.get)


@pytest.mark.parametrize("text", [PETREL, "the", "?", "zzzz qqqq", "北京", "Skerrow", " ".join(invented_names(300))])
def test_any_question_gives_finite_signals_of_the_scale_that_was_trained_on(example_store, text):
    signals = signals_of(example_store, text, Tuning())
    for table in (signals.alone, signals.after(np.array([[0, 1]]))):
        assert np.abs(table).max() <= 4


@pytest.mark.usefixtures("local_extra")
def test_training_scores_chains_as_search_does(example_store, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "bench")
    import ranker_fitting as fitting
    import torch

    signals = signals_of(example_store, PETREL, fitting.TUNING)
    count = len(signals.alone)
    monkeypatch.setattr(fitting, "KEPT", count + 3)  # all the candidates, and some padding
    network = default_ranker()
    case = fitting.Case(signals, np.zeros((1, count), bool), 1)
    example, kept = fitting.example_of(case, np.zeros(count), network)
    batch = fitting.Example(*(torch.from_numpy(table)[None] for table in example))
    [trained_on] = fitting.chain_scores(Ranker(*map(torch.tensor, network)), batch).tolist()
    searched = find_chains(signals, network, fitting.TUNING).scores
    assert trained_on == pytest.approx([*searched[kept], 0, 0, 0], rel=1e-3, abs=1e-7)


def test_the_digest_follows_the_weights():
    ranker = default_ranker()
    assert Ranker.from_bytes(ranker.to_bytes()).digest == ranker.digest != ranker._replace(bias=-ranker.bias).digest


def test_a_ranker_that_was_trained_on_other_signals_is_refused():
    with unpacked(default_ranker().to_bytes(), "") as (header, arrays):
        alone, after = header["signals"]
    for signals in ([alone[::-1], after], [alone, after[:-1]], None):
        with pytest.raises(ModelError, match="other signals"):
            Ranker.from_bytes(pack({"signals": signals}, arrays))
