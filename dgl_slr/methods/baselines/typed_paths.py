"""Rules such as "the parent of a parent is a grandparent": counts of typed paths, with a learned weight for each."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import logsumexp, softmax

from dgl_slr._errors import positive_number, whole_number
from dgl_slr._kernels import in_threads
from dgl_slr._progress import progress
from dgl_slr.graph.links import Links
from dgl_slr.graph.triples import can_be_end, with_each_node
from dgl_slr.methods.baselines.path_counts import LONGEST_BODY, PathCounter
from dgl_slr.methods.baselines.relational import RelationalBaseline, group_into_queries, has_roles
from dgl_slr.predictors import storage
from dgl_slr.predictors.inputs import Data
from dgl_slr.predictors.scoring import Scorer

_NUM_RIVALS = 48
_MOST_ITERATIONS = 100
_QUERIES_PER_THREAD = 16
_NUM_END_FEATURES = 6  # Three for the source, and three for the target.


class _Rules(NamedTuple):
    """What was learned for one relation."""

    bodies: np.ndarray  # [rules, 3]
    weights: np.ndarray  # [rules]
    end_weights: np.ndarray  # [2, 3], for the features of the source and of the target.
    offset: np.ndarray  # [1]


class TypedPaths(RelationalBaseline):
    """Scores a triple by the paths of up to three steps between its ends, counted apart for each sequence of relations.

    For each relation it finds the sequences, or *rules*, that most often join the ends of its own triples. The score is
    a weighted sum of log(1 + paths) over these, and of how many links each end has, in this relation and in all. The
    weights maximise the softmax of each training triple's ends among rivals, with that triple taken out of the graph.
    This is close to the path ranking algorithm (Lao and Cohen, 2010). It learns nothing about single nodes, so it works
    on a graph of new ones.

    Parameters
    ----------
    rules : int, default 100
        The most rules of each length for one relation.
    examples : int, default 500
        The most triples of one relation to learn from.
    regularization : float, default 1.0
        The precision of the normal prior on each weight.
    seed : int, default 0
        The same seed and graph give the same model on one machine's CPU.
    device : str, default "auto"
        It has no effect, since this method always runs on the CPU.
    progress : bool, default True
        Show a bar on standard error during long work.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> facts = [(child + 1, "parent of", child) for child in range(30)]
    >>> facts += [(child + 2, "grandparent of", child) for child in range(1, 29)]
    >>> model = TypedPaths().fit(slr.as_network(facts, relation=1, directed=True))
    >>> model.recommend(2, k=1, relation="grandparent of")["target"].tolist()
    [0]
    """

    name = "typed-paths"
    _rules: list[_Rules]

    def __init__(
        self,
        *,
        rules: int = 100,
        examples: int = 500,
        regularization: float = 1.0,
        seed: int = 0,
        device: str = "auto",
        progress: bool = True,
    ) -> None:
        super().__init__(seed=seed, device=device, progress=progress)
        self.rules = rules
        self.examples = examples
        self.regularization = regularization

    def _learn(self, links: Links, val: np.ndarray) -> None:
        whole_number("rules", self.rules)
        whole_number("examples", self.examples)
        positive_number("regularization", self.regularization)
        counter = PathCounter(links)
        end_counts = _EndCounts(links)
        relations = progress(range(links.num_relations), "Training", self.progress)
        self._rules = [self._learn_relation(counter, end_counts, relation) for relation in relations]

    def _learn_relation(self, counter: PathCounter, end_counts: _EndCounts, relation: int) -> _Rules:
        links = counter.links
        rng = np.random.default_rng([self.seed, relation])
        all_ids = np.flatnonzero(links.relation == relation)
        link_ids = rng.permutation(all_ids)[: self.examples]
        bodies = counter.bodies_of(link_ids, self.rules)
        bodies_by_end = (counter.reversed(bodies), bodies)
        examples = [
            example
            for link in link_ids
            for end in (0, 1)
            if (example := _example(counter, end_counts, bodies_by_end[end], link, end, rng)) is not None
        ]
        weights = np.zeros(len(bodies) + _NUM_END_FEATURES)
        log_total = np.log(links.num_nodes)
        if examples:
            features, log_multiples = map(np.stack, zip(*examples, strict=True))
            weights = _most_likely_weights(features, log_multiples, self.regularization)
            log_total = np.median(logsumexp(features @ weights.astype(np.float32) + log_multiples, axis=1))
        # A softmax leaves each relation's level open. This makes the scores of a usual query add up to its share.
        offset = np.log((len(all_ids) + 1) / len(links)) - log_total
        return _Rules(bodies, weights[: len(bodies)], weights[len(bodies) :].reshape(2, -1), np.array([offset]))

    def _triple_scorer(self, data: Data) -> Scorer:
        counter = PathCounter(data.links)
        end_counts = _EndCounts(data.links)
        bodies_by_end = [(counter.reversed(rules.bodies), rules.bodies) for rules in self._rules]

        def score(triples: np.ndarray) -> np.ndarray:
            queries = group_into_queries(triples, len(self._rules))
            order = np.argsort(queries.of_triples, kind="stable")
            rows_of_query = np.split(order, np.bincount(queries.of_triples).cumsum()[:-1])
            scores = np.empty(len(triples))

            def work(first: int, stop: int) -> None:
                own_counter = counter.fresh()
                for query in range(first, stop):
                    relation = queries.relation[query]
                    rules = self._rules[relation]
                    rows = rows_of_query[query]
                    bodies = bodies_by_end[relation][queries.end]
                    totals = own_counter.totals(queries.node[query], bodies, rules.weights)
                    scores[rows] = totals[triples[rows, queries.end]] + rules.offset
                    scores[rows] += end_counts.features(triples[rows]) @ rules.end_weights.ravel()

            in_threads(work, len(queries.node), _QUERIES_PER_THREAD)
            return scores

        return score

    def _state(self) -> storage.State:
        state = super()._state()
        for relation, rules in enumerate(self._rules):
            state |= storage.prefixed(f"rules/{relation}", rules._asdict())
        return state

    def _restore(self, state: storage.State) -> None:
        super()._restore(state)
        relations = range(len(self._relation_odds) - 1)
        self._rules = [_Rules(**storage.section(state, f"rules/{relation}")) for relation in relations]
        if any(rules.bodies.shape != (len(rules.weights), LONGEST_BODY) for rules in self._rules):
            raise ValueError("the rules and their weights do not match")


class _EndCounts:
    """How many triples each node has: in all, and as the source and as the target of each relation."""

    def __init__(self, links: Links) -> None:
        source, target, relation = links.oriented(links.triples).T
        shape = (links.num_relations, links.num_nodes)
        self._by_end = [sp.csr_array((np.ones(len(links)), (relation, nodes)), shape) for nodes in (source, target)]
        if not has_roles(links):
            self._by_end = [self._by_end[0] + self._by_end[1]] * 2
        self._total = np.bincount(links.ends.ravel(), minlength=links.num_nodes)

    def features(self, triples: np.ndarray, without: np.ndarray | None = None) -> np.ndarray:
        """The features [n, 6] of the ends of triples of one relation, as if the graph lacked the triple `without`."""
        relation = triples[0, 2]
        columns = []
        for end, table in enumerate(self._by_end):
            row = slice(table.indptr[relation], table.indptr[relation + 1])
            counts = np.zeros(table.shape[1])
            counts[table.indices[row]] = table.data[row]
            nodes = triples[:, end]
            lost = 0 if without is None else nodes == without[end]
            in_relation = counts[nodes] - lost
            columns += [np.log1p(in_relation), in_relation > 0, np.log1p(self._total[nodes] - lost)]
        return np.stack(columns, axis=1)


def _example(
    counter: PathCounter, end_counts: _EndCounts, bodies: np.ndarray, link: int, end: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """One end of a training triple and rivals for its place, or None if it has no rival.

    Returns
    -------
    features : ndarray [1 + rivals, rules + 6]
        The true end comes first.
    log_multiples : ndarray [1 + rivals]
        The log of the number of nodes that each row stands for.
    """
    links = counter.links
    triple = links.oriented(links.triples[link, None])[0]
    node = triple[1 - end]
    # Half of the rivals are drawn evenly, and half by how many paths lead to them.
    is_rival = can_be_end(links, triple[2], end)
    own_arcs = slice(counter.arcs.start[node], counter.arcs.start[node + 1])
    label = 2 * triple[2] + (1 - end) * counter.reverse_bit
    is_rival[counter.arcs.head[own_arcs][counter.arcs.label[own_arcs] == label]] = False
    is_rival[node] = False
    if not is_rival.any():
        return None
    reach = is_rival * counter.totals(node, bodies, np.ones(len(bodies)), without=link)
    chance = is_rival / is_rival.sum() + reach / max(reach.sum(), 1)
    chance /= chance.sum()
    rivals = rng.choice(len(chance), _NUM_RIVALS, p=chance)

    nodes = np.append(triple[end], rivals)
    path_features = counter.log_counts(node, bodies, nodes, without=link)
    end_features = end_counts.features(with_each_node(triple, end, nodes), without=triple)
    features = np.concatenate([path_features, end_features], axis=1, dtype=np.float32)
    return features, np.append(0, -np.log(_NUM_RIVALS * chance[rivals]))


def _most_likely_weights(features: np.ndarray, log_multiples: np.ndarray, regularization: float) -> np.ndarray:
    """The weights under which the first row of each example wins its softmax."""
    from scipy.optimize import minimize  # It is slow to import.

    rows = features.reshape(-1, features.shape[2])

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = (rows @ weights.astype(np.float32)).reshape(log_multiples.shape) + log_multiples
        loss = (logsumexp(logits, axis=1) - logits[:, 0]).sum() + regularization * weights @ weights / 2
        errors = softmax(logits, axis=1)
        errors[:, 0] -= 1
        return loss, errors.ravel().astype(np.float32) @ rows + regularization * weights

    start = np.zeros(rows.shape[1])
    return minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": _MOST_ITERATIONS}).x
