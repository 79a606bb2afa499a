"""The primitives on dense tables."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr._kernels import CACHE_LINE, Array, kernel, prefetch
from dgl_slr._vectors import load, total, zeros

_AHEAD = 8  # A row is asked for this many pairs before it is read.


def log_(values: Tensor) -> Tensor:
    """The natural logarithm, in place. On processors that are not Intel's, torch's takes several times as long."""
    array = values.numpy()
    np.log(array, out=array)
    return values


def sqrt_(values: Tensor) -> Tensor:
    """The square root, in place. It is here for the same reason as `log_`."""
    array = values.numpy()
    np.sqrt(array, out=array)
    return values


@kernel
def _at_ends(values: Array, pairs: Array, out: Array) -> None:
    for row in range(len(values)):
        for pair in range(len(pairs)):
            out[row, 0, pair] = values[row, np.uint64(pairs[pair, 0])]
            out[row, 1, pair] = values[row, np.uint64(pairs[pair, 1])]


def at_ends(values: Tensor, pairs: Tensor) -> Tensor:
    """From values [nodes] or [k, nodes] to those at the ends of `pairs` [n, 2], shape [2, n] or [k, 2, n]."""
    array = values.numpy()
    rows = np.atleast_2d(array)
    out = np.empty((len(rows), 2, pairs.shape[0]), array.dtype)
    _at_ends(rows, pairs.numpy(), out)
    return torch.from_numpy(out if array.ndim == 2 else out[0])


@kernel
def _weighted_products(table: Array, weights: Array, group: Array, pairs: Array, out: Array) -> None:
    width = table.shape[1]
    whole_lines = width - width % CACHE_LINE
    has_groups = len(weights) > 1
    for pair in range(len(pairs)):
        u, v = pairs[pair, 0], pairs[pair, 1]
        ahead = pairs[min(pair + _AHEAD, len(pairs) - 1), 1]
        own_group = group[u] if has_groups else 0
        if has_groups and group[v] != own_group:
            out[0, pair] = out[1, pair] = out[2, pair] = 0
            continue

        firsts = seconds = thirds = zeros(table, CACHE_LINE)
        for place in range(0, whole_lines, CACHE_LINE):
            prefetch(table, ahead * width + place)
            products = load(table, u * width + place, CACHE_LINE) * load(table, v * width + place, CACHE_LINE)
            at_weights = own_group * 3 * width + place
            firsts += products * load(weights, at_weights, CACHE_LINE)
            seconds += products * load(weights, at_weights + width, CACHE_LINE)
            thirds += products * load(weights, at_weights + 2 * width, CACHE_LINE)
        out[0, pair] = total(firsts)
        out[1, pair] = total(seconds)
        out[2, pair] = total(thirds)
        for place in range(whole_lines, width):
            for row in range(3):
                out[row, pair] += table[u, place] * table[v, place] * weights[own_group, row, place]


def weighted_products(table: Tensor, weights: Tensor, group: Tensor, pairs: Tensor) -> Tensor:
    """Three weighted inner products of each pair's rows of `table` [nodes, d], shape [3, n].

    `weights` is [groups, 3, d], and `group` [nodes] says which of them a node uses. Nodes of two groups give 0.
    """
    out = np.empty((3, len(pairs)), np.float32)
    _weighted_products(table.numpy(), weights.numpy(), group.numpy(), pairs.numpy(), out)
    return torch.from_numpy(out)


@kernel
def _dense_products(table: Array, pairs: Array, out: Array) -> None:
    for pair in range(len(pairs)):
        for level in range(table.shape[1]):
            left = table[pairs[pair, 0], level]
            right = table[pairs[pair, 1], level]
            total = np.float32(0)
            for place in range(len(left)):
                total += left[place] * right[place]
            out[level, pair] = total


def dense_products(table: Tensor, pairs: Tensor) -> Tensor:
    """The inner product of each pair's rows at each level of `table` [nodes, levels, d], shape [levels, n]."""
    out = np.empty((table.shape[1], len(pairs)), np.float32)
    _dense_products(table.numpy(), pairs.numpy(), out)
    return torch.from_numpy(out)
