"""Link models without weights, which bound what a family of GNNs can tell apart.

Each takes a graph and pairs of its ids, and returns a class number for each pair. The numbers can be compared only
within one call.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.graph.colors import refine
from dgl_slr.graph.edges import as_links
from dgl_slr.graph.keys import pair_keys
from dgl_slr.graph.line import line_edges
from dgl_slr.graph.links import Links
from dgl_slr.io.convert import as_network

_FEATURE_DECIMALS = 9  # Features that agree to this many decimals differ only by rounding.


def pure_wl_model(graph: Any, pairs: Any) -> np.ndarray:
    """Classify pairs by the 1-WL colours of their two ends: the most that a GNN on the graph itself can know (Eq. 6).

    Parameters
    ----------
    graph : any
        Anything that `as_network` takes. It is taken as undirected.
    pairs : Tensor, array or list [n, 2]
        Node ids.

    Returns
    -------
    ndarray [n] of int
        Equal numbers mark pairs that no such GNN can tell apart. They can be compared only within one call.

    Examples
    --------
    All nodes of a cycle look alike, so the distance between two is lost.

    >>> import dgl_slr as slr
    >>> import networkx as nx
    >>> slr.theory.pure_wl_model(nx.cycle_graph(6), [(0, 2), (0, 3)])
    array([0, 0])
    """
    links, numbers = _in_node_numbers(graph, pairs)
    colors = refine(links, np.zeros(links.num_nodes))
    end_colors = colors[numbers]
    classes, _ = pd.factorize(pair_keys(end_colors, links.num_nodes))
    return classes


def wl_line_model(graph: Any, pairs: Any, features: np.ndarray | None = None, rounds: int | None = None) -> np.ndarray:
    """Classify each pair by its 1-WL colour in the line graph with that pair inserted: the most that SLRGNN can know.

    Parameters
    ----------
    graph : any
        Anything that `as_network` takes. It is taken as undirected.
    pairs : Tensor, array or list [n, 2]
        Node ids. Each pair is inserted alone, unless it is a link already.
    features : ndarray [nodes, d], optional
        Node features in the order of the graph's labels, which are compared to nine decimals. A link starts with the
        colour of its two ends' features. By default, all links start alike.
    rounds : int, optional
        The number of rounds of 1-WL, which stands for the number of layers. By default, as many as change anything.

    Returns
    -------
    ndarray [n] of int
        Equal numbers mark pairs that no such GNN can tell apart. They can be compared only within one call.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import networkx as nx
    >>> cycle = nx.cycle_graph(6)
    >>> near, also_near, far = slr.theory.wl_line_model(cycle, [(0, 2), (1, 3), (0, 3)]).tolist()
    >>> near == also_near, near == far
    (True, False)
    """
    links, numbers = _in_node_numbers(graph, pairs)
    if features is None:
        node_colors = np.zeros(links.num_nodes, np.int64)
    else:
        _, node_colors = np.unique(np.round(features, _FEATURE_DECIMALS), axis=0, return_inverse=True)
        node_colors = node_colors.ravel()

    # Colours can be compared only within one refinement, so all pairs' line graphs become the pieces of one graph.
    union_ends = []
    union_colors = []
    roots = []
    union_size = 0
    for pair in numbers:
        inserted = _insert(links, pair)
        union_ends.append(inserted.line_graph.ends + union_size)
        union_colors.append(pair_keys(node_colors[inserted.graph.ends], links.num_nodes))
        roots.append(inserted.root + union_size)
        union_size += inserted.line_graph.num_nodes

    union = Links(union_size, np.concatenate(union_ends))
    return refine(union, np.concatenate(union_colors), rounds)[roots]


def ideal_line_model(graph: Any, pairs: Any) -> np.ndarray:
    """Classify each pair by the isomorphism class of the line graph with that pair inserted and marked.

    This is the model of Theorem 4.2: a GNN on the line graph that is not limited to 1-WL.

    Parameters
    ----------
    graph : any
        Anything that `as_network` takes. It is taken as undirected.
    pairs : Tensor, array or list [n, 2]
        Node ids. Each pair is inserted alone, unless it is a link already.

    Returns
    -------
    ndarray [n] of int
        Equal numbers mark pairs whose marked line graphs are isomorphic. They can be compared only within one call.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> import networkx as nx
    >>> slr.theory.ideal_line_model(nx.cycle_graph(6), [(0, 2), (1, 3), (0, 3)])
    array([0, 0, 1])
    """
    links, numbers = _in_node_numbers(graph, pairs)
    class_of_form: dict[tuple[int, int, bytes], int] = {}
    classes = []
    for pair in numbers:
        inserted = _insert(links, pair)
        form = _canonical_form(inserted.line_graph, inserted.root)
        if form not in class_of_form:
            class_of_form[form] = len(class_of_form)
        classes.append(class_of_form[form])
    return np.array(classes)


def _in_node_numbers(graph: Any, pairs: Any) -> tuple[Links, np.ndarray]:
    """The undirected graph, and the pairs [n, 2]. The ids of a DGLGraph or of `Links` are node numbers already."""
    if isinstance(graph, Links) or hasattr(graph, "canonical_etypes"):
        links = as_links(graph)
        return links, links.checked_pairs(pairs)
    network = as_network(graph).undirected
    return network.links, network.pair_numbers(pairs)


class _Inserted(NamedTuple):
    """A graph in which one pair has been made a link."""

    graph: Links
    line_graph: Links
    root: int  # The pair's link id, and so its node in the line graph.


def _insert(links: Links, pair: np.ndarray) -> _Inserted:
    """Make the pair a link, unless it is one, and build the line graph."""
    root = int(links.find(pair[None])[0])
    if root < 0:
        root = len(links)
        links = links.plus(pair[None])
    source, target = line_edges(links)
    one_direction = source < target
    line_graph = Links(len(links), np.stack([source[one_direction], target[one_direction]], axis=1))
    return _Inserted(links, line_graph, root)


def _canonical_form(links: Links, root: int) -> tuple[int, int, bytes]:
    """A value that two graphs share exactly if an isomorphism maps one to the other, and root to root."""
    marked = links.to_igraph()
    marked.vs["is_root"] = [int(node == root) for node in range(links.num_nodes)]
    canonical = marked.permute_vertices(marked.canonical_permutation(color=marked.vs["is_root"]))
    canonical_root = canonical.vs["is_root"].index(1)
    canonical_ends = np.array(canonical.get_edgelist()).reshape(-1, 2)
    sorted_links = np.sort(pair_keys(canonical_ends, links.num_nodes))
    return links.num_nodes, canonical_root, sorted_links.tobytes()
