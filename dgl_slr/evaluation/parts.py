"""Choosing the part of a split that each link goes to: at random, by time, or for each node."""

from __future__ import annotations

import numbers

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree

from dgl_slr._errors import InputError, counted
from dgl_slr.graph.keys import pair_keys
from dgl_slr.graph.links import Links

# The parts, in the order in which their links become known.
TRAIN = 0
VAL = 1
TEST = 2

_ROUNDING_SLACK = 1e-9  # In floating point, 0.29 * 100 is just below 29.


def count_of_share(name: str, share: float, num_links: int) -> int:
    """How many links the setting `name` asks for. A share above zero gets at least one."""
    if not isinstance(share, numbers.Real) or not 0 <= float(share) < 1:
        raise InputError(f"{name} must be a share from 0 to below 1, got {share!r}")
    if not share:
        return 0
    return max(round(share * num_links), 1)


def random_parts(links: Links, num_val: int, num_test: int, *, connected: bool, rng: np.random.Generator) -> np.ndarray:
    """The part that each link goes to."""
    shuffled = rng.permutation(len(links))
    if connected:
        in_forest = _random_spanning_forest(links, rng)
        can_hide = shuffled[~in_forest[shuffled]]
        condition = "without splitting a component"
    else:
        can_hide = shuffled[:-1]
        condition = "and still leave one to train on"
    num_hidden = num_val + num_test
    if num_hidden > len(can_hide) or not len(links):
        raise InputError(
            f"cannot hide {num_hidden:,} of {counted(len(links), 'link')} {condition}; at most {len(can_hide):,} can go"
        )

    part = np.full(len(links), TRAIN)
    part[can_hide[:num_test]] = TEST
    part[can_hide[num_test:num_hidden]] = VAL
    return part


def _random_spanning_forest(links: Links, rng: np.random.Generator) -> np.ndarray:
    """A mask of the links in the minimum spanning forest under random weights."""
    # The weights are distinct, so each names its link. None is 0, which scipy would take for no link.
    weights = rng.permutation(len(links)) + 1.0
    # The matrix would add up the weights of a pair that has several relations, so only its lightest triple enters.
    lightest_first = np.argsort(weights)
    is_repeat = pd.Index(pair_keys(links.ends[lightest_first], links.num_nodes)).duplicated()
    rows = lightest_first[~is_repeat]
    matrix = sp.csr_matrix((weights[rows], links.ends[rows].T), shape=(links.num_nodes, links.num_nodes))
    return np.isin(weights, minimum_spanning_tree(matrix).data)


def parts_by_time(time: np.ndarray, num_val: int, num_test: int) -> np.ndarray:
    """The part that each link goes to. A *moment* is a time's position among the distinct times."""
    _, moment_of_link, links_at_moment = np.unique(time, return_inverse=True, return_counts=True)
    links_from_moment_on = links_at_moment[::-1].cumsum()[::-1]
    num_moments = len(links_at_moment)

    # Work back from the latest links: first the test, and then validation.
    part = np.full(len(time), TRAIN)
    stop = num_moments
    num_hidden = 0
    for hidden_part, count in ((TEST, num_test), (VAL, num_val)):
        if not count:
            continue
        if stop < 2:
            raise InputError(f"the links have only {counted(num_moments, 'different time')}, too few to split by time")
        # Cut at the moment that comes closest to the number asked for. Moment 0 always stays in training.
        num_hidden += count
        start = 1 + int(np.abs(links_from_moment_on[1:stop] - num_hidden).argmin())
        part[(start <= moment_of_link) & (moment_of_link < stop)] = hidden_part
        stop = start
    return part


def parts_by_node(
    owners: np.ndarray, time: np.ndarray | None, *, val: float, test: float, rng: np.random.Generator
) -> np.ndarray:
    """The part that each link goes to, if every node hides its own latest links, or without times random ones.

    Parameters
    ----------
    owners : ndarray [links, 1] or [links, 2]
        The nodes that each link belongs to. Of two, the one that would hide it less decides.
    time : ndarray [links] or None
        Links of equal time stand in random order.
    val, test : float or int
        A share of each node's links, which is rounded down, or a number of links. A node always keeps one.
    rng : numpy.random.Generator
        Draws the order.

    Examples
    --------
    >>> owners = np.array([[7], [7], [7], [8]])
    >>> parts_by_node(owners, np.array([3, 1, 2, 4]), val=1, test=1, rng=np.random.default_rng(0)).tolist()
    [2, 0, 1, 0]
    """
    latest_first = rng.permutation(len(owners))
    if time is not None:
        latest_first = latest_first[np.argsort(time[latest_first], kind="stable")[::-1]]
    nodes = owners[latest_first].ravel()
    num_later = pd.Series(nodes).groupby(nodes).cumcount().to_numpy()
    num_own = np.bincount(nodes)[nodes]

    wanted_for_test = _wanted_of_each("test", test, num_own)
    wanted_in_all = wanted_for_test + _wanted_of_each("val", val, num_own)
    is_not_earliest = num_later < num_own - 1
    choice = np.full(len(nodes), TRAIN)
    choice[is_not_earliest & (num_later + 1 <= wanted_in_all + _ROUNDING_SLACK)] = VAL
    choice[is_not_earliest & (num_later + 1 <= wanted_for_test + _ROUNDING_SLACK)] = TEST

    part = np.empty(len(owners), np.int64)
    part[latest_first] = choice.reshape(owners.shape).min(axis=1)
    if test and not (part == TEST).any():
        raise InputError(
            f"no node has enough links to hide test={test} of them; raise the share, or hide one each with test=1"
        )
    return part


def _wanted_of_each(name: str, size: float, num_own: np.ndarray) -> np.ndarray:
    """How many links a node with `num_own` of them should hide, before rounding."""
    if isinstance(size, numbers.Real) and not isinstance(size, bool):
        if 0 <= float(size) < 1:
            return size * num_own
        if size >= 1 and float(size).is_integer():
            return np.full(len(num_own), size)
    raise InputError(f"{name} must be a share from 0 to below 1, or a whole number of links, got {size!r}")
