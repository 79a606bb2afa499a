"""Smaller graphs that are cut out of a large one."""

from __future__ import annotations

import numpy as np
from scipy.sparse.csgraph import breadth_first_order

from dgl_slr.graph.kind import NODE_ARRAYS
from dgl_slr.graph.links import Links

_DIFFUSION_STEPS = 8


def sample_nodes(links: Links, num_links: int, rng: np.random.Generator) -> np.ndarray:
    """The ascending nodes of an induced subgraph with about `num_links` links, and without isolated nodes.

    The nodes are taken in one of four orders, chosen at random: outward from one node, by diffusion from a few
    nodes, in proportion to their degree, or uniformly.
    """
    ways = (_breadth_first, _by_diffusion, _by_degree, _uniformly)
    order = ways[rng.choice(len(ways), p=[0.25, 0.45, 0.15, 0.15])](links, rng)
    position = np.empty(links.num_nodes, np.int64)
    position[order] = np.arange(links.num_nodes)
    # A link is in the subgraph once its later end has been taken.
    arrival = np.maximum(position[links.ends[:, 0]], position[links.ends[:, 1]])
    last = min(num_links, len(links)) - 1
    inside = arrival <= np.partition(arrival, last)[last]
    return np.flatnonzero(np.bincount(links.ends[inside].ravel(), minlength=links.num_nodes))


def induced(links: Links, nodes: np.ndarray) -> Links:
    """The subgraph on these distinct nodes, which are numbered in their order."""
    number = np.full(links.num_nodes, -1)
    number[nodes] = np.arange(len(nodes))
    inside = links[np.flatnonzero((number[links.ends] >= 0).all(axis=1))]
    arrays = inside.arrays()
    arrays["ends"] = number[inside.ends]
    arrays |= {name: arrays[name][nodes] for name in NODE_ARRAYS if name in arrays}
    return Links(len(nodes), **arrays)


def _breadth_first(links: Links, rng: np.random.Generator) -> np.ndarray:
    reached = breadth_first_order(links.matrix, rng.choice(links.csr[1]), return_predecessors=False)
    others = np.setdiff1d(np.arange(links.num_nodes), reached, assume_unique=True)
    return np.concatenate([reached, others[np.argsort(links.component[others], kind="stable")]])


def _by_diffusion(links: Links, rng: np.random.Generator) -> np.ndarray:
    degree = np.maximum(links.degree, 1)
    start = np.zeros(links.num_nodes)
    start[rng.choice(links.csr[1], rng.integers(1, 8))] = 1
    mass = start
    for _ in range(_DIFFUSION_STEPS):
        mass = 0.1 * start + 0.9 * (links.matrix @ (mass / degree))
    # Dividing by the whole degree would give a tight community, and not dividing would give the hubs.
    priority = mass / degree ** rng.random()
    order = _breadth_first(links, rng)  # For the nodes that the diffusion has not reached.
    return order[np.argsort(-priority[order], kind="stable")]


def _by_degree(links: Links, rng: np.random.Generator) -> np.ndarray:
    return np.argsort(rng.exponential(size=links.num_nodes) / np.maximum(links.degree, 1))


def _uniformly(links: Links, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(links.num_nodes)
