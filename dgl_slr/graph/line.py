"""Graphs whose nodes are the links or the edges of another: the line graph, adjoint graph and dual hypergraph."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr._dgl import import_dgl
from dgl_slr.graph.edges import DGLGraph, edge_array, graph_links
from dgl_slr.graph.links import Links
from dgl_slr.graph.memory import require_room

# `dgl.line_graph` compares every edge with every other. Above this many edges, a sparse product is quicker.
NATIVE_MAX_EDGES = 400

_BYTES_PER_EDGE = 32  # The peak memory for each edge of a result, with the copies that are made on the way.
_ALTERNATIVE = "nn.LineGINConv, SLR and the undirected encodings work on the line graph without building it."


def line_graph(graph: DGLGraph) -> DGLGraph:
    """Build the undirected line graph: a node for each link, and edges both ways between links that share a node.

    Edge directions are ignored, repeated edges merge into one link, and loops get no node.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them.

    Returns
    -------
    DGLGraph
        Its nodes stand in the order of their links' first edges, and take those edges' features. `ndata[dgl.EID]`
        holds the ids of those edges in `graph`. Its edges are sorted by source and then by target. The batch, the id
        type and the device are those of `graph`.

    Raises
    ------
    GraphTooLargeError
        If its Σ deg (deg - 1) edges would not fit in memory.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> path = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> line = slr.line_graph(path)
    >>> line.num_nodes()
    3
    >>> line.edges()
    (tensor([0, 1, 1, 2]), tensor([1, 0, 2, 1]))
    """
    links, edge_ids = graph_links(graph)
    source, target = line_edges(links)
    return _graph_on_edges(graph, edge_ids, source, target)


def line_edges(links: Links) -> tuple[np.ndarray, np.ndarray]:
    """List the edges of the undirected line graph.

    Parameters
    ----------
    links : Links
        An undirected graph.

    Returns
    -------
    source, target : ndarray [line-graph edges]
        Link ids, sorted by source and then by target. Two links that share a node give an edge in each direction.

    Examples
    --------
    >>> source, target = line_edges(Links(3, np.array([[0, 1], [1, 2]])))
    >>> source.tolist(), target.tolist()
    ([0, 1], [1, 0])
    """
    require_room("The line graph", links.num_line_edges, _BYTES_PER_EDGE, _ALTERNATIVE)
    if 2 * len(links) > NATIVE_MAX_EDGES:
        link_by_node = _indicator_matrix(links.ends, links.num_nodes)
        return _overlapping_rows(link_by_node, link_by_node)

    # Edges i and i + len(links) are the two directions of link i. Two links that share a node give exactly one step
    # from edge to edge in each direction.
    edges = np.concatenate([links.ends, links.ends[:, ::-1]])
    steps = _native_steps(edges, links.num_nodes, backtracking=False)
    source, target = steps % max(len(links), 1)
    order = np.lexsort((target, source))
    return source[order], target[order]


def adjoint_graph(graph: DGLGraph, *, backtracking: bool = True) -> DGLGraph:
    """Build the directed line graph: node i is edge i, and each edge (u, v) leads to every other edge (v, w).

    The structure is that of `dgl.line_graph`, but the time is linear in the size of the result.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them. Repeated edges and loops get nodes of their own.
    backtracking : bool, default True
        Whether (u, v) leads back to (v, u).

    Returns
    -------
    DGLGraph
        Each node has the features of its edge, and that edge's id in `ndata[dgl.EID]`. The batch, the id type and the
        device are those of `graph`.

    Raises
    ------
    GraphTooLargeError
        If the result would not fit in memory.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import dgl
    >>> graph = dgl.graph(([0, 1, 1], [1, 0, 2]))
    >>> slr.adjoint_graph(graph).edges()
    (tensor([0, 0, 1]), tensor([1, 2, 0]))
    >>> slr.adjoint_graph(graph, backtracking=False).edges()
    (tensor([0]), tensor([2]))
    """
    edges = edge_array(graph)
    source, target = adjoint_edges(edges, graph.num_nodes(), backtracking)
    return _graph_on_edges(graph, np.arange(len(edges)), source, target)


def adjoint_edges(edges: np.ndarray, num_nodes: int, backtracking: bool) -> tuple[np.ndarray, np.ndarray]:
    """List the edges of the adjoint graph.

    Parameters
    ----------
    edges : ndarray [edges, 2]
        The tail and the head of each directed edge.
    num_nodes : int
        The number of nodes in the graph.
    backtracking : bool
        Whether (u, v) leads back to (v, u).

    Returns
    -------
    source, target : ndarray [adjoint edges]
        Row numbers of `edges`, sorted by source and then by target. The head of a source is the tail of its target.

    Examples
    --------
    >>> source, target = adjoint_edges(np.array([[0, 1], [1, 2]]), num_nodes=3, backtracking=True)
    >>> source.tolist(), target.tolist()
    ([0], [1])
    """
    out_degree = np.bincount(edges[:, 0], minlength=num_nodes)
    in_degree = np.bincount(edges[:, 1], minlength=num_nodes)
    require_room("The adjoint graph", int(out_degree @ in_degree), _BYTES_PER_EDGE, _ALTERNATIVE)
    if len(edges) <= NATIVE_MAX_EDGES:
        source, target = _native_steps(edges, num_nodes, backtracking)
        return source, target

    edge_by_head = _indicator_matrix(edges[:, 1:], num_nodes)
    edge_by_tail = _indicator_matrix(edges[:, :1], num_nodes)
    source, target = _overlapping_rows(edge_by_head, edge_by_tail)
    if backtracking:
        return source, target
    tail, head = edges.T.astype(np.int32)
    leads_onward = tail[source] != head[target]
    return source[leads_onward], target[leads_onward]


def dual_hypergraph(graph: DGLGraph) -> DGLGraph:
    """Build the dual hypergraph: the links are its vertices, and each node is a hyperedge that holds its links.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph, or a batch of them. Its edges become links as in `line_graph`.

    Returns
    -------
    DGLGraph
        A heterograph with the relations ("link", "in", "node") and ("node", "has", "link"). The node type "link" is
        numbered as in `line_graph`, and has the edge features and `dgl.EID`. The node type "node" has the graph's
        nodes and their features. The batch, the id type and the device are those of `graph`.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> dual = slr.dual_hypergraph(slr.as_network([(0, 1), (1, 2)]).graph)
    >>> dual.num_nodes("link"), dual.num_nodes("node")
    (2, 3)
    >>> dual.successors(1, etype="has")  # The links at node 1.
    tensor([0, 1])
    """
    links, edge_ids = graph_links(graph)
    link = _id_tensor(graph, np.arange(len(links)).repeat(2))
    node = _id_tensor(graph, links.ends.flatten())
    relations = {("link", "in", "node"): (link, node), ("node", "has", "link"): (node, link)}
    dual = import_dgl().heterograph(relations, num_nodes_dict={"link": len(links), "node": links.num_nodes})

    dual.nodes["link"].data.update(_edge_features(graph, edge_ids))
    dual.nodes["node"].data.update({name: values.clone() for name, values in graph.ndata.items()})

    link_counts = links_per_graph(graph)
    node_counts = graph.batch_num_nodes().to(link_counts)
    dual.set_batch_num_nodes({"link": link_counts, "node": node_counts})
    dual.set_batch_num_edges(dict.fromkeys(relations, 2 * link_counts))
    return dual


def links_per_graph(graph: DGLGraph) -> torch.Tensor:
    """Count the links [graphs] of each graph in a batch."""
    return _count_per_graph(graph, graph_links(graph).edge_ids, graph.batch_num_edges())


def _native_steps(edges: np.ndarray, num_nodes: int, backtracking: bool) -> np.ndarray:
    """The edges of `dgl.line_graph`, as an array [2, steps] of row numbers of `edges`."""
    dgl = import_dgl()
    tail, head = torch.from_numpy(edges.T.copy())
    adjoint = dgl.line_graph(dgl.graph((tail, head), num_nodes=num_nodes), backtracking=backtracking)
    return torch.stack(adjoint.edges()).numpy()


def _indicator_matrix(nodes: np.ndarray, num_nodes: int) -> sp.csr_array:
    """A boolean matrix [rows, num_nodes] whose row i is True at the nodes in row i of `nodes`."""
    num_rows, nodes_per_row = nodes.shape
    row_start = np.arange(0, nodes.size + 1, nodes_per_row, dtype=np.int32)
    columns = nodes.ravel().astype(np.int32)
    return sp.csr_array((np.ones(nodes.size, bool), columns, row_start), shape=(num_rows, num_nodes))


def _overlapping_rows(left: sp.csr_array, right: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """All i ≠ j for which row i of `left` and row j of `right` share a column, sorted by i and then by j."""
    # These are the entries of left · rightᵀ. A sparse product has unsorted rows, but transposing one sorts it in
    # linear time, so the transpose is computed first.
    product = (right @ left.T).T.tocsr().tocoo(copy=False)
    off_diagonal = product.row != product.col
    return product.row[off_diagonal], product.col[off_diagonal]


def _id_tensor(graph: DGLGraph, values: np.ndarray) -> torch.Tensor:
    """The values as a tensor of the graph's id type, on its device."""
    return torch.as_tensor(np.ascontiguousarray(values)).to(graph.device, graph.idtype)


