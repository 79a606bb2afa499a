"""Drawing near non-links from a large graph without counting them, by rejection sampling.

Counting takes a search from every node, which is nearly quadratic in a small world. Here pairs are proposed in one
of two ways, whichever has fewer outcomes and so wastes fewer proposals. Both leave every near pair equally likely.

- Uniformly from all pairs. A pair is kept if it is near.
- As the ends of a walk, drawn uniformly from all walks of `hops` steps, where a step may also stay in place. A pair
  that k such walks join is kept with the chance 1 / k.
"""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from dgl_slr._kernels import Array, in_threads, kernel
from dgl_slr.graph.links import Links

_QUICK_SEARCH = 10**8  # A search that follows no more links than this takes well under a second.
_TRIAL_PROPOSALS = 1000
_PROPOSAL_COST = 100  # Making a proposal costs about as much as following this many links.
_MOST_PROPOSALS = 2**20  # At a time.
_MOST_DRAWS_PER_PAIR = 2  # If repeats waste more than this, there are too few pairs for rejection.


def draw_nearby(links: Links, hops: int, count: int, rng: np.random.Generator) -> np.ndarray | None:
    """Draw distinct pairs uniformly from those of `NearbyPairs`, or return None where counting those is quicker.

    Parameters
    ----------
    links : Links
        The graph.
    hops : int
        The greatest distance.
    count : int
        How many pairs to draw.
    rng : numpy.random.Generator
        The source of the draws. A small graph takes nothing from it.

    Returns
    -------
    ndarray [count, 2] or None
        Node numbers, in random order.
    """
    # The search takes 64 sources at once, follows each link both ways, and is run twice.
    search_cost = links.num_nodes * len(links) / 16
    if search_cost <= _QUICK_SEARCH:
        return None
    proposals = _Proposals(links, hops)
    if proposals.by_walks:
        search_cost = min(search_cost, 2 * proposals.num_outcomes)
    if search_cost <= _QUICK_SEARCH:
        return None

    # The trial's pairs are thrown away. The choice below depends on them, so keeping them would bias the sample.
    trial, trial_cost = proposals.draw(_TRIAL_PROPOSALS, rng)
    if trial_cost * count >= search_cost * len(trial):
        return None
    kept_share = len(trial) / _TRIAL_PROPOSALS

    pairs = trial[:0]
    num_drawn = 0
    while len(pairs) < count:
        if num_drawn > _MOST_DRAWS_PER_PAIR * count:
            return None
        num_proposals = min(int((count - len(pairs)) / kept_share) + _TRIAL_PROPOSALS, _MOST_PROPOSALS)
        drawn, _ = proposals.draw(num_proposals, rng)
        num_drawn += len(drawn)
        pairs = links.distinct(np.concatenate([pairs, drawn]))
    return pairs[:count] if links.directed else np.sort(pairs[:count], axis=1)


class _Proposals:
    """The better way to propose the near pairs of one graph."""

    def __init__(self, links: Links, hops: int) -> None:
        self._links = links
        self._hops = hops
        self._steps = sp.csr_array(links.matrix + sp.eye_array(links.num_nodes, dtype=np.int64), dtype=np.int64)
        self._num_walks = [np.ones(links.num_nodes, np.int64)]  # From each node, for 0, 1, 2 and more steps.
        num_pairs = links.num_nodes**2
        while len(self._num_walks) <= hops and self._num_walks[-1] @ (links.degree + 1.0) < num_pairs:
            self._num_walks.append(self._steps @ self._num_walks[-1])
        self.by_walks = len(self._num_walks) > hops
        self.num_outcomes = int(self._num_walks[-1].sum()) if self.by_walks else num_pairs

    def draw(self, num_proposals: int, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        """The proposals [n, 2] that are kept, with any repeats, and the cost in links followed."""
        links = self._links
        if self.by_walks:
            pairs = self._ends_of_walks(num_proposals, rng)
        else:
            pairs = rng.integers(links.num_nodes, size=(num_proposals, 2))
        pairs = pairs[links.could_link(pairs) & (links.undirected.find(pairs) < 0)]
        # A pair is kept if it has at most this many walks, which is so with the chance 1 / k for k walks.
        most_walks = 1 / (1 - rng.random(len(pairs))) if self.by_walks else np.zeros(len(pairs))
        num_walks = np.empty(len(pairs))

        def work(first: int, stop: int) -> int:
            rows = slice(first, stop)
            return _count_walks(*links.rows, self._hops, pairs[rows], most_walks[rows], num_walks[rows])

        cost = sum(in_threads(work, len(pairs), _TRIAL_PROPOSALS)) + _PROPOSAL_COST * num_proposals
        return pairs[num_walks <= most_walks if self.by_walks else num_walks > 0], cost

    def _ends_of_walks(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Each step goes to a node in proportion to the number of ways to go on from there."""
        first = self._num_walks[-1].cumsum().searchsorted(rng.integers(self.num_outcomes, size=count), side="right")
        nodes = first
        for steps_left in range(self._hops, 0, -1):
            ways = self._num_walks[steps_left - 1][self._steps.indices]
            ways_before = ways.cumsum() - ways
            chosen = ways_before[self._steps.indptr[nodes]] + rng.integers(self._num_walks[steps_left][nodes])
            nodes = self._steps.indices[ways_before.searchsorted(chosen, side="right") - 1]
        return np.stack([first, nodes], axis=1)


@kernel
def _count_walks(start: Array, neighbor: Array, hops: int, pairs: Array, enough: Array, out: Array) -> int:
    """Count the walks of `hops` steps that join each pair, but stop once there are more than `enough`.

    Walks grow from both ends, and each step is taken at the end where it is cheaper. Returns the links followed.
    """
    num_nodes = len(start) - 1
    walks = np.zeros((2, num_nodes))  # From each end to each node.
    reached = np.empty((2, num_nodes), np.int64)
    before = np.empty(num_nodes)
    num_reached = np.empty(2, np.int64)
    step_cost = np.empty(2, np.int64)
    cost = 0
    for pair in range(len(pairs)):
        for end in range(2):
            node = pairs[pair, end]
            walks[end, node] = 1
            reached[end, 0] = node
            num_reached[end] = 1
            step_cost[end] = start[node + 1] - start[node]

        joining = 0.0  # The walks between the two ends, with as many steps as have been taken.
        for step in range(hops):
            end = 0 if step_cost[0] <= step_cost[1] else 1
            size = num_reached[end]
            for place in range(size):
                before[place] = walks[end, reached[end, place]]
            for place in range(size):
                if joining > enough[pair]:
                    break
                node = reached[end, place]
                cost += start[node + 1] - start[node]
                for entry in range(start[node], start[node + 1]):
                    other = neighbor[entry]
                    joining += before[place] * walks[1 - end, other]
                    if step == hops - 1:
                        continue
                    if walks[end, other] == 0:
                        reached[end, num_reached[end]] = other
                        num_reached[end] += 1
                        step_cost[end] += start[other + 1] - start[other]
                    walks[end, other] += before[place]
            if joining > enough[pair]:
                break
        out[pair] = joining

        for end in range(2):
            for place in range(num_reached[end]):
                walks[end, reached[end, place]] = 0
    return cost
