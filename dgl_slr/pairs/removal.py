"""What the inputs of one pair and of its two ends become without a few links, short of preparing the graph again.

The work on the whole graph is held as it is. Each block gives its columns in one of three ways:

- By default it keeps its tables, and reads them over the graph without the links.
- Walks and votes are worked out again for the two ends, and so are the ends' surroundings.
- A block that reads only the links near the pair is built again, on a small graph of just those.

Only the change of a column is used, so a constant error of the second and the third way cancels.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch

from dgl_slr.graph.links import Links
from dgl_slr.graph.vicinity import LocalGraph, neighbors_of
from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns
from dgl_slr.pairs.blocks.votes import NUM_MATCHES, _closest
from dgl_slr.pairs.encoder import PairEncoder, _merged
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.primitives import compiled
from dgl_slr.pairs.primitives.rows import SparseRows

_REBUILT_NEARBY = ("directions", "weights", "times", "features")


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
        self._held = [block for name, block in encoder.blocks.items() if name not in _REBUILT_NEARBY]
        self._rebuilt = [type(block) for name, block in encoder.blocks.items() if name in _REBUILT_NEARBY]
        if self._rebuilt:
            links = encoder.links
            common_neighbors = np.intersect1d(*(neighbors_of(links, end) for end in ends))
            self._local = LocalGraph(links, np.concatenate([ends, common_neighbors]))

    def without(self, ids: np.ndarray) -> Remainder:
        """The pair without the links that have these ids."""
        pair = _graph_without(self._graph, ids).pairs(self._ends[None])
        parts = [_held_columns(block, pair, ids) for block in self._held]
        if self._rebuilt:
            parts += self._rebuilt_columns(ids)
        return Remainder(pair, _merged(part[0] for part in parts), _merged(part[1] for part in parts))

    def _rebuilt_columns(self, ids: np.ndarray) -> list[tuple[Columns, NodeColumns]]:
        whole = self._graph
        features = None if whole.features is None else whole.features[self._local.nodes]
        local = PreparedGraph(self._local.without(ids), features, settings=whole.settings, device=whole.device)
        pair = local.pairs(np.array([[0, 1]]))
        blocks = [block(local) for block in self._rebuilt]
        return [(block.of_pairs(pair), _rows(block.of_nodes(), slice(2))) for block in blocks]


def _graph_without(graph: PreparedGraph, ids: np.ndarray) -> PreparedGraph:
    """A copy whose rows and degrees lack these links. Two nodes stay neighbours if a link the other way remains."""
    links = graph.links
    removed = links.ends[ids]
    if links.directed:
        reverse_ids = links.find(removed[:, ::-1])
        removed = removed[(reverse_ids < 0) | np.isin(reverse_ids, ids)]
    both_ways = np.concatenate([removed, removed[:, ::-1]])
    places = np.unique(graph.backend.find(graph.adjacency, graph.tensor(both_ways)).cpu().numpy())

    start, neighbor, link = graph.undirected.csr
    start = start - np.searchsorted(places, start)
    thinned = copy.copy(graph)
    thinned.adjacency = graph.sparse_rows(start, np.delete(neighbor, places), is_sorted=True)
    thinned.link_at = graph.tensor(np.delete(link, places))
    thinned.degree = graph.floats(np.diff(start))
    thinned.inverse_root = thinned.degree.clamp(min=1).rsqrt()
    return thinned


def _held_columns(block: Block, pair: Pairs, ids: np.ndarray) -> tuple[Columns, NodeColumns]:
    """The columns of the pair and of its ends, from a copy of the block that reads the pair's thinned graph."""
    block = copy.copy(block)
    block.graph = pair.graph
    if block.name in _OWN_WAYS:
        return _OWN_WAYS[block.name](block, pair, ids)
    return block.of_pairs(pair), {}


