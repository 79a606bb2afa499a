"""Batches of small graphs with a label each, for `zinc` and `csl`. They are cut from one batched DGLGraph."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._device import send
from dgl_slr._dgl import import_dgl


class Batch(NamedTuple):
    """Some graphs as one batched DGLGraph, with their data by name and their labels."""

    graph: Any
    graph_of_node: Tensor
    nodes: dict[str, Tensor]
    edges: dict[str, Tensor]
    labels: Tensor


class Graphs:
    """A data set from which batches are cut.

    Parameters
    ----------
    graph : DGLGraph
        All graphs as one batch, with both directions of each link. Its `ndata` and `edata` are kept.
    labels : Tensor [graphs]
        What is to be predicted.
    one_way : bool, default False
        Keep only one edge of each link.
    device : torch.device, optional
        Where the data and the labels are kept, by default on the CPU. The graphs themselves always stay there.
    """

    def __init__(
        self, graph: Any, labels: Tensor, *, one_way: bool = False, device: torch.device | None = None
    ) -> None:
        self.labels = labels.to(device)
        self.nodes = {name: values.to(device) for name, values in graph.ndata.items()}
        edges = dict(graph.edata)
        self.ends = torch.stack(graph.edges())
        self.node_counts = graph.batch_num_nodes()
        self.edge_counts = graph.batch_num_edges()
        if one_way:
            is_kept = self.ends[0] < self.ends[1]
            self.ends = self.ends[:, is_kept]
            edges = {name: values[is_kept] for name, values in edges.items()}
            self.edge_counts = self.edge_counts // 2
        self.edges = {name: values.to(device) for name, values in edges.items()}
        self.node_stops = self.node_counts.cumsum(0)
        self.edge_stops = self.edge_counts.cumsum(0)

    def batches(self, graph_ids: np.ndarray, batch_size: int) -> Iterator[Batch]:
        """These graphs in order, in batches of nearly equal size and at most `batch_size`."""
        num_batches = math.ceil(len(graph_ids) / batch_size)
        for chosen in torch.as_tensor(graph_ids).tensor_split(num_batches):
            yield self._batch(chosen)

    def _batch(self, chosen: Tensor) -> Batch:
        node_counts = self.node_counts[chosen]
        edge_counts = self.edge_counts[chosen]
        # A graph's shift leads from the numbers that it has in the batch to those that it has in the data set.
        node_shift = self.node_stops[chosen] - node_counts.cumsum(0)
        edge_shift = self.edge_stops[chosen] - edge_counts.cumsum(0)
        node_ids = torch.arange(node_counts.sum()) + node_shift.repeat_interleave(node_counts)
        edge_ids = torch.arange(edge_counts.sum()) + edge_shift.repeat_interleave(edge_counts)

        source, target = self.ends[:, edge_ids] - node_shift.repeat_interleave(edge_counts)
        graph = import_dgl().graph((source, target), num_nodes=len(node_ids))
        graph.set_batch_num_nodes(node_counts)
        graph.set_batch_num_edges(edge_counts)

        device = self.labels.device
        node_ids = send(node_ids, device)
        edge_ids = send(edge_ids, device)
        return Batch(
            graph,
            graph_of_node=send(torch.repeat_interleave(node_counts), device),
            nodes={name: values[node_ids] for name, values in self.nodes.items()},
            edges={name: values[edge_ids] for name, values in self.edges.items()},
            labels=self.labels[send(chosen, device)],
        )
