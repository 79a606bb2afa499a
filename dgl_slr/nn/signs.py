"""Two ways to live with the arbitrary sign of an eigenvector."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from dgl_slr._errors import InputError, one_of
from dgl_slr.graph.edges import DGLGraph


class RandomSignFlip(nn.Module):
    """In training, flip each column of an encoding at random, separately for each graph of a batch.

    Parameters
    ----------
    on : {"edges", "nodes"}
        What the rows stand for.
    """

    def __init__(self, on: str = "edges") -> None:
        super().__init__()
        one_of("on", on, ("edges", "nodes"))
        self.on = on

    def forward(self, graph: DGLGraph, encoding: Tensor) -> Tensor:
        """[rows, k] to [rows, k]."""
        sizes = graph.batch_num_edges() if self.on == "edges" else graph.batch_num_nodes()
        if len(encoding) != sizes.sum():
            raise InputError(
                f"the encoding needs a row for each of the {int(sizes.sum()):,} {self.on}, got {len(encoding):,}"
            )
        if not self.training:
            return encoding
        signs = encoding.new_empty(len(sizes), encoding.shape[1]).bernoulli_() * 2 - 1
        return encoding * signs.repeat_interleave(
            sizes.to(encoding.device, torch.long), dim=0, output_size=len(encoding)
        )


class SignInvariantEncoder(nn.Module):
    r"""Encodes eigenvectors so that no sign matters.

    .. math:: \rho\big([\phi(v_i, \lambda_i) + \phi(-v_i, \lambda_i)]_{i \le k}\big)

    Both are MLPs, applied to each row alone. The basis of a repeated eigenvalue still matters.

    Parameters
    ----------
    k, hidden_feats, out_feats : int
    """

    def __init__(self, k: int, hidden_feats: int, out_feats: int) -> None:
        super().__init__()
        self.phi = nn.Sequential(
            nn.Linear(2, hidden_feats), nn.ReLU(), nn.Linear(hidden_feats, hidden_feats), nn.ReLU()
        )
        self.rho = nn.Sequential(
            nn.Linear(k * hidden_feats, hidden_feats), nn.ReLU(), nn.Linear(hidden_feats, out_feats)
        )

    def forward(self, encoding: Tensor, eigval: Tensor | None = None) -> Tensor:
        """From eigenvectors [rows, k], and optionally their eigenvalues [rows, k], to [rows, out_feats]."""
        eigval = torch.zeros_like(encoding) if eigval is None else eigval
        plus, minus = (self.phi(torch.stack([signed, eigval], dim=-1)) for signed in (encoding, -encoding))
        return self.rho((plus + minus).flatten(1))
