"""Finding the links that may speak for a pair, and grouping them as a person would. All is in node numbers."""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import last_times
from dgl_slr.graph.paths import short_paths
from dgl_slr.graph.vicinity import links_on, neighbors_of, shortest_path, step_kinds

# The links between the two; common neighbours; a neighbour of one end that shares neighbours with the other end, or
# that has features like the other end's; paths of three steps; and a shortest path, if there is nothing nearer.
Sort = Literal["direct", "common", "alike", "features", "paths", "far"]

_NO_LINKS = np.empty(0, np.int64)
_MOST_STEPS = 8
_MOST_SORTED_PATHS = 5000  # Only this many, those of lowest degree, are sorted by their relations.
_LEAST_MEMBERS = 8  # Of a group at one end, if there are as many.
_LEAST_COSINE = 0.3  # Features that agree less are not called alike.
_RECENT_LINKS = 10  # In choosing candidates, the weight of a node's link halves with each ten that came after it.


class Clue(NamedTuple):
    """One way from the source to the target."""

    inner: tuple[int, ...]  # The nodes on the way.
    removed: np.ndarray  # The ids of the links that its effect is measured without.
    ways: int = 1  # How many paths it stands for: all that leave `Group.end` as it does, or all over its relations.


class Group(NamedTuple):
    """Clues of one sort."""

    sort: Sort
    size: int  # How many there are.
    clues: list[Clue]  # The most promising of them.
    removed: np.ndarray  # The ids of the links of all of them.
    end: int | None = None  # 0 or 1, if the links are all at the source or all at the target.


