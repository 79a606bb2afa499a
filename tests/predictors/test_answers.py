"""Probabilities, explanations and doubtful links."""

import itertools

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import karate, pair_set, recommended
from scipy.special import expit

import dgl_slr as slr
from dgl_slr.evaluation import calibration_error
from dgl_slr.graph.links import Links
from dgl_slr.methods import METHODS
from dgl_slr.methods.registry import parse_method
from dgl_slr.predictors import calibration
from dgl_slr.predictors.curve import Observations, fit_curve


def curve_of(hidden, others, missing_share=0):
    sizes = [len(hidden), len(others)]
    log_odds, shares = np.full(sum(sizes), np.log(sizes[0] / sizes[1])), np.full(sum(sizes), 1 / sum(sizes))
    seen = Observations(
        np.concatenate([hidden, others]), np.repeat([True, False], sizes), log_odds, shares, np.zeros(sum(sizes), int)
    )
    return fit_curve(seen, missing_share)


@pytest.mark.parametrize("missing_share", [0, 0.05])
def test_the_curve_recovers_known_odds(missing_share):
    rng, scores = np.random.default_rng(0), np.linspace(-0.5, 3, 20)
    others = rng.normal(size=200_000) + 2 * (rng.random(200_000) < missing_share)
    curve = curve_of(rng.normal(2, size=5000), others, missing_share)
    assert np.allclose(curve(scores, 0.2), expit(2 * scores - 2 + np.log(0.25)), atol=0.04)
    assert (np.diff(curve(np.linspace(-3, 30, 500), 0.001)) > 0).all()


def test_scores_that_say_nothing_give_the_base_rate():
    assert curve_of(np.zeros(50), np.zeros(5000), 0.01)(np.array([0, 5]), 0.3) == pytest.approx(0.3, abs=0.001)
    assert calibration_error([0.9, 0.9], [0.9, 0.1]) == pytest.approx((0.7 + 0.1) / 4)


