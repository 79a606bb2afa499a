"""Torch modules."""

from dgl_slr.nn.line_gin import LineGINConv
from dgl_slr.nn.slr_net import SLRNet
from dgl_slr.nn.slrgnn import SLRGNN

__all__ = ["SLRGNN", "LineGINConv", "SLRNet"]
