"""The operations that `RelationNet` is built from, for the CPU. `tensors` has the same ones for any device."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from dgl_slr._kernels import in_threads
from dgl_slr.nn.relations import head_kernels, kernels, path_kernels
from dgl_slr.nn.relations.arcs import Fans, Rows

_NODES_PER_THREAD = 2048
SOURCES_PER_THREAD = 8
_TRIPLES_PER_THREAD = 8192


class HeadInputs(NamedTuple):
    """A triple's hidden layer is the relu of a sum of rows: its relation's shift, its two ends, and its paths."""

    of_ends: Tensor  # [rows, HEAD_WIDTH]
    of_paths: Tensor  # [rows, HEAD_WIDTH]
    shifts: Tensor  # [relations, HEAD_WIDTH]
    weights: Tensor  # [relations, HEAD_WIDTH] The score is the hidden layer's product with these.
    end_rows: Tensor  # [triples, 2]
    path_rows: Tensor  # [parts, triples] Or -1 for none.
    relations: Tensor  # [triples]


def link_state_sums(rows: Rows, of_class: Tensor, of_node: Tensor) -> Tensor:
    """For each node, the sum over its arcs of `share * relu(of_class[class] + of_node[head])`."""
    return _LinkStateSums.apply(rows, of_class, of_node)


def path_sums(rows: Rows, gates: Tensor, node_gates: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
    """For each pair that has paths of some length, the sum over them of the product of their gates.

    Parameters
    ----------
    rows : Rows
        The graph.
    gates : Tensor [length, classes, width]
        The gate of an arc at each position in the path.
    node_gates : Tensor [nodes, width]
        The gate of a node that the path goes through.
    pairs : Tensor [n, 2]
        Distinct pairs, in the order of their first nodes.

    Returns
    -------
    reached : Tensor [m]
        The rows of the pairs that have a path.
    sums : Tensor [m, width]
    """
    return _PathSums.apply(rows, gates, node_gates, pairs)


def head_scores(head: HeadInputs) -> Tensor:
    """The score of each triple."""
    return _HeadScores.apply(*head)


def fan_sizes(fans: Fans, nodes: Tensor, labels: Tensor) -> Tensor:
    """How many arcs leave each of the nodes [n] under the label [n] that goes with it."""
    sizes = np.empty(len(nodes), np.int64)
    head_kernels.find_fan_sizes(tuple(as_arrays(*fans)), *as_arrays(nodes, labels), sizes)
    return torch.from_numpy(sizes)


def own_classes(rows: Rows, class_label: Tensor, triples: Tensor) -> Tensor:
    """For each of the triples [n, 3], the class of its own arc if the graph has it, and else -1."""
    classes = np.empty(len(triples), np.int64)
    head_kernels.find_own_classes(row_arrays(rows), *as_arrays(class_label, triples), classes)
    return torch.from_numpy(classes)


def as_arrays(*tensors: Tensor) -> list[np.ndarray]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]


def row_arrays(rows: Rows) -> Rows:
    """Unsigned indexes spare the kernels a check for negative ones."""
    arrays: list[Any] = as_arrays(*rows)
    start, wide_start, arrival, arc_class, share = arrays
    return Rows(start, wide_start, arrival.view(np.uint32), arc_class.view(np.uint32), share)


def _summed_in_threads(work: Callable[..., None], count: int, grain: int, like: list[np.ndarray]) -> list[Tensor]:
    """Each thread calls `work(first, stop, *totals)` on totals of its own, which are then added up."""

    def part(first: int, stop: int) -> list[np.ndarray]:
        totals = [np.zeros_like(array) for array in like]
        work(first, stop, *totals)
        return totals

    parts = in_threads(part, count, max(grain, count // torch.get_num_threads()))
    return [torch.from_numpy(sum(totals[1:], totals[0])) for totals in zip(*parts, strict=True)]


class _LinkStateSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Rows, of_class: Tensor, of_node: Tensor) -> Tensor:
        inputs = context.inputs = [row_arrays(rows), *as_arrays(of_class, of_node)]
        sums = np.empty(of_node.shape, np.float32)
        in_threads(
            lambda first, stop: kernels.sum_link_states(*inputs, first, stop, sums), len(sums), _NODES_PER_THREAD
        )
        return torch.from_numpy(sums)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs = [*context.inputs, *as_arrays(gradient)]

        def work(*arguments: Any) -> None:
            kernels.link_state_gradients(*inputs, *arguments)

        return None, *_summed_in_threads(work, len(gradient), _NODES_PER_THREAD, like=context.inputs[1:])


class _PathSums(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Rows, gates: Tensor, node_gates: Tensor, pairs: Tensor) -> tuple[Tensor, Tensor]:
        inputs = context.inputs = [row_arrays(rows), *as_arrays(gates, node_gates, pairs)]
        groups = context.groups = np.flatnonzero(np.diff(inputs[-1][:, 0], prepend=-1, append=-2))
        sums = np.empty((len(pairs), gates.shape[2]), np.float32)
        is_reached = np.zeros(len(pairs), bool)

        def work(first: int, stop: int) -> None:
            path_kernels.sum_paths(*inputs, groups[first : stop + 1], sums, is_reached)

        in_threads(work, len(groups) - 1, SOURCES_PER_THREAD)
        reached = context.reached = np.flatnonzero(is_reached)
        return torch.from_numpy(reached), torch.from_numpy(sums.take(reached, axis=0))

    @staticmethod
    @once_differentiable
    def backward(context: Any, _: Tensor, of_reached: Tensor) -> tuple[Tensor | None, ...]:
        groups = context.groups
        gradient = np.empty((groups[-1], of_reached.shape[1]), np.float32)
        gradient[context.reached] = of_reached.numpy()

        def work(first: int, stop: int, *totals: np.ndarray) -> None:
            path_kernels.path_gradients(*context.inputs, groups[first : stop + 1], gradient, *totals)

        return None, *_summed_in_threads(work, len(groups) - 1, SOURCES_PER_THREAD, like=context.inputs[1:3]), None


class _HeadScores(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *tensors: Tensor) -> Tensor:
        head = context.head = tuple(as_arrays(*tensors))
        scores = np.empty(len(head[-1]), np.float32)
        in_threads(
            lambda first, stop: head_kernels.score_triples(head, first, stop, scores), len(scores), _TRIPLES_PER_THREAD
        )
        return torch.from_numpy(scores)

    @staticmethod
    @once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        by_tables = [np.zeros_like(table) for table in context.head[:4]]
        head_kernels.score_gradients(context.head, *as_arrays(gradient), *by_tables)
        return *map(torch.from_numpy, by_tables), None, None, None
