"""Message passing that reads edge features. Written on index tensors, so that it runs on any torch device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from dgl_slr._errors import InputError, whole_number
from dgl_slr.graph.edges import DGLGraph


def edge_index(graph: DGLGraph, feat: Tensor, edge_feat: Tensor | None) -> tuple[Tensor, Tensor]:
    """The graph's sources and targets on the features' device, once the features are known to fit."""
    if len(feat) != graph.num_nodes():
        raise InputError(f"feat needs a row for each of the {graph.num_nodes():,} nodes, got {len(feat):,}")
    if edge_feat is not None and len(edge_feat) != graph.num_edges():
        raise InputError(f"edge_feat needs a row for each of the {graph.num_edges():,} edges, got {len(edge_feat):,}")
    source, target = graph.edges()
    return source.to(feat.device, torch.long), target.to(feat.device, torch.long)


def _sum_at(target: Tensor, values: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, target, values)


class EdgeGATv2Conv(nn.Module):
    r"""GATv2 whose attention reads edge features.

    .. math::
        \alpha_{uv} = \mathrm{softmax}_u\, a^\top \mathrm{LeakyReLU}(W_l x_u + W_r x_v + W_e e_{uv}), \qquad
        x'_v = b + \sum_u \alpha_{uv} W_l x_u

    It has the `state_dict` and the values of PyG's `GATv2Conv` with `edge_dim`. A node that receives no edge
    gets the bias.

    Parameters
    ----------
    in_feats, edge_feats, out_feats, num_heads : int
        With `edge_feats=0` this is plain GATv2.
    edge_messages : bool
        Also add :math:`W_e e_{uv}` to each message. Attention alone cannot tell identical neighbours apart.
    add_self_loops : bool
        Replace any loops by one on each node, with the mean of its incoming edge features. PyG's default.
    negative_slope, attn_drop : float
    """

    def __init__(
        self,
        in_feats: int,
        edge_feats: int,
        out_feats: int,
        num_heads: int = 1,
        *,
        edge_messages: bool = False,
        add_self_loops: bool = False,
        negative_slope: float = 0.2,
        attn_drop: float = 0.0,
    ) -> None:
        super().__init__()
        self.edge_messages, self.add_self_loops = edge_messages, add_self_loops
        self.negative_slope, self.attn_drop = negative_slope, attn_drop
        width = whole_number("num_heads", num_heads) * whole_number("out_feats", out_feats)
        self.lin_l, self.lin_r = nn.Linear(in_feats, width), nn.Linear(in_feats, width)
        self.lin_edge = nn.Linear(edge_feats, width, bias=False) if whole_number("edge_feats", edge_feats, 0) else None
        self.att, self.bias = nn.Parameter(torch.empty(1, num_heads, out_feats)), nn.Parameter(torch.empty(width))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for layer in self.children():
            if isinstance(layer, nn.Linear):
                layer.reset_parameters()
                nn.init.xavier_uniform_(layer.weight)
        nn.init.xavier_uniform_(self.att.data[0])
        nn.init.zeros_(self.bias)

    def forward(
        self, graph: DGLGraph, feat: Tensor, edge_feat: Tensor | None = None, get_attention: bool = False
    ) -> Tensor | tuple[Tensor, Tensor]:
        """From [nodes, in_feats] and [edges, edge_feats] to [nodes, num_heads, out_feats].

        With `get_attention`, also the weights [edges, num_heads, 1]. Added loops come after the other edges.
        """
        if (edge_feat is None) != (self.lin_edge is None):
            raise InputError("edge_feat must be given if, and only if, the layer was built with edge_feats above 0")
        (source, target), count = edge_index(graph, feat, edge_feat), len(feat)
        if self.add_self_loops:
            proper, nodes = source != target, torch.arange(count, device=feat.device)
            source, target = source[proper], target[proper]
            if edge_feat is not None:
                degree = torch.bincount(target, minlength=count).clamp(min=1)[:, None]
                edge_feat = torch.cat([edge_feat[proper], _sum_at(target, edge_feat[proper], count) / degree])
            source, target = torch.cat([source, nodes]), torch.cat([target, nodes])
        out, weight = self.attend(source, target, feat, feat, edge_feat)
        return (out, weight) if get_attention else out

    def attend(
        self, source: Tensor, target: Tensor, senders: Tensor, receivers: Tensor, edge_feat: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The outputs and the attention, for edges from rows of `senders` to rows of `receivers`."""
        count, heads = len(receivers), self.att.shape[1:]
        message = self.lin_l(senders).index_select(0, source)
        with_edge = message if self.lin_edge is None else message + self.lin_edge(edge_feat)
        hidden = functional.leaky_relu_(
            self.lin_r(receivers).index_select(0, target).add_(with_edge), self.negative_slope
        )
        logits = hidden @ torch.block_diag(*self.att[0]).T
        top = logits.new_zeros(count, heads[0]).scatter_reduce_(
            0, target[:, None].expand_as(logits), logits.detach(), "amax", include_self=False
        )
        weight = (logits - top.index_select(0, target)).exp()
        weight = (weight / _sum_at(target, weight, count).index_select(0, target))[..., None]
        sent = (with_edge if self.edge_messages else message).unflatten(1, heads)
        out = _sum_at(target, (sent * functional.dropout(weight, self.attn_drop, self.training)).flatten(1), count)
        return (out + self.bias).unflatten(1, heads), weight

    @classmethod
    def sharing(cls, layer: Any) -> EdgeGATv2Conv:
        """A layer on the very weights of DGL's `GATv2Conv`, without its residual and activation."""
        with torch.device("meta"):
            twin = cls(1, 0, 1, negative_slope=layer.leaky_relu.negative_slope)
        twin.lin_l, twin.lin_r, twin.att = layer.fc_src, layer.fc_dst, layer.attn
        twin.bias = nn.Parameter(layer.attn.new_zeros(1), requires_grad=False)
        return twin


class EdgeGINConv(nn.Module):
    r"""A GIN layer that updates node and edge states, both of one width.

    .. math::
        x'_v = f\big((1 + \epsilon) x_v + \sum_u \mathrm{ReLU}(x_u + e_{uv})\big), \qquad
        e'_{uv} = g(e_{uv} + x'_u + x'_v)

    Parameters
    ----------
    node_func, edge_func : callable
        f and g, usually MLPs. Without g the edge states come back unchanged.
    undirected : bool
        Send a message each way along every edge, so that a graph can hold each link once, at half the cost.
    init_eps : float
        ε is learned.
    """

    def __init__(
        self,
        node_func: Callable[[Tensor], Tensor],
        edge_func: Callable[[Tensor], Tensor] | None = None,
        *,
        undirected: bool = False,
        init_eps: float = 0,
    ) -> None:
        super().__init__()
        self.node_func, self.edge_func, self.undirected = node_func, edge_func, undirected
        self.eps = nn.Parameter(torch.tensor([float(init_eps)]))

    def forward(self, graph: DGLGraph, feat: Tensor, edge_feat: Tensor) -> tuple[Tensor, Tensor]:
        """The new states [nodes, width] and [edges, width]."""
        source, target = edge_index(graph, feat, edge_feat)
        total = (1 + self.eps) * feat
        for sender, receiver in [(source, target), (target, source)][: 1 + self.undirected]:
            total.index_add_(0, receiver, feat.index_select(0, sender).add_(edge_feat).relu_())
        feat = self.node_func(total)
        if self.edge_func is not None:
            edge_feat = self.edge_func(feat.index_select(0, source).add_(feat.index_select(0, target)).add_(edge_feat))
        return feat, edge_feat
