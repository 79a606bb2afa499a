"""Scoring triples on a CPU without gradients. It equals `RelationReadout`, and writes no table of hidden layers."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import torch

from dgl_slr._kernels import CACHE_LINE, Array, in_threads, kernel, prefetch
from dgl_slr._vectors import load, store, total, where_positive
from dgl_slr.nn.relations.arcs import NUM_SIZE_LEVELS, size_level
from dgl_slr.nn.relations.compiled import as_arrays, row_arrays
from dgl_slr.nn.relations.kernels import HEAD_WIDTH
from dgl_slr.nn.relations.path_kernels import WIDTH, sum_paths
from dgl_slr.nn.relations.readout import IMPOSSIBLE, TRIPLES_AT_ONCE, RelationReadout, States

_SOURCES_PER_THREAD = 8
_PAIRS_AHEAD = 8  # The rows of this later pair are fetched from memory meanwhile.


class _Graph(NamedTuple):
    """See `Rows`, `Fans` and `Arcs`."""

    start: Array
    arrival: Array
    arc_class: Array
    class_label: Array
    fan_start: Array
    fan_label: Array
    fan_size: Array
    target_role: int  # 1 if the links have a direction, and else 0.


class _Head(NamedTuple):
    of_ends: Array  # [2 nodes, HEAD_WIDTH]
    layers: Array  # [lengths, WIDTH, HEAD_WIDTH]
    one_step_gates: Array  # [classes, WIDTH]
    shifts: Array  # [relations, HEAD_WIDTH]
    weights: Array  # [relations, HEAD_WIDTH]
    priors: Array  # [labels, size levels]
    level_of_size: Array  # The `size_level` of each size, up to the first size that has the highest level.


class FusedReadout:
    """A function from triples to scores, for one encoded graph and weights that will not change.

    Parameters
    ----------
    readout : RelationReadout
        On the CPU.
    states : States
        What it has made of the graph.
    """

    def __init__(self, readout: RelationReadout, states: States) -> None:
        arcs = states.arcs
        hidden = states.hidden
        self._links = arcs.links
        self._rows = row_arrays(arcs.rows)
        self._gates = [as_arrays(*hidden.gates), as_arrays(*hidden.gates_from_target)]
        (self._node_gates,) = as_arrays(hidden.node_gates)
        start, _, arrival, arc_class, _ = self._rows
        arrays: list[Any] = [start, arrival, arc_class, *as_arrays(arcs.class_label, *arcs.fans)]
        self._graph = _Graph._make([*arrays, int(arcs.has_direction)])
        self._head = _Head(
            *as_arrays(
                states.of_ends,
                torch.stack([layer.get_parameter("weight").T for layer in readout.paths]),
                hidden.gates[0][0],
                readout.shifts,
                readout.weights + readout.shared_weights,
                (readout.priors + readout.shared_priors).flatten(0, 1),
                size_level(torch.arange(2 ** (NUM_SIZE_LEVELS - 2) + 1)),
            )
        )

    def __call__(self, triples: np.ndarray) -> np.ndarray:
        """The scores [n] of valid triples [n, 3]."""
        triples = np.ascontiguousarray(self._links.oriented(triples), np.int64)
        scores = np.empty(len(triples), np.float32)
        for given_end, rows in enumerate(_by_given_end(triples, self._links.num_nodes)):
            rows = _in_order_of_pairs(triples, rows, given_end)
            for first in range(0, len(rows), TRIPLES_AT_ONCE):
                self._score(triples, rows[first : first + TRIPLES_AT_ONCE], given_end, scores)
        scores[~self._links.could_link(triples)] = IMPOSSIBLE
        return scores

    def _score(self, triples: np.ndarray, rows: np.ndarray, given_end: int, scores: np.ndarray) -> None:
        """Fill in the scores of some rows, which are in the order of their given ends and then of their other ends."""
        all_gates = self._gates[given_end]
        pairs, first_rows, groups = _distinct_pairs(triples, rows, given_end)
        sums = np.empty((len(all_gates), len(pairs), WIDTH), np.float32)
        is_reached = np.zeros((len(all_gates), len(pairs)), bool)

        def work(first: int, stop: int) -> None:
            own_groups = groups[first : stop + 1]
            for number, gates in enumerate(all_gates):
                sum_paths(self._rows, gates, self._node_gates, pairs, own_groups, sums[number], is_reached[number])
            paths = sums, is_reached, first_rows
            _score_pairs(self._graph, self._head, paths, groups[first], groups[stop], triples, rows, scores)

        in_threads(work, len(groups) - 1, _SOURCES_PER_THREAD)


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
    first_rows = np.empty(len(rows) + 1, np.int64)
    groups = np.empty(len(rows) + 1, np.int64)
    num_pairs = 0
    num_groups = 0
    for place, row in enumerate(rows):
        given = triples[row, given_end]
        other = triples[row, 1 - given_end]
        starts_group = num_pairs == 0 or given != pairs[num_pairs - 1, 0]
        if starts_group:
            groups[num_groups] = num_pairs
            num_groups += 1
        if starts_group or other != pairs[num_pairs - 1, 1]:
            pairs[num_pairs, 0] = given
            pairs[num_pairs, 1] = other
            first_rows[num_pairs] = place
            num_pairs += 1
    first_rows[num_pairs] = len(rows)
    groups[num_groups] = num_pairs
    return pairs[:num_pairs], first_rows[: num_pairs + 1], groups[: num_groups + 1]


@kernel
def _own_class(graph: _Graph, source: int, target: int, relation: int) -> int:
    """The class of a triple's own arc, or -1 if the graph does not have it. The shorter of two rows is searched."""
    start = graph.start
    backward = start[target + 1] - start[target] < start[source + 1] - start[source]
    tail = target if backward else source
    head = source if backward else target
    for arc in range(start[tail], start[tail + 1]):
        if graph.arrival[arc] >> 1 == head:
            arc_class = graph.arc_class[arc] ^ backward
            if graph.class_label[arc_class] == 2 * relation:
                return arc_class
    return -1


