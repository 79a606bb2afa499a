"""Each node's most promising partners, found in time that does not grow with the graph."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._kernels import Array, in_threads, kernel
from dgl_slr.graph import recency
from dgl_slr.graph.links import Links
from dgl_slr.predictors.similar import SimilarNodes, feature_profiles

# Each step of the walks from a node follows about this many links for each partner wanted.
_STEPS_PER_PARTNER = 60
# Three steps spread a walk over more nodes than two, so what arrives after three counts more.
_THREE_STEP_WEIGHT = 2
# One place in this many goes to the nodes of highest degree, wherever they are.
_POPULAR_ONE_IN = 10
_SOURCES_PER_THREAD = 32
# In a timed graph, a link's recency falls to 1 / e after this share of all links, or after this many of its own node.
_RECENT_SHARE = 0.05
_OWN_RECENT_LINKS = 15
_TAKEN = -1  # The affinity of the source, its neighbours, and the nodes that are on its list already.


@kernel
def _spread(
    start: Array, neighbor: Array, front: Array, weight: Array, budget: int, mass: Array, reached: Array
) -> int:
    """Take one walk step from the nodes of `front`, which share a `budget` of links by their `weight`.

    Adds what arrives at each node to `mass`, lists those nodes in `reached`, and returns their number.
    """
    total_weight = weight.sum()
    num_reached = 0
    for i in range(len(front)):
        node = front[i]
        degree = start[node + 1] - start[node]
        num_followed = min(degree, int(budget * weight[i] / total_weight) + 2)
        for other in neighbor[start[node] : start[node] + num_followed]:
            # Writing always and counting only a new node avoids a branch that the processor cannot predict.
            reached[num_reached] = other
            num_reached += mass[other] == 0
            mass[other] += weight[i] / degree
    return num_reached


@kernel
def _walk(
    start: Array,
    neighbor: Array,
    near: Array,
    weight: Array,
    budget: int,
    allowed: Array,
    mass: Array,
    affinity: Array,
    lists: Array,
) -> Array:
    """Walk one and two more steps from a node's neighbours `near`, by `weight`, and add what arrives to `affinity`.

    Returns the allowed nodes that were reached and are not taken. `mass` is all zeros before and after.
    """
    after_two, after_three, candidates = lists[0], lists[1], lists[2]
    num_two = _spread(start, neighbor, near, weight, budget, mass, after_two)
    two_step_mass = np.empty(num_two)
    for i in range(num_two):
        two_step_mass[i] = mass[after_two[i]]
        mass[after_two[i]] = 0
    num_three = _spread(start, neighbor, after_two[:num_two], two_step_mass, budget, mass, after_three)

    num_candidates = 0
    for i in range(num_two + num_three):
        if i < num_two:
            node = after_two[i]
            gain = two_step_mass[i]
        else:
            node = after_three[i - num_two]
            gain = _THREE_STEP_WEIGHT * mass[node]
            mass[node] = 0
        if allowed[node] and affinity[node] != _TAKEN:
            candidates[num_candidates] = node
            num_candidates += affinity[node] == 0
            affinity[node] += gain
    return candidates[:num_candidates]


@kernel
def _take_best(candidates: Array, affinity: Array, out: Array) -> int:
    """Fill `out` with the candidates of highest affinity, mark them as taken, and return their number."""
    cutoff = 0.0
    if len(candidates) > len(out):
        negated = np.empty(len(candidates))
        for i in range(len(candidates)):
            negated[i] = -affinity[candidates[i]]
        cutoff = -np.sort(negated)[len(out) - 1]
    count = 0
    for ties_too in (False, True):
        for node in candidates:
            if count < len(out) and (affinity[node] > cutoff or (ties_too and affinity[node] == cutoff)):
                out[count] = node
                affinity[node] = _TAKEN
                count += 1
    return count


@kernel
def _take_nearest(
    start: Array,
    neighbor: Array,
    source: int,
    allowed: Array,
    visited: Array,
    affinity: Array,
    queue: Array,
    out: Array,
) -> int:
    """Fill `out` by a breadth-first search with nodes that are not taken, mark them, and return their number.

    This serves a sparse graph, where three steps reach few nodes. `visited` is all zeros before and after.
    """
    queue[0] = source
    visited[source] = 1
    num_queued = 1
    num_expanded = 0
    count = 0
    budget = _STEPS_PER_PARTNER * len(out)
    while num_expanded < num_queued and count < len(out) and budget > 0:
        node = queue[num_expanded]
        num_expanded += 1
        followed = neighbor[start[node] : min(start[node + 1], start[node] + budget)]
        budget -= len(followed)
        for other in followed:
            if visited[other]:
                continue
            visited[other] = 1
            queue[num_queued] = other
            num_queued += 1
            if count < len(out) and allowed[other] and affinity[other] != _TAKEN:
                out[count] = other
                affinity[other] = _TAKEN
                count += 1
    for node in queue[:num_queued]:
        visited[node] = 0
    return count


@kernel
def _fill_lists(
    start: Array,
    neighbor: Array,
    first_step: Array,
    sources: Array,
    cuts: Array,
    allowed: Array,
    popular: Array,
    out: Array,
) -> None:
    """Fill `out[cuts[i]:cuts[i + 1]]` with partners of `sources[i]`, as far as it has any.

    `first_step` has a weight for each place of `neighbor`, or is empty if all count the same.
    """
    mass = np.zeros(len(allowed))
    affinity = np.zeros(len(allowed))
    lists = np.empty((3, len(allowed) + 1), np.int64)
    for i in range(len(sources)):
        source = sources[i]
        partners = out[cuts[i] : cuts[i + 1]]
        near = neighbor[start[source] : start[source + 1]]
        affinity[source] = _TAKEN
        for node in near:
            affinity[node] = _TAKEN

        weight = first_step[start[source] : start[source + 1]] if len(first_step) else np.ones(len(near))
        budget = _STEPS_PER_PARTNER * len(partners)
        candidates = _walk(start, neighbor, near, weight, budget, allowed, mass, affinity, lists)
        nearby = partners[: len(partners) - len(partners) // _POPULAR_ONE_IN]
        count = _take_best(candidates, affinity, nearby)
        count += _take_nearest(start, neighbor, source, allowed, mass, affinity, lists[0], nearby[count:])
        for node in popular:
            if count == len(partners):
                break
            if affinity[node] != _TAKEN:
                partners[count] = node
                count += 1

        affinity[source] = 0
        for node in near:
            affinity[node] = 0
        for node in candidates:
            affinity[node] = 0
        for node in partners[:count]:
            affinity[node] = 0


def prominence(links: Links) -> np.ndarray:
    """How many new links each node should be expected to get, up to a factor. It adds up to the sum of the degrees.

    This is the degree. In a timed graph, half of it goes by the node's recent links.
    """
    if links.time is None or not len(links):
        return links.degree
    recent = links.sum_at_nodes(recency.decayed_counts(links, (_RECENT_SHARE,))[0])
    return (links.degree + recent * (links.degree.sum() / recent.sum())) / 2


class Shortlist:
    """Proposes the nodes that 2- and 3-step walks reach most, then the next nearest, and some of highest degree.

    If there are features, it also proposes as many nodes with similar features. With times, the walks favour the
    node's latest links and nodes that were active lately. A node's list does not depend on which other nodes are
    asked about.

    Parameters
    ----------
    links : Links
        The graph.
    allowed : ndarray [nodes] of bool
        The nodes that may be proposed.
    features : ndarray [nodes, d], optional
        Node features on a common scale.

    Examples
    --------
    >>> path = Links(5, np.array([[0, 1], [1, 2], [2, 3], [3, 4]]))
    >>> Shortlist(path, np.ones(5, bool)).pairs(np.array([0]), np.array([2])).tolist()
    [[0, 2], [0, 3]]
    """

    def __init__(self, links: Links, allowed: np.ndarray, features: np.ndarray | None = None) -> None:
        self._links = links
        self._allowed = allowed
        self._by_degree = np.argsort(-prominence(links), kind="stable")
        # Each node's neighbours are put in order of falling degree, so that a walk on a budget keeps the hubs.
        num_nodes = links.num_nodes
        self._start, neighbor, _ = links.csr
        position = np.argsort(self._by_degree)
        keys = np.arange(num_nodes).repeat(links.degree) * num_nodes + position[neighbor]
        self._first_step = np.empty(0)
        if links.time is not None:
            # A node's latest links weigh about as much as all of them do.
            latest = np.exp(-recency.own_ages(links) / _OWN_RECENT_LINKS) / _OWN_RECENT_LINKS
            self._first_step = (1 + latest * links.degree.repeat(links.degree))[np.argsort(keys)]
        keys.sort()
        self._neighbor = self._by_degree[keys % num_nodes]
        self._profiles = None if features is None else feature_profiles(links, features)
        self._similar_by_side: dict[bool, SimilarNodes] = {}

    def pairs(self, sources: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """At least `sizes[i]` distinct new pairs for each `sources[i]`, or all that it has, source after source.

        Features add up to as many again. In a directed graph a source also gets every link that it has not returned,
        and with repeats all its links.
        """
        if not len(sources):
            return np.empty((0, 2), np.int64)
        links = self._links
        side = np.zeros(links.num_nodes, bool) if links.side is None else links.side
        parts = []
        for own_side in np.unique(side[sources]).tolist():
            rows = side[sources] == own_side
            allowed = self._allowed if links.side is None else self._allowed & (side != own_side)
            parts.append(self._walked_pairs(sources[rows], sizes[rows], allowed))
            if self._profiles is not None:
                if own_side not in self._similar_by_side:
                    self._similar_by_side[own_side] = SimilarNodes(self._profiles, self._hubs_first(allowed))
                similar = self._similar_by_side[own_side].pairs(sources[rows], sizes[rows])
                parts.append(similar[links.is_new(similar)])
        if links.directed or links.count is not None:
            parts.append(self._neighboring_candidates(sources))
        if len(parts) == 1:  # The walks' lists alone are distinct and in order.
            return parts[0]
        pairs = np.concatenate(parts)
        keys = pd.Index(sources).get_indexer(pairs[:, 0]) * links.num_nodes + pairs[:, 1]
        positions, partners = np.divmod(np.sort(pd.unique(keys)), links.num_nodes)
        return np.stack([sources[positions], partners], axis=1)

    def _hubs_first(self, allowed: np.ndarray) -> np.ndarray:
        return self._by_degree[allowed[self._by_degree]]

    def _walked_pairs(self, sources: np.ndarray, sizes: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        cuts = np.concatenate([[0], sizes.cumsum()])
        partners = np.full(cuts[-1], -1)
        popular = self._hubs_first(allowed)

        def work(first: int, stop: int) -> None:
            own_cuts = cuts[first : stop + 1]
            rows = self._start, self._neighbor, self._first_step
            _fill_lists(*rows, sources[first:stop], own_cuts, allowed, popular, partners)

        in_threads(work, len(sources), _SOURCES_PER_THREAD)
        return np.stack([sources.repeat(sizes), partners], axis=1)[partners >= 0]

    def _neighboring_candidates(self, sources: np.ndarray) -> np.ndarray:
        rows, partners = self._links.matrix[sources].nonzero()
        pairs = np.stack([sources[rows], partners], axis=1)
        return pairs[self._allowed[partners] & self._links.is_candidate(pairs)]
