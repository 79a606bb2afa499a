"""Sums over the paths between pairs, and their gradients, on a CPU.

The paths from one source are first traced as *steps*, rows of (from, to, class). A step leads between *slots*. Slot 0
is the source, and each position in a path has a slot for every arrival that is reached there. A last step leads to a
pair's row instead. Paths that meet in a slot go on as one, so a step of all paths costs at most a pass over the arcs.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from dgl_slr._kernels import Array, kernel
from dgl_slr._vectors import load, store, zeros

WIDTH = 32  # The number of gates that an arc has at each position.


class _Trace(NamedTuple):
    """The paths from one source. Only the part of each array that the source reaches is ever touched."""

    steps: Array  # [steps, 3]
    step_start: Array  # [length + 1] Where the steps of each position begin.
    slot_start: Array  # [length + 1] Where the slots that those steps leave from begin.
    arrival: Array  # [slots]
    is_needed: Array  # [slots] Whether a target is reached from the slot.
    # Slots are noted with an offset that grows from source to source, so that old notes need no clearing.
    noted_slot: Array  # [2 nodes] For each arrival.
    noted_row: Array  # [nodes] For each target.


@kernel
def _new_trace(rows: Any, length: int) -> _Trace:
    num_nodes = len(rows.wide_start)
    most_slots = 1 + 2 * num_nodes * (length - 1)
    return _Trace(
        np.empty((2 * len(rows.arrival) * length + 1, 3), np.uint32),
        np.zeros(length + 1, np.int64),
        np.zeros(length + 1, np.int64),
        np.empty(most_slots, np.uint32),
        np.empty(most_slots, np.bool_),
        np.full(2 * num_nodes, -1, np.int64),
        np.full(num_nodes, -1, np.int64),
    )


@kernel
def _step_ahead(rows: Any, trace: _Trace, position: int, offset: int) -> None:
    """Add the steps that leave the slots of one position, and the slots that they reach."""
    start, wide_start, arrival, arc_class, _ = rows
    steps, step_start, slot_start, arrival_of, _, noted_slot, _ = trace
    num_steps = step_start[position]
    first_new_slot = slot_start[position + 1]
    num_slots = first_new_slot
    for slot in range(slot_start[position], first_new_slot):
        node = arrival_of[slot] >> 1
        for arc in range(start[node], wide_start[node] if arrival_of[slot] & 1 else start[node + 1]):
            reached = noted_slot[arrival[arc]] - offset
            is_new = reached < first_new_slot
            reached = num_slots if is_new else reached
            num_slots += is_new
            noted_slot[arrival[arc]] = reached + offset
            arrival_of[reached] = arrival[arc]
            steps[num_steps, 0] = slot
            steps[num_steps, 1] = reached
            steps[num_steps, 2] = arc_class[arc]
            num_steps += 1
    step_start[position + 1] = num_steps
    slot_start[position + 2] = num_slots


@kernel
def _last_step(rows: Any, trace: _Trace, targets: Array, first_row: int, offset: int) -> None:
    """Add the steps to the targets, looking from the side that has fewer arcs.

    Each candidate is written down, and then counted only if it is a step. That is quicker than a branch.
    """
    start, wide_start, arrival, arc_class, _ = rows
    steps, step_start, slot_start, arrival_of, _, noted_slot, noted_row = trace
    num_steps = step_start[-2]
    first_slot = slot_start[-2]
    arcs_ahead = 0
    for slot in range(first_slot, slot_start[-1]):
        node = arrival_of[slot] >> 1
        arcs_ahead += (wide_start[node] if arrival_of[slot] & 1 else start[node + 1]) - start[node]
    arcs_behind = 0
    for place, target in enumerate(targets):
        arcs_behind += start[target + 1] - start[target]
        noted_row[target] = first_row + place

    if arcs_ahead <= 2 * arcs_behind:
        for slot in range(first_slot, slot_start[-1]):
            node = arrival_of[slot] >> 1
            for arc in range(start[node], wide_start[node] if arrival_of[slot] & 1 else start[node + 1]):
                row = noted_row[arrival[arc] >> 1]
                steps[num_steps, 0] = slot
                steps[num_steps, 1] = row
                steps[num_steps, 2] = arc_class[arc]
                num_steps += row >= first_row
    else:
        for place, target in enumerate(targets):
            for arc in range(start[target], start[target + 1]):
                leaves_wide = arrival[arc] & 1
                for came_wide in range(2):
                    slot = noted_slot[arrival[arc] - leaves_wide + came_wide] - offset
                    steps[num_steps, 0] = slot
                    steps[num_steps, 1] = first_row + place
                    steps[num_steps, 2] = arc_class[arc] ^ 1
                    num_steps += (slot >= first_slot) & (came_wide + leaves_wide < 2)
    step_start[-1] = num_steps


@kernel
def _drop_dead_ends(trace: _Trace) -> None:
    """Keep only the steps from which a target is reached, and mark the slots that they leave."""
    steps, step_start, slot_start, _, is_needed, _, _ = trace
    is_needed[: slot_start[-1]] = False
    first_kept = step_start[-2]
    for step in range(first_kept, step_start[-1]):
        is_needed[steps[step, 0]] = True
    for position in range(len(step_start) - 3, -1, -1):
        stop = step_start[position + 1]
        step_start[position + 1] = first_kept
        for step in range(stop - 1, step_start[position] - 1, -1):
            origin = steps[step, 0]
            goal = steps[step, 1]
            steps[first_kept - 1, 0] = origin
            steps[first_kept - 1, 1] = goal
            steps[first_kept - 1, 2] = steps[step, 2]
            is_needed[origin] |= is_needed[goal]
            first_kept -= is_needed[goal]
    step_start[0] = first_kept


@kernel
def _trace_paths(rows: Any, trace: _Trace, pairs: Array, first_row: int, stop_row: int) -> None:
    """Fill `trace` with the paths of some pairs that share their source."""
    offset = first_row * len(trace.arrival)
    trace.arrival[0] = 2 * pairs[first_row, 0]
    trace.noted_slot[trace.arrival[0]] = offset
    trace.step_start[0] = 0
    trace.slot_start[1] = 1
    for position in range(len(trace.step_start) - 2):
        _step_ahead(rows, trace, position, offset)
    _last_step(rows, trace, pairs[first_row:stop_row, 1], first_row, offset)
    _drop_dead_ends(trace)


@kernel
def _sum_to_slots(trace: _Trace, gates: Array, node_gates: Array, arrived: Array, leaving: Array) -> None:
    """The sum over the paths to each needed slot, before and after its node's gate."""
    steps, step_start, slot_start, arrival_of, is_needed, _, _ = trace
    leaving[0] = 1
    for position in range(len(gates) - 1):
        gate = gates[position]
        slots = range(slot_start[position + 1], slot_start[position + 2])
        for slot in slots:
            if is_needed[slot]:
                store(arrived, slot * WIDTH, zeros(arrived, WIDTH))
        for step in range(step_start[position], step_start[position + 1]):
            goal = steps[step, 1] * WIDTH
            passed = load(leaving, steps[step, 0] * WIDTH, WIDTH) * load(gate, steps[step, 2] * WIDTH, WIDTH)
            store(arrived, goal, load(arrived, goal, WIDTH) + passed)
        for slot in slots:
            if is_needed[slot]:
                node_gate = load(node_gates, (arrival_of[slot] >> 1) * WIDTH, WIDTH)
                store(leaving, slot * WIDTH, load(arrived, slot * WIDTH, WIDTH) * node_gate)


