"""What every predictor promises."""

import copy
import itertools
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import BRIDGE, karate, pair_set, recommended

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.methods import METHODS

pytestmark = pytest.mark.filterwarnings("ignore:.*little to learn from:dgl_slr.Notice")

QUICK = {"slr": {"steps": 30, "views": 10}, "slrgnn": {"epochs": 30}}
QUICK |= {name: {"steps": 30, "batch_size": 32} for name in ("seal", "lglp", "nri")}
QUICK |= {name: {"steps": 40} for name in ("gae", "vgae", "node2vec", "ncn", "buddy")}
QUICK |= {"complex": {"dim": 16, "epochs": 10, "regularization": 0.1}, "typed-paths": {"examples": 100}}
WEAK = ("complex", "slrgnn", "gae", "vgae", "node2vec", "simrank", "popularity", "recent-activity")
NON_LINKS = np.array(list(nx.non_edges(karate())))


def make(method, **settings):
    return slr.make_predictor(method, **QUICK.get(method, {}), **{"device": "cpu"} | settings)


def same(first, second):
    return np.allclose(first, second, rtol=0, atol=1e-5)


@pytest.fixture(scope="module", params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def model(method):
    return make(method).fit(karate())


def test_a_score_stands_alone(model):
    scores, order = model.predict(NON_LINKS), np.random.default_rng(0).permutation(len(NON_LINKS))
    assert scores.shape == (483,)
    assert len(set(scores)) > 3
    assert same(np.concatenate([model.predict([pair]) for pair in NON_LINKS[:20]]), scores[:20])
    assert same(model.predict(NON_LINKS[order]), scores[order])
    assert same(model.predict(NON_LINKS[:, ::-1]), scores)


def test_one_score_a_row(model):
    pairs = [(0, 9), (1, 5), (0, 9), (0, 1)]
    scores = model.predict(pairs)
    assert same(scores[0], scores[2])
    assert np.isfinite([*scores, *model.predict([(3, 3)])]).all()
    assert model.predict([]).shape == (0,)
    assert same(model.predict(np.array(pairs[:2])), scores[:2])
    for form in (
        torch.tensor(pairs),
        pd.DataFrame(pairs),
        iter(pairs),
        zip(*torch.tensor(pairs).T, strict=True),
        [(str(u), str(v)) for u, v in pairs],
    ):
        assert same(model.predict(form), scores)


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(0, 99)], "unknown node 99"),
        ([(0, -1)], "unknown node -1"),
        ([(0, 1.5)], "1.5"),
        ((0, 1), "row 0"),
        (np.zeros((2, 3)), "shape"),
    ],
)
def test_bad_pairs(model, pairs, message):
    with pytest.raises(slr.InputError, match=message):
        model.predict(pairs)


def test_renumbering_changes_no_score(model):
    shuffled = nx.Graph()
    shuffled.add_nodes_from(np.random.default_rng(0).permutation(34).tolist())
    shuffled.add_edges_from(karate().edges)
    assert np.allclose(model.predict(NON_LINKS, graph=shuffled), model.predict(NON_LINKS), atol=1e-4)


def test_a_grown_graph(model):
    before, grown = model.predict(NON_LINKS), karate()
    grown.add_edges_from([("new", 0), ("new", 9)])
    grown.add_node("alone")
    assert np.isfinite(model.predict([("new", 1), ("alone", 1), ("alone", "new")], graph=grown)).all()
    assert model.name in ("node2vec", "complex") or model.predict([(0, 9)], graph=grown) != model.predict([(0, 9)])
    assert len(model.recommend("alone", k=3, graph=grown)) == 3
    grown.remove_edge("new", 9)
    assert model.predict([(9, 0)], graph=grown) == pytest.approx(copy.deepcopy(model).predict([(9, 0)], graph=grown))
    with pytest.raises(slr.InputError, match="unknown node 'new'"):
        model.predict([("new", 1)])
    assert same(model.predict(NON_LINKS), before)


def test_recommend_is_brute_force(model):
    table = model.recommend(k=25)
    assert list(table) == ["source", "target", "score"]
    assert same(table["score"], np.sort(model.predict(NON_LINKS))[::-1][:25])
    assert same(table["score"], model.predict(table))


def test_recommend_for_nodes(model):
    table = model.recommend([9, 0, 9], k=3, among=range(20))
    assert table["source"].tolist() == [9, 9, 9, 0, 0, 0]
    for node, rows in table.groupby("source"):
        options = [(node, other) for other in range(20) if other != node and other not in karate()[node]]
        assert same(rows["score"], np.sort(model.predict(options))[::-1][:3])
    assert recommended(model.recommend(among=[0, 1, 9])) == pair_set([(0, 9), (1, 9)])
    assert model.recommend([]).empty
    assert model.recommend(among=[], exhaustive=False).empty
    assert model.recommend(torch.tensor(9)).equals(model.recommend(9))


def test_recommend_lists_each_non_link_once(method):
    table = make(method).fit(BRIDGE).recommend(k=100)
    assert len(table) == 8
    assert recommended(table) == pair_set(list(nx.non_edges(nx.Graph(BRIDGE))))
    assert table["score"].is_monotonic_decreasing


def test_save_and_load_keep_scores_and_ids(method, tmp_path):
    graph = nx.relabel_nodes(karate(), {0: "007", 1: ("a", 1), 2: "Zoë", 3: 2.5, 4: 9_000_000_000})
    fitted = make(method).fit(graph)
    fitted.save(tmp_path / "m.slr")
    loaded = slr.load(tmp_path / "m.slr", device="cpu")
    assert (type(loaded), loaded.settings) == (type(fitted), fitted.settings)
    assert loaded.network.labels.tolist() == list(graph)
    pd.testing.assert_frame_equal(loaded.recommend(k=500), fitted.recommend(k=500))
    assert loaded.recommend(("a", 1), k=2)["source"].tolist() == [("a", 1)] * 2


