"""The inputs without some links, against those of a graph that really lacks them."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from helpers import links_of

import dgl_slr as slr
from dgl_slr.graph.occurrences import last_times
from dgl_slr.graph.vicinity import links_on, neighbors_of
from dgl_slr.pairs.encoder import PairEncoder
from dgl_slr.pairs.removal import Removals

LINKS = links_of(nx.powerlaw_cluster_graph(60, 4, 0.5, seed=0))
MUTUAL = LINKS.replace(directed=True).plus(LINKS.ends[::3, ::-1])
ESTIMATED = ("communities", "roles", "low rank", "core number")  # Words in the names of columns that are not exact.


def changes(links, ends, ids, blocks, features=None):
    """For each column of the pair and of its ends, the estimated change and the true one."""
    whole, thinned = (PairEncoder(graph, features, blocks=blocks) for graph in (links, links.without(ids)))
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
    return found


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
        assert np.allclose(estimated, true, atol=1e-4) or any(word in name for word in ESTIMATED), name


def test_two_nodes_stay_neighbours_while_a_link_the_other_way_remains():
    source, middle = MUTUAL.ends[-1]
    target = np.setdiff1d(neighbors_of(MUTUAL, middle), [source])[0]
    found = changes(MUTUAL, np.array([source, target]), np.array([len(MUTUAL) - 1]), ["paths", "directions"])
    assert found["common neighbours"][0] == 0
    assert found["out-degree of the source"][0] == found["out-degree of the source"][1] < 0


def ratings():
    """Users who keep to their own few tastes, with weights, times and repeats, and the films' features."""
    rng = np.random.default_rng(0)
    users = rng.integers(300, size=5000)
    films = 10 * ((users + rng.integers(3, size=5000)) % 30) + rng.integers(10, size=5000)
    log = pd.DataFrame({"user": users, "film": films, "stars": rng.random(5000) + 1, "time": rng.random(5000)})
    network = slr.as_network(log, bipartite=True, weight="stars", time="time", repeats=True)
    tastes = np.eye(30)[network.ids.to_numpy(int) // 10] + 0.2 * rng.normal(size=(network.num_nodes, 30))
    return network.links, (tastes * network.links.side[:, None]).astype(np.float32)


@pytest.mark.parametrize(
    ("block", "most_error"),
    [
        ("weights", 0.01),
        ("times", 0.05),
        ("repeats", 0.01),
        ("recent repeats", 0.05),
        ("activity", 0.1),
        ("bands", 0.6),
        ("profiles", 0.3),
        ("regression", 0.001),
        ("factors", 0.7),
        ("latest links", 0.5),
    ],
)
def test_the_changes_of_values_and_vectors_are_near_those_of_a_real_removal(block, most_error):
    """A block that did not follow the removal at all would have an error of 1."""
    links, features = ratings()
    user = 0
    own_ids = np.flatnonzero(links.ends[:, 0] == user)
    latest_ids = own_ids[np.argsort(-last_times(links)[own_ids])]
    num_paths = (links.matrix[[user]] @ links.matrix @ links.matrix).toarray()[0]
    num_paths[links.ends[own_ids, 1]] = 0
    ends = np.array([user, num_paths.argmax()])
    found = changes(links, ends, np.sort(latest_ids[:6]), ["size", block], features)
    estimated, true = (np.concatenate(column) for column in zip(*found.values(), strict=True))
    assert np.abs(estimated - true).sum() < most_error * np.abs(true).sum()


def test_with_repeats_a_link_can_go_while_its_reverse_stays():
    links = MUTUAL.replace(count=1 + np.arange(len(MUTUAL)) % 5)
    found = changes(links, links.ends[-1], np.array([len(links) - 1]), ["surroundings", "repeats"])
    assert found["occurrences of the pair"][0] == found["occurrences of the pair"][1] < 0
    assert found["occurrences of the reverse pair"][0] == 0
