"""Node features from a table keyed by id, with numbers, categories and missing values."""

from __future__ import annotations

import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from dgl_slr._errors import InputError, counted, notice
from dgl_slr._files import PathLike
from dgl_slr.graph.network import Network
from dgl_slr.io import formats
from dgl_slr.io.columns import Column, position, words
from dgl_slr.io.text.features import NO_FEATURES, FeatureCells
from dgl_slr.io.values import row_name

MAX_CATEGORIES = 1000
_ID_NAMES = (["id"], ["node"], ["node", "id"], ["name"], ["label"])  # As words, the likeliest first.
_NUMERIC_KINDS = "fiubM"  # The dtypes of numbers, truth values and dates.

# For each column its "name", and its "categories" or else the "fill" of missing numbers and whether to "flag" them.
Schema = list[dict[str, Any]]


def read_features(
    path: PathLike,
    *,
    key: Column | None = None,
    sep: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
    nodes: Network | None = None,
) -> pd.DataFrame:
    r"""Read a table of node features from delimited text, xlsx or Parquet.

    The header is the first full row. A column of numbers becomes floats, and any other stays text. An empty cell
    is missing, as are `NA`, `n/a`, `null`, `none`, `-`, `.` and `?`.

    Parameters
    ----------
    path : str or path
        The file. "-" is standard input.
    key : str or int, optional
        The column of ids. By default the one called id, node, name or label, or else the first.
    sep, sheet, encoding, decimal : str, optional
        As in `read_graph`.
    nodes : Network, optional
        Of several columns that could hold the ids, take the one that holds most of this graph's.

    Returns
    -------
    DataFrame of shape [ids, features]
        Indexed by id.

    Examples
    --------
    >>> from pathlib import Path
    >>> import dgl_slr as slr
    >>> _ = Path("people.csv").write_text("name;height;team\nann;1,68;red\nbob;1,8;blue\n")
    >>> slr.read_features("people.csv").to_dict("index")
    {'ann': {'height': 1.68, 'team': 'red'}, 'bob': {'height': 1.8, 'team': 'blue'}}
    """
    with formats.naming(path):
        cells = formats.read_cells(path, formats.Layout(sep=sep, sheet=sheet, encoding=encoding))
        if isinstance(cells, pd.DataFrame):
            ids, columns = _ids_and_features(cells, _key_column(cells, nodes, key))
            features = cells.iloc[:, columns]
        else:
            text = FeatureCells(cells)
            key_column = _key_column(text.table, nodes, key)
            text.skip_rows_without_id(key_column)
            ids, columns = _ids_and_features(text.table, key_column)
            features = text.typed(columns, decimal)
            for note in cells.notes + text.tally.notes:
                notice(f"In {path}: {note}.")
    return features.set_axis(pd.Index(ids.to_numpy(object), name=ids.name))


def _ids_and_features(table: pd.DataFrame, key_column: int) -> tuple[pd.Series, list[int]]:
    """The column of ids, and the positions of the features. A second column called id is no feature."""
    if table.empty or table.shape[1] < 2:
        raise InputError(NO_FEATURES)
    ids = table.iloc[:, key_column]
    is_repeat = ids.duplicated().to_numpy(bool)
    if is_repeat.any():
        raise InputError(f"{row_name(table, int(is_repeat.argmax()))} repeats the id {ids[is_repeat].iloc[0]!r}")
    columns = [at for at, name in enumerate(table.columns) if at != key_column and words(name) != ["id"]]
    names = table.columns[columns]
    if names.has_duplicates:
        raise InputError(f"two columns are called {names[names.duplicated()][0]!r}")
    return ids, columns


def _named_keys(table: pd.DataFrame) -> list[int]:
    """The columns that are named as ids are. A label that repeats is a class, and is left out."""
    names = [words(name) for name in table.columns]
    named = [at for usual in _ID_NAMES for at, name in enumerate(names) if name == usual]
    return [at for at in named if names[at] != ["label"] or table.iloc[:, at].is_unique]


def _key_column(table: pd.DataFrame, nodes: Network | None, given: Column | None = None) -> int:
    if given is not None:
        return position(table, given)
    keys = [*_named_keys(table), 0]
    if nodes is None:
        return keys[0]
    return max(keys, key=lambda at: (nodes.find_nodes(table.iloc[:, at].unique()) >= 0).sum())


