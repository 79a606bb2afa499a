"""The blocks for sides, own times, repeats and profiles, against dense formulas."""

import networkx as nx
import numpy as np
import pytest
import torch
from helpers import pair_columns

from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import merge_log
from dgl_slr.pairs import primitives
from dgl_slr.pairs.blocks import BLOCKS, matches
from dgl_slr.pairs.encoder import PairEncoder

NAMES = [name for name, block in BLOCKS.items() if block.needs_training or "repeats" in name]


def purchases(users=25, items=15, rows=150, seed=0):
    """A log with many equal times."""
    rng = np.random.default_rng(seed)
    ends = np.stack([rng.integers(users, size=rows), users + rng.integers(items, size=rows)], axis=1)
    log = Links(users + items, ends, side=np.arange(users + items) >= users, time=rng.integers(20, size=rows) * 1.0)
    return merge_log(log, repeats=True).links


def grid():
    """Many of its nodes are alike, and most times are equal."""
    graph = nx.convert_node_labels_to_integers(nx.grid_2d_graph(19, 31))
    ends = np.array(graph.edges)
    return Links(len(graph), ends, side=np.arange(len(graph)) % 2 == 1, time=(ends[:, 0] > 300) * 1.0)


def encoding(links, features, pairs):
    return PairEncoder(links, features, blocks=NAMES)(torch.from_numpy(pairs.copy())).encoding


def unsigned(column, scale):
    return np.sinh(2 * column.astype(float)) / scale


@pytest.mark.parametrize("links", [purchases(), purchases(150, 100, 1500), grid()])
def test_neither_node_numbers_nor_the_order_of_the_ends_count(links):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(links.num_nodes, 5)) * links.side[:, None]
    pairs = np.concatenate([rng.integers(links.num_nodes, size=(500, 2)), links.ends[:50]])
    number = rng.permutation(links.num_nodes)
    renumbered = links.replace(ends=number[links.ends], side=links.side[number.argsort()])
    turned = encoding(renumbered, features[number.argsort()], number[pairs[:, ::-1]])
    torch.testing.assert_close(turned, encoding(links, features, pairs), atol=2e-3, rtol=0)


def test_the_device_back_end_gives_the_same_columns(monkeypatch):
    arguments = purchases(), np.random.default_rng(0).normal(size=(40, 5)), np.argwhere(1 - np.eye(40))
    compiled = encoding(*arguments)
    monkeypatch.setattr(primitives, "backend_for", lambda device: primitives.tensors)
    torch.testing.assert_close(encoding(*arguments), compiled, atol=1e-4, rtol=1e-5)


def test_a_graph_without_links_is_encoded():
    assert encoding(purchases()[np.empty(0, int)], np.ones((40, 2)), np.array([[0, 30]])).isfinite().all()


def test_the_regression_is_a_ridge_regression_on_the_items_that_share_a_user():
    links = purchases()
    seen = links.matrix.toarray()[:25, 25:].astype(float)
    gram = seen.T / np.sqrt(seen.sum(axis=1)) @ seen
    others = [item for item in range(1, 15) if gram[0, item]]
    expected = seen[:, others] @ np.linalg.solve(
        gram[np.ix_(others, others)] + 10 * np.eye(len(others)), gram[0, others]
    )
    columns = pair_columns(links, [(user, 25) for user in range(25)], "regression")
    assert unsigned(columns["regression on its links, for the source"], 50) == pytest.approx(expected, abs=1e-4)


def test_a_hub_is_no_match_of_a_node_with_few_links():
    ends = [(user, 1100) for user in range(1100)] + [(0, 1101), (0, 1102)]
    links = Links(1103, np.array(ends))
    start, neighbor = links.rows
    steps = matches.Steps(neighbor, start[neighbor], start[neighbor + 1], np.ones(len(neighbor)))
    match, _ = matches.closest_matches(links, steps)
    assert set(match[1101]) == {1102, -1}
    assert set(match[1100]) == {1101, 1102, -1}


def test_all_factors_of_a_small_graph_nearly_rebuild_it():
    links = purchases()
    pairs = np.argwhere(np.ones((25, 15))) + [0, 25]
    products = unsigned(pair_columns(links, pairs, "factors")["all factors: product"], 100)
    assert products == pytest.approx((links.find(pairs) >= 0) * 1.0, abs=0.15)


def test_activity_is_counted_around_the_other_end_s_own_latest_link():
    # User 0 stops at time 10. Item 101 gets its links at the times 5 to 14, and item 102 from 15 to 99.
    ends = [(0, 100)] + [(user, 100 if user < 5 else 101 if user < 15 else 102) for user in range(1, 100)]
    links = Links(103, np.array(ends), side=np.arange(103) >= 100, time=np.array([9.5, *range(1, 100)]))
    columns = pair_columns(links, [(0, 101), (0, 102)], "activity")
    for when, expected in (("before", [5, 0]), ("after", [5, 15])):
        counts = np.expm1(2 * columns[f"the other's links {when} its latest (20%), for the source"])
        assert counts == pytest.approx(expected, abs=1.01)
    assert np.sign(columns["time since the other's first link, for the source"]).tolist() == [1, -1]


def test_the_latest_links_speak_louder():
    # Users 0 and 1 have the same items in opposite orders. User 2 has taken item 43 just after item 42.
    ends = [(user, item) for user in (0, 1) for item in range(3, 43)] + [(2, 42), (2, 43)]
    time = np.array([*range(40), *range(40, 0, -1), 0, 1.0])
    columns = pair_columns(
        Links(44, np.array(ends), side=np.arange(44) >= 3, time=time), [(0, 43), (1, 43)], "latest links"
    )
    for name in ("regression on", "closeness in time of"):
        lately, long_ago = columns[f"{name} its latest 3 links, for the source"]
        assert lately > 100 * long_ago > 0


def test_repeats_tell_the_two_directions_apart():
    links = Links(3, np.array([[0, 1], [1, 0], [2, 1]]), directed=True, count=np.array([5, 2, 1]))
    columns = pair_columns(links, [(0, 1), (1, 0), (1, 2), (0, 2)], "repeats")
    assert np.expm1(2 * columns["occurrences of the pair"]) / 20 == pytest.approx([5, 2, 0, 0], abs=1e-4)
    assert np.expm1(2 * columns["occurrences of the reverse pair"]) / 20 == pytest.approx([2, 5, 1, 0], abs=1e-4)


def test_a_profile_meets_the_row_of_a_node_without_links():
    features = np.array([[0, 0], [0, 0], [1, 0], [0, 1], [1, 0.1]])
    links = Links(5, np.array([[0, 2], [1, 3]]), side=np.arange(5) >= 2)
    columns = pair_columns(links, [(0, 4), (1, 4)], "profiles", features)
    assert columns["feature cosine of its links, for the source"] == pytest.approx([1, -1], abs=0.05)
    assert not columns["feature cosine of its links, for the target"].any()
