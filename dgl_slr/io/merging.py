"""From edges with loops, repeats and both directions to the links of a simple graph."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import merge_log


class MergedEdges(NamedTuple):
    """The result of `merge_edges`. The masks have an entry for each edge that was given."""

    links: Links
    is_loop: np.ndarray
    is_repeat: np.ndarray
    has_one_way_link: bool


def merge_edges(edges: Links, *, arcs: np.ndarray | None, repeats: bool) -> MergedEdges:
    """One link for each pair and relation, in the order of their times.

    `arcs` holds the edges in the directions that their source gave them, if it gave any. The reverse of an edge is
    then no repeat, and a link weighs the mean of the directions that it has.
    """
    is_loop = edges.ends[:, 0] == edges.ends[:, 1]
    rows = np.flatnonzero(~is_loop)
    if edges.time is not None:
        rows = rows[np.argsort(edges.time[rows], kind="stable")]
    log = edges if edges.time is None and not is_loop.any() else edges[rows]
    links, link_of_row, first_rows = merge_log(log, repeats=repeats)
    is_first = np.zeros(len(rows), bool)
    is_first[first_rows] = True

    has_one_way_link = False
    if arcs is not None:
        runs_upward = arcs[rows, 0] < arcs[rows, 1]
        is_first = ~pd.Index(2 * link_of_row + runs_upward).duplicated()
        num_directions = np.bincount(link_of_row[is_first], minlength=len(links))
        # A link between two sides has no direction to lose.
        has_one_way_link = edges.side is None and bool((num_directions == 1).any())
        if repeats:
            links = merge_log(_without_mirror_images(log, link_of_row, runs_upward), repeats=True).links
        elif links.weight is not None and links.time is None:
            links.weight = links.weight / num_directions
    is_repeat = np.zeros(len(edges), bool)
    if not repeats:
        is_repeat[rows[~is_first]] = True
    return MergedEdges(links, is_loop, is_repeat, has_one_way_link)


def _without_mirror_images(log: Links, link_of_row: np.ndarray, runs_upward: np.ndarray) -> Links:
    """An edge and a reverse edge of the same time are one occurrence, which has the mean of their weights."""
    rows = pd.DataFrame({"link": link_of_row, "time": 0 if log.time is None else log.time, "upward": runs_upward})
    rows["turn"] = rows.groupby(["link", "time", "upward"]).cumcount()
    occurrence = rows.groupby(["link", "time", "turn"], sort=False).ngroup().to_numpy()
    kept = log[~pd.Index(occurrence).duplicated()]
    if log.weight is None:
        return kept
    return kept.replace(weight=np.bincount(occurrence, log.weight) / np.bincount(occurrence))
