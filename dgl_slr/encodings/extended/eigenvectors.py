"""The eigenvectors of a Laplacian of the line graph, for any pair of nodes.

The eigenvalue equation makes a link's entry a multiple of the sum over the links at its two ends. Each node therefore
takes the mean row of its links as its *position*, and a pair is described by the positions of its two ends. Only their
lengths and angles are kept, since signs and the basis of a repeated eigenvalue are arbitrary.
"""

from __future__ import annotations

from typing import ClassVar

import numpy as np
import torch

from dgl_slr.encodings.eigensolver.laplacian import Laplacian
from dgl_slr.encodings.eigensolver.solver import lowest_eigenpairs
from dgl_slr.encodings.extended.base import ExtendedEncoding, log_scaled
from dgl_slr.graph.incidence import Incidence
from dgl_slr.graph.links import Links

BAND_SIZES = (2, 4, 8, 16, 31)  # Each band holds this many of the lowest eigenvectors.

_FLOOR = 1e-3  # A squared length well below this is within the solver's error, and counts as zero.


class _Eigenvectors(ExtendedEncoding):
    """Whether a pair lies within one component, and three values for each band of eigenvectors.

    They are the squared length of the mean of the ends' positions, their squared distance, and their cosine.
    """

    width = 1 + 3 * len(BAND_SIZES)
    _normalized: ClassVar[bool]

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        laplacian = Laplacian.of_line_graph(links, np.ones(len(links)), self._normalized)
        values, vectors = lowest_eigenpairs(laplacian, k=BAND_SIZES[-1] + 1)
        component_size = np.bincount(laplacian.component)[laplacian.component]
        vectors = vectors * np.sqrt(component_size)[:, None]  # This makes the mean square 1 in every component.

        incidence = Incidence(links)
        degree = np.maximum(links.degree, 1)[:, None]
        self._positions = incidence.to_nodes(torch.from_numpy(vectors)).numpy() / degree
        node_values = incidence.to_nodes(torch.from_numpy(values).double()).numpy() / degree
        self._band_scales = [np.sqrt(_fading_weights(node_values, size)) for size in BAND_SIZES]

    def _columns(self, pairs: np.ndarray) -> np.ndarray:
        u, v = pairs.T
        is_connected = self.links.component[u] == self.links.component[v]
        columns = [is_connected]
        for size, scale in zip(BAND_SIZES, self._band_scales, strict=True):
            first = self._positions[u, :size] * scale[u]
            second = self._positions[v, :size] * scale[v]
            first_square = np.square(first).mean(axis=1)
            second_square = np.square(second).mean(axis=1)
            # Each component has eigenvectors of its own, which are zero on all others.
            product = np.where(is_connected, (first * second).mean(axis=1), 0)

            squared_mean = (first_square + second_square + 2 * product) / 4
            squared_distance = first_square + second_square - 2 * product
            cosine = product / np.sqrt((first_square + _FLOOR) * (second_square + _FLOOR))
            columns += [log_scaled(squared_mean, _FLOOR), log_scaled(squared_distance, _FLOOR), cosine]
        return np.column_stack(columns)


class AdjointEigenvectors(_Eigenvectors):
    """The extended eigenvectors of the line graph's I - D^-1/2 A D^-1/2."""

    _normalized = True


class HyperEigenvectors(_Eigenvectors):
    """The extended eigenvectors of the dual hypergraph's D - A."""

    _normalized = False


def _fading_weights(values: np.ndarray, size: int) -> np.ndarray:
    """Weights [nodes, size] for the lowest eigenvectors, which fall to zero at the first eigenvalue past the band.

    Copies of one eigenvalue get one weight, and that is zero if the band holds only some of them.
    """
    next_value = values[:, size : size + 1]
    # A small component has no further eigenvalue. Its row is padded with zeros, and all its weights are 1.
    limit = np.where(next_value > 0, next_value, np.inf)
    return np.maximum(1 - values[:, :size] / limit, 0)
