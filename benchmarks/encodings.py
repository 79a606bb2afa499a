"""Sixteen edge eigenvectors of a graph's largest component, beside PyG and scipy, on one thread.

The peers' times include building the line graph with scipy. PyG has only the `adjoint` Laplacian; `hyper` is
compared with scipy's `eigsh` on the explicit matrix, at a tolerance like ours. --molecules times 1,000 ZINC
molecules instead. With --alone only ours runs, on two threads, with its peak memory.
"""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl
from dgl_slr.graph.edges import as_links
from dgl_slr.graph.links import Links

K = 16


def line_adjacency(links: Links) -> sp.csr_array:
    layout = np.ones(2 * len(links)), links.ends.ravel(), np.arange(0, 2 * len(links) + 1, 2)
    incidence = sp.csr_array(layout, (len(links), links.num_nodes))
    return sp.csr_array(incidence @ incidence.T - 2 * sp.identity(len(links)))


def by_pyg(links: Links, k: int) -> None:
    from torch_geometric.data import Data
    from torch_geometric.transforms import AddLaplacianEigenvectorPE

    edges = torch.from_numpy(np.stack(line_adjacency(links).nonzero())).long()
    AddLaplacianEigenvectorPE(min(k, len(links) - 1), is_undirected=True)(Data(edge_index=edges, num_nodes=len(links)))


def compare(name: str) -> common.Row:
    links = common.network(name).links
    links = links[links.component[links.ends[:, 0]] == np.bincount(links.component).argmax()]
    row: common.Row = {"graph": name, "links": len(links)}
    row["adjoint, s"] = common.seconds(lambda: slr.edge_lap_pe(slr.Network(links).graph, K), 3)
    row["PyG, s"] = common.timed(lambda: by_pyg(links, K))[1]
    row["hyper, s"] = common.seconds(lambda: slr.edge_lap_pe(slr.Network(links).graph, K, "hyper"), 3)
    row["scipy, s"] = common.timed(
        lambda: eigsh(laplacian(line_adjacency(links)).tocsr(), K + 1, which="SA", tol=1e-4)
    )[1]
    return row


def molecules() -> common.Row:
    graphs = import_dgl().unbatch(slr.datasets.load_zinc("test")[0])
    batches, links = [import_dgl().batch(graphs) for _ in range(4)], list(map(as_links, graphs))
    return {
        "one batch, ms": 1e3 * common.seconds(lambda: slr.edge_lap_pe(batches.pop(), 8), 3),
        "encode_dataset, ms": 1e3
        * common.seconds(lambda: slr.transforms.encode_dataset(graphs, slr.transforms.EdgeLapPE(8)), 3),
        "one by one, ms": 1e3 * common.seconds(lambda: [slr.edge_lap_pe(graph, 8) for graph in graphs], 1),
        "PyG, ms": 1e3 * common.seconds(lambda: [by_pyg(each, 8) for each in links], 1),
    }


def alone(name: str) -> common.Row:
    common.use_threads(2)
    graph = common.network(name).graph
    took = common.timed(lambda: slr.edge_lap_pe(graph, K))[1]
    return {
        "graph": common.short_name(name),
        "links": graph.num_edges() // 2,
        "adjoint, s": took,
        "peak GB": common.peak_gigabytes(),
    }


def main() -> None:
    parser = common.parser(__doc__, "encodings", ["EML", "Power", "YST", "GRQ"])
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--molecules", action="store_true")
    options = parser.parse_args()
    common.use_threads(1)
    if options.alone:
        common.report(
            [common.in_own_process(alone, name) for name in options.graphs], common.variant(options.output, "alone")
        )
    elif options.molecules:
        common.report([molecules()], common.variant(options.output, "molecules"))
    else:
        by_pyg(Links(4, np.array([(0, 1), (1, 2), (2, 3)])), 1)  # Imports PyG outside the timing.
        common.report([compare(name) for name in options.graphs], options.output)


if __name__ == "__main__":
    main()
