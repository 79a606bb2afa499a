"""The loops of message passing and of the head, and their gradients, on a CPU.

Every table of vectors is contiguous, and its width is a multiple of `LANES`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from dgl_slr._kernels import Array, kernel
from dgl_slr._vectors import load, store, total, where_positive, zeros

LANES = 16
HEAD_WIDTH = 64


@kernel
def sum_link_states(rows: Any, of_class: Array, of_node: Array, first: int, stop: int, sums: Array) -> None:
    """For some nodes, the sum over their arcs of `share * relu(of_class[class] + of_node[head])`."""
    start, _, arrival, arc_class, share = rows
    width = sums.shape[1]
    for node in range(first, stop):
        for lane in range(0, width, LANES):
            running = zeros(sums, LANES)
            for arc in range(start[node], start[node + 1]):
                state = load(of_class, arc_class[arc] * width + lane, LANES)
                state += load(of_node, (arrival[arc] >> 1) * width + lane, LANES)
                running += where_positive(state, state) * share[arc]
            store(sums, node * width + lane, running)


@kernel
def link_state_gradients(
    rows: Any, of_class: Array, of_node: Array, by_sums: Array, first: int, stop: int, by_class: Array, by_node: Array
) -> None:
    """Add the gradients by the inputs of `sum_link_states`, given that by its sums."""
    start, _, arrival, arc_class, share = rows
    width = by_sums.shape[1]
    for node in range(first, stop):
        for arc in range(start[node], start[node + 1]):
            for lane in range(0, width, LANES):
                own = arc_class[arc] * width + lane
                head = (arrival[arc] >> 1) * width + lane
                state = load(of_class, own, LANES) + load(of_node, head, LANES)
                passed = where_positive(state, load(by_sums, node * width + lane, LANES) * share[arc])
                store(by_class, own, load(by_class, own, LANES) + passed)
                store(by_node, head, load(by_node, head, LANES) + passed)


@kernel
def score_triples(head: Any, first: int, stop: int, scores: Array) -> None:
    """For some triples, the product of their hidden layer with their relation's weights. See `HeadInputs`."""
    of_ends, of_paths, shifts, weights, end_rows, path_rows, relations = head
    for row in range(first, stop):
        relation = relations[row] * HEAD_WIDTH
        hidden = load(shifts, relation, HEAD_WIDTH)
        for end in range(2):
            hidden += load(of_ends, end_rows[row, end] * HEAD_WIDTH, HEAD_WIDTH)
        for part in range(len(path_rows)):
            if path_rows[part, row] >= 0:
                hidden += load(of_paths, path_rows[part, row] * HEAD_WIDTH, HEAD_WIDTH)
        scores[row] = total(where_positive(hidden, hidden) * load(weights, relation, HEAD_WIDTH))


@kernel
def score_gradients(
    head: Any, by_scores: Array, by_ends: Array, by_paths: Array, by_shifts: Array, by_weights: Array
) -> None:
    """Add the gradients by the four tables of `score_triples`, given that by its scores."""
    of_ends, of_paths, shifts, weights, end_rows, path_rows, relations = head
    for row in range(len(relations)):
        relation = relations[row] * HEAD_WIDTH
        hidden = load(shifts, relation, HEAD_WIDTH)
        for end in range(2):
            hidden += load(of_ends, end_rows[row, end] * HEAD_WIDTH, HEAD_WIDTH)
        for part in range(len(path_rows)):
            if path_rows[part, row] >= 0:
                hidden += load(of_paths, path_rows[part, row] * HEAD_WIDTH, HEAD_WIDTH)

        by_weight = where_positive(hidden, hidden) * by_scores[row]
        store(by_weights, relation, load(by_weights, relation, HEAD_WIDTH) + by_weight)
        passed = where_positive(hidden, load(weights, relation, HEAD_WIDTH) * by_scores[row])
        store(by_shifts, relation, load(by_shifts, relation, HEAD_WIDTH) + passed)
        for end in range(2):
            place = end_rows[row, end] * HEAD_WIDTH
            store(by_ends, place, load(by_ends, place, HEAD_WIDTH) + passed)
        for part in range(len(path_rows)):
            if path_rows[part, row] >= 0:
                place = path_rows[part, row] * HEAD_WIDTH
                store(by_paths, place, load(by_paths, place, HEAD_WIDTH) + passed)


@kernel
def find_fan_sizes(fans: Any, nodes: Array, labels: Array, sizes: Array) -> None:
    """How many arcs leave each of the nodes under the label that goes with it."""
    start, label, size = fans
    for row in range(len(nodes)):
        wanted = labels[row]
        found = 0
        for fan in range(np.uint64(start[nodes[row]]), np.uint64(start[nodes[row] + 1])):
            found += size[fan] * (label[fan] == wanted)
        sizes[row] = found
