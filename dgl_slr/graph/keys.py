"""Pairs of node numbers as single integers, which can be hashed, sorted and compared."""

from __future__ import annotations

import numpy as np
import pandas as pd


def pair_keys(pairs: np.ndarray, num_nodes: int, directed: bool = False) -> np.ndarray:
    """Turn each pair into one integer, so that pairs can be hashed, sorted and compared as numbers.

    Parameters
    ----------
    pairs : ndarray [n, 2]
        Node numbers.
    num_nodes : int
        The number of nodes in the graph.
    directed : bool, default False
        Whether (u, v) and (v, u) get different keys.

    Returns
    -------
    ndarray [n] of int64

    Examples
    --------
    >>> pair_keys(np.array([[2, 7], [7, 2]]), num_nodes=10)
    array([27, 27])
    >>> pair_keys(np.array([[2, 7], [7, 2]]), num_nodes=10, directed=True)
    array([27, 72])
    """
    first, second = pairs.astype(np.int64, copy=False).T
    if directed:
        return first * num_nodes + second
    return np.minimum(first, second) * num_nodes + np.maximum(first, second)


def key_pairs(keys: np.ndarray, num_nodes: int) -> np.ndarray:
    """Turn the keys of `pair_keys` back into pairs.

    Parameters
    ----------
    keys : ndarray [n]
        The result of `pair_keys`.
    num_nodes : int
        The number of nodes in the graph.

    Returns
    -------
    ndarray [n, 2]
        Node numbers. The lower node comes first, unless the keys were directed.

    Examples
    --------
    >>> key_pairs(np.array([27]), num_nodes=10)
    array([[2, 7]])
    """
    return np.stack(np.divmod(keys, num_nodes), axis=1)


def first_edges(edges: np.ndarray, num_nodes: int) -> np.ndarray:
    """Choose one edge for each undirected link: the first that joins its two nodes.

    Parameters
    ----------
    edges : ndarray [edges, 2]
        Node numbers, with any loops, repeats and reversed edges.
    num_nodes : int
        The number of nodes in the graph.

    Returns
    -------
    ndarray [links]
        Ascending row numbers of `edges`. A loop is never chosen.

    Examples
    --------
    >>> first_edges(np.array([[0, 1], [1, 0], [2, 2], [2, 1]]), num_nodes=3)
    array([0, 3])
    """
    is_repeat = pd.Index(pair_keys(edges, num_nodes)).duplicated()
    joins_two_nodes = edges[:, 0] != edges[:, 1]
    return np.flatnonzero(joins_two_nodes & ~is_repeat)
