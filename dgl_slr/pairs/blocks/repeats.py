"""How often and how lately the two ends of a pair have met, in a graph with repeats.

All other blocks describe a known pair as if its link were hidden. These tell of that link.
"""

from __future__ import annotations

import numpy as np
import torch

from dgl_slr.graph import recency
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.occurrences import occurrences
from dgl_slr.pairs.blocks.base import Columns, NodeColumns
from dgl_slr.pairs.blocks.strengths import Strengths
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

_RECENT_SHARES = (0.003, 0.015, 0.06, 0.25)  # An occurrence counts 1 / e once this share of the history has passed.


class _OwnLink(Strengths):
    """Counts as strengths, and for each pair some values of its own link and of the reverse link."""

    def __init__(self, graph: PreparedGraph, counts: dict[str, np.ndarray], others: dict[str, np.ndarray]) -> None:
        super().__init__(graph, {name: np.log2(1 + values) for name, values in counts.items()})
        links = graph.links
        own_values = {name: np.log1p(20 * values) / 2 for name, values in counts.items()} | others
        self._names = list(own_values)
        # Each link of the undirected graph has a row for the way up from its lower node, and one for the way down.
        ids = graph.undirected.find(links.ends)
        points_down = links.ends[:, 0] > links.ends[:, 1]
        table = np.zeros((len(graph.undirected), 2, len(own_values)), np.float32)
        table[ids, points_down.astype(int)] = np.stack(list(own_values.values()), axis=1)
        if not links.directed:
            table[:] = table.sum(axis=1, keepdims=True)
        self._table = graph.tensor(table)

    def of_pairs(self, pairs: Pairs) -> Columns:
        first, second = pairs.ends[pairs.linked_rows].T
        of_link = self._table[pairs.own_links]
        values = self._table.new_zeros((len(pairs), *self._table.shape[1:]))
        values[pairs.linked_rows] = torch.where((first > second)[:, None, None], of_link.flip(1), of_link)
        forward, backward = values.permute(1, 2, 0)
        return {
            **super().of_pairs(pairs),
            **{f"{name} of the pair": row for name, row in zip(self._names, forward, strict=True)},
            **{f"{name} of the reverse pair": row for name, row in zip(self._names, backward, strict=True)},
        }


class Repeats(_OwnLink):
    """The number of a link's occurrences."""

    name = "repeats"

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.repeating

    def __init__(self, graph: PreparedGraph) -> None:
        count = np.bincount(occurrences(graph.links).link, minlength=len(graph.links))
        super().__init__(graph, {"occurrences": count}, {"any occurrence": np.ones(len(count))})


class RecentRepeats(_OwnLink):
    """The occurrences of a link, each of which fades with its age, and the ages of its first and its latest."""

    name = "recent repeats"

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.repeating and kind.timed

    def __init__(self, graph: PreparedGraph) -> None:
        links = graph.links
        decayed = recency.decayed_counts(links, _RECENT_SHARES)
        counts = {f"recent occurrences ({share:.1%})": row for share, row in zip(_RECENT_SHARES, decayed, strict=True)}
        # These are 0 for the oldest occurrence, as for a pair that has none.
        freshness = np.log(1.001 / (recency.ages(links) + 0.001)) / 2
        link = occurrences(links).link
        ids = np.arange(len(links))
        self._latest = freshness[link.searchsorted(ids, "right") - 1]
        first = freshness[link.searchsorted(ids)]
        super().__init__(graph, counts, {"latest occurrence": self._latest, "first occurrence": first})

    def of_nodes(self) -> NodeColumns:
        links = self.graph.links
        latest = np.zeros(links.num_nodes)
        np.maximum.at(latest, links.ends.ravel(), self._latest.repeat(2))
        return super().of_nodes() | {"its latest occurrence": latest}
