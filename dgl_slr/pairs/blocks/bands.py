"""How close two nodes lie in the graph's leading eigenvectors, band by band."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns, signed_log
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.spectrum import BAND_NAMES, likely_links, spectrum

_SMALL_PRODUCT = 1e-3  # Larger inner products enter by their log.


class Bands(Block):
    """Cosines and inner products in each band of `spectrum`. Each graph of a batch has its own spectrum.

    Attributes
    ----------
    likely : Links
        The non-links of a dense graph that its eigenvectors take for missing links.
    """

    name = "bands"

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        num_nodes = graph.links.num_nodes
        num_vectors = graph.settings.num_vectors
        vectors = torch.zeros(num_nodes, num_vectors, dtype=torch.float32)
        weights = vectors.new_zeros(len(graph.batch_sizes), len(BAND_NAMES), num_vectors)
        leverages = vectors.new_zeros(len(BAND_NAMES), num_nodes)
        all_likely = [graph.undirected.ends[:0]]
        for number, nodes, links in _graphs_with_links(graph):
            rounds = graph.settings.completion_rounds_for(links.num_nodes)
            likely = likely_links(links, num_vectors, rounds)
            vectors[nodes], weights[number], leverages[:, nodes] = spectrum(links, num_vectors, likely)
            all_likely.append(likely + nodes.start)
        self.likely = Links(num_nodes, np.concatenate(all_likely))
        self._vectors = vectors.to(graph.device)
        self._weights = weights.to(graph.device)
        self._leverages = leverages.to(graph.device)
        self._graph_of_node = graph.tensor(graph.graph_of_node)
        self._signs = graph.floats(np.array([[1], [1], [-1]]))  # The last band has the negative eigenvalues.

        every_node = torch.arange(num_nodes, device=graph.device)
        squares = self._products(torch.stack([every_node, every_node], dim=1))
        # The floor keeps a row of mere rounding error near zero.
        floor = graph.floats(1e-3 * graph.batch_sizes[graph.graph_of_node] ** -0.5)
        self._lengths = squares.sqrt() + floor

    def of_nodes(self) -> NodeColumns:
        links = self.graph.undirected
        every_link = Pairs(self.graph, self.graph.tensor(links.ends))
        cosines = self._cosines(self._products(every_link.ends), every_link).cpu().numpy()
        degree = np.maximum(links.degree, 1)
        columns = {}
        for band, of_links, length in zip(BAND_NAMES, cosines, self._lengths.cpu().numpy(), strict=True):
            # How well a node's links agree with its place says how far that place can be trusted.
            total = sum(np.bincount(end, of_links, links.num_nodes) for end in links.ends.T)
            columns[f"{band}: its links' cosine"] = total / degree
            columns[f"{band}: length"] = np.log((length / degree) ** 2 + 1e-6) / 4
        return columns

    def of_links(self, links: Pairs) -> Columns:
        products = self._products(links.ends)
        cosines = self._cosines(products, links)
        with_link = {f"{band}: cosine with the link": row for band, row in zip(BAND_NAMES, cosines, strict=True)}
        return with_link | self._columns(products - self._own_share(links.ends), links)

    def of_pairs(self, pairs: Pairs) -> Columns:
        products = self._products(pairs.ends)
        if len(pairs.linked_rows):
            products[:, pairs.linked_rows] -= self._own_share(pairs.ends[pairs.linked_rows])
        return self._columns(products, pairs)

    def _columns(self, products: Tensor, pairs: Pairs) -> Columns:
        rebuilt = products[1] - products[2]  # The adjacency matrix, as the two full bands rebuild it.
        most_cosine = self.graph.settings.most_cosine
        cosines = self._cosines(products, pairs).clamp_(-most_cosine, most_cosine)
        *logs, log_rebuilt = signed_log(torch.cat([products, rebuilt[None]]).mul_(1 / _SMALL_PRODUCT))
        return {
            **{f"{band}: cosine": row for band, row in zip(BAND_NAMES, cosines, strict=True)},
            **{f"{band}: product": row for band, row in zip(BAND_NAMES, logs, strict=True)},
            "low rank, log": log_rebuilt,
            "low rank": rebuilt.clamp(-1, 2),
        }

    def _products(self, ends: Tensor) -> Tensor:
        return self.graph.backend.weighted_products(self._vectors, self._weights, self._graph_of_node, ends)

    def _cosines(self, products: Tensor, pairs: Pairs) -> Tensor:
        first, second = pairs.at_ends(self._lengths).unbind(1)
        return products / (first * second)

    def _own_share(self, ends: Tensor) -> Tensor:
        """What each of these links adds to its own inner products, to first order."""
        first = self._leverages[:, ends[:, 0]]
        second = self._leverages[:, ends[:, 1]]
        share = first * (1 - second[1:].sum(dim=0) / 2) + second * (1 - first[1:].sum(dim=0) / 2)
        return share * self._signs


def _graphs_with_links(graph: PreparedGraph) -> Iterator[tuple[int, slice, Links]]:
    """The number, the nodes and the links of each graph of the batch that has a link."""
    links = graph.undirected
    if len(graph.batch_sizes) == 1:
        if len(links):
            yield 0, slice(0, links.num_nodes), links
        return
    graph_of_link = graph.graph_of_node[links.ends[:, 0]]
    link_stops = np.bincount(graph_of_link, minlength=len(graph.batch_sizes)).cumsum()
    ids_by_graph = np.split(np.argsort(graph_of_link, kind="stable"), link_stops[:-1])
    first_node = 0
    for number, (size, ids) in enumerate(zip(graph.batch_sizes, ids_by_graph, strict=True)):
        if len(ids):
            yield number, slice(first_node, first_node + size), Links(size, links.ends[ids] - first_node)
        first_node += size
