"""Which node each row of a table describes: where its ids are, and which side or type of node they name."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError, counted, notice
from dgl_slr.graph.growth import spelled_like
from dgl_slr.graph.ids import SIDES, id_index, text_of
from dgl_slr.graph.network import Network
from dgl_slr.graph.nodes import Names
from dgl_slr.io.columns import Column, is_number, position, words
from dgl_slr.io.names import node_type

_ID_NAMES = (["id"], ["node"], ["node", "id"], ["name"], ["label"])  # As words, the likeliest first.
_UNKNOWN = -1
_FEW_STRAY_ROWS = 4


class NodeRows(NamedTuple):
    """A table, and the node of each of its rows.

    Attributes
    ----------
    table : DataFrame [rows, features]
        Without its column of ids.
    ids : pandas.Index [rows]
        Plain ids, without a side or type.
    part : ndarray [rows]
        The side or type that each id names, or -1 if nothing tells.
    node : ndarray [rows]
        The node's number, or -1 if the graph lacks it.
    """

    table: pd.DataFrame
    ids: pd.Index
    part: np.ndarray
    node: np.ndarray

    def of_new_nodes(self, network: Network) -> NodeRows:
        """The rows that can become nodes of their own: those with one id that the graph lacks, of a known part."""
        rows = np.flatnonzero((self.node < 0) & (self.part != _UNKNOWN) & ~self.ids.isna())
        ids = spelled_like(self.ids[rows], network)
        is_repeat = pd.DataFrame({"part": self.part[rows], "id": ids}).duplicated(keep=False).to_numpy()
        # A word below ids that are all numbers starts a footer, such as a row of totals.
        is_word = ~_are_numbers(ids)
        is_stray = is_word & (0 < is_word.sum() <= _FEW_STRAY_ROWS and _are_numbers(network.ids).all())
        for is_left_out, reason in ((is_repeat, "several rows"), (is_stray, "is no number as the others are")):
            if is_left_out.any():
                notice(f"Left out the features of {ids[is_left_out].tolist()[0]!r}, which has no link and {reason}.")
        is_kept = ~is_repeat & ~is_stray
        rows = rows[is_kept]
        return NodeRows(self.table.iloc[rows], ids[is_kept], self.part[rows], self.node[rows])


def _are_numbers(ids: pd.Index) -> np.ndarray:
    if ids.dtype.kind in "iuf":
        return np.ones(len(ids), bool)
    return np.array([is_number(node_id) for node_id in ids], bool)


def find_key_column(table: pd.DataFrame, network: Network | None, given: Column | None = None) -> int:
    """The position of the ids: as `given`, or of the likely columns the one with most of the graph's ids."""
    if given is not None:
        return position(table, given)
    keys = [*_named_keys(table, network), 0]
    if network is None:
        return keys[0]
    return max(keys, key=lambda at: _count_known(table.iloc[:, at], network))


def _named_keys(table: pd.DataFrame, network: Network | None) -> list[int]:
    """The columns that are named as ids are, or as the graph's own were. A label that repeats is a class."""
    names = [words(name) for name in table.columns]
    usual = [at for id_name in _ID_NAMES for at, name in enumerate(names) if name == id_name]
    usual = [at for at in usual if names[at] != ["label"] or _is_unique(table.iloc[:, at])]
    if network is None:
        return usual
    own_names = [words(name) for name in network.end_columns if name not in SIDES]
    own = [
        at
        for at, name in enumerate(table.columns)
        if names[at] in own_names or ("id" in names[at][1:] and named_part(name, network) is not None)
    ]
    return [at for at in own if _is_unique(table.iloc[:, at])] + usual


def _is_unique(cells: pd.Series) -> bool:
    return cells.dropna().astype(str).is_unique


def _count_known(cells: pd.Series, network: Network) -> int:
    ids = cells.unique()
    return int(np.any([network.find_nodes(ids, part) >= 0 for part in range(network.num_parts)], axis=0).sum())


def _names_of_parts(network: Network) -> list[tuple[str, ...]]:
    """Each way to name all of the graph's sides or types, in their order."""
    if network.has_typed_labels:
        return [network.node_types]
    return [] if network.num_parts == 1 else [SIDES, network.side_names, network.end_columns]


def named_part(name: Any, network: Network) -> int | None:
    """The side or type of node that a column's name stands for, if it is that of just one.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> network = slr.as_network(pd.DataFrame({"userId": [1], "movieId": [1]}), bipartite=True)
    >>> [named_part(name, network) for name in ("user_id", "film", "target", "id")]
    [0, 1, 1, None]
    """
    if name is None:
        return None
    for meaning_of in (words, _nouns, node_type):
        for part_names in _names_of_parts(network):
            parts = [part for part, part_name in enumerate(part_names) if meaning_of(part_name) == meaning_of(name)]
            if meaning_of(name) and len(parts) == 1:
                return parts[0]
    return None


def _nouns(name: Any) -> list[str]:
    return [word for word in words(name) if word != "id"]


