import numpy as np
import pytest
from helpers import random_triples
from scipy.special import expit

import dgl_slr as slr
from dgl_slr.predictors.curve import Observations, fit_curve, with_relation_offsets


def test_each_relation_gets_its_own_chance_at_one_score():
    rng = np.random.default_rng(0)
    count = 60_000
    scores = rng.normal(size=count)
    relation = rng.integers(2, size=count)
    is_hidden = rng.random(count) < expit(2 * scores - 5 + 2 * relation)
    rate = is_hidden.mean()
    log_odds = np.full(count, np.log(rate / (1 - rate)))
    seen = Observations(scores, is_hidden, log_odds, np.full(count, 1 / count), relation)
    curve = with_relation_offsets(fit_curve(seen, 0), seen, 0, num_relations=3)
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
