"""Node features, checked and brought to a common scale and a bounded width."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch

from dgl_slr._errors import InputError
from dgl_slr.graph.network import Network

MAX_WIDTH = 256


def feature_matrix(features: Any, network: Network) -> sp.csr_array:
    """Features as a finite float64 matrix with a row for each node."""
    if isinstance(features, torch.Tensor):
        features = features.detach().cpu().to_dense().double().numpy()
    try:
        values = features if sp.issparse(features) else np.asarray(features, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"features must be a matrix of numbers ({error})") from None
    if values.ndim != 2 or values.shape[0] != network.num_nodes or not values.shape[1]:
        raise InputError(f"features must have shape [{network.num_nodes}, d], a row a node; got {list(values.shape)}")
    matrix = sp.csr_array(values, dtype=np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    bad = np.flatnonzero(~np.isfinite(matrix.data))
    if len(bad):
        node = network.labels.tolist()[np.searchsorted(matrix.indptr, bad[0], side="right") - 1]
        value = "NaN" if np.isnan(matrix.data[bad[0]]) else "an infinite value"
        raise InputError(f"features hold {value} for node {node!r}, in column {matrix.indices[bad[0]]}")
    return matrix


class FeatureMap(NamedTuple):
    """The affine map `(x * scale - shift) @ basis`, fitted once so that later graphs are treated alike.

    Counts and indicators (mostly zero, never negative) are weighted by inverse document frequency. Other
    features are standardised. `basis` holds the leading principal directions, at most `MAX_WIDTH`.
    """

    scale: np.ndarray
    shift: np.ndarray
    basis: np.ndarray

    @classmethod
    def fit(cls, matrix: sp.csr_array) -> FeatureMap:
        from sklearn.utils.extmath import randomized_svd

        rows, width = matrix.shape
        if matrix.nnz < 0.25 * rows * width and (matrix.data > 0).all():
            frequency = np.bincount(matrix.indices, minlength=width)
            mean_value = np.bincount(matrix.indices, matrix.data, width) / np.maximum(frequency, 1)
            scale = np.log((1 + rows) / (1 + frequency)) / np.where(frequency, mean_value, np.inf)
            shift, scaled = np.zeros(width), matrix.multiply(scale).astype(np.float32).tocsr()
            lengths = np.sqrt(scaled.multiply(scaled).sum(axis=1))
            scaled = scaled.multiply(1 / np.maximum(lengths, 1e-12)[:, None]).tocsr()
        else:
            dense = matrix.toarray()
            spread = dense.std(axis=0)
            scale = 1 / np.where(spread > 0, spread, np.inf)
            shift = dense.mean(axis=0) * scale
            scaled = (dense * scale - shift).astype(np.float32)
        basis = randomized_svd(scaled, min(MAX_WIDTH, rows, width), n_iter=3, random_state=0)[2].T
        return cls(scale, shift, np.ascontiguousarray(basis, np.float32))

    def __call__(self, matrix: sp.csr_array) -> np.ndarray:
        """Dense rows [nodes, at most `MAX_WIDTH`]."""
        return (matrix @ (self.scale[:, None] * self.basis) - self.shift @ self.basis).astype(np.float32)
