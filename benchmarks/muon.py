"""Muon (Jordan et al., 2024) for matrices of one shape, stacked and in single precision.

torch's own Muon works one matrix at a time in bfloat16, which on a CPU costs more than the rest of a step.
"""

from __future__ import annotations

import torch
from torch import Tensor


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})
        self._momentum = torch.zeros(len(matrices), *matrices[0].shape)

    @torch.no_grad()
    def step(self) -> None:
        group = self.param_groups[0]
        gradient = torch.stack([matrix.grad for matrix in group["params"]])
        update = gradient.lerp(self._momentum.lerp_(gradient, 0.05), 0.95)
        update /= update.norm(dim=(1, 2), keepdim=True) + 1e-7
        for _ in range(5):  # Newton-Schulz steps, which move all singular values toward one.
            gram = update @ update.mT
            update = torch.baddbmm(
                update, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), update, beta=3.4445
            )
        for matrix, change in zip(group["params"], update, strict=True):
            matrix.mul_(1 - group["lr"] * group["weight_decay"]).sub_(change, alpha=group["lr"])
