"""The model of the SLRGNN paper as a predictor. `views` holds what it trains on."""

from dgl_slr.methods.slrgnn.predictor import SLRGNNPredictor

__all__ = ["SLRGNNPredictor"]
