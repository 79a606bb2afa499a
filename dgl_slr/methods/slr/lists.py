"""Lists: one node's hidden links beside other partners of that node, so that a network learns to rank for one node.

A list's loss stays the same if all its scores move together. So lists can teach what would be right for a user who
left long ago, or among films that nobody has seen, without lifting such pairs in the ranking of the whole graph.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import softplus

from dgl_slr.graph.keys import pair_keys
from dgl_slr.graph.links import Links
from dgl_slr.predictors.shortlist import Shortlist

_MOST_POSITIVES = 12  # In one list.
_MOST_LINKS_OF_NEW_NODE = 8  # With all links of a few popular nodes, a network would learn to recognise those nodes.
# A list's negatives are a part of the node's shortlist, and some partners from anywhere.
_SHORTLIST_SIZE = 160
_SHORTLISTED_SHARE = 0.15
_DRAWS = 12


class ListPlan(NamedTuple):
    """Hidden links that are to be ranked for their first node."""

    pairs: np.ndarray  # [n, 2]
    is_validation: np.ndarray  # [n]
    partners: np.ndarray | None = None  # [nodes] of bool: those that compete. By default all that have a link.
    shortlist_only: bool = False  # Whether a list keeps to its node's shortlist, for hidden links and negatives alike.


class Lists(NamedTuple):
    """The pairs of some lists, list after list."""

    pairs: np.ndarray  # [n, 2]
    owner: np.ndarray  # [n] The number of each pair's list.
    labels: np.ndarray  # [n] True for a hidden link.
    offsets: np.ndarray  # [n] The log of how often the pair is expected among the negatives.
    is_validation: np.ndarray  # [n] The same throughout a list.


def plans_for_new_nodes(
    links: Links, pairs: np.ndarray, is_validation: np.ndarray, is_new: np.ndarray, rng: np.random.Generator
) -> tuple[ListPlan, ...]:
    """Lists from hidden `pairs` [n, 2] of nodes that are new to a view, by the mask `is_new` [nodes].

    An old node ranks the new ones, and a new node ranks the old ones.
    """
    rows = rng.permutation(np.flatnonzero(is_new[pairs].sum(axis=1) == 1))
    rows = rows[_is_among_first(pairs[rows][is_new[pairs[rows]]], _MOST_LINKS_OF_NEW_NODE)]
    pairs = pairs[rows]
    is_validation = is_validation[rows]
    if not links.directed:
        pairs = np.concatenate([pairs, pairs[:, ::-1]])
        is_validation = np.tile(is_validation, 2)
    to_new = is_new[pairs[:, 1]]
    return ListPlan(pairs[to_new], is_validation[to_new], is_new), ListPlan(pairs[~to_new], is_validation[~to_new])


def _is_among_first(groups: np.ndarray, count: int) -> np.ndarray:
    """Whether each entry is one of the first `count` that have its value."""
    return pd.Series(groups).groupby(groups).cumcount().to_numpy() < count


def draw_lists(
    visible: Links,
    features: np.ndarray | None,
    plan: ListPlan,
    most_lists: int,
    is_negative: Callable[[np.ndarray], np.ndarray],
    rng: np.random.Generator,
) -> Lists | None:
    """Up to `most_lists` lists on the `visible` graph, or None if the plan has no link to rank."""
    allowed = visible.degree > 0 if plan.partners is None else plan.partners
    rows = rng.permutation(np.flatnonzero(allowed[plan.pairs[:, 1]]))
    if not len(rows):
        return None
    # A node's validation links have a list of their own. Lists are numbered in the order of these keys.
    keys = 2 * plan.pairs[rows, 0] + plan.is_validation[rows]
    list_keys = np.sort(rng.permutation(np.unique(keys))[:most_lists])
    owner = pd.Index(list_keys).get_indexer(keys)
    is_chosen = (owner >= 0) & _is_among_first(owner, _MOST_POSITIVES)
    positives = plan.pairs[rows[is_chosen]]
    nodes = list_keys // 2

    sources = np.unique(nodes)
    shortlisted = Shortlist(visible, allowed, features).pairs(sources, np.full(len(sources), _SHORTLIST_SIZE))
    sampled = shortlisted[rng.random(len(shortlisted)) < _SHORTLISTED_SHARE]
    num_draws = 0 if plan.shortlist_only else _DRAWS
    drawn, chance = _draw_partners(visible, allowed, sources, num_draws, rng)
    negatives = np.concatenate([sampled, drawn])
    negatives = negatives[is_negative(negatives)]
    # The two lists of a node share its negatives.
    of_lists = pd.merge(pd.DataFrame({"node": nodes}).reset_index(), pd.DataFrame(negatives, columns=["node", "other"]))

    owner = np.concatenate([owner[is_chosen], of_lists["index"]])
    order = np.argsort(owner, kind="stable")
    pairs = np.concatenate([positives, of_lists[["node", "other"]]])[order]
    keys = pair_keys(pairs, visible.num_nodes, directed=True)
    is_shortlisted = np.isin(keys, pair_keys(shortlisted, visible.num_nodes, directed=True))
    density = _SHORTLISTED_SHARE * is_shortlisted + num_draws * chance[pairs[:, 1]]
    owner = owner[order]
    labels = order < len(positives)

    # A hidden link that could never be drawn as a negative has no rivals, and a list needs a hidden link.
    is_kept = (density > 0) & np.isin(owner, owner[labels & (density > 0)])
    if not is_kept.any():
        return None
    owner = owner[is_kept]
    return Lists(pairs[is_kept], owner, labels[is_kept], np.log(density[is_kept]), list_keys[owner] % 2 == 1)


def _draw_partners(
    links: Links, allowed: np.ndarray, sources: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs [n, 2] of each source with `count` partners, drawn half by degree and half uniformly, and their chances."""
    side = np.zeros(links.num_nodes, bool) if links.side is None else links.side
    chance = np.zeros(links.num_nodes)
    pairs = []
    for own_side in np.unique(side[sources]):
        partners = np.flatnonzero(allowed if links.side is None else allowed & (side != own_side))
        weight = links.degree[partners] + max(links.degree[partners].mean(), 1)
        chance[partners] = weight / weight.sum()
        first = sources[side[sources] == own_side].repeat(count)
        pairs.append(np.stack([first, rng.choice(partners, len(first), p=chance[partners])], axis=1))
    return np.concatenate(pairs), chance


def list_loss(logits: Tensor, labels: Tensor, offsets: Tensor, owner: Tensor, num_lists: int) -> Tensor:
    """The mean cross-entropy of picking a hidden link from among itself and its list's negatives.

    A list counts as the root of its number of hidden links, so that the busiest nodes do not decide alone.
    """
    corrected = logits - offsets
    zeros = corrected.new_zeros(num_lists)
    highest = zeros.scatter_reduce(0, owner, corrected.detach(), "amax", include_self=False)
    corrected = corrected - highest.index_select(0, owner)
    of_negatives = zeros.index_add(0, owner, corrected.exp() * (1 - labels)).add(torch.finfo(zeros.dtype).tiny).log()
    weights = labels * zeros.index_add(0, owner, labels).rsqrt().index_select(0, owner)
    return (softplus(of_negatives.index_select(0, owner) - corrected) * weights).sum() / weights.sum()
