"""The two models that predict one label for each graph, and the encodings that they read."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

import dgl_slr as slr
from benchmarks.graph_batches import Batch
from dgl_slr._device import send

# The rows of the paper's Table 1: which eigenvectors the model gets.
TABLE_1 = ("none", "node", "adjoint", "hyper", "node and adjoint", "node and hyper")

WIDTH = 64

# As in ZINC. CSL has only type 0 of each.
_ATOM_TYPES = 28
_BOND_TYPES = 4

# An eigenvector has length 1. These are about the roots of a molecule's numbers of nodes and of edges, and so bring
# its entries to order one.
_NODE_EIGENVECTOR_SCALE = 5
_EDGE_EIGENVECTOR_SCALE = 7
_TYPICAL_NODES = 20  # This does the same for a sum over the nodes.

_GATV2_LAYERS = 4
_GATV2_HEADS = 4


def add_eigenvectors(graph: Any, encodings: str, k: int) -> None:
    """Store the `k` eigenvectors that a name in `TABLE_1` stands for as "PE", in `ndata`, `edata` or both."""
    names = encodings.split(" and ")
    if "node" in names:
        graph.ndata["PE"] = slr.lap_pe(graph, k) * _NODE_EIGENVECTOR_SCALE
    for laplacian in ("adjoint", "hyper"):
        if laplacian in names:
            graph.edata["PE"] = slr.edge_lap_pe(graph, k, kind=laplacian, directed=True) * _EDGE_EIGENVECTOR_SCALE


def _sum_over_nodes(batch: Batch, states: Tensor) -> Tensor:
    sums = states.new_zeros(len(batch.labels), states.shape[1])
    return sums.index_add_(0, batch.graph_of_node, states)


class GATv2(nn.Module):
    """The paper's model: four GATv2 layers, here with batch norm, residuals and a mean over the nodes.

    Parameters
    ----------
    k : int
        The width of the encodings. The model reads eigenvectors as "PE", or an edge encoding without signs as
        "invariant".
    out_feats : int
        The outputs for each graph.
    width : int, default 64
        The width of the node states.
    edge_messages : bool, default False
        Whether an edge's data enter its message, and not only its attention weight.
    """

    def __init__(self, k: int, *, out_feats: int, width: int = WIDTH, edge_messages: bool = False) -> None:
        super().__init__()
        self.k = k
        self.atom = nn.Embedding(_ATOM_TYPES, width)
        self.node_pe = nn.Linear(k, width, bias=False)
        self.flip_nodes = slr.nn.RandomSignFlip("nodes")
        self.flip_edges = slr.nn.RandomSignFlip("edges")
        self.layers = nn.ModuleList(
            slr.nn.EdgeGATv2Conv(
                in_feats=width,
                edge_feats=_BOND_TYPES + k,
                out_feats=width // _GATV2_HEADS,
                num_heads=_GATV2_HEADS,
                edge_messages=edge_messages,
            )
            for _ in range(_GATV2_LAYERS)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(_GATV2_LAYERS))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, out_feats))

    def forward(self, batch: Batch) -> Tensor:
        graph = batch.graph
        nodes = self.atom(batch.nodes["feat"])
        if "PE" in batch.nodes:
            nodes = nodes + self.node_pe(self.flip_nodes(graph, batch.nodes["PE"]))
        one_hot_bonds = torch.eye(_BOND_TYPES, device=nodes.device)[batch.edges["feat"]]
        edges = torch.cat([one_hot_bonds, self._edge_encoding(batch)], dim=1)

        for layer, norm in zip(self.layers, self.norms, strict=True):
            nodes = nodes + norm(layer(graph, nodes, edges).flatten(1)).relu_()
        num_nodes = send(graph.batch_num_nodes(), nodes.device)
        return self.head(_sum_over_nodes(batch, nodes) / num_nodes[:, None])

    def _edge_encoding(self, batch: Batch) -> Tensor:
        if "PE" in batch.edges:
            return self.flip_edges(batch.graph, batch.edges["PE"])
        if "invariant" in batch.edges:
            return batch.edges["invariant"]
        return torch.zeros(batch.graph.num_edges(), self.k, device=batch.labels.device)


class GIN(nn.Module):
    """Our best model: `EdgeGINConv` layers with residuals, on a graph that holds each link once.

    Parameters
    ----------
    encoding_feats : int
        The width of the edge encoding "PE", or 0 for none.
    width : int, default 64
        The width of the node and edge states.
    depth : int, default 6
        The number of layers.
    bfloat16 : bool, default False
        Whether the layers multiply in 16 bits on a CPU. That halves a wide model's time on some processors.
    """

    def __init__(self, encoding_feats: int, *, width: int = WIDTH, depth: int = 6, bfloat16: bool = False) -> None:
        super().__init__()
        self.bfloat16 = bfloat16

        def block(in_feats: int = width) -> nn.Sequential:
            return nn.Sequential(nn.Linear(in_feats, width, bias=False), nn.BatchNorm1d(width), nn.ReLU(inplace=True))

        self.atom = nn.Embedding(_ATOM_TYPES, width)
        self.bond = nn.Embedding(_BOND_TYPES, width)
        if encoding_feats:
            self.encoding = nn.Sequential(
                nn.BatchNorm1d(encoding_feats), block(encoding_feats), nn.Linear(width, width)
            )
        self.layers = nn.ModuleList()
        for index in range(depth):
            node_func = nn.Sequential(block(), nn.Linear(width, width))
            edge_func = block() if index < depth - 1 else None  # Nothing reads the edges after the last layer.
            self.layers.append(slr.nn.EdgeGINConv(node_func, edge_func, undirected=True))
        self.head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        nodes = self.atom(batch.nodes["feat"])
        edges = self.bond(batch.edges["feat"])
        if "PE" in batch.edges:
            edges = edges + self.encoding(batch.edges["PE"])
        for layer in self.layers:
            with torch.autocast("cpu", enabled=self.bfloat16):
                node_change, edge_change = layer(batch.graph, nodes, edges)
            nodes = nodes + node_change
            edges = edges + edge_change
        return self.head(_sum_over_nodes(batch, nodes) / _TYPICAL_NODES)
