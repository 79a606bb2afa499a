"""Which links each view of a graph hides, and which of those are kept for validation.

A view is the graph without some of its links. A network sees the view, and learns to predict those links.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import cut, occurrences
from dgl_slr.methods.slr.lists import ListPlan, plans_for_new_nodes
from dgl_slr.predictors.hiding import without_occurrences

_NUM_FOLDS = 10  # A view hides a tenth of the links at most, so that it stays much like the whole graph.
VALIDATION_SHARE = 0.15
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
    lists: tuple[ListPlan, ...] = ()  # More hidden links, which are ranked for one node at a time.
    # [n, 2] All pairs that occur in what the view predicts, if `hidden` may be only a part of them.
    occurring: np.ndarray | None = None
    is_by_time: bool = False

    @classmethod
    def of_lists(cls, visible: Callable[[], Links], lists: tuple[ListPlan, ...], occurring: np.ndarray) -> ViewPlan:
        """A view that predicts nothing but lists."""
        return cls(visible, occurring[:0], np.zeros(0, bool), lists, occurring)

    @property
    def validates(self) -> bool:
        """Whether the view is there only for validation."""
        return bool(self.is_validation.all())


def plan_views(
    links: Links,
    count: int,
    most_targets: int,
    val: np.ndarray | None,
    rng: np.random.Generator,
    has_row: np.ndarray | None = None,
) -> list[ViewPlan]:
    """Plan `count` views to learn from, and the validation links.

    Parameters
    ----------
    links : Links
        The graph. With times, a view holds its early links and predicts the next ones. Otherwise links are hidden
        at random. With repeats, it is occurrences that are hidden, so a link to predict may be visible too.
    count : int
        The number of views, at most. A graph with times or relations gets one more, for its validation links.
    most_targets : int
        The most links to predict, over all views.
    val : ndarray [n, 2] or None
        More validation links, which are not in the graph. They get a view of the whole graph.
    rng : numpy.random.Generator
        Chooses the links.
    has_row : ndarray [nodes] of bool, optional
        The nodes that have features. Views by time predict their links even before they have any.
    """
    if links.relation is not None and links.count is not None:
        links = links.replace(count=None)  # A triple is learned once, however often it occurred.
    without_times = _at_random if links.relation is None else _triples_at_random
    plans = _by_time(links, count, most_targets, has_row, rng) or without_times(links, count, most_targets, rng)
    if val is not None:
        plans.append(_validation_plan(lambda: links, val, rng))
    return plans


def learned_links(links: Links, plans: Sequence[ViewPlan]) -> np.ndarray:
    """The ascending ids of the links that are a training target in some view."""
    targets = [plan.hidden[~plan.is_validation] for plan in plans]
    targets += [part.pairs[~part.is_validation] for plan in plans for part in plan.lists]
    return np.unique(links.find(np.concatenate(targets)))


def _validation_plan(visible: Callable[[], Links], hidden: np.ndarray, rng: np.random.Generator) -> ViewPlan:
    chosen = rng.permutation(hidden)[:_MOST_VALIDATION_LINKS]
    return ViewPlan(visible, chosen, is_validation=np.ones(len(chosen), bool), occurring=hidden)


def _at_random(links: Links, count: int, most_targets: int, rng: np.random.Generator) -> list[ViewPlan]:
    """Every view has its share of validation links."""
    link = occurrences(links).link
    folds = _folds(np.arange(len(link)), count, most_targets, rng)
    is_validation = np.zeros(len(links), bool)
    is_validation[rng.permutation(len(links))[: int(VALIDATION_SHARE * len(links))]] = True
    is_validation[link[folds[0][0]]] = False  # Even one view of a tiny graph must have a link to learn from.
    plans = []
    for fold in folds:
        ids = pd.unique(link[fold])
        plans.append(ViewPlan(partial(without_occurrences, links, fold), links.ends[ids], is_validation[ids]))
    return plans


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


def _by_time(
    links: Links, count: int, most_targets: int, has_row: np.ndarray | None, rng: np.random.Generator
) -> list[ViewPlan]:
    """Early links predict later ones, and the very latest validate. Links of equal time stay together.

    There are no views if the graph has no times, or if they leave nothing to learn from or to validate on.
    """
    link, time, _ = occurrences(links)
    if time is None:
        return []
    order = np.argsort(time, kind="stable")
    times = time[order]
    num_latest = min(math.ceil(_LATEST_SHARE * len(times)), _MOST_VALIDATION_LINKS)
    num_training = int(times.searchsorted(times[-num_latest]))

    def view(first: int, stop: int, most: int, is_validation: bool) -> ViewPlan:
        """The occurrences before `first` predict those up to `stop`, as far as both ends have a link by then."""
        has_link = np.bincount(links.ends[link[order[:first]]].ravel(), minlength=links.num_nodes) > 0
        later = links.tuples[pd.unique(link[order[first:stop]])]
        hidden = later[has_link[later[:, :2]].all(axis=1)]
        lists: tuple[ListPlan, ...] = ()
        if has_row is not None and len(hidden):
            first_links, lists = _of_newcomers(links, later, has_link, has_row, is_validation, rng)
            hidden = np.concatenate([hidden, first_links])
        hidden = rng.permutation(hidden)[:most]
        visible = partial(_before, links, times[first])
        return ViewPlan(visible, hidden, np.full(len(hidden), is_validation), lists, later, is_by_time=True)

    # The shares run backwards, so that a single view is the one most like the whole graph.
    places = (np.linspace(_LAST_CUT, _FIRST_CUT, count) * num_training).astype(int)
    cuts = np.unique(times.searchsorted(times[places]))
    plans = []
    for first in cuts:
        horizon = times[min(first + first // _HORIZON, len(times) - 1)]
        stop = min(times.searchsorted(horizon, "right"), num_training)
        plans.append(view(first, stop, math.ceil(most_targets / len(cuts)), is_validation=False))
    plans = [plan for plan in plans if len(plan.hidden)]
    validation = view(num_training, len(times), _MOST_VALIDATION_LINKS, is_validation=True)
    return [*plans, validation] if plans and len(validation.hidden) else []


def _before(links: Links, time: float) -> Links:
    return cut(links, time)[0]


def _of_newcomers(
    links: Links,
    later: np.ndarray,
    has_link: np.ndarray,
    has_row: np.ndarray,
    is_validation: bool,
    rng: np.random.Generator,
) -> tuple[np.ndarray, tuple[ListPlan, ...]]:
    """What the `later` links [n, 2] teach of nodes that have features but no link yet.

    Returns
    -------
    first_links : ndarray [n, 2]
        One link of each, to predict with all others. More would lift every node that has only features, though many
        of those will never be linked.
    lists : tuple of ListPlan
        Their links to old nodes.
    """
    is_new = has_row & ~has_link
    joining = later[is_new[later].any(axis=1) & has_link[later].any(axis=1)]
    _, firsts = np.unique(joining[is_new[joining]], return_index=True)
    return joining[firsts], plans_for_new_nodes(links, joining, np.full(len(joining), is_validation), is_new, rng)