@kernel
def _score_pairs(
    graph: _Graph,
    head: _Head,
    paths: tuple,
    first: int,
    stop: int,
    triples: Array,
    rows: Array,
    scores: Array,
) -> None:
    """Score the triples of some pairs. `paths` holds the pairs' path sums, and where their triples begin in `rows`."""
    _, _, _, _, fan_start, fan_label, fan_size, target_role = graph
    of_ends, layers, one_step_gates, shifts, weights, priors, level_of_size = head
    sums, is_reached, first_rows = paths
    inputs = np.empty(WIDTH, np.float32)
    last_fan = np.full((2, 3), -1, np.int64)  # For each end, the last node and label looked up, and their fan's size.
    for pair in range(first, stop):
        source = triples[rows[first_rows[pair]], 0]
        target = triples[rows[first_rows[pair]], 1]
        if pair + _PAIRS_AHEAD < stop:
            row = rows[first_rows[pair + _PAIRS_AHEAD]]
            for line in range(0, HEAD_WIDTH, CACHE_LINE):
                prefetch(of_ends, 2 * triples[row, 0] * HEAD_WIDTH + line)
                prefetch(of_ends, (2 * triples[row, 1] + target_role) * HEAD_WIDTH + line)
        of_pair = load(of_ends, 2 * source * HEAD_WIDTH, HEAD_WIDTH)
        of_pair += load(of_ends, (2 * target + target_role) * HEAD_WIDTH, HEAD_WIDTH)
        for length in range(len(layers)):
            if is_reached[length, pair]:
                store(inputs, 0, load(sums, (length * sums.shape[1] + pair) * WIDTH, WIDTH))
                if length > 0:
                    for column in range(WIDTH):
                        inputs[column] /= np.sqrt(np.float32(1) + abs(inputs[column]))
                for column in range(WIDTH):
                    of_pair += load(layers, (length * WIDTH + column) * HEAD_WIDTH, HEAD_WIDTH) * inputs[column]

        for place in range(first_rows[pair], first_rows[pair + 1]):
            row = rows[place]
            relation = triples[row, 2]
            hidden = of_pair + load(shifts, relation * HEAD_WIDTH, HEAD_WIDTH)
            own_class = _own_class(graph, source, target, relation) if is_reached[0, pair] else -1
            if own_class >= 0:
                for column in range(WIDTH):
                    hidden += load(layers, column * HEAD_WIDTH, HEAD_WIDTH) * -one_step_gates[own_class, column]
            score = total(where_positive(hidden, hidden) * load(weights, relation * HEAD_WIDTH, HEAD_WIDTH))

            for end in range(2):
                node = triples[row, end]
                label = 2 * relation + end * target_role
                if node != last_fan[end, 0] or label != last_fan[end, 1]:
                    size = 0
                    for fan in range(np.uint64(fan_start[node]), np.uint64(fan_start[node + 1])):
                        size += fan_size[fan] * (fan_label[fan] == label)
                    last_fan[end, 0] = node
                    last_fan[end, 1] = label
                    last_fan[end, 2] = size
                num_others = last_fan[end, 2] - (own_class >= 0)
                score += priors[label, level_of_size[min(num_others, len(level_of_size) - 1)]]
            scores[row] = score
