"""The effective resistance between the two ends of each link."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import scipy.sparse as sp
from torch import Tensor

from dgl_slr._errors import whole_number
from dgl_slr._kernels import in_threads
from dgl_slr.encodings.circuit import SAMPLES_AT_ONCE, Circuit
from dgl_slr.encodings.components import component_stacks
from dgl_slr.encodings.eigensolver.laplacian import Laplacian
from dgl_slr.encodings.inverse import grounded_inverses
from dgl_slr.encodings.weighted import gather_rows, output_edges, weighted_links
from dgl_slr.graph.edges import DGLGraph
from dgl_slr.graph.links import Links

EXACT_NODES = 4096  # By default, a component of up to this many nodes is inverted as a dense matrix.
SAMPLES = 256  # The default number of random currents in a larger one.


def edge_resistance(
    graph: DGLGraph, *, per: str = "edge", eweight_name: str | None = None, samples: int | None = None
) -> Tensor:
    """Compute the effective resistance between the two ends of each edge, with every link as a resistor.

    Without weights, it is the share of spanning trees that hold the link. That is 1 on a bridge, and (c - 1) / c on a
    lone cycle of c links. A link's directions and repeats share a row, and a loop's row is zero.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them. It is taken as undirected.
    per : {"edge", "link"}, default "edge"
        What gets a row. The links are the nodes of `line_graph(graph)`, and the rows that `nn.LineGINConv` takes.
    eweight_name : str, optional
        An edge feature of weights, which act as conductances. A link has the mean weight of its edges, and one of
        weight zero is absent. By default, every weight is 1.
    samples : int, optional
        Once the bridges are cut, a component of more nodes than this is estimated from this many random currents. The
        relative standard error is at most √(2 / samples). By default, components of up to 4,096 nodes are exact, and
        larger ones take 256.

    Returns
    -------
    Tensor [edges or links, 1] of float32
        On the graph's device.

    Raises
    ------
    ConvergenceError
        If the voltages in a component could not be found accurately.

    Examples
    --------
    A triangle, and a bridge to a fourth node:

    >>> import dgl_slr as slr
    >>> import dgl
    >>> slr.edge_resistance(dgl.graph(([0, 1, 2, 2], [1, 2, 0, 3]))).flatten()
    tensor([0.6667, 0.6667, 0.6667, 1.0000])
    """
    if samples is None:
        max_exact_nodes = EXACT_NODES
        samples = SAMPLES
    else:
        samples = whole_number("samples", samples)
        max_exact_nodes = samples
    edges = output_edges(graph, per)
    links, weight, link_of_edge = weighted_links(graph, eweight_name)

    # All current between a bridge's ends takes the bridge. No other current crosses one, since it could not come back,
    # so the pieces between the bridges are independent.
    resistance = 1 / weight
    on_cycle = np.delete(np.arange(len(links)), _bridges(links))
    resistance[on_cycle] = _resistance_by_component(links[on_cycle], weight[on_cycle], max_exact_nodes, samples)
    return gather_rows(resistance[:, None], link_of_edge[edges], graph.device)


def _bridges(links: Links) -> list[int]:
    """The ids of the links that lie on no cycle."""
    import igraph  # It is slow to import.

    # igraph takes pairs from an iterator several times faster than from an array.
    pairs = zip(*links.ends.T.tolist(), strict=True)
    return igraph.Graph(links.num_nodes, pairs).bridges()


def _resistance_by_component(links: Links, weight: np.ndarray, max_exact_nodes: int, samples: int) -> np.ndarray:
    """The resistance [links] across each link: exact in the small components, and estimated in the large ones."""
    laplacian = Laplacian.of_graph(links, weight, normalized=False)
    # Row u of this matrix lists the links whose first end is u.
    entries = (np.ones(len(links), bool), (links.ends[:, 0], np.arange(len(links))))
    links_from_node = sp.csr_array(entries, shape=(links.num_nodes, len(links)))

    resistance = np.empty(len(links))
    position_in_stack = np.empty(links.num_nodes, np.int64)
    for members in component_stacks(links.component, max_exact_nodes):
        size = members.shape[1]
        link_ids = np.sort(links_from_node[members.ravel()].indices)
        position_in_stack[members.ravel()] = np.arange(members.size)
        component_of_end, local_ends = np.divmod(position_in_stack[links.ends[link_ids]], size)
        if size <= max_exact_nodes:
            resistance[link_ids] = _exact(laplacian.dense(members), component_of_end[:, 0], local_ends)
        else:
            estimate = _estimate(Circuit(size, local_ends, weight[link_ids]), samples)
            # The rest of the graph can only lower the resistance of the link alone.
            resistance[link_ids] = np.minimum(estimate, 1 / weight[link_ids])
    return resistance


def _exact(laplacians: np.ndarray, component: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The resistance across links with these `ends` [links, 2], each in its `component` of a stack of Laplacians."""
    inverse = grounded_inverses(laplacians)
    u, v = ends.T
    return inverse[component, u, u] + inverse[component, v, v] - 2 * inverse[component, u, v]


def _estimate(circuit: Circuit, samples: int) -> np.ndarray:
    """The mean squared voltage across each link under random currents, whose expectation is the link's resistance."""

    def sum_over_blocks(first: int, stop: int) -> np.ndarray:
        total: Any = 0
        for block in range(first, stop):
            block_samples = min(SAMPLES_AT_ONCE, samples - block * SAMPLES_AT_ONCE)
            # Each block has its own seed, so the draws do not depend on the number of threads.
            total += circuit.squared_voltages(block_samples, seed=block)
        return total

    num_blocks = math.ceil(samples / SAMPLES_AT_ONCE)
    return np.sum(in_threads(sum_over_blocks, num_blocks, grain=1), axis=0) / samples
