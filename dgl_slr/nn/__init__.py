"""Torch modules."""

from dgl_slr.nn.line_gin import LineGINConv
from dgl_slr.nn.slr_net import SLRNet

__all__ = ["LineGINConv", "SLRNet"]
