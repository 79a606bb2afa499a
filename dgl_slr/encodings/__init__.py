"""Structural encodings of nodes, links and pairs."""

from dgl_slr.encodings.centrality import centralities
from dgl_slr.encodings.pairs import PairEncoder

__all__ = ["PairEncoder", "centralities"]
