"""The user's ids of nodes, held in a pandas index without being changed. `nodes.py` looks them up."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._errors import InputError

SIDES = ("source", "target")  # The names of a bipartite graph's sides, and of the two columns in a table of pairs.


def id_index(ids: Iterable[Any]) -> pd.Index:
    """Put node ids of any type in a flat index, without changing them.

    Left alone, pandas would split tuples into levels and convert mixed types.

    Parameters
    ----------
    ids : iterable, ndarray, Tensor, Series or Index [n]
        Hashable ids.

    Returns
    -------
    pandas.Index [n]
        An index of integers if all ids are integers, and otherwise of objects.

    Examples
    --------
    >>> id_index([("user", 7), ("film", 7)])
    Index([('user', 7), ('film', 7)], dtype='object')
    """
    if isinstance(ids, torch.Tensor):
        ids = ids.cpu().numpy()
    if isinstance(ids, np.ndarray) and ids.ndim != 1:
        raise InputError(f"expected a flat list of node ids, got shape {list(ids.shape)}")

    # Arrays of integers and of text are the common cases, and need no loop in Python.
    if isinstance(ids, (np.ndarray, pd.Series, pd.Index)) and ids.dtype.kind in "iu":
        return pd.Index(ids)
    if isinstance(ids, (np.ndarray, pd.Index)) and pd.api.types.infer_dtype(ids, skipna=False) == "string":
        return pd.Index(ids, dtype=object, copy=True)

    items = list(ids)
    if items and isinstance(items[0], torch.Tensor):
        items = [torch.as_tensor(item).tolist() for item in items]
    index = pd.Index(items, dtype=object, tupleize_cols=False)
    if index.inferred_type == "integer":
        return index.infer_objects()
    return index


def side_labels(first: pd.Index, second: pd.Index) -> pd.Index:
    """Label the nodes of a bipartite graph.

    Parameters
    ----------
    first, second : pandas.Index
        The ids of the first side, and those of the second.

    Returns
    -------
    pandas.Index
        The labels of the first side and then of the second. If any id is on both sides, every label names its side.

    Examples
    --------
    >>> side_labels(pd.Index([1, 2]), pd.Index([3])).tolist()
    [1, 2, 3]
    >>> side_labels(pd.Index([1, 2]), pd.Index([1])).tolist()
    [('source', 1), ('source', 2), ('target', 1)]
    """
    if not first.isin(second).any():
        return id_index([*first, *second])
    first_name, second_name = SIDES
    first_labels = [(first_name, node_id) for node_id in first]
    second_labels = [(second_name, node_id) for node_id in second]
    return id_index(first_labels + second_labels)


def text_of(label: Any) -> str:
    """A label as text, in one form whether or not its accents are stored apart from their letters."""
    return unicodedata.normalize("NFC", str(label))
