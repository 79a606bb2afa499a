"""Public data sets."""

from dgl_slr.datasets.graph_level import load_csl, load_zinc
from dgl_slr.datasets.graphs import NAMES, find, load

__all__ = ["NAMES", "find", "load", "load_csl", "load_zinc"]
