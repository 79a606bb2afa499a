"""The SLRGNN paper's node features for a graph without any: clustering, betweenness and closeness."""

from __future__ import annotations

from typing import Any

import numpy as np

from dgl_slr._errors import whole_number
from dgl_slr.graph.convert import as_network

EXACT_NODES = 3000
EXACT_WORK = 10**9  # Nodes times links.
DEFAULT_SAMPLES = 256


def centralities(graph: Any, *, samples: int | None = None, seed: int = 0) -> np.ndarray:
    """Clustering, betweenness and closeness [nodes, 3], equal to networkx's with its default settings.

    Parameters
    ----------
    graph
        Anything that `as_network` takes.
    samples : int, optional
        In a component of more nodes than this, estimate betweenness and closeness from so many source nodes.
        By default all is exact up to 3,000 nodes, or while nodes times links is at most 10^9; past that, 256.
    seed : int
        Chooses the sources.
    """
    links = as_network(graph).links
    n = links.num_nodes
    if samples is None:
        samples = max(n, 1) if n <= EXACT_NODES or n * len(links) <= EXACT_WORK else DEFAULT_SAMPLES
    samples, rng = whole_number("samples", samples), np.random.default_rng(seed)
    whole, size = links.to_igraph(), np.bincount(links.component)[links.component]
    between, distance = np.zeros(n), np.zeros(n)
    # igraph spends O(nodes) on each source, so small components go in groups of bounded size.
    small = np.flatnonzero((size > 1) & (size <= samples))
    small = small[np.argsort(links.component[small], kind="stable")]
    group = np.searchsorted(links.component[small], links.component[small]) // 256
    for nodes in np.split(small, np.flatnonzero(np.diff(group)) + 1):
        part, nodes = whole.induced_subgraph(nodes), np.sort(nodes)
        between[nodes], distance[nodes] = part.betweenness(), 1 / np.array(part.closeness())
    for component in np.unique(links.component[size > samples]):
        nodes = np.flatnonzero(links.component == component)
        part, sources = whole.induced_subgraph(nodes), rng.choice(len(nodes), samples, replace=False).tolist()
        between[nodes] = np.array(part.betweenness(sources=sources)) * len(nodes) / samples
        total = sum(np.array(part.distances(source)[0]) for source in sources)
        others = samples - np.isin(np.arange(len(nodes)), sources)
        distance[nodes] = np.maximum(total / np.maximum(others, 1), 1)
    closeness = (size - 1) / max(n - 1, 1) / np.maximum(distance, 1)
    clustering = whole.transitivity_local_undirected(mode="zero")
    return np.stack([clustering, 2 * between / max((n - 1) * (n - 2), 1), closeness], axis=1)
