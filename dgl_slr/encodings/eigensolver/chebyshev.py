"""A polynomial preconditioner: Chebyshev iteration on (L - θ) t = r, with its own shift θ for each column.

Write L = Δ - K, as `Laplacian` does. From t₀ = 0, each step is a damped Jacobi step that is mixed with the iterate
before last:

    tₛ₊₁ = (1 - ωₛ) tₛ₋₁ + ωₛ ((1 - γ) tₛ + γ Δ⁻¹ (r + θ tₛ + K tₛ))

The spectrum of Δ⁻¹L lies in [0, 1]. The damping γ and the weights ωₛ are Chebyshev's for all but its lowest part.
"""

from __future__ import annotations

import numpy as np

from dgl_slr._kernels import Array, aligned_zeros, in_threads, kernel
from dgl_slr._vectors import converted, load, store
from dgl_slr.encodings.eigensolver.laplacian import LANES, Laplacian

TINY = 1e-300  # A floor for divisors, far below any value that matters.

# A polynomial of degree d amplifies the eigenvectors below a shift θ by about exp(2 d √θ). At d = 5 / √θ, single
# precision still keeps the others.
_SAFE_DEGREE_FACTOR = 5
_MIN_DEGREE = 6
_MAX_DEGREE = 1000

# Random start vectors are smoothed this many times, with a polynomial of this degree.
_SMOOTHING_ROUNDS = 4
_SMOOTHING_DEGREE = 8


