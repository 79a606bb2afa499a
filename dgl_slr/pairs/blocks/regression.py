"""A ridge regression of each node's links on those of its closest matches, in a bipartite graph.

If ann liked one film, that speaks for a similar one. But five films of one series are little more evidence than one.
A regression shares the weight among such matches. It is what EASE (Steck, 2019) does with all items at once, and
limiting it to the matches makes its cost linear in the graph.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import Array, in_threads, kernel
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks.base import Block, Columns, by_role, once_per_graph, signed_log
from dgl_slr.pairs.blocks.closest import Steps
from dgl_slr.pairs.blocks.matches import NUM_MATCHES, closest_matches, find_hits, match_rows
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.primitives.rows import SparseRows

_HUB_DEGREE = 2048  # Sharing a neighbour of higher degree says little, and would cost quadratic time to count.
_RIDGE = 10
_NODES_AT_ONCE = 512
SCALE = 50  # The least coefficient that matters is about one over this.


class Coefficients(NamedTuple):
    """Each node's matches, with two values for each."""

    matches: SparseRows
    similarity: Tensor
    coefficient: Tensor


@kernel
def _normal_equations(
    start: Array, neighbor: Array, weight: Array, match: Array, first: int, newest: Array, gram: Array, overlap: Array
) -> None:
    """For the nodes from `first` on, add up how much their matches share with each other and with the node.

    `gram` [n, matches, matches] gets its lower triangle, and `overlap` is [n, matches]. The matches that share one
    neighbour form a chain, which starts at its entry of `newest`. That holds -1 before and after.
    """
    for row in range(len(gram)):
        node = first + row
        matches = match[node][match[node] >= 0]
        num_entries = 0
        for other in matches:
            num_entries += start[other + 1] - start[other]
        earlier = np.empty(num_entries, np.int32)
        column_of = np.empty(num_entries, np.uint8)

        entry = 0
        for column, other in enumerate(matches):
            sums = gram[row, column]
            for shared in neighbor[start[other] : start[other + 1]]:
                earlier[entry] = newest[shared]
                column_of[entry] = column
                newest[shared] = entry
                chained = entry
                while chained >= 0:
                    sums[column_of[np.uint64(chained)]] += weight[shared]
                    chained = earlier[np.uint64(chained)]
                entry += 1
        for shared in neighbor[start[node] : start[node + 1]]:
            chained = newest[shared]
            while chained >= 0:
                overlap[row, column_of[chained]] += weight[shared]
                chained = earlier[chained]
        for other in matches:
            for shared in neighbor[start[other] : start[other + 1]]:
                newest[shared] = -1


def _regress(links: Links, weight: np.ndarray, match: np.ndarray) -> np.ndarray:
    """The coefficients [nodes, matches]. Each neighbour is one observation, with its `weight`."""
    coefficient = np.empty(match.shape, np.float32)

    def work(first: int, stop: int) -> None:
        newest = np.full(links.num_nodes, -1, np.int32)
        for low in range(first, stop, _NODES_AT_ONCE):
            size = min(_NODES_AT_ONCE, stop - low)
            gram = np.zeros((size, NUM_MATCHES, NUM_MATCHES))
            overlap = np.zeros((size, NUM_MATCHES))
            _normal_equations(*links.rows, weight, match, low, newest, gram, overlap)
            system = torch.from_numpy(gram)
            system.diagonal(dim1=1, dim2=2).add_(_RIDGE)
            solved = torch.cholesky_solve(torch.from_numpy(overlap)[:, :, None], torch.linalg.cholesky(system))
            coefficient[low : low + size] = solved[:, :, 0].numpy()

    in_threads(work, links.num_nodes, _NODES_AT_ONCE)
    return coefficient


@once_per_graph
def coefficients(graph: PreparedGraph) -> Coefficients:
    """Find every node's matches, and regress it on them. A shared neighbour counts less the higher its degree."""
    links = graph.undirected
    start, neighbor = links.rows
    weight = np.maximum(links.degree, 1) ** -0.5
    stop = np.where(links.degree <= _HUB_DEGREE, start[1:], start[:-1])
    match, similarity = closest_matches(links, Steps(neighbor, start[neighbor], stop[neighbor], weight[neighbor]))
    coefficient = _regress(links, weight, match)
    is_match = match >= 0
    return Coefficients(
        match_rows(graph, match), graph.floats(similarity[is_match]), graph.floats(coefficient[is_match])
    )


class Regression(Block):
    """What an end's links say of the other end. A pair that is a link has had a part in the coefficients."""

    name = "regression"
    needs_training = True

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.bipartite

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        self._coefficients = coefficients(graph)

    def of_pairs(self, pairs: Pairs) -> Columns:
        hits = find_hits(pairs, self._coefficients.matches)
        coefficient = self._coefficients.coefficient.index_select(0, hits.match_place)
        similarity = self._coefficients.similarity.index_select(0, hits.match_place)
        of_ends = {
            "regression on its links": hits.total(coefficient),
            "strongest coefficient of its links": hits.highest(coefficient),
            "similarity of its links": hits.total(similarity),
        }
        return by_role(pairs, {name: signed_log(SCALE * values) for name, values in of_ends.items()})
