"""Link predictors behind one interface."""

from dgl_slr._ranks import across_ranks
from dgl_slr.predictors.base import NotFittedError, Predictor
from dgl_slr.predictors.registry import METHODS, load, make_predictor
from dgl_slr.predictors.slr import SLR

__all__ = ["METHODS", "SLR", "NotFittedError", "Predictor", "across_ranks", "load", "make_predictor"]
