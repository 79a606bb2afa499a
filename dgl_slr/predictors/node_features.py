"""From the features that a caller passes, in any form, to a matrix with a row for each node.

A table may have rows for ids that the graph lacks. Those become *unlinked nodes*, which follow the graph's own.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError, counted
from dgl_slr.encodings.features import feature_matrix
from dgl_slr.graph.growth import with_nodes
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.links import Links
from dgl_slr.graph.network import Network
from dgl_slr.graph.nodes import Names
from dgl_slr.io.columns import Column
from dgl_slr.io.features import rows as table_rows
from dgl_slr.io.features.read import read_features
from dgl_slr.io.features.rows import NodeRows
from dgl_slr.io.features.schema import Schema, column_names, covered_parts, encode, encode_no_row, learn_schema

_TABLE_TYPES = (pd.DataFrame, str, os.PathLike)  # Features with named columns, and rows that are found by id.


class NodeFeatures(NamedTuple):
    """Some nodes and their features.

    Attributes
    ----------
    network : Network
        A graph, with any unlinked nodes.
    matrix : csr_array [nodes, d]
        Their features.
    """

    network: Network
    matrix: sp.csr_array


def is_table(features: Any) -> bool:
    """Whether features are keyed by id: a table, a file, or a dict of those by side or node type."""
    if isinstance(features, Mapping):
        return bool(features) and all(isinstance(table, _TABLE_TYPES) for table in features.values())
    return isinstance(features, _TABLE_TYPES)


def with_rows_found(features: Any, network: Network, schema: Schema | None = None) -> Any:
    """A table of any form as `NodeRows`, so that a file is read once. Other features stay as they are."""
    if not is_table(features):
        return features
    if isinstance(features, Mapping):
        return table_rows.node_rows(_joined_tables(features, network), network)
    table = features if isinstance(features, pd.DataFrame) else read_features(features, nodes=network)
    if schema is not None and table_rows.has_row_numbers(table):
        spare = [name for name in table.columns if str(name) not in column_names(schema)]
        if len(spare) == 1:  # The ids, even if the graph has none of them yet.
            table = table.set_index(spare[0])
    covered = covered_parts(schema) or []
    return table_rows.node_rows(table, network, usual_part=covered[0] if len(covered) == 1 else None)


def _joined_tables(tables: Mapping[Any, Any], network: Network) -> pd.DataFrame:
    """One table of several, in which each has columns of its own."""
    parts = []
    for name, table in tables.items():
        part = table_rows.named_part(name, network)
        if part is None:
            raise InputError(f"features are keyed by {name!r}, which is no side or node type of this graph")
        if not isinstance(table, pd.DataFrame):
            table = read_features(table, nodes=network)
        rows = table_rows.node_rows(table, network, usual_part=part)
        keys = id_index((network.part_names[part], node_id) for node_id in rows.ids)
        parts.append(rows.table.set_axis(keys).add_prefix(f"{network.part_names[part]}: "))
    return pd.concat(parts)


def display_names(names: Column | pd.Series, features: Any, network: Network) -> Names:
    """The `names` of a fit: a Series, or a column of the features as `with_rows_found` gives them."""
    if not isinstance(names, (str, int)):
        return table_rows.names_in(names, network)
    if not isinstance(features, NodeRows):
        raise InputError(f"names={names!r} is a column of the features, but no table of features was given")
    return table_rows.names_of(features, names)


def later_names(names: Any, features: Any, network: Network, name_column: Column | None) -> Names:
    """Like `display_names`. By default they are in the column that the fit had them in, if the features have it."""
    if names is None and isinstance(features, NodeRows):
        names = name_column
    return {} if names is None else display_names(names, features, network)


def first_features(features: Any, network: Network) -> tuple[NodeFeatures, Schema | None]:
    """The features of a fit, and for a table the schema by which it became numbers.

    Only the rows of the graph's own nodes shape the schema, so further rows do not change the fit.
    """
    rows = with_rows_found(features, network)
    if not isinstance(rows, NodeRows):
        return NodeFeatures(network, _matrix_of(features, network)), None
    has_row = table_rows.row_of_nodes(rows, network) >= 0
    covered = np.unique(network.part[has_row]).tolist()
    table_rows.check_coverage(has_row, covered, network, keys=rows.table.index)
    schema = learn_schema(rows.table[rows.node >= 0], as_profiles=len(covered) < network.num_parts)
    if not has_row.all():
        schema.append({"covers": covered})
    network, matrix, row_of_node = _encoded(rows, network, schema)
    if not has_row.all():
        matrix = sp.vstack([matrix, encode_no_row(schema)], format="csr")  # The row -1.
    return NodeFeatures(network, feature_matrix(matrix[row_of_node], network)), schema


def later_features(features: Any, network: Network, known: NodeFeatures, schema: Schema | None) -> NodeFeatures:
    """The features of a graph for a fitted model, treated as those of its fit were.

    Parameters
    ----------
    features : array, table or None
        A table needs to hold only the rows that are new or have changed.
    network : Network
        The graph.
    known : NodeFeatures
        What the model holds. A node without a row in `features` keeps the one that it has here.
    schema : Schema or None
        That of the fit, if it had a table.
    """
    rows = with_rows_found(features, network, schema)
    if rows is not None and not isinstance(rows, NodeRows):
        return NodeFeatures(network, _checked_width(_matrix_of(rows, network), known))

    given = known.matrix[:0]
    row_of_node = np.full(network.num_nodes, -1)
    keys = None if rows is None else rows.table.index
    if rows is not None:
        if table_rows.has_row_numbers(rows.table) and not (rows.node >= 0).any():
            table_rows.check_coverage(row_of_node >= 0, [], network, keys=keys)
        network, given, row_of_node = _encoded(rows, network, schema)

    known_row = known.network.find_network(network, same_part=True)
    row_of_node = np.where((row_of_node < 0) & (known_row >= 0), given.shape[0] + known_row, row_of_node)
    blocks = [_checked_width(given, known), known.matrix]
    if (row_of_node < 0).any():
        if schema is None:
            new_node = network.labels[row_of_node < 0].tolist()[0]
            raise InputError(f"node {new_node!r} is new and the model uses features; pass features= for the graph")
        covered = covered_parts(schema) or list(range(network.num_parts))
        table_rows.check_coverage(row_of_node >= 0, covered, network, keys=keys)
        blocks.append(encode_no_row(schema))  # The row -1.
    return NodeFeatures(network, feature_matrix(sp.vstack(blocks, format="csr")[row_of_node], network))


def _encoded(rows: NodeRows, network: Network, schema: Schema | None) -> tuple[Network, sp.csr_array, np.ndarray]:
    """The graph with the table's unlinked nodes, the table as numbers, and each node's row in those, or -1."""
    row_of_node = table_rows.row_of_nodes(rows, network)
    has_row = row_of_node >= 0
    unlinked = rows.of_new_nodes(network)
    table = pd.concat([rows.table.iloc[row_of_node[has_row]], unlinked.table])
    network = with_nodes(network, unlinked.ids, unlinked.part)
    has_row = np.append(has_row, np.ones(len(unlinked.ids), bool))
    if schema is None:
        matrix = feature_matrix(table.to_numpy(), _without_links(network.labels[has_row]))
    else:
        matrix = encode(table, schema)
    return network, matrix, np.where(has_row, has_row.cumsum() - 1, -1)


def _checked_width(matrix: sp.csr_array, known: NodeFeatures) -> sp.csr_array:
    if matrix.shape[1] != known.matrix.shape[1]:
        raise InputError(f"features have {counted(matrix.shape[1], 'column')}, but had {known.matrix.shape[1]} in fit")
    return matrix


def _matrix_of(features: Any, network: Network) -> sp.csr_array:
    """Features in the order of the nodes. In a dict by node type, as DGL's `ndata` gives, each has its own columns."""
    if not isinstance(features, Mapping) or not network.has_typed_labels:
        return feature_matrix(features, network)
    unknown = [name for name in features if name not in network.node_types]
    if unknown or not features:
        raise InputError(f"features must be keyed by the node types {list(network.node_types)}, got {list(features)}")
    parts = []
    for node_type, name in enumerate(network.node_types):
        if name in features:
            nodes = np.flatnonzero(network.part == node_type)
            placement = sp.csr_array(
                (np.ones(len(nodes)), (nodes, np.arange(len(nodes)))), (network.num_nodes, len(nodes))
            )
            parts.append(placement @ feature_matrix(features[name], _without_links(network.ids[nodes])))
    return feature_matrix(sp.hstack(parts, format="csr"), network)


def _without_links(labels: pd.Index) -> Network:
    return Network(Links(len(labels), np.empty((0, 2), np.int64)), labels)
