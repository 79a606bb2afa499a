"""Finding the two ends in a table of pairs whose nodes are those of a known graph."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import SIDES


def known_ends(names: Iterable[object], end_columns: tuple[str, ...]) -> tuple[str, ...]:
    """Of some column names, the two that a graph was read from, or else "source" and "target", or else none.

    Examples
    --------
    >>> known_ends(["source", "target", "drug"], end_columns=("drug", "target"))
    ('drug', 'target')
    >>> known_ends(["Target", "Source"], end_columns=("drug", "target"))
    ('Source', 'Target')
    """
    names = list(names)
    if end_columns and set(end_columns) <= set(names):
        return end_columns
    by_lower_case = {name.lower(): name for name in names if isinstance(name, str)}
    if set(SIDES) <= set(by_lower_case):
        return tuple(by_lower_case[side] for side in SIDES)
    return ()


def asked_ends(names: Iterable[object], end_columns: tuple[str, ...]) -> tuple[str, ...]:
    """Like `known_ends`, for pairs to score. These may come from `recommend`, so "source" is never the second end."""
    return known_ends(names, () if set(end_columns) == set(SIDES) else end_columns)


def flatten_pairs(pairs: Any, end_columns: tuple[str, ...]) -> np.ndarray | list[Any]:
    """The ids in any collection of pairs, row after row."""
    if isinstance(pairs, torch.Tensor):
        pairs = pairs.cpu().numpy()
    if isinstance(pairs, pd.DataFrame):
        ends = asked_ends(pairs.columns, end_columns)
        if ends:
            pairs = pairs[list(ends)]
        # Columns of different types would be converted to a common one, which can change an id.
        all_integers = set(pairs.dtypes) == {np.dtype(np.int64)}
        pairs = pairs.to_numpy(np.int64 if all_integers else object)
    if isinstance(pairs, np.ndarray):
        if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
            raise InputError(f"pairs must have shape [n, 2], one pair a row; got {list(pairs.shape)}")
        return np.asarray(pairs).ravel()

    if not isinstance(pairs, Iterable):
        raise InputError(f"pairs must be a list of pairs, got {type(pairs).__name__}")
    ids: list[Any] = []
    for row, pair in enumerate(pairs):
        is_text = isinstance(pair, (str, bytes))  # A text of two letters has the length of a pair.
        if is_text or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"pairs must have shape [n, 2], such as [(u, v)]; row {row} is {pair!r}")
        ids.extend(pair)
    return ids
