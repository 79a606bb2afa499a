"""The table of short random walks, as both back ends make and read it.

Probability is counted in integers, whose sums do not depend on their order. So renumbering the nodes cannot
move an entry across a threshold.
"""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from dgl_slr.pairs.primitives.rows import SparseRows

NUM_KEPT = 4  # The distributions after 2, 3, 4 and 5 steps are kept.
CERTAIN = 1 << 40  # The integer that stands for a probability of 1.
SPREAD = 8  # A node passes nothing on if each neighbour's part would be this many times below the threshold.
LARGEST_CODE = 2**16 - 1


class WalkTable(NamedTuple):
    """Where the walks from some sources end, without their small entries.

    An entry's values are the probabilities of being at its node after 2 to 5 steps, over the root of that node's
    degree. They are most of a prepared graph's memory, so each is kept as a 16-bit *code*: its eighth root, in
    units of `1 / LARGEST_CODE`. That keeps nearly four digits of large and small values alike.
    """

    rows: SparseRows  # One for each source. Its columns are the nodes that the walk reaches.
    codes: Tensor  # [entries, 4] Unsigned, but held as int16, since torch has few operations on uint16.

    def to(self, device: torch.device) -> WalkTable:
        rows = SparseRows(self.rows.start.to(device), self.rows.column.to(device), self.rows.num_columns)
        return WalkTable(rows, self.codes.to(device))

    def values(self, entries: Tensor) -> Tensor:
        """The values [n, 4] of some entries."""
        return ((self.codes[entries].int() & LARGEST_CODE).float() / LARGEST_CODE) ** 8


def codes_of(values: Tensor) -> Tensor:
    """The inverse of `WalkTable.values`."""
    return (values.sqrt().sqrt().sqrt() * LARGEST_CODE).round().int().short()