def node_rows(table: pd.DataFrame, network: Network, usual_part: int | None = None) -> NodeRows:
    """Find the node of each row.

    Parameters
    ----------
    table : DataFrame [rows, features]
        Keyed by its index, or if that only numbers the rows, by a column that is named as ids are.
    network : Network
        The graph.
    usual_part : int, optional
        The side or type of the ids, if neither they nor their column's name say. By default it is where they are found.

    Returns
    -------
    NodeRows

    Examples
    --------
    >>> import dgl_slr as slr
    >>> network = slr.as_network(pd.DataFrame({"userId": [1, 2], "movieId": [1, 1]}), bipartite=True)
    >>> node_rows(pd.DataFrame({"movieId": [2, 1], "year": [1995, 1999]}), network).node.tolist()
    [-1, 2]
    """
    # A table straight from `pd.read_csv` has row numbers for an index, and its ids in a column.
    if has_row_numbers(table) and _named_keys(table, network):
        at = find_key_column(table, network)
        if _count_known(table.iloc[:, at], network) or named_part(table.columns[at], network) is not None:
            table = table.set_index(table.columns[at])

    ids, part = _ids_and_parts(id_index(table.index), network)
    if ids.dtype.kind == "f":  # One missing id turns a column of whole numbers into floats.
        ids = spelled_like(ids, network)
    is_plain = part == _UNKNOWN
    by_name = named_part(table.index.name, network)
    if by_name is not None or usual_part is not None:
        part[is_plain] = usual_part if by_name is None else by_name
    else:
        part[is_plain] = _parts_where_found(ids[is_plain], network)
    node = network.find_in_part(ids, part)
    return NodeRows(table.rename(columns=str), ids, part, node)


def has_row_numbers(table: pd.DataFrame) -> bool:
    """Whether a table's index may only number its rows."""
    return table.index.name is None and table.index.dtype.kind == "i"


def _ids_and_parts(keys: pd.Index, network: Network) -> tuple[pd.Index, np.ndarray]:
    """Take keys such as ("target", 7) apart. Any other key is a plain id, of no part so far."""
    part = np.full(len(keys), _UNKNOWN)
    if keys.dtype != object or network.num_parts == 1:
        return keys, part
    part_by_name = {name: number for names in _names_of_parts(network) for number, name in enumerate(names)}
    ids = keys.tolist()
    for row, key in enumerate(ids):
        if isinstance(key, tuple) and len(key) == 2 and key[0] in part_by_name:
            part[row] = part_by_name[key[0]]
            ids[row] = key[1]
    return id_index(ids), part


def _parts_where_found(ids: pd.Index, network: Network) -> np.ndarray:
    """The part that has each id. If one part has all that are found, the others are taken to be of that part too."""
    if network.num_parts == 1:
        return np.zeros(len(ids), np.int64)
    is_in_part = np.array([network.find_in_part(ids, part) >= 0 for part in range(network.num_parts)])
    is_in_several = is_in_part.sum(axis=0) > 1
    if is_in_several.any():
        names = [names for names in _names_of_parts(network) if names][-1]
        place = "of several types" if network.has_typed_labels else "on both sides"
        raise InputError(
            f"the id {ids[is_in_several].tolist()[0]!r} is {place}. Name the column of ids, or the index, after one of "
            f"{list(names)} (--features-side), or key by pairs such as ({names[-1]!r}, id)"
        )
    found_parts = np.flatnonzero(is_in_part.any(axis=1))
    elsewhere = found_parts[0] if len(found_parts) == 1 else _UNKNOWN
    return np.where(is_in_part.any(axis=0), is_in_part.argmax(axis=0), elsewhere)


def row_of_nodes(rows: NodeRows, network: Network) -> np.ndarray:
    """The position of each node's row, as an array [nodes], with -1 for none. Two rows for a node are an error."""
    found = np.flatnonzero(rows.node >= 0)
    num_rows = np.bincount(rows.node[found], minlength=network.num_nodes)
    if num_rows.max() > 1:
        raise InputError(f"node {network.labels.tolist()[num_rows.argmax()]!r} has {num_rows.max()} rows of features")
    row_of_node = np.full(network.num_nodes, -1)
    row_of_node[rows.node[found]] = found
    return row_of_node


def check_coverage(has_row: np.ndarray, covered: list[int], network: Network, keys: pd.Index | None) -> None:
    """At least half of the nodes of the `covered` parts must have a row. `keys` are those of the table, if any."""
    is_due = np.isin(network.part, covered) if covered else np.ones(network.num_nodes, bool)
    lacks_row = is_due & ~has_row
    if not lacks_row.any():
        return
    example = network.labels[lacks_row].tolist()[0]
    if lacks_row.sum() <= is_due.sum() / 2:
        notice(f"{counted(int(lacks_row.sum()), 'node')} had no row of features, such as {example!r}.")
    elif keys is None:
        raise InputError(f"node {example!r} is new and the model uses features; pass features= for the graph")
    else:
        raise InputError(
            f"features must be keyed by node id, but only {(is_due & has_row).sum():,} of "
            f"{counted(int(is_due.sum()), 'node')} have a row: {example!r} has none, and the first keys are "
            f"{keys[:3].tolist()}"
        )


def names_of(rows: NodeRows, column: Column) -> Names:
    """The display names in a column. A node whose cell is empty goes on showing its id."""
    cells = rows.table.iloc[:, position(rows.table, column)].convert_dtypes()  # 1984.0 is shown as 1984.
    is_named = cells.notna().to_numpy() & (rows.part != _UNKNOWN)
    keys = zip(rows.part[is_named].tolist(), map(text_of, rows.ids[is_named]), strict=True)
    return {key: str(name) for key, name in zip(keys, cells[is_named], strict=True) if str(name).strip()}


def names_in(names: Any, network: Network) -> Names:
    """The display names in a Series or a dict that is keyed by id."""
    if isinstance(names, dict):
        names = pd.Series(list(names.values()), id_index(names))
    if not isinstance(names, pd.Series):
        raise InputError(f"names must be a Series or a dict that is keyed by node id, got {type(names).__name__}")
    rows = node_rows(names.to_frame("display name"), network)
    if not (rows.node >= 0).any():
        raise InputError(f"names must be keyed by node id, but the first keys are {names.index[:3].tolist()}")
    return names_of(rows, 0)
