"""Sixteen edge eigenvectors of a graph's largest component, beside PyG and scipy, on one thread.

The peers' times include building the line graph with scipy. PyG has only the `adjoint` Laplacian; `hyper` is
compared with scipy's `eigsh` on the explicit matrix, at a tolerance like ours. --molecules times 1,000 ZINC
molecules instead. With --alone only ours runs, on two threads, with its peak memory. --lobpcg compares our block
iteration with scipy's, from the same start, under the same preconditioner and to the same residual.
"""

from __future__ import annotations

import time
import warnings

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh, lobpcg

import dgl_slr as slr
from benchmarks import common
from dgl_slr._dgl import import_dgl
from dgl_slr.encodings.eigensolver.block import EigenBlock, residual_tolerance
from dgl_slr.encodings.eigensolver.chebyshev import Chebyshev
from dgl_slr.encodings.eigensolver.laplacian import LANES, Laplacian
from dgl_slr.graph.edges import as_links
from dgl_slr.graph.links import Links

K = 16
BLOCK_WIDTH = 24  # What `edge_lap_pe` takes for this K.
MOLECULE_K = 8
REPEATS = 3


def line_adjacency(links: Links) -> sp.csr_array:
    """The line graph's adjacency matrix, from the link-by-node incidence matrix."""
    ones = np.ones(2 * len(links))
    row_start = np.arange(0, 2 * len(links) + 1, 2)
    incidence = sp.csr_array((ones, links.ends.ravel(), row_start), shape=(len(links), links.num_nodes))
    return sp.csr_array(incidence @ incidence.T - 2 * sp.identity(len(links)))


def by_pyg(links: Links, k: int) -> None:
    from torch_geometric.data import Data
    from torch_geometric.transforms import AddLaplacianEigenvectorPE

    edges = torch.from_numpy(np.stack(line_adjacency(links).nonzero())).long()
    transform = AddLaplacianEigenvectorPE(min(k, len(links) - 1), is_undirected=True)
    transform(Data(edge_index=edges, num_nodes=len(links)))


def by_scipy(links: Links, k: int) -> None:
    eigsh(laplacian(line_adjacency(links)).tocsr(), k + 1, which="SA", tol=1e-4)


def largest_component(links: Links) -> Links:
    largest = np.bincount(links.component).argmax()
    return links[links.component[links.ends[:, 0]] == largest]


def compare(name: str) -> common.Row:
    links = largest_component(common.network(name).links)

    def our_seconds(laplacian_name: str) -> float:
        # Each call gets a new DGLGraph, on which nothing is cached.
        return common.seconds(lambda: slr.edge_lap_pe(slr.Network(links).graph, K, kind=laplacian_name), REPEATS)

    row: common.Row = {"graph": name, "links": len(links)}
    row["adjoint, s"] = our_seconds("adjoint")
    _, row["PyG, s"] = common.timed(lambda: by_pyg(links, K))
    row["hyper, s"] = our_seconds("hyper")
    _, row["scipy, s"] = common.timed(lambda: by_scipy(links, K))
    return row


def by_lobpcg(matrix: Laplacian, polynomial: Chebyshev, start: np.ndarray, tolerance: float, degree: int) -> np.ndarray:
    """The lowest K eigenvalues. scipy does not pass them to a preconditioner, so the polynomial has no shifts."""

    def precondition(residuals: np.ndarray) -> np.ndarray:
        width = residuals.shape[1]
        padded = np.pad(residuals, [(0, 0), (0, -width % LANES)])
        return polynomial(padded, np.zeros(padded.shape[1]), degree)[:, :width]

    def multiply(vectors: np.ndarray) -> np.ndarray:
        return matrix @ np.ascontiguousarray(vectors)

    trivial = matrix.null_vector[:, None]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The caller checks the values.
        values, _ = lobpcg(multiply, start.copy(), M=precondition, Y=trivial, tol=tolerance, maxiter=150, largest=False)
    return np.sort(values)[:K]


def against_lobpcg(name: str) -> common.Row:
    """CPU seconds for the `adjoint` vectors. scipy gets the best of two block widths and two polynomial degrees."""
    links = largest_component(common.network(name).links)
    matrix = Laplacian.of_line_graph(links, np.ones(len(links)), normalized=True).restricted(np.arange(len(links)))
    polynomial = Chebyshev(matrix)
    start = polynomial.smooth_noise(BLOCK_WIDTH)

    began = time.process_time()
    block = EigenBlock(matrix, K, start.copy())
    assert block.improve(polynomial)
    ours = time.process_time() - began

    tolerance = residual_tolerance(block.values[K - 1], matrix.diagonal.max())
    our_degree = polynomial.degree(block.values[-1])
    theirs = []
    for width in (K, BLOCK_WIDTH):
        for degree in (our_degree // 2, our_degree):
            began = time.process_time()
            values = by_lobpcg(matrix, polynomial, start[:, :width], float(tolerance), degree)
            if np.allclose(values, block.values[:K], rtol=1e-3, atol=0):
                theirs.append(time.process_time() - began)
    best = min(theirs, default=np.nan)
    return {"graph": name, "links": len(links), "ours, s": ours, "lobpcg, s": best, "ratio": best / ours}


def molecules() -> common.Row:
    dgl = import_dgl()
    batch, _ = slr.datasets.load_zinc("test")
    graphs = dgl.unbatch(batch)
    fresh_batches = [dgl.batch(graphs) for _ in range(1 + REPEATS)]  # One for each call, the warm-up included.
    all_links = [as_links(graph) for graph in graphs]
    transform = slr.transforms.EdgeLapPE(MOLECULE_K)
    seconds = {
        "one batch": common.seconds(lambda: slr.edge_lap_pe(fresh_batches.pop(), MOLECULE_K), REPEATS),
        "encode_dataset": common.seconds(lambda: slr.transforms.encode_dataset(graphs, transform), REPEATS),
        "one by one": common.seconds(lambda: [slr.edge_lap_pe(graph, MOLECULE_K) for graph in graphs], repeats=1),
        "PyG": common.seconds(lambda: [by_pyg(links, MOLECULE_K) for links in all_links], repeats=1),
    }
    return {f"{route}, ms": 1e3 * value for route, value in seconds.items()}


def alone(name: str) -> common.Row:
    common.use_threads(2)
    graph = common.network(name).graph
    _, seconds = common.timed(lambda: slr.edge_lap_pe(graph, K))
    return {
        "graph": common.short_name(name),
        "links": graph.num_edges() // 2,
        "adjoint, s": seconds,
        "peak GB": common.peak_gigabytes(),
    }


def main() -> None:
    parser = common.parser(__doc__, "encodings", ["EML", "Power", "YST", "GRQ"])
    parser.add_argument("--alone", action="store_true")
    parser.add_argument("--molecules", action="store_true")
    parser.add_argument("--lobpcg", action="store_true")
    options = parser.parse_args()
    common.use_threads(1)
    if options.alone:
        rows = [common.in_own_process(alone, name) for name in options.graphs]
        common.report(rows, common.variant(options.output, "alone"))
    elif options.lobpcg:
        common.report([against_lobpcg(name) for name in options.graphs], common.variant(options.output, "lobpcg"))
    elif options.molecules:
        common.report([molecules()], common.variant(options.output, "molecules"))
    else:
        by_pyg(Links(4, np.array([(0, 1), (1, 2), (2, 3)])), k=1)  # This imports PyG outside the timing.
        common.report([compare(name) for name in options.graphs], options.output)


if __name__ == "__main__":
    main()
