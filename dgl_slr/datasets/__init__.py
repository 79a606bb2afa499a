"""Public data sets."""

from dgl_slr.datasets.graph_level import load_csl, load_zinc
from dgl_slr.datasets.graphs import NAMES, load

__all__ = ["NAMES", "load", "load_csl", "load_zinc"]
