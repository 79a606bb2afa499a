"""The loops of message passing, and their gradients, on a CPU.

Every table of vectors is contiguous, and its width is a multiple of `LANES`.
"""

from __future__ import annotations

from typing import Any

from dgl_slr._kernels import Array, kernel
from dgl_slr._vectors import load, store, where_positive, zeros

LANES = 16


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
