"""The occurrences of links: merging a log of them into a graph, and cutting the graph at a time.

In a graph with repeats, a link has an *occurrence* for each row of the log that named it. In any other graph each
link has one, so these functions serve both. Occurrences are numbered link after link, each link's earliest first.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links


class Occurrences(NamedTuple):
    """All occurrences of a graph's links.

    Attributes
    ----------
    link : ndarray [occurrences]
        The link id of each, in ascending order.
    time, weight : ndarray [occurrences] or None
        Their times and weights, if the graph has any.
    """

    link: np.ndarray
    time: np.ndarray | None
    weight: np.ndarray | None


class Merged(NamedTuple):
    """The result of `merge_log`.

    Attributes
    ----------
    links : Links
        The graph, with its links in the order in which the log first names them.
    link_of_row : ndarray [rows]
        The link that each row of the log went into.
    first_rows : ndarray [links]
        The row that gave each link its ends: the earliest, or without times the first.
    """

    links: Links
    link_of_row: np.ndarray
    first_rows: np.ndarray


def occurrences(links: Links) -> Occurrences:
    """List the occurrences of a graph's links.

    Examples
    --------
    >>> occurrences(Links(3, np.array([[0, 1], [1, 2]]), count=np.array([2, 1]))).link.tolist()
    [0, 0, 1]
    """
    ids = np.arange(len(links))
    if links.count is None:
        return Occurrences(ids, links.time, links.weight)
    return Occurrences(ids.repeat(links.count), links.occurrence_time, links.occurrence_weight)


def last_times(links: Links) -> np.ndarray:
    """The time of each link's latest occurrence, as an array [links], in a timed graph."""
    assert links.time is not None
    if links.count is None or links.occurrence_time is None:
        return links.time
    return links.occurrence_time[links.count.cumsum() - 1]


def as_log(links: Links) -> Links:
    """The graph with a row for each occurrence, so that a pair may stand in many. `merge_log` is the inverse."""
    if links.count is None:
        return links
    listed = occurrences(links)
    return links.replace(count=None)[listed.link].replace(time=listed.time, weight=listed.weight)


def merge_log(log: Links, *, repeats: bool) -> Merged:
    """Make one link of all rows that have the same pair and relation.

    A link has the time of its earliest row, and the sum of its rows' weights. In a timed graph without repeats it has
    only the earliest row's weight, since the others lie in that link's future.

    Parameters
    ----------
    log : Links
        A row for each occurrence, without loops.
    repeats : bool
        Whether the graph keeps every occurrence.

    Returns
    -------
    Merged

    Examples
    --------
    >>> log = Links(3, np.array([[0, 1], [1, 2], [1, 0]]), time=np.array([5.0, 6.0, 2.0]))
    >>> links = merge_log(log, repeats=True).links
    >>> links.count.tolist(), links.time.tolist(), links.occurrence_time.tolist()
    ([2, 1], [2.0, 6.0], [2.0, 5.0, 6.0])
    """
    link_of_row = pd.factorize(log.keys(log.tuples))[0]
    if log.time is None and not repeats:
        # Links are numbered as they first appear, so a row brings a new one where the highest number so far grows.
        first_rows = np.flatnonzero(np.diff(np.maximum.accumulate(link_of_row), prepend=-1))
    else:
        order = np.argsort(link_of_row, kind="stable") if log.time is None else np.lexsort((log.time, link_of_row))
        count = np.bincount(link_of_row)
        first_rows = order[count.cumsum() - count]

    values: dict[str, np.ndarray] = {}
    if log.weight is not None and (repeats or log.time is None):
        values["weight"] = np.bincount(link_of_row, log.weight)
    if repeats:
        values["count"] = count
    if repeats and log.time is not None:
        values["occurrence_time"] = log.time[order]
    if repeats and log.weight is not None:
        values["occurrence_weight"] = log.weight[order]
    return Merged(log[first_rows].replace(**values), link_of_row, first_rows)


def keep_occurrences(links: Links, is_kept: np.ndarray) -> Links:
    """The graph as it would be with only some occurrences. A link without any is gone, and the others keep their order.

    Parameters
    ----------
    links : Links
        The graph.
    is_kept : ndarray [occurrences] of bool
        In the order of `occurrences`.

    Returns
    -------
    Links
        Its counts, times and weights tell nothing of the occurrences that were left out.

    Examples
    --------
    >>> links = Links(3, np.array([[0, 1], [1, 2]]), count=np.array([3, 1]))
    >>> keep_occurrences(links, np.array([True, False, True, False])).count.tolist()
    [2]
    """
    if links.count is None:
        return links[is_kept]
    return merge_log(as_log(links)[is_kept], repeats=True).links


def cut(links: Links, time: float, until: float = math.inf) -> tuple[Links, np.ndarray]:
    """Cut a timed graph into its past and the links that occur afterwards.

    Parameters
    ----------
    links : Links
        A graph with times.
    time : float
        Occurrences before this time are the past.
    until : float, optional
        Occurrences from this time on are left out altogether.

    Returns
    -------
    past : Links
        The graph as it stood just before `time`, on the same nodes.
    later : ndarray [n]
        The ascending ids, in `links`, of the links that occur from `time` on and before `until`. With repeats, some
        of them are links of `past` too.

    Examples
    --------
    >>> log = Links(3, np.array([[0, 1], [0, 1], [1, 2]]), time=np.array([1.0, 5.0, 6.0]))
    >>> links = merge_log(log, repeats=True).links
    >>> past, later = cut(links, 3)
    >>> past.ends.tolist(), past.count.tolist(), links.ends[later].tolist()
    ([[0, 1]], [1], [[0, 1], [1, 2]])
    """
    listed = occurrences(links)
    assert listed.time is not None
    is_past = listed.time < time
    is_later = ~is_past & (listed.time < until)
    return keep_occurrences(links, is_past), pd.unique(listed.link[is_later])
