"""Columns whose zeros may say that a row is no link."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.keys import pair_keys
from dgl_slr.io.columns import words
from dgl_slr.io.values import rough_numbers, row_name

_LINK_WORDS = {"label", "y", "tie", "link", "linked", "edge", "exists", "connected", "interacts", "interaction"}
_STRENGTH_WORDS = {"strength", "count", "frequency", "freq", "wt"}
_NEARLY_ALL = 0.9
_FEWEST_PAIRS = 10  # A handful of links may be all pairs of their few nodes.
_MAX_COLUMNS = 20


def refuse_unused_zeros(table: pd.DataFrame, ends: np.ndarray, unused: Iterable[int]) -> None:
    """Raise an `InputError` if a column that is not used may tell links from pairs that are none.

    That is so if it has zeros and the table lists nearly every pair, if it has zeros and a name such as `count`, or
    if it has only zeros and ones and a name such as `label`.

    Parameters
    ----------
    table : DataFrame of shape [rows, columns]
        The table of links.
    ends : ndarray of shape [rows, 2]
        The node numbers of each row.
    unused : iterable of int
        The positions of the columns that hold neither ends, nor weights, nor times.

    Examples
    --------
    >>> refuse_unused_zeros(pd.DataFrame({"label": [1, 0]}), np.array([[0, 1], [1, 2]]), unused=[0])
    Traceback (most recent call last):
    dgl_slr._errors.InputError: the column 'label' is 0 in 1 row, first in row 1. If those are no links, ...
    """
    columns = list(unused)[:_MAX_COLUMNS]
    lists_every_pair = bool(columns) and _lists_every_pair(ends)
    for at in columns:
        name = table.columns.tolist()[at]
        name_words = words(name)
        is_flag = bool(_LINK_WORDS & set(name_words[-1:]))
        is_strength = len(name_words) == 1 and name_words[0] in _STRENGTH_WORDS
        if not (is_flag or is_strength or lists_every_pair):
            continue
        values = rough_numbers(table.iloc[:, at])
        is_zero = values == 0
        if is_zero.all() or not is_zero.any():
            continue
        if lists_every_pair or is_strength or np.isin(values, (0, 1)).all():
            raise InputError(
                f"the column {name!r} is 0 in {counted(int(is_zero.sum()), 'row')}, first in "
                f"{row_name(table, int(is_zero.argmax()))}. If those are no links, pass weight={name!r} "
                f"(--weight {name}); if every row is a link, pass weight=False (--no-weight)"
            )


def _lists_every_pair(ends: np.ndarray) -> bool:
    """Whether the rows are nearly all pairs of the nodes, or of the first column's with the second's."""
    num_nodes = int(ends.max()) + 1
    in_first, in_second = (np.bincount(column, minlength=num_nodes) > 0 for column in ends.T)
    if (in_first & in_second).any():
        num_pairs = num_nodes * (num_nodes - 1) // 2
    elif min(in_first.sum(), in_second.sum()) > 1:
        num_pairs = int(in_first.sum()) * int(in_second.sum())
    else:
        return False  # A star.
    needed = max(_NEARLY_ALL * num_pairs, _FEWEST_PAIRS)
    return len(ends) >= needed and len(pd.unique(pair_keys(ends, num_nodes))) >= needed
