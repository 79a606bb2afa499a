"""Reading a file of pairs to score, whose nodes must be those of a known graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr._files import PathLike, user_path
from dgl_slr.graph.network import Network
from dgl_slr.graph.triple_ids import known_relations, relation_numbers
from dgl_slr.graph.triples import with_relation
from dgl_slr.io import formats, stream
from dgl_slr.io.columns import position
from dgl_slr.io.end_columns import endpoint_columns
from dgl_slr.io.formats import parquet
from dgl_slr.io.objects.tables import endpoints
from dgl_slr.io.relations import evident_column
from dgl_slr.io.text.rows import SAMPLE_ROWS
from dgl_slr.io.values import row_name


def read_pairs(
    path: PathLike, network: Network, layout: formats.Layout, *, relation: Any = None, needs_relation: bool = True
) -> Iterator[pd.DataFrame]:
    """Read the pairs in a file a block at a time, in order and with their repeats.

    Parameters
    ----------
    path : str or path
        A table with one pair a row, or a folder of Parquet parts, which is read at once. "-" is standard input.
    network : Network
        The graph whose nodes the pairs name. An unknown node is an error that names its line.
    layout : Layout
        Where the table holds the pairs.
    relation : name, optional
        In a graph with relations, that of every pair. By default it is in the column that holds names of relations.
    needs_relation : bool, default True
        Whether it is an error if there is no such column.

    Yields
    ------
    DataFrame
        The columns source, target and any relation. A file without pairs gives one empty block.

    Examples
    --------
    >>> from pathlib import Path
    >>> import dgl_slr as slr
    >>> network = slr.as_network([("ann", "bob"), ("bob", "cy")])
    >>> _ = Path("pairs.csv").write_text("cy,ann")
    >>> [block.to_numpy().tolist() for block in read_pairs("pairs.csv", network, formats.Layout())]
    [[['cy', 'ann']]]
    """
    common_relation = None if relation is None else relation_numbers(network, relation)
    if relation is None and len(network.relations) == 1:
        common_relation = np.zeros(1, np.int64)
    columns = None
    with formats.naming(path):
        is_folder = user_path(path).is_dir()
        tables = [parquet.read_folder(user_path(path))] if is_folder else stream.tables(path, layout, network.has_id)
        for table in tables:
            if table.empty:
                continue
            if columns is None:
                relation_column = _relation_column(table, network, layout)
                taken = [] if relation_column is None else [relation_column]
                columns = endpoint_columns(table, layout.source, layout.target, taken)
            relations = common_relation
            if relations is None and relation_column is not None and (needs_relation or network.has_typed_labels):
                relations = _relation_numbers(table.iloc[:, relation_column], network)
            if relations is None and needs_relation and network.links.kind.relational:
                raise InputError(
                    f"no column holds relations; add one, or name one with --as: {known_relations(network)}"
                )
            pairs = _node_numbers(table, columns, network, relations)
            yield network.link_table(pairs if relations is None else with_relation(pairs, relations))
    if columns is None:
        yield network.link_table(network.links.tuples[:0])


def _relation_column(table: pd.DataFrame, network: Network, layout: formats.Layout) -> int | None:
    """The column beside the ends that is named as relations are, or else the only one that holds names of relations."""
    if not network.links.kind.relational or table.shape[1] < 3:
        return None
    names = table.columns.tolist()
    ends = [position(table, column) for column in (layout.source, layout.target) if column is not None]
    free = [at for at in range(len(names)) if at not in ends]
    holds_relations = [
        at for at in free if table.iloc[:SAMPLE_ROWS, at].astype(str).isin(network.relation_by_text).any()
    ]
    named = [at for at in free if names[at] == network.columns.get("relation") and isinstance(names[at], str)]
    evident = evident_column(table)
    if evident is not None or named:
        return named[0] if evident is None else evident
    # Relations that are numbers can be taken for nodes, so then all cells must fit.
    if len(holds_relations) > 1:
        cells = table.iloc[:SAMPLE_ROWS].astype(str)
        holds_relations = [at for at in holds_relations if cells.iloc[:, at].isin(network.relation_by_text).all()]
        if len(holds_relations) != 1:
            raise InputError('cannot tell which column holds the relations; call it "relation" in a header')
    return holds_relations[0] if holds_relations else None


def _relation_numbers(cells: pd.Series, network: Network) -> np.ndarray:
    is_unknown = ~cells.astype(str).isin(network.relation_by_text).to_numpy(bool)
    if is_unknown.any():
        row = int(is_unknown.argmax())
        raise InputError(
            f"{row_name(cells, row)} has the unknown relation {cells.iloc[row]!r}. The relations are "
            f"{known_relations(network)}"
        )
    return relation_numbers(network, cells)


def _node_numbers(
    table: pd.DataFrame, columns: tuple[int, int], network: Network, relations: np.ndarray | None
) -> np.ndarray:
    """The pairs [rows, 2] in the network's node numbers. Each distinct id is looked up once."""
    codes, ids = endpoints(table, columns)
    parts = np.broadcast_to(network.end_parts(relations), codes.shape)
    if (parts < 0).any():
        raise InputError("the graph has several node types, so a pair of ids needs a column of relations that fit them")
    pairs = np.empty(codes.shape, np.int64)
    for part in np.unique(network.end_parts(relations)):
        is_in_part = parts == part
        pairs[is_in_part] = network.find_nodes(ids, side=part)[codes[is_in_part]]
    if (pairs < 0).any():
        row, end = np.argwhere(pairs < 0)[0]
        unknown = ids.tolist()[codes[row, end]]
        hint = network.did_you_mean(unknown) or "To score new nodes, give a graph that holds them with --graph"
        raise InputError(f"{row_name(table, row)} has the unknown node {unknown!r}. {hint}")
    return pairs
