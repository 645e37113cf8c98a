"""The beam search, and the weights in the package."""

from contextlib import closing
from itertools import permutations

import numpy as np
import pytest

from graphsvc.collection import Collection
from graphsvc.search.graph.tuning import Tuning
from graphsvc.search.pipeline import gather, read_words
from graphsvc.search.question import Question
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
        question, linked, _ = worded = read_words(view.graph, Question.of(view, text), tuning)
        return measure_signals(view.snapshot, question, linked, *gather(view.graph, worded, tuning)[2:])


def test_with_a_full_beam_a_score_is_the_share_of_all_chains_that_hold_the_candidate(example_store):
    tuning = Tuning(candidates=5, matching=3, nearest=1, meeting=0, beam=100, length=2)
    signals, network = signals_of(example_store, PETREL, tuning), default_ranker()
    count, own = len(signals.alone), network.start(signals.alone)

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


def test_the_digest_follows_the_weights():
    ranker = default_ranker()
    assert Ranker.from_bytes(ranker.to_bytes()).digest == ranker.digest != ranker._replace(bias=-ranker.bias).digest


def test_a_ranker_that_was_trained_on_other_signals_is_refused():
    with unpacked(default_ranker().to_bytes(), "") as (header, arrays):
        alone, after = header["signals"]
    for signals in ([alone[::-1], after], [alone, after[:-1]], None):
        with pytest.raises(ModelError, match="other signals"):
            Ranker.from_bytes(pack({"signals": signals}, arrays))
