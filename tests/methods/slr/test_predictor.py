import copy

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from helpers import BRIDGE, karate, pair_set, using_threads

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.methods.registry import parse_method
from dgl_slr.methods.slr import adaptation, from_nothing
from dgl_slr.methods.slr.schedule import Schedule
from dgl_slr.nn.slr.weights import SHIPPED
from dgl_slr.predictors import calibration


def quick(**settings):
    return slr.SLR(**{"steps": 40, "views": 10, "device": "cpu"} | settings)


@pytest.mark.parametrize("method", ["slr", "slr:steps=0", "slr:pretrained=false", "slr:hidden_feats=16:steps=0"])
def test_it_beats_the_heuristic_on_a_real_graph(usair, method):
    split = slr.split_links(usair, val=0, test=0.2, seed=7)
    ours, theirs = (
        slr.evaluate(parse_method(name).fit(split.train), split) for name in (method, "resource-allocation")
    )
    assert ours["auc"] > max(theirs["auc"] + 0.01, 0.96)


def test_it_tells_apart_pairs_whose_nodes_look_alike():
    near, near_too, far = quick().fit(karate()).predict([(0, 2), (3, 5), (0, 4)], graph=nx.cycle_graph(8))
    assert near == pytest.approx(near_too, abs=1e-5)
    assert abs(near - far) > 1e-3


def test_a_tiny_graph_gets_a_notice_only_without_pretrained_weights():
    assert len(quick().fit(BRIDGE).recommend(k=1)) == 1
    with pytest.warns(slr.Notice, match="only 7 links, which is little to learn from"):
        quick(steps=2, pretrained=False).fit(BRIDGE)


@pytest.mark.filterwarnings("ignore:All 5 suggestions")
def test_a_hub_of_50000_leaves():
    model = quick(steps=2, views=1).fit(nx.star_graph(50_000))
    assert np.isfinite(model.predict([(1, 2), (0, 1)])).all()
    assert len(model.recommend(k=5)) == 5


def test_without_steps_nothing_is_learned_or_encoded(monkeypatch):
    monkeypatch.setattr(adaptation, "read_view", None)
    graphs = (nx.ring_of_cliques(4, 4), nx.path_graph(3))
    first, second = (quick(steps=0, seed=seed).fit(graph) for seed, graph in enumerate(graphs))
    assert np.array_equal(first.predict([(0, 9)], graph=karate()), second.predict([(0, 9)], graph=karate()))
    assert first.history.empty


def test_without_steps_it_finds_the_gaps_in_a_graph_of_twenty_links():
    graph = nx.disjoint_union_all([nx.complete_graph(5), nx.complete_graph(5), nx.path_graph(2)])
    graph.remove_edges_from([(0, 1), (6, 8)])
    graph.add_edge(4, 5)
    assert pair_set(quick(steps=0).fit(graph).recommend(k=2)[["source", "target"]]) == pair_set([(0, 1), (6, 8)])


def test_without_steps_it_says_which_inputs_went_unused():
    table = nx.to_pandas_edgelist(karate()).assign(weight=np.arange(1, 79), time=np.arange(78))
    network = slr.as_network(table, weight="weight", time="time")
    with pytest.warns(slr.Notice, match="weights and times and node features were not used: without training"):
        model = quick(steps=0).fit(network, np.eye(34))
    plain = quick(steps=0).fit(table[["source", "target"]])
    assert model.predict([(0, 9)]) == pytest.approx(plain.predict([(0, 9)]), abs=1e-4)


def usual_schedule(**changes):
    return Schedule.for_graph(slr.as_network(karate()).links, False)._replace(**changes)


def test_an_adaptation_that_does_not_help_is_dropped(monkeypatch):
    graph, pairs = nx.powerlaw_cluster_graph(200, 3, 0.8, seed=0), [(0, 199), (50, 60)]
    ruinous = usual_schedule(views=10, targets=1000, steps=20, peak_rate=30.0, pull=0)
    monkeypatch.setattr(Schedule, "for_graph", lambda *arguments, **options: ruinous)
    model = slr.SLR(device="cpu").fit(graph)
    assert model.history["val_loss"].iloc[-1] > model.history["val_loss"].iloc[0]
    assert np.array_equal(model.predict(pairs), quick(steps=0).fit(graph).predict(pairs))
    with pytest.warns(slr.Notice, match="node features were not used: learning from them did not help"):
        model.fit(graph, np.eye(200))


