"""Torch modules."""

from dgl_slr.nn.edge_convs import EdgeGATv2Conv, EdgeGINConv
from dgl_slr.nn.esa import EdgeSetAttention
from dgl_slr.nn.line_gin import LineGINConv
from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.nn.signs import RandomSignFlip, SignInvariantEncoder
from dgl_slr.nn.slr.net import SLRNet
from dgl_slr.nn.slrgnn import SLRGNN

__all__ = [
    "SLRGNN",
    "EdgeGATv2Conv",
    "EdgeGINConv",
    "EdgeSetAttention",
    "LineGINConv",
    "RandomSignFlip",
    "RelationNet",
    "SLRNet",
    "SignInvariantEncoder",
]
