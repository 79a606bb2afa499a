"""Graphs that list their nodes and edges with attributes: those of networkx and igraph, and most graph files."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.io.edges import Edges
from dgl_slr.io.objects.numbered import edge_table

Attributes = Mapping[str, Any]


class EdgeRecord(NamedTuple):
    """One edge as its source lists it."""

    source: Hashable
    target: Hashable
    attributes: Attributes
    directed: bool | None = None  # None leaves it to the graph's default.
    line: int | None = None  # Where a text file holds it.


def from_records(
    nodes: Mapping[Any, Attributes],
    records: Sequence[EdgeRecord],
    *,
    directed: bool | None,
    defaults: Attributes | None = None,
) -> Edges:
    """The edges of a graph that is given as its nodes and its edges.

    Parameters
    ----------
    nodes : mapping
        Each node's attributes, by id. An end that is not among them is added.
    records : sequence of EdgeRecord
        The edges. If some are directed and some are not, each undirected one stands for both of its directions.
    directed : bool or None
        Whether an edge that does not say so itself is directed. None if the source leaves that open.
    defaults : mapping, optional
        The value of an attribute for the edges that lack it. A weight is otherwise 1.

    Examples
    --------
    >>> records = [EdgeRecord("a", "b", {}, directed=True), EdgeRecord("b", "c", {})]
    >>> from_records({}, records, directed=False).ends.tolist()
    [[0, 1], [1, 2], [2, 1]]
    """
    numbers = {node: number for number, node in enumerate(nodes)}
    flat_ends = [numbers.setdefault(node, len(numbers)) for record in records for node in record[:2]]
    ends = np.array(flat_ends, np.int64).reshape(-1, 2)
    table = _attribute_table(records, defaults or {})

    directions = [directed if record.directed is None else record.directed for record in records]
    if len(set(directions)) == 1:
        directed = directions[0]
    elif any(directions):
        two_way = np.flatnonzero(~np.array(directions, bool) & (ends[:, 0] != ends[:, 1]))
        ends = np.concatenate([ends, ends[two_way, ::-1]])
        table = pd.concat([table, table.iloc[two_way]])
        directed = True
    marks = [nodes.get(node, {}).get("bipartite") for node in numbers]
    return Edges(ends, id_index(numbers), table, directed=directed, sides=_declared_sides(marks))


def _attribute_table(records: Sequence[EdgeRecord], defaults: Attributes) -> pd.DataFrame:
    names = dict.fromkeys([*(name for record in records for name in record.attributes), *defaults])
    columns = {}
    for name in names:
        default = defaults.get(name, 1 if str(name).lower() == "weight" else None)
        columns[name] = [record.attributes.get(name, default) for record in records]
    table = edge_table(columns, len(records))
    if records and records[0].line is not None:
        table.index = pd.Index([record.line for record in records], name="line")
    return table


def _declared_sides(marks: Sequence[Any]) -> np.ndarray | bool:
    """True for each node of the second side, if every node is marked as 0 or 1. Otherwise False."""
    texts = [str(mark).lower().removesuffix(".0") for mark in marks]
    if set(texts) in ({"0", "1"}, {"false", "true"}):
        return np.array(texts) == max(texts)
    return False


def from_networkx(graph: Any) -> Edges:
    """The edges of a networkx graph of any class. Its nodes are the ids."""
    records = [EdgeRecord(*edge) for edge in graph.edges(data=True)]
    nodes = dict(graph.nodes(data=True))
    return from_records(nodes, records, directed=graph.is_directed(), defaults=graph.graph.get("edge_default"))


def from_igraph(graph: Any) -> Edges:
    """The edges of an igraph graph. The attribute `name` gives the ids, and `type` two sides, as in igraph."""
    node_attributes = graph.vs.attributes()
    labels = pd.RangeIndex(graph.vcount())
    if "name" in node_attributes:
        labels = id_index(graph.vs["name"])
        if labels.has_duplicates:
            repeated = labels[labels.duplicated()].tolist()[0]
            raise InputError(f"several vertices have the name {repeated!r}; rename them, or delete graph.vs['name']")
    marks: list[Any] = next((graph.vs[name] for name in ("bipartite", "type") if name in node_attributes), [])

    columns = {name: graph.es[name] for name in graph.es.attributes()}
    if "weight" in columns:
        columns["weight"] = [1 if weight is None else weight for weight in columns["weight"]]
    ends = np.array(graph.get_edgelist(), np.int64).reshape(-1, 2)
    table = edge_table(columns, len(ends))
    return Edges(ends, labels, table, directed=graph.is_directed(), sides=_declared_sides(marks))