def test_probabilities_are_learned_on_links_that_the_adaptation_was_not(monkeypatch, tmp_path):
    """Otherwise a model that has learned some links by heart would trust its scores too much."""
    read_view, run_trial, learned, hidden = adaptation.read_view, calibration._run_trial, set(), set()

    def spy_on_view(net, encoder, plan, *more):
        learned.update(pair_set(plan.hidden[~plan.is_validation]))
        return read_view(net, encoder, plan, *more)

    def spy_on_trial(model, trial, *more):
        hidden.update(pair_set(trial.hidden))
        return run_trial(model, trial, *more)

    monkeypatch.setattr(adaptation, "read_view", spy_on_view)
    monkeypatch.setattr(calibration, "_run_trial", spy_on_trial)
    monkeypatch.setattr(calibration, "_fit_copy", None)
    quick(pretrained=False, steps=0).fit(nx.gnm_random_graph(100, 400, seed=0)).save(tmp_path / "m.slr")
    slr.load(tmp_path / "m.slr", device="cpu").calibrate()
    assert len(hidden) + len(learned) == len(hidden | learned) == 400
    assert len(hidden) >= 59


def test_an_adaptation_that_helps_is_kept():
    """In a regular graph only nodes that lack a link can get one, which few other graphs teach."""
    graph = nx.random_regular_graph(3, 2000, seed=0)
    model = slr.SLR(device="cpu").fit(graph)
    assert model.history["val_loss"].iloc[-1] < model.history["val_loss"].iloc[0]
    assert model.history["step"].iloc[0] == 0
    assert model.predict([(0, 9)]) != quick(steps=0).fit(graph).predict([(0, 9)])


def test_the_adapted_network_has_the_loss_that_the_adaptation_reached(monkeypatch):
    """The change to the ends' weights is learned apart, and must land in the right places."""
    read_view, adapt, calls = adaptation.read_view, adaptation.adapt, []
    # Every node has three links out and three in, which leaves the adaptation something to learn from the ends.
    rng = np.random.default_rng(0)
    ends = np.stack([np.arange(300).repeat(3), rng.permutation(np.arange(300).repeat(3))], axis=1)
    arcs = slr.Network(Links(300, np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0), directed=True))
    monkeypatch.setattr(
        adaptation, "read_view", lambda *given: calls.append(copy.deepcopy(given[2:])) or read_view(*given)
    )
    monkeypatch.setattr(adaptation, "adapt", lambda *given, **more: adapt(*given, **more | {"keep_always": True}))
    model = quick(steps=30, views=3).fit(arcs)
    again = [read_view(model.net, model.net.prepare(call[0].visible()), *call) for call in calls]
    one_step = usual_schedule(views=3, targets=1, steps=1, peak_rate=0, pull=0)
    history, _ = adapt(model.net, again, one_step, np.random.default_rng(0), keep_always=False, show=False)
    assert history[0][2] == pytest.approx(model.history["val_loss"].iloc[-1], rel=1e-4)
    assert history[0][2] != pytest.approx(model.history["val_loss"].iloc[0], rel=1e-3)


