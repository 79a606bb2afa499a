"""How well a node's own features fit those of the nodes that the other end of a pair is linked to.

This needs features at only one end and links at only the other. So it serves a table of films without one of users,
and a film that nobody has seen yet.
"""

from __future__ import annotations

import numpy as np
import torch

from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns, by_role, signed_log, unit_rows
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

_RIDGE = 1  # In units of the mean eigenvalue of the rows' Gram matrix.
_MOST_COLUMNS = 128  # The leading columns matter most, and each one costs memory for every node.


def nodes_with_a_row(features: np.ndarray) -> np.ndarray:
    """A mask [nodes] of the nodes that have features. Any other node's row of `features` [nodes, d] is all zeros."""
    return np.asarray(features.any(axis=1))


class Profiles(Block):
    """Each node has three *profiles*, which are compared with the other end's row of features.

    The first is the mean row of its neighbours. The second holds the coefficients of a ridge regression of its links
    on the rows, which gives rare features their due. The third is the second, averaged over the nodes two steps away.
    A pair that is a link has had a part in them.
    """

    name = "profiles"
    needs_training = True
    _NAMES = ("feature cosine of its links", "feature regression on its links", "feature regression two steps away")

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return has_features

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        links = graph.undirected
        self._has_row = nodes_with_a_row(np.asarray(graph.features))
        features = np.asarray(graph.features, np.float32)[:, :_MOST_COLUMNS]
        self._expected_degree = np.zeros(links.num_nodes)
        table = np.zeros((1 + len(self._NAMES), *features.shape), np.float32)
        rows, means, coefficients, smoothed = table
        side = np.zeros(links.num_nodes, bool) if links.side is None else links.side
        for is_own in (side, ~side):
            nodes = np.flatnonzero(is_own & self._has_row)
            if links.degree[nodes].any():
                rows[nodes], whitened, self._expected_degree[nodes] = _regress(features[nodes], links.degree[nodes])
                coefficients += links.matrix[:, nodes] @ whitened
        means[:] = unit_rows(links.matrix @ rows)
        coefficients /= np.maximum(links.degree, 1)[:, None]
        smoothed[:] = _neighbor_mean(links, _neighbor_mean(links, coefficients))
        self._table = graph.tensor(table.reshape(-1, 1, features.shape[1]))

    def of_nodes(self) -> NodeColumns:
        return {"has features": self._has_row, "degree that its features suggest": self._expected_degree}

    def of_pairs(self, pairs: Pairs) -> Columns:
        both_ways = torch.cat([pairs.ends, pairs.ends.flip(1)])
        products = []
        for _ in self._NAMES:
            both_ways[:, 0] += self.graph.links.num_nodes
            products.append(self.graph.backend.dense_products(self._table, both_ways).view(2, len(pairs)))
        cosine, *regressions = products
        return by_role(pairs, dict(zip(self._NAMES, [cosine, *map(signed_log, regressions)], strict=True)))


def _regress(features: np.ndarray, degree: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Prepare regressions on the features [n, d] of one side. Only the nodes that have links are observations.

    Returns
    -------
    rows : ndarray [n, d]
        The features, centred and of length 1.
    whitened : ndarray [n, d]
        The rows over their covariance. Their mean over some nodes tells, by its product with a row, how much likelier
        than usual such a node is to be among them.
    expected : ndarray [n]
        The log of each node's degree, less its mean, as a regression on all other nodes predicts it.
    """
    is_linked = degree > 0
    rows = unit_rows(features)
    rows = unit_rows(rows - rows[is_linked].mean(axis=0, dtype=np.float64).astype(np.float32))
    observed = rows[is_linked].astype(np.float64)
    covariance = observed.T @ observed / len(observed)
    ridge = _RIDGE / len(covariance)
    whitened = rows @ np.linalg.inv(covariance + ridge * np.eye(len(covariance))).astype(np.float32)

    target = np.zeros(len(rows))
    target[is_linked] = np.log(degree[is_linked]) - np.log(degree[is_linked]).mean()
    fitted = whitened @ (observed.T @ target[is_linked] / len(observed))
    leverage = np.einsum("ij,ij->i", whitened, rows) * is_linked / len(observed)
    return rows, whitened, (fitted - leverage * target) / (1 - leverage)


def _neighbor_mean(links: Links, rows: np.ndarray) -> np.ndarray:
    return links.matrix @ rows / np.maximum(links.degree, 1).astype(np.float32)[:, None]
