"""SOAP (Vyas et al., 2024): Adam in the basis in which each weight matrix's gradients are uncorrelated.

Many inputs of the network say nearly the same, and Adam is slow to learn from their differences. The matrices are
small, so the change of basis costs little beside the gradient.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_SQUARE_MOMENTUM = 0.98  # For the squared gradients, and for their covariances.
_STEPS_PER_BASIS = 10
_EPSILON = 1e-8
_LARGEST_RATIO = 3  # Within one basis, the mean over the root mean square stays below this.


class Soap(torch.optim.Optimizer):
    """An optimiser with one group of weights. A vector is taken as a matrix of one column.

    Parameters
    ----------
    weights : iterable of Tensor
        What to train.
    weight_decay : float
        As in AdamW.
    """

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update the weights from their gradients, at the group's learning rate."""
        group = self.param_groups[0]
        for weight in group["params"]:
            if weight.grad is not None:
                direction = _direction(weight.grad.view(len(weight), -1), self.state[weight])
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction.view_as(weight), alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Any]) -> Tensor:
    """Update the running means in `state`, and return the direction in which the loss rises."""
    steps = state["steps"] = state.get("steps", 0) + 1

    def running_mean(name: str, value: Tensor, momentum: float) -> Tensor:
        if name not in state:
            state[name] = torch.zeros_like(value, dtype=torch.float32)
        state[name].lerp_(value.float(), 1 - momentum)
        return state[name].double() / (1 - momentum**steps)

    gradient = gradient.double()  # The weakest directions would drown in the rounding of a quicker product.
    row_covariance = running_mean("row_covariance", gradient @ gradient.T, _SQUARE_MOMENTUM)
    column_covariance = running_mean("column_covariance", gradient.T @ gradient, _SQUARE_MOMENTUM)
    if steps <= _STEPS_PER_BASIS or steps % _STEPS_PER_BASIS == 0:
        state["row_basis"] = _basis(row_covariance)
        state["column_basis"] = _basis(column_covariance)
    rows = state["row_basis"].double()
    columns = state["column_basis"].double()

    mean = rows.T @ running_mean("mean", gradient, _MOMENTUM) @ columns
    mean_square = running_mean("mean_square", (rows.T @ gradient @ columns).square(), _SQUARE_MOMENTUM)
    # A new basis can move the mean into a direction whose square was nearly zero in the old one.
    ratio = (mean / (mean_square.sqrt() + _EPSILON)).clamp_(-_LARGEST_RATIO, _LARGEST_RATIO)
    return (rows @ ratio @ columns.T).float()


def _basis(covariance: Tensor) -> Tensor:
    """The eigenvectors, by rising eigenvalue."""
    try:
        return torch.linalg.eigh(covariance).eigenvectors.float()
    except torch.linalg.LinAlgError:
        # Inputs that never vary leave many eigenvalues at zero, on which the quicker solver can fail.
        return torch.linalg.svd(covariance).U.flip(1).float()
