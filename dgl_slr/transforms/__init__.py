"""DGL transforms. Each returns a new graph and leaves its input alone."""

from dgl_slr.transforms.line import AdjointGraph, DualHypergraph, LineGraph

__all__ = ["AdjointGraph", "DualHypergraph", "LineGraph"]
