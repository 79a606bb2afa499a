"""One training step of SLRGNN with GIN, beside the same weights in DGL's and PyG's GINConv, on one thread.

The peers get the line graph, with the negatives inserted, ready built. Ours inserts them within the step.
With --alone, only ours is run: a whole default fit, with its peak memory.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl
from dgl_slr.graph.links import Links


def compare(name: str) -> common.Row:
    from torch_geometric.nn import GINConv

    network = common.network(name)
    links, graph = network.links, network.graph
    pairs = np.concatenate([links.ends, network.pair_numbers(slr.sample_negatives(network, len(links), hops=4))])
    labels, x = (torch.arange(len(pairs)) < len(links)).float(), torch.randn(links.num_nodes, 3)
    net, (u, v) = slr.nn.SLRGNN(3), torch.tensor(pairs.T.copy())
    optimizer = torch.optim.Adam(net.parameters(), 0.0)
    line = slr.line_graph(slr.Network(Links(links.num_nodes, pairs)).graph.int())
    source, target = line.edges()
    # PyG's quickest input is a CSR matrix.
    matrix = torch.sparse_coo_tensor(
        torch.stack([source, target]), torch.ones(len(source)), check_invariants=False
    ).to_sparse_csr()
    in_dgl = [import_dgl().nn.GINConv(layer.apply_func, learn_eps=True) for layer in net.layers]
    in_pyg = [GINConv(layer.apply_func, train_eps=True) for layer in net.layers]

    def explicit(layers: list[Callable[[Tensor], Tensor]]) -> Tensor:
        nodes = net.node_mlp(x)
        state = nodes.index_select(0, u) + nodes.index_select(0, v)
        for layer in layers:
            state = layer(state)
        return net.classifier(state).squeeze(1)

    def step(forward: Callable[[], Tensor]) -> None:
        optimizer.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(forward(), labels).backward()
        optimizer.step()

    routes = {
        "ours": lambda: net(graph, x, pairs),
        "DGL": lambda: explicit([lambda h, conv=conv: conv(line, h) for conv in in_dgl]),
        "PyG": lambda: explicit([lambda h, conv=conv: conv(h, matrix) for conv in in_pyg]),
    }
    for forward in routes.values():
        torch.testing.assert_close(forward(), routes["ours"](), atol=0.02, rtol=0.02)
    times = {
        route: common.seconds(lambda f=forward: step(f), 1 if route == "PyG" else 7)
        for route, forward in routes.items()
    }
    return {
        "graph": name,
        "line-graph edges": line.num_edges(),
        **{f"{route}, s": value for route, value in times.items()},
        "speed-up": min(times["DGL"], times["PyG"]) / times["ours"],
    }


def fit_alone(name: str) -> common.Row:
    network = common.network(name)
    model = slr.make_predictor("slrgnn", device="cpu").fit(network)
    return {
        "graph": common.short_name(name),
        "links": network.num_links,
        "line-graph links": network.links.num_line_edges // 2,
        "peak GB": common.peak_gigabytes(),
        "validation AUC": 100 * model.history.filter(like="val_auc").max(axis=None),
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
    print(f"Geometric mean: {np.exp(np.log(table['speed-up']).mean()):.1f}x")


if __name__ == "__main__":
    main()
