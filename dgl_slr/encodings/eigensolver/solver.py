"""The lowest non-trivial eigenpairs of each component of a Laplacian.

Small components are stacked and solved densely. A large one gets a block iteration, since a single Lanczos vector can
miss copies of a repeated eigenvalue. Every result has had its residual checked.
"""

from __future__ import annotations

import math

import numpy as np

from dgl_slr.encodings.components import component_stacks
from dgl_slr.encodings.eigensolver.block import EigenBlock, residual_tolerance
from dgl_slr.encodings.eigensolver.chebyshev import Chebyshev
from dgl_slr.encodings.eigensolver.laplacian import LANES, Laplacian

DENSE_ROWS = 200  # A component of up to this many rows is solved as a dense matrix.
FEW_CYCLES = 3000  # With no more cycles than this, a sparse factorisation is sure to be cheap.

_MIN_SPARE_COLUMNS = 4  # The block is wider than k, which speeds up the last of the wanted columns.
_MIN_ROWS_PER_COLUMN = 5  # The iteration spans up to three blocks, and needs a space well above that.
_LONG_POLYNOMIAL = 200  # A preconditioner of a higher degree costs more than a cheap factorisation.

# An entry is large if it passes this share of its vector's largest. Symmetric graphs give simple ratios such as 1/2,
# where rounding would decide, so the share is far from all simple fractions.
_LARGE_ENTRY_SHARE = 0.6180339


class ConvergenceError(RuntimeError):
    """No method reached the stated accuracy, so no result is returned.

    The eigenvector encodings and `edge_resistance` raise it. Very uneven edge weights are the likely cause.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> graph = slr.as_network([(0, 1), (1, 2), (2, 3)]).graph
    >>> try:
    ...     encoding = slr.edge_lap_pe(graph, k=2)
    ... except slr.ConvergenceError:
    ...     encoding = slr.edge_rw_pe(graph, k=2)  # This needs no solver.
    >>> encoding.shape
    torch.Size([6, 2])
    """


def lowest_eigenpairs(laplacian: Laplacian, k: int) -> tuple[np.ndarray, np.ndarray]:
    """Find the k lowest non-trivial eigenpairs of each component.

    Parameters
    ----------
    laplacian : Laplacian
        The matrix, with any number of components.
    k : int
        The number of eigenpairs. A component that has fewer is padded with zeros.

    Returns
    -------
    values : ndarray [rows, k] of float32
        Each row holds the eigenvalues of its component, in ascending order.
    vectors : ndarray [rows, k] of float32
        Each row holds its entries of its component's unit eigenvectors.

    Raises
    ------
    ConvergenceError
        If a residual stays above `residual_tolerance`.

    Examples
    --------
    >>> from dgl_slr.graph.links import Links
    >>> path = Links(3, np.array([[0, 1], [1, 2]]))
    >>> values, vectors = lowest_eigenpairs(Laplacian.of_graph(path, np.ones(2), normalized=False), k=3)
    >>> values[0].tolist()
    [1.0, 3.0, 0.0]
    """
    num_columns = k + max(k // 2, _MIN_SPARE_COLUMNS)
    block_width = math.ceil(num_columns / LANES) * LANES
    max_dense_rows = max(DENSE_ROWS, _MIN_ROWS_PER_COLUMN * block_width)

    values = np.zeros((len(laplacian), k), np.float32)
    vectors = np.zeros((len(laplacian), k), np.float32)
    for members in component_stacks(laplacian.component, max_dense_rows):
        if members.shape[1] <= max_dense_rows:
            stack_values, stack_vectors = _solve_dense(laplacian.dense(members), k)
        else:
            stack_values, stack_vectors = _solve_iteratively(laplacian.restricted(members[0]), k, block_width)
        num_found = stack_values.shape[1]
        values[members, :num_found] = stack_values[:, None]
        vectors[members, :num_found] = _with_fixed_signs(stack_vectors)
    return values, vectors


def _with_fixed_signs(vectors: np.ndarray) -> np.ndarray:
    """Flip the eigenvectors [components, size, k] so that the first large entry of each is positive.

    The largest entry would not do, since it is often tied with one of the other sign.
    """
    magnitude = np.abs(vectors)
    is_large = magnitude > _LARGE_ENTRY_SHARE * magnitude.max(axis=1, keepdims=True)
    first_large = is_large.argmax(axis=1)
    signs = np.sign(np.take_along_axis(vectors, first_large[:, None], axis=1))
    return vectors * signs


def _solve_dense(matrices: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues [components, up to k] and vectors [components, size, up to k] of a stack of dense Laplacians."""
    values, vectors = np.linalg.eigh(matrices)
    # The first eigenpair of each component is the trivial one.
    values = values[:, 1 : k + 1]
    vectors = vectors[:, :, 1 : k + 1]

    residuals = matrices @ vectors - vectors * values[:, None]
    error = np.linalg.norm(residuals, axis=1).max(axis=1)
    tolerance = residual_tolerance(largest_value=values[:, -1], matrix_scale=matrices.max(axis=(1, 2)))
    if not (error <= tolerance).all():
        raise ConvergenceError(f"the dense eigensolver left a residual of {error.max():.1e}")
    return values, vectors


def _solve_iteratively(laplacian: Laplacian, k: int, block_width: int) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues [1, k] and vectors [1, size, k] of one large component, as a stack of one."""
    polynomial = Chebyshev(laplacian)
    block = EigenBlock(laplacian, k, start=polynomial.smooth_noise(block_width))

    def factorizing_is_cheaper() -> bool:
        # This holds for a graph that is nearly a tree and has tiny eigenvalues, such as a long path.
        return laplacian.num_cycles <= FEW_CYCLES and polynomial.degree(block.values[-1]) > _LONG_POLYNOMIAL

    # Each attempt goes on from the vectors that the one before has reached.
    converged = block.improve(polynomial, give_up=factorizing_is_cheaper)
    if not converged:
        solve = laplacian.inverse()
        converged = block.improve(lambda residuals, values: solve(residuals))
    if not converged:
        converged = block.improve(polynomial)
    if not converged:
        raise ConvergenceError(
            f"the eigenvectors of a component of {len(laplacian):,} rows did not converge: the residual is "
            f"{block.error:.1e}. Very uneven weights can cause this; a different k may avoid it"
        )
    return block.values[None, :k], block.vectors[None, :, :k]
