"""The primitives as numba kernels and NumPy calls, for tensors on the CPU. All of them release the GIL.

A kernel spreads the first node's row over a scratch array once for each run of pairs that start at that node.
So all of them are quickest on the output of `graph.paths.group_pairs`.

Unsigned indexes spare a kernel the check for a negative one, which is much of the work in its innermost loops.
"""

from __future__ import annotations

from dgl_slr.pairs.primitives.compiled.dense import at_ends, dense_products, log_, sqrt_, weighted_products
from dgl_slr.pairs.primitives.compiled.neighbors import entries_within, find, intersect, three_step_sums
from dgl_slr.pairs.primitives.compiled.walks import walk_products, walk_table

__all__ = [
    "at_ends",
    "dense_products",
    "entries_within",
    "find",
    "intersect",
    "log_",
    "sqrt_",
    "three_step_sums",
    "walk_products",
    "walk_table",
    "weighted_products",
]
