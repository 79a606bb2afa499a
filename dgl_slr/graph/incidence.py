"""The node-by-link incidence matrix B as a differentiable torch operator.

The line graph's adjacency is BᵀB - 2I, so a sum over a link's line-graph neighbours costs O(links).
"""

from __future__ import annotations

from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from dgl_slr.graph.links import Links

Bags = tuple[Tensor, Tensor]  # The rows to add up, and where each output's rows start.


class _SumBags(torch.autograd.Function):
    """A 0/1 sparse product whose backward pass is the product with a transpose that is already sorted."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, bags: Bags, transpose: Bags) -> Tensor:
        ctx.bags = transpose, bags
        # A detached table takes embedding_bag's fast path, which keeps nothing for a backward pass.
        table = values.detach().flatten(1) if values.dim() > 1 else values.detach()[:, None]
        sums = embedding_bag(bags[0], table.contiguous(), bags[1], mode="sum", include_last_offset=True)
        return sums.resize_(len(sums), *values.shape[1:])  # Unlike a view, this may be changed in place.

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, None, None]:
        return _SumBags.apply(grad, *ctx.bags), None, None


class _LineSum(torch.autograd.Function):
    """(BᵀB + shift I) x. The matrix is symmetric, so the backward pass is the same product."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, shift: Tensor, incidence: Incidence) -> Tensor:
        ctx.incidence = incidence
        ctx.save_for_backward(values if shift.requires_grad else None, shift)
        return incidence.to_links(incidence.to_nodes(values)).addcmul_(values, shift)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None]:
        values, shift = ctx.saved_tensors
        of_shift = None if values is None else torch.dot(grad.flatten(), values.flatten()).view_as(shift)
        return _LineSum.apply(grad, shift, ctx.incidence), of_shift, None


class Incidence:
    """Moves values between the nodes and the links of one graph, on one device.

    Attributes
    ----------
    ends : Tensor [links, 2]
    degree : Tensor [nodes]
    """

    def __init__(self, links: Links, device: torch.device | str = "cpu") -> None:
        self._csr, self._device = links.csr, device
        self.ends, self.degree = self._put(links.ends), self._put(links.degree)

    def _put(self, array: np.ndarray) -> Tensor:
        # The operator is cached, so tensors made during inference must stay usable in training.
        with torch.inference_mode(False):
            return torch.as_tensor(array, device=self._device).long()

    @cached_property
    def _of_node(self) -> Bags:
        return self._put(self._csr[2]), self._put(self._csr[0])

    @cached_property
    def _of_link(self) -> Bags:
        return self.ends.flatten(), self._put(np.arange(0, 2 * len(self.ends) + 1, 2))

    @cached_property
    def _around(self) -> Bags:
        return self._put(self._csr[1]), self._put(self._csr[0])

    def neighbor_sum(self, values: Tensor) -> Tensor:
        """A x: for each node, the sum over its neighbours. [nodes, *] to [nodes, *]."""
        return _SumBags.apply(values, self._around, self._around)

    def to_nodes(self, values: Tensor) -> Tensor:
        """B x: for each node, the sum over its links. [links, *] to [nodes, *]."""
        return _SumBags.apply(values, self._of_node, self._of_link)

    def to_links(self, values: Tensor) -> Tensor:
        """Bᵀ x: for each link, the sum over its two ends. [nodes, *] to [links, *]."""
        return _SumBags.apply(values, self._of_link, self._of_node)

    def line_sum(self, values: Tensor, own: Tensor) -> Tensor:
        """For each link, the sum over its line-graph neighbours plus `own` (one number) times its own row."""
        return _LineSum.apply(values, own - 2, self)


_operators: WeakKeyDictionary[Links, Incidence] = WeakKeyDictionary()


def incidence_of(links: Links, device: torch.device) -> Incidence:
    """The operator of these links, built once for the device that it was last wanted on."""
    if links not in _operators or _operators[links].ends.device != device:
        _operators[links] = Incidence(links, device)
    return _operators[links]
