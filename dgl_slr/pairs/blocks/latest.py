"""What a node's own latest links say of the other end of a pair, in a bipartite graph with times."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr.graph import recency
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks import factors, regression
from dgl_slr.pairs.blocks.base import Block, Columns, by_role, signed_log, unit_rows
from dgl_slr.pairs.blocks.closest import Steps
from dgl_slr.pairs.blocks.matches import closest_matches, find_hits, match_rows
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

_OWN_SCALES = (3, 15)  # A link's recency for a node falls to 1 / e once the node has made this many more.
_WINDOW = 10  # Two links of a node are close in time if fewer than this many lie between them.
_MOST_TIED = 64  # A node's links of one time are close to each other, unless they are more than this.


def _steps_close_in_time(links: Links) -> Steps:
    """From a node over a neighbour to the nodes that this neighbour linked to at about the same time."""
    start, neighbor = links.rows
    row = np.arange(links.num_nodes).repeat(links.degree)
    times = recency.times_in_rows(links)
    order = np.lexsort((times, row))
    # Links of one node and one time form a group, which is in a window as a whole or not at all.
    starts_group = (np.diff(times[order], prepend=np.nan) != 0) | (np.diff(row, prepend=-1) != 0)
    group = starts_group.cumsum() - 1
    bounds = np.append(np.flatnonzero(starts_group), len(row))
    first = bounds[bounds.searchsorted(np.maximum(bounds[group] - _WINDOW, start[row]))]
    stop = bounds[bounds.searchsorted(np.minimum(bounds[group + 1] + _WINDOW, start[row + 1]), "right") - 1]
    stop = np.where(np.diff(bounds)[group] <= _MOST_TIED, stop, first)

    # The step from u to w takes the window of the place of u in the row of w.
    opposite = np.argsort(neighbor, kind="stable")
    position = np.argsort(order)[opposite]
    return Steps(neighbor[order], first[position], stop[position], np.ones(len(row)))


class LatestLinks(Block):
    """The regression and the factors once more, with each of an end's links weighted by how recent it is for that end.

    It also has matches of its own: the nodes that tend to be linked to at about the same time, as one film of a
    series is watched after another.
    """

    name = "latest links"
    needs_training = True

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.bipartite and kind.timed

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        links = graph.links
        start, neighbor, link = links.csr
        age = recency.own_ages(links)
        of_places = np.stack([np.exp(-age / scale) for scale in _OWN_SCALES]).astype(np.float32)
        half_link = 2 * link.astype(np.int64) + (np.arange(links.num_nodes).repeat(links.degree) > neighbor)
        self._recency = graph.floats(of_places[:, half_link.argsort()])
        self._coefficients = regression.coefficients(graph)
        match, similarity = closest_matches(graph.undirected, _steps_close_in_time(links))
        self._close_in_time = match_rows(graph, match)
        self._closeness = graph.floats(similarity[match >= 0])

        # The table holds each node's unit vector, and below those the mean of its latest neighbours' for each scale.
        vectors, weights = factors.factorization(graph)
        unit_vectors = unit_rows((vectors * weights[1].sqrt()).cpu().numpy())
        shape = links.num_nodes, links.num_nodes
        means = [unit_rows(sp.csr_array((row, neighbor, start), shape) @ unit_vectors) for row in of_places]
        self._table = graph.floats(np.concatenate([unit_vectors, *means])[:, None])

    def of_pairs(self, pairs: Pairs) -> Columns:
        similar = find_hits(pairs, self._coefficients.matches)
        close = find_hits(pairs, self._close_in_time)
        coefficient = self._coefficients.coefficient.index_select(0, similar.match_place)
        closeness = self._closeness.index_select(0, close.match_place)
        sums = {"closeness in time of its links": close.total(closeness)}
        cosines = {}
        both_ways = torch.cat([pairs.ends, pairs.ends.flip(1)])
        recent_similar = coefficient * self._recency.index_select(1, similar.half_links(pairs))
        recent_close = closeness * self._recency.index_select(1, close.half_links(pairs))
        for level, scale in enumerate(_OWN_SCALES):
            latest = f"its latest {scale} links"
            sums[f"regression on {latest}"] = similar.total(recent_similar[level])
            sums[f"closeness in time of {latest}"] = close.total(recent_close[level])
            both_ways[:, 0] += self.graph.links.num_nodes
            products = self.graph.backend.dense_products(self._table, both_ways)
            cosines[f"factor cosine of {latest}"] = products.view(2, len(pairs))
        logs = {name: signed_log(regression.SCALE * values) for name, values in sums.items()}
        return by_role(pairs, logs | cosines)
