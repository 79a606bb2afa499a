"""Scoring a fitted model on the test links of a split."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, whole_number
from dgl_slr.evaluation.filtered import HITS, filtered_ranks, rank_metrics, rank_metrics_by_relation
from dgl_slr.evaluation.metrics import auc, average_precision, hits_at_k, mrr
from dgl_slr.evaluation.repeats import auc_of_known_and_new, has_seen_later
from dgl_slr.evaluation.splits import Split
from dgl_slr.evaluation.top_k import node_figures, top_suggestions

_HITS_WITHOUT_RELATIONS = (20, 50, 100)
LIST_LENGTH = 20  # The usual K of Recall@K and NDCG@K.


class LinkModel(Protocol):
    """What `evaluate` needs of a model. Every `Predictor` has it, and lists and repeats need a `Predictor`."""

    def has_seen(self, pairs: Any) -> np.ndarray:
        """For each of the pairs [n, 2], whether it was a link that the model was fitted or validated on."""

    def predict(self, pairs: Any) -> np.ndarray:
        """A score for each of the pairs [n, 2]. A higher score means a likelier link."""


def evaluate(
    model: LinkModel,
    split: Split,
    *,
    hits: int | Sequence[int] | None = None,
    k: int | Sequence[int] | None = None,
    top: int | Sequence[int] = (),
) -> dict[str, float]:
    """Measure how well a fitted model finds the test links of a split.

    Hits@K and MRR rank each link against all test negatives or, with hard negatives, against its own. In a graph
    with relations they are filtered: each end of a test triple is ranked among all nodes, as in `filtered_ranks`.

    Parameters
    ----------
    model : Predictor
        Fitted on `split.train`. A model that has seen a test link is refused.
    split : Split
        From `split_links`.
    hits : int or list of int, optional
        The values of K for Hits@K: by default 20, 50 and 100, or in a graph with relations 1, 3 and 10. Without
        relations, one is left out if a link is ranked against fewer than K non-links, since no model could then miss.
    k : int or list of int, optional
        The values of K for Recall@K and NDCG@K, which are the means of `evaluate_nodes`. By default they are given
        only for a split with `per_node=True`, at 20.
    top : int or list of int, default ()
        The values of K for Precision@K: the share of test links among the K best suggestions of the whole graph.

    Returns
    -------
    dict
        The keys are "auc", "ap", "hits@K" for each such K, "mrr", and any "recall@K", "ndcg@K" and "precision@K".
        A graph with repeats adds "auc_known" and "auc_new", the AUC among the pairs that have met before and among
        the others. Each is from 0 to 1, and higher is better.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> split = slr.split_links(nx.ring_of_cliques(10, 6), connected=True)
    >>> model = slr.make_predictor("adamic-adar").fit(split.train)
    >>> slr.evaluate(model, split, hits=10)
    {'auc': 1.0, 'ap': 1.0, 'hits@10': 1.0, 'mrr': 1.0}
    """
    return evaluate_in_full(model, split, hits=hits, k=k, top=top).overall


def evaluate_nodes(model: LinkModel, split: Split, *, k: int | Sequence[int] = LIST_LENGTH) -> pd.DataFrame:
    """Measure how many of each node's test links are among its top K suggestions.

    The suggestions are those of `recommend`, without the validation links. A test link counts for its source, or its
    node of the first side. An undirected link counts for both ends.

    Parameters
    ----------
    model, split
        As in `evaluate`.
    k : int or list of int, default 20
        The length of a node's list.

    Returns
    -------
    DataFrame
        A row for each node that has a test link: "node", its number of test "links", and for each K "recall@K" and
        "ndcg@K". Recall is the share of those links that are in the list. NDCG counts a link at place i as
        1 / log2(i + 1), and divides the sum by that of a perfect list.

    Examples
    --------
    >>> import networkx as nx
    >>> import dgl_slr as slr
    >>> split = slr.split_links(nx.ring_of_cliques(10, 6), val=0, test=1, per_node=True)
    >>> model = slr.make_predictor("adamic-adar").fit(split.train)
    >>> slr.evaluation.evaluate_nodes(model, split, k=5).columns.tolist()
    ['node', 'links', 'recall@5', 'ndcg@5']
    """
    _require_unseen_test(model, split)
    return node_figures(model, split, k)


def evaluate_relations(model: LinkModel, split: Split, *, hits: int | Sequence[int] = HITS) -> pd.DataFrame:
    """Measure how well a fitted model finds the test triples of each relation.

    Parameters
    ----------
    model, split
        As in `evaluate`. The graph must have relations.
    hits : int or list of int, default (1, 3, 10)
        The values of K for Hits@K.

    Returns
    -------
    DataFrame
        A row for each relation that has a test triple, the commonest first. The columns are "relation", "triples", and
        the filtered "hits@K" and "mrr".

    Examples
    --------
    >>> import dgl_slr as slr
    >>> facts = [(node, name, node + step) for node in range(90) for name, step in (("next", 1), ("skips", 2))]
    >>> split = slr.split_links(slr.as_network(facts, relation=1, directed=True))
    >>> model = slr.make_predictor("typed-paths").fit(split.train, val=split.val)
    >>> slr.evaluation.evaluate_relations(model, split).columns.tolist()
    ['relation', 'triples', 'hits@1', 'hits@3', 'hits@10', 'mrr']
    """
    _require_unseen_test(model, split)
    return rank_metrics_by_relation(filtered_ranks(model, split.test.pos, known=split.val.pos), hits)


class Results(NamedTuple):
    """What `evaluate` gives, and where they apply the tables of `evaluate_relations` and `evaluate_nodes`."""

    overall: dict[str, float]
    by_relation: pd.DataFrame | None = None
    by_node: pd.DataFrame | None = None


def evaluate_in_full(
    model: LinkModel,
    split: Split,
    *,
    hits: int | Sequence[int] | None = None,
    k: int | Sequence[int] | None = None,
    top: int | Sequence[int] = (),
) -> Results:
    """All figures of a model, with each ranking done only once. The arguments are those of `evaluate`."""
    _require_unseen_test(model, split)
    has_relations = split.train.links.kind.relational
    if k is None and split.per_node and not has_relations:
        k = LIST_LENGTH
    by_node = None if k is None else node_figures(model, split, k)
    test = split.test
    num_links = len(test.pos)

    # Links and non-links go in one call, or a model that scores pairs jointly could tell them apart by their company.
    scores = model.predict(np.concatenate([test.pos, test.neg]))
    pos = scores[:num_links]
    neg = scores[num_links:]
    if test.per_link:
        neg = neg.reshape(num_links, -1)
    figures = {"auc": auc(pos, neg), "ap": average_precision(pos, neg)}
    if split.train.links.kind.repeating:
        figures |= auc_of_known_and_new(model, split, pos, neg)

    by_relation = None
    if has_relations:
        hits = HITS if hits is None else hits
        ranks = filtered_ranks(model, test.pos, known=split.val.pos)
        figures |= rank_metrics(ranks, hits)
        by_relation = rank_metrics_by_relation(ranks, hits)
    else:
        figures |= _hits_and_mrr(pos, neg, _HITS_WITHOUT_RELATIONS if hits is None else hits)
    if by_node is not None:
        figures |= by_node.filter(like="@").mean().to_dict()
    return Results(figures | _precisions(model, split, top), by_relation, by_node)


def _hits_and_mrr(pos: np.ndarray, neg: np.ndarray, hits: int | Sequence[int]) -> dict[str, float]:
    shares = {f"hits@{k}": hits_at_k(pos, neg, k) for k in np.atleast_1d(hits).tolist()}
    return {name: share for name, share in shares.items() if not np.isnan(share)} | {"mrr": mrr(pos, neg)}


def _precisions(model: LinkModel, split: Split, top: int | Sequence[int]) -> dict[str, float]:
    lengths = [whole_number("top", length) for length in np.atleast_1d(top).tolist()]
    if not lengths:
        return {}
    is_hidden = top_suggestions(model, split, max(lengths))["is_hidden"]
    return {f"precision@{length}": float(is_hidden.head(length).mean()) for length in lengths}


def _require_unseen_test(model: LinkModel, split: Split) -> None:
    test = split.test
    num_links = len(test.pos)
    if not num_links:
        raise InputError("the split has no test links; make it with test above 0")
    is_seen = has_seen_later(model, split) if split.train.links.kind.repeating else model.has_seen(test.pos)
    num_seen = int(is_seen.sum())
    if num_seen:
        raise InputError(
            f"the model was fitted or validated on {num_seen:,} of the {num_links:,} test links; fit it on split.train"
        )
