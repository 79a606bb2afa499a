"""Return probabilities of the random walk on the line graph.

With the line graph's adjacency A and degrees D, the walk is back after t steps with the probabilities diag(Sᵗ), where
S = D^-1/2 A D^-1/2. For *probes* r whose outer products sum to the identity, diag(Sⁱ⁺ʲ) = Σ (Sⁱ r) ⊙ (Sʲ r). One
product with S therefore gives two more steps. Unit vectors as probes give exact values, and random signs an estimate.
"""

from __future__ import annotations

import math

import numpy as np
from torch import Tensor

from dgl_slr._errors import whole_number
from dgl_slr._kernels import Array, aligned_zeros, in_threads, kernel
from dgl_slr._vectors import load, store, total
from dgl_slr.encodings.components import component_stacks
from dgl_slr.encodings.eigensolver.laplacian import Laplacian
from dgl_slr.encodings.weighted import gather_rows, output_edges, weighted_links
from dgl_slr.graph.edges import DGLGraph

EXACT_LINKS = 8192  # By default, a component of up to this many links gets a probe for each link.
SAMPLES = 1024  # The default number of random probes in a larger one.

_PROBES_PER_BLOCK = 32  # This many probes share each sparse product, and one seed.
_MIN_BLOCKS_PER_THREAD = 8


def edge_rw_pe(
    graph: DGLGraph, k: int, *, per: str = "edge", eweight_name: str | None = None, samples: int | None = None
) -> Tensor:
    """Compute, for each edge, the probabilities that a random walk on the line graph is back after 1 to k steps.

    They are functions of the `adjoint` eigenpairs of `edge_lap_pe`, but depend on no sign or basis. A link's directions
    and repeats share a row, and a loop's row is zero. The line graph is not built.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them. It is taken as undirected.
    k : int
        The length of the longest walk.
    per : {"edge", "link"}, default "edge"
        What gets a row. The links are the nodes of `line_graph(graph)`, and the rows that `nn.LineGINConv` takes.
    eweight_name : str, optional
        An edge feature of weights. A step from link e to link f then has the weight √(w_e w_f). A link has the mean
        weight of its edges, and one of weight zero is absent. By default, every weight is 1.
    samples : int, optional
        A component of more links than this is estimated from this many random probes. The standard error is at most
        √(2 / samples) times the value, or at an odd step, times the geometric mean of the steps before and after. By
        default, components of up to 8,192 links are exact, and larger ones take 1,024.

    Returns
    -------
    Tensor [edges or links, k] of float32
        On the graph's device. Column t - 1 is for t steps, so the first column is zero.

    Examples
    --------
    The line graph of a triangle is a triangle.

    >>> import dgl_slr as slr
    >>> import dgl
    >>> slr.edge_rw_pe(dgl.graph(([0, 1, 2], [1, 2, 0])), k=3)[0]
    tensor([0.0000, 0.5000, 0.2500])
    """
    k = whole_number("k", k)
    if samples is None:
        max_exact_links = EXACT_LINKS
        samples = SAMPLES
    else:
        samples = whole_number("samples", samples)
        max_exact_links = samples
    edges = output_edges(graph, per)
    links, weight, link_of_edge = weighted_links(graph, eweight_name)
    laplacian = Laplacian.of_line_graph(links, weight, normalized=True)

    probabilities = np.zeros((len(links), k))
    for members in component_stacks(laplacian.component, max_exact_links):
        size = members.shape[1]
        link_ids = members.ravel()
        random_probes = samples if size > max_exact_links else None
        probabilities[link_ids] = _return_probabilities(laplacian.restricted(link_ids), size, k, random_probes)
    return gather_rows(probabilities.clip(0, 1), link_of_edge[edges], graph.device)


