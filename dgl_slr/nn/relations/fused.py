"""Scoring triples on a CPU without gradients. It equals `RelationReadout`, and writes no table of hidden layers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import torch

from dgl_slr._kernels import Array, in_threads
from dgl_slr.nn.relations.arcs import NUM_SIZE_LEVELS, Rows, size_level
from dgl_slr.nn.relations.compiled import SOURCES_PER_THREAD, as_arrays, row_arrays
from dgl_slr.nn.relations.expansions import Expansions, in_chunks
from dgl_slr.nn.relations.head_kernels import score_from_path_sums
from dgl_slr.nn.relations.path_kernels import WIDTH, sum_paths
from dgl_slr.nn.relations.readout import IMPOSSIBLE, RelationReadout, States


class _Graph(NamedTuple):
    """The parts of `Arcs`, as arrays."""

    rows: Rows
    class_label: Array
    fans: tuple[Array, ...]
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
        self._gates = [as_arrays(*hidden.gates), as_arrays(*hidden.gates_from_target)]
        (self._node_gates,) = as_arrays(hidden.node_gates)
        (class_label,) = as_arrays(arcs.class_label)
        self._graph = _Graph(row_arrays(arcs.rows), class_label, tuple(as_arrays(*arcs.fans)), int(arcs.has_direction))
        self._head = _Head(
            *as_arrays(
                states.of_ends,
                torch.stack([layer.get_parameter("weight").T for layer in readout.paths]),
                hidden.gates[0][0],
                readout.shifts,
                readout.relation_weights(),
                readout.label_priors(),
                size_level(torch.arange(2 ** (NUM_SIZE_LEVELS - 2) + 1)),
            )
        )

    def __call__(self, triples: np.ndarray) -> np.ndarray:
        """The scores [n] of valid triples [n, 3]."""
        triples = np.ascontiguousarray(self._links.oriented(triples), np.int64)
        scores = np.empty(len(triples), np.float32)
        for chunk in in_chunks(triples, self._links.num_nodes):
            for expansions in chunk:
                self._score(triples, expansions, scores)
        scores[~self._links.could_link(triples)] = IMPOSSIBLE
        return scores

    def _score(self, triples: np.ndarray, expansions: Expansions, scores: np.ndarray) -> None:
        """Fill in the scores of the rows of `expansions`."""
        graph = self._graph
        all_gates = self._gates[expansions.given_end]
        pairs = expansions.pairs
        sums = np.empty((len(all_gates), len(pairs), WIDTH), np.float32)
        is_reached = np.zeros((len(all_gates), len(pairs)), bool)

        def work(first: int, stop: int) -> None:
            starts = expansions.node_start[first : stop + 1]
            for number, gates in enumerate(all_gates):
                sum_paths(graph.rows, gates, self._node_gates, pairs, starts, sums[number], is_reached[number])
            paths = sums, is_reached
            score_from_path_sums(graph, self._head, paths, triples, expansions, starts[0], starts[-1], scores)

        in_threads(work, len(expansions.node_start) - 1, SOURCES_PER_THREAD)
