"""Core numbers, triangles and clustering."""

from __future__ import annotations

import numpy as np

from dgl_slr._kernels import Array, kernel
from dgl_slr.graph.links import Links


@kernel
def _core_numbers(start: Array, neighbor: Array, core: Array, order: Array, place: Array, first_with: Array) -> None:
    """Peel the nodes in order of their remaining degree.

    `core` starts as the degree, and `order` lists the nodes by it. `place` is each node's place in `order`, and
    `first_with[d]` the first place with the remaining degree d.
    """
    for turn in range(len(order)):
        node = order[turn]
        for other in neighbor[start[node] : start[node + 1]]:
            if core[other] > core[node]:
                # Swap `other` to the front of its group, and then let the group before take it over.
                front = first_with[core[other]]
                displaced = order[front]
                order[front] = other
                order[place[other]] = displaced
                place[displaced] = place[other]
                place[other] = front
                first_with[core[other]] += 1
                core[other] -= 1


@kernel
def _count_triangles(start: Array, neighbor: Array, link: Array, priority: Array, mark: Array, out: Array) -> None:
    """Mark the neighbours of each link's end of higher priority, and scan those of its other end."""
    for node in range(len(priority)):
        for other in neighbor[start[node] : start[node + 1]]:
            mark[other] = node + 1
        for place in range(start[node], start[node + 1]):
            other = neighbor[place]
            if priority[other] < priority[node]:
                count = 0
                for third in neighbor[start[other] : start[other + 1]]:
                    count += mark[third] == node + 1
                out[link[place]] = count


def core_numbers(links: Links) -> np.ndarray:
    """For each node, the largest k such that it lies in a subgraph whose degrees are all at least k."""
    core = links.degree.copy()
    order = np.argsort(core)
    first_with = np.searchsorted(core[order], np.arange(core.max(initial=0) + 1))
    _core_numbers(*links.rows, core, order, np.argsort(order), first_with)
    return core


def link_triangles(links: Links) -> np.ndarray:
    """The number of triangles on each link."""
    out = np.zeros(len(links))
    priority = links.degree * links.num_nodes + np.arange(links.num_nodes)
    _count_triangles(*links.rows, links.csr[2], priority, np.zeros(links.num_nodes, np.int32), out)
    return out


def clustering(links: Links, triangles: np.ndarray) -> np.ndarray:
    """The local clustering coefficient of each node, from `link_triangles`."""
    twice = links.sum_at_nodes(triangles)
    return twice / np.maximum(links.degree * (links.degree - 1), 1)
