"""How recent the links of a timed graph are: in the whole graph, and among the links of one node.

The unit of time never matters, and equal times get equal ages.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr.graph.links import Links
from dgl_slr.graph.occurrences import last_times, occurrences

_STRAY_SHARE = 0.01  # The history of a log begins after this share of it, so that a few wrong dates do not stretch it.


def ages(links: Links) -> np.ndarray:
    """For each occurrence, the share of the graph's history that came after it.

    Without repeats, history is counted in links. With repeats it is counted by the clock, since two people who have not
    met for a month have drifted apart, whether the others were busy or not.

    Examples
    --------
    >>> ages(Links(3, np.array([[0, 1], [1, 2]]), time=np.array([1999.0, 2024.0])))
    array([0.5, 0. ])
    """
    time = occurrences(links).time
    assert time is not None
    if links.count is not None and len(time):
        elapsed = time.max() - time
        span = np.quantile(elapsed, 1 - _STRAY_SHARE)
        if span > 0:
            return np.minimum(elapsed / span, 1)
    return 1 - pd.Series(time).rank(pct=True).to_numpy()


def decayed_counts(links: Links, shares: tuple[float, ...]) -> np.ndarray:
    """Each link's occurrences [shares, links], of which one counts 1 / e at the age of that share."""
    link = occurrences(links).link
    age = ages(links)
    return np.stack([np.bincount(link, np.exp(-age / share), len(links)) for share in shares])


def times_in_rows(links: Links) -> np.ndarray:
    """For each place of `links.csr`, the latest time at which its two nodes were linked in either direction."""
    times = last_times(links)
    if links.directed:
        latest = np.full(len(links.undirected), -np.inf)
        np.maximum.at(latest, links.undirected.find(links.ends), times)
        times = latest
    return times[links.csr[2]]


def own_ages(links: Links) -> np.ndarray:
    """For each place of `links.csr`, how many of the row's other neighbours came later. An equal time counts half.

    Examples
    --------
    >>> star = Links(4, np.array([[0, 1], [0, 2], [0, 3]]), time=np.array([9.0, 5.0, 5.0]))
    >>> own_ages(star)[:3]
    array([0. , 1.5, 1.5])
    """
    row = np.arange(links.num_nodes).repeat(links.degree)
    return pd.Series(times_in_rows(links)).groupby(row).rank(ascending=False).to_numpy() - 1
