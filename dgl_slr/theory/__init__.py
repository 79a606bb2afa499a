"""Which pairs of nodes are structurally the same, and whether a link model agrees."""

from dgl_slr.theory.audit import Audit, audit
from dgl_slr.theory.examples import Example, figure_1, figure_2, wl_equivalent_pairs
from dgl_slr.theory.models import ideal_line_model, pure_wl_model, wl_line_model
from dgl_slr.theory.spectra import cospectral, graphs_with_links, spectrum
from dgl_slr.theory.symmetry import node_orbits, pair_orbits, wl_colors

__all__ = [
    "Audit",
    "Example",
    "audit",
    "cospectral",
    "figure_1",
    "figure_2",
    "graphs_with_links",
    "ideal_line_model",
    "node_orbits",
    "pair_orbits",
    "pure_wl_model",
    "spectrum",
    "wl_colors",
    "wl_equivalent_pairs",
    "wl_line_model",
]
