"""The voltages that random currents cause in a large network of resistors.

They solve L x = b by conjugate gradients. The preconditioner is the approximate Cholesky factorisation of Kyng and
Sachdeva (2016): Gaussian elimination, in which the clique that replaces a node is thinned to a random tree with the
same expectation. It stays about as sparse as the graph, and is close to L on hubs, grids and long paths alike.
"""

from __future__ import annotations

import numpy as np
import torch

from dgl_slr._kernels import Array, kernel, prefetch
from dgl_slr.encodings.eigensolver.solver import ConvergenceError

SAMPLES_AT_ONCE = 32  # They share each pass over the links, and a link's signs are the bits of one random word.

_TOLERANCE = 5e-3  # The relative error of the voltages, in the norm whose square is their energy.
_MAX_STEPS = 100
_LOOK_AHEAD = 12  # The kernels wait for memory, so they ask for a row this many entries before they need it.
_VALUES_PER_CACHE_LINE = 16

# The voltage across a strong link is a difference of two potentials, which a weak link can make far larger. These are
# the greatest ratios of weights at which each precision still resolves it.
_MAX_WEIGHT_RATIO_IN_SINGLE = 1e4
_MAX_WEIGHT_RATIO_IN_DOUBLE = 1e22


class Circuit:
    """A connected graph whose links are resistors.

    Parameters
    ----------
    num_nodes : int
        The number of nodes.
    ends : ndarray [links, 2]
        The two nodes of each link.
    weight : ndarray [links]
        The conductance of each link, above zero.

    Raises
    ------
    ConvergenceError
        If the weights are too uneven for double precision.

    Examples
    --------
    Each link of a triangle has the resistance 2/3.

    >>> triangle = Circuit(3, np.array([[0, 1], [1, 2], [2, 0]]), np.ones(3))
    >>> total = sum(triangle.squared_voltages(32, seed) for seed in range(100))
    >>> (total / 3200).round(1)
    array([0.7, 0.7, 0.7])
    """

    def __init__(self, num_nodes: int, ends: np.ndarray, weight: np.ndarray) -> None:
        weight_ratio = weight.max() / weight.min()
        if weight_ratio > _MAX_WEIGHT_RATIO_IN_DOUBLE:
            raise ConvergenceError(f"weights that differ by a factor of {weight_ratio:.0e} are too uneven to solve for")
        self._dtype = np.float32 if weight_ratio <= _MAX_WEIGHT_RATIO_IN_SINGLE else np.float64
        self._num_nodes = num_nodes
        self._unit = weight.min()  # Measuring in this unit keeps any scale of weights within single precision.

        # Nodes are renumbered in the order of their elimination. Low degrees go first, which keeps the factor sparse.
        rng = np.random.default_rng(0)
        degree = np.bincount(ends.ravel(), minlength=num_nodes)
        new_number = np.empty(num_nodes, np.uint32)
        new_number[np.argsort(degree + rng.random(num_nodes))] = np.arange(num_nodes)
        ends = np.sort(new_number[ends], axis=1)

        # Sorted links visit the memory of their first ends in order.
        self._link_ids = np.argsort(ends[:, 0], kind="stable")
        self._ends = ends[self._link_ids]
        weight = weight[self._link_ids] / self._unit
        self._weight = weight.astype(self._dtype)

        start, later_node, share, inverse_pivot = _eliminate(num_nodes, self._ends, weight, rng)
        self._factor = (start, later_node, share.astype(self._dtype), inverse_pivot.astype(self._dtype))

    def squared_voltages(self, samples: int, seed: int) -> np.ndarray:
        """Let every link drive a current of √weight with a random sign, and measure the voltage across each link.

        The expected square of that voltage is the link's effective resistance.

        Parameters
        ----------
        samples : int
            How many times to draw the signs, at most `SAMPLES_AT_ONCE`.
        seed : int
            Chooses the signs.

        Returns
        -------
        ndarray [links]
            The squares, summed over the samples.

        Raises
        ------
        ConvergenceError
            If the voltages could not be found.
        """
        sign_bits = np.random.default_rng(seed).integers(2**32, size=len(self._ends), dtype=np.uint32)
        currents = np.zeros((self._num_nodes, samples), self._dtype)
        _add_signed_currents(self._ends, np.sqrt(self._weight), sign_bits, currents)

        squares = np.empty(len(self._ends))
        squares[self._link_ids] = _squared_differences(self._ends, self._solve(currents))
        return squares / self._unit

    def _solve(self, residual: np.ndarray) -> np.ndarray:
        """The potentials [nodes, samples] for these currents into the nodes, which are overwritten."""
        potentials = np.zeros_like(residual)
        direction = self._precondition(residual, out=np.empty_like(residual))
        scratch = np.empty_like(residual)
        # Since the factor is close to L, this is about the energy of the error.
        error = _column_products(residual, direction)
        accepted_error = _TOLERANCE**2 * error

        for _ in range(_MAX_STEPS):
            _net_currents(self._ends, self._weight, direction, scratch)
            step = _ratio(error, _column_products(direction, scratch))
            _add_scaled(potentials, step, direction)
            _add_scaled(residual, -step, scratch)

            self._precondition(residual, out=scratch)
            last_error = error
            error = _column_products(residual, scratch)
            if (error <= accepted_error).all():
                return potentials
            _add_scaled(scratch, _ratio(error, last_error), direction)
            direction, scratch = scratch, direction
        raise ConvergenceError(f"the voltages in a component of {self._num_nodes:,} nodes did not converge")

    def _precondition(self, currents: np.ndarray, out: np.ndarray) -> np.ndarray:
        out[:] = currents
        _substitute(*self._factor, out)
        return out


