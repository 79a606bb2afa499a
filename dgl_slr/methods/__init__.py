"""The link-prediction methods, and the registry that finds them by name."""

from dgl_slr.methods.registry import METHODS, load, make_predictor, register
from dgl_slr.methods.slr.predictor import SLR

__all__ = ["METHODS", "SLR", "load", "make_predictor", "register"]
