"""How many hidden links a list of suggestions holds: each node's own list, or that of the whole graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, whole_number
from dgl_slr.evaluation.splits import Split, owners_of
from dgl_slr.graph.keys import key_pairs, pair_keys
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers


def node_figures(model: Any, split: Split, k: int | Sequence[int]) -> pd.DataFrame:
    """The table of `evaluate_nodes`, which describes the arguments."""
    train = split.train
    if train.links.kind.relational:
        raise InputError("Recall@K and NDCG@K are for a graph without relations; its Hits@K and MRR rank all nodes")
    lengths = [whole_number("k", length) for length in np.atleast_1d(k).tolist()]
    hidden = from_owners(train.links, train.pair_numbers(split.test.pos))
    skipped = from_owners(train.links, _no_rivals(split))
    nodes, num_hidden = np.unique(hidden[:, 0], return_counts=True)

    listed = _lists(model, train, nodes, max(lengths, default=1), skipped)
    place = pd.Series(listed[:, 0]).groupby(listed[:, 0]).cumcount().to_numpy()
    is_hit = _is_among(listed, hidden, train.num_nodes)
    row_of_hit = np.searchsorted(nodes, listed[is_hit, 0])

    table = pd.DataFrame({"node": train.ids[nodes], "links": num_hidden})
    for length in lengths:
        recall, ndcg = recall_and_ndcg(row_of_hit, place[is_hit], num_hidden, length)
        table[f"recall@{length}"] = recall
        table[f"ndcg@{length}"] = ndcg
    return table


def top_suggestions(model: Any, split: Split, k: int) -> pd.DataFrame:
    """The k best rows of `recommend` that are no validation links. The column "is_hidden" marks the test links."""
    train = split.train
    skipped = train.links.keys(_no_rivals(split))
    table = model.recommend(k=k + len(skipped), among=_among(model, train))
    keys = train.links.keys(link_numbers(train, table))
    table["is_hidden"] = np.isin(keys, train.links.keys(link_numbers(train, split.test.pos)))
    return table[~np.isin(keys, skipped)].head(k).reset_index(drop=True)


def recall_and_ndcg(
    rows: np.ndarray, places: np.ndarray, num_hidden: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Recall@k and NDCG@k [lists] of several lists.

    Parameters
    ----------
    rows, places : ndarray [hits]
        For each hidden link that was listed: which list has it, and at which place, from 0.
    num_hidden : ndarray [lists]
        How many hidden links each list could have held, at least one.
    k : int
        Only this many places count.

    Examples
    --------
    >>> recall, ndcg = recall_and_ndcg(np.array([0, 1]), np.array([0, 2]), num_hidden=np.array([1, 2]), k=3)
    >>> recall.tolist(), ndcg.round(3).tolist()
    ([1.0, 0.5], [1.0, 0.307])
    """
    counts = places < k
    num_hits = np.bincount(rows[counts], minlength=len(num_hidden))
    gain = np.bincount(rows[counts], weights=_discount(places[counts]), minlength=len(num_hidden))
    most_hits = np.minimum(num_hidden, k)
    best_gain = _discount(np.arange(most_hits.max())).cumsum()[most_hits - 1]
    return num_hits / num_hidden, gain / best_gain


def from_owners(links: Links, pairs: np.ndarray) -> np.ndarray:
    """Distinct rows (node, partner) in ascending order: one for each list that one of `pairs` [n, 2] belongs in."""
    rows = links.oriented(pairs)
    if owners_of(links, pairs).shape[1] == 2:
        rows = np.concatenate([pairs, pairs[:, ::-1]])
    return key_pairs(np.unique(pair_keys(rows, links.num_nodes, directed=True)), links.num_nodes)


def _among(model: Any, train: Network) -> pd.Index | None:
    """The training nodes, if the model knows others from their features. No test link has such a node."""
    network, _ = model._choose(None, None)
    return None if network.num_nodes == train.num_nodes else train.labels


def _no_rivals(split: Split) -> np.ndarray:
    """The validation links, which are known by the time of the test. With repeats they may still occur again."""
    links = split.train.links
    return links.tuples[:0] if links.kind.repeating else link_numbers(split.train, split.val.pos)


def _discount(places: np.ndarray) -> np.ndarray:
    return 1 / np.log2(places + 2)


def _lists(model: Any, train: Network, nodes: np.ndarray, k: int, skipped: np.ndarray) -> np.ndarray:
    """Rows (node, partner), best first for each node. A node has k or more, none of them among `skipped` [n, 2]."""
    # Few calls serve all nodes, since a list grows by whole doublings to make up for its skipped partners.
    num_skipped = np.bincount(skipped[:, 0], minlength=train.num_nodes)[nodes]
    doublings = np.ceil(np.log2(1 + num_skipped / k)).astype(np.int64)
    among = _among(model, train)
    tables = []
    for count in np.unique(doublings).tolist():
        tables.append(model.recommend(train.labels[nodes[doublings == count]], k=k * 2**count, among=among))
    listed = np.concatenate([train.pair_numbers(table) for table in tables])
    return listed[~_is_among(listed, skipped, train.num_nodes)]


def _is_among(rows: np.ndarray, others: np.ndarray, num_nodes: int) -> np.ndarray:
    return np.isin(pair_keys(rows, num_nodes, directed=True), pair_keys(others, num_nodes, directed=True))
