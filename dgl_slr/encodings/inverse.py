"""The dense inverse of a grounded Laplacian, from which the resistance between any two nodes can be read.

Grounding one node makes a Laplacian positive definite, and changes no difference of voltages.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr.encodings.eigensolver.laplacian import Laplacian, diagonal_matrix
from dgl_slr.encodings.eigensolver.solver import ConvergenceError

DENSE_NODES = 300  # Up to this size, a matrix is inverted as it is.
_LEAST_SHARE = 0.03  # A round that would eliminate a smaller share of the nodes costs more than it saves.


class _Round(NamedTuple):
    """Nodes that were eliminated together. No two of them were linked."""

    nodes: np.ndarray  # [eliminated]
    others: np.ndarray  # [remaining] The nodes that were left afterwards.
    shares: sp.csr_array  # [eliminated, remaining] Each one's potential is this weighted mean of the others'.
    pivots: np.ndarray  # [eliminated] Their diagonal entries.


def grounded_inverses(laplacians: np.ndarray) -> np.ndarray:
    """Invert a stack [components, size, size] of Laplacians, which is overwritten. Each first node is grounded."""
    laplacians[:, 0, 0] *= 2
    return _invert(laplacians)


def fill_grounded_inverse(laplacian: Laplacian, out: np.ndarray) -> np.ndarray:
    """Invert the Laplacian of one large, sparse, connected graph.

    Nodes of low degree are eliminated first, round after round, so only a core is inverted densely. The row of an
    eliminated node is then a weighted mean of a few rows that are known.

    Parameters
    ----------
    laplacian : Laplacian
        From `Laplacian.of_graph`, not normalised.
    out : ndarray [nodes, nodes]
        Gets the inverse, with the nodes in another order.

    Returns
    -------
    ndarray [nodes]
        The row and column of each node in `out`.

    Examples
    --------
    >>> from dgl_slr.graph.links import Links
    >>> path = Laplacian.of_graph(Links(3, np.array([[0, 1], [1, 2]])), np.ones(2), normalized=False)
    >>> inverse = np.empty((3, 3))
    >>> u, _, v = fill_grounded_inverse(path, inverse)
    >>> round(float(inverse[u, u] + inverse[v, v] - 2 * inverse[u, v]), 6)
    2.0
    """
    diagonal = laplacian.diagonal.copy()
    diagonal[0] *= 2
    core_matrix, core, rounds = _eliminate(sp.csr_array(diagonal_matrix(diagonal) - laplacian.sparse_part))
    position = np.argsort(np.concatenate([core, *(done.nodes for done in reversed(rounds))]))

    known = len(core)
    out[:known, :known] = _invert(core_matrix.toarray())
    for nodes, others, shares, pivots in reversed(rounds):
        shares = shares[:, np.argsort(position[others])]
        new = slice(known, known + len(nodes))
        out[new, :known] = shares @ out[:known, :known]
        out[:known, new] = out[new, :known].T
        out[new, new] = shares @ out[:known, new]
        out[position[nodes], position[nodes]] += 1 / pivots
        known = new.stop
    return position


def _eliminate(matrix: sp.csr_array) -> tuple[sp.csr_array, np.ndarray, list[_Round]]:
    """The Schur complement on the core, the nodes of the core, and the rounds that led there."""
    nodes = np.arange(matrix.shape[0])
    rounds = []
    rng = np.random.default_rng(0)
    while len(nodes) > DENSE_NODES:
        # A node goes if it has fewer entries than all its neighbours. Ties are broken at random.
        priority = np.diff(matrix.indptr) + rng.random(len(nodes))
        goes = priority == np.minimum.reduceat(priority[matrix.indices], matrix.indptr[:-1])
        if goes.mean() < _LEAST_SHARE:
            break
        pivots = matrix.diagonal()[goes]
        between = matrix[goes][:, ~goes]
        shares = sp.csr_array(diagonal_matrix(-1 / pivots) @ between)
        rounds.append(_Round(nodes[goes], nodes[~goes], shares, pivots))
        matrix = sp.csr_array(matrix[~goes][:, ~goes] + between.T @ shares)
        nodes = nodes[~goes]
    return matrix, nodes, rounds


def _invert(matrices: np.ndarray) -> np.ndarray:
    factors, failures = torch.linalg.cholesky_ex(torch.from_numpy(matrices))
    if failures.any():
        raise ConvergenceError("the weights are too uneven to solve for the voltages in double precision")
    return torch.cholesky_inverse(factors).numpy()
