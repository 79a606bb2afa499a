"""Hard negatives in the manner of HeaRT (Li et al., 2023): each link with one end replaced by a likely partner."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from dgl_slr._errors import InputError, counted
from dgl_slr._kernels import blocks
from dgl_slr.graph.links import Links

_RESTART, _STEPS = 0.15, 8
_SMALLEST_SHARE = 2e-5  # A node whose neighbours would each get less passes nothing on.


def hard_negatives(train: Links, known: Links, pos: np.ndarray, per_link: int, rng: np.random.Generator) -> np.ndarray:
    """Pairs [len(pos) * per_link, 2] that are not `known`: for each link, half keep its first end and half its second.

    Partners are ranked on the `train` graph by resource allocation and by rooted PageRank, and each counts with
    its better rank. Where those reach too few, the rest are drawn at random.
    """
    halves = []
    for end, count in enumerate((per_link - per_link // 2, per_link // 2)):
        nodes, inverse = np.unique(pos[:, end], return_inverse=True)
        partners = np.empty((len(nodes), count), np.int64)
        for rows in blocks(np.ones(len(nodes), np.int64), 256):
            for row, *scores in zip(range(rows.start, rows.stop), *_heuristics(train, nodes[rows]), strict=True):
                partners[row] = _best(known, nodes[row], end, scores, count, rng)
        halves.append(np.stack([pos[:, [end]].repeat(count, axis=1), partners[inverse]][:: 1 - 2 * end], axis=2))
    return np.concatenate(halves, axis=1).reshape(-1, 2)


def _heuristics(links: Links, nodes: np.ndarray) -> tuple[sp.csr_matrix, sp.csr_matrix]:
    adjacency, share = sp.csr_matrix(links.matrix), 1 / np.maximum(links.degree, 1)
    walk = sp.csr_matrix(adjacency.multiply(share[:, None]))
    rank = mass = walk[nodes]
    for _ in range(_STEPS):
        mass = sp.csr_matrix(
            (mass.data * (mass.data * share[mass.indices] > _SMALLEST_SHARE), mass.indices, mass.indptr),
            mass.shape,
            copy=True,
        )
        mass.eliminate_zeros()
        mass = (1 - _RESTART) * mass @ walk
        rank = rank + mass
    return adjacency[nodes] @ walk, rank


def _best(
    known: Links, node: int, end: int, scores: list[sp.csr_matrix], count: int, rng: np.random.Generator
) -> np.ndarray:
    def allowed(others: np.ndarray) -> np.ndarray:
        return others[known.is_new(np.stack([np.full(len(others), node), others][:: 1 - 2 * end], axis=1))]

    room = count + known.degree[node] + 1
    lists = [allowed(row.indices[np.argsort(-row.data, kind="stable")])[:count] for row in scores]
    ranked = np.concatenate(lists)[np.argsort(np.concatenate([np.arange(len(each)) for each in lists]), kind="stable")]
    for size in (0, 4 * room, known.num_nodes):
        ranked = np.concatenate(
            [ranked, allowed(rng.choice(known.num_nodes, min(size, known.num_nodes), replace=False))]
        )
        distinct = ranked[np.sort(np.unique(ranked, return_index=True)[1])]
        if len(distinct) >= count:
            return distinct[:count]
    raise InputError(
        f"a node has only {counted(len(distinct), 'non-link')}, too few for {count} hard negatives; lower per_link"
    )
