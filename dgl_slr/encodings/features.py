"""Node features, checked and brought to a common scale and a bounded width."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr._errors import InputError
from dgl_slr.graph.network import Network

MAX_WIDTH = 256  # Wider features are projected on this many principal directions, which bounds every later cost.

_MAX_COUNT_DENSITY = 0.25  # Features that are never negative and have fewer non-zeros than this are taken for counts.
_MIN_ROW_LENGTH = 1e-12  # This keeps a row of zeros from being divided by zero.
_SVD_ITERATIONS = 3  # Only the span of the leading directions matters, and that settles early.


def feature_matrix(features: Any, network: Network) -> sp.csr_array:
    """Check a caller's node features, and copy them into one form.

    Parameters
    ----------
    features : array, sparse matrix or Tensor [nodes, d]
        A row for each node, in the order of `network.labels`.
    network : Network
        The graph. Its labels name the node in an error.

    Returns
    -------
    csr_array [nodes, d] of float64
        The features, without stored zeros or repeated entries.

    Raises
    ------
    InputError
        If the shape is wrong, or a value is not a finite number.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> feature_matrix([[1, 0], [0, 2]], slr.as_network([("ann", "bob")])).data
    array([1., 2.])
    """
    if isinstance(features, torch.Tensor):
        features = features.detach().cpu().to_dense().double().numpy()
    if not sp.issparse(features):
        try:
            features = np.asarray(features, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"features must be a matrix of numbers ({error})") from None
    if features.ndim != 2 or features.shape[0] != network.num_nodes or features.shape[1] == 0:
        raise InputError(f"features must have shape [{network.num_nodes}, d], a row a node; got {list(features.shape)}")

    matrix = sp.csr_array(features, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()

    bad_entries = np.flatnonzero(~np.isfinite(matrix.data))
    if len(bad_entries):
        entry = bad_entries[0]
        row = np.searchsorted(matrix.indptr, entry, side="right") - 1
        label = network.labels.tolist()[row]
        value = "NaN" if np.isnan(matrix.data[entry]) else "an infinite value"
        raise InputError(f"features hold {value} for node {label!r}, in column {matrix.indices[entry]}")
    return matrix


class FeatureMap(NamedTuple):
    """The affine map `(x * scale - shift) @ basis`. It is fitted once, so that later graphs are treated alike.

    Counts and indicators, which are mostly zero and never negative, are weighted by inverse document frequency. Rows
    that have the length 1 already, as the profiles of a table do, are only centred. Other features are standardised.

    If some rows are empty, and the others have a column of ones and more, the empty ones stand for nodes without
    features. The map is fitted without them, and takes them to zero.

    Attributes
    ----------
    scale, shift : ndarray [d]
        The scaling of each column.
    basis : ndarray [d, width]
        The leading principal directions of the scaled features. There are at most `MAX_WIDTH`.

    Examples
    --------
    >>> features = sp.csr_array(np.array([[100.0], [300.0]]))
    >>> abs(FeatureMap.fit(features)(features)).tolist()
    [[1.0], [1.0]]
    """

    scale: np.ndarray
    shift: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, matrix: sp.csr_array) -> FeatureMap:
        """Fit the map to the features of one graph.

        Parameters
        ----------
        matrix : csr_array [nodes, d]
            The result of `feature_matrix`.

        Returns
        -------
        FeatureMap
        """
        has_row = np.diff(matrix.indptr) > 0
        marks = _columns_of_ones(matrix[has_row])
        is_only_a_flag = matrix.nnz == len(marks) * has_row.sum()
        if has_row.all() or not len(marks) or is_only_a_flag:
            return cls._fit_to_all(matrix)

        # The shift is carried by the column of ones, so a node without a row stays at zero.
        scale, shift, basis = cls._fit_to_all(matrix[has_row])
        mark = marks[-1]
        basis[mark] = scale[mark] * basis[mark] - shift @ basis
        scale[mark] = 1
        return cls(scale=scale, shift=np.zeros_like(shift), basis=basis)

    @classmethod
    def _fit_to_all(cls, matrix: sp.csr_array) -> FeatureMap:
        from sklearn.utils.extmath import randomized_svd  # It is slow to import, and only needed with features.

        num_rows, num_columns = matrix.shape
        holds_counts = matrix.nnz < _MAX_COUNT_DENSITY * num_rows * num_columns and (matrix.data > 0).all()
        if _holds_profiles(matrix):
            scale, shift, scaled = _center(matrix)
        elif holds_counts:
            scale, shift, scaled = _weigh_counts(matrix)
        else:
            scale, shift, scaled = _standardize(matrix)

        width = min(MAX_WIDTH, num_rows, num_columns)
        _, _, directions = randomized_svd(scaled, width, n_iter=_SVD_ITERATIONS, random_state=0)
        return cls(scale=scale, shift=shift, basis=np.ascontiguousarray(directions.T, np.float32))

    def __call__(self, matrix: sp.csr_array) -> np.ndarray:
        """Apply the map.

        Parameters
        ----------
        matrix : csr_array [nodes, d]
            Features with the columns that the map was fitted to.

        Returns
        -------
        ndarray [nodes, width] of float32
        """
        # Folding the scale and the shift into the basis keeps the features sparse.
        scaled_basis = self.scale[:, None] * self.basis
        return (matrix @ scaled_basis - self.shift @ self.basis).astype(np.float32)


def _columns_of_ones(matrix: sp.csr_array) -> np.ndarray:
    return np.flatnonzero(np.bincount(matrix.indices[matrix.data == 1]) == matrix.shape[0])


def _holds_profiles(matrix: sp.csr_array) -> bool:
    """Whether each row has the length 1 or 0, beside any column of ones, and they are not just indicators."""
    squares = matrix.multiply(matrix).sum(axis=1) - len(_columns_of_ones(matrix))
    has_length = np.isclose(squares, 1) | np.isclose(squares, 0)
    return bool(has_length.all() and (matrix.data != 1).any())


def _center(matrix: sp.csr_array) -> tuple[np.ndarray, np.ndarray, sp.csr_array]:
    """Return the scale and shift that give each column the mean 0, and the rows before the shift, which are sparse."""
    scale = np.ones(matrix.shape[1])
    scale[_columns_of_ones(matrix)] = 0
    scaled = matrix.multiply(scale).tocsr()
    return scale, scaled.mean(axis=0), scaled.astype(np.float32)


def _weigh_counts(matrix: sp.csr_array) -> tuple[np.ndarray, np.ndarray, sp.csr_array]:
    """Return the scale and shift of TF-IDF, and the weighted rows at unit length, from which the basis is found."""
    num_rows, num_columns = matrix.shape
    frequency = np.bincount(matrix.indices, minlength=num_columns)
    column_sum = np.bincount(matrix.indices, weights=matrix.data, minlength=num_columns)
    mean_count = column_sum / np.maximum(frequency, 1)
    inverse_frequency = np.log((1 + num_rows) / (1 + frequency))
    scale = inverse_frequency / np.where(frequency > 0, mean_count, np.inf)  # An empty column gets the scale 0.

    weighted = matrix.multiply(scale).astype(np.float32).tocsr()
    row_length = np.sqrt(weighted.multiply(weighted).sum(axis=1))
    unit_rows = weighted.multiply(1 / np.maximum(row_length, _MIN_ROW_LENGTH)[:, None]).tocsr()
    return scale, np.zeros(num_columns), unit_rows


def _standardize(matrix: sp.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the scale and shift that give each column the mean 0 and the variance 1, and the rows after them."""
    dense = matrix.toarray()
    deviation = dense.std(axis=0)
    # A constant column gets the scale 0. Rounding can leave it a tiny deviation, so its values are compared too.
    varies = (np.ptp(dense, axis=0) > 0) & (deviation > 0)
    scale = 1 / np.where(varies, deviation, np.inf)
    shift = dense.mean(axis=0) * scale
    return scale, shift, (dense * scale - shift).astype(np.float32)
