"""Bringing input columns to a common scale."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_LEAST_SPREAD = 0.1  # A column that hardly varies is not blown up.
_SAMPLE_ROWS = 20_000  # Of each table.


class Standardize(nn.Module):
    """Subtracts each column's mean and divides by its spread. Until `fit` is called it changes nothing."""

    mean: Tensor
    scale: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))

    def fit(self, tables: Sequence[Tensor], columns: list[int] | slice = slice(None)) -> None:
        """Take the means and spreads of some tables [rows, width], for all columns or only some. NaN is left out."""
        sample = torch.cat([table[:: len(table) // _SAMPLE_ROWS + 1].float() for table in tables])
        mean = sample.nanmean(dim=0).nan_to_num()
        spread = (sample - mean).square().nanmean(dim=0).sqrt().nan_to_num(1.0)
        self.mean[columns] = mean[columns]
        self.scale[columns] = 1 / spread[columns].clamp(min=_LEAST_SPREAD)

    def forward(self, values: Tensor) -> Tensor:
        return (values.to(self.mean.dtype) - self.mean).mul_(self.scale)

    def folded_into(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        """The weight and the bias that give `self(values) @ weight.T` from the raw values, which spares a copy."""
        scaled = weight * self.scale
        return scaled, -(scaled @ self.mean)
