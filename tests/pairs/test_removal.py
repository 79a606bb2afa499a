"""The inputs without some links, against those of a graph that really lacks them."""

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import links_of

from dgl_slr.graph.vicinity import links_on, neighbors_of
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.pairs.removal import Removals

LINKS = links_of(nx.powerlaw_cluster_graph(60, 4, 0.5, seed=0))
MUTUAL = LINKS.replace(directed=True).plus(LINKS.ends[::3, ::-1])
# The eigenvectors are held, and the core number is only estimated.
HELD = ("communities", "roles", "low rank", "core number")


def changes(links, ends, ids, blocks):
    """For each column of the pair and of its ends, the estimated change and the true one."""
    whole, thinned = (PairEncoder(graph, blocks=blocks) for graph in (links, links.without(ids)))
    removals = Removals(whole, ends)
    before, after = removals.without(ids[:0]), removals.without(ids)
    pair = torch.from_numpy(ends[None])
    true_before, true_after = whole.columns(pair), thinned.columns(pair)
    found = {
        name: (after.columns[name] - before.columns[name], true_after[name] - true_before[name]) for name in true_after
    }
    true_before, true_after = whole.node_columns(), thinned.node_columns()
    for name, values in after.end_columns.items():
        found[f"{name} of the ends"] = (
            values - before.end_columns[name],
            (1.0 * true_after[name] - true_before[name])[ends],
        )
    return {name: values for name, values in found.items() if not any(word in name for word in HELD)}


@pytest.mark.parametrize("is_link", [False, True])
@pytest.mark.parametrize(
    ("links", "blocks"),
    [(LINKS, ["surroundings", "paths", "walks", "votes"]), (MUTUAL, ["paths", "walks", "directions", "double cover"])],
    ids=["plain", "directed"],
)
def test_the_changes_are_those_of_a_real_removal(links, blocks, is_link):
    source = 10
    others = neighbors_of(links, source)
    target = others[0] if is_link else np.setdiff1d(neighbors_of(links, others[0]), [source, *others])[0]
    ends = np.array([source, target])
    common = np.intersect1d(others, neighbors_of(links, target))[0]
    ids = links_on(links, [(source, common), (common, target), (source, others[-1])])
    found = changes(links, ends, ids, blocks)
    assert sum(np.abs(np.asarray(true)).max() > 0.01 for _, true in found.values()) > 20
    for name, (estimated, true) in found.items():
        assert np.allclose(estimated, true, atol=1e-4), name


def test_two_nodes_stay_neighbours_while_a_link_the_other_way_remains():
    source, middle = MUTUAL.ends[-1]
    target = np.setdiff1d(neighbors_of(MUTUAL, middle), [source])[0]
    found = changes(MUTUAL, np.array([source, target]), np.array([len(MUTUAL) - 1]), ["paths", "directions"])
    assert found["common neighbours"][0] == 0
    assert found["out-degree of the source"][0] == found["out-degree of the source"][1] < 0
