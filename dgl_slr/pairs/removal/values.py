"""The blocks that read the weights, times and repeats of links, worked out again for the two ends of a pair.

Each link keeps the strength and the age that it has in the whole graph.
"""

from __future__ import annotations

import numpy as np
import torch

from dgl_slr.graph import recency
from dgl_slr.graph.occurrences import occurrences
from dgl_slr.graph.vicinity import links_on, steps_from
from dgl_slr.pairs.blocks.activity import _TICKS, Activity
from dgl_slr.pairs.blocks.base import once_per_graph
from dgl_slr.pairs.blocks.repeats import _OwnLink
from dgl_slr.pairs.blocks.strengths import Strengths
from dgl_slr.pairs.prepared import PreparedGraph
from dgl_slr.pairs.removal.thinned import Changed, Thinned, with_tables


def strengths(block: Strengths, thinned: Thinned) -> Changed:
    """Add up the strengths of the links that each end has left."""
    degrees = np.maximum([len(links) for links in thinned.links], 1)
    of_node = {}
    of_ends = {}
    for name, of_link in block._of_link.items():
        totals = torch.stack([of_link[links].sum() for links in thinned.links])
        of_node[name] = block._of_node[name].index_copy(0, thinned.pair.ends[0], totals)
        of_ends[f"{name}: total"] = np.log1p(10 * totals.cpu().numpy()) / 2
        of_ends[f"{name}: mean"] = totals.cpu().numpy() / degrees
    return Changed(thinned.columns(block, _of_node=of_node), of_ends)


def repeats(block: _OwnLink, thinned: Thinned) -> Changed:
    """As `strengths`. A link between the two ends may also go while its reverse stays."""
    removed = thinned.whole.links.ends[thinned.ids]
    own = removed[np.isin(removed, thinned.ends).all(axis=1)]
    table = block._table
    if len(own) and len(thinned.pair.linked_rows):
        ((source, target),) = own
        table = table.clone()
        table[thinned.pair.own_links, int(source > target)] = 0
    return strengths(with_tables(block, _table=table), thinned)


@once_per_graph
def _ticks(graph: PreparedGraph) -> tuple[np.ndarray, np.ndarray]:
    """The link of each occurrence, and its time as `Activity` counts it."""
    return occurrences(graph.links).link, ((1 - recency.ages(graph.links)) * _TICKS).astype(np.int64)


def activity(block: Activity, thinned: Thinned) -> Changed:
    """List the occurrences that each end has left."""
    links = thinned.whole.links
    link_of_occurrence, ticks = _ticks(thinned.whole)
    spans = []
    keys = []
    for number, end in enumerate(thinned.ends[:, None]):
        ids = np.setdiff1d(links_on(links, steps_from(links, end)), thinned.ids)
        bounds = link_of_occurrence.searchsorted(np.stack([ids, ids + 1], axis=1))
        own_ticks = np.sort(np.concatenate([ticks[:0], *(ticks[first:stop] for first, stop in bounds)]))
        spans.append(own_ticks[[0, -1]] if len(own_ticks) else (_TICKS, _TICKS))
        keys.append(3 * _TICKS * number + own_ticks)
    tensor = thinned.graph.tensor
    return Changed(
        thinned.columns_alone(block, _spans=tensor(np.array(spans).T), _keys=tensor(np.concatenate(keys))), {}
    )
