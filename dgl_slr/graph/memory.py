"""Refusing a graph that cannot fit, before any of it is built."""

from __future__ import annotations

from pathlib import Path

import psutil

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
MAX_EDGES = 2**31 - 1


class GraphTooLargeError(MemoryError):
    """A derived graph would not fit in memory. Nothing was allocated."""


def free_bytes() -> int:
    """The memory that this process can still take, within its container's and its own limits."""
    process = psutil.Process()
    used, free = process.memory_info(), [psutil.virtual_memory().available]
    for path in _CONTAINER_LIMITS:
        if path.is_file() and (limit := path.read_text().strip()).isdigit():
            free.append(int(limit) - used.rss)
    if hasattr(psutil, "RLIMIT_AS") and (cap := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        free.append(cap - used.vms)
    return max(min(free), 0)


def require_room(what: str, num_edges: int, bytes_per_edge: int, alternative: str) -> None:
    """Raise `GraphTooLargeError` unless `num_edges` fit."""
    needed = num_edges * bytes_per_edge
    if needed > 2**24 and (needed > (free := free_bytes()) or num_edges > MAX_EDGES):
        limit = f"{free / 2**30:,.1f} GB are free" if needed > free else f"the limit is {MAX_EDGES:,} edges"
        raise GraphTooLargeError(
            f"{what} would have {num_edges:,} edges and need about {needed / 2**30:,.1f} GB; {limit}. {alternative}"
        )
