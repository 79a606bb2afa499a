"""What lies around a few nodes, found without going through the whole graph."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links
from dgl_slr.graph.sampling import induced
from dgl_slr.graph.triples import with_every_relation

_LOOKUPS_AT_ONCE = 2**20


def neighbors_of(links: Links, node: int) -> np.ndarray:
    """The neighbours of one node in either direction, ascending."""
    start, neighbor, _ = links.csr
    return neighbor[start[node] : start[node + 1]].astype(np.int64)


def steps_from(links: Links, nodes: np.ndarray) -> np.ndarray:
    """A row (node, neighbour) for each neighbour of each of some nodes."""
    return np.stack([nodes.repeat(links.degree[nodes]), links.matrix[nodes].indices], axis=1)


def links_on(links: Links, steps: np.ndarray | list[tuple[int, int]]) -> np.ndarray:
    """The ascending ids of all links on some steps [n, 2], in either direction and of any relation.

    Examples
    --------
    >>> links_on(Links(3, np.array([[0, 1], [1, 2], [1, 0]]), directed=True), [(0, 1)]).tolist()
    [0, 2]
    """
    return np.unique(find_on_steps(links, np.array(steps, np.int64).reshape(-1, 2))[1])


def step_kinds(links: Links, steps: np.ndarray) -> np.ndarray:
    """A number for each step [n, 2] of a graph with relations, shared by those of the same relations and directions."""
    assert links.relation is not None
    distinct, position = np.unique(steps, axis=0, return_inverse=True)
    rows, ids = find_on_steps(links, distinct)
    is_backward = links.directed & (links.ends[ids, 0] != distinct[rows, 0])
    # Each relation and direction has a hash, and a step has the sum of its links'.
    kinds = np.zeros(len(distinct), np.uint64)
    np.add.at(kinds, rows, pd.util.hash_array(2 * links.relation[ids].astype(np.int64) + is_backward + 1))
    return kinds[position.ravel()]


def find_on_steps(links: Links, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each link on each of the steps [n, 2], the step's row and the link's id."""
    all_rows = []
    all_ids = []
    steps_at_once = max(_LOOKUPS_AT_ONCE // max(links.num_relations, 1), 1)
    for first in range(0, max(len(steps), 1), steps_at_once):
        part = steps[first : first + steps_at_once]
        for pairs in (part, part[:, ::-1]) if links.directed else (part,):
            ids = links.find(pairs if links.relation is None else with_every_relation(pairs, links.num_relations))
            found = np.flatnonzero(ids >= 0)
            all_rows.append(first + found // max(links.num_relations, 1))
            all_ids.append(ids[found])
    return np.concatenate(all_rows), np.concatenate(all_ids)


class LocalGraph:
    """The links at some nodes, as a small graph of their own.

    Parameters
    ----------
    links : Links
        The whole graph.
    centers : ndarray [n]
        Distinct nodes. They keep all their links, and get the numbers 0 to n - 1.

    Attributes
    ----------
    nodes : ndarray
        The number in the whole graph of each node here.

    Examples
    --------
    >>> local = LocalGraph(Links(4, np.array([[0, 1], [1, 2], [2, 3]])), np.array([2]))
    >>> local.nodes[local.without(np.array([1])).ends].tolist()
    [[2, 3]]
    """

    def __init__(self, links: Links, centers: np.ndarray) -> None:
        steps = steps_from(links, centers)
        self.nodes = np.concatenate([centers, np.setdiff1d(steps[:, 1], centers)])
        self._ids = links_on(links, steps)
        self._links = induced(links[self._ids], self.nodes)

    def without(self, ids: np.ndarray) -> Links:
        """The small graph without some links, which are given by their ids in the whole graph."""
        return self._links[np.flatnonzero(~np.isin(self._ids, ids))]


def shortest_path(links: Links, pair: np.ndarray, most_steps: int) -> np.ndarray | None:
    """The inner nodes of a shortest path between two nodes, apart from their own link, or None if it is too long.

    Examples
    --------
    >>> ring = Links(4, np.array([[0, 1], [1, 2], [2, 3], [3, 0]]))
    >>> shortest_path(ring, np.array([0, 3]), most_steps=3).tolist()
    [1, 2]
    """
    # The search grows from both ends. Each side notes from where it came to each node, and -1 at its own end.
    came_from = [{int(end): -1} for end in pair]
    fronts = [pair[:1], pair[1:]]
    for _ in range(most_steps):
        side = int(links.degree[fronts[1]].sum() < links.degree[fronts[0]].sum())
        steps = steps_from(links, fronts[side])
        is_own_link = np.isin(steps, pair).all(axis=1)
        steps = steps[~is_own_link & ~np.isin(steps[:, 1], list(came_from[side]))]
        fronts[side], first_rows = np.unique(steps[:, 1], return_index=True)
        came_from[side].update(steps[first_rows, ::-1].tolist())
        meetings = np.intersect1d(fronts[side], list(came_from[1 - side]))
        if len(meetings):
            to_source, to_target = (_way_back(int(meetings[0]), previous) for previous in came_from)
            return np.array(to_source[::-1] + to_target[1:])[1:-1]
    return None


def _way_back(node: int, came_from: dict[int, int]) -> list[int]:
    way = [node]
    while came_from[way[-1]] >= 0:
        way.append(came_from[way[-1]])
    return way
