"""How finely a graph is encoded."""

from __future__ import annotations

from typing import NamedTuple

from dgl_slr.graph.links import Links

_LARGE_NODES = 100_000  # Past this, coarser walks keep the graph in memory.
_DENSE_LINKS_PER_NODE = 50
_COMPLETED_NODES = 30_000  # Looking for likely links takes time quadratic in the nodes.


class EncodingSettings(NamedTuple):
    """How finely a graph is encoded. A fitted model keeps the settings of the graph that it was fitted on.

    Attributes
    ----------
    walk_resolution : int
        Walk probabilities under one in this many are dropped.
    num_vectors : int
        The number of eigenvectors in the spectral bands.
    completion_rounds : int
        How often likely links are added to the graph before the eigenvectors are taken.
    most_cosine : float
        The bound on a known link's cosine in a band. Taking the link's own share out is an estimate, which at a
        node of almost no length can be huge.
    """

    walk_resolution: int = 512
    num_vectors: int = 32
    completion_rounds: int = 0
    most_cosine: float = 2.0

    def completion_rounds_for(self, num_nodes: int) -> int:
        """The rounds that a graph of this size gets."""
        return self.completion_rounds if num_nodes <= _COMPLETED_NODES else 0

    @classmethod
    def for_graph(cls, links: Links) -> EncodingSettings:
        """The settings that suit a graph's size and density."""
        walk_resolution = 512 if links.num_nodes <= _LARGE_NODES else 128
        if len(links.undirected) <= _DENSE_LINKS_PER_NODE * links.num_nodes:
            return cls(walk_resolution)
        # A dense graph has more eigenvectors that matter, and enough links to tell which are missing.
        num_vectors = min(max(links.num_nodes // 16, 32), 256)
        return cls(walk_resolution, num_vectors, completion_rounds=5)
