"""Laplacian eigenvectors as positional encodings of edges and nodes."""

from __future__ import annotations

import numpy as np
from torch import Tensor

from dgl_slr._errors import one_of, whole_number
from dgl_slr.encodings.eigensolver.laplacian import Laplacian
from dgl_slr.encodings.eigensolver.solver import lowest_eigenpairs
from dgl_slr.encodings.weighted import (
    check_per,
    edge_weights,
    gather_rows,
    output_edges,
    positions_among,
    weighted_links,
)
from dgl_slr.graph.edges import DGLGraph, edge_array
from dgl_slr.graph.keys import first_edges
from dgl_slr.graph.line import adjoint_edges
from dgl_slr.graph.links import Links

EDGE_LAPLACIANS = ("adjoint", "hyper")


def edge_lap_pe(
    graph: DGLGraph,
    k: int,
    kind: str = "adjoint",
    *,
    per: str = "edge",
    directed: bool = False,
    eweight_name: str | None = None,
    return_eigval: bool = False,
) -> Tensor | tuple[Tensor, Tensor]:
    """Compute the k lowest non-trivial eigenvectors of a Laplacian of the line graph, with a row for each edge.

    Each connected component is encoded on its own, and padded with zeros if it has fewer than k such eigenvectors. A
    link's directions and repeats share a row, and a loop's row is zero. Repeated calls give the same signs.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them.
    k : int
        The number of eigenvectors.
    kind : {"adjoint", "hyper"}, default "adjoint"
        The Laplacian. With the line graph's adjacency A and degrees D, "adjoint" is I - D^-1/2 A D^-1/2, and "hyper" is
        the dual hypergraph's D - A.
    per : {"edge", "link"}, default "edge"
        What gets a row. The links are the nodes of `line_graph(graph)`, and the rows that `nn.LineGINConv` takes.
    directed : bool, default False
        Give each edge its own row, and make two edges adjacent if either follows the other in `adjoint_graph`. This
        builds that graph, which the undirected form never does.
    eweight_name : str, optional
        An edge feature of weights, which makes A[e, f] = √(w_e w_f). A link has the mean weight of its edges, and one
        of weight zero is absent. By default, every weight is 1.
    return_eigval : bool, default False
        Whether to return the eigenvalues too.

    Returns
    -------
    encoding : Tensor [edges or links, k] of float32
        On the graph's device. Each column has unit length over the links of each component.
    eigval : Tensor [edges or links, k] of float32
        Only with `return_eigval`. Each row holds the eigenvalues of that edge's component, in ascending order.

    Raises
    ------
    ConvergenceError
        If no solver reached the stated accuracy.
    GraphTooLargeError
        If, with `directed`, the adjoint graph would not fit in memory.

    Examples
    --------
    The lowest eigenvector of a path runs from one end to the other.

    >>> import dgl_slr as slr
    >>> import dgl
    >>> path = dgl.graph(([0, 1, 2, 3], [1, 2, 3, 4]))
    >>> encoding, eigval = slr.edge_lap_pe(path, k=2, return_eigval=True)
    >>> encoding[:, 0]
    tensor([ 0.5774, 0.4082, -0.4082, -0.5774])
    >>> eigval[0]
    tensor([0.5000, 1.5000])
    """
    one_of("kind", kind, EDGE_LAPLACIANS)
    k = whole_number("k", k)
    check_per(per, directed=directed)
    edges = output_edges(graph, per)
    normalized = kind == "adjoint"
    if directed:
        laplacian, row_of_edge = _adjoint_laplacian(graph, eweight_name, normalized)
    else:
        links, weight, row_of_edge = weighted_links(graph, eweight_name)
        laplacian = Laplacian.of_line_graph(links, weight, normalized)
    return _encode(graph, laplacian, k, rows=row_of_edge[edges], return_eigval=return_eigval)


def lap_pe(
    graph: DGLGraph, k: int, *, eweight_name: str | None = None, return_eigval: bool = False
) -> Tensor | tuple[Tensor, Tensor]:
    """Compute the k lowest non-trivial eigenvectors of the graph's own Laplacian I - D^-1/2 A D^-1/2.

    Each connected component is encoded on its own, and padded with zeros if it has fewer than k such eigenvectors. An
    isolated node's row is zero. Repeated calls give the same signs.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them. It is taken as undirected, without loops and repeats.
    k : int
        The number of eigenvectors.
    eweight_name : str, optional
        An edge feature of weights. A link has the mean weight of its edges, and one of weight zero is absent. By
        default, every weight is 1.
    return_eigval : bool, default False
        Whether to return the eigenvalues too.

    Returns
    -------
    encoding : Tensor [nodes, k] of float32
        On the graph's device. Each column has unit length over each component.
    eigval : Tensor [nodes, k] of float32
        Only with `return_eigval`. Each row holds the eigenvalues of that node's component, in ascending order.

    Raises
    ------
    ConvergenceError
        If no solver reached the stated accuracy.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import dgl
    >>> path = dgl.graph(([0, 1, 2], [1, 2, 3]))
    >>> slr.lap_pe(path, k=2)[:, 0]
    tensor([ 0.5774, 0.4082, -0.4082, -0.5774])
    """
    links, weight, _ = weighted_links(graph, eweight_name)
    k = whole_number("k", k)
    laplacian = Laplacian.of_graph(links, weight, normalized=True)
    return _encode(graph, laplacian, k, rows=np.arange(links.num_nodes), return_eigval=return_eigval)


def _adjoint_laplacian(graph: DGLGraph, eweight_name: str | None, normalized: bool) -> tuple[Laplacian, np.ndarray]:
    """The Laplacian of the adjoint graph made undirected, and each edge's row in it, or -1."""
    edges = edge_array(graph)
    weight = edge_weights(graph, eweight_name)
    is_kept = (edges[:, 0] != edges[:, 1]) & (weight > 0)
    num_kept = int(is_kept.sum())

    steps = np.stack(adjoint_edges(edges[is_kept], graph.num_nodes(), backtracking=True), axis=1)
    adjoint = Links(num_kept, steps[first_edges(steps, num_kept)])
    step_weight = np.sqrt(weight[is_kept])[adjoint.ends].prod(axis=1)
    return Laplacian.of_graph(adjoint, step_weight, normalized), positions_among(is_kept)


def _encode(
    graph: DGLGraph, laplacian: Laplacian, k: int, rows: np.ndarray, return_eigval: bool
) -> Tensor | tuple[Tensor, Tensor]:
    """Solve for the eigenpairs, and pick these rows of them on the graph's device."""
    values, vectors = lowest_eigenpairs(laplacian, k)
    encoding = gather_rows(vectors, rows, graph.device)
    if return_eigval:
        return encoding, gather_rows(values, rows, graph.device)
    return encoding
