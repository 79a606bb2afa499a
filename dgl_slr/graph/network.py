"""A graph together with the user's own node ids.

Three words name a node. Its *id* is what the user calls it. Its *number* is its position, from 0, and is all that the
algorithms see. Its *label* is its id, unless the two sides of a bipartite graph reuse ids; a label is then
("source", id) or ("target", id). In a graph with several node types it is ("type", id).
"""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from dgl_slr._dgl import import_dgl
from dgl_slr._errors import InputError, counted
from dgl_slr.graph.kind import LINK_ARRAYS
from dgl_slr.graph.links import Links

SIDES = ("source", "target")  # The names of a bipartite graph's sides, and of the two columns in a table of pairs.
RELATION = "relation"  # The name of the third column in a table of triples.

_MAX_NAMED_IDS = 3  # An error names this many unknown ids, and counts the others.
_MAX_SEARCHED_IDS = 1_000_000  # A suggestion looks through this many ids, so that an error comes quickly.


def id_index(ids: Iterable[Any]) -> pd.Index:
    """Put node ids of any type in a flat index, without changing them.

    Left alone, pandas would split tuples into levels and convert mixed types.

    Parameters
    ----------
    ids : iterable, ndarray, Tensor, Series or Index [n]
        Hashable ids.

    Returns
    -------
    pandas.Index [n]
        An index of integers if all ids are integers, and otherwise of objects.

    Examples
    --------
    >>> id_index([("user", 7), ("film", 7)])
    Index([('user', 7), ('film', 7)], dtype='object')
    """
    if isinstance(ids, torch.Tensor):
        ids = ids.cpu().numpy()
    if isinstance(ids, np.ndarray) and ids.ndim != 1:
        raise InputError(f"expected a flat list of node ids, got shape {list(ids.shape)}")

    # Arrays of integers and of text are the common cases, and need no loop in Python.
    if isinstance(ids, (np.ndarray, pd.Series, pd.Index)) and ids.dtype.kind in "iu":
        return pd.Index(ids)
    if isinstance(ids, (np.ndarray, pd.Index)) and pd.api.types.infer_dtype(ids, skipna=False) == "string":
        return pd.Index(ids, dtype=object, copy=True)

    items = list(ids)
    if items and isinstance(items[0], torch.Tensor):
        items = [torch.as_tensor(item).tolist() for item in items]
    index = pd.Index(items, dtype=object, tupleize_cols=False)
    if index.inferred_type == "integer":
        return index.infer_objects()
    return index


def side_labels(first: pd.Index, second: pd.Index) -> pd.Index:
    """Label the nodes of a bipartite graph.

    Parameters
    ----------
    first, second : pandas.Index
        The ids of the first side, and those of the second.

    Returns
    -------
    pandas.Index
        The labels of the first side and then of the second. If any id is on both sides, every label names its side.

    Examples
    --------
    >>> side_labels(pd.Index([1, 2]), pd.Index([3])).tolist()
    [1, 2, 3]
    >>> side_labels(pd.Index([1, 2]), pd.Index([1])).tolist()
    [('source', 1), ('source', 2), ('target', 1)]
    """
    if not first.isin(second).any():
        return id_index([*first, *second])
    first_name, second_name = SIDES
    first_labels = [(first_name, node_id) for node_id in first]
    second_labels = [(second_name, node_id) for node_id in second]
    return id_index(first_labels + second_labels)


def _text_of(label: Any) -> str:
    """A label as text, in one form whether or not its accents are stored apart from their letters."""
    return unicodedata.normalize("NFC", str(label))


