"""SEAL and LGLP as they are usually run: PyG's extraction and layers, and scipy's distances for the labels.

The sizes are those of PyG's SEAL example and of LGLP's paper. The weights are random, which time does not feel.
"""

from __future__ import annotations

import time

import numpy as np
import torch
from scipy.sparse.csgraph import shortest_path
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import GCNConv, SortAggregation
from torch_geometric.transforms import LineGraph
from torch_geometric.utils import k_hop_subgraph, to_scipy_sparse_matrix

import dgl_slr as slr

LABELS, WIDTH, POOLED, BATCH = 64, 32, 30, 32


def enclosing(edges: torch.Tensor, num_nodes: int, pair: list[int], hops: int) -> Data:
    nodes, inner, ends, _ = k_hop_subgraph(pair, hops, edges, relabel_nodes=True, num_nodes=num_nodes)
    inner = inner[:, ~torch.isin(inner, ends).all(dim=0)]
    adjacency, distances = to_scipy_sparse_matrix(inner, num_nodes=len(nodes)).tocsr(), np.zeros((2, len(nodes)))
    for row, (end, other) in zip(distances, (ends.tolist(), ends.flip(0).tolist()), strict=True):
        kept = np.delete(np.arange(len(nodes)), other)
        row[kept] = shortest_path(adjacency[kept][:, kept], unweighted=True, indices=end - (other < end))
    reached = np.isfinite(distances).all(axis=0)
    half, odd = np.divmod(np.where(reached, distances.sum(axis=0), 0), 2)
    labels = np.where(reached, 1 + distances.min(axis=0) + half * (half + odd - 1), 0).clip(0, LABELS - 1)
    labels[ends.numpy()] = 1
    return Data(x=torch.eye(LABELS)[labels.astype(np.int64)], edge_index=inner, ends=ends)


def as_line_graph(subgraph: Data) -> Data:
    edges = torch.cat([subgraph.edge_index, torch.stack([subgraph.ends, subgraph.ends.flip(0)])], dim=1)
    line = LineGraph()(Data(edge_index=edges, edge_attr=subgraph.x[edges].sum(dim=0), num_nodes=len(subgraph.x)))
    return Data(x=line.x, edge_index=line.edge_index)


class Network(nn.Module):
    def __init__(self, sort_pooling: bool) -> None:
        super().__init__()
        widths = [LABELS, WIDTH, WIDTH, WIDTH, *[1] * sort_pooling]
        self.layers, total = nn.ModuleList(map(GCNConv, widths, widths[1:])), sum(widths[1:])
        self.pool = SortAggregation(POOLED) if sort_pooling else None
        convolutions = [nn.Unflatten(1, (1, -1)), nn.Conv1d(1, 16, total, total), nn.ReLU(), nn.MaxPool1d(2)]
        convolutions += [nn.Conv1d(16, 32, 5), nn.ReLU(), nn.Flatten()]
        self.head = nn.Sequential(*convolutions * sort_pooling, nn.LazyLinear(128), nn.ReLU(), nn.Linear(128, 1))

    def forward(self, batch: Batch) -> torch.Tensor:
        states = [batch.x]
        for layer in self.layers:
            states.append(layer(states[-1], batch.edge_index).tanh())
        joined = torch.cat(states[1:], dim=1)
        return self.head(self.pool(joined, batch.batch) if self.pool else joined[batch.ptr[:-1]])


@torch.no_grad()
def pairs_per_second(
    method: str, network: slr.Network, hops: int, seconds: float, device: str = "cpu"
) -> tuple[float, int]:
    """The rate, and how many pairs it was taken on: 2,000, or as many as fit in `seconds`."""
    edges, net = torch.stack(network.graph.edges()), Network(method == "seal").to(device).eval()
    rng, times = np.random.default_rng(0), [time.perf_counter()]
    while len(times) < 3 or ((len(times) - 2) * BATCH < 2000 and times[-1] - times[1] < seconds):
        pairs = [rng.choice(network.num_nodes, 2, replace=False).tolist() for _ in range(BATCH)]
        subgraphs = [enclosing(edges, network.num_nodes, pair, hops) for pair in pairs]
        net(
            Batch.from_data_list(subgraphs if method == "seal" else list(map(as_line_graph, subgraphs))).to(device)
        ).cpu()
        times.append(time.perf_counter())
    count = (len(times) - 2) * BATCH  # The first batch warms up.
    return count / (times[-1] - times[1]), count
