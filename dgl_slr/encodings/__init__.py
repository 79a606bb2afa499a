"""Structural encodings of edges and nodes."""

from dgl_slr.encodings.centrality import centralities
from dgl_slr.encodings.eigensolver.solver import ConvergenceError
from dgl_slr.encodings.extended import extend_to_pairs
from dgl_slr.encodings.resistance import edge_resistance
from dgl_slr.encodings.returns import edge_rw_pe
from dgl_slr.encodings.spectral import edge_lap_pe, lap_pe

__all__ = [
    "ConvergenceError",
    "centralities",
    "edge_lap_pe",
    "edge_resistance",
    "edge_rw_pe",
    "extend_to_pairs",
    "lap_pe",
]
