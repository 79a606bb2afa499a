"""The MLP that the GIN models share."""

from __future__ import annotations

from torch import nn

from dgl_slr._errors import whole_number


def mlp(in_feats: int, out_feats: int, num_layers: int) -> nn.Sequential:
    """`num_layers` linear layers with ReLU. Batch norm follows the first, since sums over hubs are large."""
    layers = [nn.Linear(in_feats, out_feats, bias=False), nn.BatchNorm1d(out_feats), nn.ReLU(inplace=True)]
    for _ in range(whole_number("mlp_layers", num_layers) - 1):
        layers += [nn.Linear(out_feats, out_feats), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
