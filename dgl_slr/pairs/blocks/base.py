"""What a block of the encoding is."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import wraps
from typing import ClassVar, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.kind import GraphKind
from dgl_slr.pairs import primitives
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

T = TypeVar("T")
NodeColumns = dict[str, np.ndarray]
Columns = dict[str, Tensor]


class Block:
    """One source of evidence. It may give inputs to nodes, links and pairs, each as columns under their names.

    The constructor does the work that depends on the graph alone. The methods for links and pairs are written
    with torch and the graph's primitives, so they run on any device, and they are called from several threads.

    A network's weights are saved and found under the names of their columns. So a name is unique among all
    blocks, and a column whose values change needs a new name.
    """

    name: ClassVar[str]
    # A costly block that pre-training leaves out. It is read only by a network that goes on to learn from its graph.
    needs_training: ClassVar[bool] = False

    def __init__(self, graph: PreparedGraph) -> None:
        self.graph = graph

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        """Whether such a graph has what the block reads."""
        return True

    def of_nodes(self) -> NodeColumns:
        """Columns with a value for each node."""
        return {}

    def of_links(self, links: Pairs) -> Columns:
        """Columns with a value for each of some pairs, all of which are links."""
        return {}

    def of_pairs(self, pairs: Pairs) -> Columns:
        """Columns with a value for each pair. A pair that is a link is described as if that link were hidden."""
        return {}


def once_per_graph(prepare: Callable[[PreparedGraph], T]) -> Callable[[PreparedGraph], T]:
    """Let several blocks share some work on the whole graph. Its result must not refer to the graph."""
    results: WeakKeyDictionary[PreparedGraph, T] = WeakKeyDictionary()

    @wraps(prepare)
    def shared(graph: PreparedGraph) -> T:
        if graph not in results:
            results[graph] = prepare(graph)
        return results[graph]

    return shared


def by_role(pairs: Pairs, of_ends: Columns, order: Tensor | None = None) -> Columns:
    """Two columns from each of some values [2, pairs] of the two ends: the source's, and the target's.

    Where a pair has no source, the end of lower `order` [2, pairs] takes its place, or failing that the larger value.
    So the order of its ends does not matter.
    """
    links = pairs.graph.links
    first, second = torch.stack(list(of_ends.values())).unbind(1)
    if not links.directed:
        is_turned = first < second
        if order is not None:
            is_turned = torch.where(order[0] == order[1], is_turned, order[0] > order[1])
        if links.side is not None:
            first_side, second_side = pairs.at_ends(_sides(pairs.graph))
            is_turned = torch.where(first_side == second_side, is_turned, first_side)
        first, second = torch.where(is_turned, second, first), torch.where(is_turned, first, second)
    columns = {}
    for name, of_source, of_target in zip(of_ends, first, second, strict=True):
        columns[f"{name}, for the source"] = of_source
        columns[f"{name}, for the target"] = of_target
    return columns


@once_per_graph
def _sides(graph: PreparedGraph) -> Tensor:
    return graph.tensor(np.asarray(graph.links.side))


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Rows [n, d] at about length 1. A floor keeps a row of mere rounding error near zero."""
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-3)


def signed_log(values: Tensor) -> Tensor:
    """Half the inverse hyperbolic sine. `torch.asinh` takes several times as long on a CPU."""
    backend = primitives.backend_for(values.device)
    root = backend.sqrt_((values * values).add_(1))
    return backend.log_(root.add_(values.abs())).mul_(0.5).copysign_(values)


def on_log_scale(columns: Columns) -> Columns:
    """Counts as log(1 + count) / 4. A probability is first multiplied, so that the least that matters is about 1."""
    return rows_on_log_scale(columns, torch.stack(list(columns.values())))


def rows_on_log_scale(names: Iterable[str], counts: Tensor) -> Columns:
    """`on_log_scale` for columns that are the rows of one tensor, which is overwritten."""
    values = primitives.backend_for(counts.device).log_(counts.add_(1)).mul_(0.25)
    return dict(zip(names, values.unbind(), strict=True))


def from_log_scale(values: Tensor) -> Tensor:
    """The inverse of `on_log_scale`, for one column."""
    return torch.expm1(4 * values)
