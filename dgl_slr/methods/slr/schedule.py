"""How much work a graph gets by default."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from dgl_slr.graph.links import Links

_ENCODED_LINKS = 250_000  # All views together have about this many links, so a small graph gets more of them.
_VIEWS_RANGE = (1, 20)
_TARGETS = 40_000
_LISTS = 15_000
# The number of steps is one of these times the root of the number of links.
_STEPS_PER_ROOT = 5
_STEPS_PER_ROOT_FOR_NEW_INPUTS = 8
_STEPS_PER_ROOT_IF_TIMED = 3  # Such views share most of their targets, which long training would learn by heart.
_MOST_STEPS = 6000
_PEAK_RATE = 0.008
_PEAK_RATE_IF_TIMED = 0.003
# The loss of the lists is that of one hidden link, and the other loss that of one pair in nine. In a bipartite graph,
# most questions are about one node.
_LIST_WEIGHT = 0.1
_LIST_WEIGHT_IF_BIPARTITE = 0.5
_LIST_WEIGHT_IF_TIMED = 0.015  # Without sides, what suits a node that has left works against the next period.
# Without directions either, the lists must count for more, or times would make a node's own list worse. A slow rate
# keeps the head near its start, where that costs the next period least.
_LIST_WEIGHT_IF_TIMED_AMONG_EQUALS = 0.08
_PEAK_RATE_IF_TIMED_AMONG_EQUALS = 0.0007
# A bipartite graph has many inputs that start from nothing. With fewer links than this it would learn them by heart,
# so it learns more slowly and its lists count for less. Times and repeats tell too much to be held back.
_ENOUGH_BIPARTITE_LINKS = 10_000
_LEAST_RATE = 0.002
# There, the validation loss can fall by chance by this share over the root of the number of links.
_CHANCE_GAIN = 1.5
_TOLERATED_RISE = 1.01  # With times there is no limit, since only the lists can teach what a node does next.
_PULL_LINKS = 3000  # The fewer links a graph has, the less it is trusted against the starting weights.
_PULL_RANGE = (0.1, 2)


class Schedule(NamedTuple):
    """How the head is trained on one graph.

    Attributes
    ----------
    views : int
        The number of views.
    targets : int
        The most hidden links to learn from, over all views.
    lists : int
        The most lists to learn from, over all views.
    steps : int
        The number of updates.
    peak_rate : float
        The highest learning rate.
    list_weight : float
        What the loss of the lists counts for, beside that of single pairs.
    tolerated_rise : float
        The factor by which the validation loss of single pairs may rise, for the sake of the lists.
    least_gain : float
        The share by which the validation loss must fall for the adapted head to be kept.
    pull : float
        Like weight decay, but toward the weights that the head started from.
    """

    views: int
    targets: int
    lists: int
    steps: int
    peak_rate: float
    list_weight: float
    tolerated_rise: float
    least_gain: float
    pull: float

    @classmethod
    def for_graph(cls, links: Links, has_new_inputs: bool) -> Schedule:
        """The default for a graph. `has_new_inputs` says that some weights start from nothing."""
        num_links = len(links)
        steps_per_root = _STEPS_PER_ROOT
        if links.time is not None:
            steps_per_root = _STEPS_PER_ROOT_IF_TIMED
        elif has_new_inputs:
            steps_per_root = _STEPS_PER_ROOT_FOR_NEW_INPUTS
        peak_rate = _PEAK_RATE if links.time is None else _PEAK_RATE_IF_TIMED
        least_gain = 0.0
        list_weight = _LIST_WEIGHT
        if links.side is not None:
            list_weight = _LIST_WEIGHT_IF_BIPARTITE
        elif links.time is not None and not links.directed and links.count is None:
            list_weight = _LIST_WEIGHT_IF_TIMED_AMONG_EQUALS
            peak_rate = _PEAK_RATE_IF_TIMED_AMONG_EQUALS
        elif links.time is not None:
            list_weight = _LIST_WEIGHT_IF_TIMED
        if links.side is not None and links.time is None and links.count is None:
            trust = min(num_links / _ENOUGH_BIPARTITE_LINKS, 1)
            peak_rate = max(peak_rate * trust**0.5, _LEAST_RATE)
            list_weight *= trust
            least_gain = (1 - trust) * _CHANCE_GAIN / num_links**0.5
        return cls(
            views=int(np.clip(_ENCODED_LINKS // num_links, *_VIEWS_RANGE)),
            targets=_TARGETS,
            lists=_LISTS,
            steps=min(math.ceil(steps_per_root * num_links**0.5), _MOST_STEPS),
            peak_rate=peak_rate,
            list_weight=list_weight,
            least_gain=least_gain,
            tolerated_rise=_TOLERATED_RISE if links.time is None else math.inf,
            pull=float(np.clip(_PULL_LINKS / num_links, *_PULL_RANGE)),
        )