def _surroundings(block: Any, pair: Pairs, ids: np.ndarray) -> tuple[Columns, NodeColumns]:
    graph = pair.graph
    rows = _on_host(graph.adjacency)
    start, neighbor = rows.arrays
    component = graph.undirected.component
    of_ends = []
    for end in pair.ends[0].tolist():
        others = neighbor[start[end] : start[end + 1]].astype(np.int64)
        degree = len(others)
        their_degrees = start[others + 1] - start[others]
        own_links = torch.from_numpy(np.stack([np.full(degree, end), others], axis=1))
        triangles = len(compiled.intersect(rows, rows, own_links).owner) / 2
        # The h-index of the neighbours' degrees bounds the core number, and stands in for it.
        h_index = (np.sort(their_degrees)[::-1] > np.arange(degree)).sum()
        component_size = np.count_nonzero(component == component[end]) if degree else 1
        share = 1 / max(degree, 1)
        columns = {
            "degree": np.log1p(degree),
            "has no link": degree == 0,
            "has one link": degree == 1,
            "clustering": 2 * triangles / max(degree * (degree - 1), 1),
            "triangles": np.log1p(triangles) / 2,
            "core number": np.log1p(h_index),
            "neighbours' log degree": np.log1p(their_degrees).sum() * share,
            "return after 2 steps": (1 / their_degrees).sum() * share,
            "neighbours' degree": np.log1p(their_degrees.sum() * share),
            "component size": np.log(component_size) / 4,
            "share of its component": 1 / component_size,
        }
        of_ends.append(columns)
    return block.of_pairs(pair), {name: np.array([end[name] for end in of_ends], float) for name in of_ends[0]}


def _walks(block: Any, pair: Pairs, ids: np.ndarray) -> tuple[Columns, NodeColumns]:
    graph = pair.graph
    ends = pair.ends[0].cpu()
    rows = _on_host(graph.adjacency)
    # A graph of the two ends alone numbers them as the rows of their table.
    block.graph = PreparedGraph(Links(2, np.empty((0, 2))), settings=graph.settings, device=graph.device)

    def walk(hidden: torch.Tensor) -> None:
        block.table = compiled.walk_table(rows, ends, hidden, graph.settings.walk_resolution).to(graph.device)

    walk(hidden=torch.full_like(ends, -1))
    end_columns = block.of_nodes()
    if len(pair.linked_rows):
        walk(hidden=ends.flip(0))
    return block.of_pairs(block.graph.pairs(np.array([[0, 1]]))), end_columns


def _votes(block: Any, pair: Pairs, ids: np.ndarray) -> tuple[Columns, NodeColumns]:
    graph = pair.graph
    ends = np.sort(pair.ends[0].tolist())
    match = np.zeros((graph.links.num_nodes, NUM_MATCHES), np.int32)
    num_shared = np.zeros(match.shape, np.int32)
    for end in ends:
        _closest(*_on_host(graph.adjacency).arrays, end, end + 1, match, num_shared)
    is_match = num_shared[ends] > 0
    lengths = np.zeros(len(match) + 1, np.int64)
    lengths[ends + 1] = is_match.sum(axis=1)
    block._matches = graph.sparse_rows(lengths.cumsum(), match[ends][is_match])
    block._num_shared = graph.tensor(num_shared[ends][is_match])
    return block.of_pairs(pair), {}


def _double_cover(block: Any, pair: Pairs, ids: np.ndarray) -> tuple[Columns, NodeColumns]:
    # The cover has a link for each directed link, with the same id.
    covered = Pairs(_graph_without(block._cover, ids), pair.ends + block._shift)
    columns = _merged(_held_columns(inner, covered, ids)[0] for inner in block._blocks)
    return {f"as sender and receiver: {name}": values for name, values in columns.items()}, {}


_OWN_WAYS: dict[str, Callable[[Any, Pairs, np.ndarray], tuple[Columns, NodeColumns]]] = {
    "surroundings": _surroundings,
    "walks": _walks,
    "votes": _votes,
    "double cover": _double_cover,
}


def _on_host(rows: SparseRows) -> SparseRows:
    return SparseRows(rows.start.cpu(), rows.column.cpu(), rows.num_columns, rows.is_sorted)


def _rows(columns: NodeColumns, rows: slice) -> NodeColumns:
    return {name: values[rows] for name, values in columns.items()}
