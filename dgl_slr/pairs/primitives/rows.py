"""The sparse rows that the primitives work on, and what they return."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor


class SparseRows:
    """The pattern of a sparse matrix in CSR form. An entry's values are kept by the caller, at the entry's place.

    Parameters
    ----------
    start : Tensor [rows + 1] of int64
        Row r has the places `start[r]` to `start[r + 1]`.
    column : Tensor [entries] of int32
        The column of each entry. A row need not be sorted, but holds no column twice.
    num_columns : int
        One more than the largest possible column.
    is_sorted : bool, default False
        Whether the columns of every row ascend, so that a long row can be searched.
    """

    def __init__(self, start: Tensor, column: Tensor, num_columns: int, is_sorted: bool = False) -> None:
        self.start = start
        self.column = column
        self.num_columns = num_columns
        self.is_sorted = is_sorted

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy leaves out what is cached, which would double its size."""
        return SparseRows, (self.start, self.column, self.num_columns, self.is_sorted)

    @cached_property
    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        """`start` and `column` for a kernel, which skips the check for a negative index if the columns are unsigned."""
        return self.start.numpy(), self.column.numpy().view(np.uint32)

    @cached_property
    def length(self) -> Tensor:
        """The number of entries in each row."""
        return self.start.diff()

    @cached_property
    def longest(self) -> int:
        """The number of entries in the longest row."""
        return int(self.start.diff().max()) if len(self.column) else 0

    @cached_property
    def search_index(self) -> tuple[Tensor, Tensor]:
        """The ascending keys `row * num_columns + column` of all entries, and the place of each.

        A last key that exceeds all others lets a binary search always land on an entry.
        """
        row = torch.repeat_interleave(self.length, output_size=len(self.column))
        keys = row * self.num_columns + self.column
        beyond = keys.new_full((1,), torch.iinfo(torch.int64).max)
        ordered = torch.cat([keys, beyond]).sort()
        return ordered.values, ordered.indices


class SharedEntries(NamedTuple):
    """The columns that two rows share, for several pairs of rows, pair after pair."""

    owner: Tensor  # [shared] The pair that each belongs to.
    left: Tensor  # [shared] Its place in the first row's matrix.
    right: Tensor  # [shared] Its place in the second row's matrix.
