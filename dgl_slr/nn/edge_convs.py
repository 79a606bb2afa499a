"""Message passing that reads edge features.

The layers work on tensors of node numbers and not on DGL's kernels. They therefore run on any torch device, while the
graph stays on the CPU.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from dgl_slr._errors import InputError, whole_number
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.nn.base import Module
from dgl_slr.nn.message_graph import MessageGraph, NodeFeatures, message_graph


class EdgeGATv2Conv(Module):
    r"""A GATv2 layer whose attention reads edge features.

    .. math::
        \alpha_{uv} = \mathrm{softmax}_u\, a^\top \mathrm{LeakyReLU}(W_l x_u + W_r x_v + W_e e_{uv}), \qquad
        x'_v = b + \sum_u \alpha_{uv} W_l x_u

    It has the `state_dict` and the values of PyG's `GATv2Conv` with `edge_dim`. A node that receives no edge gets the
    bias.

    Parameters
    ----------
    in_feats : int or pair of ints
        The width of the node features, or the widths at the source and at the destination nodes.
    edge_feats : int
        The width of the edge features. With 0, this is plain GATv2.
    out_feats : int
        The width of each head's output.
    num_heads : int, default 1
        The number of attention heads.
    edge_messages : bool, default False
        Whether to add :math:`W_e e_{uv}` to each message too. Attention alone cannot tell identical neighbours apart.
    add_self_loops : bool, default False
        Whether to replace any loops by one on each node, whose features are the mean of the node's incoming edge
        features. PyG does so by default.
    negative_slope : float, default 0.2
        The slope of the LeakyReLU below zero.
    attn_drop : float, default 0.0
        The dropout rate of the attention weights in training.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import torch
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> conv = slr.nn.EdgeGATv2Conv(in_feats=5, edge_feats=2, out_feats=8, num_heads=3)
    >>> conv(graph, torch.ones(4, 5), slr.edge_lap_pe(graph, k=2)).shape
    torch.Size([4, 3, 8])
    """

    def __init__(
        self,
        in_feats: int | tuple[int, int],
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
        width = whole_number("num_heads", num_heads) * whole_number("out_feats", out_feats)
        edge_feats = whole_number("edge_feats", edge_feats, minimum=0)
        source_feats, destination_feats = in_feats if isinstance(in_feats, (tuple, list)) else (in_feats, in_feats)
        self.edge_messages = edge_messages
        self.add_self_loops = add_self_loops
        self.negative_slope = negative_slope
        self.attn_drop = attn_drop

        # These names are PyG's, so that each layer loads the other's weights.
        self.lin_l = nn.Linear(source_feats, width)
        self.lin_r = nn.Linear(destination_feats, width)
        self.lin_edge = nn.Linear(edge_feats, width, bias=False) if edge_feats > 0 else None
        self.att = nn.Parameter(torch.empty(1, num_heads, out_feats))
        self.bias = nn.Parameter(torch.empty(width))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new weights from Glorot's uniform distribution, and set the output's bias to zero.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> conv = slr.nn.EdgeGATv2Conv(in_feats=5, edge_feats=2, out_feats=2)
        >>> conv.reset_parameters()
        >>> conv.bias.tolist()
        [0.0, 0.0]
        """
        for layer in self.children():
            if isinstance(layer, nn.Linear):
                layer.reset_parameters()
                nn.init.xavier_uniform_(layer.weight)
        nn.init.xavier_uniform_(self.att.data[0])
        nn.init.zeros_(self.bias)

    def forward(
        self, graph: DGLGraph, feat: NodeFeatures, edge_feat: Tensor | None = None, get_attention: bool = False
    ) -> Tensor | tuple[Tensor, Tensor]:
        """Compute the new node states.

        Parameters
        ----------
        graph : DGLGraph
            A graph or a block with one type of edge. It may stay on the CPU while the features are on a GPU.
        feat : Tensor [nodes, in_feats] or pair of Tensors
            The node features, or those of the source and of the destination nodes. Two node types need the pair.
        edge_feat : Tensor [edges, edge_feats], optional
            The edge features. Leave them out only if `edge_feats` is 0.
        get_attention : bool, default False
            Whether to return the attention weights too.

        Returns
        -------
        out : Tensor [destination nodes, num_heads, out_feats]
            The new node states.
        attention : Tensor [edges, num_heads, 1]
            Only with `get_attention`. With `add_self_loops`, the graph's loops are left out and the added ones follow
            the other edges.

        Examples
        --------
        Two identical neighbours share the attention equally.

        >>> import dgl_slr as slr
        >>> import dgl, torch
        >>> conv = slr.nn.EdgeGATv2Conv(in_feats=5, edge_feats=0, out_feats=8)
        >>> out, attention = conv(dgl.graph(([0, 1], [2, 2])), torch.ones(3, 5), get_attention=True)
        >>> attention.detach().flatten()
        tensor([0.5000, 0.5000])
        """
        if (edge_feat is None) != (self.lin_edge is None):
            raise InputError("edge_feat must be given if, and only if, the layer was built with edge_feats above 0")
        source, target, senders, receivers, has_one_node_type = message_graph(graph, feat, edge_feat)
        if self.add_self_loops:
            if not has_one_node_type:
                raise InputError("add_self_loops needs one node type, since no loop leads from one type to another")
            source, target, edge_feat = _with_one_loop_each(source, target, edge_feat, num_nodes=len(receivers))

        out, attention = self.attend(source, target, senders, receivers, edge_feat)
        if get_attention:
            return out, attention
        return out

    def attend(
        self, source: Tensor, target: Tensor, senders: Tensor, receivers: Tensor, edge_feat: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Apply the layer to edges given as tensors, which may lead from one set of rows to another.

        No loops are added.

        Parameters
        ----------
        source : Tensor [edges] of int64
            Each edge's row in `senders`.
        target : Tensor [edges] of int64
            Each edge's row in `receivers`.
        senders : Tensor [senders, in_feats]
            The features of the nodes that send.
        receivers : Tensor [receivers, in_feats]
            The features of the nodes that receive.
        edge_feat : Tensor [edges, edge_feats], optional
            The edge features. Leave them out only if `edge_feats` is 0.

        Returns
        -------
        out : Tensor [receivers, num_heads, out_feats]
            The new states of the receivers.
        attention : Tensor [edges, num_heads, 1]
            The attention weights, before any dropout.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import torch
        >>> conv = slr.nn.EdgeGATv2Conv(in_feats=5, edge_feats=0, out_feats=8)
        >>> source, target = torch.tensor([0, 1, 2]), torch.tensor([0, 0, 0])
        >>> out, attention = conv.attend(source, target, senders=torch.ones(3, 5), receivers=torch.ones(1, 5))
        >>> out.shape
        torch.Size([1, 1, 8])
        """
        # The heads stand side by side in one dimension, except where each takes its own weight.
        head_shape = self.att.shape[1:]
        sender_term = self.lin_l(senders).index_select(0, source)
        sender_and_edge_term = sender_term
        if self.lin_edge is not None:
            sender_and_edge_term = sender_term + self.lin_edge(edge_feat)

        hidden = self.lin_r(receivers).index_select(0, target).add_(sender_and_edge_term)
        hidden = functional.leaky_relu_(hidden, self.negative_slope)
        # One block-diagonal product gives the logits of all heads, without a temporary as wide as `hidden`.
        logits = hidden @ torch.block_diag(*self.att[0]).T
        attention = _softmax_by_target(logits, target, len(receivers))[..., None]

        messages = sender_and_edge_term if self.edge_messages else sender_term
        weighted = messages.unflatten(1, head_shape) * functional.dropout(attention, self.attn_drop, self.training)
        out = _sum_by_target(weighted.flatten(1), target, len(receivers)) + self.bias
        return out.unflatten(1, head_shape), attention

    @classmethod
    def sharing(cls, layer: Any) -> EdgeGATv2Conv:
        """Make a layer that uses the very weights of one of DGL's, for a device that DGL was not built for.

        Parameters
        ----------
        layer : dgl.nn.GATv2Conv
            The layer whose weights to share. Its residual connection and its activation are left out.

        Returns
        -------
        EdgeGATv2Conv
            A layer without edge features. Training it trains `layer`.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import dgl, torch
        >>> graph, feat = dgl.graph(([0, 1, 1], [1, 0, 1])), torch.eye(2)
        >>> layer = dgl.nn.GATv2Conv(2, 4, num_heads=3)
        >>> torch.allclose(slr.nn.EdgeGATv2Conv.sharing(layer)(graph, feat), layer(graph, feat), atol=1e-5)
        True
        """
        # The twin's own weights are replaced at once. On the meta device they take no memory and no random numbers.
        with torch.device("meta"):
            twin = cls(in_feats=1, edge_feats=0, out_feats=1, negative_slope=layer.leaky_relu.negative_slope)
        twin.lin_l = layer.fc_src
        twin.lin_r = layer.fc_dst
        twin.att = layer.attn
        twin.bias = nn.Parameter(layer.attn.new_zeros(1), requires_grad=False)  # DGL's layer has none.
        return twin


class EdgeGINConv(Module):
    r"""A GIN layer that updates the states of both nodes and edges, which have the same width.

    .. math::
        x'_v = f\big((1 + \epsilon) x_v + \sum_u \mathrm{ReLU}(x_u + e_{uv})\big), \qquad
        e'_{uv} = g(e_{uv} + x'_u + x'_v)

    Parameters
    ----------
    node_func : callable
        The function f, usually an MLP.
    edge_func : callable, optional
        The function g, usually an MLP. Without it, the edge states come back unchanged.
    undirected : bool, default False
        Whether to send a message each way along every edge. A graph can then hold each link once, at half the cost.
    init_eps : float, default 0
        The first value of ε, which is learned.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import torch
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> conv = slr.nn.EdgeGINConv(node_func=torch.nn.Linear(8, 8), edge_func=torch.nn.Linear(8, 8))
    >>> feat, edge_feat = conv(graph, torch.ones(4, 8), slr.edge_rw_pe(graph, k=8))
    >>> feat.shape, edge_feat.shape
    (torch.Size([4, 8]), torch.Size([6, 8]))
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
        self.node_func = node_func
        self.edge_func = edge_func
        self.undirected = undirected
        self.init_eps = float(init_eps)
        self.eps = nn.Parameter(torch.tensor([self.init_eps]))

    def reset_parameters(self) -> None:
        """Draw the weights of both functions anew, and set ε to its first value."""
        super().reset_parameters()
        nn.init.constant_(self.eps, self.init_eps)

    def forward(self, graph: DGLGraph, feat: NodeFeatures, edge_feat: Tensor) -> tuple[Tensor, Tensor]:
        """Compute the new node and edge states.

        Parameters
        ----------
        graph : DGLGraph
            A graph or a block with one type of edge. It may stay on the CPU while the features are on a GPU.
        feat : Tensor [nodes, width] or pair of Tensors
            The node states, or those of the source and of the destination nodes. Two node types need the pair.
        edge_feat : Tensor [edges, width]
            The edge states.

        Returns
        -------
        feat : Tensor [destination nodes, width]
            The new node states.
        edge_feat : Tensor [edges, width]
            The new edge states. A source node that is no destination gets no new state, so its edges read its old one.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import dgl, torch
        >>> conv = slr.nn.EdgeGINConv(torch.nn.Identity(), torch.nn.Identity())
        >>> feat, edge_feat = conv(dgl.graph(([0], [1])), torch.tensor([[1.0], [10.0]]), torch.tensor([[100.0]]))
        >>> feat.tolist(), edge_feat.tolist()
        ([[1.0], [111.0]], [[212.0]])
        """
        edges = message_graph(graph, feat, edge_feat)
        directions = [(edges.source, edges.target)]
        if self.undirected:
            if graph.is_block or not edges.has_one_node_type:
                raise InputError(
                    "undirected=True needs a whole graph of one node type; give it both directions instead"
                )
            directions.append((edges.target, edges.source))

        aggregated = (1 + self.eps) * edges.receivers
        for sender, receiver in directions:
            aggregated.index_add_(0, receiver, edges.senders.index_select(0, sender).add_(edge_feat).relu_())
        new_feat = self.node_func(aggregated)
        if self.edge_func is None:
            return new_feat, edge_feat

        sum_of_ends = _source_states(edges, new_feat).index_select(0, edges.source)
        sum_of_ends.add_(new_feat.index_select(0, edges.target))
        return new_feat, self.edge_func(sum_of_ends.add_(edge_feat))


def _source_states(edges: MessageGraph, new_feat: Tensor) -> Tensor:
    """The state of each source node after a layer: the new one if it is a destination too, and otherwise the old."""
    if edges.has_one_node_type and len(edges.senders) == len(new_feat):
        return new_feat
    if edges.senders.shape[1:] != new_feat.shape[1:]:
        raise InputError("with an edge_func, node_func must keep the width, since some source nodes keep their state")
    if not edges.has_one_node_type:
        return edges.senders
    return torch.cat([new_feat, edges.senders[len(new_feat) :]])


def _with_one_loop_each(
    source: Tensor, target: Tensor, edge_feat: Tensor | None, num_nodes: int
) -> tuple[Tensor, Tensor, Tensor | None]:
    """Drop any loops, and append one for each node with the mean features of the node's incoming edges."""
    is_not_loop = source != target
    source = source[is_not_loop]
    target = target[is_not_loop]
    if edge_feat is not None:
        edge_feat = edge_feat[is_not_loop]
        in_degree = torch.bincount(target, minlength=num_nodes)
        loop_feat = _sum_by_target(edge_feat, target, num_nodes) / in_degree.clamp(min=1)[:, None]
        edge_feat = torch.cat([edge_feat, loop_feat])
    nodes = torch.arange(num_nodes, device=source.device)
    return torch.cat([source, nodes]), torch.cat([target, nodes]), edge_feat


def _sum_by_target(values: Tensor, target: Tensor, num_targets: int) -> Tensor:
    """Sum `values` [edges, *] over the edges into each target."""
    return values.new_zeros(num_targets, *values.shape[1:]).index_add_(0, target, values)


def _softmax_by_target(logits: Tensor, target: Tensor, num_targets: int) -> Tensor:
    """Take the softmax of `logits` [edges, heads] over the edges into each target."""
    # Subtracting each target's largest logit avoids overflow. It changes no result, and so needs no gradient.
    largest = logits.new_zeros(num_targets, logits.shape[1])
    largest.scatter_reduce_(0, target[:, None].expand_as(logits), logits.detach(), "amax", include_self=False)
    exponentials = (logits - largest.index_select(0, target)).exp()
    return exponentials / _sum_by_target(exponentials, target, num_targets).index_select(0, target)
