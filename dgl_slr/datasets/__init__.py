"""Public data sets."""

from dgl_slr.datasets.graphs import NAMES, load

__all__ = ["NAMES", "load"]