def test_a_saved_model_carries_its_own_weights(tmp_path):
    own = tmp_path / "own.safetensors"
    own.write_bytes(SHIPPED.read_bytes())
    model = quick(pretrained=own, steps=0).fit(karate())
    model.save(tmp_path / "m.slr")
    own.unlink()
    assert slr.load(tmp_path / "m.slr", device="cpu").predict([(0, 9)]) == model.predict([(0, 9)])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"pretrained": 3}, "True, False or the path"),
        ({"pretrained": "missing.safetensors"}, "no such file of weights"),
        ({"pretrained": SHIPPED, "hidden_feats": 8}, "need hidden_feats="),
        ({"steps": -1}, "steps must be"),
        ({"views": 0}, "views must be"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(slr.InputError, match=message):
        quick(**settings).fit(karate())


def test_from_nothing_the_whole_network_learns_even_on_parts_of_a_large_graph(monkeypatch):
    monkeypatch.setattr(from_nothing, "_MOST_LINKS", 500)
    split = slr.split_links(nx.connected_watts_strogatz_graph(300, 8, 0.05, seed=0), val=0, test=0.1)
    untouched, trained = (quick(pretrained=False, steps=steps, views=4).fit(split.train) for steps in (0, 20))
    assert not torch.equal(untouched.net.line_pass.link_in.weight, trained.net.line_pass.link_in.weight)
    assert slr.evaluate(trained, split)["auc"] > 0.93


def test_threads_change_no_score_and_keep_their_number():
    model, pairs = quick(steps=2).fit(karate()), np.random.default_rng(0).integers(34, size=(30_000, 2))
    pairs, scores = pairs[model.network.links.is_new(pairs)], []
    for threads in (1, 3):
        with using_threads(threads):
            scores.append(model.predict(pairs))
            assert torch.get_num_threads() == threads
    assert np.allclose(scores[0], scores[1], atol=1e-5)


@pytest.fixture(scope="module")
def communities():
    """A graph too sparse to show its 20 groups, and each node's group."""
    graph = nx.planted_partition_graph(20, 20, 0.12, 0.0003, seed=0)
    return slr.split_links(graph, val=0, test=0.2), np.arange(400) // 20


@pytest.mark.parametrize("form", ["sparse", "dense", "wide"])
def test_features_help(communities, form, tmp_path):
    split, group = communities
    rng = np.random.default_rng(0)
    features = {
        "sparse": sp.csr_matrix(np.eye(20)[group]),
        "dense": torch.tensor(rng.normal(size=(20, 8))[group] * [1000, 1, 1, 1, 1, 1, 1, 0] + 50),
        "wide": (rng.random((20, 600)) < 0.05)[group],
    }[form]
    model, without = (slr.SLR(device="cpu").fit(split.train, given) for given in (features, None))
    errors, errors_without = (1 - slr.evaluate(fitted, split)["auc"] for fitted in (model, without))
    assert errors < errors_without / 2
    model.save(tmp_path / "m.slr")
    assert np.array_equal(
        slr.load(tmp_path / "m.slr", device="cpu").predict(split.test.pos), model.predict(split.test.pos)
    )


def test_features_follow_ids():
    graph = nx.relabel_nodes(karate(), "n{}".format)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(35, 3)), index=[*graph, "new"])
    model, pairs = quick(steps=5).fit(graph, table[::-1]), [("n0", "n9")]
    assert model.predict(pairs) == quick(steps=5).fit(graph, table[:34].to_numpy()).predict(pairs)
    assert model.predict(pairs, graph=list(graph.edges)[::-1]) == pytest.approx(model.predict(pairs), abs=1e-4)
    assert model.predict(pairs, features=table[[2, 0, 1]]) == model.predict(pairs)
    graph.add_edge("new", "n3")
    assert model.predict(pairs, graph=graph) == model.predict(pairs, graph=graph, features=table)
    with pytest.warns(slr.Notice, match="no row of features, such as 'newer'"):
        model.predict(pairs, graph=[*graph.edges, ("newer", "n3")])
    assert np.isfinite(model.predict([("new", "n0")], graph=graph, features=table))
    with pytest.raises(slr.InputError, match="2 columns, but had 3"):
        model.predict(pairs, features=np.ones((34, 2)))


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones((33, 2)), r"shape \[34, d\].*\[33, 2\]"),
        (np.ones(34), r"got \[34\]"),
        (np.where(np.arange(68).reshape(34, 2) == 11, np.nan, 1), "NaN for node 5, in column 1"),
        (sp.csr_array(np.full((34, 1), np.inf)), "infinite value for node 0"),
        ([["x"]] * 34, "matrix of numbers"),
        (pd.DataFrame(np.ones((35, 2)), [*range(34), 5]), "node 5 has 2 rows"),
    ],
)
def test_bad_features(features, message):
    with pytest.raises(slr.InputError, match=message):
        quick().fit(karate(), features)


def test_features_that_say_nothing():
    for features in (np.zeros((34, 3)), np.ones((34, 1))):
        assert np.isfinite(quick(steps=3).fit(karate(), features).predict([(0, 9)]))


def test_double_precision_as_the_default_type():
    torch.set_default_dtype(torch.float64)
    try:
        arcs = slr.as_network(list(karate().edges), directed=True)
        for pretrained in (True, False):
            assert np.isfinite(quick(steps=2, pretrained=pretrained).fit(arcs).predict([(0, 9), (1, 0)])).all()
        assert slr.nn.SLRNet()(slr.as_network(karate()).links, [(0, 9)]).dtype == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.filterwarnings("ignore::dgl_slr.Notice")
@pytest.mark.parametrize(("steps", "later_steps"), [(2, 0), (0, None)])
def test_a_fitted_model_reads_relations_as_its_network_does(steps, later_steps, tmp_path):
    triples = [(node, "ab"[node % 2], (3 * node + 1) % 20) for node in range(20)]
    model = quick(steps=steps).fit(slr.as_network(triples, relation=1, directed=True))
    before = model.predict([(0, 5)], relation="a")
    model.steps = later_steps
    model.save(tmp_path / "m.slr")
    for each in (model, slr.load(tmp_path / "m.slr", device="cpu")):
        assert each.uses_relations == bool(steps)
        assert each.predict([(0, 5)], relation="a") == before
