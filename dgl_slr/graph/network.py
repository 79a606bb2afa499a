"""A graph together with the user's own node ids. `nodes.py` says what ids, labels and numbers are."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from dgl_slr._dgl import import_dgl
from dgl_slr._errors import counted
from dgl_slr.graph.ids import text_of
from dgl_slr.graph.kind import LINK_ARRAYS
from dgl_slr.graph.links import Links
from dgl_slr.graph.nodes import Nodes
from dgl_slr.graph.pair_tables import flatten_pairs

RELATION = "relation"  # The name of the third column in a table of triples.


class Network(Nodes):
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
    end_columns : tuple of str
        The names of the two columns that the nodes were read from. It is empty if they had none.
    spelling : dict
        The options `decimal` and `dayfirst`, as far as they were given or found. More of its links are read with them.
    names : dict
        Any display names, which `display_names` looks up.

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
        labels = pd.RangeIndex(links.num_nodes) if labels is None else labels
        super().__init__(labels, links.side, links.node_type, node_types)
        self.links = links
        self.relations = pd.RangeIndex(links.num_relations) if relations is None else relations
        self.changes: list[str] = []
        self.columns: dict[str, Any] = {}
        self.spelling: dict[str, Any] = {}
        self.summary = f"Read {self.describe()}."

    def __repr__(self) -> str:
        return f"Network({self.describe()})"

    # The graph as a whole.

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
        """Make another network whose relations, node types, columns and display names are the same.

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
        network = Network(links, labels, relations=self.relations, node_types=self.node_types)
        network.columns = self.columns
        network.end_columns = self.end_columns
        network.spelling = self.spelling
        network.names = self.names
        return network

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
        network = Network(self.links.undirected, self.labels)
        if self.names:
            names = self.display_names(np.arange(self.num_nodes))
            keys = zip(network.part.tolist(), map(text_of, network.ids), strict=True)
            network.names = dict(zip(keys, names, strict=True))
        return network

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
    def relation_by_text(self) -> dict[str, int]:
        """The number of each relation, by the text of its name. One of a heterograph also goes by "user:buys:item"."""
        by_name = {str(name): number for number, name in enumerate(self.relations)}
        if not self.node_types:
            return by_name
        by_edge_type = {}
        for name, number in by_name.items():
            end_types = self.links.relation_types[number] if self.links.relation_types is not None else (0, 0)
            source_type, target_type = (self.node_types[end_type] for end_type in end_types)
            by_edge_type[f"{source_type}:{name}:{target_type}"] = number
        return by_edge_type | by_name

    def find_network(self, other: Network, *, same_part: bool = False) -> np.ndarray:
        """Look up the nodes of another network in this one.

        Parameters
        ----------
        other : Network
            A network that may share ids with this one.
        same_part : bool, default False
            Do not find a node whose id is on the other side here.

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
        return self.find_in_part(other.ids, other.part) if same_part else self.find_nodes(other.ids, other.links.side)

    def pair_numbers(self, pairs: Any, relations: np.ndarray | None = None) -> np.ndarray:
        """Translate pairs of ids into pairs of node numbers.

        Parameters
        ----------
        pairs : list, ndarray, Tensor or DataFrame [n, 2]
            One pair of ids a row. A DataFrame may have more columns if two are named "source" and "target", or as the
            graph's own were.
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
        ids = flatten_pairs(pairs, self.end_columns)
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

    def link_table(self, pairs: np.ndarray, *, with_names: bool = True, **columns: Any) -> pd.DataFrame:
        """Make a table of ids from pairs of node numbers.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers. Triples [n, 3] add the column "relation".
        with_names : bool, default True
            Whether to add any display names.
        **columns : ndarray [n]
            Further columns, by name.

        Returns
        -------
        DataFrame
            The columns "source" and "target", then the others, and last those of `name_columns`. Its `attrs` tell
            `write_table` whether the graph is directed and whether its sides reuse ids.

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
        if with_names:
            columns = columns | self.name_columns(pairs)
        table = pd.DataFrame({"source": sources, "target": targets} | columns)
        table.attrs = {"directed": self.links.directed, "reuses_ids": self.reuses_ids}
        return table

    def name_columns(self, pairs: np.ndarray) -> dict[str, Any]:
        """Give the columns "source_name" and "target_name" of a table, or none if there are no display names.

        Parameters
        ----------
        pairs : ndarray [n, 2]
            Node numbers.

        Examples
        --------
        >>> import dgl_slr as slr
        >>> network = slr.as_network([("ann", 7)], names={7: "Heat"})
        >>> list(network.name_columns(network.links.ends)["target_name"])
        ['Heat']
        """
        if not self.names:
            return {}
        sources, targets = (self.links.oriented(pairs) if self.reuses_ids else pairs)[:, :2].T
        return {
            "source_name": pd.array(self.display_names(sources), "string"),
            "target_name": pd.array(self.display_names(targets), "string"),
        }
