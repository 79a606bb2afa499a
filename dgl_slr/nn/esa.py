"""Edge-set attention: a graph as the set of its edges."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dgl_slr._errors import InputError, whole_number
from dgl_slr.graph.edges import DGLGraph, require_whole_graph
from dgl_slr.graph.memory import require_room
from dgl_slr.nn.base import Module
from dgl_slr.nn.message_graph import message_graph

_BYTES_PER_ATTENTION_WEIGHT = 8  # A float32 for the weight, and one for its gradient.


class EdgeSetAttention(Module):
    """A small ESA model (Buterez et al., 2024), which predicts properties of whole graphs.

    Each edge (u, v) is the token [x_u, x_v, e_uv]. Masked layers attend among the edges that share a node, and full
    layers among all edges of a graph. A learned query then pools the tokens. Memory is quadratic in a graph's edges.

    Parameters
    ----------
    in_feats : int
        The width of the node features.
    edge_feats : int
        The width of the edge features.
    hidden_feats : int
        The width of a token, which must be a multiple of `num_heads`.
    out_feats : int
        The width of each graph's output.
    layers : str, default "MSMS"
        A letter for each layer: M for masked attention, and S for full self-attention.
    num_heads : int, default 4
        The number of attention heads in each layer.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import torch
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> net = slr.nn.EdgeSetAttention(in_feats=5, edge_feats=4, hidden_feats=16, out_feats=2)
    >>> net(graph, torch.ones(4, 5), slr.edge_rw_pe(graph, k=4)).shape
    torch.Size([1, 2])
    """

    def __init__(
        self,
        in_feats: int,
        edge_feats: int,
        hidden_feats: int,
        out_feats: int,
        layers: str = "MSMS",
        num_heads: int = 4,
    ) -> None:
        super().__init__()
        if not layers or not set(layers) <= {"M", "S"}:
            raise InputError(f"layers must be a string of the letters M and S, got {layers!r}")
        if hidden_feats % whole_number("num_heads", num_heads) != 0:
            raise InputError(f"hidden_feats must be a multiple of num_heads, got {hidden_feats} and {num_heads}")
        self.layers = layers
        self.num_heads = num_heads

        self.embed = nn.Linear(2 * in_feats + edge_feats, hidden_feats)
        self.blocks = nn.ModuleList(_AttentionBlock(hidden_feats, num_heads) for _ in layers)
        self.seed = nn.Parameter(torch.randn(1, 1, hidden_feats))  # The query that pools a graph's tokens.
        self.pool = _AttentionBlock(hidden_feats, num_heads)
        self.head = nn.Linear(hidden_feats, out_feats)

    def reset_parameters(self) -> None:
        """Draw all weights anew."""
        super().reset_parameters()
        nn.init.normal_(self.seed)

    def forward(self, graph: DGLGraph, feat: Tensor, edge_feat: Tensor) -> Tensor:
        """Compute an output for each graph of a batch.

        Parameters
        ----------
        graph : DGLGraph
            One graph or a batch. It may stay on the CPU while the features are on a GPU.
        feat : Tensor [nodes, in_feats]
            The node features.
        edge_feat : Tensor [edges, edge_feats]
            The edge features.

        Returns
        -------
        Tensor [graphs, out_feats]

        Raises
        ------
        GraphTooLargeError
            If the attention over all pairs of edges would not fit in memory.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> import dgl, torch
        >>> batch = dgl.batch([dgl.graph(([0], [1])), dgl.graph(([0, 1], [1, 2]))])
        >>> slr.nn.EdgeSetAttention(1, 1, 8, out_feats=3)(batch, torch.ones(5, 1), torch.ones(3, 1)).shape
        torch.Size([2, 3])
        """
        require_whole_graph(graph)
        source, target, *_ = message_graph(graph, feat, edge_feat)
        edges_per_graph = graph.batch_num_edges().cpu().long()
        num_graphs = len(edges_per_graph)

        # Every graph is padded to the same number of slots. The last slot is spare, and every token may attend to it,
        # so that no row of a mask is empty, even in a graph without edges.
        num_slots = int(edges_per_graph.max()) + 1
        require_room(
            "The attention over edge pairs",
            num_edges=num_graphs * num_slots**2,
            bytes_per_edge=_BYTES_PER_ATTENTION_WEIGHT * self.num_heads * len(self.layers),
            alternative="Use smaller batches.",
        )
        slots = torch.arange(num_slots)
        first_edge = edges_per_graph.cumsum(0) - edges_per_graph
        holds_edge = slots < edges_per_graph[:, None]
        edge_in_slot = torch.where(holds_edge, first_edge[:, None] + slots, len(source)).to(feat.device)
        holds_edge = holds_edge.to(feat.device)
        is_spare = (slots == num_slots - 1).to(feat.device)

        # The masks are [graphs, attending slot, attended slot].
        both_hold_edges = holds_edge[:, None] & holds_edge[..., None]
        share_a_node = _share_a_node(_into_slots(source, edge_in_slot), _into_slots(target, edge_in_slot))
        masks = {"S": both_hold_edges | is_spare, "M": (both_hold_edges & share_a_node) | is_spare}

        edge_tokens = self.embed(torch.cat([feat[source], feat[target], edge_feat], dim=1))
        tokens = _into_slots(edge_tokens, edge_in_slot)
        for letter, block in zip(self.layers, self.blocks, strict=True):
            tokens = block(tokens, tokens, masks[letter])

        pooling_mask = (holds_edge | is_spare)[:, None]
        pooled = self.pool(self.seed.expand(num_graphs, -1, -1), tokens, pooling_mask)
        return self.head(pooled[:, 0])


class _AttentionBlock(Module):
    """A transformer block: attention and then an MLP, each with a norm before it and a residual around it."""

    def __init__(self, width: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads = num_heads
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.out = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, tokens: Tensor, context: Tensor, mask: Tensor) -> Tensor:
        """Update `tokens` [graphs, n, width] from `context` [graphs, m, width], where `mask` [graphs, n, m] allows."""
        query = self._split_heads(self.query(self.norm(tokens)))
        key = self._split_heads(self.key(self.norm(context)))
        value = self._split_heads(self.value(self.norm(context)))
        attended = scaled_dot_product_attention(query, key, value, attn_mask=mask[:, None])
        tokens = tokens + self.out(attended.transpose(1, 2).flatten(2))
        return tokens + self.feed(tokens)

    def _split_heads(self, tokens: Tensor) -> Tensor:
        """Reshape [graphs, n, width] to [graphs, heads, n, width / heads]."""
        return tokens.unflatten(2, (self.num_heads, -1)).transpose(1, 2)


def _into_slots(values: Tensor, edge_in_slot: Tensor) -> Tensor:
    """Lay `values` [edges, *] out as [graphs, slots, *]. An empty slot names the row after the last, and gets zeros."""
    padding = values.new_zeros(1, *values.shape[1:])
    return torch.cat([values, padding])[edge_in_slot]


def _share_a_node(source: Tensor, target: Tensor) -> Tensor:
    """From the ends [graphs, slots] of the edges, tell which two slots [graphs, slots, slots] have an end in common."""
    u = source[..., None]
    v = target[..., None]
    return (u == u.mT) | (u == v.mT) | (v == u.mT) | (v == v.mT)
