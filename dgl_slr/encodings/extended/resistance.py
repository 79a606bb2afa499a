"""The effective resistance across any pair of nodes, once that pair is a link.

A new link lies in parallel with the rest of the graph. If the resistance between its ends was R, it becomes
R / (1 + R). This is exactly what `edge_resistance` gives on the graph with that one pair inserted.
"""

from __future__ import annotations

import numpy as np

from dgl_slr.encodings.components import component_stacks
from dgl_slr.encodings.eigensolver.laplacian import Laplacian
from dgl_slr.encodings.extended.base import ExtendedEncoding, log_scaled
from dgl_slr.encodings.inverse import DENSE_NODES, fill_grounded_inverse, grounded_inverses
from dgl_slr.graph.links import Links
from dgl_slr.graph.memory import require_room

_BYTES_PER_NODE_PAIR = 32  # The stored inverse, and three more float64 matrices while it is computed.
_FLOOR = 1e-4


class Resistance(ExtendedEncoding):
    """The resistance, its logarithm, and the logarithm of the share by which it exceeds what the degrees allow.

    The values are exact. They take memory that is quadratic in a component's nodes, and up to cubic time.
    """

    width = 3

    def __init__(self, links: Links) -> None:
        super().__init__(links)
        component_sizes = np.bincount(links.component)
        num_entries = int(component_sizes @ component_sizes)
        advice = 'Use the encoding "adjoint" or "hyper", whose memory is linear in the links.'
        require_room("The complete graph of resistances", num_entries, _BYTES_PER_NODE_PAIR, advice)

        # The inverses of all components lie in one flat array. An isolated node points at its first entry, a zero.
        self._entries = np.zeros(1 + num_entries)
        self._row_start = np.zeros(links.num_nodes, np.int64)
        self._column = np.zeros(links.num_nodes, np.int64)
        laplacian = Laplacian.of_graph(links, np.ones(len(links)), normalized=False)
        start = 1
        for members in component_stacks(links.component, max_stacked_size=DENSE_NODES):
            size = members.shape[1]
            stop = start + members.size * size
            if size <= DENSE_NODES:
                self._entries[start:stop] = grounded_inverses(laplacian.dense(members)).ravel()
            else:
                inverse = self._entries[start:stop].reshape(size, size)
                position = fill_grounded_inverse(laplacian.restricted(members[0]), inverse)
                members = members[:, np.argsort(position)]
            self._row_start[members.ravel()] = np.arange(start, stop, size)
            self._column[members] = np.arange(size)
            start = stop

    def _inverse_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._entries[self._row_start[rows] + self._column[columns]]

    def _columns(self, pairs: np.ndarray) -> np.ndarray:
        is_link = self.links.find(pairs) >= 0
        is_connected = self.links.component[pairs[:, 0]] == self.links.component[pairs[:, 1]]
        u, v = pairs[is_connected].T
        present = self._inverse_at(u, u) + self._inverse_at(v, v) - 2 * self._inverse_at(u, v)
        resistance = np.ones(len(pairs))  # A link between two components would be a bridge.
        resistance[is_connected] = np.where(is_link[is_connected], present, present / (1 + present))

        # The resistance would be least if all other links at the two ends met in one node.
        other_links = self.links.degree[pairs] - is_link[:, None]
        best_conductance = other_links.prod(axis=1) / np.maximum(other_links.sum(axis=1), 1)
        excess = np.maximum(resistance * (1 + best_conductance) - 1, 0)
        return np.column_stack([resistance, log_scaled(resistance, _FLOOR), log_scaled(excess, _FLOOR)])
