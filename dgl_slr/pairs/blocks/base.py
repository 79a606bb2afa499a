"""What a block of the encoding is."""

from __future__ import annotations

from collections.abc import Iterable
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.kind import GraphKind
from dgl_slr.pairs import primitives
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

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
