"""Compiling the numba kernels, and cutting work into threads and blocks.

Kernels release the GIL and run under a short-lived thread pool. numba's own parallel mode is avoided: it
resets torch's thread count, and kills forked children such as DataLoader workers.
"""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
import torch

T = TypeVar("T")
Array = np.ndarray


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and cache on disk where a folder is writable."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


def in_threads(work: Callable[[int, int], T], count: int, grain: int) -> list[T]:
    """Call `work(start, stop)` over slices of `range(count)`, and return the results in order.

    Uses `torch.get_num_threads()` threads. A slice holds at least `grain` items, so small jobs stay on the
    calling thread.
    """
    threads = torch.get_num_threads()
    parts = min(4 * threads, count // max(grain, 1))
    if threads == 1 or parts < 2:
        return [work(0, count)]
    cuts = [count * part // parts for part in range(parts + 1)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, cuts[:-1], cuts[1:]))


def blocks(costs: np.ndarray, limit: int) -> list[slice]:
    """Cut a sequence into runs whose costs add up to about `limit`."""
    totals = costs.cumsum()
    cuts = np.searchsorted(totals, np.arange(limit, totals[-1] if len(costs) else 0, limit), side="right")
    edges = np.unique([0, *cuts, len(costs)])
    return [slice(first, stop) for first, stop in zip(edges[:-1], edges[1:], strict=True)]
