"""Arranging pairs so that the kernels are quick on them, and listing one pair's short paths."""

from __future__ import annotations

import math

import numpy as np
import torch

from dgl_slr._kernels import Array, blocks, kernel
from dgl_slr.graph.links import Links

PAIR_COST = 32  # A pair costs this, plus one for each common neighbour that it may have.
_CHUNK_COST = 2**19  # A chunk of this cost fits the cache.
_CHUNK_MULTIPLE = 4  # Equal chunks whose number divides evenly keep all threads busy to the end.


@kernel
def _group(pairs: Array, turn: bool, scratch: Array, grouped: Array, order: Array) -> None:
    """A counting sort by the first end, once each pair is turned."""
    times_asked = scratch[0]
    next_row = scratch[1]
    if turn:
        for node in pairs.ravel():
            times_asked[node] += 1
    for pair in range(len(pairs)):
        leading_end = np.int64(times_asked[pairs[pair, 1]] > times_asked[pairs[pair, 0]])
        next_row[pairs[pair, leading_end] + 1] += 1
    for node in range(1, len(next_row)):
        next_row[node] += next_row[node - 1]
    for pair in range(len(pairs)):
        leading_end = np.int64(times_asked[pairs[pair, 1]] > times_asked[pairs[pair, 0]])
        first = pairs[pair, leading_end]
        row = next_row[first]
        next_row[first] += 1
        grouped[row, 0] = first
        grouped[row, 1] = pairs[pair, 1 - leading_end]
        order[row] = pair


def group_pairs(pairs: np.ndarray, turn: bool = True) -> tuple[np.ndarray, np.ndarray]:
    """Sort pairs [n, 2] so that runs share a first node, which the kernels then prepare only once.

    Returns the grouped pairs and the input row of each. With `turn`, the end that is asked about more often comes
    first.

    Examples
    --------
    >>> group_pairs(np.array([[5, 1], [0, 2], [1, 3]]))[0].tolist()
    [[0, 2], [1, 5], [1, 3]]
    """
    if len(pairs) < 3:
        return np.array(pairs, np.int64, order="C"), np.arange(len(pairs))
    grouped = np.empty((len(pairs), 2), np.int64)
    order = np.empty(len(pairs), np.int64)
    scratch = np.zeros((2, pairs.max() + 2), np.int64)
    _group(np.ascontiguousarray(pairs, np.int64), turn, scratch, grouped, order)
    return grouped, order


def triangle_bound(links: Links, pairs: np.ndarray) -> np.ndarray:
    """The most common neighbours that each pair can have."""
    degrees = links.degree.take(pairs[:, :2])
    return np.minimum(degrees[:, 0], degrees[:, 1])


def cut_into_chunks(links: Links, pairs: np.ndarray, size: int = 1) -> list[slice]:
    """Runs of the pairs [n, 2] that cost about the same, and fit the cache.

    A caller that needs little memory for a pair, and has much to do once for each chunk, can ask for chunks of up to
    `size` times the usual cost. It gets smaller ones where that keeps more of this process's threads busy.
    """
    if not len(pairs):
        return []
    costs = triangle_bound(links, pairs) + PAIR_COST
    total_cost = int(costs.sum())
    # The kernels prepare scratch space for every node, so a large graph needs larger chunks.
    num_chunks = math.ceil(total_cost / max(_CHUNK_COST, 2 * links.num_nodes))
    if size > 1:
        threads = torch.get_num_threads()
        fewest = math.ceil(total_cost / max(size * _CHUNK_COST, 2 * links.num_nodes))
        num_chunks = min(num_chunks, math.ceil(fewest / threads) * threads)
    elif num_chunks > 2:
        num_chunks = math.ceil(num_chunks / _CHUNK_MULTIPLE) * _CHUNK_MULTIPLE
    return blocks(costs, math.ceil(total_cost / num_chunks))


def short_paths(links: Links, pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One pair's common neighbours [k], and the inner nodes [k, 2] of its 3-step paths, lowest degree first."""
    start, neighbor, _ = links.csr
    near_first, near_second = (np.setdiff1d(neighbor[start[end] : start[end + 1]], pair) for end in pair)
    common = np.intersect1d(near_first, near_second)
    common = common[np.argsort(links.degree[common], kind="stable")]
    between = links.matrix[near_first][:, near_second].tocoo()
    inner = np.stack([near_first[between.row], near_second[between.col]], axis=1)
    inner = inner[np.argsort(links.degree[inner].prod(axis=1), kind="stable")]
    return common, inner
