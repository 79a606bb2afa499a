"""Training a model that predicts one label for each graph: batches, the loop, and the two networks."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl

TABLE_1 = ("none", "node", "adjoint", "hyper", "node and adjoint", "node and hyper")


class Batch(NamedTuple):
    graph: Any
    owner: Tensor  # [nodes] Each node's graph.
    nodes: dict[str, Tensor]
    edges: dict[str, Tensor]
    labels: Tensor


class Graphs:
    """One batched DGLGraph, from which smaller batches are cut. `one_way` keeps one edge of each link."""

    def __init__(self, graph: Any, labels: Tensor, one_way: bool = False) -> None:
        self.labels, self.nodes = labels, dict(graph.ndata)
        ends = torch.stack(graph.edges())
        kept = ends[0] < ends[1] if one_way else slice(None)
        self.ends, self.edges = ends[:, kept], {name: values[kept] for name, values in graph.edata.items()}
        self.sizes = graph.batch_num_nodes(), graph.batch_num_edges() // (1 + one_way)
        self.stops = [sizes.cumsum(0) for sizes in self.sizes]

    def batches(self, ids: np.ndarray, size: int) -> Iterator[Batch]:
        for chosen in torch.as_tensor(ids).tensor_split(-(-len(ids) // size)):
            sizes = [each[chosen] for each in self.sizes]
            shifts = [stops[chosen] - each.cumsum(0) for stops, each in zip(self.stops, sizes, strict=True)]
            nodes, edges = (
                torch.arange(each.sum()) + shift.repeat_interleave(each)
                for shift, each in zip(shifts, sizes, strict=True)
            )
            graph = import_dgl().graph(
                tuple(self.ends[:, edges] - shifts[0].repeat_interleave(sizes[1])), num_nodes=len(nodes)
            )
            graph.set_batch_num_nodes(sizes[0])
            graph.set_batch_num_edges(sizes[1])
            yield Batch(
                graph,
                torch.repeat_interleave(sizes[0]),
                {name: values[nodes] for name, values in self.nodes.items()},
                {name: values[edges] for name, values in self.edges.items()},
                self.labels[chosen],
            )


def add_eigenvectors(graph: Any, encodings: str, k: int, directed: bool) -> Any:
    """Store the encodings that a name in `TABLE_1` stands for as "PE", scaled to entries of order one."""
    if "node" in encodings:
        graph.ndata["PE"] = slr.lap_pe(graph, k) * 5
    if (kind := encodings.split()[-1]) in ("adjoint", "hyper"):
        graph.edata["PE"] = slr.edge_lap_pe(graph, k, kind, directed=directed) * 7
    return graph


def pooled(batch: Batch, states: Tensor) -> Tensor:
    return states.new_zeros(len(batch.labels), states.shape[1]).index_add_(0, batch.owner, states)


class GATv2(nn.Module):
    """The paper's model: four GATv2 layers, here with batch norm, residuals and a mean over the nodes."""

    def __init__(self, k: int, out_feats: int, width: int = 64, edge_messages: bool = False) -> None:
        super().__init__()
        self.atom, self.node_pe = nn.Embedding(28, width), nn.Linear(k, width, bias=False)
        self.k, self.flip_nodes, self.flip_edges = k, slr.nn.RandomSignFlip("nodes"), slr.nn.RandomSignFlip("edges")
        self.layers = nn.ModuleList(
            slr.nn.EdgeGATv2Conv(width, 4 + k, width // 4, 4, edge_messages=edge_messages) for _ in range(4)
        )
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) for _ in range(4))
        self.head = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, out_feats))

    def forward(self, batch: Batch) -> Tensor:
        graph, x = batch.graph, self.atom(batch.nodes["feat"])
        if "PE" in batch.nodes:
            x = x + self.node_pe(self.flip_nodes(graph, batch.nodes["PE"]))
        encoding = batch.edges.get("invariant", torch.zeros(graph.num_edges(), self.k))
        if "PE" in batch.edges:
            encoding = self.flip_edges(graph, batch.edges["PE"])
        e = torch.cat([torch.eye(4)[batch.edges["feat"]], encoding], dim=1)
        for layer, norm in zip(self.layers, self.norms, strict=True):
            x = x + norm(layer(graph, x, e).flatten(1)).relu_()
        return self.head(pooled(batch, x) / graph.batch_num_nodes()[:, None])


