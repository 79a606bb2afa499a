"""Each node's closest matches two steps away, and which of them are linked to the other end of a pair."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import in_threads
from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks.closest import Steps, by_cosine
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.primitives.rows import SparseRows

NUM_MATCHES = 64


def closest_matches(links: Links, steps: Steps) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that each node's two `steps` reach most, for the roots of their degrees.

    Returns
    -------
    match : ndarray [nodes, 64]
        A row that has fewer matches ends in -1.
    similarity : ndarray [nodes, 64]
        The weight of the steps from the node to the match, over the root of the product of their degrees.
    """
    match = np.full((links.num_nodes, NUM_MATCHES), -1, np.int32)
    similarity = np.zeros(match.shape, np.float32)
    start = links.csr[0]
    in_threads(lambda first, stop: by_cosine(start, steps, first, stop, match, similarity), links.num_nodes, 512)
    return match, similarity


class Hits(NamedTuple):
    """For each end of some pairs, its neighbours that are matches of the other end."""

    end: Tensor  # [hits] i for the first end of pair i, and `num_pairs + i` for the second.
    link_place: Tensor  # [hits] The neighbour's place in the end's row of the adjacency.
    match_place: Tensor  # [hits] Its place among the matches of the other end.
    num_pairs: int

    def half_links(self, pairs: Pairs) -> Tensor:
        """Twice the id of the link from the end to each neighbour, plus 1 if the end has the higher number."""
        graph = pairs.graph
        node = pairs.ends.T.flatten().index_select(0, self.end)
        is_higher = node > graph.adjacency.column.index_select(0, self.link_place)
        return 2 * graph.link_at.index_select(0, self.link_place).long() + is_higher

    def total(self, values: Tensor) -> Tensor:
        """From values [hits] to their sum for each end, shape [2, pairs]."""
        return values.new_zeros(2 * self.num_pairs).scatter_add_(0, self.end, values).view(2, self.num_pairs)

    def highest(self, values: Tensor) -> Tensor:
        """Like `total`, but the highest value, or 0."""
        highest = values.new_zeros(2 * self.num_pairs).scatter_reduce_(0, self.end, values, "amax")
        return highest.view(2, self.num_pairs)


def match_rows(graph: PreparedGraph, match: np.ndarray) -> SparseRows:
    """The `match` of `closest_matches` on the device. Its entries stand in the order of `match[match >= 0]`."""
    is_match = match >= 0
    return graph.sparse_rows(np.concatenate([[0], is_match.sum(axis=1).cumsum()]), match[is_match])


def find_hits(pairs: Pairs, matches: SparseRows) -> Hits:
    """Intersect each end's neighbours with the other end's `matches`."""
    graph = pairs.graph
    of_first = graph.backend.intersect(graph.adjacency, matches, pairs.ends)
    of_second = graph.backend.intersect(matches, graph.adjacency, pairs.ends)
    return Hits(
        end=torch.cat([of_first.owner, of_second.owner + len(pairs)]),
        link_place=torch.cat([of_first.left, of_second.right]),
        match_place=torch.cat([of_first.right, of_second.left]),
        num_pairs=len(pairs),
    )
