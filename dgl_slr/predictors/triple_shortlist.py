"""The promising new triples of a graph that is too large to score them all."""

from __future__ import annotations

import numpy as np
import scipy.sparse as sp

from dgl_slr.graph.links import Links
from dgl_slr.graph.triples import can_be_end, with_relation
from dgl_slr.predictors.shortlist import Shortlist

_FEWEST_PARTNERS = 5
_USUAL_SHARE = 0.2  # One role usually goes with another if this share of the other's nodes have it too.


class TripleShortlist:
    """Proposes triples between nodes that are linked or near each other in the merged graph.

    To be the source of a relation is a *role*, and to be its target is another. A pair is proposed in a relation if
    either node has its role in it already, or if both have roles that usually go with theirs.

    Parameters
    ----------
    links : Links
        A graph with relations.
    relations : ndarray
        The relations that may be proposed.
    allowed : ndarray [nodes] of bool
        The nodes that may be proposed.
    features : ndarray [nodes, d], optional
        As in `Shortlist`.

    Examples
    --------
    >>> links = Links(3, np.array([[0, 1], [1, 2]]), directed=True, relation=np.array([0, 1]))
    >>> TripleShortlist(links, np.arange(2), np.ones(3, bool)).triples(np.array([0]), np.array([1]))[:, 2]
    array([0, 1])
    """

    def __init__(
        self, links: Links, relations: np.ndarray, allowed: np.ndarray, features: np.ndarray | None = None
    ) -> None:
        self.links = links
        self._is_source, self._is_target = (
            allowed & np.logical_or.reduce([can_be_end(links, relation, end) for relation in relations])
            for end in (0, 1)
        )
        self._shortlist = Shortlist(links.undirected, self._is_target, features)

        roles = _roles(links)
        usual_roles = _usual_roles(roles)
        self._relations = relations
        self._source_roles = roles[:, 2 * relations]
        self._target_roles = roles[:, 2 * relations + 1]
        self._usual_source_roles = usual_roles[:, 2 * relations]
        self._usual_target_roles = usual_roles[:, 2 * relations + 1]
        # Walks meet a node about as often as it has links.
        self._mean_target_roles = np.average(np.diff(self._target_roles.indptr), weights=links.degree + 1)

    def sizes(self, nodes: np.ndarray, budget: int) -> np.ndarray:
        """How many unlinked partners each node gets, so that all of them together have about `budget` triples."""
        weight = self.links.degree[nodes] + np.mean(self.links.degree) + 1
        sizes = budget * weight / max(weight @ self._triples_per_pair(nodes), 1)
        return np.minimum(np.maximum(sizes, _FEWEST_PARTNERS), self.links.num_nodes).astype(np.int64)

    def costs(self, nodes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """About how many triples each node has with a list of its size."""
        return np.ceil((sizes + self.links.degree[nodes]) * self._triples_per_pair(nodes)).astype(np.int64)

    def triples(self, nodes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """The distinct new triples [n, 3] from each of `nodes` to its neighbours and to `sizes` other partners."""
        sizes = sizes[self._is_source[nodes]]
        nodes = nodes[self._is_source[nodes]]
        if not len(nodes):
            return np.empty((0, 3), np.int64)
        neighbors = self.links.matrix[nodes].tocoo()
        linked = np.stack([nodes[neighbors.row], neighbors.col], axis=1)
        pairs = np.concatenate([self._shortlist.pairs(nodes, sizes), linked[self._is_target[linked[:, 1]]]])
        sources, targets = pairs.T
        suits_both = self._usual_source_roles[sources].multiply(self._usual_target_roles[targets])
        proposed = (self._source_roles[sources] + self._target_roles[targets] + suits_both).tocoo()
        triples = with_relation(pairs[proposed.row], self._relations[proposed.col])
        return self.links.distinct(triples[self.links.is_new(triples)])

    def _triples_per_pair(self, nodes: np.ndarray) -> np.ndarray:
        num_roles = np.diff(self._source_roles.indptr)[nodes] + self._mean_target_roles
        return self._is_source[nodes] * np.maximum(num_roles, 1)


def _roles(links: Links) -> sp.csr_array:
    """The roles of each node, as [nodes, 2 * relations] of bool. The sources of r have 2r, and its targets 2r + 1."""
    triples = links.oriented(links.triples)
    if not links.directed and links.side is None:
        triples = np.concatenate([triples, triples[:, [1, 0, 2]]])
    nodes = triples[:, :2].ravel()
    roles = (2 * triples[:, 2:] + [0, 1]).ravel()
    return sp.csr_array((np.ones(len(nodes), bool), (nodes, roles)), (links.num_nodes, 2 * links.num_relations))


def _usual_roles(roles: sp.csr_array) -> sp.csr_array:
    """The roles that usually go with one of those that each node has, in the form of `roles`."""
    counts = roles.astype(np.float32)
    together = counts.T @ counts
    share = together.multiply(1 / np.maximum(together.diagonal(), 1)[:, None]).tocsr()
    return sp.csr_array(roles @ (share >= _USUAL_SHARE))
