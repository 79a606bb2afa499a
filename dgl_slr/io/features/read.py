"""Reading a file of node features."""

from __future__ import annotations

import pandas as pd

from dgl_slr._errors import InputError, notice
from dgl_slr._files import PathLike
from dgl_slr.graph.network import Network
from dgl_slr.io import formats
from dgl_slr.io.columns import Column, words
from dgl_slr.io.features.rows import find_key_column
from dgl_slr.io.text.features import NO_FEATURES, FeatureCells
from dgl_slr.io.values import row_name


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
        Of several columns that could hold the ids, take the one that holds most of this graph's. A column that is
        named as one of its two columns of nodes is among them.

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
            ids, columns = _ids_and_features(cells, find_key_column(cells, nodes, key))
            features = cells.iloc[:, columns]
        else:
            text = FeatureCells(cells)
            key_column = find_key_column(text.table, nodes, key)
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
