import numpy as np
import pandas as pd
import pytest
import torch
from helpers import random_triples
from pretended_device import pretended_device

import dgl_slr as slr
from dgl_slr.evaluation.mirrors import find_mirrors
from dgl_slr.methods.slr.relations import rarity, targets, training
from dgl_slr.methods.slr.relations.mirrored import hide_mirrors_too
from dgl_slr.methods.slr.views import learned_links, plan_views

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")


def families(count=60):
    """Each family has a grandparent, two parents and four children."""
    rows = []
    for first in range(0, 7 * count, 7):
        for child in range(1, 7):
            parent = (child - 1) // 2
            rows.append((first + parent, first + child, "parent of"))
            if parent:
                rows.append((first + child, first, "grandchild of"))
    return pd.DataFrame(rows, columns=["source", "target", "relation"])


def network(table, **options):
    return slr.as_network(table, relation="relation", **{"directed": True} | options)


def fit(graph, checkpoint=None, val=None, features=None, **settings):
    model = slr.SLR(**{"steps": 10, "device": "cpu", "progress": False} | settings)
    return model.fit(graph, features, val=val, checkpoint=checkpoint)


def test_a_rule_is_learned_and_holds_for_new_nodes():
    model = fit(network(families()), steps=60)
    others = families(3).assign(source=lambda table: table.source + 1000, target=lambda table: table.target + 1000)
    without = others[(others.source != 1006) | (others.relation != "grandchild of")]
    pairs = [(1006, node) for node in range(1000, 1021)]
    assert model.predict(pairs, relation="grandchild of", graph=network(without)).argmax() == 0
    assert model.classify([(1006, 1000)], graph=network(without))["grandchild of"].item() > 0.9
    assert model.history["val_loss"].iloc[-1] < model.history["val_loss"].iloc[0]


@pytest.mark.parametrize("directed", [True, False])
def test_rivals_are_drawn_as_often_as_the_loss_assumes(directed):
    links = random_triples(12, 50, num_relations=2, directed=directed)
    net = slr.nn.RelationNet(2, widest_fan=2)
    view = targets.View(links, net, links.is_new)
    for end in (0, 1):
        questions = targets.Questions(np.tile(links.triples[0], (3000, 1)), np.full(3000, end))
        contests = view._contests(questions, np.random.default_rng(0))
        candidates = questions.triples[:24].copy()
        candidates[:, 1 - end] = np.arange(24) // 2
        candidates[:, 2] = np.arange(24) % 2
        read = net._read(net.encode(view.arcs), torch.from_numpy(candidates))
        expected = view._expected_draws(targets.Questions(candidates, questions.given_end[:24]), read).numpy()
        of_nodes, of_relations, of_both = (
            (contest[:, 1:, None] == candidates).all(axis=3).sum(axis=1).mean(axis=0) for contest in contests
        )
        is_new = links.is_new(candidates)
        has_relation = is_new & (candidates[:, 2] == links.triples[0, 2])
        has_ends = (candidates[:, :2] == links.triples[0, :2]).all(axis=1)
        assert of_nodes[has_relation] == pytest.approx(expected[has_relation, 0], rel=0.06)
        assert of_relations[has_ends] == pytest.approx(targets._RELATIONS * expected[has_ends, 1], rel=0.06)
        assert of_both[is_new] == pytest.approx(expected[is_new, 2] / targets._REUSED_STRIDE, rel=0.15)


def test_the_best_triples_of_the_whole_graph_suit_their_ends():
    """A buyer and an item that are linked both ways look like a strong pair in any relation and direction."""
    rng = np.random.default_rng(0)
    group = np.arange(150) // 10
    buyers, items = np.nonzero(rng.random((150, 150)) < np.where(group[:, None] == group, 0.6, 0.003))
    buys = pd.DataFrame({"source": buyers, "target": items + 150, "relation": "buys"})
    sold_to = pd.DataFrame({"source": items + 150, "target": buyers, "relation": "sold_to"})
    split = slr.split_links(network(pd.concat([buys, sold_to])), val=0, test=0.1)
    top = fit(split.train, steps=None).recommend(k=100)
    assert ((top["source"] < 150) == (top["relation"] == "buys")).all()
    assert ((top["source"] < 150) != (top["target"] < 150)).all()


def test_validation_triples_are_never_targets_and_no_view_shows_its_own():
    links = random_triples(60, 500)
    plans = plan_views(links, 30, 1200, None, np.random.default_rng(0))
    assert [plan.validates for plan in plans] == [False] * 30 + [True]
    assert not np.isin(links.find(plans[-1].hidden), learned_links(links, plans)).any()
    assert all(plan.visible().is_new(plan.hidden).all() for plan in plans)


