"""What every reader takes and gives: the user's options, and the edges as their source holds them."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from dgl_slr.graph.network import Network
from dgl_slr.io import relations
from dgl_slr.io.columns import Column, position
from dgl_slr.io.relations import NodeTypes


class Options(NamedTuple):
    """What to make of the edges. Each attribute but `like` is the option of that name in `read_graph`.

    `like` is a graph that these edges belong with. Its columns and its ids are evidence on how to read a table.
    """

    weight: Column | bool | None = None
    time: Column | bool | None = None
    directed: bool | None = None
    bipartite: bool | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    relation: Column | bool | None = None
    repeats: bool | None = None
    like: Network | None = None

    @property
    def names_relations(self) -> bool:
        """Whether a column of relations is asked for, so that the source is neither a matrix nor an adjacency list."""
        return self.relation is not None and self.relation is not False and self.relation != relations.SIGN

    def value_columns(self, table: pd.DataFrame) -> list[int]:
        """The positions of the columns that are named as those of the weights, the times or the relations."""
        given = [self.weight, self.time]
        if not relations.asks_for_signs(table, self.relation) and not relations.asks_to_find(table, self.relation):
            given.append(self.relation)
        return [position(table, column) for column in given if column is not None and not isinstance(column, bool)]


@dataclass
class Edges:
    """A graph as its source holds it, with any repeats and loops.

    Attributes
    ----------
    ends : ndarray of shape [edges, 2]
        The node numbers of each edge.
    labels : pandas.Index of shape [nodes]
        The id of each node.
    table : DataFrame of shape [edges, columns]
        The attributes of the edges. The name of its index says what a message calls a row.
    columns : tuple of int, optional
        Where the table holds the two ends, if it does.
    directed : bool, optional
        What the source says of itself, if anything.
    sides : ndarray of shape [nodes] or bool, default False
        The sides that the source declares: True for each node of the second, or just True for the two columns.
    notes : list of str
        What was done in reading that deserves a notice.
    remarks : list of str
        What else was done, which only the summary says.
    is_removed : ndarray of shape [edges], optional
        The edges that the source says were removed again.
    relation_column : int, optional
        Where the table holds the relations, if the format or the table's shape says so.
    has_known_relations : bool, default False
        Whether that column names the relations of the graph `like`, wherever that graph had its own.
    is_signed : bool, default False
        Whether that column holds numbers whose signs are the relations.
    declares_relations : bool, default False
        Whether the source is a heterograph, whose relations and directions are used without being asked for.
    node_types : NodeTypes
        Those of a heterograph.
    """

    ends: np.ndarray
    labels: pd.Index
    table: pd.DataFrame
    columns: tuple[int, int] | None = None
    directed: bool | None = None
    sides: np.ndarray | bool = False
    notes: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    is_removed: np.ndarray | None = None
    relation_column: int | None = None
    has_known_relations: bool = False
    is_signed: bool = False
    declares_relations: bool = False
    node_types: NodeTypes = field(default_factory=NodeTypes)
