"""What a caller passes to a predictor, checked and turned into node numbers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError
from dgl_slr.evaluation.splits import Holdout
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.kind import NODE_ARRAYS
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import link_numbers
from dgl_slr.predictors import storage

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")


@dataclass
class Data:
    """A graph and its node features, in node numbers: what a method fits on and scores against.

    Attributes
    ----------
    links : Links
        The graph.
    features : scipy.sparse.csr_array [nodes, d], optional
        None if there are none, or if the method does not read them.
    fitted_rows : ndarray [nodes], optional
        For a method that `learns_nodes`, on another graph than the fitted one: each node's number in the fitted
        graph, or -1 for a new node.
    num_unlinked : int, default 0
        How many of the last nodes only a table of features names. A fit never sees those; see `unlinked.py`.

    Examples
    --------
    >>> data = Data(Links(3, np.array([[0, 1], [1, 2]])))
    >>> Data.from_arrays(3, data.arrays()) == data
    True
    """

    links: Links
    features: sp.csr_array | None = None
    fitted_rows: np.ndarray | None = None
    num_unlinked: int = 0

    @property
    def linked(self) -> Data:
        """The same without the unlinked nodes."""
        return self._linked if self.num_unlinked else self

    @cached_property
    def _linked(self) -> Data:
        size = self.links.num_nodes - self.num_unlinked
        of_nodes = {name: array[:size] for name, array in self.links.arrays().items() if name in NODE_ARRAYS}
        return Data(
            self.links.replace(num_nodes=size, **of_nodes),
            None if self.features is None else self.features[:size],
            None if self.fitted_rows is None else self.fitted_rows[:size],
        )

    def beside(self, linked: Data) -> Data:
        """A copy whose `linked` is this very object, which must equal it. Work that is kept for that is then shared."""
        data = replace(self)
        data._linked = linked
        return data

    def arrays(self) -> storage.Arrays:
        """The links and features, for a file."""
        arrays = storage.prefixed("links", self.links.arrays())
        if self.features is not None:
            parts = {name: np.asarray(getattr(self.features, name)) for name in _SPARSE_PARTS}
            arrays |= storage.prefixed("features", parts)
        return arrays

    @classmethod
    def from_arrays(cls, num_nodes: int, arrays: storage.Arrays) -> Data:
        """The inverse of `arrays`. It checks the bounds, which the kernels do not."""
        links = Links(num_nodes, **storage.section(arrays, "links"))  # type: ignore[arg-type]
        if links.ends.min() < 0 or links.ends.max() >= num_nodes:
            raise ValueError("a link leads to a node that does not exist")
        _check_relations(links)
        _check_occurrences(links)
        parts = storage.section(arrays, "features")
        if not parts:
            return cls(links)
        features = sp.csr_array((parts["data"], parts["indices"], parts["indptr"]), shape=tuple(parts["shape"]))
        features.check_format()
        return cls(links, features)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Data) or self.links.num_nodes != other.links.num_nodes:
            return False
        if self.num_unlinked != other.num_unlinked:
            return False
        mine = self.arrays() | {"fitted_rows": self.fitted_rows}
        theirs = other.arrays() | {"fitted_rows": other.fitted_rows}
        return mine.keys() == theirs.keys() and all(np.array_equal(mine[name], theirs[name]) for name in mine)  # type: ignore[arg-type]


def _check_relations(links: Links) -> None:
    if links.relation is None:
        return
    if len(links.relation) != len(links) or links.relation.min() < 0 or links.relation.max() >= links.num_relations:
        raise ValueError("a link has a relation that does not exist")
    if not links.could_link(links.triples).all():
        raise ValueError("a link joins nodes that its relation cannot join")


def _check_occurrences(links: Links) -> None:
    if links.count is None:
        return
    lengths = {len(values) for values in (links.occurrence_time, links.occurrence_weight) if values is not None}
    if len(links.count) != len(links) or links.count.min() < 1 or lengths - {links.count.sum()}:
        raise ValueError("the occurrences do not fit the links")


def distinct_nodes(network: Network, ids: Any, both_sides: bool = False, side: int = 0) -> np.ndarray:
    """The node numbers of one id or of a list of ids, each once and in the order given.

    An id that the two sides of a bipartite graph share stands for the node of that `side`, or with `both_sides` for
    both nodes. In a graph with several node types, `side` is the type of a plain id, or -1.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> distinct_nodes(slr.as_network([("a", "b"), ("b", "c")]), ["c", "a", "c"])
    array([2, 0])
    """
    index = id_index([ids] if _is_one_id(network, ids) else ids)
    if not network.reuses_ids:
        return pd.unique(network.node_numbers(index, side))
    is_on_that_side = network.find_nodes(index, side) >= 0
    numbers = network.node_numbers(index, side=np.where(is_on_that_side, side, 1 - side))
    if both_sides:
        numbers = np.concatenate([numbers, network.find_nodes(index, 1 - side)])
    return pd.unique(numbers[numbers >= 0])


def _is_one_id(network: Network, ids: Any) -> bool:
    if isinstance(ids, tuple):  # A tuple is a list of ids unless a node has it as its id.
        is_typed = len(ids) == 2 and ids[0] in network.node_types
        return is_typed or network.find_nodes([ids])[0] >= 0
    return isinstance(ids, (str, bytes)) or not isinstance(ids, Iterable) or getattr(ids, "ndim", 1) == 0


def held_out(network: Network, val: Any) -> Holdout | None:
    """The `val` of `fit` in node numbers, with each link once, or None if it holds no link."""
    if isinstance(val, Holdout):
        pos = link_numbers(network, val.pos)
        neg = link_numbers(network, val.neg)
    else:
        pos = link_numbers(network, val)
        neg = pos[:0]
    known = pos[network.links.find(pos) >= 0]
    if len(known) and not network.links.kind.repeating:
        pair = tuple(network.pair_labels(known)[0].tolist())
        raise InputError(f"the validation link {pair} is also in the graph; validation links must be held out")
    return new_in(network.links, Holdout(pos, neg))


def new_in(links: Links, val: Holdout | None) -> Holdout | None:
    """`val` with only the distinct links that are candidates in `links`, or None if there are none."""
    if val is None:
        return None
    if links.relation is None:
        val = Holdout(np.ascontiguousarray(val.pos[:, :2]), np.ascontiguousarray(val.neg[:, :2]))
    pos = links.distinct(val.pos[links.is_candidate(val.pos)])
    return Holdout(pos, val.neg) if len(pos) else None
