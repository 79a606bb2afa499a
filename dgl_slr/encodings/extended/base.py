"""What the extended encodings share."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph.links import Links


class ExtendedEncoding(ABC):
    """An encoding of any pair of nodes of one graph. Several threads may call it at once.

    Saved models read these columns, so a change to their values needs a migration.

    Parameters
    ----------
    links : Links
        An undirected graph.

    Attributes
    ----------
    width : int
        The number of columns.
    """

    width: ClassVar[int]

    def __init__(self, links: Links) -> None:
        self.links = links

    def __call__(self, pairs: Any) -> Tensor:
        """Encode `pairs` [n, 2] of node numbers as a Tensor [n, width], whose values are of order one."""
        pairs = self.links.checked_pairs(pairs)
        return torch.as_tensor(self._columns(pairs), dtype=torch.float32)

    @abstractmethod
    def _columns(self, pairs: np.ndarray) -> np.ndarray:
        """The encoding [n, width] of checked pairs."""


def log_scaled(values: np.ndarray, floor: float) -> np.ndarray:
    """Take decimal logarithms that level off below `floor`, and are 0 halfway between it and 1.

    Examples
    --------
    >>> log_scaled(np.array([0, 1e-3, 1]), floor=1e-6).round(2)
    array([-3.,  0.,  3.])
    """
    return np.log10(values + floor) - np.log10(floor) / 2
