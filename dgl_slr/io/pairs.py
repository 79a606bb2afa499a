"""Reading a file of pairs to score, whose nodes must be those of a known graph."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, listing
from dgl_slr._files import PathLike, user_path
from dgl_slr.graph.ids import SIDES
from dgl_slr.graph.network import Network
from dgl_slr.graph.pair_tables import asked_ends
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


class PairBlock(NamedTuple):
    """Some rows of a file of pairs.

    Attributes
    ----------
    ids : DataFrame [rows, 2] or [rows, 3]
        The columns source, target and any relation.
    numbers : ndarray [known rows, 2] or [known rows, 3]
        The same in the graph's numbers, for the rows whose ids it has.
    others : DataFrame [rows, other columns]
        The rest of the file.
    unknown : ndarray [rows] or None
        If unknown ids are kept: "source", "target" or "both" where a row has any, and else "".
    """

    ids: pd.DataFrame
    numbers: np.ndarray
    others: pd.DataFrame
    unknown: np.ndarray | None = None

    def table(self, results: dict[str, Any]) -> pd.DataFrame:
        """The ids, some columns of results [known rows], and the file's other columns under names that are free."""
        added = pd.DataFrame(results)
        if self.unknown is not None:
            added = added.set_axis(np.flatnonzero(self.unknown == "")).reindex(self.ids.index)
            added["unknown"] = self.unknown
        names = [*self.ids.columns, *added.columns]
        for name in self.others.columns:
            while name in names:
                name = f"input_{name}"
            names.append(name)
        table = pd.concat([self.ids, added, self.others], axis=1).set_axis(names, axis=1)
        table.attrs = self.ids.attrs
        return table


def read_pairs(
    path: PathLike,
    network: Network,
    layout: formats.Layout,
    *,
    relation: Any = None,
    needs_relation: bool = True,
    keep_unknown: bool = False,
) -> Iterator[PairBlock]:
    """Read the pairs in a file a block at a time, in order and with their repeats.

    Parameters
    ----------
    path : str or path
        A table with one pair a row, or a folder of Parquet parts, which is read at once. "-" is standard input.
    network : Network
        The graph whose nodes the pairs name.
    layout : Layout
        Where the table holds the pairs.
    relation : name, optional
        In a graph with relations, that of every pair. By default it is in the column that holds names of relations.
    needs_relation : bool, default True
        Whether it is an error if there is no such column.
    keep_unknown : bool, default False
        Mark a row with an unknown id. By default it is an error that names its line.

    Yields
    ------
    PairBlock
        A file without pairs gives one empty block.

    Examples
    --------
    >>> from pathlib import Path
    >>> import dgl_slr as slr
    >>> network = slr.as_network([("ann", "bob"), ("bob", "cy")])
    >>> _ = Path("pairs.csv").write_text("cy,ann")
    >>> [block.ids.to_numpy().tolist() for block in read_pairs("pairs.csv", network, formats.Layout())]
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
                columns = _end_columns(table, network, layout, taken)
            relations = common_relation
            if relations is None and relation_column is not None and (needs_relation or network.has_typed_labels):
                relations = _relation_numbers(table.iloc[:, relation_column], network)
            if relations is None and needs_relation and network.links.kind.relational:
                raise InputError(
                    f"no column holds relations; add one, or name one with --as: {known_relations(network)}"
                )
            is_read = relations is not None and relations is not common_relation
            others = _other_columns(table, used=[*columns, *taken] if is_read else list(columns))
            yield _block(table, columns, network, relations, others, keep_unknown)
    if columns is None:
        numbers = network.links.tuples[:0]
        yield PairBlock(
            _id_table(network, numbers), numbers, pd.DataFrame(), np.array([], str) if keep_unknown else None
        )


def _end_columns(table: pd.DataFrame, network: Network, layout: formats.Layout, taken: list[int]) -> tuple[int, int]:
    """Those that the user names, or else those of the fit, or else source and target, or else the usual ones."""
    names = asked_ends(table.columns, network.end_columns)
    if names and layout.source is None and layout.target is None:
        return endpoint_columns(table, names[0], names[1])
    return endpoint_columns(table, layout.source, layout.target, taken)


def _other_columns(table: pd.DataFrame, used: list[int]) -> pd.DataFrame:
    """The columns that hold neither nodes nor relations. One without a name is called after its position."""
    kept = [at for at in range(table.shape[1]) if at not in used]
    names = [table.columns[at] for at in kept]
    names = [name if isinstance(name, str) and name else f"column_{at}" for at, name in zip(kept, names, strict=True)]
    return table.iloc[:, kept].set_axis(names, axis=1).reset_index(drop=True)


def _block(
    table: pd.DataFrame,
    columns: tuple[int, int],
    network: Network,
    relations: np.ndarray | None,
    others: pd.DataFrame,
    keep_unknown: bool,
) -> PairBlock:
    numbers = _node_numbers(table, columns, network, relations)
    is_unknown = numbers < 0
    if relations is not None:
        numbers = with_relation(numbers, relations)
    if is_unknown.any() and not keep_unknown:
        row, end = np.argwhere(is_unknown)[0]
        unknown_id = table.iloc[row : row + 1, columns[end]].tolist()[0]
        hint = network.did_you_mean(unknown_id) or "Add new nodes with `dgl-slr update`, or pass --keep-unknown"
        raise InputError(f"{row_name(table, row)} has the unknown node {unknown_id!r}. {hint}")

    ids = _id_table(network, np.maximum(numbers, 0))
    # Without a relation beside them, only the ids as they were written tell their types.
    if keep_unknown or (network.has_typed_labels and relations is None):
        for name, column in zip(SIDES, columns, strict=True):
            ids[name] = table.iloc[:, column].to_numpy()
    if not keep_unknown:
        return PairBlock(ids, numbers, others)
    marks = np.array(["", *SIDES, "both"], object)[is_unknown @ [1, 2]]
    return PairBlock(ids, numbers[~is_unknown.any(axis=1)], others, marks)


def _id_table(network: Network, numbers: np.ndarray) -> pd.DataFrame:
    return network.link_table(numbers, with_names=False)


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
    """The pairs [rows, 2] in node numbers, with -1 for an unknown id. Each distinct id is looked up once."""
    codes, ids = endpoints(table, columns)
    parts = np.broadcast_to(network.end_parts(relations), codes.shape)
    if not network.reuses_ids and not network.has_typed_labels:
        return network.find_nodes(ids)[codes]
    pairs = np.empty(codes.shape, np.int64)
    for part in np.unique(network.end_parts(relations)):
        is_in_part = parts == part
        positions, codes_in_part = pd.factorize(codes[is_in_part])
        pairs[is_in_part] = network.find_nodes(ids[codes_in_part], side=part)[positions]
    for row, end in np.argwhere((pairs < 0) & (parts < 0)):
        node_id = ids[codes[row, end]]
        if network.split_typed(node_id)[0] < 0:
            raise InputError(
                f"{row_name(table, row)} does not say which type the node {node_id!r} has. Write it as in "
                f"{network.node_types[0]}:{node_id}, or add a column of relations. The types are "
                f"{listing(list(network.node_types))}"
            )
    return pairs
