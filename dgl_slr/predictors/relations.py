"""What predictors share on a graph with relations: another graph's numbering, merged scoring, and `classify`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import softmax

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import relation_numbers
from dgl_slr.graph.triples import with_every_relation
from dgl_slr.predictors import scoring
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

_BLOCK_TRIPLES = 2**22  # `classify` holds this many triples at a time.


def numbered_like(network: Network, fitted: Network) -> Network:
    """Another graph, with its relations and node types numbered as those of the same name are in the fitted one."""
    if network is fitted:
        return network
    links = network.links
    fitted_relation = relation_numbers(fitted, network.relations)
    changes: dict[str, Any] = {"relation": fitted_relation[links.relation], "num_relations": len(fitted.relations)}
    labels = network.labels
    if fitted.has_typed_labels:
        fitted_type = _fitted_types(network, fitted)
        changes["node_type"] = np.full(links.num_nodes, fitted_type[0])
        changes["relation_types"] = fitted.links.relation_types
        if links.node_type is None:
            labels = id_index((network.node_types[0], label) for label in labels)
        else:
            changes["node_type"] = fitted_type[links.node_type]
    elif network.has_typed_labels:
        raise InputError("this graph has several node types, but the model was fitted on a graph without them")
    renumbered = Links(links.num_nodes, **(links.arrays() | changes))
    is_wrong = ~renumbered.could_link(renumbered.triples)
    if is_wrong.any():
        name = fitted.relations[renumbered.triples[is_wrong.argmax(), 2]]
        raise InputError(f"the relation {name!r} joins other node types than it did in the fitted graph")
    return fitted.with_links(renumbered, labels)


def _fitted_types(network: Network, fitted: Network) -> np.ndarray:
    """The number in the fitted graph of each node type of another graph."""
    unknown = [name for name in network.node_types if name not in fitted.node_types]
    if unknown or not network.node_types:
        found = f"the unknown node type {unknown[0]!r}" if unknown else "no node types"
        raise InputError(f"this graph has {found}. The model's node types are {list(fitted.node_types)}")
    return np.array([fitted.node_types.index(name) for name in network.node_types])


@dataclass(frozen=True)
class IgnoringRelations:
    """A scorer of triples, from that of a method which reads only the `merged` graph."""

    score: Scorer
    merged: Links
    scores_alone: bool

    def __call__(self, triples: np.ndarray) -> np.ndarray:
        pairs = np.ascontiguousarray(triples[:, :2])
        if not self.scores_alone:
            return scoring.score_at_once(self.score, self.merged, pairs)
        return scoring.score_in_chunks(self.score, self.merged, pairs, show=False, shared=False)


def of_scores(network: Network, relation: Any, num_scores: int) -> np.ndarray | None:
    """The numbers of the relations that a caller gives with some scores, or None in a graph without relations."""
    if relation is not None:
        numbers = relation_numbers(network, relation)
        if len(numbers) not in (1, num_scores):
            raise InputError(f"got {len(numbers):,} relations for {num_scores:,} scores; give one, or one for each")
        return numbers
    if not network.links.kind.relational:
        return None
    if network.links.num_relations > 1:
        raise InputError('a probability depends on the relation; pass it too, as in relation=table["relation"]')
    return np.zeros(1, np.int64)


def score_every_relation(model: Predictor, data: Data, pairs: np.ndarray) -> np.ndarray:
    """The scores [n, relations] of pairs [n, 2]. A method that cannot read relations only knows how common each is."""
    links = data.links
    if not model.uses_relations:
        counts = np.bincount(links.triples[:, 2], minlength=links.num_relations)
        return np.tile(np.log(counts + 1.0), (len(pairs), 1))
    return model._score(data, with_every_relation(pairs, links.num_relations)).reshape(len(pairs), -1)


def classify(model: Predictor, data: Data, pairs: np.ndarray) -> np.ndarray:
    """The probabilities [n, relations] of each pair's relation. A pair that no relation could join gets only zeros."""
    num_relations = data.links.num_relations
    probabilities = np.zeros((len(pairs), num_relations))
    block_pairs = max(_BLOCK_TRIPLES // num_relations, 1)
    for first in range(0, len(pairs), block_pairs):
        block = pairs[first : first + block_pairs]
        is_allowed = data.links.could_link(with_every_relation(block, num_relations)).reshape(len(block), -1)
        rows = np.flatnonzero(is_allowed.any(axis=1))
        if len(rows):
            scores = np.asarray(model._relation_scores(data, block[rows]), np.float64)
            probabilities[first + rows] = softmax(np.where(is_allowed[rows], scores, -np.inf), axis=1)
    return probabilities