def _edge_features(graph: DGLGraph, edge_ids: np.ndarray) -> dict[str, torch.Tensor]:
    """Copies of the features of some edges, and their ids under `dgl.EID`."""
    ids = _id_tensor(graph, edge_ids).clone()  # Without a copy, the caller could overwrite the cached `edge_ids`.
    features = {name: values[ids.long()] for name, values in graph.edata.items()}
    features[import_dgl().EID] = ids
    return features


def _count_per_graph(graph: DGLGraph, sorted_ids: np.ndarray, ids_per_graph: torch.Tensor) -> torch.Tensor:
    """How many of `sorted_ids` belong to each graph of a batch, where each graph owns the next `ids_per_graph` ids."""
    stops = ids_per_graph.cpu().numpy().cumsum().astype(sorted_ids.dtype)
    count_before_stop = np.searchsorted(sorted_ids, stops)
    return _id_tensor(graph, np.diff(count_before_stop, prepend=0))


def _graph_on_edges(graph: DGLGraph, edge_ids: np.ndarray, source: np.ndarray, target: np.ndarray) -> DGLGraph:
    """A graph with a node for each of `edge_ids`, which takes the edge features and the batch of `graph`."""
    result = import_dgl().graph((_id_tensor(graph, source), _id_tensor(graph, target)), num_nodes=len(edge_ids))
    result.ndata.update(_edge_features(graph, edge_ids))

    nodes_per_graph = _count_per_graph(graph, edge_ids, graph.batch_num_edges())
    result.set_batch_num_nodes(nodes_per_graph)
    result.set_batch_num_edges(_count_per_graph(graph, source, nodes_per_graph))
    return result
