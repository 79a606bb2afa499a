"""Edge-set attention: a graph as the set of its edges."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from dgl_slr._errors import InputError, whole_number
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.memory import require_room
from dgl_slr.nn.edge_convs import edge_index


class _AttentionBlock(nn.Module):
    def __init__(self, width: int, num_heads: int) -> None:
        super().__init__()
        self.num_heads, self.norm = num_heads, nn.LayerNorm(width)
        self.query, self.key, self.value, self.out = (nn.Linear(width, width) for _ in range(4))
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )

    def forward(self, readers: Tensor, read: Tensor, allowed: Tensor) -> Tensor:
        projected = self.query(self.norm(readers)), self.key(self.norm(read)), self.value(self.norm(read))
        query, key, value = (each.unflatten(2, (self.num_heads, -1)).transpose(1, 2) for each in projected)
        heard = scaled_dot_product_attention(query, key, value, allowed[:, None])
        readers = readers + self.out(heard.transpose(1, 2).flatten(2))
        return readers + self.feed(readers)


class EdgeSetAttention(nn.Module):
    """A small ESA model (Buterez et al., 2024) for properties of whole graphs.

    Each edge (u, v) is the token [x_u, x_v, e_uv]. Masked layers attend among edges that share a node, full
    layers among all edges of a graph, and a learned query pools them. Memory is quadratic in a graph's edges.

    Parameters
    ----------
    in_feats, edge_feats, hidden_feats, out_feats : int
    layers : str
        A letter for each layer: M for masked, S for full self-attention.
    num_heads : int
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
        if not layers or set(layers) - set("MS"):
            raise InputError(f"layers must be a string of the letters M and S, got {layers!r}")
        if hidden_feats % whole_number("num_heads", num_heads):
            raise InputError(f"hidden_feats must be a multiple of num_heads, got {hidden_feats} and {num_heads}")
        self.layers, self.num_heads = layers, num_heads
        self.embed = nn.Linear(2 * in_feats + edge_feats, hidden_feats)
        self.blocks = nn.ModuleList(_AttentionBlock(hidden_feats, num_heads) for _ in layers)
        self.seed, self.pool = nn.Parameter(torch.randn(1, 1, hidden_feats)), _AttentionBlock(hidden_feats, num_heads)
        self.head = nn.Linear(hidden_feats, out_feats)

    def forward(self, graph: DGLGraph, feat: Tensor, edge_feat: Tensor) -> Tensor:
        """From [nodes, in_feats] and [edges, edge_feats] to [graphs, out_feats]."""
        source, target = edge_index(graph, feat, edge_feat)
        sizes = graph.batch_num_edges().cpu().long()
        # One spare slot a graph, which every token may read: no row of a mask is empty, even without edges.
        slots = torch.arange(int(sizes.max()) + 1)
        bytes_each = 8 * self.num_heads * len(self.layers)
        require_room("The attention over edge pairs", len(sizes) * len(slots) ** 2, bytes_each, "Use smaller batches.")
        real = slots < sizes[:, None]
        rows = torch.where(real, slots + (sizes.cumsum(0) - sizes)[:, None], len(source)).to(feat.device)
        spare, real = (slots == slots[-1]).to(feat.device), real.to(feat.device)

        def padded(values: Tensor) -> Tensor:
            return torch.cat([values, values.new_zeros(1, *values.shape[1:])])[rows]

        tokens = padded(self.embed(torch.cat([feat[source], feat[target], edge_feat], dim=1)))
        u, v = padded(source)[..., None], padded(target)[..., None]
        touching = (u == u.mT) | (u == v.mT) | (v == u.mT) | (v == v.mT)
        full = (real[:, None] & real[..., None]) | spare
        for letter, block in zip(self.layers, self.blocks, strict=True):
            tokens = block(tokens, tokens, full & (touching | spare) if letter == "M" else full)
        pooled = self.pool(self.seed.expand(len(sizes), -1, -1), tokens, (real | spare)[:, None])
        return self.head(pooled[:, 0])