class Chebyshev:
    """Solves shifted systems of one Laplacian approximately, in single precision.

    Parameters
    ----------
    laplacian : Laplacian
        The Laplacian of one component.

    Examples
    --------
    Smoothing leaves columns that vary slowly along a path.

    >>> from dgl_slr.graph.links import Links
    >>> path = Links(100, np.stack([np.arange(99), np.arange(1, 100)], axis=1))
    >>> columns = Chebyshev(Laplacian.of_graph(path, np.ones(99), normalized=False)).smooth_noise(LANES)
    >>> bool(np.diff(columns, axis=0).std() < 0.3 * columns.std())
    True
    """

    def __init__(self, laplacian: Laplacian) -> None:
        sparse_part = laplacian.sparse_part
        self._factored = laplacian.factored
        self._num_nodes = sparse_part.shape[1] if laplacian.factored else 0

        # Dividing L by the smallest entry of Δ keeps any scale of weights within single precision.
        self._unit = laplacian.diagonal.min()
        entry_unit = np.sqrt(self._unit) if laplacian.factored else self._unit
        self._entries = (sparse_part.data / entry_unit).astype(np.float32)
        self._inverse_diagonal = (self._unit / laplacian.diagonal).astype(np.float32)

        # Unsigned indices spare the kernel a check for negative ones.
        self._row_start = sparse_part.indptr.astype(np.uint32)
        self._columns = sparse_part.indices.astype(np.uint32)

    def degree(self, largest_shift: float) -> int:
        """Return the most steps that amplify the eigenvectors below `largest_shift` within single precision."""
        safe_degree = _SAFE_DEGREE_FACTOR * np.sqrt(self._unit / max(largest_shift, TINY))
        return int(np.clip(safe_degree, _MIN_DEGREE, _MAX_DEGREE))

    def __call__(self, residuals: np.ndarray, shifts: np.ndarray, degree: int | None = None) -> np.ndarray:
        """Turn the residuals of approximate eigenvectors into directions that improve them.

        Parameters
        ----------
        residuals : ndarray [rows, width]
            Columns of about unit length. The width is a multiple of `LANES`.
        shifts : ndarray [width]
            The approximate eigenvalue of each column.
        degree : int, optional
            The number of steps. By default, the most that are safe for these shifts.

        Returns
        -------
        ndarray [rows, width]
            The approximate solutions, each up to a factor.
        """
        num_steps = degree or self.degree(shifts.max())
        damping, step_weights = _coefficients(num_steps)
        num_rows, width = residuals.shape
        residuals = np.ascontiguousarray(residuals, np.float64)
        solutions = np.empty((num_rows, width))
        sparse_part = self._row_start, self._columns, self._entries
        scaled_shifts = (shifts / self._unit).astype(np.float32)

        def solve_groups(first: int, stop: int) -> None:
            right_side, *iterates = aligned_zeros((3, num_rows, LANES))
            for column in range(first * LANES, stop * LANES, LANES):
                _take_lanes(residuals, column, right_side)
                system = self._inverse_diagonal, scaled_shifts[column : column + LANES], right_side
                node_sums = aligned_zeros((2, self._num_nodes, LANES))
                last = _iterate(*sparse_part, self._factored, *system, damping, step_weights, *iterates, node_sums)
                _put_lanes(last, column, solutions)

        in_threads(solve_groups, width // LANES, grain=1)
        return solutions

    def smooth_noise(self, width: int) -> np.ndarray:
        """Draw seeded random columns in which the low eigenvectors already stand out.

        Parameters
        ----------
        width : int
            The number of columns, which is a multiple of `LANES`.

        Returns
        -------
        ndarray [rows, width]
        """
        num_rows = len(self._inverse_diagonal)
        noise = np.random.default_rng(0).random((num_rows, width), np.float32) - 0.5
        for _ in range(_SMOOTHING_ROUNDS):
            noise = self(noise, np.zeros(width), _SMOOTHING_DEGREE)
        return noise


def _coefficients(num_steps: int) -> tuple[float, np.ndarray]:
    """The damping γ and the weights ω [num_steps] of Chebyshev iteration."""
    # So many steps can invert the spectrum from about here up to 1.
    lowest = (2 / num_steps) ** 2
    damping = 2 / (1 + lowest)
    squared_radius = ((1 - lowest) / (1 + lowest)) ** 2  # The spectral radius is that of the damped Jacobi step.

    step_weights = np.ones(num_steps, np.float32)
    for step in range(1, num_steps):
        share = 0.5 if step == 1 else step_weights[step - 1] / 4
        step_weights[step] = 1 / (1 - squared_radius * share)
    return damping, step_weights


@kernel
def _take_lanes(wide: Array, column: int, out: Array) -> None:
    """`out[:] = wide[:, column : column + LANES]`, from double to single precision."""
    for row in range(len(wide)):
        store(out, row * LANES, converted(load(wide, row * wide.shape[1] + column, LANES), out))


@kernel
def _put_lanes(lanes: Array, column: int, wide: Array) -> None:
    """The inverse of `_take_lanes`."""
    for row in range(len(wide)):
        store(wide, row * wide.shape[1] + column, converted(load(lanes, row * LANES, LANES), wide))


@kernel
def _iterate(
    row_start: Array,
    columns: Array,
    entries: Array,
    factored: bool,
    inverse_diagonal: Array,
    shifts: Array,
    residuals: Array,
    damping: float,
    step_weights: Array,
    older: Array,
    newer: Array,
    node_sums: Array,
) -> Array:
    """Run the iteration at the top of this file on `LANES` columns, and return the last iterate.

    The first three arrays are the CSR form of K, or with `factored`, of F in K = F Fᵀ, which has two entries a row.
    `older` and `newer` [rows, LANES] are room for the last two iterates. With `factored`, `node_sums`
    [2, nodes, LANES] holds Fᵀ times each of the two. It starts as zeros, and is filled in the same sweep.
    """
    older.fill(0)
    newer.fill(0)
    shift = load(shifts, 0, LANES)
    for step in range(len(step_weights)):
        newer_sums = node_sums[1 - step % 2]
        following_sums = node_sums[step % 2]
        following_sums.fill(0)
        older_weight = np.float32(1 - step_weights[step])
        newer_weight = np.float32(step_weights[step] * (1 - damping))
        jacobi_weight = np.float32(step_weights[step] * damping)
        for row in range(len(inverse_diagonal)):
            place = row * LANES
            current = load(newer, place, LANES)
            jacobi = load(residuals, place, LANES) + shift * current
            if factored:
                at_u = LANES * np.int64(columns[2 * row])
                at_v = LANES * np.int64(columns[2 * row + 1])
                jacobi += load(newer_sums, at_u, LANES) * entries[2 * row]
                jacobi += load(newer_sums, at_v, LANES) * entries[2 * row + 1]
            else:
                for entry in range(row_start[row], row_start[row + 1]):
                    jacobi += load(newer, LANES * np.int64(columns[entry]), LANES) * entries[entry]

            following = load(older, place, LANES) * older_weight + current * newer_weight
            following += jacobi * (jacobi_weight * inverse_diagonal[row])
            store(older, place, following)
            if factored:
                of_u, of_v = following * entries[2 * row], following * entries[2 * row + 1]
                store(following_sums, at_u, load(following_sums, at_u, LANES) + of_u)
                store(following_sums, at_v, load(following_sums, at_v, LANES) + of_v)
        older, newer = newer, older
    return newer
