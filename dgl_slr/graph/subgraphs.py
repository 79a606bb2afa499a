"""The enclosing subgraph of a pair with its double-radius labels, as SEAL, LGLP and NRI read it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from dgl_slr._kernels import Array, in_threads, kernel
from dgl_slr.graph.links import Links

NUM_LABELS = 64  # Larger labels share the last.
_SEARCH_COST = 16  # A binary search, in steps of a scan.


@kernel
def _place_in_row(row: Array, node: int) -> int:
    """Where `node` stands in an ascending row, or -1."""
    at = int(np.searchsorted(row, node))
    return at if at < len(row) and row[at] == node else -1


@kernel
def _gather(start: Array, neighbor: Array, color: Array, hops: int, cap: int, scratch: Array, members: Array) -> int:
    """Extend `members` from the pair to its subgraph's nodes, mark their places from 1, and return their number."""
    place, mass, reached, keys = scratch[0], scratch[1], scratch[2], scratch[3]
    place[members[1]], place[members[0]] = 2, 1
    linked = _place_in_row(neighbor[start[members[0]] : start[members[0] + 1]], members[1]) >= 0
    first, size = 0, 2
    for hop in range(hops):
        found = 0
        for node in members[first:size]:
            share = 2**20 // max(start[node + 1] - start[node] - (linked and hop == 0), 1) + 1
            for other in neighbor[start[node] : start[node + 1]]:
                reached[found] = other
                found += (mass[other] | place[other]) == 0
                mass[other] += share * (place[other] == 0)
        for i in range(found):
            keys[i], mass[reached[i]] = mass[reached[i]] << 28 | color[reached[i]], 0
        cutoff, first = np.partition(keys[:found], found - cap - 1)[found - cap - 1] if found > cap else -1, size
        for i in range(found):
            if keys[i] > cutoff:
                members[size], place[reached[i]] = reached[i], size + 1
                size += 1
    return size


@kernel
def _induce(start: Array, neighbor: Array, members: Array, place: Array, row_start: Array, rows: Array) -> None:
    """The neighbour rows among `members`, by their places, without the link between the first two."""
    count = 0
    for i in range(len(members)):
        row = neighbor[start[members[i]] : start[members[i] + 1]]
        lowest = 2 if i < 2 else 0
        if len(row) > _SEARCH_COST * len(members):
            for j in range(lowest, len(members)):
                rows[count] = j
                count += _place_in_row(row, members[j]) >= 0
        else:
            for other in row:
                rows[count] = place[other] - 1
                count += place[other] > lowest
        row_start[i + 1] = count


@kernel
def _label(row_start: Array, rows: Array, scratch: Array, labels: Array) -> None:
    """Number each node by its distances to the two ends, each measured without the other end."""
    queue = scratch[2]
    for end in range(2):
        distance = scratch[end]
        distance[: len(labels)] = -1
        distance[0], distance[1], queue[0], head, size = 0, 0, end, 0, 1
        while head < size:
            node = queue[head]
            head += 1
            for other in rows[row_start[node] : row_start[node + 1]]:
                if distance[other] < 0:
                    distance[other], queue[size] = distance[node] + 1, other
                    size += 1
    for i in range(len(labels)):
        nearer, total = min(scratch[0, i], scratch[1, i]), scratch[0, i] + scratch[1, i]
        labels[i] = 0 if nearer < 0 else min(1 + nearer + total // 2 * (total // 2 + total % 2 - 1), NUM_LABELS - 1)


@kernel
def _extract(
    start: Array, neighbor: Array, color: Array, pairs: Array, hops: int, cap: int, insert: bool, scratch: Array
) -> tuple[Array, Array, Array, Array]:
    most = min(2 + hops * cap, len(color) + 1)
    nodes, labels = np.empty(most * len(pairs), np.int64), np.empty(most * len(pairs), np.int64)
    sizes, ends = np.empty((len(pairs), 2), np.int64), np.empty((4 * most * len(pairs), 2), np.int64)
    row_start, rows = np.zeros(most + 1, np.int64), np.empty(min(most * most, 2 * len(neighbor)) + 1, np.int32)
    distances, base, count = np.empty((3, most), np.int64), 0, 0
    for p in range(len(pairs)):
        nodes[base], nodes[base + 1], before = pairs[p, 0], pairs[p, 1], count
        size = _gather(start, neighbor, color, hops, cap, scratch, nodes[base:])
        _induce(start, neighbor, nodes[base : base + size], scratch[0], row_start, rows)
        _label(row_start, rows, distances, labels[base : base + size])
        while count + row_start[size] + 2 > len(ends):
            ends = np.concatenate((ends, ends))
        ends[count, 0], ends[count, 1] = base, base + 1
        count += insert
        for i in range(size):
            scratch[0, nodes[base + i]] = 0
            for j in rows[row_start[i] : row_start[i + 1]]:
                ends[count, 0], ends[count, 1] = base + i, base + j
                count += i < j
        sizes[p, 0], sizes[p, 1] = size, count - before
        base += size
    return nodes[:base], labels[:base], ends[:count], sizes


class Subgraphs(NamedTuple):
    """The subgraphs of some pairs, as the pieces of one graph. In each, the pair's two nodes come first."""

    links: Links
    nodes: np.ndarray  # [subgraph nodes] The node of the whole graph.
    labels: np.ndarray  # [subgraph nodes] 1 for the pair, 0 for a node that reaches one end only through the other.
    sizes: np.ndarray  # [pairs, 2] The number of nodes and of links.


class Extractor:
    """Cuts out the nodes within `hops` of a pair, without the pair's own link.

    Parameters
    ----------
    links : Links
    hops : int
    max_per_hop : int
        A hop with more nodes keeps those that a step from the hop before reaches most. Ties are settled by a
        hash of each node's surroundings and never by its number, so nodes that still tie all stay out.
    insert : bool
        Make the pair the first link of its subgraph, whether or not it is a link.
    """

    def __init__(self, links: Links, hops: int, max_per_hop: int, insert: bool) -> None:
        self.links, self._settings = links, (hops, max_per_hop, insert)
        self._color, adjacency = links.degree, links.matrix.astype(np.int64)
        for _ in range(3):
            self._color = (self._color + 1) * 48271 % 268435399
            self._color = (self._color + adjacency @ (self._color**2 % 268435399)) % 268435399

    def __call__(self, pairs: np.ndarray) -> Subgraphs:
        def work(first: int, stop: int) -> tuple[np.ndarray, ...]:
            scratch = np.zeros((4, self.links.num_nodes + 1), np.int64)
            return _extract(*self.links.csr[:2], self._color, pairs[first:stop], *self._settings, scratch)

        parts = in_threads(work, len(pairs), 64)
        for offset, (_, _, ends, _) in zip(np.cumsum([len(part[0]) for part in parts]), parts[1:], strict=False):
            ends += offset
        nodes, labels, ends, sizes = (np.concatenate(column) for column in zip(*parts, strict=True))
        return Subgraphs(Links(len(nodes), ends), nodes, labels, sizes)
