"""The views that teach a network to answer for one node: from that node's latest links, and for a node without any."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import keep_occurrences, occurrences
from dgl_slr.methods.slr.lists import ListPlan, plans_for_new_nodes
from dgl_slr.methods.slr.views import VALIDATION_SHARE, ViewPlan

# A node that is cut keeps between these shares of its links, and predicts between these shares more.
_KEPT_RANGE = (0.55, 0.95)
_HORIZON_RANGE = (0.05, 0.25)
_MOST_CUT_NODES = 0.5  # As a share of the nodes that can be cut. The view then lacks about an eighth of the links.
_NEW_NODE_SHARE = 0.2
_VIEWS_FOR_EACH_WITH_NEW_NODES = 2


def with_node_views(
    links: Links,
    plans: Sequence[ViewPlan],
    count: int,
    most_lists: int,
    has_row: np.ndarray | None,
    rng: np.random.Generator,
) -> list[ViewPlan]:
    """Add to the `plans` of `plan_views` what a graph with sides, times or features needs. Any other gets nothing.

    Parameters
    ----------
    links : Links
        The graph.
    plans : sequence of ViewPlan
        Its views so far.
    count : int
        The number of views that was asked for.
    most_lists : int
        The most lists to learn from, over all views.
    has_row : ndarray [nodes] of bool or None
        The nodes that have features.
    rng : numpy.random.Generator
        Chooses the nodes.
    """
    plans = list(plans)
    cut_views = []
    # In a log among equals, a pair's own history says most. Cutting it at its ends' own times would blur that.
    if links.time is not None and (links.count is None or links.side is not None):
        cut_views = _cut_at_each_node(links, count, math.ceil(most_lists / count), rng)
    if any(plan.is_by_time for plan in plans):
        return plans + cut_views  # Views by time have their own new nodes.
    if links.side is not None and not cut_views:
        plans = [
            plan._replace(lists=(ListPlan(_owner_first(links, plan.hidden), plan.is_validation),)) for plan in plans
        ]
    if has_row is not None:
        plans += _without_some_nodes(links, plans, math.ceil(count / _VIEWS_FOR_EACH_WITH_NEW_NODES), has_row, rng)
    return plans + cut_views


def _owner_first(links: Links, pairs: np.ndarray) -> np.ndarray:
    """Pairs [n, 2] that start at their source, or else at their node of the first side."""
    return pairs if links.directed else links.oriented(pairs)


def _cut_at_each_node(links: Links, count: int, most_lists: int, rng: np.random.Generator) -> list[ViewPlan]:
    """Views in which some nodes stop early, each at a time of its own, and predict their next links.

    A link belongs to its end on the first side, or to its source. In an undirected graph it belongs to both ends, and
    is hidden only if both have stopped. Equal times stay together.

    Such an undirected view says that a partner who has stopped is likely, while the views by time say that most such
    nodes are gone for good. So its lists teach only the top of a node's ranking: a node with few links is seldom cut,
    and the lists keep to the shortlists.
    """
    link, time, _ = occurrences(links)
    assert time is not None
    pairs = _owner_first(links, links.ends)[link]
    has_roles = links.side is not None or links.directed
    owners = pairs[:, :1] if has_roles else pairs
    size = np.bincount(owners.ravel(), minlength=links.num_nodes)
    positions = pd.Series(time.repeat(owners.shape[1])).groupby(owners.ravel()).rank(method="min")
    num_earlier = positions.to_numpy().reshape(owners.shape) - 1
    askers = np.unique(owners[num_earlier > 0])
    num_cut = min(math.ceil(_MOST_CUT_NODES * len(askers)), most_lists) if has_roles else len(askers)
    is_validation = rng.random(links.num_nodes) < VALIDATION_SHARE
    rounded = np.floor if has_roles else np.ceil

    plans = []
    for _ in range(count if len(askers) else 0):
        cut = rng.choice(askers, num_cut, replace=False)
        num_kept = np.full(links.num_nodes, np.inf)
        num_kept[cut] = np.maximum(rounded(rng.uniform(*_KEPT_RANGE, len(cut)) * size[cut]), 1)
        horizon = num_kept + rng.uniform(*_HORIZON_RANGE, links.num_nodes) * size
        is_hidden = (num_earlier >= num_kept[owners]).all(axis=1)
        rows, ends = np.nonzero(is_hidden[:, None] & (num_earlier < horizon[owners]))
        targets = np.unique(np.stack([pairs[rows, ends], pairs[rows, 1 - ends]], axis=1), axis=0)
        if len(targets):
            lists = (ListPlan(targets, is_validation[targets[:, 0]], shortlist_only=not has_roles),)
            plans.append(ViewPlan.of_lists(partial(keep_occurrences, links, ~is_hidden), lists, occurring=targets))
    return plans


def _without_some_nodes(
    links: Links, plans: Sequence[ViewPlan], count: int, has_row: np.ndarray, rng: np.random.Generator
) -> list[ViewPlan]:
    """Views in which a fifth of the nodes with features have lost all their links."""
    is_validation = rng.random(len(links)) < VALIDATION_SHARE
    for plan in plans:
        ids = links.find(plan.hidden)
        is_validation[ids[ids >= 0]] = plan.is_validation[ids >= 0]

    described = rng.permutation(np.flatnonzero(has_row & (links.degree > 0)))
    new_plans = []
    for nodes in np.array_split(described, round(1 / _NEW_NODE_SHARE))[:count]:
        is_new = np.zeros(links.num_nodes, bool)
        is_new[nodes] = True
        ids = np.flatnonzero(is_new[links.ends].any(axis=1))
        if 0 < len(ids) < len(links):
            lists = plans_for_new_nodes(links, links.ends[ids], is_validation[ids], is_new, rng)
            new_plans.append(ViewPlan.of_lists(partial(links.without, ids), lists, occurring=links.ends[ids]))
    return new_plans