def test_a_small_relation_is_asked_more_often():
    links = random_triples(200, 5500, num_relations=2)[:5000]
    links = links.replace(relation=(np.arange(5000) < 1000).astype(np.int64))
    rates = rarity.asking_rates(links)
    assert rates[1] / rates[0] == pytest.approx(2)
    asked = rarity.resampled(links.triples, rates, np.random.default_rng(0))
    assert np.bincount(asked[:, 2]) == pytest.approx([3333, 1667], rel=0.03)


def test_classify_keeps_the_true_share_of_a_small_relation():
    links = random_triples(200, 2200, num_relations=1)[np.random.default_rng(0).permutation(2000)]
    links = links.replace(relation=(np.arange(2000) % 10 == 0).astype(np.int64), num_relations=2)
    model = fit(slr.Network(links[:1800]), steps=40)
    assert model.classify(links.ends[1800:])[1].mean() == pytest.approx(0.1, abs=0.04)


def test_views_hide_a_mirrored_triple_both_alone_and_with_its_mirror():
    pairs = np.column_stack([np.arange(300), 300 + np.arange(300) % 20])
    rows = [(*pair, "buys") for pair in pairs] + [(*pair[::-1], "sold to") for pair in pairs]
    graph = network(pd.DataFrame(rows, columns=["source", "target", "relation"]))
    rng = np.random.default_rng(0)
    plans = hide_mirrors_too(graph.links, plan_views(graph.links, 12, 600, None, rng), find_mirrors(graph), rng)
    lacks_mirror = []
    for plan in plans:
        assert plan.visible().is_new(plan.hidden).all()
        source, target, relation = plan.hidden.T
        lacks_mirror.extend(plan.visible().is_new(np.column_stack([target, source, 1 - relation])))
    assert 0.45 < np.mean(lacks_mirror) < 0.65


def test_a_resumed_fit_gives_the_same_model(tmp_path, monkeypatch):
    graph = network(families(10))
    whole = fit(graph)
    is_checkpoint = training.is_checkpoint

    def interrupt_at_6(step, steps):
        if step == 6:
            raise KeyboardInterrupt
        return is_checkpoint(step, steps)

    monkeypatch.setattr(training, "is_checkpoint", interrupt_at_6)
    with pytest.raises(KeyboardInterrupt):
        fit(graph, tmp_path)
    monkeypatch.undo()
    resumed = fit(graph, tmp_path)
    pd.testing.assert_frame_equal(resumed.history, whole.history)
    torch.testing.assert_close(resumed.net.state_dict(), whole.net.state_dict(), atol=0, rtol=0)


@pytest.mark.parametrize("column", ["weight", "time"])
def test_weights_and_times_are_read(column):
    table = families(10)
    values = np.random.default_rng(0).permutation(len(table)) + 1.0
    first, second = (network(table.assign(**{column: order}), **{column: column}) for order in (values, values[::-1]))
    model = fit(first)
    scores = [model.predict([(3, 4), (4, 2)], relation="parent of", graph=graph) for graph in (first, second)]
    assert not np.allclose(*scores)


def test_features_tell_what_the_links_do_not():
    rng = np.random.default_rng(0)
    is_kind = rng.random(400) < 0.5
    table = pd.DataFrame({"source": np.arange(400), "target": 400 + rng.integers(5, size=400)})
    table["relation"] = np.where(is_kind, "likes", "dislikes")
    graph = network(pd.concat([table[:300], table.assign(target=405, relation="visits")]))
    features = pd.DataFrame({"kind": np.append(is_kind, np.zeros(6)).astype(float)})
    chances = fit(graph, features=features, steps=60).classify(table[300:][["source", "target"]])
    assert ((chances["likes"] > chances["dislikes"]) == is_kind[300:]).mean() > 0.95


def test_without_training_the_relations_are_merged_with_a_notice():
    table = families(10)
    with pytest.warns(slr.Notice, match="relations"):
        model = fit(network(table), steps=0)
    merged = fit(slr.as_network(table[["source", "target"]], directed=True), steps=0)
    assert model.predict([(3, 4)], relation="parent of") == pytest.approx(merged.predict([(3, 4)]))


def test_two_triples_are_enough_to_fit():
    table = pd.DataFrame({"source": ["a", "b"], "target": ["b", "c"], "relation": ["x", "y"]})
    assert np.isfinite(fit(network(table)).predict([("a", "c")], relation="x")).all()


def test_on_a_device_every_tensor_is_where_it_belongs(monkeypatch):
    graph = network(families(6))
    pairs = [(3, 4), (4, 0), (0, 1)]
    expected = fit(graph, steps=2).predict(pairs, relation="parent of")
    with pretended_device(monkeypatch):
        scores = fit(graph, steps=2).predict(pairs, relation="parent of")
    assert scores == pytest.approx(expected, abs=0.05)
