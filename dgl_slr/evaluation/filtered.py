"""The filtered ranks of triples: where each end ranks among all nodes, with the other true triples left out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted, one_of, whole_number
from dgl_slr._kernels import blocks
from dgl_slr._progress import progress
from dgl_slr.graph.links import Links
from dgl_slr.graph.triple_ids import link_numbers, require_relations
from dgl_slr.graph.triples import can_be_end, with_each_node

HITS = (1, 3, 10)
_SHARE_OF_TIES_LOST = {"mean": 0.5, "best": 0.0, "worst": 1.0}
_BLOCK_TRIPLES = 2**20


def filtered_ranks(
    model: Any, triples: Any, *, known: Any = None, ties: str = "mean", graph: Any = None, features: Any = None
) -> pd.DataFrame:
    """Rank the source and the target of each triple among all the nodes that could stand in its place.

    A node is no rival if it would make a loop, is of the wrong type or side, or would make a true triple: one of the
    graph, of the model's validation links, of `triples` or of `known`.

    Parameters
    ----------
    model : Predictor
        Fitted on a graph with relations.
    triples : list, array or DataFrame [n, 3]
        Rows (source, target, relation), such as `split.test.pos`. One that the model was fitted or validated on is
        refused, or with `graph` one that is a link of that graph. With repeats, a known triple may occur again.
    known : list, array or DataFrame [m, 3], optional
        Further true triples, such as `split.val.pos`.
    ties : {"mean", "best", "worst"}, default "mean"
        The rank of a triple that ties with rivals. "mean" is halfway between the other two, so a model that gives all
        triples one score is no better than chance.
    graph, features : optional
        As in `Predictor.predict`.

    Returns
    -------
    DataFrame
        A row for each triple: source, target, relation, source_rank and target_rank. The best rank is 1.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> facts = [(f"p{i}", "knows", f"p{i + 1}") for i in range(60)]
    >>> facts += [(second, "is known to", first) for first, _, second in facts[1:]]
    >>> model = slr.make_predictor("typed-paths").fit(slr.as_network(facts, relation=1, directed=True))
    >>> filtered_ranks(model, [("p1", "p0", "is known to")])
      source target     relation  source_rank  target_rank
    0     p1     p0  is known to          1.0          1.0
    """
    one_of("ties", ties, _SHARE_OF_TIES_LOST)
    network, data = model._choose(graph, features)
    require_relations(network, "a filtered rank")
    model._require_scores_alone("a filtered rank")
    asked = link_numbers(network, triples)
    is_impossible = ~network.links.could_link(asked)
    if is_impossible.any():
        triple = tuple(network.pair_labels(asked[is_impossible])[0].tolist())
        raise InputError(f"the triple {triple} cannot be a link: it is a loop, or its nodes are of the wrong types")

    seen = network.links
    if graph is None:
        seen = with_triples(seen, model._require_fitted().validation_links)
    is_seen = seen.find(asked) >= 0
    if is_seen.any() and not network.links.kind.repeating:
        triple = tuple(network.pair_labels(asked[is_seen])[0].tolist())
        holder = "the model was fitted or validated on" if graph is None else "the graph holds"
        how_many = f"{is_seen.sum():,} of the {counted(len(asked), 'triple')}"
        raise InputError(f"{holder} {how_many}, such as {triple}; rank only hidden triples")

    true_links = with_triples(seen, np.concatenate([asked, link_numbers(network, [] if known is None else known)]))
    ranks = rank_ends(lambda rows: model._score(data, rows), true_links, asked, ties=ties, show=model.progress)
    return network.link_table(asked, source_rank=ranks[:, 0], target_rank=ranks[:, 1])


def with_triples(links: Links, triples: np.ndarray) -> Links:
    """A graph with some more triples [n, 3] or pairs [n, 2], of which any may be repeated or in it already."""
    is_repeat = pd.Index(links.keys(triples)).duplicated()
    return links.plus(triples[links.is_new(triples) & ~is_repeat])


def rank_ends(
    score: Callable[[np.ndarray], np.ndarray],
    true_links: Links,
    triples: np.ndarray,
    *,
    ties: str = "mean",
    show: bool = False,
) -> np.ndarray:
    """The filtered ranks [n, 2] of the sources and the targets of `triples` [n, 3], which `true_links` must hold.

    Triples that share a relation and one end ask the same question, a *query*, whose answers are scored only once.

    Examples
    --------
    >>> links = Links(4, np.array([[0, 1], [0, 3]]), directed=True, relation=np.array([0, 0]))
    >>> rank_ends(lambda rows: rows[:, 1], links, links.triples[:1]).tolist()
    [[2.0, 2.0]]
    """
    ranks = np.empty((len(triples), 2))
    triples = true_links.oriented(triples)
    for end in (0, 1):
        # The queries come in the order of their nodes, so that a model can share its work among a node's relations.
        queries = list(pd.DataFrame(triples).groupby([1 - end, 2]).indices.values())
        costs = np.full(len(queries), true_links.num_nodes)
        for block in progress(blocks(costs, _BLOCK_TRIPLES), "Ranking", show):
            candidates = [_candidates(true_links, triples[rows[0]], end) for rows in queries[block]]
            scores = score(np.concatenate(candidates))
            if np.isnan(scores).any():
                raise InputError("the model gave a score of NaN")
            query_scores = np.split(scores, np.cumsum([len(rows) for rows in candidates])[:-1])
            for rows, own_candidates, own_scores in zip(queries[block], candidates, query_scores, strict=True):
                answers = own_scores[np.searchsorted(own_candidates[:, end], triples[rows, end]), None]
                rivals = own_scores[true_links.is_new(own_candidates)]
                num_tied = (rivals == answers).sum(axis=1)
                ranks[rows, end] = 1 + (rivals > answers).sum(axis=1) + _SHARE_OF_TIES_LOST[ties] * num_tied
    return ranks


def _candidates(links: Links, triple: np.ndarray, end: int) -> np.ndarray:
    return with_each_node(triple, end, np.flatnonzero(can_be_end(links, triple[2], end)))


def rank_metrics(ranks: pd.DataFrame, hits: int | Sequence[int] = HITS) -> dict[str, float]:
    """Hits@K for each K and the mean reciprocal rank, over both ends of the rows of `filtered_ranks`."""
    both_ends = ranks[["source_rank", "target_rank"]].to_numpy()
    figures = {f"hits@{k}": float(np.mean(both_ends <= whole_number("k", k))) for k in np.atleast_1d(hits).tolist()}
    return figures | {"mrr": float(np.mean(1 / both_ends))}


def rank_metrics_by_relation(ranks: pd.DataFrame, hits: int | Sequence[int] = HITS) -> pd.DataFrame:
    """A row for each relation, the commonest first: its name, its number of triples, and its `rank_metrics`."""
    rows = [
        {"relation": relation, "triples": len(own_ranks), **rank_metrics(own_ranks, hits)}
        for relation, own_ranks in ranks.groupby("relation", sort=False)
    ]
    return pd.DataFrame(sorted(rows, key=lambda row: (-row["triples"], str(row["relation"]))))
