"""One pair in a prepared graph that lacks a few of its links."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from torch import Tensor

from dgl_slr.graph.links import Links
from dgl_slr.pairs.blocks.base import Block, Columns, NodeColumns
from dgl_slr.pairs.prepared import Pairs, PreparedGraph
from dgl_slr.pairs.primitives.rows import SparseRows

B = TypeVar("B", bound=Block)


class Changed(NamedTuple):
    """The columns of one block without the links."""

    of_pair: Columns  # All of them, each [1].
    of_ends: NodeColumns  # Those that can change, each [2].


class Thinned:
    """A copy of a graph whose rows and degrees lack some links. The others keep their ids.

    Parameters
    ----------
    whole : PreparedGraph
        The graph with all its links.
    ends : ndarray [2]
        The pair.
    ids : ndarray [n]
        The links to leave out. Two nodes stay neighbours if a link in the other direction remains.
    alone : Pairs, optional
        The result of `two_nodes`, if it is at hand.

    Attributes
    ----------
    graph : PreparedGraph
        The copy. Its `links` and `undirected` are still the whole graph's.
    pair : Pairs
        The pair in the copy.
    alone : Pairs
        The pair in a graph of its two ends alone, for a block whose tables have been cut down to their rows.
    """

    def __init__(self, whole: PreparedGraph, ends: np.ndarray, ids: np.ndarray, alone: Pairs | None = None) -> None:
        self.whole = whole
        self.ends = ends
        self.ids = ids
        removed = whole.links.ends[ids]
        if whole.links.directed:
            reverse_ids = whole.links.find(removed[:, ::-1])
            removed = removed[(reverse_ids < 0) | np.isin(reverse_ids, ids)]
        both_ways = whole.tensor(np.concatenate([removed, removed[:, ::-1]]))
        places = np.unique(whole.backend.find(whole.adjacency, both_ways).cpu().numpy())

        start, neighbor, link = whole.undirected.csr
        start = start - np.searchsorted(places, start)
        self.graph = copy.copy(whole)
        self.graph.adjacency = whole.sparse_rows(start, np.delete(neighbor, places), is_sorted=True)
        self.graph.link_at = whole.tensor(np.delete(link, places))
        self.graph.degree = whole.floats(np.diff(start))
        self.graph.inverse_root = self.graph.degree.clamp(min=1).rsqrt()
        self.pair = self.graph.pairs(ends[None])
        self.alone = two_nodes(whole, ends) if alone is None else alone
        self._places = [slice(start[end], start[end + 1]) for end in ends]

    @cached_property
    def host_rows(self) -> SparseRows:
        """The copy's adjacency on the CPU."""
        rows = self.graph.adjacency
        return SparseRows(rows.start.cpu(), rows.column.cpu(), rows.num_columns, is_sorted=True)

    @cached_property
    def neighbors(self) -> list[Tensor]:
        """The neighbours that each end has left."""
        return [self.graph.adjacency.column[places].long() for places in self._places]

    @cached_property
    def links(self) -> list[Tensor]:
        """The ids, in the undirected graph, of the links to those."""
        return [self.graph.link_at[places].long() for places in self._places]

    def columns(self, block: Block, **tables: Any) -> Columns:
        """A block's columns for `pair`, with some of its attributes replaced."""
        return with_tables(block, graph=self.graph, **tables).of_pairs(self.pair)

    def columns_alone(self, block: Block, **tables: Any) -> Columns:
        """A block's columns for `alone`, from tables that have a row for each end."""
        return with_tables(block, graph=self.alone.graph, **tables).of_pairs(self.alone)


def two_nodes(whole: PreparedGraph, ends: np.ndarray) -> Pairs:
    """A pair as the nodes 0 and 1 of a graph that has nothing else."""
    side = None if whole.links.side is None else whole.links.side[ends]
    links = Links(2, np.empty((0, 2)), directed=whole.links.directed, side=side)
    return PreparedGraph(links, settings=whole.settings, device=whole.device).pairs(np.array([[0, 1]]))


def with_tables(block: B, **attributes: Any) -> B:
    """A shallow copy of a block, with some of its attributes replaced."""
    block = copy.copy(block)
    for name, value in attributes.items():
        getattr(block, name)  # An attribute that the block no longer has must not go unnoticed.
        setattr(block, name, value)
    return block
