import networkx as nx
import numpy as np
import pytest
import torch
from helpers import karate, pair_set

import dgl_slr as slr
from dgl_slr.encodings.extended import EXTENDED_ENCODINGS
from dgl_slr.predictors.inputs import Data

PAIRS = np.array(list(nx.non_edges(karate())))[::5]


def make(**settings):
    return slr.make_predictor("slrgnn", **{"epochs": 10, "device": "cpu"} | settings)


@pytest.mark.parametrize("conv", ["gin", "gatv2"])
def test_exact_and_joint_scoring(conv, tmp_path):
    model = make(conv=conv).fit(karate())
    exact = model.predict(PAIRS)
    model.save(tmp_path / "m.slr")
    assert np.array_equal(slr.load(tmp_path / "m.slr", device="cpu").predict(PAIRS), exact)
    model.scoring = "joint"
    with torch.no_grad():
        together = model.net(model.network.graph, model._inputs(Data(model.network.links)), PAIRS).numpy()
    assert np.allclose(model.predict(PAIRS), together, atol=1e-4)
    assert not np.allclose(together, exact, atol=1e-2)
    assert np.allclose([model.predict([pair])[0] for pair in PAIRS[:5]], exact[:5], atol=1e-4)
    with pytest.raises(slr.InputError, match='scoring="exact"'):
        model.recommend()


def training_batches(monkeypatch, graph, **settings):
    """The graph, the pairs and the encoding of each training step."""
    batches = []
    forward = slr.nn.SLRGNN.forward

    def recorded(net, links, feat, pairs, encoding):
        if torch.is_grad_enabled():
            batches.append((links, pairs, encoding))
        return forward(net, links, feat, pairs, encoding)

    monkeypatch.setattr(slr.nn.SLRGNN, "forward", recorded)
    make(**settings).fit(graph)
    return batches


@pytest.mark.parametrize(("far_share", "least", "most"), [(0, 0, 0), (0.5, 0.3, 0.7), (1, 0.75, 1)])
def test_training_inserts_a_quarter_as_many_negatives_as_links(monkeypatch, far_share, least, most):
    graph = nx.connected_watts_strogatz_graph(150, 4, 0.05, seed=0)
    ((_, pairs, _),) = training_batches(monkeypatch, graph, epochs=1, hops=3, far_share=far_share)
    assert pair_set(pairs[:300]) == pair_set(list(graph.edges))
    distances = np.array([nx.shortest_path_length(graph, u, v) for u, v in pairs[300:]])
    assert len(distances) == 75
    assert distances.min() >= 2
    assert least <= np.mean(distances > 3) <= most


def test_an_encoding_never_sees_the_links_that_it_is_trained_on(monkeypatch):
    targets = []
    for links, pairs, encoding in training_batches(monkeypatch, karate(), epochs=8, encoding="walk"):
        assert links.is_new(pairs).all()
        torch.testing.assert_close(encoding(pairs), slr.encodings.extend_to_pairs(slr.Network(links), "walk")(pairs))
        targets += [pair for pair in pairs.tolist() if karate().has_edge(*pair)]
    assert len(targets) == len(pair_set(targets)) == 78


@pytest.mark.parametrize(
    ("encoding", "conv"), [("walk", "gin"), ("adjoint", "gatv2"), ("hyper", "gin"), ("resistance", "gatv2")]
)
def test_scores_with_an_encoding_stand_alone_and_are_saved(encoding, conv, tmp_path):
    model = make(encoding=encoding, conv=conv, epochs=4).fit(karate())
    scores = model.predict(PAIRS)
    assert np.allclose([model.predict([pair])[0] for pair in PAIRS[:3]], scores[:3], atol=1e-5)
    shuffled = nx.empty_graph(np.random.default_rng(0).permutation(34).tolist())
    shuffled.add_edges_from(karate().edges)
    assert np.allclose(model.predict(PAIRS, graph=shuffled), scores, atol=1e-4)
    assert np.isfinite(model.predict([(3, 3), (0, 1)])).all()
    model.save(tmp_path / "m.slr")
    assert np.array_equal(slr.load(tmp_path / "m.slr", device="cpu").predict(PAIRS), scores)


@pytest.mark.filterwarnings("ignore:.*little to learn from:dgl_slr.Notice")
@pytest.mark.parametrize("encoding", EXTENDED_ENCODINGS)
def test_the_least_that_can_be_fitted_with_an_encoding(encoding):
    assert np.isfinite(make(encoding=encoding, epochs=2).fit([(0, 1), (1, 2)]).predict([(0, 2)])).all()


@pytest.mark.parametrize(
    ("graph", "least", "most"),
    [(nx.watts_strogatz_graph(200, 6, 0.05, seed=0), 0.9, 1), (nx.gnm_random_graph(300, 1200, seed=0), 0.42, 0.58)],
    ids=["small world", "random"],
)
def test_walks_find_links_only_where_there_is_structure(graph, least, most):
    split = slr.split_links(graph, val=0.1, test=0.2)
    model = make(encoding="walk", epochs=30).fit(split.train, val=split.val)
    assert least < slr.evaluate(model, split)["auc"] <= most


def test_the_best_checkpoint_is_kept():
    split = slr.split_links(karate(), val=0.2, test=0)
    model = make(epochs=30).fit(split.train, val=split.val)
    found = slr.evaluation.auc(model.predict(split.val.pos), model.predict(split.val.neg))
    assert found == pytest.approx(model.history.filter(like="val_auc").max(axis=None), abs=0.01)


def test_node_features_replace_the_centralities():
    assert make().fit(karate(), np.random.default_rng(0).normal(size=(34, 5))).net.in_feats == 5


def test_gatv2_is_refused_before_any_training():
    with pytest.raises(slr.GraphTooLargeError, match='conv="gin"'):
        make(conv="gatv2").fit(nx.star_graph(50_000))


@pytest.mark.parametrize(
    "setting",
    [{"scoring": "fast"}, {"lr": 0}, {"hops": 1}, {"epochs": 0}, {"layers": 2}, {"encoding": "x"}, {"far_share": 2}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(slr.InputError, match=next(iter(setting))):
        make(**setting).fit(karate())