def coauthors(num_nodes):
    """Cliques of two to five among thirty neighbouring nodes."""
    rng, graph = np.random.default_rng(0), nx.empty_graph(num_nodes)
    for first in rng.integers(num_nodes, size=num_nodes // 2):
        authors = (first + rng.choice(30, rng.integers(2, 6), replace=False)) % num_nodes
        graph.add_edges_from(itertools.combinations(authors.tolist(), 2))
    return graph


def claimed_and_true(model, hidden, k):
    top = model.recommend(k=k)
    top = top[~model.has_seen(top)]
    return model.predict_proba(top).mean(), len(recommended(top) & pair_set(hidden)) / len(top)


@pytest.mark.parametrize("listed_pairs", [300_000, 40_000], ids=["all nodes' lists", "a third of them"])
def test_the_top_of_a_large_graph_gets_its_true_probability(monkeypatch, listed_pairs):
    monkeypatch.setattr(calibration, "_MOST_LISTED", listed_pairs)
    split = slr.split_links(coauthors(20_000), val=0, test=0.1)
    model = slr.make_predictor("resource-allocation").fit(split.train)
    monkeypatch.setattr(type(model), "_fit", None)  # No second fit is needed.
    claimed, true = claimed_and_true(model, split.test.pos, 300)
    assert true > 0.75
    assert claimed == pytest.approx(true, abs=0.08)
    top = model.recommend(k=300)
    assert len(set(model.predict_proba(top))) == top["score"].nunique() > 20


class Unsteady(METHODS["resource-allocation"]):
    """Each fit gives scores of another scale, and remembers its links."""

    learns_links = True
    scales = itertools.cycle([(1, 0), (50, 7)])

    def _fit(self, data, val):
        self.stretch, self.shift = next(self.scales)
        self.known = data.links

    def _scorer(self, data):
        plain = super()._scorer(data)
        return lambda pairs: self.stretch * plain(pairs) + self.shift + 100 * (self.known.find(pairs) >= 0)


@pytest.mark.parametrize("val", [0, 0.08], ids=["a fitted copy", "validation links"])
def test_a_method_that_learns_links_is_judged_on_others(val):
    split = slr.split_links(coauthors(6000), val=val, test=0.1)
    model = Unsteady().fit(split.train, val=split.val)
    claimed, true = claimed_and_true(model, split.test.pos, 500)
    assert true > 0.4
    assert claimed == pytest.approx(true, abs=0.1)


def test_links_that_beat_every_non_link_lend_it_nothing():
    cliques = slr.make_predictor("resource-allocation").fit(nx.caveman_graph(30, 6))
    assert cliques.predict_proba([(0, 100)]) < cliques.base_rate / 10


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
def test_a_timed_graph_gets_the_chance_of_its_next_links():
    """Open triangles close at a steady rate, and new nodes take many of the links."""
    rng, ends, times = np.random.default_rng(0), [], []
    for group, start in enumerate(rng.uniform(0, 1, 6000)):
        first, middle, last = 3 * group + np.arange(3)
        ends += [(first, middle), (middle, last), (first, last)]
        times += [start, start, start + rng.exponential(0.05)]
    ends, times = np.array(ends), np.array(times)
    now, soon = np.quantile(times, [0.72, 0.8])
    past = pd.DataFrame(ends, columns=["source", "target"]).assign(time=times)[times <= now]
    model = slr.make_predictor("resource-allocation").fit(slr.as_network(past, time="time"))
    coming = ends[(now < times) & (times <= soon)]
    among_known = np.isin(coming, past[["source", "target"]]).all(axis=1).sum()
    assert model.base_rate * model.network.links.num_non_links == pytest.approx(among_known, rel=0.15)
    claimed, true = claimed_and_true(model, coming, 250)
    assert claimed == pytest.approx(true, abs=0.1)


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize("method", ["resource-allocation", "gae:steps=3", "slr:steps=0"])
@pytest.mark.parametrize("times", [None, [1] * 8, [1] * 4 + [2] * 4, range(8)])
def test_the_smallest_graphs_of_each_kind_get_probabilities(method, times):
    ends = np.array([(0, 4), (1, 5), (2, 6), (0, 5), (1, 4), (1, 6), (2, 5), (3, 6)])
    time = None if times is None else np.array(times, float)
    for options in ({}, {"directed": True}, {"side": np.arange(7) > 3}):
        model = parse_method(method).fit(slr.Network(Links(7, ends, time=time, **options)), np.eye(7))
        possible, impossible = model.predict_proba([(0, 6), (0, 0)])
        assert 0 == impossible < possible < 1


def test_a_graph_with_no_link_to_spare():
    with pytest.raises(slr.InputError, match="too small to calibrate"):
        slr.make_predictor("resource-allocation").fit([(0, 1), (1, 2)]).calibrate()


@pytest.mark.parametrize(("method", "error"), [("slr:steps=40", 0.03), ("common-neighbors", 0.05)])
def test_probabilities_hold_on_hidden_links(method, error, tmp_path, monkeypatch):
    graph = nx.powerlaw_cluster_graph(3000, 5, 0.7, seed=0)
    split = slr.split_links(graph, val=0, test=0.1)
    model = parse_method(method).fit(split.train)
    for rate, others in ((0.5, split.test.neg), (0.1, slr.sample_negatives(graph, 9 * len(split.test.pos)))):
        assert (
            calibration_error(*(model.predict_proba(pairs, base_rate=rate) for pairs in (split.test.pos, others)))
            < error
        )
    model.save(tmp_path / "m.slr")
    loaded = slr.load(tmp_path / "m.slr")
    monkeypatch.setattr(calibration, "calibrate", None)  # The saved curve serves.
    assert np.allclose(loaded.predict_proba(others), model.predict_proba(others, base_rate=model.base_rate), atol=1e-4)
    with pytest.raises(slr.InputError, match="base_rate must be a number above 0 and below 1"):
        model.predict_proba(others, base_rate=50)


def test_the_default_base_rate_predicts_how_many_suggestions_are_right():
    split = slr.split_links(nx.connected_watts_strogatz_graph(800, 10, 0.2, seed=0), val=0, test=0.1)
    model = slr.SLR(steps=40).fit(split.train)
    top = model.recommend(k=500)
    assert model.probabilities(top["score"]).sum() == pytest.approx(
        len(recommended(top) & pair_set(split.test.pos)), rel=0.2
    )


def test_an_effect_is_the_score_lost_without_the_path():
    graph, model = karate(), slr.SLR(steps=20).fit(karate())
    told = model.explain(0, 33, k=3)
    assert (told.num_neighbors, len(told.neighbors), told.score) == (
        4,
        3,
        pytest.approx(model.predict([(0, 33)])[0], abs=1e-5),
    )
    assert told.num_paths == sum(len(path) == 4 for path in nx.all_simple_paths(graph, 0, 33, 3))
    node, _, effect = told.neighbors.iloc[0]
    graph.remove_edges_from([(0, node), (node, 33)])
    assert effect == pytest.approx(told.score - model.predict([(0, 33)], graph=graph)[0], abs=1e-4)
    assert "common neighbours" in told.inputs["input"].tolist()
    assert told.inputs["effect"].abs().is_monotonic_decreasing


def test_a_heuristic_s_explanation_is_its_formula_and_its_names_stay_text():
    graph = nx.relabel_nodes(karate(), {0: "<b>$x_$", 8: "<i>"})
    told = slr.make_predictor("resource-allocation").fit(graph).explain("<b>$x_$", 33)
    assert np.allclose(told.neighbors["effect"], 1 / told.neighbors["degree"])
    assert "&lt;i&gt;" in told._repr_html_()
    assert "<i>" not in told._repr_html_()
    assert told.draw().render().startswith(b"\x89PNG")


def test_planted_false_links_are_the_most_doubtful():
    graph, planted = nx.planted_partition_graph(10, 20, 0.6, 0, seed=0), [(i, i + 100) for i in range(0, 100, 10)]
    graph.add_edges_from(planted)
    table = slr.SLR(steps=40).fit(graph).doubtful(k=10)
    assert len(recommended(table) & pair_set(planted)) >= 9
    assert table["score"].is_monotonic_increasing
