"""The networks of the rivals that also pass over the graph once: GAE and VGAE, NCN and BUDDY."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from dgl_slr._errors import whole_number
from dgl_slr.graph.incidence import Incidence
from dgl_slr.nn.mlp import head

_DEGREE_CLASSES = 16


def propagate(graph: Incidence, values: Tensor) -> Tensor:
    """GCN's step: the symmetrically normalised adjacency matrix with self-loops, times `values`."""
    scale = (graph.degree[:, None] + 1).to(values).rsqrt()
    sent = values * scale
    return graph.neighbor_sum(sent).add_(sent).mul_(scale)


class NodeTable(nn.Module):
    """A learned vector for each fitted node."""

    def __init__(self, num_nodes: int, width: int, spread: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(spread * torch.randn(num_nodes, width))

    def forward(self, rows: Tensor | None) -> Tensor:
        """The vectors of these fitted nodes, or of all. Row -1, a new node, is the mean vector."""
        return self.weight if rows is None else torch.cat([self.weight, self.weight.mean(0, keepdim=True)])[rows]


class AutoEncoder(nn.Module):
    """Two GCN layers whose outputs' inner products are logits (Kipf and Welling, 2016).

    Without features the input is one-hot, so the first weight matrix has a row for each node.
    """

    def __init__(self, num_nodes: int, in_feats: int | None, hidden_feats: int, variational: bool) -> None:
        super().__init__()
        width = whole_number("hidden_feats", hidden_feats)
        self.first = NodeTable(num_nodes, width, 0.1) if in_feats is None else nn.Linear(in_feats, width)
        self.mean = nn.Linear(width, width, bias=False)
        self.log_spread = nn.Linear(width, width, bias=False) if variational else None
        self.bias = nn.Parameter(torch.zeros(1))

    def forward(self, graph: Incidence, inputs: Tensor | None) -> tuple[Tensor, Tensor | float]:
        """The nodes' codes, and their KL divergence from the prior if they were sampled."""
        hidden = propagate(graph, propagate(graph, dropout(self.first(inputs), 0.5, self.training)).relu_())
        mean = self.mean(hidden)
        if self.log_spread is None or not self.training:
            return mean, 0.0
        log_spread = (self.log_spread(hidden) - 1).clamp(max=5)
        divergence = ((mean**2 + (2 * log_spread).exp() - 1) / 2 - log_spread).sum(dim=1).mean() / len(mean)
        return mean + torch.randn_like(mean) * log_spread.exp(), divergence


class NCNNet(nn.Module):
    """Neural Common Neighbor (Wang et al., 2024): a GCN, read at the ends and summed over common neighbours.

    Nodes start from their degree, which scores better than the published constant.
    """

    def __init__(self, num_nodes: int | None, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        super().__init__()
        width = whole_number("hidden_feats", hidden_feats)
        self.by_degree = nn.Embedding(_DEGREE_CLASSES, width)
        self.table = None if num_nodes is None else NodeTable(num_nodes, width, 0.1)
        self.feature = None if in_feats is None else nn.Linear(in_feats, width, bias=False)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU())
            for _ in range(whole_number("num_layers", num_layers))
        )
        self.common = nn.Linear(width, width)
        self.classifier = head(2 * width, width)

    def encode(self, graph: Incidence, feat: Tensor | None, rows: Tensor | None) -> Tensor:
        nodes = self.by_degree((2 * (graph.degree + 1).log2()).long().clamp(max=_DEGREE_CLASSES - 1))
        if self.table is not None:
            nodes = dropout(self.table(rows), 0.5, self.training) + 0.1 * nodes
        if self.feature is not None and feat is not None:
            nodes = dropout(self.feature(dropout(feat, 0.5, self.training)), 0.3, self.training) + 0.1 * nodes
        for layer in self.layers:
            nodes = (nodes if self.table is None else 0) + (heard := propagate(graph, nodes)) + layer(heard)
        return nodes

    def decode(self, nodes: Tensor, pairs: Tensor, owners: Tensor, middle: Tensor) -> Tensor:
        """Node `middle[i]` is a common neighbour of the pair in row `owners[i]`."""
        ends = nodes.index_select(0, pairs[:, 0]) * nodes.index_select(0, pairs[:, 1])
        common = torch.zeros_like(ends).index_add_(0, owners, nodes.index_select(0, middle))
        return self.classifier(torch.cat([ends, self.common(common).relu_()], dim=1))


class BUDDYNet(nn.Module):
    """An MLP on a pair's neighbourhood counts and its ends' smoothed features (Chamberlain et al., 2023)."""

    def __init__(self, num_counts: int, in_feats: int | None, hidden_feats: int) -> None:
        super().__init__()
        width = whole_number("hidden_feats", hidden_feats)
        self.counts = nn.Sequential(nn.Linear(num_counts, width), nn.ReLU())
        self.feature = None if in_feats is None else nn.Linear(3 * in_feats, width)
        self.classifier = head(width if in_feats is None else 2 * width, width)

    def encode(self, graph: Incidence, feat: Tensor) -> Tensor:
        assert self.feature is not None
        once = propagate(graph, feat)
        return self.feature(dropout(torch.cat([feat, once, propagate(graph, once)], dim=1), 0.5, self.training))

    def decode(self, nodes: Tensor | None, pairs: Tensor, counts: Tensor) -> Tensor:
        parts = [self.counts(counts.log1p())]
        if nodes is not None:
            parts.append(nodes.index_select(0, pairs[:, 0]) * nodes.index_select(0, pairs[:, 1]))
        return self.classifier(torch.cat(parts, dim=1))
