"""Whether the nodes that most resemble one end of a pair are linked to the other end.

Resemblance is the Jaccard index of two neighbourhoods. Each node keeps only its closest matches, so a pair
costs the same however many 3-step paths it has.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import in_threads
from dgl_slr.pairs.blocks.base import Block, Columns
from dgl_slr.pairs.blocks.closest import HUB_DEGREE, by_jaccard
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

NUM_MATCHES = 32
_SUMMARIES = ("closest", "close ones", "share of links", "all")


class Votes(Block):
    """A match of one end that is linked to the other end votes for the pair, with its Jaccard index.

    Each end's votes are summed up in four ways. Each way gives two columns, the larger and the smaller of the
    two ends' results.
    """

    name = "votes"

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        links = graph.undirected
        match = np.zeros((links.num_nodes, NUM_MATCHES), np.int32)
        # Two nodes share no more neighbours than the second highest degree, which mostly fits in two bytes.
        is_small = (links.degree >= 2**15).sum() < 2
        num_shared = np.zeros(match.shape, np.int16 if is_small else np.int32)
        in_threads(lambda first, stop: by_jaccard(*links.rows, first, stop, match, num_shared), links.num_nodes, 512)
        is_match = num_shared > 0
        start = np.concatenate([[0], is_match.sum(axis=1).cumsum()])
        self._matches = graph.sparse_rows(start, match[is_match])
        self._num_shared = graph.tensor(num_shared[is_match])

    def of_links(self, links: Pairs) -> Columns:
        return self._columns(links, torch.arange(len(links), device=self.graph.device))

    def of_pairs(self, pairs: Pairs) -> Columns:
        # A vote follows a path of three steps, unless it goes over the pair's own link. Most far pairs have neither.
        return self._columns(pairs, (pairs.three_steps[0] + pairs.is_link).nonzero()[:, 0])

    def _columns(self, pairs: Pairs, rows: Tensor) -> Columns:
        """The columns of all pairs, of which only those in `rows` can have a vote."""
        voter, jaccard = self._votes(pairs, rows)
        summaries = jaccard.new_zeros((len(_SUMMARIES), 2, len(pairs)))
        best, squares, share, total = summaries.flatten(1).unbind()
        best.scatter_reduce_(0, voter, jaccard, "amax")
        squares.scatter_add_(0, voter, jaccard * jaccard)
        total.scatter_add_(0, voter, jaccard)
        torch.div(squares, pairs.degrees.flip(0).flatten().clamp_(min=1), out=share)
        self.graph.backend.sqrt_(summaries[1:])
        of_first, of_second = summaries.unbind(1)
        by_end = {"stronger": torch.maximum(of_first, of_second), "weaker": torch.minimum(of_first, of_second)}
        return {
            f"similar nodes are linked: {summary}, {end} end": row
            for end, values in by_end.items()
            for summary, row in zip(_SUMMARIES, values.unbind(), strict=True)
        }

    def _votes(self, pairs: Pairs, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each vote's voter and weight. Voter i is the first end of pair i, and `len(pairs) + i` the second."""
        graph = self.graph
        ends = pairs.ends.index_select(0, rows)
        of_first = graph.backend.intersect(self._matches, graph.adjacency, ends)
        of_second = graph.backend.intersect(graph.adjacency, self._matches, ends)
        voter = torch.cat([rows.index_select(0, of_first.owner), rows.index_select(0, of_second.owner) + len(pairs)])
        place = torch.cat([of_first.left, of_second.right])

        num_shared = self._num_shared.index_select(0, place).float()
        if len(pairs.linked_rows):
            # Without the pair's own link, the other end is no longer a neighbour that the two share.
            was_counted = torch.where(pairs.degrees.flip(0) < HUB_DEGREE, pairs.is_link, 0)
            num_shared -= was_counted.flatten().index_select(0, voter)
        match_degree = graph.degree.index_select(0, self._matches.column.index_select(0, place))
        union = pairs.degrees.flatten().index_select(0, voter).add_(match_degree).sub_(num_shared)
        return voter, num_shared.div_(union)
