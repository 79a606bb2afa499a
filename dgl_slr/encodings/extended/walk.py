"""Return probabilities of the random walk on the dual hypergraph, for any pair of nodes.

The walk moves from a link to one of its two ends, and from there to any link at that end. With the incidence matrix B
and the degrees D, its transition matrix is Bᵀ D⁻¹ B / 2. Let W = (I + D⁻¹A) / 2 be the lazy walk on the nodes, and
K = Wᵗ D⁻¹. The walk from the link (u, v) is then back after t + 1 steps with the probability

    (K[u, u] + K[v, v]) / 2 + K[u, v]

The first term holds the walks that come back through the end by which they left, and the second those that come back
through the other. For a pair that is no link, the second is small but tells the most, so each term has its own columns.
"""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from dgl_slr._kernels import in_threads
from dgl_slr.encodings.eigensolver.laplacian import diagonal_matrix
from dgl_slr.encodings.extended.base import ExtendedEncoding, log_scaled
from dgl_slr.graph.links import Links

NODE_STEPS = (2, 3, 4, 6, 8, 12)  # The values of t.

_SOURCES_AT_ONCE = 32  # This many walks share each sparse product.
_SAME_END_FLOOR = 1e-4
_OTHER_END_FLOOR = 1e-8


class Walk(ExtendedEncoding):
    """The two terms of the return probability for each of `NODE_STEPS`, as logarithms.

    The values are exact. Each call walks over all links from one end of each pair, and pairs share those walks.

    Examples
    --------
    Two steps on a path lead from node 0 to node 2, but not to node 3.

    >>> walk = Walk(Links(4, np.array([[0, 1], [1, 2], [2, 3]])))
    >>> same_end, other_end = walk.return_probabilities(np.array([[0, 2], [0, 3]]))
    >>> other_end[:, 0].tolist()
    [0.0625, 0.0]
    """

    width = 2 * len(NODE_STEPS)

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        has_links = links.degree > 0
        self._inverse_degree = (has_links / np.maximum(links.degree, 1)).astype(np.float32)
        identity = diagonal_matrix(np.ones(links.num_nodes, np.float32))
        lazy_step = sp.csr_array((identity + diagonal_matrix(self._inverse_degree) @ links.matrix) / 2)
        self._row_start = torch.from_numpy(lazy_step.indptr[:-1])
        self._neighbor = torch.from_numpy(lazy_step.indices)
        self._probability = torch.from_numpy(lazy_step.data.astype(np.float32))
        # K[u, u] for each node u. A row is filled in by the first walk from that node.
        self._diagonal = np.zeros((links.num_nodes, len(NODE_STEPS)), np.float32)
        self._is_known = ~has_links

    def return_probabilities(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The chances [n, steps] of coming back through the same end, and through the other end."""
        u, v = pairs.T
        sources = np.union1d(u, v[~self._is_known[v]])
        source_of_pair = np.asarray(np.searchsorted(sources, u))
        by_source = np.argsort(source_of_pair)
        first_pair = np.searchsorted(source_of_pair[by_source], np.arange(len(sources) + 1))
        other_end = np.empty((len(pairs), len(NODE_STEPS)), np.float32)

        def walk_from(first: int, stop: int) -> None:
            for start in range(first, stop, _SOURCES_AT_ONCE):
                end = min(start + _SOURCES_AT_ONCE, stop)
                rows = by_source[first_pair[start] : first_pair[end]]
                other_end[rows] = self._walk(sources[start:end], v[rows], source_of_pair[rows] - start)

        in_threads(walk_from, len(sources), grain=_SOURCES_AT_ONCE)
        same_end = (self._diagonal[u] + self._diagonal[v]) / 2
        return same_end, other_end

    def _walk(self, sources: np.ndarray, targets: np.ndarray, source_of_target: np.ndarray) -> np.ndarray:
        """K [targets, steps] between each target and `sources[source_of_target]`. The sources' diagonal is stored."""
        own_column = np.arange(len(sources))
        columns = np.zeros((self.links.num_nodes, len(sources)), np.float32)
        columns[sources, own_column] = self._inverse_degree[sources]

        at_sources = []
        at_targets = []
        for step in range(1, NODE_STEPS[-1] + 1):
            columns = self._step(torch.from_numpy(columns)).numpy()
            if step in NODE_STEPS:
                at_sources.append(columns[sources, own_column])
                at_targets.append(columns[targets, source_of_target])
        self._diagonal[sources] = np.column_stack(at_sources)
        self._is_known[sources] = True
        return np.column_stack(at_targets)

    def _step(self, columns: Tensor) -> Tensor:
        """W @ columns. torch keeps a row's sum in registers, which makes it several times as fast as SciPy."""
        return embedding_bag(self._neighbor, columns, self._row_start, mode="sum", per_sample_weights=self._probability)

    def _columns(self, pairs: np.ndarray) -> np.ndarray:
        same_end, other_end = self.return_probabilities(pairs)
        return np.hstack([log_scaled(same_end, _SAME_END_FLOOR), log_scaled(other_end, _OTHER_END_FLOOR)])
