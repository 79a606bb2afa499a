"""One training step of SLRGNN with GIN, beside the same weights in DGL's and PyG's GINConv, on one thread.

The peers get the line graph, with the negatives inserted, ready built. Ours inserts them within the step.
With --alone, only ours is run: a whole default fit, with its peak memory.
"""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl
from dgl_slr.graph.links import Links

IN_FEATS = 3
REPEATS = {"ours": 7, "DGL": 7, "PyG": 1}  # PyG's step is too slow to repeat.

Layer = Callable[[Tensor], Tensor]  # From the link states to the next ones.


def dgl_layers(net: slr.nn.SLRGNN, line_graph: Any) -> list[Layer]:
    convs = [import_dgl().nn.GINConv(layer.apply_func, learn_eps=True) for layer in net.layers]
    return [functools.partial(conv, line_graph) for conv in convs]


def pyg_layers(net: slr.nn.SLRGNN, line_graph: Any) -> list[Layer]:
    from torch_geometric.nn import GINConv

    # PyG's quickest input is a CSR matrix.
    edges = torch.stack(line_graph.edges())
    adjacency = torch.sparse_coo_tensor(edges, torch.ones(edges.shape[1]), check_invariants=False).to_sparse_csr()
    convs = [GINConv(layer.apply_func, train_eps=True) for layer in net.layers]
    return [functools.partial(conv, edge_index=adjacency) for conv in convs]


def compare(name: str) -> common.Row:
    network = common.network(name)
    links = network.links
    negatives = network.pair_numbers(slr.sample_negatives(network, len(links), hops=4))
    pairs = np.concatenate([links.ends, negatives])
    u, v = torch.tensor(pairs.T.copy())
    labels = (torch.arange(len(pairs)) < len(links)).float()
    feat = torch.randn(links.num_nodes, IN_FEATS)
    line_graph = slr.line_graph(slr.Network(Links(links.num_nodes, pairs)).graph.int())

    net = slr.nn.SLRGNN(IN_FEATS)
    optimizer = torch.optim.Adam(net.parameters(), lr=0.0)  # It does its work, and all routes keep the same weights.

    def logits_through(layers: list[Layer]) -> Tensor:
        nodes = net.node_mlp(feat)
        states = nodes.index_select(0, u) + nodes.index_select(0, v)
        for layer in layers:
            states = layer(states)
        return net.classifier(states).squeeze(1)

    def training_step(forward: Callable[[], Tensor]) -> None:
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(forward(), labels).backward()
        optimizer.step()

    routes = {
        "ours": functools.partial(net, network.graph, feat, pairs),
        "DGL": functools.partial(logits_through, dgl_layers(net, line_graph)),
        "PyG": functools.partial(logits_through, pyg_layers(net, line_graph)),
    }
    for forward in routes.values():
        torch.testing.assert_close(forward(), routes["ours"](), atol=0.02, rtol=0.02)

    row: common.Row = {"graph": name, "line-graph edges": line_graph.num_edges()}
    for route, forward in routes.items():
        row[f"{route}, s"] = common.seconds(functools.partial(training_step, forward), REPEATS[route])
    row["speed-up"] = min(row["DGL, s"], row["PyG, s"]) / row["ours, s"]
    return row


def fit_alone(name: str) -> common.Row:
    network = common.network(name)
    slr.make_predictor("slrgnn", device="cpu").fit(network)
    return {
        "graph": common.short_name(name),
        "links": network.num_links,
        "line-graph links": network.links.num_line_edges // 2,
        "peak GB": common.peak_gigabytes(),
    }


def main() -> None:
    parser = common.parser(__doc__, "slrgnn_step", ["ADV", "LDG", "ZWL"])
    parser.add_argument("--alone", action="store_true")
    options = parser.parse_args()
    if options.alone:
        rows = [common.in_own_process(fit_alone, name) for name in options.graphs]
        common.report(rows, common.variant(options.output, "alone"))
        return
    common.use_threads(1)
    warnings.filterwarnings("ignore", "Sparse CSR")
    table = common.report([compare(name) for name in options.graphs], options.output)
    geometric_mean = np.exp(np.log(table["speed-up"]).mean())
    print(f"Geometric mean: {geometric_mean:.1f}x")


if __name__ == "__main__":
    main()
