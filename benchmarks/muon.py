"""Muon (Jordan et al., 2024) for matrices of one shape, stacked and in single precision.

torch's own Muon works one matrix at a time in bfloat16, which on a CPU costs more than the rest of a step.
"""

from __future__ import annotations

import torch
from torch import Tensor

_MOMENTUM = 0.95

# Each Newton-Schulz step turns a singular value s into a s + b s³ + c s⁵. These are the published a, b and c.
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)
_NEWTON_SCHULZ_STEPS = 5


class Muon(torch.optim.Optimizer):
    """Gradient descent with Nesterov momentum, in which each matrix's update is made nearly orthogonal.

    Parameters
    ----------
    matrices : list of Tensor
        The parameters, all of one shape.
    lr : float
        The learning rate.
    weight_decay : float
        Each step shrinks the matrices by this times the learning rate.
    """

    def __init__(self, matrices: list[Tensor], *, lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self._mean_gradient = matrices[0].new_zeros(len(matrices), *matrices[0].shape)

    @torch.no_grad()
    def step(self) -> None:
        group = self.param_groups[0]
        gradient = torch.stack([matrix.grad for matrix in group["params"]])
        self._mean_gradient.lerp_(gradient, 1 - _MOMENTUM)
        updates = _orthogonalized(gradient.lerp(self._mean_gradient, _MOMENTUM))
        torch._foreach_mul_(group["params"], 1 - group["lr"] * group["weight_decay"])
        torch._foreach_sub_(group["params"], updates.unbind(), alpha=group["lr"])


def _orthogonalized(matrices: Tensor) -> Tensor:
    """Move all singular values of each of the matrices [n, rows, columns] toward one."""
    a, b, c = _NEWTON_SCHULZ_COEFFICIENTS
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = x @ x.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)  # b G + c G²
        x = torch.baddbmm(x, polynomial, x, beta=a)  # a X + (b G + c G²) X
    return x
