"""The baselines that `dgl-slr evaluate` and a report set beside the default method: the strong ones for its graph."""

from __future__ import annotations

from dgl_slr.graph.links import Links
from dgl_slr.methods.baselines.diffusion import MAX_NODES
from dgl_slr.methods.baselines.ease import inverse_size

# A method whose cost grows faster than the graph joins only where it takes seconds.
_MAX_NODES_FOR_KATZ = MAX_NODES // 4
_MAX_SIDE_FOR_EASE = 5000
_MAX_NODES_TIMES_TRIPLES_FOR_COMPLEX = 10**7


def baselines_for(links: Links) -> list[str]:
    """The names of the baselines that suit a graph and can handle its size.

    Examples
    --------
    >>> import numpy as np
    >>> baselines_for(Links(3, np.array([[0, 1], [1, 2]]), time=np.array([1.0, 2.0])))
    ['recent-activity', 'popularity', 'resource-allocation', 'katz']
    """
    kind = links.kind
    names = ["recent-activity"] if kind.timed or kind.repeating else []
    if kind.relational:
        names.append("typed-paths")
        if links.num_nodes * len(links) <= _MAX_NODES_TIMES_TRIPLES_FOR_COMPLEX:
            names.append("complex")
        return names

    names.append("popularity")
    if not kind.bipartite:  # Nodes on two sides have no common neighbours.
        names.append("resource-allocation")
    if (kind.bipartite or kind.directed) and inverse_size(links) <= _MAX_SIDE_FOR_EASE:
        names.append("ease")
    if links.num_nodes <= _MAX_NODES_FOR_KATZ:
        names.append("katz")
    return names
