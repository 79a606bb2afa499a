"""Which nodes are neighbours, in the forms that algorithms need: degrees, sparse rows, a matrix and components."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from dgl_slr._kernels import Array, kernel


@kernel
def _fill_sorted_rows(ends: Array, start: Array, halves: Array, neighbor: Array, link: Array) -> None:
    """Fill `neighbor` and `link` of the CSR form in linear time, with each node's neighbours in ascending order.

    `ends` is flat, so link i has the *halves* 2i and 2i + 1, and `ends[half]` is the node at a half.
    `halves` is scratch space of the same length.
    """
    # The first counting sort groups the halves by their node.
    next_free = start.copy()
    for half in range(len(ends)):
        node = ends[half]
        halves[next_free[node]] = half
        next_free[node] += 1

    # The second appends each node to its neighbours' rows. Nodes come in ascending order, so the rows are sorted.
    next_free = start.copy()
    for node in range(len(start) - 1):
        for half in halves[start[node] : start[node + 1]]:
            other = ends[half ^ 1]  # The other half of the same link.
            neighbor[next_free[other]] = node
            link[next_free[other]] = half >> 1
            next_free[other] += 1


@kernel
def _find_in_rows(start: Array, neighbor: Array, link: Array, pairs: Array, ids: Array) -> None:
    """Fill `ids` with the link of each pair, or -1, by a binary search in its first node's row."""
    for row in range(len(pairs)):
        node = pairs[row, 0]
        other = pairs[row, 1]
        ids[row] = -1
        if 0 <= node < len(start) - 1:
            place = start[node] + np.searchsorted(neighbor[start[node] : start[node + 1]], other)
            if place < start[node + 1] and neighbor[place] == other:
                ids[row] = link[place]


class Adjacency(ABC):
    """The part of `Links` that describes the undirected graph. Each array is built on first use and then kept."""

    num_nodes: int
    ends: np.ndarray

    @property
    @abstractmethod
    def undirected(self) -> Adjacency:
        """The graph with one plain link for each pair."""

    @cached_property
    def degree(self) -> np.ndarray:
        """The number of neighbours of each node, as an array [nodes]."""
        return np.bincount(self.undirected.ends.ravel(), minlength=self.num_nodes)

    @cached_property
    def csr(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The neighbours of every node, in compressed sparse row form.

        Returns
        -------
        start : ndarray [nodes + 1] of int64
            The row of node u is the slice `start[u] : start[u + 1]` of the other two arrays.
        neighbor : ndarray [2 * links] of int32
            Each node's neighbours, in ascending order.
        link : ndarray [2 * links] of int32
            The id, in the `undirected` graph, of the link to each of those neighbours.

        Examples
        --------
        >>> from dgl_slr.graph.links import Links
        >>> start, neighbor, link = Links(3, np.array([[1, 2], [0, 1]])).csr
        >>> row = slice(start[1], start[2])
        >>> neighbor[row].tolist(), link[row].tolist()
        ([0, 2], [1, 0])
        """
        if self.undirected is not self:
            return self.undirected.csr
        start = np.concatenate([[0], self.degree.cumsum()])
        neighbor = np.empty(self.ends.size, np.int32)
        link = np.empty(self.ends.size, np.int32)
        halves = np.empty(self.ends.size, np.int32)
        _fill_sorted_rows(self.ends.ravel(), start, halves, neighbor, link)
        return start, neighbor, link

    @property
    def rows(self) -> tuple[np.ndarray, np.ndarray]:
        """`start` and `neighbor` of `csr`, for a kernel. `neighbor` is unsigned, which spares a check at each index."""
        start, neighbor, _ = self.csr
        return start, neighbor.view(np.uint32)

    @cached_property
    def matrix(self) -> sp.csr_array:
        """The symmetric 0/1 adjacency matrix [nodes, nodes], in float32."""
        start, neighbor, _ = self.csr
        ones = np.ones(len(neighbor), np.float32)
        return sp.csr_array((ones, neighbor, start.astype(np.int32)), shape=(self.num_nodes, self.num_nodes))

    @cached_property
    def component(self) -> np.ndarray:
        """The number of each node's connected component, as an array [nodes]."""
        from scipy.sparse.csgraph import connected_components  # It is slow to import.

        # The strong components of a symmetric matrix are its components, and finding them needs no transpose.
        _, component = connected_components(self.matrix, connection="strong")
        return component

    def _find_by_search(self, pairs: np.ndarray) -> np.ndarray:
        """The id in the undirected graph of each pair's link, or -1."""
        ids = np.empty(len(pairs), np.int64)
        _find_in_rows(*self.csr, np.ascontiguousarray(pairs, np.int64), ids)
        return ids

    def sum_at_nodes(self, values: np.ndarray) -> np.ndarray:
        """From `values` [links] to their sum [nodes] over each node's links.

        Examples
        --------
        >>> from dgl_slr.graph.links import Links
        >>> Links(3, np.array([[0, 1], [1, 2]])).sum_at_nodes(np.array([1.0, 10.0])).tolist()
        [1.0, 11.0, 10.0]
        """
        return np.bincount(self.ends.ravel(), weights=values.repeat(2), minlength=self.num_nodes)

    def to_igraph(self) -> Any:
        """Return the undirected graph as an `igraph.Graph` with the same node numbers."""
        import igraph  # It is slow to import, and seldom needed.

        return igraph.Graph(self.num_nodes, self.undirected.ends)

    def random_neighbors(self, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Take one step of a random walk from each of some nodes.

        Parameters
        ----------
        nodes : ndarray [n]
            Node numbers. Each of these nodes must have a link.
        rng : numpy.random.Generator
            The source of the draws.

        Returns
        -------
        ndarray [n]
            A uniformly drawn neighbour of each node.

        Examples
        --------
        >>> from dgl_slr.graph.links import Links
        >>> path = Links(3, np.array([[0, 1], [1, 2]]))
        >>> path.random_neighbors(np.array([0, 2]), np.random.default_rng(0)).tolist()
        [1, 1]
        """
        start, neighbor, _ = self.csr
        position_in_row = rng.integers(self.degree[nodes])
        return neighbor[start[nodes] + position_in_row]

    @property
    def num_line_edges(self) -> int:
        """The number of edges in the line graph, counting both directions."""
        return int(self.degree @ (self.degree - 1))
