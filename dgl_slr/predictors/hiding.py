"""Hiding some of a graph's links, so that they can stand for the links that it is missing."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dgl_slr.graph.links import Links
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


def random_trials(data: Data, count: int, avoided: np.ndarray, rng: np.random.Generator) -> list[Trial]:
    """Up to `count` trials, each of which hides another random tenth of the links, but none of the ids `avoided`.

    If there are too few other links for that, they are divided among fewer and smaller trials.
    """
    links = data.links
    size = min(max(round(HIDDEN_SHARE * len(links)), 1), len(links) - _FEWEST_KEPT)
    if size < 1:
        return []
    # A graph of a handful of links has none to spare, and too few for a model to learn by heart.
    allowed = np.delete(np.arange(len(links)), avoided if len(avoided) < len(links) else [])
    chosen = rng.permutation(allowed)[: count * size]
    parts = np.array_split(chosen, math.ceil(len(chosen) / size))
    nodes = np.arange(links.num_nodes)
    return [Trial(Data(links.without(ids), data.features), links.tuples[ids], nodes) for ids in parts]


def latest_links(links: Links) -> tuple[np.ndarray, np.ndarray] | None:
    """The latest tenth of a timed graph's links, and the nodes that were there before them.

    Returns
    -------
    is_late : ndarray [links] of bool
        Links of equal time stay together.
    is_old : ndarray [nodes] of bool
        False for a node whose links are all late.

    Or None, if the graph has no times or if they leave nothing to predict among the old nodes.
    """
    if links.time is None:
        return None
    cutoff = np.quantile(links.time, 1 - HIDDEN_SHARE, method="lower")
    is_late = links.time > cutoff if cutoff < links.time.max() else links.time == cutoff
    is_old = np.ones(links.num_nodes, bool)
    is_old[links.ends[is_late]] = False
    is_old[links.ends[~is_late]] = True
    if (~is_late).sum() < _FEWEST_KEPT or not is_old[links.ends[is_late]].all(axis=1).any():
        return None
    return is_late, is_old


def past_trial(data: Data, is_late: np.ndarray, is_old: np.ndarray) -> Trial:
    """The graph as it was before its latest links. Later nodes are left out, as those of the future are."""
    nodes = np.flatnonzero(is_old)
    new_number = is_old.cumsum() - 1
    early = induced(data.links[np.flatnonzero(~is_late)], nodes)
    late = data.links.tuples[is_late & is_old[data.links.ends].all(axis=1)]
    features = None if data.features is None else data.features[nodes]
    return Trial(Data(early, features), renumbered(late, new_number), nodes)
