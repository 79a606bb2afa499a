"""Finding and counting the typed paths of a graph with relations.

A triple is two *arcs*, one from each end. The arc from the source has the *label* 2r, and the one from the target
2r + 1. Where links have neither directions nor sides, both have the label 2r. A *body* is the labels of a path of one
to three arcs, padded with -1. A path may come back to a node.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._kernels import Array, kernel
from dgl_slr.graph.links import Links
from dgl_slr.methods.baselines.relational import has_roles

LONGEST_BODY = 3
NO_LINK = -1
# The search for bodies takes about this many of a node's arcs, and stops at this many paths between two nodes.
_MOST_SEARCHED_ARCS = 300
_MOST_FOUND_PATHS = 10_000


class Arcs(NamedTuple):
    """The arcs of a graph, sorted by their first node and then by label.

    Attributes
    ----------
    start : ndarray [nodes + 1]
        The arcs of node u are `start[u] : start[u + 1]`.
    label, head, link : ndarray [arcs]
        Each arc's label, the node that it leads to, and the id of its triple.
    rarity : ndarray [arcs]
        One over the root of the number of choices that its label has at either of its ends.
    """

    start: np.ndarray
    label: np.ndarray
    head: np.ndarray
    link: np.ndarray
    rarity: np.ndarray


class PathCounter:
    """Follows bodies through one graph. It holds scratch space, so each thread needs its own: see `fresh`.

    Parameters
    ----------
    links : Links
        A graph with relations.
    arcs : Arcs, optional
        Its arcs, if they are at hand.

    Examples
    --------
    >>> links = Links(3, np.array([[0, 1], [1, 2], [0, 2]]), directed=True, relation=np.array([0, 0, 1]))
    >>> counter = PathCounter(links)
    >>> counter.bodies_of(np.array([2]), most=1)[0].tolist()
    [0, 0, -1]
    >>> counter.totals(0, np.array([[0, 0, -1]]), np.ones(1)).round(2).tolist()
    [0.0, 0.0, 0.69]
    """

    def __init__(self, links: Links, arcs: Arcs | None = None) -> None:
        self.links = links
        self.reverse_bit = int(has_roles(links))
        self.arcs = _arcs_of(links) if arcs is None else arcs
        self._reached = np.empty((2, links.num_nodes), np.int64)
        self._counts = np.zeros((2, links.num_nodes))

    def fresh(self) -> PathCounter:
        """A counter on the same arcs with its own scratch space."""
        return PathCounter(self.links, self.arcs)

    def reversed(self, bodies: np.ndarray) -> np.ndarray:
        """The bodies [rules, 3] of the same paths, walked from their other end."""
        length = (bodies >= 0).sum(axis=1, keepdims=True)
        steps = length - 1 - np.arange(LONGEST_BODY)
        return np.where(steps >= 0, np.take_along_axis(bodies, steps, axis=1) ^ self.reverse_bit, -1)

    def totals(self, node: int, bodies: np.ndarray, weights: np.ndarray, without: int = NO_LINK) -> np.ndarray:
        """For every node, the sum over the bodies of weight * log(1 + paths from `node`), `without` one triple."""
        totals = np.zeros(self.links.num_nodes)
        _add_totals(self.arcs, node, bodies, weights, without, self._reached, self._counts, totals)
        return totals

    def log_counts(self, node: int, bodies: np.ndarray, partners: np.ndarray, without: int) -> np.ndarray:
        """log(1 + paths) from `node` to each partner with each body, as [partners, rules], `without` one triple."""
        table = np.empty((len(partners), len(bodies)), np.float32)
        _fill_log_counts(self.arcs, node, bodies, partners, without, self._reached, self._counts, table)
        return table

    def bodies_of(self, link_ids: np.ndarray, most: int) -> np.ndarray:
        """The bodies [rules, 3] that best lead from the sources of these triples to their targets by another way.

        A body is judged by the sum, over its paths, of the product of their arcs' rarities. The `most` best of each
        length are kept.
        """
        found = np.empty((_MOST_FOUND_PATHS, LONGEST_BODY), np.int64)
        rarities = np.empty(_MOST_FOUND_PATHS)
        last_arc = np.full(self.links.num_nodes, -1)
        shape = (2 * self.links.num_relations + 1,) * LONGEST_BODY
        all_codes = [np.empty(0, np.int64)]
        all_rarities = [np.empty(0)]
        for link, (source, target) in zip(link_ids, self.links.oriented(self.links.ends[link_ids]), strict=True):
            count = _find_paths(self.arcs, source, target, link, self.reverse_bit, last_arc, found, rarities)
            all_codes.append(np.ravel_multi_index(tuple(found[:count].T + 1), shape))
            all_rarities.append(rarities[:count].copy())
        body_of_path, codes = pd.factorize(np.concatenate(all_codes), sort=True)
        merit = np.bincount(body_of_path, np.concatenate(all_rarities))
        bodies = np.stack(np.unravel_index(codes[np.argsort(-merit, kind="stable")], shape), axis=1) - 1
        length = (bodies >= 0).sum(axis=1)
        return np.concatenate([bodies[length == steps][:most] for steps in range(1, LONGEST_BODY + 1)])


def _arcs_of(links: Links) -> Arcs:
    source, target, relation = links.oriented(links.triples).T
    tail = np.concatenate([source, target])
    label = np.concatenate([2 * relation, 2 * relation + int(has_roles(links))])
    _, group, group_size = np.unique(tail * 2 * links.num_relations + label, return_inverse=True, return_counts=True)
    rarity = group_size[group].reshape(2, -1).prod(axis=0) ** -0.5
    order = np.argsort(group, kind="stable")
    link = order % max(len(links), 1)
    start = np.concatenate([[0], np.bincount(tail, minlength=links.num_nodes).cumsum()])
    return Arcs(start, label[order], np.concatenate([target, source])[order], link, rarity[link])


@kernel
def _follow(arcs: Arcs, node: int, body: Array, without: int, reached: Array, counts: Array) -> tuple[int, int]:
    """Count the paths from `node` with one body. Return the row of the scratch space that holds them, and its size.

    That row of `reached` lists the paths' last nodes, and that of `counts` has a count for each. The caller clears it.
    """
    row = 0
    size = 1
    reached[row, 0] = node
    counts[row, node] = 1
    for label in body:
        if label < 0:
            break
        next_size = 0
        for tail in reached[row, :size]:
            stop = arcs.start[tail + 1]
            arc = arcs.start[tail] + np.searchsorted(arcs.label[arcs.start[tail] : stop], label)
            while arc < stop and arcs.label[arc] == label:
                if arcs.link[arc] != without:
                    head = arcs.head[arc]
                    if counts[1 - row, head] == 0:
                        reached[1 - row, next_size] = head
                        next_size += 1
                    counts[1 - row, head] += counts[row, tail]
                arc += 1
            counts[row, tail] = 0
        row = 1 - row
        size = next_size
    return row, size


@kernel
def _add_totals(
    arcs: Arcs, node: int, bodies: Array, weights: Array, without: int, reached: Array, counts: Array, totals: Array
) -> None:
    for rule in range(len(bodies)):
        row, size = _follow(arcs, node, bodies[rule], without, reached, counts)
        for partner in reached[row, :size]:
            totals[partner] += weights[rule] * np.log1p(counts[row, partner])
            counts[row, partner] = 0


@kernel
def _fill_log_counts(
    arcs: Arcs, node: int, bodies: Array, partners: Array, without: int, reached: Array, counts: Array, table: Array
) -> None:
    for rule in range(len(bodies)):
        row, size = _follow(arcs, node, bodies[rule], without, reached, counts)
        for position in range(len(partners)):
            count = counts[row, partners[position]]
            table[position, rule] = np.log1p(count) if count else 0
        for partner in reached[row, :size]:
            counts[row, partner] = 0


@kernel
def _searched_arcs(arcs: Arcs, node: int) -> Array:
    stride = (arcs.start[node + 1] - arcs.start[node]) // _MOST_SEARCHED_ARCS + 1
    return np.arange(arcs.start[node], arcs.start[node + 1], stride)


@kernel
def _find_paths(
    arcs: Arcs, source: int, target: int, without: int, reverse_bit: int, last_arc: Array, found: Array, rarity: Array
) -> int:
    """Write the bodies and rarities of paths from `source` to `target`, shortest first, and return their number."""
    # The target's arcs are chained by the node that they lead to, so that a path from the source can meet them.
    offset = arcs.start[target]
    previous_arc = np.full(arcs.start[target + 1] - offset, -1)
    for arc in range(offset, arcs.start[target + 1]):
        if arcs.link[arc] != without:
            previous_arc[arc - offset] = last_arc[arcs.head[arc]]
            last_arc[arcs.head[arc]] = arc

    count = 0

    def meet(count: int, node: int, first_label: int, second_label: int, rarity_so_far: float) -> int:
        arc = last_arc[node]
        while arc >= 0 and count < len(found):
            found[count, 0] = first_label
            found[count, 1] = second_label
            found[count, 2] = -1
            last_step = int(first_label >= 0) + int(second_label >= 0)
            found[count, last_step] = arcs.label[arc] ^ reverse_bit
            rarity[count] = rarity_so_far * arcs.rarity[arc]
            count += 1
            arc = previous_arc[arc - offset]
        return count

    count = meet(count, source, -1, -1, 1.0)
    first_arcs = _searched_arcs(arcs, source)
    first_arcs = first_arcs[arcs.link[first_arcs] != without]
    for first in first_arcs:
        count = meet(count, arcs.head[first], arcs.label[first], -1, arcs.rarity[first])
    for first in first_arcs:
        for second in _searched_arcs(arcs, arcs.head[first]):
            if arcs.link[second] != without:
                rarity_so_far = arcs.rarity[first] * arcs.rarity[second]
                count = meet(count, arcs.head[second], arcs.label[first], arcs.label[second], rarity_so_far)

    last_arc[arcs.head[offset : arcs.start[target + 1]]] = -1
    return count
