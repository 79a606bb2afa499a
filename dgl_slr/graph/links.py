"""The simple graph that every algorithm here works on, as flat arrays of node numbers."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.adjacency import Adjacency
from dgl_slr.graph.keys import first_edges, pair_keys
from dgl_slr.graph.kind import LINK_ARRAYS, OCCURRENCE_ARRAYS, PROPERTIES, GraphKind
from dgl_slr.graph.triples import count_typed_pairs, have_their_types, merged_arrays, with_relation

MAX_SIZE = 10**9  # The kernels number the nodes, and the two ends of every link, in 32 bits.
_MOST_HASHED_LINKS = 2**20  # A larger graph is searched in its rows, since a hash table takes 40 bytes a link.
_MAX_KEY = 2**63
# The keywords of `Links` that describe its relations, and stay as they are whichever links are chosen.
_OF_RELATIONS = ("num_relations", "node_type", "relation_types")


def _positions_of_runs(lengths: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The positions, in an array that is made of runs of these lengths, of all entries of the chosen runs."""
    old_ends = lengths.cumsum()[chosen]
    new_ends = lengths[chosen].cumsum()
    shift = (old_ends - new_ends).repeat(lengths[chosen])
    return np.arange(len(shift)) + shift


class Links(Adjacency):
    """The links of a graph without loops.

    Derived arrays, such as `degree` and `csr`, are built on first use and then kept. Do not change any array in place.

    Parameters
    ----------
    num_nodes : int
        The nodes are numbered from 0 to `num_nodes - 1`.
    ends : ndarray [links, 2]
        The two nodes of each link. Each link stands once, and its row number is its *link id*.
    directed : bool, default False
        Whether (u, v) and (v, u) are two links. `degree`, `csr` and all that follows from them still describe the
        `undirected` graph.
    side : ndarray [nodes] of bool, optional
        For a bipartite graph, True at the nodes of the second side.
    weight : ndarray [links], optional
        The weight of each link.
    time : ndarray [links], optional
        The time of each link. With repeats, that of its first occurrence.
    relation : ndarray [links] of int, optional
        The relation of each link. A link is then a triple, and a pair stands once for each of its relations. The
        methods that take pairs [n, 2] take rows [n, 3] of (source, target, relation) instead. `degree`, `csr` and all
        that follows from them describe the `undirected` graph.
    num_relations : int, optional
        The relations are numbered from 0 to `num_relations - 1`. By default the last is the highest in `relation`.
    node_type : ndarray [nodes] of int, optional
        In a directed graph with relations, the type of each node.
    relation_types : ndarray [relations, 2] of int, optional
        With `node_type`, the types of each relation's sources and targets.
    count : ndarray [links] of int, optional
        In a graph with repeats, how often each link occurred. `graph/occurrences.py` builds and cuts such graphs.
    occurrence_time, occurrence_weight : ndarray [occurrences], optional
        With `count`, and with `time` or `weight`, the values of all occurrences: link after link, each link's earliest
        first. A link's weight is the sum of its occurrences'. By default a link's occurrences are all alike.

    Examples
    --------
    >>> links = Links(4, np.array([[0, 1], [1, 2], [1, 3]]), weight=np.array([0.5, 1.0, 2.0]))
    >>> len(links), links.degree
    (3, array([1, 3, 1, 1]))
    >>> links.find(np.array([[2, 1], [0, 3]]))
    array([ 1, -1])
    >>> links[np.array([0, 2])].weight
    array([0.5, 2. ])
    """

    def __init__(
        self,
        num_nodes: int,
        ends: np.ndarray,
        *,
        directed: bool = False,
        side: np.ndarray | None = None,
        weight: np.ndarray | None = None,
        time: np.ndarray | None = None,
        relation: np.ndarray | None = None,
        num_relations: int | None = None,
        node_type: np.ndarray | None = None,
        relation_types: np.ndarray | None = None,
        count: np.ndarray | None = None,
        occurrence_time: np.ndarray | None = None,
        occurrence_weight: np.ndarray | None = None,
    ) -> None:
        self.num_nodes = int(num_nodes)
        self.ends = np.ascontiguousarray(ends, dtype=np.int64).reshape(-1, 2)
        if max(self.num_nodes, len(self.ends)) > MAX_SIZE:
            raise InputError(f"a graph can have at most {MAX_SIZE:,} nodes and as many links")
        self.directed = bool(directed)
        self.side = side
        self.weight = weight
        self.time = time
        self.relation = relation
        self.num_relations = 0
        if relation is not None:
            self.num_relations = int(relation.max(initial=-1) + 1 if num_relations is None else num_relations)
        if self.num_nodes**2 * self.num_relations >= _MAX_KEY:
            raise InputError(f"{self.num_relations:,} relations are too many for a graph of {self.num_nodes:,} nodes")
        self.node_type = node_type
        self.relation_types = relation_types
        self.count = count
        self.occurrence_time = None
        self.occurrence_weight = None
        if count is not None and time is not None:
            self.occurrence_time = time.repeat(count) if occurrence_time is None else occurrence_time
        if count is not None and weight is not None:
            self.occurrence_weight = (weight / count).repeat(count) if occurrence_weight is None else occurrence_weight

    def __len__(self) -> int:
        return len(self.ends)

    # What kind of graph this is.

    @property
    def kind(self) -> GraphKind:
        """Which properties the graph has beyond plain links."""
        held = self._properties()
        return GraphKind(**{item.adjective: item.attribute in held for item in PROPERTIES})

    def arrays(self) -> dict[str, Any]:
        """Return all that defines the graph, apart from its number of nodes, as arrays.

        Returns
        -------
        dict of str to ndarray
            `ends`, and each property that the graph has. `Links(num_nodes, **arrays)` is the same graph.

        Examples
        --------
        >>> Links(2, np.array([[0, 1]]), directed=True).arrays()
        {'ends': array([[0, 1]]), 'directed': array(True)}
        """
        properties = {name: np.asarray(value) for name, value in self._properties().items()}
        return {"ends": self.ends} | properties

    def _properties(self) -> dict[str, Any]:
        """The constructor's keywords for the properties that this graph has."""
        values = {item.attribute: getattr(self, item.attribute) for item in PROPERTIES}
        values |= {name: getattr(self, name) for name in OCCURRENCE_ARRAYS}
        if self.relation is not None:
            values |= {name: getattr(self, name) for name in _OF_RELATIONS}
        return {name: value for name, value in values.items() if value is not None and value is not False}

    @cached_property
    def triples(self) -> np.ndarray:
        """The links of a graph with relations, as rows [links, 3] of (source, target, relation) in int64."""
        assert self.relation is not None
        return with_relation(self.ends, self.relation)

    @property
    def tuples(self) -> np.ndarray:
        """The links as `find` takes them: the `triples` of a graph with relations, and otherwise the `ends`."""
        return self.ends if self.relation is None else self.triples

    # Graphs on the same nodes.

    def __getitem__(self, rows: np.ndarray) -> Links:
        """Keep only the links that an array of link ids, or a mask, chooses. Their values follow them."""
        properties = self._properties()
        for name in LINK_ARRAYS:
            if name in properties:
                properties[name] = properties[name][rows]
        if self.count is not None:
            positions = _positions_of_runs(self.count, rows)
            properties |= {name: properties[name][positions] for name in OCCURRENCE_ARRAYS if name in properties}
        return Links(self.num_nodes, self.ends[rows], **properties)

    def replace(self, **changes: Any) -> Links:
        """Make the same graph with some of the constructor's arguments changed. None takes a property away.

        Examples
        --------
        >>> print(Links(2, np.array([[0, 1]]), directed=True, time=np.array([7.0])).replace(time=None).kind)
        directed
        """
        arguments: dict[str, Any] = {"num_nodes": self.num_nodes, "ends": self.ends}
        return Links(**arguments | self._properties() | changes)

    def without(self, ids: np.ndarray) -> Links:
        """Remove some links.

        Parameters
        ----------
        ids : ndarray [n]
            The ids of the links to remove.

        Returns
        -------
        Links
            The same nodes with all other links, in their order.

        Examples
        --------
        >>> Links(3, np.array([[0, 1], [1, 2]])).without(np.array([0])).ends
        array([[1, 2]])
        """
        kept_ids = np.delete(np.arange(len(self)), ids)
        return self[kept_ids]

    def plus(self, pairs: np.ndarray) -> Links:
        """Add some links.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Distinct pairs that are not links yet. In a graph with repeats they may be, and then stand only once.

        Returns
        -------
        Links
            These links and then the new ones. The weights, times and repeats are dropped.

        Examples
        --------
        >>> Links(3, np.array([[0, 1]])).plus(np.array([[1, 2]])).ends.tolist()
        [[0, 1], [1, 2]]
        """
        if self.count is not None:
            pairs = pairs[self.find(pairs) < 0]
        properties = {name: value for name, value in self._properties().items() if name not in LINK_ARRAYS}
        if self.relation is not None:
            properties["relation"] = np.concatenate([self.relation, pairs[:, 2]])
        return Links(self.num_nodes, np.concatenate([self.ends, pairs[:, :2]]), **properties)

    @property
    def undirected(self) -> Links:
        """The graph itself if it has neither directions nor relations, and otherwise one plain link for each pair."""
        # Caching `self` would make a reference cycle, and delay freeing the arrays.
        return self._merged if self.directed or self.relation is not None else self

    @cached_property
    def _merged(self) -> Links:
        return Links(self.num_nodes, self.ends[first_edges(self.ends, self.num_nodes)], side=self.side)

    @property
    def without_relations(self) -> Links:
        """The graph itself if it has no relations, and otherwise with each pair's triples merged into one link."""
        return self if self.relation is None else self._merged_relations

    @cached_property
    def _merged_relations(self) -> Links:
        from dgl_slr.graph.occurrences import as_log, merge_log  # That file builds on this one.

        if self.count is None:
            return Links(self.num_nodes, **merged_arrays(self))
        log = as_log(self).replace(relation=None, node_type=None, relation_types=None)
        return merge_log(log, repeats=True).links

    # Sizes.

    @property
    def num_pairs(self) -> int:
        """The number of pairs, or with relations of triples, that could be links, whether or not they are."""
        if self.node_type is not None:
            return int(count_typed_pairs(self).sum())
        num_relations = max(self.num_relations, 1)
        if self.side is not None:
            second_side_size = int(self.side.sum())
            return (self.num_nodes - second_side_size) * second_side_size * num_relations
        ordered_pairs = self.num_nodes * (self.num_nodes - 1) * num_relations
        return ordered_pairs if self.directed else ordered_pairs // 2

    @property
    def num_non_links(self) -> int:
        """The number of pairs that could be links but are not."""
        return self.num_pairs - len(self)

    @property
    def num_candidates(self) -> int:
        """The number of pairs for which `is_candidate` holds."""
        return self.num_non_links if self.count is None else self.num_pairs

    # Questions about pairs of node numbers.

    def keys(self, pairs: np.ndarray) -> np.ndarray:
        """Give each pair an integer that it shares only with pairs that would be the same link.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers.

        Returns
        -------
        ndarray [n] of int64

        Examples
        --------
        >>> Links(10, np.array([[0, 1]])).keys(np.array([[2, 7], [7, 2]]))
        array([27, 27])
        """
        if self.relation is None:
            return pair_keys(pairs, self.num_nodes, self.directed)
        return pair_keys(pairs[:, :2], self.num_nodes, self.directed) * self.num_relations + pairs[:, 2]

    def distinct(self, pairs: np.ndarray) -> np.ndarray:
        """Keep the first of each group of `pairs` [n, 2] that would be one link.

        Examples
        --------
        >>> Links(10, np.array([[0, 1]])).distinct(np.array([[2, 7], [7, 2], [2, 3]])).tolist()
        [[2, 7], [2, 3]]
        """
        return pairs[~pd.Index(self.keys(pairs)).duplicated()]

    def oriented(self, pairs: np.ndarray) -> np.ndarray:
        """Turn the pairs of a bipartite graph so that the node of the first side comes first.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers. In a graph without sides they are returned as they are.

        Returns
        -------
        ndarray [n, 2]

        Examples
        --------
        >>> links = Links(3, np.array([[0, 2]]), side=np.array([False, False, True]))
        >>> links.oriented(np.array([[2, 1]]))
        array([[1, 2]])
        """
        if self.side is None:
            return pairs
        starts_on_second_side = self.side[pairs[:, :1]]
        turned = pairs[:, ::-1] if pairs.shape[1] == 2 else pairs[:, [1, 0, 2]]
        return np.where(starts_on_second_side, turned, pairs)

    def find(self, pairs: np.ndarray) -> np.ndarray:
        """Look pairs up among the links.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers. The order within a pair matters only in a directed graph.

        Returns
        -------
        ndarray [n]
            The link id of each pair, or -1 for a pair that is not a link.

        Examples
        --------
        >>> Links(3, np.array([[0, 1], [1, 2]])).find(np.array([[2, 1], [0, 2]]))
        array([ 1, -1])
        """
        if len(self) > _MOST_HASHED_LINKS and self.undirected is self:
            return self._find_by_search(pairs)
        return self._key_index.get_indexer(self.keys(pairs))

    @cached_property
    def _key_index(self) -> pd.Index:
        """A hash table from the key of each link to its id."""
        return pd.Index(self.keys(self.tuples))

    def is_new(self, pairs: np.ndarray) -> np.ndarray:
        """Tell which pairs could be links but are not.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers.

        Returns
        -------
        ndarray [n] of bool

        Examples
        --------
        >>> Links(3, np.array([[0, 1]])).is_new(np.array([[0, 1], [0, 2], [2, 2]]))
        array([False, True, False])
        """
        return (self.find(pairs) < 0) & self.could_link(pairs)

    def is_candidate(self, pairs: np.ndarray) -> np.ndarray:
        """Tell which pairs can be suggested: those that `is_new` accepts, and in a graph with repeats the links too.

        Examples
        --------
        >>> Links(3, np.array([[0, 1]]), count=np.array([4])).is_candidate(np.array([[0, 1], [0, 2], [2, 2]]))
        array([ True, True, False])
        """
        return self.is_new(pairs) if self.count is None else self.could_link(pairs)

    def could_link(self, pairs: np.ndarray) -> np.ndarray:
        """Tell which pairs hold two different nodes, one of each side or of the types that the relation joins.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers.

        Returns
        -------
        ndarray [n] of bool

        Examples
        --------
        >>> links = Links(3, np.array([[0, 2]]), side=np.array([False, False, True]))
        >>> links.could_link(np.array([[0, 1], [1, 2]]))
        array([False, True])
        """
        if self.node_type is not None:
            return (pairs[:, 0] != pairs[:, 1]) & have_their_types(self, pairs)
        if self.side is None:
            return pairs[:, 0] != pairs[:, 1]
        sides = self.side[pairs[:, :2]]
        return sides[:, 0] != sides[:, 1]

    def checked_pairs(self, pairs: Any) -> np.ndarray:
        """Check a caller's pairs of node numbers before they reach a kernel, since kernels do not check bounds.

        Parameters
        ----------
        pairs : Tensor, ndarray or list [n, 2]
            Node numbers, on any device.

        Returns
        -------
        ndarray [n, 2] of int64
            The same pairs, contiguous in memory.

        Raises
        ------
        InputError
            If the shape or the type is wrong, or a node is not in the graph.

        Examples
        --------
        >>> Links(3, np.array([[0, 1]])).checked_pairs([(0, 2)])
        array([[0, 2]])
        """
        if hasattr(pairs, "cpu"):
            pairs = pairs.cpu()
        array = np.asarray(pairs)

        is_integer_pairs = array.ndim == 2 and array.shape[1] == 2 and array.dtype.kind in "iu"
        if array.size and array.dtype.kind in "OU":
            raise InputError("pairs must hold node numbers. To convert your own ids, call network.pair_numbers(pairs)")
        if array.size and not is_integer_pairs:
            raise InputError(f"pairs must be integers of shape [n, 2], got {array.dtype} of shape {list(array.shape)}")
        outside = array[(array < 0) | (array >= self.num_nodes)]
        if len(outside):
            raise InputError(f"pairs hold the node {outside[0]}, but the graph's nodes are 0 to {self.num_nodes - 1}")
        return np.ascontiguousarray(array, np.int64).reshape(-1, 2)
