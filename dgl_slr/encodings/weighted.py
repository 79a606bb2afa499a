"""From a DGLGraph to its weighted links, and from values for those links back to a row for each edge."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dgl_slr._errors import InputError, one_of
from dgl_slr.graph.edges import DGLGraph, edge_array, graph_links
from dgl_slr.graph.links import Links
from dgl_slr.graph.weights import check_weights


class WeightedLinks(NamedTuple):
    """The links of a DGLGraph that have a weight above zero.

    Attributes
    ----------
    links : Links
        The undirected graph, without loops and repeats.
    weight : ndarray [links]
        The mean weight of each link's edges.
    link_of_edge : ndarray [edges]
        The link id of each edge. It is -1 for a loop, and for an edge whose link has the weight zero.
    """

    links: Links
    weight: np.ndarray
    link_of_edge: np.ndarray


def weighted_links(graph: DGLGraph, eweight_name: str | None) -> WeightedLinks:
    """Merge the edges of a graph into weighted links.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph.
    eweight_name : str or None
        The edge feature that holds the weights. With None, every edge has the weight 1.

    Returns
    -------
    WeightedLinks

    Examples
    --------
    >>> import dgl
    >>> graph = dgl.graph(([0, 1, 1], [1, 0, 2]))
    >>> graph.edata["w"] = torch.tensor([1.0, 3.0, 0.0])
    >>> links, weight, link_of_edge = weighted_links(graph, "w")
    >>> links.ends, weight, link_of_edge
    (array([[0, 1]]), array([2.]), array([ 0, 0, -1]))
    """
    links = graph_links(graph).links
    edge_weight = edge_weights(graph, eweight_name)
    link_of_edge = links.find(edge_array(graph))

    # Loops have the link -1. The shift by one gathers them in a first bin, which is dropped.
    bins = link_of_edge + 1
    weight_sum = np.bincount(bins, weights=edge_weight, minlength=len(links) + 1)[1:]
    num_edges = np.bincount(bins, minlength=len(links) + 1)[1:]
    weight = weight_sum / num_edges

    is_kept = weight_sum > 0
    if is_kept.all():
        return WeightedLinks(links, weight, link_of_edge)
    new_id = np.append(positions_among(is_kept), -1)  # The last entry keeps a loop at -1.
    return WeightedLinks(links[is_kept], weight[is_kept], new_id[link_of_edge])


def check_per(per: str, *, directed: bool) -> None:
    """Raise an `InputError` unless an encoding can have a row for each of these: "edge" or "link"."""
    one_of("per", per, ("edge", "link"))
    if directed and per == "link":
        raise InputError('directed=True gives the two directions of a link different rows, so it needs per="edge"')


def output_edges(graph: DGLGraph, per: str) -> np.ndarray | slice:
    """Choose the edges whose rows an encoding returns: all of them, or the first of each link.

    Examples
    --------
    >>> import dgl
    >>> output_edges(dgl.graph(([0, 1, 1], [1, 0, 2])), per="link")
    array([0, 2])
    """
    check_per(per, directed=False)
    return graph_links(graph).edge_ids if per == "link" else slice(None)


def edge_weights(graph: DGLGraph, name: str | None) -> np.ndarray:
    """Read and check the weights of a graph's edges.

    Parameters
    ----------
    graph : DGLGraph
        A homogeneous graph.
    name : str or None
        The edge feature that holds the weights. With None, every edge has the weight 1.

    Returns
    -------
    ndarray [edges] of float64

    Raises
    ------
    InputError
        If the feature does not hold one number for each edge, or a weight is negative or not finite.
    """
    if name is None:
        return np.ones(graph.num_edges())
    if name not in graph.edata or graph.edata[name].numel() != graph.num_edges():
        raise InputError(f"eweight_name must name one number for each edge; got {name!r}, of {list(graph.edata)}")
    weights = graph.edata[name].detach().cpu().double().numpy().ravel()
    check_weights(weights)
    return weights


def positions_among(is_kept: np.ndarray) -> np.ndarray:
    """Number the items that a mask keeps, from 0, and give the others -1.

    Examples
    --------
    >>> positions_among(np.array([True, False, True]))
    array([ 0, -1, 1])
    """
    return np.where(is_kept, is_kept.cumsum() - 1, -1)


def gather_rows(values: np.ndarray, rows: np.ndarray, device: torch.device) -> Tensor:
    """Pick rows of an encoding, with zeros for the row -1.

    Parameters
    ----------
    values : ndarray [links, width]
        The encoding.
    rows : ndarray [n]
        The rows to pick, such as `WeightedLinks.link_of_edge`.
    device : torch.device
        Where to put the result.

    Returns
    -------
    Tensor [n, width] of float32

    Examples
    --------
    >>> gather_rows(np.array([[5.0], [7.0]]), np.array([1, -1, 1]), torch.device("cpu")).tolist()
    [[7.0], [0.0], [7.0]]
    """
    padded = np.zeros((len(values) + 1, values.shape[1]), np.float32)
    padded[:-1] = values
    return torch.as_tensor(padded[rows], device=device)
