"""Hard negatives in the manner of HeaRT (Li et al., 2023): each link with one end replaced by a likely partner."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError, counted
from dgl_slr.evaluation.filtered import with_triples
from dgl_slr.graph.links import Links

_RESTART_PROBABILITY = 0.15  # As in HeaRT.
_PAGERANK_STEPS = 8  # Each step is a sparse product, and longer walks add ever less to the top partners.
# A node whose neighbours would each get less PageRank than this passes nothing on, which keeps the rows sparse.
_SMALLEST_SHARE = 2e-5
_NODES_AT_A_TIME = 256  # This bounds the memory for the heuristics' rows.


def hard_negatives(
    train: Links, known: Links, pos: np.ndarray, per_link: int, rng: np.random.Generator, *, taken: np.ndarray
) -> np.ndarray:
    """Choose, for each hidden link, the non-links at its ends that look most like links.

    Partners are ranked by resource allocation and by rooted PageRank, and each counts with the better of its two
    ranks. Where those reach too few partners, the rest are drawn at random.

    Parameters
    ----------
    train : Links
        The graph on which partners are ranked.
    known : Links
        The links that must not be chosen.
    pos : ndarray [links, 2]
        The hidden links, in node numbers.
    per_link : int
        How many negatives each link gets. The first half keep its first end, and the others its second.
    rng : numpy.random.Generator
        Draws the partners that the heuristics do not reach.
    taken : ndarray [n, 2]
        Further pairs that must not be chosen. They may repeat.

    Returns
    -------
    ndarray [links * per_link, 2]
        The negatives of the first link, then those of the second, and so on.
    """
    excluded = with_triples(known, taken)

    num_keeping_second = per_link // 2
    num_keeping_first = per_link - num_keeping_second
    try:
        first_half = _negatives_at_one_end(train, excluded, pos, kept_end=0, count=num_keeping_first, rng=rng)
        second_half = _negatives_at_one_end(train, excluded, pos, kept_end=1, count=num_keeping_second, rng=rng)
    except InputError as error:
        if len(taken):
            raise InputError(f"{error} or set val=0, since validation cannot reuse the test's negatives") from None
        raise
    return np.concatenate([first_half, second_half], axis=1).reshape(-1, 2)


def _negatives_at_one_end(
    train: Links, excluded: Links, pos: np.ndarray, *, kept_end: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Pairs [links, count, 2] that have each link's node in the column `kept_end`."""
    # Links that share a node also share its partners.
    nodes, row_of_link = np.unique(pos[:, kept_end], return_inverse=True)
    partners = np.empty((len(nodes), count), np.int64)
    for start in range(0, len(nodes), _NODES_AT_A_TIME):
        batch = nodes[start : start + _NODES_AT_A_TIME]
        resource_allocation, pagerank = _heuristics(train, batch)
        for offset, (node, *scores) in enumerate(zip(batch, resource_allocation, pagerank, strict=True)):
            partners[start + offset] = _best_partners(excluded, node, scores, kept_end=kept_end, count=count, rng=rng)
    return _pairs(pos[:, kept_end, None], partners[row_of_link], kept_end)


def _pairs(node: np.ndarray | int, partners: np.ndarray, kept_end: int) -> np.ndarray:
    """Pairs [*partners.shape, 2] with `node` in the column `kept_end`, and a partner in the other."""
    pairs = np.empty((*partners.shape, 2), np.int64)
    pairs[..., kept_end] = node
    pairs[..., 1 - kept_end] = partners
    return pairs


def _heuristics(links: Links, nodes: np.ndarray) -> tuple[sp.csr_matrix, sp.csr_matrix]:
    """Resource allocation and rooted PageRank from each of `nodes` to all nodes, the latter up to a factor."""
    adjacency = sp.csr_matrix(links.matrix)
    inverse_degree = 1 / np.maximum(links.degree, 1)
    transition = sp.csr_matrix(adjacency.multiply(inverse_degree[:, None]))

    mass = transition[nodes]
    pagerank = mass
    for _ in range(_PAGERANK_STEPS):
        mass = mass.copy()
        share_of_each_neighbor = mass.data * inverse_degree[mass.indices]
        mass.data[share_of_each_neighbor <= _SMALLEST_SHARE] = 0
        mass.eliminate_zeros()
        mass = ((1 - _RESTART_PROBABILITY) * mass) @ transition
        pagerank = pagerank + mass

    resource_allocation = adjacency[nodes] @ transition
    return resource_allocation, pagerank


def _best_partners(
    excluded: Links, node: int, scores: Sequence[sp.csr_matrix], *, kept_end: int, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` distinct partners for one node, best first. `scores` has a sparse row from each heuristic."""

    def allowed(partners: np.ndarray) -> np.ndarray:
        return partners[excluded.is_new(_pairs(node, partners, kept_end))]

    top_lists = []
    for row in scores:
        best_first = row.indices[np.argsort(-row.data, kind="stable")]
        top_lists.append(allowed(best_first)[:count])

    # Take each list's first, then each list's second, and so on. A partner in both stays where it comes first.
    positions = np.concatenate([np.arange(len(top_list)) for top_list in top_lists])
    partners = pd.unique(np.concatenate(top_lists)[np.argsort(positions, kind="stable")])

    # A modest draw nearly always fills the gap. Only if it does not are all nodes tried.
    modest_draw = min(4 * (count + excluded.degree[node] + 1), excluded.num_nodes)
    for draw_size in (modest_draw, excluded.num_nodes):
        if len(partners) < count:
            drawn = rng.choice(excluded.num_nodes, draw_size, replace=False)
            partners = pd.unique(np.concatenate([partners, allowed(drawn)]))
    if len(partners) < count:
        raise InputError(
            f"a node has only {counted(len(partners), 'non-link')}, too few for {count} hard negatives; lower per_link"
        )
    return partners[:count]
