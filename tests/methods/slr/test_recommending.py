"""Answers for one node: from its own latest links, with repeats, and for nodes that have only features."""

import itertools

import numpy as np
import pandas as pd
import pytest
import torch
from helpers import pair_set
from pretended_device import pretended_device

import dgl_slr as slr
from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import occurrences
from dgl_slr.methods.slr import adaptation
from dgl_slr.methods.slr.node_views import with_node_views
from dgl_slr.methods.slr.targets import encode_targets
from dgl_slr.methods.slr.views import plan_views
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.predictors import ranking
from dgl_slr.predictors.hiding import taken_pairs

pytestmark = pytest.mark.filterwarnings("ignore::dgl_slr.Notice")


def quick(steps=40):
    return slr.SLR(steps=steps, views=3, device="cpu")


def histories():
    """Each user watches twenty episodes in their order, in a period of her own."""
    rng = np.random.default_rng(0)
    first, began = rng.integers(100, size=(2, 120))
    rows = [(user, (first[user] + step) % 100, 20 * began[user] + step) for user in range(120) for step in range(20)]
    return pd.DataFrame(rows, columns=["user", "episode", "time"])


def messages(count=1500, seed=0):
    """Some pairs write all the time, and give way to others."""
    rng = np.random.default_rng(seed)
    pairs = rng.integers(50, size=(200, 2))
    ends = pairs[np.arange(count) // 10 + rng.integers(30, size=count)]
    return pd.DataFrame(ends, columns=["source", "target"]).assign(time=range(count)).query("source != target")


def views_of(links, has_row=None):
    rng = np.random.default_rng(0)
    return with_node_views(links, plan_views(links, 4, 1000, None, rng, has_row), 4, 1000, has_row, rng)


def test_a_node_s_view_holds_nothing_that_it_did_later():
    links = slr.as_network(histories(), bipartite=True, time="time").links
    cut_views = [view for view in views_of(links) if view.lists]
    assert len(cut_views) == 4
    for view in cut_views:
        visible = view.visible()
        latest = pd.Series(visible.time).groupby(visible.ends[:, 0]).max()
        targets = view.lists[0].pairs
        assert (links.time[links.find(targets)] > latest[targets[:, 0]]).all()


def test_among_equals_a_node_with_two_links_never_stops_early():
    links = slr.as_network(messages(), time="time").links
    chain = np.arange(links.num_nodes, links.num_nodes + 20)
    ends = np.concatenate([links.ends, np.stack([chain[:-1], chain[1:]], axis=1), [[chain[-1], chain[0]]]])
    links = Links(chain[-1] + 1, ends, time=np.arange(len(ends), dtype=float))
    plans = [part for view in views_of(links) for part in view.lists]
    assert len(plans) == 4
    for part in plans:
        assert part.shortlist_only
        assert not np.isin(part.pairs, chain).any()


@pytest.mark.parametrize("time", ["time", None])
def test_new_nodes_of_a_view_have_no_link_in_it(time):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"user": rng.integers(40, size=900), "episode": rng.integers(1 + np.arange(900) // 5)})
    table["time"] = table.index + 1
    links = slr.as_network(table if time else table[["user", "episode"]], bipartite=True, time=time).links
    found = [(view, part) for view in views_of(links, links.side) for part in view.lists if part.partners is not None]
    assert sum(len(part.pairs) for _, part in found) > 0
    for view, part in found:
        assert not view.visible().degree[part.partners].any()
        assert part.partners[part.pairs[:, 1]].all()


def test_a_view_of_a_log_counts_only_the_past():
    links = slr.as_network(messages(), time="time", repeats=True).links
    link, time, _ = occurrences(links)
    for view in plan_views(links, 3, 1000, None, np.random.default_rng(0)):
        visible = view.visible()
        now = visible.occurrence_time.max()
        assert visible.count.sum() == (time <= now).sum()
        assert pair_set(view.hidden) <= pair_set(links.ends[link[time > now]])
        assert (visible.find(view.hidden) >= 0).mean() > 0.4


@pytest.mark.parametrize(
    ("options", "pool"), [({}, 50**2 / 2), ({"directed": True}, 50**2), ({"bipartite": True}, None)]
)
def test_known_pairs_are_negatives_at_their_stated_density(options, pool):
    links = slr.as_network(messages(), time="time", repeats=True, **options).links
    encoder = PairEncoder(links, blocks=["paths"])
    is_negative = taken_pairs(links, links.ends[:8]).is_new
    rng = np.random.default_rng(0)
    totals = np.zeros(2)
    for _ in range(20):
        for targets in encode_targets(encoder, links.ends[:8], is_negative, rng):
            is_known = links.find(targets.inputs.ends.numpy()) >= 0
            totals += np.bincount(is_known, ((-targets.offsets).exp() * (1 - targets.labels)).numpy())
    expected = [links.num_non_links, len(links) - 8]
    assert totals * (pool or links.num_pairs) / 8 / 20 == pytest.approx(expected, rel=0.04)


def test_a_user_goes_on_from_her_own_latest_link():
    split = slr.split_links(slr.as_network(histories(), bipartite=True, time="time"), val=0, test=2, per_node=True)
    # Without times, the episodes before her first would be just as likely, and half of the answers wrong.
    assert slr.evaluate(quick(80).fit(split.train), split, k=2)["recall@2"] > 0.8


@pytest.mark.parametrize("directed", [False, True])
def test_pairs_that_met_lately_come_first_and_an_update_moves_them(directed):
    log = messages()
    model = quick().fit(slr.as_network(log.query("time < 1000"), time="time", repeats=True, directed=directed))
    model.update(log.query("1000 <= time < 1400"))
    coming = pair_set(log.query("time >= 1400")[["source", "target"]])
    for exhaustive in (True, False):
        top = model.recommend(k=10, exhaustive=exhaustive)
        assert len(pair_set(top[["source", "target"]]) & coming) >= 7
    assert model.predict_proba(top).mean() > 0.5


@pytest.mark.parametrize("options", [{}, {"time": "time"}, {"directed": True}])
def test_with_repeats_every_pair_is_a_candidate(options, monkeypatch):
    pairs = np.array(list(itertools.permutations(range(8), 2)))
    ends = np.concatenate([pairs, pairs[np.random.default_rng(0).integers(10, size=150)]])
    log = pd.DataFrame(ends, columns=["source", "target"]).assign(time=range(1, len(ends) + 1))
    model = quick(3).fit(slr.as_network(log, repeats=True, **options))
    monkeypatch.setattr(ranking, "EXHAUSTIVE_PAIRS", 0)
    assert len(model.recommend(k=100)) == (56 if "directed" in options else 28)
    assert len(model.recommend([0, 1], k=100, direction="in", exhaustive=False)) == 14
    assert 0 < model.predict_proba([(0, 1)]) < 1


def test_new_items_are_ranked_by_their_rows_and_do_not_flood_the_lists():
    rng = np.random.default_rng(0)
    users = np.arange(80).repeat(10)
    likes = pd.DataFrame({"user": users, "film": 4 * rng.integers(40, size=len(users)) + users % 4})
    films = pd.DataFrame({"genre": np.tile(list("abcd"), 150)}).rename_axis("film")
    model = quick().fit(slr.as_network(likes, bipartite=True), films)
    of_new = model.recommend(list(range(80)), k=5, among=list(range(160, 600)), exhaustive=False)
    assert (of_new["source"] % 4 == of_new["target"] % 4).mean() > 0.9
    assert (model.recommend(list(range(80)), k=5)["target"] >= 160).mean() < 0.1


def test_an_adaptation_that_helps_only_the_lists_is_dropped(monkeypatch):
    """These lists gain from lifting all scores, which ruins the loss of single pairs."""
    monkeypatch.setattr(adaptation, "list_loss", lambda logits, *_: -1000 * logits.mean())
    network = slr.as_network(histories()[["user", "episode"]][::4], bipartite=True)
    model = quick().fit(network)
    assert model.history["val_loss"].iloc[-1] < model.history["val_loss"].iloc[0]
    pairs = slr.sample_negatives(network, 20)
    assert model.predict(pairs) == pytest.approx(quick(0).fit(network).predict(pairs), abs=1e-4)


@pytest.mark.parametrize(("gain", "is_kept"), [(0.03, False), (0.2, True)])
def test_a_small_bipartite_graph_must_gain_more_than_chance(gain, is_kept, monkeypatch):
    forward = adaptation._AdaptedHead.forward

    def with_known_gain(self, table, batch):
        if torch.is_grad_enabled():
            return forward(self, table, batch)
        return torch.tensor(1 - gain * bool(self.end_change.any()))

    monkeypatch.setattr(adaptation._AdaptedHead, "forward", with_known_gain)
    network = slr.as_network(histories()[["user", "episode"]][::4], bipartite=True)
    pairs = slr.sample_negatives(network, 20)
    adapted, pretrained = (quick(steps).fit(network).predict(pairs) for steps in (5, 0))
    assert np.allclose(adapted, pretrained, atol=1e-4) != is_kept


def test_a_device_picks_the_same_best_pairs(monkeypatch):
    network = slr.as_network(messages(400), time="time", repeats=True, directed=True)

    def tables():
        model = slr.SLR(steps=0).fit(network)
        return [model.recommend(k=7), model.recommend([3, 9], k=4), model.recommend([3, 9], k=4, direction="in")]

    expected = tables()
    with pretended_device(monkeypatch):
        monkeypatch.setattr(slr.SLR, "_score", None)  # No block of scores may come back whole.
        found = tables()
    for table, of_cpu in zip(found, expected, strict=True):
        pd.testing.assert_frame_equal(table, of_cpu, atol=1e-3)
