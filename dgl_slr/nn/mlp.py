"""The MLPs that several models share."""

from __future__ import annotations

from torch import nn

from dgl_slr._errors import whole_number


def mlp(in_feats: int, out_feats: int, num_layers: int) -> nn.Sequential:
    """`num_layers` linear layers with ReLU. Batch norm follows the first, since sums over hubs are large."""
    layers = [nn.Linear(in_feats, out_feats, bias=False), nn.BatchNorm1d(out_feats), nn.ReLU(inplace=True)]
    for _ in range(whole_number("mlp_layers", num_layers) - 1):
        layers += [nn.Linear(out_feats, out_feats), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


def head(in_feats: int, hidden_feats: int) -> nn.Sequential:
    """From [rows, in_feats] to one logit a row."""
    return nn.Sequential(nn.Linear(in_feats, hidden_feats), nn.ReLU(), nn.Linear(hidden_feats, 1), nn.Flatten(0))
