import networkx as nx
import numpy as np
import pytest
import torch

from dgl_slr.graph.links import Links
from dgl_slr.methods.slr.lists import ListPlan, draw_lists, list_loss, plans_for_new_nodes
from dgl_slr.predictors.shortlist import Shortlist

LINKS = Links(330, np.array(nx.bipartite.random_graph(30, 300, 0.2, seed=0).edges), side=np.arange(330) >= 30)


def test_offsets_are_the_density_of_a_list_s_negatives():
    """Weighted by the inverse of their density, a list's negatives count each of the node's non-links once."""
    rng = np.random.default_rng(0)
    hidden = rng.permutation(len(LINKS))[:200]
    visible = LINKS.without(hidden)
    plan = ListPlan(LINKS.ends[hidden], rng.random(200) < 0.3)
    totals = []
    for _ in range(10):
        lists = draw_lists(visible, None, plan, 1000, LINKS.is_new, rng)
        assert (LINKS.is_new(lists.pairs) == ~lists.labels).all()
        assert (np.diff(lists.owner) >= 0).all()
        is_held_out = np.isin(LINKS.find(lists.pairs), hidden[plan.is_validation])
        assert (lists.is_validation == is_held_out)[lists.labels].all()
        totals.append(np.bincount(lists.owner, np.exp(-lists.offsets) * ~lists.labels).mean())
    assert np.mean(totals) == pytest.approx(300 - LINKS.degree[:30].mean(), rel=0.03)


def test_the_loss_of_a_list_ignores_its_level():
    logits = torch.tensor([1.0, 0.0, 0.5, 2.0, 3.0, 7.0], requires_grad=True)
    labels = torch.tensor([1.0, 0, 0, 1, 0, 1])
    owner = torch.tensor([0, 0, 0, 1, 1, 2])  # The last list has no negative.
    loss = list_loss(logits + 500 * owner, labels, torch.zeros(6), owner, 3)
    expected = -(logits[:3].log_softmax(0)[0] + logits[3:5].log_softmax(0)[0]) / 3
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value, logits) for value in (loss, expected)))


def test_a_popular_new_node_brings_only_some_of_its_links():
    is_new = np.arange(330) == 0
    pairs = LINKS.ends[LINKS.ends[:, 0] == 0]
    to_new, from_new = plans_for_new_nodes(LINKS, pairs, np.zeros(len(pairs), bool), is_new, np.random.default_rng(0))
    assert len(pairs) > len(to_new.pairs) == len(from_new.pairs) == 8
    assert not to_new.pairs[:, 1].any()
    assert not from_new.pairs[:, 0].any()


def test_a_list_can_keep_to_its_shortlist():
    rng = np.random.default_rng(0)
    hidden = rng.permutation(len(LINKS))[:40]
    visible = LINKS.without(hidden)
    plan = ListPlan(LINKS.ends[hidden], np.zeros(40, bool), shortlist_only=True)
    lists = draw_lists(visible, None, plan, 1000, LINKS.is_new, rng)
    shortlisted = Shortlist(visible, visible.degree > 0).pairs(np.arange(30), np.full(30, 160))
    assert np.isin(LINKS.keys(lists.pairs), LINKS.keys(shortlisted)).all()
    assert 0 < lists.labels.sum() < 40
    assert set(lists.owner) == set(lists.owner[lists.labels])
    assert lists.offsets == pytest.approx(np.log(0.15))
