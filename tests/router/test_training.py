import io
import zipfile

import numpy as np
import pytest

from graphsvc import InputError, Progress, StoreVersionError
from graphsvc_router.archive import WITH_DRAFTS, pack
from graphsvc_router.curves import Curve, Outcome
from graphsvc_router.families import FAMILIES, exported
from graphsvc_router.policy import GRAPH, Router, default_bytes
from graphsvc_router.training import fitted, train

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("family", FAMILIES)
def test_an_exported_model_gives_the_probabilities_of_scikit_learn(family):
    random = np.random.default_rng(0)
    table, unseen = random.normal(size=(2, 200, 6))
    model = fitted(FAMILIES[family][-1], table, (np.sign(table[:, 0] * table[:, 1]) + (table[:, 2] > 0) + 1) / 3)
    own = list(map(exported(family, model).probability, unseen))
    assert own == pytest.approx(model.predict_proba(unseen)[:, 1], abs=1e-5)
    assert np.std(own) > 0.01


def test_a_curve_has_its_baselines_and_a_threshold_keeps_to_what_may_be_given_up():
    results = [(1, 1), (0, 1), (1, 0), (1, 1), (1, 0)]
    curve = Curve([Outcome({}, *result) for result in results], np.array([1.0, 2, 3, 3, 5]))
    assert (curve.always, curve.never, curve.best) == (80, 60, 100)
    point = curve.at(0.4)
    assert (point.router, point.random, point.oracle) == (100, 72, 100)
    assert [curve.below(curve.threshold_for(points)).skipped for points in (0, 19, 20)] == [80, 80, 100]
    costly = Curve([Outcome({}, 1, 0)] * 4, np.zeros(4))
    assert costly.below(costly.threshold_for(50)).skipped == 0


def test_training_finds_the_group_that_matters_and_tells_a_missing_value_from_zero():
    random = np.random.default_rng(0)
    outcomes = [
        Outcome(
            {"popularity.views": 0 if at % 2 else None, "type.noise": random.random(), "graph.none": None}, 1, at % 2
        )
        for at in range(120)
    ]
    trained = train(outcomes, 0, Progress())
    decision = Router.from_bytes(Router({GRAPH: trained.decision}).to_bytes(), "It").decisions[GRAPH]
    assert decision.gain({"popularity.views": 0}) < decision.threshold < decision.gain({"popularity.views": None})
    assert trained.groups["popularity"] > 10 > 1 > trained.groups["type"]
    assert trained.groups["graph"] is None
    assert len({model.family for model in decision.models}) == 2
    with pytest.raises(InputError, match="needs 30"):
        train(outcomes[:29], 0, Progress())


def test_a_router_file_holds_no_pickle_and_one_that_is_damaged_or_newer_is_refused():
    with zipfile.ZipFile(io.BytesIO(default_bytes())) as archive:
        assert all(np.load(archive.open(name), allow_pickle=False).dtype != object for name in archive.namelist())
    pickled = pack({}, {"graph.mean": np.array([print], object)})
    for data in (b"", b"text", default_bytes()[:2000], pickled, pack({"decisions": {"graph": {}}}, {})):
        with pytest.raises(InputError, match="damaged"):
            Router.from_bytes(data, "It")
    with pytest.raises(StoreVersionError):
        Router.from_bytes(pack({}, {}, WITH_DRAFTS + 1), "It")
