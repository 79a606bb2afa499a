"""Building the line graph, and one GIN layer on it (width 64, forward and backward), beside DGL and PyG.

One thread. DGL's layer gets the line graph ready built.
"""

from __future__ import annotations

import torch

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl


def compare(name: str) -> common.Row:
    from torch_geometric.data import Data
    from torch_geometric.transforms import LineGraph

    dgl, links = import_dgl(), common.network(name).links
    graph = slr.Network(links).graph
    line, inner = slr.line_graph(graph), torch.nn.Linear(64, 64)
    x = torch.randn(len(links), 64, requires_grad=True)
    ours, theirs = slr.nn.LineGINConv(inner), dgl.nn.GINConv(inner)
    data = Data(edge_index=torch.stack(graph.edges()), num_nodes=links.num_nodes)
    runs = {
        "build": (lambda: slr.line_graph(slr.Network(links).graph), 3),
        "DGL build": (lambda: dgl.line_graph(graph, backtracking=False), 1),
        "PyG build": (lambda: LineGraph()(data), 1),
        "layer": (lambda: ours(graph, x).sum().backward(), 9),
        "DGL layer": (lambda: theirs(line, x).sum().backward(), 9),
    }
    times = {f"{what}, ms": 1e3 * common.seconds(*run) for what, run in runs.items()}
    return {"graph": name, "line-graph edges": line.num_edges(), **times}


def main() -> None:
    options = common.parser(__doc__, "line_graph", ["USAir", "KHN", "HPD"]).parse_args()
    common.use_threads(1)
    common.report([compare(name) for name in options.graphs], options.output)


if __name__ == "__main__":
    main()