def by_node(table: pd.DataFrame, network: Network) -> pd.DataFrame:
    """Put a table's rows in the order of a graph's nodes.

    Parameters
    ----------
    table : DataFrame of shape [ids, features]
        Keyed by its index, or if that only numbers the rows, by a column that is named as ids are.
    network : Network
        The graph. At least half of its nodes must have a row.

    Returns
    -------
    DataFrame of shape [nodes, features]
        A node without a row has only missing values.

    Examples
    --------
    >>> import dgl_slr as slr
    >>> table = pd.DataFrame({"id": ["bob", "ann"], "age": [45, 31]})
    >>> by_node(table, slr.as_network([("ann", "bob")]))["age"].tolist()
    [31, 45]
    """
    # A table straight from `pd.read_csv` has row numbers for an index, and its ids in a column.
    if table.index.name is None and table.index.dtype.kind == "i" and _named_keys(table):
        key = table.columns[_key_column(table, network)]
        if (network.find_nodes(table[key]) >= 0).any():
            table = table.set_index(key)
    nodes = _nodes_of(table.index, network)
    has_node = nodes >= 0
    _check_coverage(np.bincount(nodes[has_node], minlength=network.num_nodes), table.index, network)
    return table[has_node].set_axis(nodes[has_node]).reindex(range(network.num_nodes)).rename(columns=str)


def _nodes_of(keys: pd.Index, network: Network) -> np.ndarray:
    """The node of each key, on whichever side it is, or -1."""
    if network.has_typed_labels:
        return network.find_nodes(keys)
    as_source = network.find_nodes(keys, 0)
    as_target = network.find_nodes(keys, 1)
    is_on_both = (as_source >= 0) & (as_target >= 0) & (as_source != as_target)
    if is_on_both.any():
        example = keys[is_on_both].tolist()[0]
        raise InputError(f"the id {example!r} is on both sides; key by ('source', id) and ('target', id)")
    return np.maximum(as_source, as_target)


def _check_coverage(num_rows: np.ndarray, keys: pd.Index, network: Network) -> None:
    """Each node should have one row. `num_rows` [nodes] says how many it has."""
    if num_rows.max() > 1:
        raise InputError(f"node {network.labels.tolist()[num_rows.argmax()]!r} has {num_rows.max()} rows of features")
    if num_rows.all():
        return
    example = network.labels.tolist()[num_rows.argmin()]
    if num_rows.mean() < 0.5:
        raise InputError(
            f"features must be keyed by node id, but only {num_rows.sum():,} of {counted(len(num_rows), 'node')} "
            f"have a row: {example!r} has none, and the first keys are {keys[:3].tolist()}"
        )
    notice(f"{counted(int((num_rows == 0).sum()), 'node')} had no row of features, such as {example!r}.")


def learn_schema(table: pd.DataFrame) -> Schema:
    """Settle how each column becomes numbers. A category counts if two nodes share it.

    Parameters
    ----------
    table : DataFrame of shape [nodes, features]
        As `by_node` gives it.

    Returns
    -------
    Schema
        An entry for each column, which can be saved as JSON.

    Examples
    --------
    >>> learn_schema(pd.DataFrame({"age": [1, None, 3], "team": ["Red", "red", "blue"]}))
    [{'name': 'age', 'fill': 2.0, 'flag': True}, {'name': 'team', 'categories': ['red']}]
    """
    if table.columns.has_duplicates:
        raise InputError(f"two columns of features are called {table.columns[table.columns.duplicated()][0]!r}")
    table = table.infer_objects()
    is_numeric = np.array([dtype.kind in _NUMERIC_KINDS for dtype in table.dtypes], bool)
    values = _as_numbers(table.loc[:, is_numeric])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A column without any value.
        medians = np.nan_to_num(np.nanmedian(values, axis=0))

    entries: dict[Any, dict[str, Any]] = {}
    for name, median, has_gap in zip(table.columns[is_numeric], medians, np.isnan(values).any(axis=0), strict=True):
        entries[name] = {"name": name, "fill": float(median), "flag": bool(has_gap)}
    for name in table.columns[~is_numeric]:
        entries[name] = {"name": name, "categories": _shared_categories(table[name])}
    schema = [entries[name] for name in table.columns]

    unused = [column["name"] for column in schema if column.get("categories") == []]
    if unused and len(unused) == len(schema):
        raise InputError(f"the features hold no numbers, and no two nodes share a value in {unused[:10]}")
    if unused:
        notice(f"Did not use the features {unused[:10]}: no two nodes share a value.")
    return schema


