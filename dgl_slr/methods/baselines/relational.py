"""What the baselines for graphs with relations share: validation triples, symmetry, and the odds of each relation."""

from __future__ import annotations

from abc import abstractmethod
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.links import Links
from dgl_slr.graph.triples import with_every_relation, with_relation
from dgl_slr.methods.neural import reserve
from dgl_slr.predictors import storage
from dgl_slr.predictors.base import Predictor
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

_VALIDATION_SHARE = 0.05
_MOST_VALIDATION_TRIPLES = 2000
_MOST_SCORES_FOR_ODDS = 50_000  # A validation pair is scored with every relation, so many relations mean fewer pairs.


class Queries(NamedTuple):
    """Triples, grouped by their relation and by the end that they share most.

    Attributes
    ----------
    end : int
        The end that varies within a query: 0 for the source and 1 for the target.
    node, relation : ndarray [queries]
        The other end, and the relation.
    of_triples : ndarray [triples]
        The query of each triple.
    """

    end: int
    node: np.ndarray
    relation: np.ndarray
    of_triples: np.ndarray


def group_into_queries(triples: np.ndarray, num_relations: int) -> Queries:
    """Group triples [n, 3] into as few queries as one of their ends allows.

    Examples
    --------
    >>> group_into_queries(np.array([[4, 7, 1], [5, 7, 1]]), num_relations=2)
    Queries(end=0, node=array([7]), relation=array([1]), of_triples=array([0, 0]))
    """
    groupings = []
    for end in (1, 0):
        of_triples, keys = pd.factorize(triples[:, 1 - end] * num_relations + triples[:, 2])
        groupings.append(Queries(end, keys // num_relations, keys % num_relations, of_triples))
    return min(groupings, key=lambda queries: len(queries.node))


def has_roles(links: Links) -> bool:
    """Whether a link's source and target are told apart, by its direction or by their sides."""
    return links.directed or links.side is not None


class RelationalBaseline(Predictor):
    """A baseline that scores triples. A graph without relations counts as one with a single relation.

    A method writes `_learn` and `_triple_scorer`, and extends `_state` and `_restore`. Its scores need not be
    comparable between relations: for `classify`, a scale and an offset for each relation are fitted to validation
    triples.
    """

    uses_relations = True
    _relation_odds: np.ndarray  # [1 + relations]: the scale, and then the offsets.

    @abstractmethod
    def _learn(self, links: Links, val: np.ndarray) -> None:
        """Learn from a graph with relations. `val` [n, 3] holds triples that it lacks, and may be empty."""

    def _learn_again(self, links: Links) -> None:
        """Learn from the whole graph, with the choices that `_learn` made on a part of it."""

    @abstractmethod
    def _triple_scorer(self, data: Data) -> Scorer:
        """A function from triples [n, 3] to scores [n], which may depend on the order of the two ends."""

    def _fit(self, data: Data, val: Holdout | None) -> None:
        links = _with_relations(data.links)
        rng = np.random.default_rng(self.seed)
        if val is None:
            share = min(_VALIDATION_SHARE, _MOST_VALIDATION_TRIPLES / len(links))
            held_out, _ = reserve(len(links), share, rng)
            train = links.without(held_out)
            val_triples = links.triples[held_out]
        else:
            train = links
            val_triples = val.pos if data.links.kind.relational else with_relation(val.pos, 0)
        val_triples = links.oriented(rng.permutation(val_triples)[:_MOST_VALIDATION_TRIPLES])

        self._learn(train, val_triples)
        self._relation_odds = _fit_relation_odds(self._scorer(Data(train)), train, val_triples)
        if len(train) < len(links):
            self._learn_again(links)

    def _scorer(self, data: Data) -> Scorer:
        links = _with_relations(data.links)
        score_in_order = self._triple_scorer(replace(data, links=links))

        def score(rows: np.ndarray) -> np.ndarray:
            triples = rows if data.links.kind.relational else with_relation(rows, 0)
            if links.directed:
                return score_in_order(triples)
            turned = triples[:, [1, 0, 2]]
            return (score_in_order(links.oriented(triples)) + score_in_order(links.oriented(turned))) / 2

        return score

    def _relation_scores(self, data: Data, pairs: np.ndarray) -> np.ndarray:
        return self._relation_odds[0] * super()._relation_scores(data, pairs) + self._relation_odds[1:]

    def _state(self) -> storage.State:
        return {"relation_odds": self._relation_odds}

    def _restore(self, state: storage.State) -> None:
        self._relation_odds = state["relation_odds"]


def _with_relations(links: Links) -> Links:
    if links.kind.relational:
        return links
    return Links(links.num_nodes, links.ends, side=links.side, relation=np.zeros(len(links), np.int64), num_relations=1)


def _fit_relation_odds(score: Scorer, links: Links, val: np.ndarray) -> np.ndarray:
    """The scale and offsets under which the softmax of a validation pair's scores best predicts its relation."""
    from scipy.optimize import minimize  # It is slow to import.

    num_relations = links.num_relations
    usual_odds = np.concatenate([[1.0], np.zeros(num_relations)])
    val = val[: max(_MOST_SCORES_FOR_ODDS // num_relations, 1)]
    if not len(val) or num_relations == 1:
        return usual_odds
    candidates = with_every_relation(val[:, :2], num_relations)
    scores = score(candidates).reshape(len(val), -1).astype(np.float64)
    # A relation that the pair is known to have is neither the answer nor a wrong one.
    is_open = links.is_new(candidates).reshape(scores.shape)
    is_answer = val[:, 2:] == np.arange(num_relations)

    def loss_and_gradient(odds: np.ndarray) -> tuple[float, np.ndarray]:
        log_chances = log_softmax(np.where(is_open, odds[0] * scores + odds[1:], -np.inf), axis=1)
        errors = np.exp(log_chances) - is_answer
        shift = odds - usual_odds  # Each number has a normal prior of variance 1 around its usual value.
        gradient = np.concatenate([[(errors * scores).sum()], errors.sum(axis=0)])
        return shift @ shift / 2 - log_chances[is_answer].sum(), gradient + shift

    return minimize(loss_and_gradient, usual_odds, jac=True, method="L-BFGS-B").x
