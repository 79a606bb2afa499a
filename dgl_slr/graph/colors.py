"""1-WL: the classes of nodes that message passing cannot tell apart."""

from __future__ import annotations

from itertools import count

import numpy as np

from dgl_slr.graph.links import Links


def refine(links: Links, colors: np.ndarray, rounds: int | None = None) -> np.ndarray:
    """Colour refinement from the given colours. A multiset is compared by a sum of random 64-bit words."""
    start, neighbor, _ = links.csr
    kinds, colors = np.unique(colors, return_inverse=True)
    rng, running = np.random.default_rng(0), np.zeros(len(neighbor) + 1, np.uint64)
    for _ in count() if rounds is None else range(rounds):
        own, heard = rng.integers(2**64, size=(2, len(kinds)), dtype=np.uint64)
        np.cumsum(heard[colors[neighbor]], out=running[1:])
        finer, refined = np.unique(own[colors] + np.diff(running[start]), return_inverse=True)
        if len(finer) == len(kinds):
            break
        kinds, colors = finer, refined
    return colors