def test_a_fit_repeats_exactly_and_leaves_global_generators_alone(method, model):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()  # noqa: NPY002

    torch.manual_seed(123)
    before, threads = states(), torch.get_num_threads()
    with torch.no_grad():
        again = make(method).fit(karate())
    assert np.array_equal(again.predict(NON_LINKS), model.predict(NON_LINKS))
    assert (states(), torch.get_num_threads()) == (before, threads)


def held_out_aucs(model):
    """The AUC of the validation links and of the test links of a random graph, where only a leak beats chance."""
    split = slr.split_links(nx.gnm_random_graph(500, 3000, seed=0), val=0.2, test=0.2)
    model.fit(split.train, val=split.val)
    return [slr.evaluation.auc(model.predict(part.pos), model.predict(part.neg)) for part in (split.val, split.test)]


def test_chance_on_a_random_graph(method):
    assert held_out_aucs(make(method)) == pytest.approx([0.5, 0.5], abs=0.06)


def test_a_method_that_learns_its_validation_links_is_caught():
    class Leaky(slr.Predictor):
        def _fit(self, data, val):
            self.known = data.links.plus(val.pos)

        def _scorer(self, data):
            return lambda pairs: self.known.find(pairs) >= 0

    assert held_out_aucs(Leaky()) == [1, 0.5]


def test_it_finds_structure(method):
    split = slr.split_links(nx.powerlaw_cluster_graph(300, 4, 0.9, seed=0), val=0, test=0.15)
    assert slr.evaluate(make(method).fit(split.train), split)["auc"] > (0.6 if method in WEAK else 0.75)


def depends_on_test_links(method, folder, split_links=slr.split_links):
    """Split, fit and evaluate two graphs that differ in their test links alone. Do the two models differ?"""
    network = slr.as_network(karate())
    split = slr.split_links(network, val=0.1, test=0.2)
    other_ends = network.links.ends.copy()
    other_ends[network.links.find(split.test.pos)] = split.test.neg
    splits = [split_links(whole, val=0.1, test=0.2) for whole in (network, slr.Network(Links(34, other_ends)))]
    assert not pair_set(splits[0].test.pos) & pair_set(splits[1].test.pos)
    results = []
    for split in splits:
        model = make(method).fit(split.train, val=split.val.pos)
        slr.evaluate(model, split)
        model.save(folder / "m.slr")
        results.append((model.predict(NON_LINKS).tolist(), (folder / "m.slr").read_bytes()))
    return results[0] != results[1]


def test_other_test_links_change_nothing_in_the_model(method, tmp_path):
    assert not depends_on_test_links(method, tmp_path)


def test_a_split_that_keeps_the_whole_graph_s_degrees_is_caught(tmp_path):
    def leaky_split(whole, **options):
        split = slr.split_links(whole, **options)
        links = split.train.links
        assert len(links.csr[0]) == 35  # The neighbour lists are built, and stay right.
        links.degree = whole.links.degree
        return split

    assert depends_on_test_links("resource-allocation", tmp_path, leaky_split)


@pytest.mark.parametrize("graph", [[(0, 1), (1, 2)], [(0, 1), (2, 3)], list(itertools.combinations(range(12), 2))[1:]])
def test_the_least_that_can_be_fitted(method, graph):
    table = make(method).fit(graph).recommend(k=1)
    assert len(table) == 1
    assert np.isfinite(table["score"]).all()


@pytest.mark.parametrize(
    ("graph", "message"),
    [(nx.empty_graph(5), "empty"), (nx.path_graph(2), "only one link"), (nx.complete_graph(5), "complete")],
)
def test_a_failed_fit_names_the_cause_and_keeps_the_model(model, graph, message):
    before = model.predict(NON_LINKS)
    with pytest.raises(slr.InputError, match=message):
        model.fit(graph)
    assert np.array_equal(model.predict(NON_LINKS), before)


def test_an_interrupted_fit_leaves_the_predictor_as_it_was(model, monkeypatch):
    def interrupted(self, data, val):
        learn(self, data, val)
        raise KeyboardInterrupt

    learn = type(model)._fit
    monkeypatch.setattr(type(model), "_fit", interrupted)
    before = dict(vars(model))
    scores = model.predict(NON_LINKS)
    with pytest.raises(KeyboardInterrupt):
        model.fit(BRIDGE)
    monkeypatch.undo()
    assert vars(model).keys() == before.keys()
    assert all(value is before[name] for name, value in vars(model).items())
    assert np.array_equal(copy.deepcopy(model).predict(NON_LINKS), scores)


def test_a_second_fit_forgets_the_first(method, model):
    refitted = make(method).fit(nx.cycle_graph(34))
    refitted.predict(NON_LINKS)
    assert np.array_equal(refitted.fit(karate()).predict(NON_LINKS), model.predict(NON_LINKS))


def test_misuse(method, model, tmp_path):
    with pytest.raises(slr.NotFittedError, match="call fit"):
        make(method).predict([(0, 1)])
    with pytest.raises(slr.InputError, match="k must be a whole number"):
        model.recommend(k=0)
    with pytest.raises(slr.InputError, match="device must be one of auto, cpu"):
        make(method, device="tpu").fit(karate())
    with pytest.raises(slr.InputError, match=r"link \(0, 1\) is also in the graph"):
        make(method).fit(karate(), val=[(0, 1)])
