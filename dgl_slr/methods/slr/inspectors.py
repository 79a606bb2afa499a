"""Looking inside the two networks of `SLR`, on a graph that they have already passed over."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dgl_slr.nn.relations.net import RelationNet
from dgl_slr.nn.relations.readout import States
from dgl_slr.nn.slr.net import Encoded, SLRNet
from dgl_slr.predictors.inspection import Inspector


@dataclass(frozen=True)
class PairInspector(Inspector):
    """For an `SLRNet`. It ignores the relation of a triple, as the network does."""

    net: SLRNet
    encoded: Encoded

    def embed(self, pairs: np.ndarray) -> np.ndarray:
        return self.net.embed(self.encoded, pairs[:, :2]).cpu().numpy()


@dataclass(frozen=True)
class TripleInspector(Inspector):
    """For a `RelationNet`."""

    net: RelationNet
    encoded: States

    def embed(self, pairs: np.ndarray) -> np.ndarray:
        return self.net.embed(self.encoded, pairs).cpu().numpy()
