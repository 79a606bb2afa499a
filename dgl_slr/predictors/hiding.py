"""Hiding some of a graph's links, so that they can stand for the links that it is missing.

In a graph with repeats it is occurrences that are hidden, so a hidden link may be one of the remaining links too.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.evaluation.mirrors import Mirror, leaders_of
from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import keep_occurrences, occurrences
from dgl_slr.graph.sampling import induced
from dgl_slr.graph.triples import renumbered
from dgl_slr.predictors.inputs import Data

HIDDEN_SHARE = 0.1
_FEWEST_KEPT = 2  # A fit needs this many links.


class Trial(NamedTuple):
    """A graph without some links, which a model should find.

    Attributes
    ----------
    data : Data
        The remaining links, and the features.
    hidden : ndarray [n, 2] or [n, 3]
        The links to find, in the node numbers of `data`.
    nodes : ndarray [nodes]
        The number in the whole graph of each node of `data`.
    """

    data: Data
    hidden: np.ndarray
    nodes: np.ndarray


def without_occurrences(links: Links, ids: np.ndarray) -> Links:
    """The graph without some occurrences. Unless it has repeats, those are its links."""
    if links.count is None:
        return links.without(ids)
    is_kept = np.ones(links.count.sum(), bool)
    is_kept[ids] = False
    return keep_occurrences(links, is_kept)


def taken_pairs(links: Links, hidden: np.ndarray) -> Links:
    """The graph whose non-links are the candidates of `links` that are not among the distinct `hidden` pairs."""
    return (links if links.count is None else links[np.empty(0, np.int64)]).plus(hidden)


def random_trials(
    data: Data, count: int, avoided: np.ndarray, mirrors: list[Mirror], rng: np.random.Generator
) -> list[Trial]:
    """Up to `count` trials, each of which hides another random tenth of the links, but none of the ids `avoided`.

    If there are too few other links for that, they are divided among fewer and smaller trials. A hidden triple may
    take its mirrors with it, and those may be among the avoided links.
    """
    links = data.links
    link = occurrences(links).link
    leader = _leaders(links, link, mirrors, rng)
    is_leader = leader == np.arange(len(link))
    num_leaders = int(is_leader.sum())
    size = min(max(round(HIDDEN_SHARE * num_leaders), 1), num_leaders - _FEWEST_KEPT)
    if size < 1:
        return []
    allowed = np.flatnonzero(is_leader & ~np.isin(link, avoided))
    if not len(allowed):
        # A graph of a handful of links has none to spare, and too few for a model to learn by heart.
        allowed = np.flatnonzero(is_leader)
    chosen = rng.permutation(allowed)[: count * size]
    nodes = np.arange(links.num_nodes)
    trials = []
    for part in np.array_split(chosen, math.ceil(len(chosen) / size)):
        followers = np.flatnonzero(~is_leader & np.isin(leader, part))
        ids = np.concatenate([part, followers])
        remaining = Data(without_occurrences(links, ids), data.features)
        trials.append(Trial(remaining, links.tuples[pd.unique(link[ids])], nodes))
    return trials


def _leaders(links: Links, link: np.ndarray, mirrors: list[Mirror], rng: np.random.Generator) -> np.ndarray:
    """For each occurrence, given the id of its `link`, the one that it is hidden with. Usually that is itself.

    If a tenth of a relation's triples had gone missing one by one, a tenth of the rest would lack their mirror. As far
    as fewer do, it is whole facts that are missing, so that share of the facts are hidden whole.
    """
    own = np.arange(len(link))
    if not mirrors:
        return own
    leader = leaders_of(links, link, mirrors)
    is_alone = pd.Series(np.bincount(leader)[leader] == 1)
    share_alone = is_alone.groupby(links.triples[link, 2]).transform("mean").to_numpy()
    is_hidden_whole = rng.random(len(link)) >= share_alone / HIDDEN_SHARE
    return np.where(is_hidden_whole[leader], leader, own)


def latest_links(links: Links) -> tuple[np.ndarray, np.ndarray] | None:
    """The latest tenth of a timed graph's links, and the nodes that were there before them.

    Returns
    -------
    is_late : ndarray [occurrences] of bool
        Links of equal time stay together.
    is_old : ndarray [nodes] of bool
        False for a node whose links are all late.

    Or None, if the graph has no times or if they leave nothing to predict among the old nodes.
    """
    link, time, _ = occurrences(links)
    if time is None:
        return None
    cutoff = np.quantile(time, 1 - HIDDEN_SHARE, method="lower")
    is_late = time > cutoff if cutoff < time.max() else time == cutoff
    is_old = np.ones(links.num_nodes, bool)
    is_old[links.ends[link[is_late]]] = False
    is_old[links.ends[link[~is_late]]] = True
    if len(pd.unique(link[~is_late])) < _FEWEST_KEPT or not len(late_among_old(links, is_late, is_old)):
        return None
    return is_late, is_old


def late_among_old(links: Links, is_late: np.ndarray, is_old: np.ndarray) -> np.ndarray:
    """The ids of the links that have a late occurrence, and join two old nodes."""
    ids = pd.unique(occurrences(links).link[is_late])
    return ids[is_old[links.ends[ids]].all(axis=1)]


def past_trial(data: Data, is_late: np.ndarray, is_old: np.ndarray) -> Trial:
    """The graph as it was before its latest links. Later nodes are left out, as those of the future are."""
    nodes = np.flatnonzero(is_old)
    new_number = is_old.cumsum() - 1
    early = induced(keep_occurrences(data.links, ~is_late), nodes)
    late = data.links.tuples[late_among_old(data.links, is_late, is_old)]
    features = None if data.features is None else data.features[nodes]
    return Trial(Data(early, features), renumbered(late, new_number), nodes)
