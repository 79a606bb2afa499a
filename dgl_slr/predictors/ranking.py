"""The best new links, streamed in blocks so that no n-by-n array is ever held."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dgl_slr import _ranks as ranks
from dgl_slr._errors import notice
from dgl_slr._kernels import blocks
from dgl_slr._progress import progress
from dgl_slr.graph.keys import key_pairs
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.predictors.inputs import Data, distinct_nodes
from dgl_slr.predictors.scoring import DeviceScorer, Scorer
from dgl_slr.predictors.shortlist import Shortlist, prominence

if TYPE_CHECKING:
    from dgl_slr.predictors.base import Predictor

EXHAUSTIVE_PAIRS = 5_000_000  # Up to this many candidates all are scored: every pair of about 3,100 nodes.
_BLOCK_PAIRS = 500_000  # Candidates held at a time.
_PAIRS_PER_ROW = 10  # Shortlists hold at least this many candidates for each row that is asked for.
_PAIRS_PER_ROW_ACROSS_SIDES = 40  # Those of a node in a bipartite graph, where short walks tell less of the score.
_PAIRS_PER_NODE = 200  # The least that a node's own shortlist holds.
_WORTHWHILE_SAVING = 2  # A node gets a shortlist only if it has this many times more partners than the list holds.
# For each link at a node, the overall search scores ten candidates, or four where that would pass `EXHAUSTIVE_PAIRS`.
_MOST_PAIRS_PER_LINK = 10
_FEWEST_PAIRS_PER_LINK = 4


def recommend(
    model: Predictor,
    network: Network,
    data: Data,
    *,
    nodes: Any,
    k: int,
    incoming: bool,
    among: Any,
    exhaustive: bool | None,
) -> pd.DataFrame:
    """The table of `Predictor.recommend`, which describes the arguments. `incoming` is its `direction="in"`."""
    partners = np.arange(network.num_nodes)
    if among is not None:
        partners = np.sort(distinct_nodes(network, among, both_sides=True))
    sources = None if nodes is None else distinct_nodes(network, nodes, side=int(incoming))
    ranks.require_same("request", k, partners, sources, incoming, exhaustive)
    k = min(k, max(data.links.num_candidates, 1))
    if incoming and sources is not None and data.links.directed:
        pairs, scores = _reversed_ranking(model, data, partners, exhaustive).for_nodes(sources, k)
        return network.link_table(pairs[:, ::-1], score=scores)

    ranking = Ranking(
        data.links,
        _device_scorer(model, data) or partial(model._score, data),
        among=partners,
        exhaustive=exhaustive,
        show=model.progress,
        make_shortlist=partial(_shortlist_for, model, data),
    )
    if sources is None:
        pairs, scores = ranking.overall(k)
        if 2 < len(scores) < data.links.num_candidates and scores[0] == scores[-1]:
            notice(f"All {len(scores):,} suggestions have the same score, so other pairs may be just as likely.")
    else:
        pairs, scores = ranking.for_nodes(sources, k)
    return network.link_table(pairs, score=scores)


def _reversed_ranking(model: Predictor, data: Data, among: np.ndarray, exhaustive: bool | None) -> Ranking:
    """The ranking of a directed graph with every link turned round, whose partners are the sources of new links."""
    links = data.links.replace(ends=data.links.ends[:, ::-1], side=None)

    def score(pairs: np.ndarray) -> np.ndarray:
        return model._score(data, np.ascontiguousarray(pairs[:, ::-1]))

    on_device = _device_scorer(model, data)
    return Ranking(
        links,
        score if on_device is None else replace(on_device, score=lambda ends: on_device.score(ends.flip(1))),
        among=among,
        exhaustive=exhaustive,
        show=model.progress,
        make_shortlist=lambda allowed: Shortlist(links, allowed, model._scaled_features(data)),
    )


def _device_scorer(model: Predictor, data: Data) -> DeviceScorer | None:
    """The model's scorer, if it can keep the scores of all of this graph's pairs on a device."""
    if data.num_unlinked:
        return None
    scorer = model._kept_scorer(data)
    return scorer if isinstance(scorer, DeviceScorer) and scorer.device is not None else None


def _shortlist_for(model: Predictor, data: Data, allowed: np.ndarray) -> Shortlist:
    """That of the whole fitted graph is kept, so that asking for one node after another stays quick."""
    fitted = model._require_fitted()
    if data is not fitted.whole[1] or not allowed.all():
        return Shortlist(data.links, allowed, model._scaled_features(data))
    if fitted.shortlist is None:
        fitted.shortlist = Shortlist(data.links, allowed, model._scaled_features(data))
    return fitted.shortlist


class Ranking:
    """Finds the best non-links of one graph, or with repeats its best pairs. Equal scores stand in node order.

    Parameters
    ----------
    links : Links
        The graph.
    score : callable
        From pairs [n, 2] to scores [n]. A `DeviceScorer` picks the best of each block on its device.
    among : ndarray
        The nodes that may be proposed, in ascending order.
    exhaustive : bool or None
        Score every candidate, or only shortlists. None decides by the size of the graph and of `among`.
    show : bool
        Show progress.
    make_shortlist : callable, optional
        From a mask [nodes] of `among` to a `Shortlist`. By default that reads the links alone.

    Examples
    --------
    >>> path = Links(4, np.array([[0, 1], [1, 2], [2, 3]]))
    >>> ranking = Ranking(path, lambda pairs: pairs.sum(axis=1), np.arange(4), exhaustive=None, show=False)
    >>> pairs, scores = ranking.overall(2)
    >>> pairs.tolist()
    [[1, 3], [0, 3]]
    """

    def __init__(
        self,
        links: Links,
        score: Scorer,
        among: np.ndarray,
        exhaustive: bool | None,
        show: bool,
        make_shortlist: Callable[[np.ndarray], Shortlist] | None = None,
    ) -> None:
        self.links = links
        self.score = score
        self.among = among
        self.exhaustive = exhaustive
        self.show = show
        self.make_shortlist = make_shortlist or partial(Shortlist, links)

    def overall(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """The k best pairs [k, 2] inside `among`, and their scores [k]."""
        best_keys = np.empty(0, np.int64)
        best_scores = np.empty(0, np.float32)
        for candidates in self._overall_candidates(k):
            # The shortlists of its two ends can both hold a pair.
            pairs, scores = self._contenders(candidates, 2 * k, each_source=False)
            if len(best_scores) == k:
                good_enough = scores >= best_scores[-1]
                pairs = pairs[good_enough]
                scores = scores[good_enough]
            best_keys, best_scores = _best([(best_keys, best_scores), (self.links.keys(pairs), scores)], k)
        best_keys, best_scores = _best(ranks.gather((best_keys, best_scores)), k)
        return self.links.oriented(key_pairs(best_keys, self.links.num_nodes)), best_scores

    def for_nodes(self, sources: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Each of the distinct `sources` with its k best partners in `among`, source after source, and the scores."""
        candidates = self._candidates_of_nodes(sources, k)
        own_results = [_best_of_each_source(*self._contenders(pairs, k, each_source=True), k) for pairs in candidates]
        results = ranks.gather_shares(own_results)
        if not results:
            return np.empty((0, 2), np.int64), np.empty(0, np.float32)
        pair_blocks, score_blocks = zip(*results, strict=True)
        return np.concatenate(pair_blocks), np.concatenate(score_blocks)

    def _contenders(self, pairs: np.ndarray, k: int, *, each_source: bool) -> tuple[np.ndarray, np.ndarray]:
        """Some of the pairs and their scores, with the k best among them."""
        if isinstance(self.score, DeviceScorer):
            return self.score.contenders(pairs, k, each_source=each_source)
        return pairs, self.score(pairs)

    def _candidates_of_nodes(self, sources: np.ndarray, k: int) -> Iterator[np.ndarray]:
        """Blocks of pairs. A source's candidates depend on the graph and on k, and never on the other sources."""
        side = self.links.side
        partners = self.among
        num_partners = np.full(len(sources), len(partners))
        num_on_own_side = np.full(len(sources), self.links.num_nodes)
        if side is not None:
            num_partners = np.where(side[sources], (~side[partners]).sum(), side[partners].sum())
            num_on_own_side = np.where(side[sources], side.sum(), (~side).sum())
            partners = partners[np.isin(side[partners], ~side[sources])]
        # Lists are as long as the budget would allow if every node were asked about.
        pairs_per_row = _PAIRS_PER_ROW if side is None else _PAIRS_PER_ROW_ACROSS_SIDES
        sizes = np.maximum(EXHAUSTIVE_PAIRS // num_on_own_side, max(_PAIRS_PER_NODE, pairs_per_row * k))
        if self.exhaustive is None:
            sizes = np.where(num_partners <= _WORTHWHILE_SAVING * sizes, num_partners, sizes)
        if self.exhaustive or (self.exhaustive is None and (sizes >= len(partners)).all()):
            return self._all_pairs(sources, partners, np.zeros(len(sources), np.int64))
        return self._shortlisted(sources, sizes)

    def _overall_candidates(self, k: int) -> Iterator[np.ndarray]:
        side = self.links.side
        sources = self.among if side is None else self.among[~side[self.among]]
        partners = self.among if side is None else self.among[side[self.among]]
        first_partner = np.zeros(len(sources), np.int64)
        if side is None and not self.links.directed:
            first_partner = np.arange(1, len(sources) + 1)  # Each pair once, from its lower node.
        exhaustive = self.exhaustive
        if exhaustive is None:
            exhaustive = int((len(partners) - first_partner).sum()) <= EXHAUSTIVE_PAIRS
        if exhaustive or len(self.among) < 2:
            return self._all_pairs(sources, partners, first_partner)
        return self._shortlisted(self.among, self._overall_sizes(k))

    def _overall_sizes(self, k: int) -> np.ndarray:
        """The length of each node's shortlist. Together they hold over 2k pairs, however they overlap."""
        weight = prominence(self.links)[self.among].astype(np.int64) + 1
        total_weight = int(weight.sum())
        budget = min(_MOST_PAIRS_PER_LINK * total_weight, EXHAUSTIVE_PAIRS)
        budget = max(budget, _FEWEST_PAIRS_PER_LINK * total_weight, _PAIRS_PER_ROW * k)
        # Nodes of high degree have more new links, so half of the budget is shared by degree and half evenly.
        return budget * weight // (2 * total_weight) + budget // (2 * len(weight)) + 1

    def _all_pairs(self, sources: np.ndarray, partners: np.ndarray, first_partner: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of the candidates among the pairs of each `sources[i]` with `partners[first_partner[i]:]`."""
        sizes = len(partners) - first_partner
        for rows in self._own_blocks(sizes):
            # Each source's run of positions ends at the last partner.
            run_ends = sizes[rows].cumsum()
            positions = np.arange(run_ends[-1]) - (run_ends - len(partners)).repeat(sizes[rows])
            pairs = np.stack([sources[rows].repeat(sizes[rows]), partners[positions]], axis=1)
            yield pairs[self.links.is_candidate(pairs)]

    def _shortlisted(self, sources: np.ndarray, sizes: np.ndarray) -> Iterator[np.ndarray]:
        """Blocks of the pairs of each `sources[i]` with its shortlist of `sizes[i]` partners."""
        allowed = np.zeros(self.links.num_nodes, bool)
        allowed[self.among] = True
        shortlist = self.make_shortlist(allowed)
        sizes = np.minimum(sizes, len(self.among))
        for rows in self._own_blocks(sizes):
            yield shortlist.pairs(sources[rows], sizes[rows])

    def _own_blocks(self, sizes: np.ndarray) -> Iterable[slice]:
        """This rank's share of the sources, in runs that have about `_BLOCK_PAIRS` candidates."""
        own_blocks = ranks.share(blocks(sizes, _BLOCK_PAIRS))
        return progress(own_blocks, "Ranking", self.show and ranks.rank() == 0)


def _best(parts: list[tuple[np.ndarray, np.ndarray]], k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k distinct keys of highest score among these parts' keys and scores, best first."""
    keys = np.concatenate([part_keys for part_keys, _ in parts])
    scores = np.concatenate([part_scores for _, part_scores in parts])
    order = np.lexsort((keys, -scores))
    _, first_positions = np.unique(keys[order], return_index=True)
    best = order[np.sort(first_positions)[:k]]
    return keys[best], scores[best]


def _best_of_each_source(pairs: np.ndarray, scores: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The k best rows of each run of pairs that share their first node, best first."""
    starts = np.flatnonzero(np.diff(pairs[:, 0], prepend=-1))
    run_start = starts.repeat(np.diff(starts, append=len(pairs)))
    order = np.lexsort((pairs[:, 1], -scores, run_start))
    position_in_run = np.arange(len(pairs)) - run_start
    best = order[position_in_run < k]
    return pairs[best], scores[best]
