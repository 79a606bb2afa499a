"""The node-by-link incidence matrix B as a differentiable torch operator.

B[u, e] is 1 if node u is an end of link e. The line graph's adjacency matrix is BᵀB - 2I. A sum over each link's
line-graph neighbours therefore takes two sparse products of O(links) each, however many edges the line graph has.
"""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from dgl_slr.graph.links import Links


class _Pattern(NamedTuple):
    """A 0/1 matrix in CSR form. Row i has its ones in `columns[row_start[i] : row_start[i + 1]]`."""

    columns: Tensor
    row_start: Tensor


class _PatternProduct(torch.autograd.Function):
    """The product of a 0/1 matrix with dense values.

    The caller passes the transpose too, so the backward pass is one more such product and has nothing to sort.
    """

    @staticmethod
    def forward(ctx: Any, values: Tensor, matrix: _Pattern, transpose: _Pattern) -> Tensor:
        ctx.matrix = matrix
        ctx.transpose = transpose

        # A detached table takes embedding_bag's fast path, which keeps nothing for a backward pass.
        table = values.detach()
        table = table.flatten(1) if table.dim() > 1 else table[:, None]
        sums = embedding_bag(matrix.columns, table.contiguous(), matrix.row_start, mode="sum", include_last_offset=True)

        # Autograd would forbid changing a view in place, so the shape is restored without making one.
        return sums.resize_(len(sums), *values.shape[1:])

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _PatternProduct.apply(grad, ctx.transpose, ctx.matrix), None, None


class _LineSum(torch.autograd.Function):
    """The product (BᵀB + shift I) x. The matrix is symmetric, so the backward pass is the same product."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, shift: Tensor, incidence: Incidence) -> Tensor:
        ctx.incidence = incidence
        # Only the gradient of the shift needs the values.
        ctx.save_for_backward(values if shift.requires_grad else None, shift)
        node_sums = incidence.to_nodes(values)
        return incidence.to_links(node_sums).addcmul_(values, shift)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None]:
        values, shift = ctx.saved_tensors
        shift_grad = None
        if values is not None:
            shift_grad = torch.dot(grad.flatten(), values.flatten()).view_as(shift)
        values_grad = _LineSum.apply(grad, shift, ctx.incidence)
        return values_grad, shift_grad, None


class Incidence:
    """Moves values between the nodes and the links of one graph, on one device.

    Every method is differentiable, and takes values with any number of trailing dimensions.

    Parameters
    ----------
    links : Links
        An undirected graph.
    device : torch.device or str, default "cpu"
        Where the values will be.

    Attributes
    ----------
    ends : Tensor [links, 2]
        The two nodes of each link.
    degree : Tensor [nodes]
        The number of links at each node.

    Examples
    --------
    >>> path = Incidence(Links(3, np.array([[0, 1], [1, 2]])))
    >>> path.to_nodes(torch.tensor([1.0, 10.0]))
    tensor([ 1., 11., 10.])
    >>> path.to_links(torch.tensor([1.0, 10.0, 100.0]))
    tensor([ 11., 110.])
    >>> path.neighbor_sum(torch.tensor([1.0, 10.0, 100.0]))
    tensor([ 10., 101., 10.])
    >>> path.line_sum(torch.tensor([1.0, 10.0]), own=torch.tensor(0.0))
    tensor([10., 1.])
    """

    def __init__(self, links: Links, device: torch.device | str = "cpu") -> None:
        # Only the arrays are kept. A reference to `links` would keep its entry in the cache below alive.
        self._start, self._neighbor, self._link = links.csr
        self._device = device
        self.ends = self._index_tensor(links.ends)
        self.degree = self._index_tensor(links.degree)

    def neighbor_sum(self, values: Tensor) -> Tensor:
        """Compute A x, which gives each node the sum over its neighbours.

        Parameters
        ----------
        values : Tensor [nodes, *]
            A row for each node.

        Returns
        -------
        Tensor [nodes, *]
        """
        return _PatternProduct.apply(values, self._node_by_node, self._node_by_node)

    def to_nodes(self, values: Tensor) -> Tensor:
        """Compute B x, which gives each node the sum over its links.

        Parameters
        ----------
        values : Tensor [links, *]
            A row for each link.

        Returns
        -------
        Tensor [nodes, *]
        """
        return _PatternProduct.apply(values, self._node_by_link, self._link_by_node)

    def to_links(self, values: Tensor) -> Tensor:
        """Compute Bᵀ x, which gives each link the sum over its two ends.

        Parameters
        ----------
        values : Tensor [nodes, *]
            A row for each node.

        Returns
        -------
        Tensor [links, *]
        """
        return _PatternProduct.apply(values, self._link_by_node, self._node_by_link)

    def line_sum(self, values: Tensor, own: Tensor) -> Tensor:
        """Give each link the sum over its line-graph neighbours, plus a multiple of its own row.

        Parameters
        ----------
        values : Tensor [links, *]
            A row for each link.
        own : Tensor with one element
            The weight of a link's own row, such as GIN's 1 + ε. It may be learned.

        Returns
        -------
        Tensor [links, *]
        """
        # BᵀB already counts a link's own row twice, once through each end.
        return _LineSum.apply(values, own - 2, self)

    @cached_property
    def _node_by_link(self) -> _Pattern:
        """The incidence matrix B."""
        return self._by_node(self._link)

    @cached_property
    def _link_by_node(self) -> _Pattern:
        """The transpose Bᵀ, which has two entries in each row."""
        row_start = np.arange(0, 2 * len(self.ends) + 1, 2)
        return _Pattern(columns=self.ends.flatten(), row_start=self._index_tensor(row_start))

    @cached_property
    def _node_by_node(self) -> _Pattern:
        """The adjacency matrix A."""
        return self._by_node(self._neighbor)

    def _by_node(self, columns: np.ndarray) -> _Pattern:
        """A matrix with a row for each node. The graph's 32-bit columns are used as they are, which spares a copy."""
        return _Pattern(self._index_tensor(columns, torch.int32), self._index_tensor(self._start, torch.int32))

    def _index_tensor(self, array: np.ndarray, dtype: torch.dtype = torch.int64) -> Tensor:
        # The operator is cached, so tensors made during inference must stay usable in training.
        with torch.inference_mode(False):
            return torch.as_tensor(array, device=self._device).to(dtype)


_cache: WeakKeyDictionary[Links, Incidence] = WeakKeyDictionary()


def incidence_of(links: Links, device: torch.device) -> Incidence:
    """Return the incidence operator of a graph, building it only on first use or when the device changes.

    Parameters
    ----------
    links : Links
        An undirected graph. The operator is kept for as long as this object lives.
    device : torch.device
        Where the values will be.

    Returns
    -------
    Incidence

    Examples
    --------
    >>> links = Links(2, np.array([[0, 1]]))
    >>> incidence_of(links, torch.device("cpu")) is incidence_of(links, torch.device("cpu"))
    True
    """
    incidence = _cache.get(links)
    if incidence is None or incidence.ends.device != device:
        incidence = Incidence(links, device)
        _cache[links] = incidence
    return incidence
