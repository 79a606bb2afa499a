"""Adjacency matrices that were saved as a table, in delimited text or in a workbook."""

from __future__ import annotations

import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.io import values
from dgl_slr.io.columns import is_number
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.names import opposed_columns
from dgl_slr.io.objects.matrices import from_matrix
from dgl_slr.io.text.known_ids import MAX_TITLE_ROWS

_WIDTH_SAMPLE_ROWS = 1000
_WIDEST_EDGE_LIST = 3  # Two nodes and a weight.
_NO_LINK = ["", "-", "NA", "NaN", "nan"]


def from_cells(rows: pd.DataFrame, options: Options, must: bool) -> Edges | None:
    """The matrix in a table of text, or None if it is no matrix.

    It is one if the row labels are the column labels, if the corner above the row labels is empty and the rest
    is zeros and ones, or if it has no row labels and is square with a diagonal of zeros or only zeros and ones.

    Parameters
    ----------
    rows : DataFrame
        The cells as text, indexed by line, with any titles above them.
    options : Options
        As in `read_graph`.
    must : bool
        The user has said that it is a matrix.
    """
    if rows.empty:
        return None
    grid = _below_titles(rows)
    head = grid.iloc[0].tolist()
    row_ids = grid.iloc[1:, 0].tolist()
    column_ids = _column_ids(head, row_ids)
    has_same_ids = sorted(row_ids) == sorted(column_ids) and len(set(row_ids)) == len(row_ids)

    if _has_only_column_labels(grid, must):
        return from_matrix(_weights(grid.iloc[1:], options), options, head, head)

    is_square = grid.shape[0] == grid.shape[1] > _WIDEST_EDGE_LIST
    if (is_square or (must and "0" in head[1:])) and all(map(is_number, head)) and not has_same_ids:
        entries = _numbers(grid, options)
        if must or _is_binary(entries) or not entries.diagonal().any():
            return from_matrix(_weights(grid, options), options)
        return None

    has_empty_corner = "" in (head[0], head[-1]) and len(column_ids) > 2 and not opposed_columns(column_ids)
    body = grid.iloc[1:, 1:]
    if must or ((has_same_ids or has_empty_corner) and _holds_entries(body, row_ids, column_ids, options)):
        entries = _weights(body, options)
        _check_labels(row_ids, column_ids, options)
        return from_matrix(entries, options, row_ids, column_ids)
    return None


def _below_titles(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows from the first that is full but for its corner, without empty columns."""
    filled = rows.ne("").to_numpy(bool)
    width = filled[:_WIDTH_SAMPLE_ROWS].sum(axis=1).max()
    top = int(np.argmax(filled[:MAX_TITLE_ROWS].sum(axis=1) >= width - 1))
    return rows.iloc[top:, np.flatnonzero(filled[top:].any(axis=0))]


def _column_ids(head: list[str], row_ids: list[str]) -> list[str]:
    """The labels of the columns, spelled as those of the rows if they differ only in letter case or Unicode form."""
    column_ids = head[:-1] if head[0] and not head[-1] else head[1:]  # R leaves the corner out.
    spelling = {_plain(label): label for label in row_ids}
    if len(spelling) == len(row_ids) and set(spelling) == {_plain(label) for label in column_ids}:
        return [spelling[_plain(label)] for label in column_ids]
    return column_ids


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold()


def _has_only_column_labels(grid: pd.DataFrame, must: bool) -> bool:
    """Whether a row of distinct labels stands above a square of entries."""
    head = grid.iloc[0]
    body = grid.iloc[1:]
    is_square = body.shape[0] == body.shape[1] >= _WIDEST_EDGE_LIST
    if not (is_square and head.is_unique and all(map(is_number, body.iloc[:, 0]))):
        return False
    return bool(must or (np.diagonal(body) == "0").all() or body.isin(["0", "1", "0.0", "1.0"]).all(axis=None))


def _holds_entries(body: pd.DataFrame, row_ids: list[str], column_ids: list[str], options: Options) -> bool:
    """Whether the cells are zeros and ones, or mostly numbers between mostly the same labels."""
    entries = _numbers(body, options)
    # pandas numbers both the rows and the few columns of an edge list, so those always share their labels.
    num_labels = len(column_ids) if len(column_ids) > _WIDEST_EDGE_LIST else max(len(row_ids), len(column_ids))
    shares_labels = len(set(row_ids) & set(column_ids)) > num_labels / 2
    return _is_binary(entries) or (shares_labels and bool(np.isfinite(entries).mean() > 0.5))


def _is_binary(entries: np.ndarray) -> bool:
    return bool(np.isin(entries, (0, 1)).all())


def _check_labels(row_ids: list[str], column_ids: list[str], options: Options) -> None:
    for labels in (row_ids, column_ids):
        counts = Counter(labels)
        if "" in counts or len(counts) < len(labels):
            culprit = "" if "" in counts else counts.most_common(1)[0][0]
            raise InputError(f"the matrix has a missing or repeated label, {culprit!r}")
    shared = set(row_ids) & set(column_ids)
    unshared = [label for label in row_ids + column_ids if label not in shared]
    if shared and unshared and not options.bipartite:
        raise InputError(
            f"{unshared[0]!r} labels a row or a column but not both; if these are two sides, pass bipartite=True"
        )


def _numbers(body: pd.DataFrame, options: Options) -> np.ndarray:
    """The cells as numbers, with NaN for one that is none."""
    return values.numbers(_flat_cells(body), options.decimal).reshape(body.shape)


def _weights(body: pd.DataFrame, options: Options) -> np.ndarray:
    """The cells as weights. One that is none is an error that names its line."""
    if options.weight is False:  # Any number but 0 is then a link, even a negative one.
        entries = _numbers(body, options)
        if np.isfinite(entries).all():
            return entries
    return values.weights(_flat_cells(body), options.decimal).reshape(body.shape)


def _flat_cells(body: pd.DataFrame) -> pd.Series:
    cells = pd.Series(body.to_numpy(object).ravel(), body.index.repeat(body.shape[1]))
    return cells.mask(cells.isin(_NO_LINK), "0")
