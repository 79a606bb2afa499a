"""Which links each view of a graph hides, and which of those are kept for validation.

A view is the graph without some of its links. A network sees the view, and learns to predict those links.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from dgl_slr.graph.links import Links

_NUM_FOLDS = 10  # A view hides a tenth of the links at most, so that it stays much like the whole graph.
_VALIDATION_SHARE = 0.15
_VALIDATION_SHARE_OF_TRIPLES = 0.05  # With relations, all is learned from the graph itself, so less can be spared.
# Views of a timed graph end between these shares of its training links, and predict the next eighth as many.
_FIRST_CUT = 0.4
_LAST_CUT = 0.92
_HORIZON = 8
# The latest links say most about the next ones, so only this share of them is kept from training, to validate.
_LATEST_SHARE = 0.05
_MOST_VALIDATION_LINKS = 4000  # In a view that holds nothing else.


class ViewPlan(NamedTuple):
    """One view, before any work is done on it."""

    visible: Callable[[], Links]  # Builds the graph that the network sees.
    hidden: np.ndarray  # [n, 2] The links to predict, or [n, 3] in a graph with relations.
    is_validation: np.ndarray  # [n] Which of them are never learned from.

    @property
    def validates(self) -> bool:
        """Whether the view is there only for validation."""
        return bool(self.is_validation.all())


def plan_views(
    links: Links, count: int, most_targets: int, val: np.ndarray | None, rng: np.random.Generator
) -> list[ViewPlan]:
    """Plan `count` views to learn from, and the validation links.

    Parameters
    ----------
    links : Links
        The graph. With times, a view holds its early links and predicts the next ones. Otherwise links are hidden
        at random.
    count : int
        The number of views, at most. A graph with times or relations gets one more, for its validation links.
    most_targets : int
        The most links to predict, over all views.
    val : ndarray [n, 2] or None
        More validation links, which are not in the graph. They get a view of the whole graph.
    rng : numpy.random.Generator
        Chooses the links.
    """
    without_times = _at_random if links.relation is None else _triples_at_random
    plans = _by_time(links, count, most_targets, rng) or without_times(links, count, most_targets, rng)
    if val is not None:
        plans.append(_validation_plan(lambda: links, val, rng))
    return plans


def learned_links(links: Links, plans: Sequence[ViewPlan]) -> np.ndarray:
    """The ascending ids of the links that are a training target in some view."""
    return np.unique(links.find(np.concatenate([plan.hidden[~plan.is_validation] for plan in plans])))


def _validation_plan(visible: Callable[[], Links], hidden: np.ndarray, rng: np.random.Generator) -> ViewPlan:
    hidden = rng.permutation(hidden)[:_MOST_VALIDATION_LINKS]
    return ViewPlan(visible, hidden, is_validation=np.ones(len(hidden), bool))


def _at_random(links: Links, count: int, most_targets: int, rng: np.random.Generator) -> list[ViewPlan]:
    """Every view has its share of validation links."""
    folds = _folds(np.arange(len(links)), count, most_targets, rng)
    is_validation = np.zeros(len(links), bool)
    is_validation[rng.permutation(len(links))[: int(_VALIDATION_SHARE * len(links))]] = True
    is_validation[folds[0][0]] = False  # Even one view of a tiny graph must have a link to learn from.
    return [ViewPlan(partial(links.without, ids), links.ends[ids], is_validation[ids]) for ids in folds]


def _triples_at_random(links: Links, count: int, most_targets: int, rng: np.random.Generator) -> list[ViewPlan]:
    """The validation triples get one view of their own, since the whole network must run again to check them."""
    held_out, learned = np.split(rng.permutation(len(links)), [int(_VALIDATION_SHARE_OF_TRIPLES * len(links))])
    plans = [
        ViewPlan(partial(links.without, ids), links.triples[ids], np.zeros(len(ids), bool))
        for ids in _folds(learned, count, most_targets, rng)
    ]
    if len(held_out):
        plans.append(_validation_plan(partial(links.without, held_out), links.triples[held_out], rng))
    return plans


def _folds(ids: np.ndarray, count: int, most_targets: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The links that each of `count` views hides. None is hidden twice before all have been hidden once."""
    # Hiding more links than serve as targets would only make a view less like the whole graph.
    num_folds = max(_NUM_FOLDS, math.ceil(len(ids) * count / most_targets))
    folds: list[np.ndarray] = []
    while len(folds) < count:
        folds += np.array_split(rng.permutation(ids), min(num_folds, len(ids)))
    return folds[:count]


def _by_time(links: Links, count: int, most_targets: int, rng: np.random.Generator) -> list[ViewPlan]:
    """Early links predict later ones, and the very latest validate. Links of equal time stay together.

    There are no views if the graph has no times, or if they leave nothing to learn from or to validate on.
    """
    if links.time is None:
        return []
    order = np.argsort(links.time, kind="stable")
    times = links.time[order]
    num_latest = min(math.ceil(_LATEST_SHARE * len(links)), _MOST_VALIDATION_LINKS)
    num_training = int(times.searchsorted(times[-num_latest]))

    def targets(cut: int, stop: int) -> np.ndarray:
        """The links from `cut` to `stop` whose ends both have a link before `cut`."""
        has_link = np.bincount(links.ends[order[:cut]].ravel(), minlength=links.num_nodes) > 0
        later = links.tuples[order[cut:stop]]
        return later[has_link[later[:, :2]].all(axis=1)]

    # The shares run backwards, so that a single view is the one most like the whole graph.
    places = (np.linspace(_LAST_CUT, _FIRST_CUT, count) * num_training).astype(int)
    cuts = np.unique(times.searchsorted(times[places]))
    plans = []
    for cut in cuts:
        horizon = times[min(cut + cut // _HORIZON, len(times) - 1)]
        stop = min(times.searchsorted(horizon, "right"), num_training)
        hidden = rng.permutation(targets(cut, stop))[: math.ceil(most_targets / len(cuts))]
        if len(hidden):
            plans.append(ViewPlan(partial(links.__getitem__, order[:cut]), hidden, np.zeros(len(hidden), bool)))
    validation = targets(num_training, len(links))
    if not plans or not len(validation):
        return []
    return [*plans, _validation_plan(partial(links.__getitem__, order[:num_training]), validation, rng)]
