"""The edges of a DataFrame, which holds one link a row or an adjacency matrix."""

from __future__ import annotations

import numpy as np
import pandas as pd

from dgl_slr._errors import InputError
from dgl_slr.graph.ids import id_index
from dgl_slr.graph.pair_tables import known_ends
from dgl_slr.io.columns import FAILED_CELLS, Column
from dgl_slr.io.edges import Edges, Options
from dgl_slr.io.end_columns import endpoint_columns
from dgl_slr.io.known_columns import first_side_first, is_scored_table, known_relation_column, refuse_scores_as_values
from dgl_slr.io.objects.matrices import from_matrix
from dgl_slr.io.relation_column import find_relation_column
from dgl_slr.io.relations import asks_to_find
from dgl_slr.io.values import row_name


def from_table(
    table: pd.DataFrame, options: Options, source: Column | None = None, target: Column | None = None
) -> Edges:
    """The edges of a table. `source` and `target` name its endpoint columns, which are otherwise found."""
    if table.empty:
        raise InputError("the table is empty: it has no links")
    if options.like and source is None and target is None:
        source, target = known_ends(table.columns, options.like.end_columns) or (None, None)
    if source is None and not options.names_relations and _is_adjacency(table):
        return from_matrix(table.fillna(0).to_numpy(float), options, table.index, table.columns)
    relation_column = known_relation_column(table, options)
    has_known_relations = relation_column is not None
    taken = (options._replace(relation=None) if has_known_relations else options).value_columns(table)
    if not has_known_relations and asks_to_find(table, options.relation):
        relation_column = find_relation_column(table, source, target, taken)
    if relation_column is not None:
        taken.append(relation_column)
    columns = endpoint_columns(table, source, target, taken)
    ends, ids = endpoints(table, columns)
    if options.like and is_scored_table(table, columns):
        refuse_scores_as_values(table, options)
        ends = first_side_first(ends, ids, options.like)
    return Edges(ends, ids, table, columns, relation_column=relation_column, has_known_relations=has_known_relations)


def _is_adjacency(table: pd.DataFrame) -> bool:
    """Whether the table holds only numbers, and its rows and columns carry the same labels."""
    # Without labels, three rows of three numbers are as likely to be three weighted links.
    fewest_rows = 4 if isinstance(table.index, pd.RangeIndex) else 3
    if len(table) != table.shape[1] or len(table) < fewest_rows:
        return False
    return set(table.index) == set(table.columns) and all(dtype.kind in "fiub" for dtype in table.dtypes)


def endpoints(table: pd.DataFrame, columns: tuple[int, int]) -> tuple[np.ndarray, pd.Index]:
    """Number the nodes of two columns in the order in which they appear. A row that lacks one is an error.

    Returns
    -------
    ends : ndarray [rows, 2]
        Node numbers.
    ids : Index
        The id of each number.
    """
    both = [table.iloc[:, column] for column in columns]
    # pandas reads a column as text once it meets one name among the numbers.
    if {pd.api.types.infer_dtype(cells) for cells in both} == {"integer", "string"}:
        both = [cells.astype(str).mask(cells.isna()) for cells in both]
    if both[0].dtype != both[1].dtype:
        both = [cells.astype(object) for cells in both]
    try:
        codes, ids = pd.factorize(pd.concat(both, ignore_index=True))
    except TypeError as error:
        raise InputError(f"node ids must be single values such as numbers or text ({error})") from None
    codes = codes.reshape(2, -1).T
    _check_ids(table, columns, codes, ids)
    numbers, order = pd.factorize(codes.ravel())
    return numbers.reshape(-1, 2), id_index(ids.to_numpy()[order])


def _check_ids(table: pd.DataFrame, columns: tuple[int, int], codes: np.ndarray, ids: pd.Index) -> None:
    """Refuse the first row with a missing id, or with one that an open quote has run over several lines."""
    is_blank = ids.astype(object).isin(["", *FAILED_CELLS])
    missing = np.append(is_blank, True)[codes]  # A missing value has the code -1.
    if missing.any():
        row, end = np.argwhere(missing)[0]
        raise InputError(f"{row_name(table, row)} has no node in column {table.columns.tolist()[columns[end]]!r}")
    if ids.inferred_type == "string":
        has_line_break = np.asarray(ids.str.contains("\n"), bool)
        if has_line_break.any():
            row = int(has_line_break[codes].any(axis=1).argmax())
            raise InputError(f"{row_name(table, row)} has an id that runs over several lines; is a quote left open?")
