"""A preconditioned block iteration, like LOBPCG, for the lowest eigenpairs of one large component.

Each iteration turns the residuals of a block of approximate eigenvectors into new directions. It then keeps the best
vectors in the span of the block and those directions, which is the Rayleigh-Ritz method.

The tall products go through torch, which follows its thread count and can add in place. Arrays with a row for each row
of the Laplacian take most of the memory, so each is dropped as soon as it has been used.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from dgl_slr.encodings.eigensolver.chebyshev import TINY
from dgl_slr.encodings.eigensolver.laplacian import LANES, Laplacian

# A preconditioner takes residuals [rows, width] and their eigenvalues [width], and returns directions [rows, width].
Preconditioner = Callable[[np.ndarray, np.ndarray], np.ndarray]

_MAX_ITERATIONS = 150
# From this iteration on, the last step joins the directions. That pays for its cost only where progress is slow.
_MOMENTUM_FROM = 8

# A residual must be small beside the largest wanted eigenvalue. Beside the matrix's largest entry, the bound stays
# between what rounding allows and what any use needs.
_TOLERANCE_OF_EIGENVALUE = 1e-4
_MIN_TOLERANCE_OF_MATRIX = 1e-13
_MAX_TOLERANCE_OF_MATRIX = 1e-5

# Bounds on the eigenvalues of the directions' Gram matrix. Below the first, a direction is rounding noise. Whitening
# leaves an error of about 1e-16 over the smallest eigenvalue, so below the second, it takes another pass.
_MIN_GRAM_EIGENVALUE = 1e-15
_SAFE_GRAM_EIGENVALUE = 1e-7


def residual_tolerance(largest_value: np.ndarray, matrix_scale: np.ndarray) -> np.ndarray:
    """Return the largest norm of L x - λ x that is accepted for a unit vector x.

    Parameters
    ----------
    largest_value : float or ndarray [components]
        The largest of the wanted eigenvalues.
    matrix_scale : float or ndarray [components]
        The largest diagonal entry.

    Returns
    -------
    float or ndarray [components]
    """
    return np.clip(
        _TOLERANCE_OF_EIGENVALUE * largest_value,
        _MIN_TOLERANCE_OF_MATRIX * matrix_scale,
        _MAX_TOLERANCE_OF_MATRIX * matrix_scale,
    )


class EigenBlock:
    """Approximate eigenvectors of one component, which are orthonormal and orthogonal to the trivial eigenvector.

    Parameters
    ----------
    laplacian : Laplacian
        The Laplacian of one component.
    k : int
        How many of the lowest eigenpairs must converge.
    start : ndarray [rows, width]
        The first guess, which is overwritten. The width is at least k, and a multiple of `LANES`.

    Attributes
    ----------
    values : ndarray [width]
        The approximate eigenvalues, in ascending order.
    vectors : ndarray [rows, width]
        Their vectors.
    error : float
        The largest residual norm among the first k vectors, when it was last measured.

    Examples
    --------
    >>> from dgl_slr.graph.links import Links
    >>> ring = Links(60, np.stack([np.arange(60), np.arange(1, 61) % 60], axis=1))
    >>> laplacian = Laplacian.of_graph(ring, np.ones(60), normalized=False)
    >>> block = EigenBlock(laplacian, k=2, start=np.random.default_rng(0).normal(size=(60, LANES)))
    >>> solve = laplacian.inverse()
    >>> block.improve(lambda residuals, values: solve(residuals))
    True
    >>> block.values[:2].round(5)  # Twice 2 - 2 cos(2π / 60).
    array([0.01096, 0.01096])
    """

    def __init__(self, laplacian: Laplacian, k: int, start: np.ndarray) -> None:
        self.laplacian = laplacian
        self.k = k
        self.width = start.shape[1]
        self.error = np.inf
        self._null_vector = torch.from_numpy(laplacian.null_vector / np.linalg.norm(laplacian.null_vector))

        self.values = np.empty(0)
        self.vectors = np.empty((len(laplacian), 0))
        self._rayleigh_ritz(start)

    def improve(self, precondition: Preconditioner, give_up: Callable[[], bool] | None = None) -> bool:
        """Iterate until the first k residuals are within `residual_tolerance`.

        Parameters
        ----------
        precondition : callable
            Takes residuals of unit length and their eigenvalues, and returns a new direction for each.
        give_up : callable, optional
            Is asked before each iteration whether to stop.

        Returns
        -------
        bool
            Whether the residuals are within the tolerance. If not, the block keeps its progress for another call.
        """
        last_step = None
        for iteration in range(_MAX_ITERATIONS):
            residuals = self._residuals()
            norms = np.sqrt(_squared_column_norms(residuals))
            self.error = norms[: self.k].max()
            tolerance = residual_tolerance(self.values[self.k - 1], self.laplacian.diagonal.max())
            if self.error <= tolerance:
                return True
            if give_up is not None and give_up():
                return False

            # Leading columns that have converged need no new directions. They drop out `LANES` at a time.
            first_unconverged = int((norms > tolerance).argmax())
            active = slice(first_unconverged // LANES * LANES, None)
            residuals /= np.maximum(norms, TINY)
            directions = precondition(residuals[:, active], self.values[active])
            del residuals
            if not np.isfinite(directions.sum()):
                return False

            if last_step is not None:
                directions = np.hstack([directions, last_step])
            last_step = self._rayleigh_ritz(directions, return_step=iteration >= _MOMENTUM_FROM)
            del directions
            if last_step is not None:
                last_step = last_step[:, active]
        return False

    def _residuals(self) -> np.ndarray:
        """L x - λ x for each vector x of the block."""
        return self.laplacian.shifted_product(self.vectors, self.values)

    def _rayleigh_ritz(self, directions: np.ndarray, return_step: bool = False) -> np.ndarray | None:
        """Replace the block by the best vectors in the span of itself and `directions`, which are overwritten.

        With `return_step`, return the part of the new vectors that came from the directions.
        """
        old = torch.from_numpy(self.vectors)
        num_old = len(self.values)

        # `new @ whitening` is an orthonormal basis of the directions. It is only formed if it needs a second pass.
        new = torch.from_numpy(directions)
        whitening, smallest_gram_value = self._orthogonalize(new)
        if not smallest_gram_value > _SAFE_GRAM_EIGENVALUE:
            new = new @ torch.from_numpy(whitening)
            whitening, _ = self._orthogonalize(new)

        # Project L on the joint basis. On the old vectors alone, it is diagonal already.
        image = torch.from_numpy(self.laplacian @ new.numpy())
        old_by_new = (old.T @ image).numpy() @ whitening
        new_by_new = whitening.T @ (new.T @ image).numpy() @ whitening
        del image
        projected = np.block([[np.diag(self.values), old_by_new], [old_by_new.T, new_by_new]])

        # The lowest eigenvectors of that small matrix say how to mix the old vectors and the new.
        values, mixture = np.linalg.eigh(projected)
        share_of_old = mixture[:num_old, : self.width].copy()
        share_of_new = whitening @ mixture[num_old:, : self.width]
        vectors = new @ torch.from_numpy(share_of_new)
        step = vectors.numpy().copy() if return_step else None
        self.vectors = vectors.addmm_(old, torch.from_numpy(share_of_old)).numpy()
        self.values = values[: self.width]
        return step

    def _orthogonalize(self, directions: Tensor) -> tuple[np.ndarray, float]:
        """Remove the block's span and the trivial eigenvector from `directions` [rows, n], in place.

        Returns
        -------
        whitening : ndarray [n, at most n]
            Multiplying the directions with it makes them orthonormal, and drops any that depend on the others.
        smallest_gram_value : float
            How far the directions are from depending on each other or on the block, from 0 to 1.
        """
        # The lengths are taken first, so that a direction which the removal leaves tiny is seen to be noise.
        inverse_length = np.maximum(_squared_column_norms(directions.numpy()), TINY) ** -0.5
        block = torch.from_numpy(self.vectors)
        directions.addmm_(block, block.T @ directions, alpha=-1)
        directions.addr_(self._null_vector, self._null_vector @ directions, alpha=-1)

        gram = (directions.T @ directions).numpy() * inverse_length * inverse_length[:, None]
        gram_values, gram_vectors = np.linalg.eigh(gram)
        is_independent = gram_values > _MIN_GRAM_EIGENVALUE
        whitening = gram_vectors[:, is_independent] * inverse_length[:, None] / np.sqrt(gram_values[is_independent])
        return whitening, gram_values[0]


def _squared_column_norms(matrix: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", matrix, matrix)
