"""Link models without weights, which bound what a kind of network can tell apart.

Each takes a DGLGraph and pairs of node numbers, and returns class numbers that hold within that one call.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from dgl_slr.graph.colors import refine
from dgl_slr.graph.edges import DGLGraph, as_links
from dgl_slr.graph.line import line_edges
from dgl_slr.graph.links import Links, pair_keys


def pure_wl_model(graph: DGLGraph, pairs: Any) -> np.ndarray:
    """The 1-WL colours of the two ends: the most that a GNN on the graph itself can know (Eq. 6)."""
    links = as_links(graph)
    colors = refine(links, np.zeros(links.num_nodes))
    return pd.factorize(pair_keys(colors[links.checked_pairs(pairs)], links.num_nodes))[0]


def wl_line_model(
    graph: DGLGraph, pairs: Any, features: np.ndarray | None = None, rounds: int | None = None
) -> np.ndarray:
    """The 1-WL colour of each pair in the line graph with that pair inserted: the most that SLRGNN can know.

    `features` [nodes, d] colour the nodes first, to nine decimals. `rounds` stands for the number of layers.
    """
    links = as_links(graph)
    kind = np.zeros(links.num_nodes, np.int64)
    if features is not None:
        kind = np.unique(np.round(features, 9), axis=0, return_inverse=True)[1].ravel()
    ends, colors, roots, offset = [], [], [], 0
    for pair in links.checked_pairs(pairs):
        inserted, line, root = _line_graph_with(links, pair)
        ends.append(line.ends + offset)
        colors.append(pair_keys(kind[inserted.ends], links.num_nodes))
        roots.append(root + offset)
        offset += line.num_nodes
    return refine(Links(offset, np.concatenate(ends)), np.concatenate(colors), rounds)[roots]


def ideal_line_model(graph: DGLGraph, pairs: Any) -> np.ndarray:
    """The isomorphism class of the line graph with each pair inserted and marked: the model of Theorem 4.2."""
    links, classes = as_links(graph), []
    forms: dict[tuple[int, bytes], int] = {}
    for pair in links.checked_pairs(pairs):
        _, line, root = _line_graph_with(links, pair)
        marked = line.to_igraph()
        marked.vs["root"] = [int(node == root) for node in range(line.num_nodes)]
        canonical = marked.permute_vertices(marked.canonical_permutation(color=marked.vs["root"]))
        keys = pair_keys(np.array(canonical.get_edgelist()).reshape(-1, 2), line.num_nodes)
        form = line.num_nodes, np.append(np.sort(keys), canonical.vs["root"].index(1)).tobytes()
        classes.append(forms.setdefault(form, len(forms)))
    return np.array(classes)


def _line_graph_with(links: Links, pair: np.ndarray) -> tuple[Links, Links, int]:
    """The graph with the pair as a link, its line graph, and the pair's node in that."""
    root = int(links.find(pair[None])[0])
    if root < 0:
        links, root = Links(links.num_nodes, np.vstack([links.ends, pair])), len(links)
    edges = np.stack(line_edges(links), axis=1)
    return links, Links(len(links), edges[edges[:, 0] < edges[:, 1]]), root
