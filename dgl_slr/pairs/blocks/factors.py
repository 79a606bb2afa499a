"""The leading singular vectors of a bipartite graph, which are many more than the bands hold.

The two sides of a bipartite graph have vectors of their own. So the power steps keep only one side's, and cost half
of those in `spectrum`. Their start is the same, and never depends on a node's number.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from dgl_slr.graph.kind import GraphKind
from dgl_slr.pairs.blocks.base import Block, Columns, once_per_graph, signed_log
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.spectrum import _start

_MOST_VECTORS = 256
_MOST_ENTRIES = 2**26  # A graph with many nodes gets fewer vectors, so that they hold no more numbers than this.
_ROUNDS = 4
_ADDED_MEAN_DEGREES = 1
# A direction that a round leaves this much weaker than the strongest is not restored. That would magnify rounding
# errors, which depend on node numbers.
_SPENT = 1e-4
_LEVELS = ("all factors", "strong factors", "strongest factors")
_SCALE = 100  # The least product that matters is about one over this.


class Factorization(NamedTuple):
    """Under each row of weights, the inner product of two nodes' vectors is a low-rank estimate of their link."""

    vectors: Tensor  # [nodes, vectors]
    weights: Tensor  # [3, vectors]


def _singular_vectors(matrix: sp.csr_array, block: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Approximate left vectors, ascending singular values and right vectors, from a start for the left ones."""
    transposed = matrix.T.tocsr()
    for _ in range(_ROUNDS):
        block = torch.from_numpy(matrix @ (transposed @ block.numpy()))
        sizes, axes = torch.linalg.eigh(block.T @ block)
        block = block @ (axes * (sizes.clamp(min=0) + _SPENT * sizes[-1].clamp(min=1e-30)).rsqrt())
    right = torch.from_numpy(transposed @ block.numpy())
    squares, axes = torch.linalg.eigh(right.T @ right)
    values = (squares.clamp(min=0) + 1e-8).sqrt()
    return (block @ axes).float(), values.float(), (right @ (axes / values)).float()


@once_per_graph
def factorization(graph: PreparedGraph) -> Factorization:
    """Factor the adjacency matrix, in which each node's row is divided by the root of its raised degree."""
    links = graph.undirected
    side = np.asarray(links.side)
    # Adding to the degrees keeps small dense pieces from taking the leading vectors.
    scale = (links.degree + _ADDED_MEAN_DEGREES * links.degree.mean() + 1e-9) ** -0.5
    # The steps work on the side with fewer linked nodes.
    is_left = side if 2 * side[links.degree > 0].sum() < (links.degree > 0).sum() else ~side
    highest_rank = int((links.degree[is_left] > 0).sum())
    # The kernels read 32 numbers at a time.
    num_vectors = min(min(_MOST_ENTRIES // links.num_nodes, highest_rank + 32) // 32 * 32, _MOST_VECTORS)
    num_vectors = max(num_vectors, 32)
    matrix = sp.diags_array(scale[is_left]) @ links.matrix[is_left][:, ~is_left] @ sp.diags_array(scale[~is_left])
    left, values, right = _singular_vectors(matrix.tocsr(), _start(links, num_vectors)[is_left])

    vectors = left.new_empty((links.num_nodes, num_vectors))
    vectors[is_left] = left
    vectors[~is_left] = right
    vectors /= torch.from_numpy(scale).float()[:, None]
    # The last vectors have not converged, so the weights fade to nothing where those begin.
    faded = values - values[0]
    weights = torch.stack([values, faded, (values - values[-num_vectors // 5]).clamp(min=0)])
    return Factorization(vectors.to(graph.device), weights.to(graph.device))


class Factors(Block):
    """Low-rank estimates of a pair's link, and its cosines. A pair that is a link has had a part in the vectors."""

    name = "factors"
    needs_training = True

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.bipartite

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        self._vectors, self._weights = factorization(graph)
        self._group = graph.tensor(np.zeros(graph.links.num_nodes, np.int64))
        every_node = torch.arange(graph.links.num_nodes, device=graph.device)
        # The floor keeps a row of mere rounding error near zero.
        self._lengths = self._products(torch.stack([every_node, every_node], dim=1)).sqrt() + 1e-3

    def of_pairs(self, pairs: Pairs) -> Columns:
        products = self._products(pairs.ends)
        first_length, second_length = pairs.at_ends(self._lengths).unbind(1)
        cosines = products / (first_length * second_length)
        return {
            **{f"{level}: product": row for level, row in zip(_LEVELS, signed_log(_SCALE * products), strict=True)},
            **{f"{level}: cosine": row for level, row in zip(_LEVELS, cosines, strict=True)},
        }

    def _products(self, ends: Tensor) -> Tensor:
        return self.graph.backend.weighted_products(self._vectors, self._weights[None], self._group, ends)
