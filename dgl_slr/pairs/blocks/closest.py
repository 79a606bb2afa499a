"""The search for each node's closest matches among the nodes two steps away, by Jaccard index or by cosine.

Nodes that tie for the last place of a row all stay out, so that node numbers never decide.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dgl_slr._kernels import Array, kernel

HUB_DEGREE = 1024  # Sharing a neighbour of higher degree says little, and would cost quadratic time to count.
# By cosine, a hub is a match only of nodes that have a good part of its degree. Work on all of a node's matches is
# then bounded.
_HUB_RATIO = 16
_UNIT = 2**20  # Weights are added as integer multiples of one over this, so that their order does not matter.


class Steps(NamedTuple):
    """The second steps that may follow each first step, which is a place of `Links.csr`."""

    nodes: np.ndarray  # Where second steps end.
    first: np.ndarray  # [2 links] Those after a first step are `nodes[first:stop]`.
    stop: np.ndarray  # [2 links]
    weight: np.ndarray  # [2 links] What each of them counts for, at most 1.


def by_jaccard(start: Array, neighbor: Array, first: int, stop: int, match: Array, num_shared: Array) -> None:
    """Find the matches of the nodes from `first` to `stop`, in the graph with the rows `start` and `neighbor`.

    Their rows of `match` and `num_shared` [nodes, room] are filled from the left, as far as there are matches.
    """
    _search(start, neighbor, None, first, stop, np.zeros(len(match), np.uint32), match, num_shared)


def by_cosine(start: Array, steps: Steps, first: int, stop: int, match: Array, cosine: Array) -> None:
    """Like `by_jaccard`, for the weight of the `steps` between two nodes over the root of their degrees' product."""
    weighted = steps.first, steps.stop, steps.weight, np.sqrt(np.diff(start))
    _search(start, steps.nodes, weighted, first, stop, np.zeros(len(match), np.int64), match, cosine)


@kernel
def _search(
    start: Array,
    nodes: Array,
    weighted: tuple[Array, ...] | None,
    first: int,
    stop: int,
    overlap: Array,
    match: Array,
    value: Array,
) -> None:
    """`overlap` [nodes] is all zeros before and after. numba compiles only the branches that `weighted` takes."""
    if weighted is not None:
        first_step, stop_step, weight, root = weighted
    num_nodes, room = match.shape
    reached = np.empty(num_nodes + 1, np.uint32)
    closeness = np.empty(num_nodes)
    scratch = np.empty((2, num_nodes))
    for node in range(first, stop):
        overlap[node] = 1  # So the node is never listed as reached.
        num_reached = np.uint64(0)
        for place in range(start[node], start[node + 1]):
            if weighted is None:
                first_entry = start[nodes[place]]
                stop_entry = start[nodes[place] + 1]
                gain = np.int64(1)
                if stop_entry - first_entry > HUB_DEGREE:
                    continue
            else:
                first_entry = first_step[place]
                stop_entry = stop_step[place]
                gain = np.int64(weight[place] * _UNIT) + 1
            for entry in range(first_entry, stop_entry):
                other = nodes[np.uint64(entry)]
                before = overlap[other]
                overlap[other] = before + gain
                reached[num_reached] = other
                num_reached += np.uint64(before == 0)
        overlap[node] = 0

        size = np.int64(num_reached)
        degree = start[node + 1] - start[node]
        highest_root = np.sqrt(max(HUB_DEGREE, _HUB_RATIO * degree))
        for place in range(size):
            other = reached[place]
            shared = np.int64(overlap[other])
            if weighted is None:
                closeness[place] = shared / (degree + start[np.uint64(other + 1)] - start[other] - shared)
            else:
                closeness[place] = shared / root[other] if root[other] <= highest_root else 0.0
        first_left_out = _nth_largest(closeness, size, room, scratch) if size > room else 0.0

        num_matches = 0
        for place in range(size):
            other = reached[place]
            if closeness[place] > first_left_out:
                match[node, num_matches] = other
                if weighted is None:
                    value[node, num_matches] = overlap[other]
                else:
                    value[node, num_matches] = closeness[place] / (root[node] * _UNIT)
                num_matches += 1
            overlap[other] = 0


@kernel
def _nth_largest(values: Array, size: np.int64, rank: np.int64, scratch: Array) -> float:
    """The value that `rank` others among the first `size` come before, in descending order. This is quickselect."""
    for place in range(size):
        scratch[0, place] = values[place]
    row = 0
    while True:
        pivot = scratch[row, size // 2]
        num_larger = num_smaller = np.uint64(0)
        # Writing each value to both parts, and counting it in one, avoids a branch that could not be predicted.
        for place in range(size):
            value = scratch[row, place]
            scratch[row, num_larger] = value
            scratch[1 - row, num_smaller] = value
            num_larger += np.uint64(value > pivot)
            num_smaller += np.uint64(value < pivot)
        num_not_smaller = size - np.int64(num_smaller)
        if rank < np.int64(num_larger):
            size = np.int64(num_larger)
        elif rank >= num_not_smaller:
            size = np.int64(num_smaller)
            rank -= num_not_smaller
            row = 1 - row
        else:
            return pivot
