import numpy as np
import pytest
from helpers import random_triples
from scipy.special import expit

import dgl_slr as slr
from dgl_slr.evaluation.mirrors import find_mirrors
from dgl_slr.graph.links import Links
from dgl_slr.predictors.calibration import _sample_each_relation
from dgl_slr.predictors.curve import Observations, adjusted_to_relations, fit_curve
from dgl_slr.predictors.hiding import random_trials
from dgl_slr.predictors.inputs import Data

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")


def test_each_relation_gets_its_own_chance_at_one_score():
    rng = np.random.default_rng(0)
    count = 60_000
    scores = rng.normal(size=count)
    relation = rng.integers(2, size=count)
    is_hidden = rng.random(count) < expit(2 * scores - 5 + 2 * relation)
    rate = is_hidden.mean()
    log_odds = np.full(count, np.log(rate / (1 - rate)))
    seen = Observations(scores, is_hidden, log_odds, np.full(count, 1 / count), relation)
    curve = adjusted_to_relations(fit_curve(seen, 0), seen, 0, num_relations=3)
    assert curve(np.ones(2), rate, np.arange(2)) == pytest.approx(expit([-3, -1]), rel=0.15)
    assert curve.relation_offsets[2] == 0


def test_scores_need_their_relations_and_a_saved_model_keeps_the_offsets(tmp_path):
    model = slr.make_predictor("typed-paths", progress=False).fit(slr.Network(random_triples(30, 200)))
    table = model.recommend(k=6)
    expected = model.predict_proba(table)
    model.save(tmp_path / "m.slr")
    loaded = slr.load(tmp_path / "m.slr")
    assert loaded.probabilities(table["score"], relation=table["relation"]) == pytest.approx(expected)
    with pytest.raises(slr.InputError, match="depends on the relation"):
        loaded.probabilities(table["score"])
    with pytest.raises(slr.InputError, match="2 relations for 6 scores"):
        loaded.probabilities(table["score"], relation=[0, 1])


def test_scores_that_differ_by_rounding_get_one_probability():
    rng = np.random.default_rng(0)
    scores = np.concatenate([rng.normal(size=2000), np.full(20, 5.406647), np.full(20, 5.4066467)])
    is_hidden = rng.random(len(scores)) < expit(scores - 5)
    count = len(scores)
    seen = Observations(scores, is_hidden, np.full(count, -4.0), np.full(count, 1 / count), np.zeros(count, int))
    first, second = fit_curve(seen, 0)(np.array([5.406647, 5.4066467]), 0.02)
    assert first == pytest.approx(second, rel=1e-4)


def shop(num_mirrored):
    """Of 1,000 purchases, this many are also stated in reverse."""
    pairs = np.column_stack([np.arange(1000), 1000 + np.arange(1000) % 20])
    rows = [(user, "buys", item) for user, item in pairs]
    rows += [(item, "sold to", user) for user, item in pairs[:num_mirrored]]
    return slr.as_network(rows, relation=1, directed=True)


@pytest.mark.parametrize(("num_mirrored", "least", "most"), [(1000, 1, 1), (950, 0.4, 0.7), (890, 0, 0.2)])
def test_a_trial_hides_mirrors_together_as_far_as_the_graph_lacks_none(num_mirrored, least, most):
    network = shop(num_mirrored)
    rng = np.random.default_rng(0)
    (trial,) = random_trials(Data(network.links), 1, np.empty(0, int), find_mirrors(network), rng)
    source, target, relation = trial.hidden.T
    lacks_mirror = trial.data.links.is_new(np.column_stack([target, source, 1 - relation]))
    assert least <= lacks_mirror.mean() <= most
    assert len(trial.hidden) == pytest.approx(len(network.links) / 10, rel=0.1)


@pytest.mark.parametrize("directed", [True, False])
def test_a_small_relation_is_sampled_whole_and_a_large_one_by_its_stated_chance(directed):
    large = random_triples(300, 3000, num_relations=1, directed=directed).ends
    small = random_triples(12, 150, num_relations=1, directed=directed).ends
    relation = np.repeat([0, 1], [len(large), len(small)])
    whole = Links(300, np.concatenate([large, small]), directed=directed, relation=relation)
    hidden_ids = np.array([0, len(whole) - 1])
    rng = np.random.default_rng(0)
    triples, chances = _sample_each_relation(whole.without(hidden_ids), whole, whole.triples[hidden_ids], 20_000, rng)
    assert sorted(set(whole.find(triples))) == [-1, *hidden_ids]

    is_small = triples[:, 2] == 1
    arcs_per_link = 1 if directed else 2
    assert (chances[is_small] == 1).all()
    assert is_small.sum() == 12 * 11 // arcs_per_link - len(small) + 1
    assert (1 / chances[~is_small]).sum() == pytest.approx(300 * 299 / arcs_per_link - len(large), rel=0.03)


def test_where_nothing_likely_is_left_the_best_triples_are_improbable():
    rows = [(f"gene {number}", "underlies", f"disease {number}") for number in range(40)]
    rows += [(f"drug {number}", "inhibits", f"gene {number % 40}") for number in range(120)]
    rows += [(f"drug {number}", "treats", f"disease {number % 40}") for number in range(1, 120)]
    model = slr.SLR(device="cpu", progress=False).fit(slr.as_network(rows, relation=1, directed=True))
    table = model.recommend(k=10)
    probabilities = model.predict_proba(table)
    assert table.iloc[0, :3].tolist() == ["drug 0", "disease 0", "treats"]
    assert probabilities[0] > 0.8
    assert probabilities[1:].max() < 0.1
