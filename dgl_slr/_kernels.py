"""Compiling the numba kernels, and cutting work into threads and blocks.

Kernels release the GIL and run under a short-lived thread pool. numba's own parallel mode is avoided: it
resets torch's thread count, and kills forked children such as DataLoader workers.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
import torch
from llvmlite import ir
from numba.extending import intrinsic

T = TypeVar("T")
Array = np.ndarray

CACHE_LINE = 16  # In entries of four bytes.
_PARTS_PER_THREAD = 8  # With several parts each, threads finish together even if the parts differ in cost.


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and cache on disk where a folder is writable."""
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)


@intrinsic
def _prefetch(context: Any, array: Any, place: Any) -> Any:
    """In a kernel, start loading the cache line of a contiguous array's flat `place`, which may be out of bounds."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.gep(data, [arguments[1]])
        pointer = ir.IntType(8).as_pointer()
        number = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], function_type)
        # The numbers ask for a read, into every level of the cache, of data and not of code.
        builder.call(function, [builder.bitcast(address, pointer), number(0), number(3), number(1)])

    return numba.void(array, numba.int64), emit


prefetch: Callable[[Array, int], None] = _prefetch  # type: ignore[assignment]


def aligned_zeros(shape: tuple[int, ...], dtype: type = np.float32) -> Array:
    """Like `np.zeros`, but the array starts at a cache line, so that no vector of a kernel straddles two."""
    line_bytes = 4 * CACHE_LINE
    num_bytes = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(num_bytes + line_bytes, np.uint8)
    first = -memory.ctypes.data % line_bytes
    return memory[first : first + num_bytes].view(dtype).reshape(shape)


def in_threads(work: Callable[[int, int], T], count: int, grain: int) -> list[T]:
    """Call `work(start, stop)` over slices of `range(count)`, and return the results in order.

    Uses `torch.get_num_threads()` threads. A slice holds at least `grain` items, so small jobs stay on the
    calling thread. Inside the pool, torch and further calls of this function use one thread.
    """
    threads = torch.get_num_threads()
    parts = min(_PARTS_PER_THREAD * threads, count // max(grain, 1))
    if threads == 1 or parts < 2:
        return [work(0, count)]
    cuts = [count * part // parts for part in range(parts + 1)]
    try:
        with ThreadPoolExecutor(threads, initializer=_work_alone) as pool:
            return list(pool.map(work, cuts[:-1], cuts[1:]))
    finally:
        torch.set_num_threads(threads)  # Threads that start later take the last number set in any thread.


def _work_alone() -> None:
    torch.get_num_threads()  # A thread's first call would undo an earlier setting.
    torch.set_num_threads(1)


def blocks(costs: np.ndarray, limit: int) -> list[slice]:
    """Cut a sequence into runs whose costs add up to about `limit`."""
    if not len(costs):
        return []
    totals = costs.cumsum()
    cuts = np.searchsorted(totals, np.arange(limit, totals[-1], limit), side="right")
    bounds = np.unique([0, *cuts, len(costs)])
    return [slice(first, stop) for first, stop in zip(bounds[:-1], bounds[1:], strict=True)]
