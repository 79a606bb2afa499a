"""The operations of `compiled` in plain torch, for any device. Torch works out their gradients."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from dgl_slr.nn.relations.arcs import Fans, Rows
from dgl_slr.nn.relations.compiled import HeadInputs

_STEPS_AT_ONCE = 2**23  # Sources are taken in groups whose paths cannot have more steps than this at one position.


def link_state_sums(rows: Rows, of_class: Tensor, of_node: Tensor) -> Tensor:
    """See `compiled.link_state_sums`."""
    tails = torch.repeat_interleave(rows.start.diff())
    sums = torch.zeros_like(of_node)
    for first in range(0, len(tails), _STEPS_AT_ONCE):
        arcs = slice(first, first + _STEPS_AT_ONCE)
        states = of_class.index_select(0, rows.arc_class[arcs]) + of_node.index_select(0, rows.arrival[arcs] >> 1)
        sums = sums.index_add(0, tails[arcs], states.relu() * rows.share[arcs, None])
    return sums


def path_sums(rows: Rows, gates: Tensor, node_gates: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """See `compiled.path_sums`."""
    _, group_sizes = pairs[:, 0].unique_consecutive(return_counts=True)
    sources_at_once = max(_STEPS_AT_ONCE // (2 * len(rows.arrival) + 1), 1)
    cuts = group_sizes.cumsum(0)[sources_at_once - 1 : -1 : sources_at_once].tolist()
    all_reached = []
    all_sums = []
    for first, part in zip([0, *cuts], pairs.tensor_split(cuts), strict=True):
        # The backward pass walks again, so that only one group's steps are ever in memory.
        reached, sums = checkpoint(_path_sums, rows, gates, node_gates, part, use_reentrant=False)
        all_reached.append(reached + first)
        all_sums.append(sums)
    return torch.cat(all_reached), torch.cat(all_sums)


def head_scores(head: HeadInputs) -> Tensor:
    """See `compiled.head_scores`."""
    return (hidden_layer(head) * head.weights.index_select(0, head.relations)).sum(dim=1)


def hidden_layer(head: HeadInputs) -> Tensor:
    """The hidden layer [triples, HEAD_WIDTH] that `HeadInputs` describes."""
    hidden = head.shifts.index_select(0, head.relations)
    for rows in head.end_rows.T:
        hidden = hidden + head.of_ends.index_select(0, rows)
    of_paths = torch.nn.functional.pad(head.of_paths, (0, 0, 1, 0))
    for rows in head.path_rows:
        hidden = hidden + of_paths.index_select(0, rows + 1)
    return hidden.relu()


def fan_sizes(fans: Fans, nodes: Tensor, labels: Tensor) -> Tensor:
    """See `compiled.fan_sizes`."""
    owners, places = _members(fans.start[nodes], fans.start[nodes + 1])
    found = fans.size[places] * (fans.label[places] == labels[owners])
    return torch.zeros_like(nodes).index_add_(0, owners, found)


def own_classes(rows: Rows, class_label: Tensor, triples: Tensor) -> Tensor:
    """See `compiled.own_classes`."""
    source, target, relation = triples.T
    degree = rows.start.diff()
    is_backward = degree[target] < degree[source]
    tail = torch.where(is_backward, target, source)
    head = torch.where(is_backward, source, target)
    owners, arcs = _members(rows.start[tail], rows.start[tail + 1])
    classes = rows.arc_class[arcs].long() ^ is_backward[owners]
    is_own = (rows.arrival[arcs] >> 1 == head[owners]) & (class_label[classes] == 2 * relation[owners])
    found = torch.full_like(source, -1)
    found[owners[is_own]] = classes[is_own]
    return found


def _members(start: Tensor, stop: Tensor) -> tuple[Tensor, Tensor]:
    """All numbers in some ranges, one range after the other: which range each is from, and the number."""
    counts = stop - start
    owners = torch.repeat_interleave(counts)
    return owners, torch.arange(len(owners), device=owners.device) + (stop - counts.cumsum(0))[owners]


def _path_sums(rows: Rows, gates: Tensor, node_gates: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    num_nodes = len(node_gates)
    # Each slot holds the sum over the paths from one source to one arrival.
    source = pairs[:, 0].unique_consecutive()
    arrival = 2 * source
    sums = gates.new_ones(len(source), gates.shape[2])
    for gate in gates[:-1]:
        slots, arcs = _next_arcs(rows, arrival)
        keys, sums = _merged(
            source[slots] * 2 * num_nodes + rows.arrival[arcs], sums, slots, gate, rows.arc_class[arcs]
        )
        source = keys // (2 * num_nodes)
        arrival = keys % (2 * num_nodes)
        sums = sums * node_gates.index_select(0, arrival >> 1)

    slots, arcs = _next_arcs(rows, arrival)
    keys = source[slots] * num_nodes + (rows.arrival[arcs] >> 1)
    asked_keys, asked_rows = (pairs[:, 0] * num_nodes + pairs[:, 1]).sort()
    places = torch.searchsorted(asked_keys, keys).clamp_(max=len(pairs) - 1)
    is_asked = asked_keys[places] == keys
    return _merged(asked_rows[places[is_asked]], sums, slots[is_asked], gates[-1], rows.arc_class[arcs[is_asked]])


def _next_arcs(rows: Rows, arrival: Tensor) -> tuple[Tensor, Tensor]:
    """All arcs by which paths may go on from these arrivals: the number of the arrival, and the arc."""
    node = arrival >> 1
    stop = torch.where((arrival & 1) == 1, rows.wide_start[node], rows.start[node + 1])
    return _members(rows.start[node], stop)


def _merged(keys: Tensor, sums: Tensor, slots: Tensor, gate: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """Take a step from each of the slots, and add up the steps of equal key. Returns the distinct keys and the sums."""
    distinct, place = keys.unique(return_inverse=True)
    products = sums.index_select(0, slots) * gate.index_select(0, classes)
    return distinct, products.new_zeros(len(distinct), products.shape[1]).index_add(0, place, products)