def _return_probabilities(laplacian: Laplacian, size: int, k: int, samples: int | None) -> np.ndarray:
    """The probabilities [rows, k] for a normalised line-graph Laplacian whose components have `size` rows each.

    With `samples`, there is one component and that many random probes. Without, probe i is the i-th unit vector of all
    components at once, which is safe since no walk leaves its component.
    """
    # S = I - L = factor factorᵀ - (diagonal - 1).
    factor = laplacian.sparse_part
    ends = factor.indices.astype(np.uint32).reshape(-1, 2)
    entries = factor.data.astype(np.float32).reshape(-1, 2)
    excess_diagonal = (laplacian.diagonal - 1).astype(np.float32)
    position_in_component = np.arange(len(laplacian))[:, None] % size
    num_probes = size if samples is None else samples

    def probes_of(block: int) -> np.ndarray:
        first_probe = block * _PROBES_PER_BLOCK
        probe_ids = np.arange(first_probe, min(first_probe + _PROBES_PER_BLOCK, num_probes))
        if samples is None:
            return (position_in_component == probe_ids).astype(np.float32)
        signs = np.random.default_rng(block).integers(2, size=(size, len(probe_ids)), dtype=np.int8) * 2 - 1
        return signs * np.float32(samples**-0.5)

    def sum_over_blocks(first: int, stop: int) -> np.ndarray:
        # Row t - 1 is for t steps. Steps come in twos, so an odd k fills a spare row.
        sums = np.zeros((k + k % 2, len(laplacian)))
        probes = aligned_zeros((len(laplacian), _PROBES_PER_BLOCK))
        at_nodes = aligned_zeros((2, factor.shape[1], _PROBES_PER_BLOCK))
        for block in range(first, stop):
            own_probes = probes_of(block)
            probes[:, : own_probes.shape[1]] = own_probes
            probes[:, own_probes.shape[1] :] = 0
            _add_returns(ends, entries, excess_diagonal, probes, at_nodes, sums)
        return sums

    num_blocks = math.ceil(num_probes / _PROBES_PER_BLOCK)
    parts = in_threads(sum_over_blocks, num_blocks, _MIN_BLOCKS_PER_THREAD)
    probabilities = np.sum(parts, axis=0)[:k].T
    probabilities[:, 0] = 0  # The line graph has no loops, so anything here is noise.
    return probabilities


@kernel
def _add_returns(
    ends: Array, entries: Array, excess_diagonal: Array, probes: Array, at_nodes: Array, sums: Array
) -> None:
    """Add what one block of `probes` [rows, 32], which is overwritten, gives to `sums` [steps, rows].

    Each row of the factor has two `entries`, in the columns `ends`. `at_nodes` [2, nodes, 32] is room for factorᵀ times
    the probes, before a sweep and after it.
    """
    width = _PROBES_PER_BLOCK
    at_nodes[0].fill(0)
    for row in range(len(ends)):
        _spread(load(probes, row * width, _PROBES_PER_BLOCK), ends, entries, row, at_nodes[0])
    for sweep in range(len(sums) // 2):
        current = at_nodes[sweep % 2]
        following = at_nodes[1 - sweep % 2]
        following.fill(0)
        for row in range(len(ends)):
            before = load(probes, row * width, _PROBES_PER_BLOCK)
            after = load(current, ends[row, 0] * width, _PROBES_PER_BLOCK) * entries[row, 0]
            after += load(current, ends[row, 1] * width, _PROBES_PER_BLOCK) * entries[row, 1]
            after = after - before * excess_diagonal[row]
            sums[2 * sweep, row] += total(before * after)
            sums[2 * sweep + 1, row] += total(after * after)
            store(probes, row * width, after)
            _spread(after, ends, entries, row, following)


@kernel
def _spread(values: Array, ends: Array, entries: Array, row: int, at_nodes: Array) -> None:
    """Add to `at_nodes` what one row of the probes, the vector `values`, gives to factorᵀ times the probes."""
    for end in range(2):
        place = ends[row, end] * _PROBES_PER_BLOCK
        store(at_nodes, place, load(at_nodes, place, _PROBES_PER_BLOCK) + values * entries[row, end])
