"""The probabilities of walks of 4 to 10 steps between two nodes, from short walks that meet in the middle.

A walk of i + j steps from u to v has the probability deg(v) Σ_w P^i[u, w] P^j[v, w] / deg(w). So it is enough for
each node to keep its distributions after 2 to 5 steps, and memory is linear in the nodes.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns, rows_on_log_scale
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.primitives import compiled
from dgl_slr.pairs.primitives.rows import SparseRows

_LENGTHS = range(4, 11)
_RETURN_LENGTHS = (4, 5, 6, 10)
_SCALE = 1e8
_LINKS_AT_ONCE = 2048  # A step of one walk can take 4,096 links, and a device lists all of them.


class Walks(Block):
    """A pair's values are P^k[u, v] / deg(v), which is the same from either end.

    Attributes
    ----------
    table : WalkTable
        The walks from every node.
    """

    name = "walks"

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        start, neighbor, _ = graph.undirected.csr
        adjacency = SparseRows(torch.from_numpy(start), torch.from_numpy(neighbor), graph.links.num_nodes)
        nodes = torch.from_numpy(np.arange(graph.links.num_nodes))
        table = compiled.walk_table(adjacency, nodes, torch.full_like(nodes, -1), graph.settings.walk_resolution)
        self.table = table.to(graph.device)

    def of_nodes(self) -> NodeColumns:
        nodes = torch.arange(self.graph.links.num_nodes, device=self.graph.device)
        returns = self._between(torch.stack([nodes, nodes], dim=1)).cpu().numpy()
        return {
            f"return after {length} steps": np.log(returns[_LENGTHS.index(length)] + 1e-6) / 4 + 2
            for length in _RETURN_LENGTHS
        }

    def of_links(self, links: Pairs) -> Columns:
        # Walking again without each link would take several times as long as the whole encoding, for little gain.
        return _columns("{}-step walks with the link", self._between(links.ends))

    def of_pairs(self, pairs: Pairs) -> Columns:
        values = self._between(pairs.ends)
        if len(pairs.linked_rows):
            values[:, pairs.linked_rows] = self._without_own_link(pairs.ends[pairs.linked_rows])
        return _columns("{}-step walks", values)

    def _between(self, ends: Tensor) -> Tensor:
        return self.graph.backend.walk_products(self.table, ends)

    def _without_own_link(self, ends: Tensor) -> Tensor:
        """Walk again from both ends of each link, on the graph without it."""
        graph = self.graph
        parts = []
        for part in ends.split(_LINKS_AT_ONCE):
            sources = part.flatten()
            table = graph.backend.walk_table(
                graph.adjacency, sources, part.flip(1).flatten(), graph.settings.walk_resolution
            )
            row_pairs = torch.arange(len(sources), device=graph.device).view(-1, 2)
            parts.append(graph.backend.walk_products(table, row_pairs))
        return torch.cat(parts, dim=1)


def _columns(name: str, values: Tensor) -> Columns:
    return rows_on_log_scale([name.format(length) for length in _LENGTHS], values.mul_(_SCALE))
