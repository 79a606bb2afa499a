"""The blocks of the encoding, one to a file. A new block is added to `BLOCKS`."""

from __future__ import annotations

from dgl_slr.graph.kind import GraphKind
from dgl_slr.pairs.blocks.activity import Activity
from dgl_slr.pairs.blocks.bands import Bands
from dgl_slr.pairs.blocks.base import Block
from dgl_slr.pairs.blocks.cover import DoubleCover
from dgl_slr.pairs.blocks.directions import Directions
from dgl_slr.pairs.blocks.factors import Factors
from dgl_slr.pairs.blocks.features import Features
from dgl_slr.pairs.blocks.latest import LatestLinks
from dgl_slr.pairs.blocks.paths import Paths
from dgl_slr.pairs.blocks.profiles import Profiles
from dgl_slr.pairs.blocks.regression import Regression
from dgl_slr.pairs.blocks.repeats import RecentRepeats, Repeats
from dgl_slr.pairs.blocks.sides import Sides
from dgl_slr.pairs.blocks.size import Size
from dgl_slr.pairs.blocks.strengths import Times, Weights
from dgl_slr.pairs.blocks.surroundings import Surroundings
from dgl_slr.pairs.blocks.votes import Votes
from dgl_slr.pairs.blocks.walks import Walks

_CLASSES = (
    *(Size, Surroundings, Paths, Walks, Votes, Bands),
    *(Sides, Directions, DoubleCover, Weights, Times, Features, Repeats, RecentRepeats),
    *(Regression, Factors, Activity, LatestLinks, Profiles),
)
BLOCKS: dict[str, type[Block]] = {block.name: block for block in _CLASSES}


def blocks_for(kind: GraphKind, has_features: bool, *, will_train: bool = False) -> tuple[str, ...]:
    """The names of all blocks that such a graph has inputs for. Those that need training count only if `will_train`."""
    return tuple(
        name
        for name, block in BLOCKS.items()
        if block.applies_to(kind, has_features) and (will_train or not block.needs_training)
    )
