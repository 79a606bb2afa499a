"""Laplacians as a diagonal minus a positive semidefinite part, which for a line graph stays in factors."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import splu

from dgl_slr._kernels import Array, kernel
from dgl_slr._vectors import load, store
from dgl_slr.encodings.components import dense_blocks
from dgl_slr.graph.links import Links

# A Laplacian is singular. Growing its diagonal by this share makes it invertible, and barely moves an eigenvalue.
_RELATIVE_SHIFT = 1e-12

LANES = 8  # Columns go through the kernels this many at a time. A row is then one vector register.


@dataclass(frozen=True)
class Laplacian:
    """The Laplacian L = diag(`diagonal`) - K of a graph or of its line graph, where K is positive semidefinite.

    Build one with `of_graph` or `of_line_graph`. `len` gives its number of rows, and `@` multiplies it with a matrix.

    Attributes
    ----------
    diagonal : ndarray [rows]
        The first term. K has a diagonal of its own, so this is not the diagonal of L.
    sparse_part : csr_array [rows, rows] or [rows, nodes]
        K itself, or with `factored`, the factor F in K = F Fᵀ.
    factored : bool
        Whether K is kept in factors. For a line graph, F has two entries a row, whereas K can be almost dense.
    null_vector : ndarray [rows]
        On each component, the trivial eigenvector, whose eigenvalue is 0. It is not normalised.
    component : ndarray [rows]
        The connected component of each row.

    Examples
    --------
    The line graph of a star is complete.

    >>> star = Links(4, np.array([[0, 1], [0, 2], [0, 3]]))
    >>> Laplacian.of_line_graph(star, weight=np.ones(3), normalized=False) @ np.eye(3)
    array([[ 2., -1., -1.],
           [-1.,  2., -1.],
           [-1., -1.,  2.]])
    """

    diagonal: np.ndarray
    sparse_part: sp.csr_array
    factored: bool
    null_vector: np.ndarray
    component: np.ndarray

    @classmethod
    def of_graph(cls, links: Links, weight: np.ndarray, normalized: bool) -> Laplacian:
        """Build the Laplacian of a graph as 2D - (D + A), so that K is the signless Laplacian.

        Parameters
        ----------
        links : Links
            An undirected graph.
        weight : ndarray [links]
            Positive weights.
        normalized : bool
            Whether to give I - D^-1/2 A D^-1/2 in place of D - A.

        Returns
        -------
        Laplacian
            It has a row for each node.
        """
        start, neighbor, link = links.csr
        degree = links.sum_at_nodes(weight)
        scale = _row_scale(degree, normalized)

        entries = weight[link] * scale[neighbor] * scale.repeat(links.degree)
        scaled_adjacency = sp.csr_array((entries, neighbor, start), shape=(links.num_nodes, links.num_nodes))
        scaled_degree = degree * scale**2
        return cls(
            diagonal=2 * scaled_degree,
            sparse_part=scaled_adjacency + diagonal_matrix(scaled_degree),
            factored=False,
            null_vector=1 / scale,
            component=links.component,
        )

    @classmethod
    def of_line_graph(cls, links: Links, weight: np.ndarray, normalized: bool) -> Laplacian:
        """Build the Laplacian of a graph's line graph, in O(links) time and memory.

        Let B be the incidence matrix with its columns scaled by √weight, and W the diagonal matrix of the weights. The
        line graph's adjacency is A = BᵀB - 2W, so D - A = (D + 2W) - BᵀB, and the factor is Bᵀ.

        Parameters
        ----------
        links : Links
            An undirected graph.
        weight : ndarray [links]
            Positive weights.
        normalized : bool
            Whether to give I - D^-1/2 A D^-1/2 in place of D - A.

        Returns
        -------
        Laplacian
            It has a row for each link.
        """
        root_weight = np.sqrt(weight)
        others_at_ends = links.sum_at_nodes(root_weight)[links.ends] - root_weight[:, None]
        degree = root_weight * others_at_ends.sum(axis=1)
        scale = _row_scale(degree, normalized)

        entries = (root_weight * scale).repeat(2)
        columns = np.sort(links.ends, axis=1).ravel()
        row_start = np.arange(0, 2 * len(links) + 1, 2)
        return cls(
            diagonal=(degree + 2 * weight) * scale**2,
            sparse_part=sp.csr_array((entries, columns, row_start), shape=(len(links), links.num_nodes)),
            factored=True,
            null_vector=1 / scale,
            component=links.component[links.ends[:, 0]],
        )

    def __len__(self) -> int:
        return len(self.diagonal)

    def __matmul__(self, vectors: np.ndarray) -> np.ndarray:
        """Multiply L with `vectors` [rows, columns]."""
        return self.shifted_product(vectors, np.zeros(vectors.shape[1]))

    def shifted_product(self, vectors: np.ndarray, shifts: np.ndarray) -> np.ndarray:
        """L x - θ x, for each column x of `vectors` [rows, columns] and its θ in `shifts` [columns]."""
        vectors = np.ascontiguousarray(vectors, np.float64)
        part = self.sparse_part
        operand = part.T @ vectors if self.factored else vectors
        product = np.empty_like(vectors)
        _shifted_product(part.indptr, part.indices, part.data, self.diagonal, vectors, shifts, operand, product)
        return product

    @property
    def num_cycles(self) -> int:
        """For a single component, the graph's number of independent cycles. It bounds the fill of a factorisation."""
        if self.factored:
            num_links, num_nodes = self.sparse_part.shape
        else:
            num_nodes = len(self)
            num_links = (self.sparse_part.nnz - num_nodes) // 2  # K has a full diagonal, and two entries for a link.
        return num_links - num_nodes + 1

    def restricted(self, rows: np.ndarray) -> Laplacian:
        """Keep only some components.

        Parameters
        ----------
        rows : ndarray [n]
            All rows of those components, in the order that they are to have.

        Returns
        -------
        Laplacian
        """
        sparse_part = self.sparse_part[rows]
        if self.factored:
            # The factor's columns are nodes, of which only those in these components are kept.
            nodes, columns = np.unique(sparse_part.indices, return_inverse=True)
            sparse_part = sp.csr_array((sparse_part.data, columns, sparse_part.indptr), shape=(len(rows), len(nodes)))
        else:
            sparse_part = sparse_part[:, rows]
        return Laplacian(
            diagonal=self.diagonal[rows],
            sparse_part=sparse_part,
            factored=self.factored,
            null_vector=self.null_vector[rows],
            component=self.component[rows],
        )

    def dense(self, members: np.ndarray) -> np.ndarray:
        """Write out the matrices of some components of one size.

        Parameters
        ----------
        members : ndarray [components, size]
            The rows of each component.

        Returns
        -------
        ndarray [components, size, size]
        """
        rows = self.sparse_part[members.ravel()]
        if self.factored:
            # The product has only these components' rows and columns, in their order.
            positions = np.arange(members.size).reshape(members.shape)
            blocks = -dense_blocks(sp.csr_array(rows @ rows.T), positions)
        else:
            blocks = -dense_blocks(rows, members)
        block_diagonals = np.einsum("cii->ci", blocks)  # This is a view.
        block_diagonals += self.diagonal[members]
        return blocks

    def inverse(self) -> Callable[[np.ndarray], np.ndarray]:
        """Factorise L plus a tiny shift.

        Returns
        -------
        callable
            It multiplies the inverse with an array [rows, columns].
        """
        diagonal = self.diagonal * (1 + _RELATIVE_SHIFT)
        if not self.factored:
            return _factorize(diagonal_matrix(diagonal) - self.sparse_part)

        # Woodbury's identity leaves a system on the nodes, which is as sparse as the graph:
        # (Δ - F Fᵀ)⁻¹ = Δ⁻¹ + Δ⁻¹F (I - FᵀΔ⁻¹F)⁻¹ FᵀΔ⁻¹.
        factor = self.sparse_part
        scaled_factor = diagonal_matrix(1 / diagonal) @ factor
        identity = diagonal_matrix(np.ones(factor.shape[1]))
        solve_on_nodes = _factorize(identity - factor.T @ scaled_factor)

        def solve(vectors: np.ndarray) -> np.ndarray:
            return vectors / diagonal[:, None] + scaled_factor @ solve_on_nodes(scaled_factor.T @ vectors)

        return solve