class Search:
    """The surroundings of one pair [1, 2] or triple [1, 3]. Each method gives one group, with up to `count` clues.

    Clues over nodes of few links are the more promising, since a hub is linked to almost anything.
    """

    def __init__(self, links: Links, pair: np.ndarray, count: int) -> None:
        self._links = links
        self._pair = pair
        self._ends = pair[0, :2]
        self._count = count
        self._common, self._inner = short_paths(links, self._ends)

    def direct_links(self) -> Group:
        """The other links between the two. With repeats, the pair's own past counts too."""
        ids = links_on(self._links, self._ends)
        if not self._links.kind.repeating:
            ids = np.setdiff1d(ids, self._links.find(self._pair))
        return Group("direct", len(ids), [Clue((), one_id) for one_id in ids[:, None]], ids)

    def common_neighbors(self) -> Group:
        """Each is measured without its links to both ends."""
        source, target = self._ends
        steps = np.stack(np.broadcast_arrays(source, self._common, self._common, target), axis=1)
        chosen = zip(self._common[: self._count], steps, strict=False)
        clues = [Clue((node,), links_on(self._links, of_node)) for node, of_node in chosen]
        return Group("common", len(steps), clues, links_on(self._links, steps))

    def paths(self, count: int) -> Group:
        """The paths of three steps, with `count` clues. Each is measured without its middle link."""
        clues = [Clue(tuple(middle), links_on(self._links, middle)) for middle in self._inner[:count]]
        return Group("paths", len(self._inner), clues, _NO_LINKS)

    def patterns(self) -> Group:
        """The paths of three steps in a graph with relations. A clue stands for all that follow the same relations.

        They are measured without their middle links.
        """
        inner = self._inner[:_MOST_SORTED_PATHS]
        nodes = np.column_stack(np.broadcast_arrays(self._ends[0], *inner.T, self._ends[1]))
        kinds = step_kinds(self._links, nodes[:, [0, 1, 1, 2, 2, 3]].reshape(-1, 2)).reshape(-1, 3)
        pattern_of_path = np.unique(kinds, axis=0, return_inverse=True)[1].ravel()
        weight_of_pattern = np.bincount(pattern_of_path, self._weights(inner))
        weightiest_first = np.argsort(-weight_of_pattern, kind="stable")
        clues = []
        for pattern in weightiest_first[: 2 * self._count]:
            middles = inner[pattern_of_path == pattern]
            clues.append(Clue(tuple(middles[0]), links_on(self._links, middles), len(middles)))
        return Group("paths", len(self._inner), clues, links_on(self._links, self._inner))

    def alike_neighbors(self, end: int) -> Group:
        """The neighbours of one end that share the most neighbours with the other, and carry half of such paths.

        Each is measured without its link to that end. Common neighbours are left to their own group.
        """
        inner = self._inner[~np.isin(self._inner[:, end], self._common)]
        nodes, first_rows, node_of_path = np.unique(inner[:, end], return_index=True, return_inverse=True)
        totals = np.bincount(node_of_path, self._weights(inner), len(nodes))
        ways = np.bincount(node_of_path, minlength=len(nodes))
        return self._at_end("alike", end, nodes, totals, inner[first_rows], ways)

    def feature_rows(self) -> np.ndarray:
        """The nodes whose features `feature_matches` compares, ascending."""
        return np.unique(np.concatenate([self._ends, *(neighbors_of(self._links, end) for end in self._ends)]))

    def feature_matches(self, end: int, features: np.ndarray) -> Group:
        """The neighbours of one end whose features are most like the other end's, from those of `feature_rows`."""
        unit_rows = features / np.maximum(np.linalg.norm(features, axis=1, keepdims=True), 1e-12)
        rows = self.feature_rows()
        nodes = np.setdiff1d(neighbors_of(self._links, self._ends[end]), [*self._ends, *self._common])
        cosines = unit_rows[rows.searchsorted(nodes)] @ unit_rows[rows.searchsorted(self._ends[1 - end])]
        is_alike = cosines >= _LEAST_COSINE
        nodes = nodes[is_alike]
        return self._at_end("features", end, nodes, cosines[is_alike] ** 2, nodes[:, None], np.ones_like(nodes))

    def far_path(self) -> Group:
        """A shortest path, if none has two or three steps. It is measured without its middle link."""
        is_near = len(self._common) or len(self._inner)
        inner = None if is_near else shortest_path(self._links, self._ends, _MOST_STEPS)
        if inner is None:
            return Group("far", 0, [], _NO_LINKS)
        middle = len(inner) // 2
        removed = links_on(self._links, inner[middle - 1 : middle + 1])
        return Group("far", 1, [Clue(tuple(inner), removed)], removed)

    def _weights(self, inner: np.ndarray) -> np.ndarray:
        """How promising the paths over these inner nodes [n, 2] are."""
        return self._links.degree[inner].prod(axis=1) ** -0.5

    def _at_end(
        self, sort: Sort, end: int, nodes: np.ndarray, weights: np.ndarray, inner: np.ndarray, ways: np.ndarray
    ) -> Group:
        """The group of the weightiest links from one end to `nodes`. `inner` and `ways` are their clues' fields."""
        steps = np.stack(np.broadcast_arrays(self._ends[end], nodes), axis=1)
        if self._links.kind.timed and len(nodes):
            # Half of the weight goes by recency.
            recent = weights * 0.5 ** (later_links(self._links, self._ends[end], nodes) / _RECENT_LINKS)
            weights = weights / weights.sum() + recent / max(recent.sum(), 1e-30)
        order = np.argsort(-weights, kind="stable")
        half = np.searchsorted(weights[order].cumsum(), weights.sum() / 2) + 1
        members = order[: max(half, _LEAST_MEMBERS, self._count)]
        clues = [Clue(tuple(inner[row]), links_on(self._links, steps[row]), ways[row]) for row in order[: self._count]]
        return Group(sort, len(members), clues, links_on(self._links, steps[members]), end)


def later_links(links: Links, node: int, others: np.ndarray) -> np.ndarray:
    """For each of a node's neighbours `others`, with how many neighbours the node has had a link since."""
    ids = links_on(links, np.stack(np.broadcast_arrays(node, neighbors_of(links, node)), axis=1))
    partner = links.ends[ids].sum(axis=1) - node
    latest = pd.Series(last_times(links[ids])).groupby(partner).max()
    return latest.rank(method="min", ascending=False)[others].to_numpy(np.int64) - 1