class GIN(nn.Module):
    """Our best model: `EdgeGINConv` layers with residuals, on a graph that holds each link once."""

    def __init__(self, encoding_feats: int, width: int = 64, depth: int = 6) -> None:
        super().__init__()

        def block(inputs: int = width) -> nn.Sequential:
            return nn.Sequential(nn.Linear(inputs, width, bias=False), nn.BatchNorm1d(width), nn.ReLU(True))

        self.atom, self.bond = nn.Embedding(28, width), nn.Embedding(4, width)
        if encoding_feats:
            self.encoding = nn.Sequential(
                nn.BatchNorm1d(encoding_feats), block(encoding_feats), nn.Linear(width, width)
            )
        self.layers = nn.ModuleList(
            slr.nn.EdgeGINConv(
                nn.Sequential(block(), nn.Linear(width, width)), block() if index < depth - 1 else None, undirected=True
            )
            for index in range(depth)
        )
        self.head = nn.Sequential(
            nn.Linear(width, 2 * width), nn.SiLU(), nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, 1)
        )

    def forward(self, batch: Batch) -> Tensor:
        x, e = self.atom(batch.nodes["feat"]), self.bond(batch.edges["feat"])
        if "PE" in batch.edges:
            e = e + self.encoding(batch.edges["PE"])
        for layer in self.layers:
            node_change, edge_change = layer(batch.graph, x, e)
            x, e = x + node_change, e + edge_change
        return self.head(pooled(batch, x) / 20)


Part = tuple[Graphs, np.ndarray]


def train(
    model: nn.Module,
    optimizers: list[torch.optim.Optimizer],
    parts: dict[str, Part],
    loss: Callable[[Tensor, Tensor], Tensor],
    metric: Callable[[Tensor, Tensor], Tensor],
    epochs: int,
    batch_size: int,
    seed: int,
    frozen_share: float = 0,
) -> list[common.Row]:
    """Train with a short warm-up and a linear decay. Returns a row for each epoch; the last has the test figure.

    Nothing is selected: the test graphs are scored once, by the final weights. For the last `frozen_share` of
    the epochs batch norm keeps its statistics, so that the weights adapt to those that scoring will use.
    """
    rng, start, (graphs, ids) = np.random.default_rng(seed), time.process_time(), parts["train"]
    steps = epochs * -(-len(ids) // batch_size)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda step: min((step + 1) / (0.03 * steps), 1 - step / steps))
        for each in optimizers
    ]

    @torch.no_grad()
    def score(part: str) -> float:
        model.eval()
        outputs, labels = zip(
            *((model(batch), batch.labels) for batch in parts[part][0].batches(parts[part][1], 128)), strict=True
        )
        return float(metric(torch.cat(outputs), torch.cat(labels)))

    rows = []
    for epoch in range(1, epochs + 1):
        model.train()
        for module in model.modules():
            if isinstance(module, nn.BatchNorm1d) and epoch > (1 - frozen_share) * epochs:
                module.eval()
        losses = []
        for batch in graphs.batches(rng.permutation(ids), batch_size):
            value = loss(model(batch), batch.labels)
            model.zero_grad()
            value.backward()
            losses.append(value.item())
            for optimizer, schedule in zip(optimizers, schedules, strict=True):
                optimizer.step()
                schedule.step()
        rows.append({"epoch": epoch, "loss": np.mean(losses), **({"val": score("val")} if "val" in parts else {})})
    size = sum(parameter.numel() for parameter in model.parameters())
    rows[-1] |= {"test": score("test"), "parameters": size, "cpu_seconds": time.process_time() - start}
    return rows


def plot_curves(results: pd.DataFrame, path: Path) -> None:
    """Training and validation error by epoch, as the mean over the seeds."""
    from matplotlib.figure import Figure

    figure = Figure((9, 3.4), layout="constrained")
    for axes, column, title in zip(
        figure.subplots(1, 2, sharey=True), ("loss", "val"), ("Training", "Validation"), strict=True
    ):
        curves = results.pivot_table(column, "epoch", "encodings", sort=False)
        axes.plot(curves, label=list(curves))
        axes.set(title=title, xlabel="epoch", ylabel="MAE", ylim=(0, 0.7))
        axes.xaxis.get_major_locator().set_params(integer=True)
        axes.label_outer()
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)
