"""What one end of a pair was doing at the time of the other end's latest link.

A user who was last seen years ago goes on from there: with the films of those days, not with today's.
"""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

from dgl_slr.graph import recency
from dgl_slr.graph.kind import GraphKind
from dgl_slr.graph.occurrences import occurrences
from dgl_slr.pairs.blocks.base import Block, Columns, by_role, signed_log
from dgl_slr.pairs.prepared import Pairs, PreparedGraph

_WINDOWS = (0.01, 0.05, 0.2)  # As shares of the graph's history.
_TICKS = 2**30  # The whole history is this long, so that a node and a time make one integer.


class Activity(Block):
    """Each end is the one who asks in turn. Its *present* is the time of its latest link."""

    name = "activity"
    needs_training = True

    @staticmethod
    def applies_to(kind: GraphKind, has_features: bool) -> bool:
        return kind.timed

    def __init__(self, graph: PreparedGraph) -> None:
        super().__init__(graph)
        links = graph.links
        nodes = links.ends[occurrences(links).link].ravel()
        ticks = ((1 - recency.ages(links)) * _TICKS).astype(np.int64).repeat(2)
        # A node without links is new, so it begins and ends now.
        first = np.full(links.num_nodes, _TICKS)
        last = np.where(links.degree > 0, 0, _TICKS)
        np.minimum.at(first, nodes, ticks)
        np.maximum.at(last, nodes, ticks)
        self._spans = graph.tensor(np.stack([first, last]))
        # Each node has room for three histories, so that no window reaches into the next node's.
        self._keys = graph.tensor(np.sort(3 * _TICKS * nodes + ticks))
        widths = (np.array(_WINDOWS) * _TICKS).astype(np.int64)
        self._bounds = graph.tensor(np.concatenate([[0], -widths, widths]))

    def of_pairs(self, pairs: Pairs) -> Columns:
        first, last = pairs.at_ends(self._spans)
        of_ends = self._counts(pairs.ends.T.flip(0), last)
        of_ends["time since the other's first link"] = signed_log(200 / _TICKS * (last - first.flip(0)).float())
        of_ends["time since the other's latest link"] = signed_log(200 / _TICKS * (last - last.flip(0)).float())
        return by_role(pairs, of_ends, order=last)

    def _counts(self, other: Tensor, present: Tensor) -> dict[str, Tensor]:
        """How often the `other` end [2, pairs] was linked in each window before and after an end's `present`."""
        wanted = (3 * _TICKS * other + present)[:, :, None] + self._bounds
        places = torch.searchsorted(self._keys, wanted.contiguous(), right=True).permute(2, 0, 1)
        counts = self.graph.backend.log_((places[1:] - places[0]).abs_().float().contiguous().add_(1))
        names = [
            f"the other's links {when} its latest ({share:.0%})" for when in ("before", "after") for share in _WINDOWS
        ]
        return dict(zip(names, counts / 2, strict=True))