@kernel
def _shifted_product(
    row_start: Array,
    columns: Array,
    entries: Array,
    diagonal: Array,
    vectors: Array,
    shifts: Array,
    operand: Array,
    out: Array,
) -> None:
    """out = (diagonal - shifts) * vectors - S @ operand, where the first three arrays are S in CSR form."""
    width = vectors.shape[1]
    whole_lanes = width - width % LANES
    for row in range(len(diagonal)):
        for column in range(0, whole_lanes, LANES):
            own = load(vectors, row * width + column, LANES)
            total = own * diagonal[row] - own * load(shifts, column, LANES)
            for entry in range(row_start[row], row_start[row + 1]):
                total = total - load(operand, columns[entry] * width + column, LANES) * entries[entry]
            store(out, row * width + column, total)
        for column in range(whole_lanes, width):
            out[row, column] = (diagonal[row] - shifts[column]) * vectors[row, column]
            for entry in range(row_start[row], row_start[row + 1]):
                out[row, column] -= operand[columns[entry], column] * entries[entry]


def _factorize(matrix: sp.sparray) -> Callable[[np.ndarray], np.ndarray]:
    """Factorise a sparse, symmetric, positive definite matrix.

    Parameters
    ----------
    matrix : sparse array [n, n]
        The matrix.

    Returns
    -------
    callable
        It solves the system for a right-hand side [n] or [n, columns].

    Examples
    --------
    >>> _factorize(diagonal_matrix(np.array([2.0, 4.0])))(np.ones(2))
    array([0.5 , 0.25])
    """
    # SciPy has no sparse Cholesky. With a symmetric ordering and no pivoting, its LU has the same fill.
    factors = splu(
        sp.csc_matrix(matrix), permc_spec="MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True}
    )
    return factors.solve


def diagonal_matrix(values: np.ndarray) -> sp.csr_array:
    """Return the sparse matrix [n, n] that has `values` [n] on its diagonal."""
    size = len(values)
    return sp.csr_array((values, np.arange(size), np.arange(size + 1)), shape=(size, size))


def _row_scale(degree: np.ndarray, normalized: bool) -> np.ndarray:
    """What each row and column of D - A is multiplied with: D^-1/2 if `normalized`, and otherwise 1."""
    if not normalized:
        return np.ones(len(degree))
    return np.where(degree > 0, degree, 1) ** -0.5
