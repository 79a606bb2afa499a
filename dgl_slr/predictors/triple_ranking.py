"""The best new triples of a graph with relations: those of some nodes, or of the whole graph."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dgl_slr import _ranks as ranks
from dgl_slr._errors import InputError
from dgl_slr._kernels import blocks
from dgl_slr._progress import progress
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import relation_numbers
from dgl_slr.graph.triples import can_be_end, with_each_node
from dgl_slr.predictors.inputs import Data, distinct_nodes
from dgl_slr.predictors.scoring import Scorer
from dgl_slr.predictors.triple_shortlist import TripleShortlist

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

EXHAUSTIVE_TRIPLES = 20_000_000  # Up to this many candidates all are scored, and past it shortlists of about as many.
_BLOCK_TRIPLES = 2**20  # Candidates held at a time.

Scored = tuple[np.ndarray, np.ndarray]  # Triples [n, 3] and their scores [n].


def recommend(
    model: Predictor,
    network: Network,
    data: Data,
    *,
    nodes: Any,
    k: int,
    relation: Any,
    incoming: bool,
    among: Any,
    exhaustive: bool | None,
) -> pd.DataFrame:
    """The table of `Predictor.recommend`, which describes the arguments. `incoming` is its `direction="in"`."""
    links = data.links
    relations = np.arange(links.num_relations) if relation is None else np.unique(relation_numbers(network, relation))
    own_end = int(incoming)
    allowed = np.ones(links.num_nodes, bool)
    if among is not None:
        allowed[:] = False
        allowed[distinct_nodes(network, among, both_sides=True, side=_only_type(links, relations, 1 - own_end))] = True
    asked = None if nodes is None else distinct_nodes(network, nodes, side=_only_type(links, relations, own_end))
    ranks.require_same("request", k, allowed, asked, relations, incoming, exhaustive)

    ranking = TripleRanking(links, partial(model._score, data), relations, allowed, show=model.progress)
    if asked is not None:
        triples, scores = ranking.for_nodes(asked, k, own_end)
    elif exhaustive or (exhaustive is None and ranking.num_candidates() <= EXHAUSTIVE_TRIPLES):
        triples, scores = ranking.overall(k)
    else:
        shortlist = TripleShortlist(links, relations, allowed, model._scaled_features(data))
        triples, scores = ranking.overall_from(shortlist, k)
    return network.link_table(triples, score=scores)


def _only_type(links: Links, relations: np.ndarray, end: int) -> int:
    """The side or the type that a plain id has at one end of these relations, or -1 if they do not agree on one."""
    if links.relation_types is None:
        return end
    node_types = np.unique(links.relation_types[relations, end])
    return int(node_types[0]) if len(node_types) == 1 else -1


class TripleRanking:
    """Finds the best triples that a graph lacks. Equal scores stand in the order of nodes and then of relations.

    Parameters
    ----------
    links : Links
        A graph with relations.
    score : callable
        From triples [n, 3] to scores [n].
    relations : ndarray
        The relations that may be proposed.
    allowed : ndarray [nodes] of bool
        The nodes that may be proposed.
    show : bool
        Show progress.

    Examples
    --------
    >>> links = Links(3, np.array([[0, 1], [1, 2]]), directed=True, relation=np.array([0, 1]))
    >>> ranking = TripleRanking(links, lambda rows: rows.sum(axis=1), np.arange(2), np.ones(3, bool), show=False)
    >>> ranking.overall(1)[0].tolist()
    [[2, 1, 1]]
    """

    def __init__(self, links: Links, score: Scorer, relations: np.ndarray, allowed: np.ndarray, show: bool) -> None:
        self.links = links
        self.score = score
        self.relations = relations
        self.allowed = allowed
        self.show = show

    def num_candidates(self) -> int:
        """About how many triples `overall` scores."""
        return sum(len(self._partners(relation, 0)) * len(self._partners(relation, 1)) for relation in self.relations)

    def for_nodes(self, nodes: np.ndarray, k: int, own_end: int) -> Scored:
        """The k best triples that have each of `nodes` at `own_end`, node after node.

        A node whose type or side lets it be the source of none of the relations stands as their target.
        """
        if len(nodes) and not any(len(self._relations_at(node, self._end_for(node, own_end))) for node in nodes):
            role = "target" if own_end else "source or the target"
            raise InputError(f"by its type or side, none of the nodes can be the {role} of such a link")
        results = []
        for block in self._own_blocks(np.full(len(nodes), self._most_of_one_node())):
            candidates = [self._triples_of(node, self._end_for(node, own_end)) for node in nodes[block]]
            scores = self.score(candidates[0] if len(candidates) == 1 else np.concatenate(candidates))
            node_scores = np.split(scores, np.cumsum([len(triples) for triples in candidates])[:-1])
            results.append(_joined(self._best_new(scored, k) for scored in zip(candidates, node_scores, strict=True)))
        return _joined(ranks.gather_shares(results))

    def overall(self, k: int) -> Scored:
        """The k best of all triples between the allowed nodes."""
        sources = np.flatnonzero(self.allowed)

        def candidates() -> Iterator[np.ndarray]:
            for block in self._own_blocks(np.full(len(sources), self._most_of_one_node())):
                triples = np.concatenate([self._triples_of(source, 0) for source in sources[block]])
                is_symmetric = not self.links.directed and self.links.side is None
                yield triples[triples[:, 0] < triples[:, 1]] if is_symmetric else triples

        return self._best_of(candidates(), k)

    def overall_from(self, shortlist: TripleShortlist, k: int) -> Scored:
        """The k best triples on the shortlists of the allowed nodes, or of all triples if those hold too few."""
        nodes = np.flatnonzero(self.allowed)
        sizes = shortlist.sizes(nodes, budget=EXHAUSTIVE_TRIPLES)
        own_blocks = self._own_blocks(shortlist.costs(nodes, sizes))
        triples, scores = self._best_of((shortlist.triples(nodes[block], sizes[block]) for block in own_blocks), k)
        return (triples, scores) if len(triples) == k else self.overall(k)

    def _partners(self, relation: int, end: int) -> np.ndarray:
        return np.flatnonzero(self.allowed & can_be_end(self.links, relation, end))

    def _most_of_one_node(self) -> int:
        return max(int(self.allowed.sum()) * len(self.relations), 1)

    def _relations_at(self, node: int, end: int) -> np.ndarray:
        """Those of the relations that can have this node at this end."""
        links = self.links
        if links.node_type is not None and links.relation_types is not None:
            return self.relations[links.relation_types[self.relations, end] == links.node_type[node]]
        return self.relations if links.side is None or links.side[node] == end else self.relations[:0]

    def _end_for(self, node: int, own_end: int) -> int:
        return own_end if len(self._relations_at(node, own_end)) else 1

    def _triples_of(self, node: int, own_end: int) -> np.ndarray:
        """Every triple with `node` at `own_end` and an allowed node at the other, whether it is new or not."""
        parts = [
            with_each_node(np.array([node, node, relation]), 1 - own_end, self._partners(relation, 1 - own_end))
            for relation in self._relations_at(node, own_end)
        ]
        return parts[0] if len(parts) == 1 else np.concatenate([np.empty((0, 3), np.int64), *parts])

    def _best_of(self, candidates: Iterable[np.ndarray], k: int) -> Scored:
        best = _joined([])
        for triples in candidates:
            best = self._best_new(_joined([best, (triples, self.score(triples))]), k)
        return self._best_new(_joined(ranks.gather(best)), k)

    def _best_new(self, scored: Scored, k: int) -> Scored:
        """The k best distinct triples that the graph lacks, best first."""
        triples, scores = scored
        # Looking a triple up costs more than ranking it, so only the top is looked up, and more if that is not enough.
        num_wanted = 2 * k
        while True:
            is_whole = num_wanted >= len(scores)
            threshold = -np.inf if is_whole else np.partition(scores, -num_wanted)[-num_wanted]
            top = np.flatnonzero(scores >= threshold)
            top = top[self.links.is_new(triples[top])]
            keys, first_rows = np.unique(self.links.keys(triples[top]), return_index=True)
            if is_whole or len(keys) >= k:
                top = top[first_rows]
                best = top[np.argsort(-scores[top], kind="stable")[:k]]
                return triples[best], scores[best]
            num_wanted *= 8

    def _own_blocks(self, costs: np.ndarray) -> Iterable[slice]:
        """This rank's share of some nodes, in runs that have about `_BLOCK_TRIPLES` candidates."""
        own_blocks = ranks.share(blocks(costs, _BLOCK_TRIPLES))
        if len(own_blocks) < 2:
            return own_blocks
        return progress(own_blocks, "Ranking", self.show and ranks.rank() == 0)


def _joined(parts: Iterable[Scored]) -> Scored:
    triples, scores = zip((np.empty((0, 3), np.int64), np.empty(0, np.float32)), *parts, strict=True)
    return np.concatenate(triples), np.concatenate(scores)
