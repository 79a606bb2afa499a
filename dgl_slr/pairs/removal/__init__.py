"""What the inputs of one pair and of its two ends become without a few links, short of preparing the graph again.

The work on the whole graph is held as it is. Each block gives its columns in one of three ways:

- By default it keeps its tables, and reads them over the graph without the links. A new block needs nothing more.
- A function in `_OWN_WAYS` first works out the two ends' rows of those tables again.
- A block in `_REBUILT_NEARBY` is built again, on a small graph of the links near the pair.

Only the change of a column is used, so a constant error of the second and the third way cancels.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from dgl_slr.graph.vicinity import LocalGraph, neighbors_of
from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns
from dgl_slr.pairs.blocks.cover import DoubleCover
from dgl_slr.pairs.encoder import PairEncoder, _merged
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.removal import structure, values, vectors
from dgl_slr.pairs.removal.thinned import Changed, Thinned, two_nodes

_REBUILT_NEARBY = ("directions", "features")


class Remainder(NamedTuple):
    """A pair in the graph without some links."""

    pair: Pairs  # Its links keep their ids in the whole graph.
    columns: Columns  # The pair's inputs, each [1].
    end_columns: NodeColumns  # Those inputs of its ends that can change, each [2].


class Removals:
    """Encodes one pair again and again, each time without some links.

    Parameters
    ----------
    encoder : PairEncoder
        The whole graph.
    ends : ndarray [2]
        The pair.

    Examples
    --------
    >>> from dgl_slr.graph.links import Links
    >>> square = PairEncoder(Links(4, np.array([[0, 1], [1, 2], [2, 3], [3, 0]])))
    >>> Removals(square, np.array([0, 2])).without(np.array([0, 3])).columns["any common neighbour"]
    tensor([0.])
    """

    def __init__(self, encoder: PairEncoder, ends: np.ndarray) -> None:
        self._graph = encoder.graph
        self._ends = ends
        self._alone = two_nodes(encoder.graph, ends)
        self._held = [block for name, block in encoder.blocks.items() if name not in _REBUILT_NEARBY]
        self._rebuilt = [type(block) for name, block in encoder.blocks.items() if name in _REBUILT_NEARBY]
        if self._rebuilt:
            links = encoder.links
            common_neighbors = np.intersect1d(neighbors_of(links, ends[0]), neighbors_of(links, ends[1]))
            self._local = LocalGraph(links, np.concatenate([ends, common_neighbors]))

    def without(self, ids: np.ndarray) -> Remainder:
        """The pair without the links that have these ids."""
        thinned = Thinned(self._graph, self._ends, ids, self._alone)
        parts = [_changed(block, thinned) for block in self._held]
        if self._rebuilt:
            parts += self._rebuilt_nearby(ids)
        of_pair, of_ends = zip(*parts, strict=True)
        return Remainder(thinned.pair, _merged(of_pair), _merged(of_ends))

    def _rebuilt_nearby(self, ids: np.ndarray) -> list[Changed]:
        whole = self._graph
        features = None if whole.features is None else whole.features[self._local.nodes]
        local = PreparedGraph(self._local.without(ids), features, settings=whole.settings, device=whole.device)
        pair = local.pairs(np.array([[0, 1]]))
        parts = []
        for block in (block_class(local) for block_class in self._rebuilt):
            of_ends = {name: column[:2] for name, column in block.of_nodes().items()}
            parts.append(Changed(block.of_pairs(pair), of_ends))
        return parts


def _changed(block: Block, thinned: Thinned) -> Changed:
    if block.name in _OWN_WAYS:
        return _OWN_WAYS[block.name](block, thinned)
    return Changed(thinned.columns(block), {})


def _double_cover(block: DoubleCover, thinned: Thinned) -> Changed:
    """The cover has a link for each directed link, with the same id."""
    cover = Thinned(block._cover, thinned.ends + block._shift.cpu().numpy(), thinned.ids)
    columns = _merged(_changed(inner, cover).of_pair for inner in block._blocks)
    return Changed({f"as sender and receiver: {name}": column for name, column in columns.items()}, {})


_OWN_WAYS: dict[str, Callable[[Any, Thinned], Changed]] = {
    "surroundings": structure.surroundings,
    "walks": structure.walks,
    "votes": structure.votes,
    "regression": structure.regression,
    "double cover": _double_cover,
    "weights": values.strengths,
    "times": values.strengths,
    "repeats": values.repeats,
    "recent repeats": values.repeats,
    "activity": values.activity,
    "bands": vectors.bands,
    "factors": vectors.factors,
    "latest links": vectors.latest_links,
    "profiles": vectors.profiles,
}
