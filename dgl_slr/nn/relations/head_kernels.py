"""The loops that make a triple's score from its ends and its path sums, and their gradients, on a CPU."""

from __future__ import annotations

from typing import Any

import numpy as np

from dgl_slr._kernels import CACHE_LINE, Array, kernel, prefetch
from dgl_slr._vectors import load, store, total, where_positive
from dgl_slr.nn.relations.path_kernels import WIDTH

HEAD_WIDTH = 64
_PAIRS_AHEAD = 8  # The rows of this later pair are fetched from memory meanwhile.


@kernel
def _fan_size(fans: Any, node: int, wanted_label: int) -> int:
    start, label, size = fans
    found = 0
    for fan in range(np.uint64(start[node]), np.uint64(start[node + 1])):
        found += size[fan] * (label[fan] == wanted_label)
    return found


@kernel
def find_fan_sizes(fans: Any, nodes: Array, labels: Array, sizes: Array) -> None:
    """How many arcs leave each of the nodes under the label that goes with it."""
    for row in range(len(nodes)):
        sizes[row] = _fan_size(fans, nodes[row], labels[row])


@kernel
def _own_class(rows: Any, class_label: Array, source: int, target: int, relation: int) -> int:
    """The class of a triple's own arc, or -1 if the graph does not have it. The end with fewer arcs is searched."""
    start, _, arrival, arc_class, _ = rows
    backward = start[target + 1] - start[target] < start[source + 1] - start[source]
    tail = target if backward else source
    head = source if backward else target
    for arc in range(start[tail], start[tail + 1]):
        if arrival[arc] >> 1 == head:
            found = arc_class[arc] ^ backward
            if class_label[found] == 2 * relation:
                return found
    return -1


@kernel
def find_own_classes(rows: Any, class_label: Array, triples: Array, classes: Array) -> None:
    """The class of each triple's own arc, or -1 if the graph does not have it."""
    for row in range(len(triples)):
        classes[row] = _own_class(rows, class_label, triples[row, 0], triples[row, 1], triples[row, 2])


@kernel
def _before_relu(head: Any, row: int) -> Any:
    """The sum of the rows that make one triple's hidden layer. See `HeadInputs`."""
    of_ends, of_paths, shifts, _, end_rows, path_rows, relations = head
    hidden = load(shifts, relations[row] * HEAD_WIDTH, HEAD_WIDTH)
    for end in range(2):
        hidden += load(of_ends, end_rows[row, end] * HEAD_WIDTH, HEAD_WIDTH)
    for part in range(len(path_rows)):
        if path_rows[part, row] >= 0:
            hidden += load(of_paths, path_rows[part, row] * HEAD_WIDTH, HEAD_WIDTH)
    return hidden


@kernel
def score_triples(head: Any, first: int, stop: int, scores: Array) -> None:
    """For some triples, the product of their hidden layer with their relation's weights."""
    _, _, _, weights, _, _, relations = head
    for row in range(first, stop):
        hidden = _before_relu(head, row)
        scores[row] = total(where_positive(hidden, hidden) * load(weights, relations[row] * HEAD_WIDTH, HEAD_WIDTH))


@kernel
def score_gradients(
    head: Any, by_scores: Array, by_ends: Array, by_paths: Array, by_shifts: Array, by_weights: Array
) -> None:
    """Add the gradients by the four tables of `score_triples`, given that by its scores."""
    _, _, _, weights, end_rows, path_rows, relations = head
    for row in range(len(relations)):
        relation = relations[row] * HEAD_WIDTH
        hidden = _before_relu(head, row)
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
def score_from_path_sums(
    graph: Any, head: Any, paths: tuple, triples: Array, expansions: Any, first: int, stop: int, scores: Array
) -> None:
    """Score the triples of some pairs of `expansions` in one loop. See `FusedReadout` for `graph` and `head`.

    `paths` holds the pairs' path sums [lengths, pairs, WIDTH], and whether each has any path [lengths, pairs].
    """
    arc_rows, class_label, fans, target_role = graph
    of_ends, layers, one_step_gates, shifts, weights, priors, level_of_size = head
    sums, is_reached = paths
    _, rows, _, pair_start, _ = expansions
    inputs = np.empty(WIDTH, np.float32)
    last_fan = np.full((2, 3), -1, np.int64)  # For each end, the last node and label looked up, and their fan's size.
    for pair in range(first, stop):
        source = triples[rows[pair_start[pair]], 0]
        target = triples[rows[pair_start[pair]], 1]
        if pair + _PAIRS_AHEAD < stop:
            row = rows[pair_start[pair + _PAIRS_AHEAD]]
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

        for place in range(pair_start[pair], pair_start[pair + 1]):
            row = rows[place]
            relation = triples[row, 2]
            hidden = of_pair + load(shifts, relation * HEAD_WIDTH, HEAD_WIDTH)
            own_class = _own_class(arc_rows, class_label, source, target, relation) if is_reached[0, pair] else -1
            if own_class >= 0:
                for column in range(WIDTH):
                    hidden += load(layers, column * HEAD_WIDTH, HEAD_WIDTH) * -one_step_gates[own_class, column]
            score = total(where_positive(hidden, hidden) * load(weights, relation * HEAD_WIDTH, HEAD_WIDTH))

            for end in range(2):
                node = triples[row, end]
                label = 2 * relation + end * target_role
                if node != last_fan[end, 0] or label != last_fan[end, 1]:
                    last_fan[end, 0] = node
                    last_fan[end, 1] = label
                    last_fan[end, 2] = _fan_size(fans, node, label)
                num_others = last_fan[end, 2] - (own_class >= 0)
                score += priors[label, level_of_size[min(num_others, len(level_of_size) - 1)]]
            scores[row] = score
