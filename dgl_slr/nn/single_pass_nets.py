"""The modules of the baselines that pass over the graph once: GAE and VGAE, NCN and BUDDY.

Saved models name each weight by its attribute here, so those names must stay.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from dgl_slr._errors import whole_number
from dgl_slr.graph.incidence import Incidence
from dgl_slr.nn.base import Module
from dgl_slr.nn.mlp import head

_INPUT_DROPOUT = 0.5
_TABLE_SPREAD = 0.1  # The standard deviation that the nodes' learned vectors start with.

# VGAE's noise starts below the prior's, so that it does not drown the codes, and is capped against overflow.
_LOG_SPREAD_OFFSET = -1
_MAX_LOG_SPREAD = 5

# NCN sorts degrees into two classes for each doubling. Degrees from about 180 up share the last.
_DEGREE_CLASSES = 16
_DEGREE_CLASSES_PER_DOUBLING = 2
_WEAKER_INPUT_WEIGHT = 0.1  # In NCN, features outweigh learned vectors, and those outweigh the degree.
_PROJECTED_FEATURE_DROPOUT = 0.3


def propagate(graph: Incidence, values: Tensor) -> Tensor:
    """Take GCN's step: multiply by the symmetrically normalised adjacency matrix with self-loops.

    Parameters
    ----------
    graph : Incidence
        The graph.
    values : Tensor [nodes, d]
        A row for each node.

    Returns
    -------
    Tensor [nodes, d]

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = Incidence(slr.as_network([(0, 1)]).links)
    >>> propagate(graph, torch.tensor([[1.0], [3.0]])).flatten()
    tensor([2.0000, 2.0000])
    """
    scale = (graph.degree[:, None] + 1).to(values).rsqrt()
    messages = values * scale
    with_self_loops = graph.neighbor_sum(messages).add_(messages)
    return with_self_loops.mul_(scale)


def product_of_ends(nodes: Tensor, pairs: Tensor) -> Tensor:
    """The elementwise product [n, d] of the two rows of `nodes` [nodes, d] that each of `pairs` [n, 2] names.

    Examples
    --------
    >>> product_of_ends(torch.tensor([[1.0], [2.0], [3.0]]), torch.tensor([[1, 2]]))
    tensor([[6.]])
    """
    return nodes.index_select(0, pairs[:, 0]) * nodes.index_select(0, pairs[:, 1])


class NodeTable(Module):
    """A learned vector for each node of the fitted graph.

    Parameters
    ----------
    num_nodes : int
        The nodes of the fitted graph.
    width : int
        The length of each vector.
    spread : float
        The standard deviation of the first weights.

    Examples
    --------
    >>> table = NodeTable(num_nodes=5, width=8, spread=0.1)
    >>> torch.allclose(table(torch.tensor([-1])), table.weight.mean(dim=0))
    True
    """

    def __init__(self, num_nodes: int, width: int, spread: float) -> None:
        super().__init__()
        self.spread = spread
        self.weight = nn.Parameter(spread * torch.randn(num_nodes, width))

    def reset_parameters(self) -> None:
        """Draw the vectors anew."""
        nn.init.normal_(self.weight, std=self.spread)

    def forward(self, rows: Tensor | None) -> Tensor:
        """The vectors [n, width] of the fitted nodes `rows` [n], or of all. Row -1, a new node, is the mean vector."""
        if rows is None:
            return self.weight
        mean_vector = self.weight.mean(dim=0, keepdim=True)
        return torch.cat([self.weight, mean_vector])[rows]


class AutoEncoder(Module):
    """Two GCN layers that give each node a code. A pair's logit is the inner product of its codes, plus `bias`.

    From Kipf and Welling (2016).

    Parameters
    ----------
    num_nodes : int
        The nodes of the fitted graph.
    in_feats : int or None
        The width of the node features. Without features the input is one-hot, so the first weight matrix has a row
        for each node.
    hidden_feats : int
        The width of the hidden layer and of the codes.
    variational : bool
        Whether the codes are sampled in training, as in VGAE.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = Incidence(slr.as_network([(0, 1), (1, 2)]).links)
    >>> codes, divergence = AutoEncoder(3, in_feats=None, hidden_feats=8, variational=False)(graph, None)
    >>> codes.shape, divergence
    (torch.Size([3, 8]), 0.0)
    """

    def __init__(self, num_nodes: int, in_feats: int | None, hidden_feats: int, variational: bool) -> None:
        super().__init__()
        width = whole_number("hidden_feats", hidden_feats)
        self.first = NodeTable(num_nodes, width, _TABLE_SPREAD) if in_feats is None else nn.Linear(in_feats, width)
        self.mean = nn.Linear(width, width, bias=False)
        self.log_spread = nn.Linear(width, width, bias=False) if variational else None
        self.bias = nn.Parameter(torch.zeros(1))

    def reset_parameters(self) -> None:
        """Draw all weights anew."""
        super().reset_parameters()
        nn.init.zeros_(self.bias)

    def forward(self, graph: Incidence, inputs: Tensor | None) -> tuple[Tensor, Tensor | float]:
        """Encode every node.

        Parameters
        ----------
        graph : Incidence
            The graph.
        inputs : Tensor or None
            The features [nodes, in_feats]. For a module without features, the `rows` of `NodeTable`.

        Returns
        -------
        codes : Tensor [nodes, hidden_feats]
        divergence : Tensor or float
            The KL term of the loss. It is 0 unless the codes were sampled.
        """
        hidden = dropout(self.first(inputs), _INPUT_DROPOUT, self.training)
        hidden = propagate(graph, hidden).relu_()
        # The second layer propagates before its linear maps, so that the mean and the spread share this step.
        hidden = propagate(graph, hidden)
        mean = self.mean(hidden)
        if self.log_spread is None or not self.training:
            return mean, 0.0

        log_spread = (self.log_spread(hidden) + _LOG_SPREAD_OFFSET).clamp(max=_MAX_LOG_SPREAD)
        divergence_from_prior = (mean**2 + (2 * log_spread).exp() - 1) / 2 - log_spread
        # As published, the mean over the nodes is divided by their number once more.
        divergence = divergence_from_prior.sum(dim=1).mean() / len(mean)
        codes = mean + torch.randn_like(mean) * log_spread.exp()
        return codes, divergence


class NCNNet(Module):
    """Neural Common Neighbor (Wang et al., 2024): a GCN, read at a pair's ends and summed over its common neighbours.

    Nodes start from their degree, which scores better than a constant input.

    Parameters
    ----------
    num_nodes : int or None
        Learn an input vector for each of this many nodes, or for none.
    in_feats : int or None
        The width of the node features, if there are any.
    hidden_feats : int
        The width of every layer.
    num_layers : int
        The number of GCN layers.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> net = NCNNet(num_nodes=None, in_feats=None, hidden_feats=8, num_layers=2)
    >>> nodes = net.encode(Incidence(slr.as_network([(0, 1), (1, 2)]).links), feat=None, rows=None)
    >>> net.decode(nodes, torch.tensor([[0, 2]]), pair_rows=torch.tensor([0]), neighbors=torch.tensor([1])).shape
    torch.Size([1])
    """

    def __init__(self, num_nodes: int | None, in_feats: int | None, hidden_feats: int, num_layers: int) -> None:
        super().__init__()
        width = whole_number("hidden_feats", hidden_feats)
        self.by_degree = nn.Embedding(_DEGREE_CLASSES, width)
        self.table = None if num_nodes is None else NodeTable(num_nodes, width, _TABLE_SPREAD)
        self.feature = None if in_feats is None else nn.Linear(in_feats, width, bias=False)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU())
            for _ in range(whole_number("num_layers", num_layers))
        )
        self.common = nn.Linear(width, width)
        self.classifier = head(2 * width, width)

    def encode(self, graph: Incidence, feat: Tensor | None, rows: Tensor | None) -> Tensor:
        """The node states [nodes, hidden_feats], from any features [nodes, in_feats]. `rows` is as in `NodeTable`."""
        degree_class = (_DEGREE_CLASSES_PER_DOUBLING * (graph.degree + 1).log2()).long()
        nodes = self.by_degree(degree_class.clamp(max=_DEGREE_CLASSES - 1))
        if self.table is not None:
            nodes = dropout(self.table(rows), _INPUT_DROPOUT, self.training) + _WEAKER_INPUT_WEIGHT * nodes
        if self.feature is not None and feat is not None:
            projected = self.feature(dropout(feat, _INPUT_DROPOUT, self.training))
            nodes = dropout(projected, _PROJECTED_FEATURE_DROPOUT, self.training) + _WEAKER_INPUT_WEIGHT * nodes

        for layer in self.layers:
            aggregated = propagate(graph, nodes)
            # A node's own learned vector gets no shortcut, and reaches the output only mixed with its neighbours'.
            residual = nodes + aggregated if self.table is None else aggregated
            nodes = residual + layer(aggregated)
        return nodes

    def decode(self, nodes: Tensor, pairs: Tensor, pair_rows: Tensor, neighbors: Tensor) -> Tensor:
        """Score pairs from the node states.

        Parameters
        ----------
        nodes : Tensor [nodes, hidden_feats]
            From `encode`.
        pairs : Tensor [n, 2]
            Node numbers.
        pair_rows, neighbors : Tensor [m]
            The node `neighbors[i]` is a common neighbour of the pair in row `pair_rows[i]`.

        Returns
        -------
        Tensor [n]
            Logits.
        """
        ends = product_of_ends(nodes, pairs)
        neighbor_sum = torch.zeros_like(ends).index_add_(0, pair_rows, nodes.index_select(0, neighbors))
        return self.classifier(torch.cat([ends, self.common(neighbor_sum).relu_()], dim=1))


class BUDDYNet(Module):
    """An MLP on a pair's neighbourhood counts and its ends' smoothed features (Chamberlain et al., 2023).

    Parameters
    ----------
    num_counts : int
        How many counts describe a pair.
    in_feats : int or None
        The width of the node features, if there are any.
    hidden_feats : int
        The width of every layer.

    Examples
    --------
    >>> net = BUDDYNet(num_counts=9, in_feats=None, hidden_feats=8)
    >>> net.decode(None, torch.tensor([[0, 2]]), counts=torch.ones(1, 9)).shape
    torch.Size([1])
    """

    def __init__(self, num_counts: int, in_feats: int | None, hidden_feats: int) -> None:
        super().__init__()
        width = whole_number("hidden_feats", hidden_feats)
        self.counts = nn.Sequential(nn.Linear(num_counts, width), nn.ReLU())
        # The features come in three times: as they are, and after one and two steps of propagation.
        self.feature = None if in_feats is None else nn.Linear(3 * in_feats, width)
        self.classifier = head(width if in_feats is None else 2 * width, width)

    def encode(self, graph: Incidence, feat: Tensor) -> Tensor:
        """The node states [nodes, hidden_feats] from the features [nodes, in_feats]. It needs `in_feats`."""
        assert self.feature is not None
        one_step = propagate(graph, feat)
        smoothed = torch.cat([feat, one_step, propagate(graph, one_step)], dim=1)
        return self.feature(dropout(smoothed, _INPUT_DROPOUT, self.training))

    def decode(self, nodes: Tensor | None, pairs: Tensor, counts: Tensor) -> Tensor:
        """The logits [n] of `pairs` [n, 2], from their `counts` [n, num_counts] and any node states from `encode`."""
        parts = [self.counts(counts.log1p())]
        if nodes is not None:
            parts.append(product_of_ends(nodes, pairs))
        return self.classifier(torch.cat(parts, dim=1))