def _column_products(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def _ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, or zero in a column that has been solved exactly."""
    return np.divide(numerator, denominator, out=np.zeros_like(numerator), where=denominator > 0)


def _add_scaled(target: np.ndarray, factors: np.ndarray, source: np.ndarray) -> None:
    """Add `factors * source` to `target`. NumPy would make a temporary array."""
    torch.from_numpy(target).addcmul_(torch.from_numpy(source), torch.from_numpy(factors))


@kernel
def _eliminate(num_nodes: int, ends: Array, weight: Array, rng: np.random.Generator) -> tuple[Array, ...]:
    """Eliminate the nodes in the order of their numbers. Each row of `ends` has its lower node first.

    The first three results are a CSR matrix. Row u lists the later nodes that u was linked to when its turn came, and
    each one's share of u's total weight. The fourth holds 1 over that total, or 0 for the last node, the ground.
    """
    # Each link waits in a linked list at its lower end. The links that replace a node take over the slots of its own.
    higher_end = ends[:, 1].copy()
    slot_weight = weight.copy()
    first_slot = np.full(num_nodes, -1)
    next_slot = np.empty(len(ends), np.int64)
    for slot in range(len(ends)):
        next_slot[slot] = first_slot[ends[slot, 0]]
        first_slot[ends[slot, 0]] = slot

    start = np.zeros(num_nodes + 1, np.int64)
    later_node = np.empty(len(ends), np.uint32)
    share = np.empty(len(ends))
    inverse_pivot = np.zeros(num_nodes)

    slot_of_neighbor = np.full(num_nodes, -1)
    own_slots = np.empty(num_nodes, np.int64)
    for node in range(num_nodes - 1):
        # Gather the node's links, and merge those that lead to the same neighbour.
        degree = 0
        slot = first_slot[node]
        while slot >= 0:
            neighbor = higher_end[slot]
            if slot_of_neighbor[neighbor] < 0:
                slot_of_neighbor[neighbor] = slot
                own_slots[degree] = slot
                degree += 1
            else:
                slot_weight[slot_of_neighbor[neighbor]] += slot_weight[slot]
            slot = next_slot[slot]
        slots = own_slots[:degree]
        slots = slots[np.argsort(slot_weight[slots])]
        neighbors = higher_end[slots]
        weights = slot_weight[slots]
        running_weight = weights.cumsum()
        total = running_weight[-1]

        # Write the node's row of the factor.
        stop = start[node] + degree
        if stop > len(share):
            later_node = np.concatenate((later_node, later_node))
            share = np.concatenate((share, share))
        for position in range(degree):
            later_node[start[node] + position] = neighbors[position]
            share[start[node] + position] = weights[position] / total
            slot_of_neighbor[neighbors[position]] = -1
        start[node + 1] = stop
        inverse_pivot[node] = 1 / total

        # Exact elimination would link each neighbour to all heavier ones. It gets one of them, drawn by weight.
        for position in range(degree - 1):
            heavier_weight = total - running_weight[position]
            drawn = np.searchsorted(running_weight, total - rng.random() * heavier_weight)
            partner = neighbors[max(drawn, position + 1)]
            lower_end = min(neighbors[position], partner)
            slot = slots[position]
            higher_end[slot] = max(neighbors[position], partner)
            slot_weight[slot] = weights[position] * heavier_weight / total
            next_slot[slot] = first_slot[lower_end]
            first_slot[lower_end] = slot

    start[-1] = start[-2]
    return start, later_node[: start[-1]], share[: start[-1]], inverse_pivot


@kernel
def _prefetch_row(matrix: Array, row: int) -> None:
    for column in range(0, SAMPLES_AT_ONCE, _VALUES_PER_CACHE_LINE):
        prefetch(matrix, row * matrix.shape[1] + column)


@kernel
def _substitute(start: Array, later_node: Array, share: Array, inverse_pivot: Array, values: Array) -> None:
    """Turn the currents in `values` [nodes, samples] into potentials under the factor from `_eliminate`, in place."""
    num_nodes, samples = values.shape
    # Each node hands its current on to its later neighbours.
    for node in range(num_nodes):
        own = values[node]
        for entry in range(start[node], start[node + 1]):
            _prefetch_row(values, later_node[min(entry + _LOOK_AHEAD, len(share) - 1)])
            other = values[later_node[entry]]
            factor = share[entry]
            for sample in range(samples):
                other[sample] += factor * own[sample]
    # Its potential is their weighted mean, plus what its current adds.
    for node in range(num_nodes - 1, -1, -1):
        own = values[node]
        factor = inverse_pivot[node]
        for sample in range(samples):
            own[sample] *= factor
        for entry in range(start[node], start[node + 1]):
            _prefetch_row(values, later_node[max(entry - _LOOK_AHEAD, 0)])
            other = values[later_node[entry]]
            factor = share[entry]
            for sample in range(samples):
                own[sample] += factor * other[sample]


@kernel
def _net_currents(ends: Array, weight: Array, potentials: Array, out: Array) -> None:
    """Write L times `potentials` [nodes, samples] to `out`. Taking differences first loses no digits to hubs."""
    out[:] = 0
    for link in range(len(ends)):
        u, v = ends[link, 0], ends[link, 1]
        upcoming = ends[min(link + _LOOK_AHEAD, len(ends) - 1), 1]
        _prefetch_row(potentials, upcoming)
        _prefetch_row(out, upcoming)
        conductance = weight[link]
        for sample in range(potentials.shape[1]):
            current = conductance * (potentials[u, sample] - potentials[v, sample])
            out[u, sample] += current
            out[v, sample] -= current


@kernel
def _add_signed_currents(ends: Array, strength: Array, sign_bits: Array, out: Array) -> None:
    """Add each link's current to `out` [nodes, samples]. Bit s of its `sign_bits` is its direction in sample s."""
    for link in range(len(ends)):
        u, v = ends[link, 0], ends[link, 1]
        bits = sign_bits[link]
        forward = strength[link]
        for sample in range(out.shape[1]):
            current = forward if (bits >> sample) & 1 else -forward
            out[u, sample] += current
            out[v, sample] -= current


@kernel
def _squared_differences(ends: Array, potentials: Array) -> Array:
    """For each link, the squared difference of `potentials` [nodes, samples] at its ends, summed over the samples."""
    squares = np.empty(len(ends))
    for link in range(len(ends)):
        u, v = ends[link, 0], ends[link, 1]
        total = 0.0
        for sample in range(potentials.shape[1]):
            total += (potentials[u, sample] - potentials[v, sample]) ** 2
        squares[link] = total
    return squares