@kernel
def sum_paths(
    rows: Any, gates: Array, node_gates: Array, pairs: Array, groups: Array, sums: Array, is_reached: Array
) -> None:
    """Fill the row of `sums` of each pair that has a path, and mark it in `is_reached`.

    `gates` has the shape [length, classes, WIDTH]. The `pairs` are distinct, and those from `groups[i]` up to
    `groups[i + 1]` share their source.
    """
    trace = _new_trace(rows, len(gates))
    steps = trace.steps
    arrived = np.empty((len(trace.arrival), WIDTH), np.float32)
    leaving = np.empty_like(arrived)
    gate = gates[-1]
    for group in range(len(groups) - 1):
        _trace_paths(rows, trace, pairs, groups[group], groups[group + 1])
        _sum_to_slots(trace, gates, node_gates, arrived, leaving)
        last_steps = range(trace.step_start[-2], trace.step_start[-1])
        for step in last_steps:
            is_reached[steps[step, 1]] = True
        for row in range(groups[group], groups[group + 1]):
            if is_reached[row]:
                store(sums, row * WIDTH, zeros(sums, WIDTH))
        for step in last_steps:
            goal = steps[step, 1] * WIDTH
            passed = load(leaving, steps[step, 0] * WIDTH, WIDTH) * load(gate, steps[step, 2] * WIDTH, WIDTH)
            store(sums, goal, load(sums, goal, WIDTH) + passed)


@kernel
def path_gradients(
    rows: Any,
    gates: Array,
    node_gates: Array,
    pairs: Array,
    groups: Array,
    by_sums: Array,
    by_gates: Array,
    by_node_gates: Array,
) -> None:
    """Add the gradients by the inputs of `sum_paths`, given that by its sums. The paths are traced again."""
    trace = _new_trace(rows, len(gates))
    steps, step_start, slot_start, arrival_of, is_needed, _, _ = trace
    arrived = np.empty((len(arrival_of), WIDTH), np.float32)
    leaving = np.empty_like(arrived)
    by_slot = np.empty_like(arrived)  # First the gradient by what leaves a slot, and then by what arrives there.
    for group in range(len(groups) - 1):
        _trace_paths(rows, trace, pairs, groups[group], groups[group + 1])
        _sum_to_slots(trace, gates, node_gates, arrived, leaving)
        for position in range(len(gates) - 1, -1, -1):
            slots = range(slot_start[position], slot_start[position + 1])
            for slot in slots:
                if is_needed[slot]:
                    store(by_slot, slot * WIDTH, zeros(by_slot, WIDTH))

            gate = gates[position]
            by_gate = by_gates[position]
            by_goal = by_sums if position == len(gates) - 1 else by_slot
            for step in range(step_start[position], step_start[position + 1]):
                origin = steps[step, 0] * WIDTH
                place = steps[step, 2] * WIDTH
                incoming = load(by_goal, steps[step, 1] * WIDTH, WIDTH)
                store(by_gate, place, load(by_gate, place, WIDTH) + incoming * load(leaving, origin, WIDTH))
                store(by_slot, origin, load(by_slot, origin, WIDTH) + incoming * load(gate, place, WIDTH))

            for slot in slots:
                if is_needed[slot] and position > 0:
                    node = (arrival_of[slot] >> 1) * WIDTH
                    incoming = load(by_slot, slot * WIDTH, WIDTH)
                    by_node_gate = incoming * load(arrived, slot * WIDTH, WIDTH)
                    store(by_node_gates, node, load(by_node_gates, node, WIDTH) + by_node_gate)
                    store(by_slot, slot * WIDTH, incoming * load(node_gates, node, WIDTH))
