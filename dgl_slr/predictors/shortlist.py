"""Each node's most promising partners, found in time that does not grow with the graph."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._kernels import Array, in_threads, kernel
from dgl_slr.graph.links import Links

_STEPS_PER_PARTNER = 60


@kernel
def _spread(
    start: Array, neighbor: Array, front: Array, weight: Array, budget: int, mass: Array, reached: Array
) -> int:
    """One walk step from `front` in about `budget` operations, shared by weight. Rows list hubs first."""
    total, found = weight.sum(), 0
    for i in range(len(front)):
        node = front[i]
        degree = start[node + 1] - start[node]
        for other in neighbor[start[node] : start[node] + min(degree, int(budget * weight[i] / total) + 2)]:
            reached[found] = other
            found += mass[other] == 0
            mass[other] += weight[i] / degree
    return found


@kernel
def _shortlists(
    start: Array,
    neighbor: Array,
    sources: Array,
    cuts: Array,
    allowed: Array,
    popular: Array,
    mass: Array,
    score: Array,
    lists: Array,
    out: Array,
) -> None:
    """Fill `out[cuts[i]:cuts[i + 1]]` with partners of `sources[i]`, as far as it has any."""
    two, three, options = lists[0], lists[1], lists[2]
    for s in range(len(sources)):
        source, wanted = sources[s], cuts[s + 1] - cuts[s]
        one = neighbor[start[source] : start[source + 1]]
        budget = _STEPS_PER_PARTNER * wanted
        num_two = _spread(start, neighbor, one, np.ones(len(one)), budget, mass, two)
        weight = np.empty(num_two)
        for i in range(num_two):
            weight[i], mass[two[i]] = mass[two[i]], 0
        num_three = _spread(start, neighbor, two[:num_two], weight, budget, mass, three)
        score[source] = -1
        for node in one:
            score[node] = -1
        count = 0
        for i in range(num_two + num_three):
            node = two[i] if i < num_two else three[i - num_two]
            gain = weight[i] if i < num_two else 2 * mass[node]
            if allowed[node] and score[node] >= 0:
                options[count] = node
                count += score[node] == 0
                score[node] += gain
        for node in three[:num_three]:
            mass[node] = 0
        # Nine places in ten go to the nodes that walks reach most; the rest, to those of highest degree.
        cutoff, near, place = 0.0, wanted - wanted // 10, cuts[s]
        if count > near:
            gains = np.empty(count)
            for i in range(count):
                gains[i] = -score[options[i]]
            cutoff = -np.sort(gains)[near - 1]
        for tied in (False, True):
            for node in options[:count]:
                if place < cuts[s] + near and (score[node] == cutoff if tied else score[node] > cutoff):
                    out[place], score[node] = node, -1
                    place += 1
        for node in popular:
            if place == cuts[s + 1]:
                break
            if score[node] >= 0:
                out[place] = node
                place += 1
        score[source] = 0
        for node in one:
            score[node] = 0
        for node in options[:count]:
            score[node] = 0


class Shortlist:
    """Proposes the `allowed` nodes that 2- and 3-step walks reach most, topped up with those of highest degree."""

    def __init__(self, links: Links, allowed: np.ndarray) -> None:
        n, self._links, self._allowed = links.num_nodes, links, allowed
        by_degree = np.argsort(-links.degree, kind="stable")
        self._by_degree = by_degree
        self._start, neighbor, _ = links.csr
        keys = np.arange(n).repeat(links.degree) * n + np.argsort(by_degree)[neighbor]
        self._neighbor = by_degree[np.sort(keys) % n]

    def pairs(self, sources: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """`sizes[i]` distinct new pairs for each `sources[i]`, or all that it has, source after source.

        In a directed graph a source also gets every link that it has not returned.
        """
        links, side = self._links, self._links.side
        if side is None:
            parts = [self._among(self._allowed, sources, sizes)]
        else:
            groups = ((side[sources] == own, self._allowed & (side != own)) for own in (False, True))
            parts = [self._among(allowed, sources[rows], sizes[rows]) for rows, allowed in groups]
        if links.directed:
            returned = links.ends[np.isin(links.ends[:, 1], sources) & self._allowed[links.ends[:, 0]], ::-1]
            parts.append(returned[links.is_new(returned)])
        pairs = np.concatenate(parts)
        return pairs[np.argsort(pd.Index(sources).get_indexer(pairs[:, 0]), kind="stable")] if parts[1:] else pairs

    def _among(self, allowed: np.ndarray, sources: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        cuts, n = np.concatenate([[0], sizes.cumsum()]), len(allowed)
        partners, popular = np.full(cuts[-1], -1), self._by_degree[allowed[self._by_degree]]

        def work(first: int, stop: int) -> None:
            _shortlists(
                self._start, self._neighbor, sources[first:stop], cuts[first : stop + 1], allowed,
                popular, np.zeros(n), np.zeros(n), np.empty((3, n + 1), np.int64), partners,
            )  # fmt: skip

        in_threads(work, len(sources), 32)
        return np.stack([sources.repeat(sizes), partners], axis=1)[partners >= 0]
