"""Two ways to live with the arbitrary sign of an eigenvector."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from dgl_slr._device import send
from dgl_slr._errors import InputError, one_of
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.line import links_per_graph
from dgl_slr.nn.base import Module


class RandomSignFlip(Module):
    """In training, flips each column of an encoding at random, so that a model learns not to rely on its sign.

    Each graph of a batch gets its own signs. In `eval()` mode, the encoding passes unchanged.

    Parameters
    ----------
    on : {"edges", "links", "nodes"}, default "edges"
        What the encoding has a row for.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> encoding = slr.edge_lap_pe(graph, k=2)
    >>> slr.nn.RandomSignFlip()(graph, encoding).abs().equal(encoding.abs())
    True
    """

    def __init__(self, on: str = "edges") -> None:
        super().__init__()
        one_of("on", on, ("edges", "links", "nodes"))
        self.on = on

    def forward(self, graph: DGLGraph, encoding: Tensor) -> Tensor:
        """Flip the signs, drawing from torch's global generator.

        Parameters
        ----------
        graph : DGLGraph
            One graph or a batch. It tells which rows belong to which graph.
        encoding : Tensor [rows, k]
            Eigenvectors, with a row for each edge, link or node.

        Returns
        -------
        Tensor [rows, k]

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import dgl, torch
        >>> flip = slr.nn.RandomSignFlip(on="nodes").eval()
        >>> flip(dgl.graph(([0], [1])), torch.tensor([[0.5], [-0.5]])).tolist()
        [[0.5], [-0.5]]
        """
        if self.on == "links":
            rows_per_graph = links_per_graph(graph)
        elif self.on == "edges":
            rows_per_graph = graph.batch_num_edges()
        else:
            rows_per_graph = graph.batch_num_nodes()
        num_rows = int(rows_per_graph.sum())
        if len(encoding) != num_rows:
            raise InputError(f"the encoding needs a row for each of the {num_rows:,} {self.on}, got {len(encoding):,}")
        if not self.training:
            return encoding

        coin_flips = encoding.new_empty(len(rows_per_graph), encoding.shape[1]).bernoulli_()
        signs_of_graph = coin_flips * 2 - 1
        rows_per_graph = send(rows_per_graph, encoding.device).long()
        # Given the output's size, torch need not wait for the device to add it up.
        signs_of_row = signs_of_graph.repeat_interleave(rows_per_graph, dim=0, output_size=num_rows)
        return encoding * signs_of_row


class SignInvariantEncoder(Module):
    r"""Encodes eigenvectors so that none of their signs matters.

    .. math:: \rho\big([\phi(v_i, \lambda_i) + \phi(-v_i, \lambda_i)]_{i \le k}\big)

    φ and ρ are MLPs, which see each row alone. The basis of a repeated eigenvalue still matters.

    Parameters
    ----------
    k : int
        The number of eigenvectors.
    hidden_feats : int
        The width of the hidden layers of both MLPs, and of the output of φ.
    out_feats : int
        The width of the output.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import torch
    >>> encoding = slr.edge_lap_pe(slr.as_network([(0, 1), (1, 2), (2, 3)]).graph, k=2)
    >>> encoder = slr.nn.SignInvariantEncoder(k=2, hidden_feats=16, out_feats=8)
    >>> torch.allclose(encoder(encoding), encoder(-encoding))
    True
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
        """Encode each row.

        Parameters
        ----------
        encoding : Tensor [rows, k]
            Eigenvectors, from `edge_lap_pe` or `lap_pe`.
        eigval : Tensor [rows, k], optional
            Their eigenvalues, as those functions return them. By default, zeros.

        Returns
        -------
        Tensor [rows, out_feats]

        Examples
        --------
        >>> import dgl_slr as slr
        >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
        >>> encoding, eigval = slr.edge_lap_pe(graph, k=2, return_eigval=True)
        >>> slr.nn.SignInvariantEncoder(k=2, hidden_feats=16, out_feats=8)(encoding, eigval).shape
        torch.Size([6, 8])
        """
        if eigval is None:
            eigval = torch.zeros_like(encoding)
        as_given = self.phi(torch.stack([encoding, eigval], dim=-1))
        flipped = self.phi(torch.stack([-encoding, eigval], dim=-1))
        return self.rho((as_given + flipped).flatten(1))