class Network:
    """A graph without loops, whose nodes carry the user's ids.

    Get one from `read_graph`, `as_network` or `datasets.load`. Predictors take and return the ids. The DGLGraph in
    `graph` and the arrays in `links` use node numbers, from 0, and the methods here translate between the two.

    Parameters
    ----------
    links : Links
        The structure, in node numbers.
    labels : pandas.Index [nodes], optional
        The id of each node. By default, a node's id is its number.
    relations : pandas.Index [relations], optional
        The name of each relation, if the links have any. By default, a relation's name is its number.
    node_types : tuple of str, optional
        The name of each node type of a heterograph.

    Attributes
    ----------
    links : Links
        The structure, in node numbers. `links.ends` is an array [links, 2].
    labels : pandas.Index [nodes]
        `labels[i]` is the id of node i. Where the two sides of a bipartite graph reuse ids, the labels are
        ("source", id) and ("target", id), and a pair of plain ids is always a source and then a target.
    relations : pandas.Index [relations]
        `relations[i]` is the name of relation i. It is empty in a graph without relations.
    node_types : tuple of str
        The node types of a heterograph with relations. With several, each label is ("type", id).
    summary : str
        What was read, in one line.
    changes : list of str
        What reading changed or left out, such as merged rows.
    columns : dict
        The columns or attributes that values of the links, such as "weight" and "time", were read from.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> network = slr.as_network([("ann", "bob"), ("bob", "cy")])
    >>> network
    Network(3 nodes and 2 undirected links)
    >>> network.labels.tolist()
    ['ann', 'bob', 'cy']
    >>> network.graph.edges()
    (tensor([0, 1, 1, 2]), tensor([1, 2, 0, 1]))
    """

    def __init__(
        self,
        links: Links,
        labels: pd.Index | None = None,
        *,
        relations: pd.Index | None = None,
        node_types: tuple[str, ...] = (),
    ) -> None:
        self.links = links
        self.labels = pd.RangeIndex(links.num_nodes) if labels is None else labels
        self.relations = pd.RangeIndex(links.num_relations) if relations is None else relations
        self.node_types = node_types
        self.changes: list[str] = []
        self.columns: dict[str, Any] = {}
        self.summary = f"Read {self.describe()}."

    def __repr__(self) -> str:
        return f"Network({self.describe()})"

    # The graph as a whole.

    @property
    def num_nodes(self) -> int:
        """The number of nodes, with or without links."""
        return self.links.num_nodes

    @property
    def num_links(self) -> int:
        """The number of links. An undirected link counts once."""
        return len(self.links)

    def describe(self) -> str:
        """Put the size and the kind of the graph into words.

        Returns
        -------
        str
            The numbers of nodes and links. The two sides of a bipartite graph are counted apart.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "tea"), ("bob", "tea")], bipartite=True).describe()
        '2 + 1 node and 2 bipartite links'
        """
        side = self.links.side
        if side is None:
            nodes = counted(self.num_nodes, "node")
        else:
            second_side_size = side.sum()
            first_side_size = self.num_nodes - second_side_size
            nodes = f"{first_side_size:,} + {counted(second_side_size, 'node')}"
        if self.has_typed_labels:
            nodes += f" of {len(self.node_types):,} types"
        links = counted(self.num_links, f"{replace(self.links.kind, relational=False)} link")
        if self.links.kind.relational:
            links += f" of {counted(len(self.relations), 'relation')}"
        if self.links.count is not None:
            links += f" ({counted(int(self.links.count.sum()), 'occurrence')})"
        return f"{nodes} and {links}"

    def with_links(self, links: Links, labels: pd.Index) -> Network:
        """Make another network whose relations and node types have the same names.

        Parameters
        ----------
        links : Links
            Its structure, with relations and types numbered as they are here.
        labels : pandas.Index [nodes]
            The label of each of its nodes.

        Returns
        -------
        Network

        Examples
        --------
        >>> import dgl_slr as slr
        >>> network = slr.as_network([("ann", "bob"), ("bob", "cy")])
        >>> network.with_links(network.links[np.array([0])], network.labels)
        Network(3 nodes and 1 undirected link)
        """
        return Network(links, labels, relations=self.relations, node_types=self.node_types)

    @property
    def options(self) -> dict[str, Any]:
        """The options that make `read_graph` or `as_network` read another graph as this one was read."""
        options: dict[str, Any] = self.links.kind.options
        options["weight"] = options["weight"] or None  # False would also take a row of weight 0 for a link.
        options["relation"] = options["relation"] or None
        return options | self.columns

    @property
    def undirected(self) -> Network:
        """The network itself if it has neither directions nor relations, and otherwise its nodes with plain links."""
        if self.links.undirected is self.links:
            return self
        return Network(self.links.undirected, self.labels)

    @cached_property
    def graph(self) -> Any:
        """The network as a DGLGraph, in node numbers.

        Edge i is link i. Unless the graph is directed, edge i + `num_links` is its reverse. The values of the links
        are in `edata`, under "weight", "time", "relation" and "count".
        """
        edges = self.links.ends
        edges_per_link = 1
        if not self.links.directed:
            edges = np.concatenate([edges, edges[:, ::-1]])
            edges_per_link = 2
        source, target = torch.from_numpy(edges.T.copy())
        graph = import_dgl().graph((source, target), num_nodes=self.num_nodes)

        for name in LINK_ARRAYS:
            values = getattr(self.links, name)
            if values is not None:
                graph.edata[name] = torch.from_numpy(np.tile(values, edges_per_link))
        return graph

    # From ids to node numbers.

    @cached_property
    def reuses_ids(self) -> bool:
        """Whether the two sides reuse ids, so that the labels are ("source", id) and ("target", id)."""
        if self.links.side is None:
            return False
        for label, side in zip(self.labels, self.links.side.tolist(), strict=True):
            names_its_side = isinstance(label, tuple) and len(label) == 2 and label[0] == SIDES[side]
            if not names_its_side:
                return False
        return True

    @property
    def has_typed_labels(self) -> bool:
        """Whether the nodes are of several types, so that the labels are ("type", id)."""
        return len(self.node_types) > 1

    @cached_property
    def ids(self) -> pd.Index:
        """The id of each node: its label without any side or type. An id stands once for each that uses it."""
        if not self.reuses_ids and not self.has_typed_labels:
            return self.labels
        return id_index(node_id for _, node_id in self.labels)

    @property
    def side_names(self) -> tuple[str, ...]:
        """The node types of the two sides, such as ("user", "item"), if the source named them. Otherwise empty.

        They are the name of `labels`, so that every network over these nodes has them.
        """
        return self.labels.name if isinstance(self.labels.name, tuple) else ()

    @cached_property
    def relation_by_text(self) -> dict[str, int]:
        """The number of each relation, by the text of its name."""
        return {str(name): number for number, name in enumerate(self.relations)}

    def find_nodes(self, ids: Iterable[Any], side: ArrayLike | None = None) -> np.ndarray:
        """Look up the numbers of some nodes, allowing for unknown ids.

        An id also matches by its text, so 7 finds "7". It never finds "007".

        Parameters
        ----------
        ids : iterable [n]
            Ids or labels. With `side_names`, ("user", 7) is a label too.
        side : int or array [n], optional
            Where to look for a plain id if the two sides reuse ids: 0, the default, for the sources and 1 for the
            targets. Give one value for all ids, or one for each. In a graph with several node types it is the number
            of a type, and by default or with -1 an id must name its own.

        Returns
        -------
        ndarray [n] of int64
            The number of each node, or -1 for an unknown id.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "bob")]).find_nodes(["bob", "zoe"])
        array([ 1, -1])
        """
        index = id_index(ids)
        if (self.side_names or len(self.node_types) == 1) and index.dtype == object:
            index = id_index(map(self._without_node_type, index))
        try:
            are_plain_ids = self.has_typed_labels and index.dtype != object  # No label is a plain number.
            numbers = np.full(len(index), -1) if are_plain_ids else self.labels.get_indexer(index)
            numbers = numbers.astype(np.int64, copy=False)
        except TypeError as error:
            raise InputError(f"node ids must be single values such as numbers or text ({error})") from None

        missing = np.flatnonzero(numbers < 0)
        if len(missing) == 0:
            return numbers
        if self.reuses_ids or self.has_typed_labels:
            if side is None:
                side = -1 if self.has_typed_labels else 0
            side_of_missing = np.broadcast_to(side, len(index))[missing]
            for side_number, one_side in enumerate(self._parts):
                asked = missing[side_of_missing == side_number]
                positions = one_side.network.find_nodes(index[asked])
                numbers[asked] = one_side.numbers[positions]
        else:
            numbers[missing] = self._find_by_text(index[missing])
        return numbers

    def _without_node_type(self, node_id: Any) -> Any:
        """("source", 7) for ("user", 7), or just 7 if all nodes are users. Any other id stays as it is."""
        if not isinstance(node_id, tuple) or len(node_id) != 2:
            return node_id
        if node_id[0] in self.side_names:
            return SIDES[self.side_names.index(node_id[0])], node_id[1]
        return node_id[1] if node_id[0] in self.node_types else node_id

    @cached_property
    def _parts(self) -> list[_Part]:
        """The first and the second side, or else the nodes of each type, each with its own table of ids."""
        part_of_node = self.links.side if self.links.node_type is None else self.links.node_type
        parts = []
        for part in range(max(len(self.node_types), len(SIDES))):
            numbers = np.flatnonzero(part_of_node == part)
            no_links = Links(len(numbers), np.empty((0, 2), np.int64))
            parts.append(_Part(Network(no_links, self.ids[numbers]), numbers=np.append(numbers, -1)))
        return parts

    def _find_by_text(self, ids: pd.Index) -> np.ndarray:
        """The number of the one node whose label has the same text as each id, or -1."""
        positions = self._number_by_text.index.get_indexer([_text_of(node_id) for node_id in ids])
        # An id that is not found has the position -1, which picks the appended -1.
        return np.append(self._number_by_text.to_numpy(), -1)[positions]

    @cached_property
    def _number_by_text(self) -> pd.Series:
        """Node numbers, indexed by the text of their labels. Labels that share a text, as 7 and "7", are left out."""
        numbers = pd.Series(np.arange(self.num_nodes), index=[_text_of(label) for label in self.labels])
        is_ambiguous = numbers.index.duplicated(keep=False)
        return numbers[~is_ambiguous]

    def find_network(self, other: Network) -> np.ndarray:
        """Look up the nodes of another network in this one.

        Parameters
        ----------
        other : Network
            A network that may share ids with this one.

        Returns
        -------
        ndarray [nodes of other] of int64
            The number here of each node of `other`, or -1 for a node that is not here.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "bob")]).find_network(slr.as_network([("bob", "cy")]))
        array([ 1, -1])
        """
        if other.links.side is None:
            return self.find_nodes(other.labels)
        return self.find_nodes(other.ids, side=other.links.side)

    def node_numbers(self, ids: Iterable[Any], side: ArrayLike | None = None) -> np.ndarray:
        """Look up the numbers of some nodes, all of which must be in the graph.

        Parameters
        ----------
        ids : iterable [n]
            Ids or labels, which match as in `find_nodes`.
        side : int or array [n], optional
            Where to look for a plain id, as in `find_nodes`.

        Returns
        -------
        ndarray [n] of int64

        Raises
        ------
        InputError
            If an id is unknown. The message names it.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "bob")]).node_numbers(["bob", "ann"])
        array([1, 0])
        """
        index = id_index(ids)
        numbers = self.find_nodes(index, side)
        is_unknown = numbers < 0
        if is_unknown.any():
            unknown = index[is_unknown].unique().tolist()
            node_type = np.broadcast_to(-1 if side is None else side, len(index))[is_unknown][0]
            if self.has_typed_labels and node_type >= 0 and not isinstance(unknown[0], tuple):
                unknown = [(self.node_types[node_type], unknown[0])]
            raise self._unknown_nodes_error(unknown)
        return numbers

    def _unknown_nodes_error(self, unknown: list[Any]) -> InputError:
        named = ", ".join(repr(node_id) for node_id in unknown[:_MAX_NAMED_IDS])
        if len(unknown) > _MAX_NAMED_IDS:
            named += f" and {len(unknown) - _MAX_NAMED_IDS:,} more"
        advice = self.did_you_mean(unknown[0]) or "To score new nodes, pass a graph that holds them"
        if self.has_typed_labels and not isinstance(unknown[0], tuple):
            advice = f"Name a node with its type, as in {self.labels[0]!r}"
        return InputError(f"unknown node {named}: not among the graph's {counted(self.num_nodes, 'node')}. {advice}")

    def did_you_mean(self, unknown: Any) -> str:
        """Suggest an id in place of one that was not found.

        Parameters
        ----------
        unknown : any
            The id that was not found.

        Returns
        -------
        str
            A question that names the shortest id that starts with `unknown`, in any letter case. It is empty if there
            is no such id.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("Annabel", "Bob")]).did_you_mean("ann")
        "Did you mean 'Annabel'?"
        """
        prefix = str(unknown).casefold()
        searched = self.ids[:_MAX_SEARCHED_IDS]
        matches = [text for text in searched if isinstance(text, str) and text.casefold().startswith(prefix)]
        if not matches:
            return ""
        return f"Did you mean {min(matches, key=len)!r}?"

    def pair_numbers(self, pairs: Any, relations: np.ndarray | None = None) -> np.ndarray:
        """Translate pairs of ids into pairs of node numbers.

        Parameters
        ----------
        pairs : list, ndarray, Tensor or DataFrame [n, 2]
            One pair of ids a row. A DataFrame may have more columns if two are named "source" and "target".
        relations : ndarray [n] or [1], optional
            In a graph with several node types, the numbers of the pairs' relations, which give plain ids their types.
            Without them, an end has a type if all relations agree on one.

        Returns
        -------
        ndarray [n, 2] of int64

        Raises
        ------
        InputError
            If a row is not a pair, or an id is unknown.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> slr.as_network([("ann", "bob"), ("bob", "cy")]).pair_numbers([("cy", "ann")])
        array([[2, 0]])
        """
        ids = _flatten_pairs(pairs)
        if self._are_own_numbers(ids):
            return np.array(ids, np.int64).reshape(-1, 2)
        side = np.broadcast_to(self.end_parts(relations), (len(ids) // 2, 2)).ravel()
        return self.node_numbers(ids, side).reshape(-1, 2)

    def end_parts(self, relations: np.ndarray | None = None) -> np.ndarray:
        """Tell where `find_nodes` should look for a plain id that is a source, and for one that is a target.

        Parameters
        ----------
        relations : ndarray [n], optional
            The numbers of some relations.

        Returns
        -------
        ndarray [n, 2] or [1, 2]
            The two sides, or in a graph with several node types those of each relation. Without `relations`, an end has
            the type that all relations agree on, or else -1.
        """
        relation_types = self.links.relation_types
        if relation_types is None or not self.has_typed_labels:
            return np.array([[0, 1]])
        if relations is not None:
            return relation_types[relations]
        return np.where((relation_types == relation_types[0]).all(axis=0), relation_types[:1], -1)

    def _are_own_numbers(self, ids: np.ndarray | list[Any]) -> bool:
        """Whether each id is the number of its node, so that nothing need be looked up."""
        if not isinstance(ids, np.ndarray) or ids.dtype.kind not in "iu" or not len(ids):
            return False
        is_numbered = isinstance(self.labels, pd.RangeIndex) and (self.labels.start, self.labels.step) == (0, 1)
        return is_numbered and ids.min() >= 0 and ids.max() < self.num_nodes

    # From node numbers to ids.

    def pair_labels(self, pairs: np.ndarray) -> np.ndarray:
        """Translate pairs of node numbers into pairs of ids. This is the inverse of `pair_numbers`.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers. Triples [n, 3] keep their third column, as the names of their relations.

        Returns
        -------
        ndarray [n, 2]
            Plain ids. Where the two sides reuse ids, each pair is turned so that its source comes first.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> network = slr.as_network([("ann", "bob"), ("bob", "cy")])
        >>> network.pair_labels(network.links.ends).tolist()
        [['ann', 'bob'], ['bob', 'cy']]
        """
        if self.reuses_ids:
            pairs = self.links.oriented(pairs)
        ids = self.ids.to_numpy()[pairs[:, :2]]
        if pairs.shape[1] == 2:
            return ids
        return np.column_stack([ids.astype(object), self.relations.to_numpy(object)[pairs[:, 2]]])

    def link_table(self, pairs: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        """Make a table of ids from pairs of node numbers.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers. Triples [n, 3] add the column "relation".
        **columns : ndarray [n]
            Further columns, by name.

        Returns
        -------
        DataFrame
            The columns "source" and "target", and then the others. Its `attrs` tell `write_table` whether the graph is
            directed and whether its sides reuse ids.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> network = slr.as_network([("ann", "bob"), ("bob", "cy")])
        >>> network.link_table(network.links.ends, score=[0.9, 0.4])
          source target  score
        0    ann    bob    0.9
        1    bob     cy    0.4
        """
        sources, targets = self.pair_labels(pairs[:, :2]).T
        if pairs.shape[1] == 3:
            columns = {RELATION: self.relations.to_numpy()[pairs[:, 2]]} | columns
        table = pd.DataFrame({"source": sources, "target": targets} | columns)
        table.attrs = {"directed": self.links.directed, "reuses_ids": self.reuses_ids}
        return table


class _Part(NamedTuple):
    """One side of a graph whose sides reuse ids, or its nodes of one type."""

    network: Network  # These nodes alone, labelled with their plain ids.
    numbers: np.ndarray  # Their numbers in the whole graph. A last entry of -1 keeps "not found" at -1.


def _flatten_pairs(pairs: Any) -> np.ndarray | list[Any]:
    """The ids in any collection of pairs, row after row."""
    if isinstance(pairs, torch.Tensor):
        pairs = pairs.cpu().numpy()
    if isinstance(pairs, pd.DataFrame):
        if set(SIDES) <= set(pairs.columns):
            pairs = pairs[list(SIDES)]
        # Columns of different types would be converted to a common one, which can change an id.
        all_integers = set(pairs.dtypes) == {np.dtype(np.int64)}
        pairs = pairs.to_numpy(np.int64 if all_integers else object)
    if isinstance(pairs, np.ndarray):
        if pairs.size and (pairs.ndim != 2 or pairs.shape[1] != 2):
            raise InputError(f"pairs must have shape [n, 2], one pair a row; got {list(pairs.shape)}")
        return np.asarray(pairs).ravel()

    if not isinstance(pairs, Iterable):
        raise InputError(f"pairs must be a list of pairs, got {type(pairs).__name__}")
    ids: list[Any] = []
    for row, pair in enumerate(pairs):
        is_text = isinstance(pair, (str, bytes))  # A text of two letters has the length of a pair.
        if is_text or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(f"pairs must have shape [n, 2], such as [(u, v)]; row {row} is {pair!r}")
        ids.extend(pair)
    return ids
