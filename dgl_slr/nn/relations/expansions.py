"""The order in which triples are scored, so that those that share an end share one expansion from it.

An *expansion* follows the paths from one node, the *given end*, to the other ends of all its triples. The order is
worked out on the host, for every device.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from dgl_slr._kernels import Array, kernel

TRIPLES_AT_ONCE = 2**16


class Expansions(NamedTuple):
    """Some triples that are all reached from their sources, or all from their targets."""

    given_end: int  # 0 for the source and 1 for the target.
    rows: Array  # [n] The triples' row numbers, in the order of their pairs.
    pairs: Array  # [pairs, 2] The distinct pairs, each with its given end first, in ascending order.
    pair_start: Array  # [pairs + 1] Where each pair begins in `rows`.
    node_start: Array  # [given nodes + 1] Where each given node begins in `pairs`.


def in_chunks(triples: np.ndarray, num_nodes: int) -> Iterator[list[Expansions]]:
    """Divide contiguous triples [n, 3] of int64 into chunks, each with one `Expansions` for each given end in it."""
    by_end = _by_given_end(triples, num_nodes)
    from_source, from_target = (_in_order_of_pairs(triples, rows, end) for end, rows in enumerate(by_end))
    for first in range(0, len(triples), TRIPLES_AT_ONCE):
        stop = first + TRIPLES_AT_ONCE
        # The rows that are reached from their targets follow the others.
        parts = from_source[first:stop], from_target[max(first - len(from_source), 0) : max(stop - len(from_source), 0)]
        yield [
            Expansions(end, rows, *_distinct_pairs(triples, rows, end)) for end, rows in enumerate(parts) if len(rows)
        ]


def _in_order_of_pairs(triples: np.ndarray, rows: np.ndarray, given_end: int) -> np.ndarray:
    keys, is_sorted = _pair_keys(triples, rows, given_end)
    return rows if is_sorted else rows[keys.argsort()]


@kernel
def _by_given_end(triples: Array, num_nodes: int) -> tuple[Array, Array]:
    """The rows to reach from their source, and those to reach from their target, which more triples share."""
    num_with_source = np.zeros(num_nodes, np.int32)
    num_with_target = np.zeros(num_nodes, np.int32)
    for row in range(len(triples)):
        num_with_source[triples[row, 0]] += 1
        num_with_target[triples[row, 1]] += 1
    from_target = np.empty(len(triples), np.bool_)
    for row in range(len(triples)):
        from_target[row] = num_with_target[triples[row, 1]] > num_with_source[triples[row, 0]]
    return np.flatnonzero(~from_target), np.flatnonzero(from_target)


@kernel
def _pair_keys(triples: Array, rows: Array, given_end: int) -> tuple[Array, bool]:
    keys = np.empty(len(rows), np.int64)
    is_sorted = True
    for place, row in enumerate(rows):
        keys[place] = (triples[row, given_end] << 32) + triples[row, 1 - given_end]
        is_sorted &= place == 0 or keys[place] >= keys[place - 1]
    return keys, is_sorted


@kernel
def _distinct_pairs(triples: Array, rows: Array, given_end: int) -> tuple[Array, Array, Array]:
    """The pairs with the given end first, where each begins in `rows`, and where each given node begins in them."""
    pairs = np.empty((len(rows), 2), np.int64)
    pair_start = np.empty(len(rows) + 1, np.int64)
    node_start = np.empty(len(rows) + 1, np.int64)
    num_pairs = 0
    num_given = 0
    for place, row in enumerate(rows):
        given = triples[row, given_end]
        other = triples[row, 1 - given_end]
        starts_node = num_pairs == 0 or given != pairs[num_pairs - 1, 0]
        if starts_node:
            node_start[num_given] = num_pairs
            num_given += 1
        if starts_node or other != pairs[num_pairs - 1, 1]:
            pairs[num_pairs, 0] = given
            pairs[num_pairs, 1] = other
            pair_start[num_pairs] = place
            num_pairs += 1
    pair_start[num_pairs] = len(rows)
    node_start[num_given] = num_pairs
    return pairs[:num_pairs], pair_start[: num_pairs + 1], node_start[: num_given + 1]
