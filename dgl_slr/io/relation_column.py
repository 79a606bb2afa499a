"""Which column of a table of triples holds the relation, where the user has not named one."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from dgl_slr.io.columns import Column, named_column, position
from dgl_slr.io.end_columns import blank_columns
from dgl_slr.io.names import named_ends


def find_relation_column(
    table: pd.DataFrame, source: Column | None, target: Column | None, taken: Sequence[int] = ()
) -> int | None:
    """The column that is named as relations are, or the only one beside the ends, or of three the one of fewest values.

    Parameters
    ----------
    table : DataFrame
        One triple a row.
    source, target : str, int or None
        As in `read_graph`.
    taken : sequence of int, optional
        The positions of columns that are known to hold something else.

    Returns
    -------
    int or None
        The column's position, or None if nothing shows it.

    Examples
    --------
    >>> table = pd.DataFrame([("aspirin", "treats", "pain"), ("codeine", "treats", "cough")])
    >>> find_relation_column(table, None, None)
    1
    """
    if source is not None and target is not None:
        ends: Sequence[int] = (position(table, source), position(table, target))
    else:
        ends = next(iter(named_ends(table.columns.tolist())), ())
    others = {*ends, *taken, *blank_columns(table), named_column(table, "weight"), named_column(table, "time")}
    free = [at for at in range(table.shape[1]) if at not in others]
    named = named_column(table.iloc[:0, free], "relation")
    if named is not None:
        return free[named]
    if ends:
        return free[0] if len(free) == 1 else None
    if len(free) != 3:
        return None
    (fewest, at), (next_fewest, _), _ = sorted((table.iloc[:, at].astype(str).nunique(), at) for at in free)
    return at if fewest < next_fewest else None