def _shared_categories(cells: pd.Series) -> list[str]:
    """The values that several nodes have: the commonest first, and equally common ones in the order of the alphabet."""
    counts = Counter(text for text in _as_texts(cells) if text is not None)
    shared = sorted(text for text, count in counts.items() if count > 1)
    return sorted(shared, key=counts.__getitem__, reverse=True)[:MAX_CATEGORIES]


def encode(table: pd.DataFrame, schema: Schema) -> sp.csr_array:
    """Turn a table into numbers: each number with a flag where it was missing, and an indicator for each category.

    Parameters
    ----------
    table : DataFrame of shape [nodes, features]
        It has the schema's columns, in any order.
    schema : Schema
        As `learn_schema` gives it.

    Returns
    -------
    csr_array of shape [nodes, encoded features]

    Examples
    --------
    >>> table = pd.DataFrame({"age": [1, None, 3], "team": ["red", "red", "blue"]})
    >>> encode(table, learn_schema(table)).toarray().tolist()
    [[1.0, 0.0, 1.0], [2.0, 1.0, 1.0], [3.0, 0.0, 0.0]]
    """
    names = [column["name"] for column in schema]
    if sorted(table.columns) != sorted(names):
        raise InputError(f"features have the columns {table.columns[:10].tolist()}, but had {names[:10]} in fit")
    numeric = [column["name"] for column in schema if "categories" not in column]
    numbers = dict(zip(numeric, _as_numbers(table[numeric]).T, strict=True))

    # The result is built column by column, each from the rows in which it is not zero and its values there.
    columns: list[tuple[np.ndarray, np.ndarray]] = []
    for column in schema:
        if "categories" in column:
            columns += _indicators(table[column["name"]], column["categories"])
            continue
        cells: np.ndarray = numbers[column["name"]]
        is_missing = np.isnan(cells)
        columns.append(_nonzero(np.where(is_missing, column["fill"], cells)))
        if column["flag"]:
            columns.append(_nonzero(is_missing.astype(float)))
    rows = np.concatenate([np.zeros(0, int), *(rows for rows, _ in columns)])
    values = np.concatenate([np.zeros(0), *(values for _, values in columns)])
    starts = np.cumsum([0, *(len(rows) for rows, _ in columns)])
    return sp.csc_array((values, rows, starts), shape=(len(table), len(columns))).tocsr()


def _nonzero(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.flatnonzero(values)
    return rows, values[rows]


def _indicators(cells: pd.Series, categories: list[str]) -> list[tuple[np.ndarray, np.ndarray]]:
    members: dict[str | None, list[int]] = {category: [] for category in categories}
    for row, text in enumerate(_as_texts(cells)):
        if text in members:
            members[text].append(row)
    return [(np.array(rows, int), np.ones(len(rows))) for rows in members.values()]


def _as_texts(cells: pd.Series) -> list[str | None]:
    """The categories, whatever their letter case, and None where a value is missing."""
    values = cells.to_numpy(object)
    return [
        None if is_missing else str(value).strip().casefold().removesuffix(".0")
        for value, is_missing in zip(values, pd.isna(values), strict=True)
    ]


def _as_numbers(table: pd.DataFrame) -> np.ndarray:
    """The columns as an array [rows, columns] of floats. A date is its seconds since 1970."""
    is_plain = np.array([dtype.kind in "fiub" for dtype in table.dtypes], bool)
    values = np.empty(table.shape, order="F")
    values[:, is_plain] = table.loc[:, is_plain].to_numpy(float, na_value=np.nan)
    for at in np.flatnonzero(~is_plain):
        cells = table.iloc[:, at]
        if cells.dtype.kind == "M":
            cells = cells.map(pd.Timestamp.timestamp, na_action="ignore")
        try:
            values[:, at] = cells.to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"the feature {cells.name!r} held numbers in fit, but now holds text") from None
    return values
