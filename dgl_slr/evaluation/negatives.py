"""Exact sampling of non-links: distinct, uniform, and as many as asked for, or an error.

The eligible pairs are numbered from 0. A sample is a draw of distinct numbers, which are then looked up. Nothing is
rejected and drawn again, so a nearly complete graph is as quick as a sparse one. Only the near pairs of a large graph,
which take long to number, are drawn by `rejection`.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted, whole_number
from dgl_slr.evaluation.nearby import NearbyPairs
from dgl_slr.evaluation.rejection import draw_nearby
from dgl_slr.graph.links import Links
from dgl_slr.graph.triples import can_be_end, with_relation
from dgl_slr.io.convert import as_network


def sample_negatives(graph: Any, count: int, *, hops: int | None = None, seed: int = 0) -> np.ndarray:
    """Draw distinct pairs, uniformly from those that are not links.

    Parameters
    ----------
    graph : graph in any form
        Anything that `as_network` takes.
    count : int
        How many pairs to draw. To ask for more than exist is an error that says how many do.
    hops : int, optional
        Draw only from the pairs that are at most this far apart. By default any distance will do.
    seed : int, default 0
        The same seed gives the same pairs.

    Returns
    -------
    ndarray [count, 2]
        Pairs of the graph's own ids, in random order. A graph with relations gives rows [count, 3] of (source, target,
        relation).

    Examples
    --------
    >>> import dgl_slr as slr
    >>> path = [("a", "b"), ("b", "c"), ("c", "d")]
    >>> sorted(slr.sample_negatives(path, 3).tolist())
    [['a', 'c'], ['a', 'd'], ['b', 'd']]
    >>> sorted(slr.sample_negatives(path, 2, hops=2).tolist())
    [['a', 'c'], ['b', 'd']]
    """
    network = as_network(graph)
    rng = np.random.default_rng(whole_number("seed", seed, minimum=0))
    pairs = non_links_of(network.links, hops).sample(whole_number("count", count, minimum=0), rng)
    return network.pair_labels(pairs)


def non_links_of(links: Links, hops: int | None = None) -> NonLinks | NonTriples:
    """The non-links of any graph, to sample from: pairs, or in a graph with relations triples."""
    if links.relation is None:
        return NonLinks(links, hops)
    if hops is not None:
        raise InputError("hops is for a graph without relations")
    return NonTriples(links)


class NonLinks:
    """The non-links of a graph, ready to be sampled again and again.

    Parameters
    ----------
    links : Links
        The graph.
    hops : int, optional
        Keep only the pairs that are at most this far apart, whatever the directions of the links between them.

    Examples
    --------
    >>> path = Links(5, np.array([(0, 1), (1, 2), (2, 3), (3, 4)]))
    >>> NonLinks(path).size, NonLinks(path, hops=2).size
    (6, 3)
    """

    def __init__(self, links: Links, hops: int | None = None) -> None:
        self.links = links
        self.hops = None if hops is None else whole_number("hops", hops, minimum=2)

    @cached_property
    def _nearby(self) -> NearbyPairs | None:
        return None if self.hops is None else NearbyPairs(self.links, self.hops)

    @property
    def size(self) -> int:
        """How many pairs there are to draw from. With `hops`, this takes a search from every node."""
        return self.links.num_non_links if self._nearby is None else self._nearby.size

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw distinct pairs [count, 2] of node numbers, in random order."""
        drawn = self._by_rejection(count, rng)
        return self._by_number(count, rng) if drawn is None else drawn

    def sample_up_to(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Like `sample`, but if there are fewer than `count` pairs, it returns them all."""
        drawn = self._by_rejection(count, rng)
        return self._by_number(min(count, self.size), rng) if drawn is None else drawn

    def _by_rejection(self, count: int, rng: np.random.Generator) -> np.ndarray | None:
        drawn = None if self.hops is None else draw_nearby(self.links, self.hops, count, rng)
        return None if drawn is None else self.links.oriented(drawn)

    def _by_number(self, count: int, rng: np.random.Generator) -> np.ndarray:
        if count > self.size:
            raise InputError(self._too_few(count, available=self.size))
        numbers = np.sort(rng.choice(self.size, count, replace=False, shuffle=False))
        return self.links.oriented(rng.permutation(self._look_up(numbers)))

    def sample_apart(self, count: int, rng: np.random.Generator, *, taken: np.ndarray) -> np.ndarray:
        """Like `sample`, but uniform over the pairs that are not among `taken` [n, 2]."""
        pairs = self.sample(count, rng)
        clashes = np.flatnonzero(self._is_among(pairs, taken))
        if not len(clashes):
            return pairs

        # A draw of this size holds enough replacements whenever the graph has them.
        candidates = self.sample_up_to(count + len(taken), rng)
        replacements = candidates[~self._is_among(candidates, np.concatenate([taken, pairs]))]
        if len(replacements) < len(clashes):
            available = count - len(clashes) + len(replacements)
            raise InputError(f"{self._too_few(count, available=available)} that the test does not use; lower val")
        pairs[clashes] = replacements[: len(clashes)]
        return pairs

    def _is_among(self, pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
        return pd.Index(self.links.keys(pairs)).isin(self.links.keys(others))

    def _too_few(self, count: int, *, available: int) -> str:
        within = "" if self.hops is None else f" within {self.hops} hops"
        return f"cannot draw {counted(count, 'negative')}: the graph has only {counted(available, 'non-link')}{within}"

    def _look_up(self, numbers: np.ndarray) -> np.ndarray:
        if self._nearby is not None:
            return self._nearby.look_up(numbers)
        if self.links.kind.bipartite:
            return _bipartite_non_links(self.links, numbers)
        if self.links.kind.directed:
            return _directed_non_links(self.links, numbers)
        return _undirected_non_links(self.links, numbers)


class NonTriples:
    """The triples that could be links of a graph but are not. Each relation is a graph with its own non-links.

    Parameters
    ----------
    links : Links
        A graph with relations.

    Attributes
    ----------
    size : int
        How many triples there are to draw from.

    Examples
    --------
    >>> links = Links(2, np.array([[0, 1], [1, 0], [0, 1]]), directed=True, relation=np.array([0, 0, 1]))
    >>> NonTriples(links).sample(1, np.random.default_rng(0)).tolist()
    [[1, 0, 1]]
    """

    def __init__(self, links: Links) -> None:
        self.links = links
        self.size = links.num_non_links

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Draw distinct triples [count, 3] uniformly, in random order."""
        if count > self.size:
            raise InputError(
                f"cannot draw {counted(count, 'negative')}: the graph has only {counted(self.size, 'non-link')}"
            )
        relations = range(self.links.num_relations)
        sizes = np.array([self._of_relation(relation)[0].num_non_links for relation in relations])
        # Distinct numbers below `size` fall on the relations as the triples of a uniform sample do.
        numbers = rng.choice(self.size, count, replace=False, shuffle=False)
        return self.sample_like(np.searchsorted(sizes.cumsum(), numbers, side="right"), rng)

    def sample_like(self, relations: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw a distinct triple of each of `relations` [n], in random order. A relation that runs out gives fewer."""
        parts = [np.empty((0, 3), np.int64)]
        for relation, count in zip(*np.unique(relations, return_counts=True), strict=True):
            graph, nodes = self._of_relation(relation)
            pairs = NonLinks(graph).sample(min(count, graph.num_non_links), rng)
            parts.append(with_relation(nodes[pairs], relation))
        return rng.permutation(np.concatenate(parts))

    def _of_relation(self, relation: int) -> tuple[Links, np.ndarray]:
        """One relation as a graph on the nodes that it could join, and the number of each in the whole graph."""
        links = self.links
        is_source = can_be_end(links, relation, 0)
        is_target = can_be_end(links, relation, 1)
        nodes = np.flatnonzero(is_source | is_target)
        ends = np.searchsorted(nodes, links.ends[links.relation == relation])
        if np.array_equal(is_source, is_target):
            return Links(len(nodes), ends, directed=links.directed), nodes
        return Links(len(nodes), ends, side=is_target[nodes]), nodes


# Each of the next three lays out all pairs that could be links as the cells of a table, row after row. It finds the
# cells of the links, and from those the cells of the non-links that have the given numbers.


def _bipartite_non_links(links: Links, numbers: np.ndarray) -> np.ndarray:
    """The table has a row for each node of the first side, and a column for each of the second."""
    assert links.side is not None
    first_side = np.flatnonzero(~links.side)
    second_side = np.flatnonzero(links.side)
    row_of_node = (~links.side).cumsum() - 1
    column_of_node = links.side.cumsum() - 1

    u, v = links.oriented(links.ends).T
    link_cells = row_of_node[u] * len(second_side) + column_of_node[v]
    row, column = np.divmod(_free_cells(numbers, link_cells), len(second_side))
    return np.stack([first_side[row], second_side[column]], axis=1)


def _directed_non_links(links: Links, numbers: np.ndarray) -> np.ndarray:
    """The table is the adjacency matrix without its diagonal, so targets past the diagonal move one column left."""
    row_length = links.num_nodes - 1
    u, v = links.ends.T
    link_cells = u * row_length + np.where(v > u, v - 1, v)
    source, column = np.divmod(_free_cells(numbers, link_cells), row_length)
    target = np.where(column >= source, column + 1, column)
    return np.stack([source, target], axis=1)


def _undirected_non_links(links: Links, numbers: np.ndarray) -> np.ndarray:
    """The table is the triangle below the diagonal: row v has a cell for each u < v, and starts at v (v - 1) / 2."""
    nodes = np.arange(links.num_nodes)
    row_start = nodes.cumsum() - nodes

    u, v = links.ends.T
    link_cells = row_start[np.maximum(u, v)] + np.minimum(u, v)
    cells = _free_cells(numbers, link_cells)
    higher = np.searchsorted(row_start, cells, side="right") - 1
    lower = cells - row_start[higher]
    return np.stack([lower, higher], axis=1)


def _free_cells(numbers: np.ndarray, taken_cells: np.ndarray) -> np.ndarray:
    """For each number i, the i-th of the cells that are not taken, counting from 0."""
    num_free_before = np.sort(taken_cells) - np.arange(len(taken_cells))
    num_taken_before = np.searchsorted(num_free_before, numbers, side="right")
    return numbers + num_taken_before
